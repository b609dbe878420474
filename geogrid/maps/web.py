"""Results on a folium map."""

import html
import json
import re
import sys
from importlib.resources import files
from typing import Any

import folium
from branca.element import Element, MacroElement
from folium.map import Layer
from folium.template import Template

from geogrid.dataset.inputs import Source
from geogrid.maps.background import DEFAULT_TILES, Tiles, background
from geogrid.maps.layers import layers_of, legend_of
from geogrid.maps.scene import Scene
from geogrid.results.labels import Given

_LAST = sys.maxsize
# folium's page forbids zooming, which people with poor sight need.
_ALLOW_ZOOM = """<script>document.querySelector("meta[name=viewport]").content =
"width=device-width, initial-scale=1";</script>"""


def explore(
    result: Given,
    *,
    id_column: str | None = None,
    points: Source | None = None,
    m: folium.Map | None = None,
    tiles: Tiles = DEFAULT_TILES,
    title: str | None = None,
) -> folium.Map:
    """Draw a result on an interactive map, with a title, tooltips, a legend and a scale bar.

    Parameters
    ----------
    result : GeoDataFrame
        Any result of geogrid, fresh or read back from disk; or any other polygons.
    id_column : str, optional
        The column that names other polygons. No other column of theirs is shown.
    points : path or frame, optional
        The input, to show as a faint layer. Only its coordinates reach the map.
    m : folium.Map, optional
        A map to add to.
    tiles : str, optional
        The background of a new map: an xyzservices name, a URL with {z}, {x} and {y}, or "none".
    title : str, optional
        In place of the kind of result.

    Returns
    -------
    folium.Map
        A notebook shows it, and its ``save`` writes it as a page.

    Examples
    --------
    >>> import pandas as pd, geogrid as gg
    >>> people = pd.DataFrame({"lon": [24, 25], "lat": [60, 61]})
    >>> m = explore(gg.make_zones(people, n_zones=2), points=people, tiles="none")
    >>> "Stations" in m.get_root().render()
    True
    """
    under = background(tiles)
    return drawn(Scene.of(result, points, id_column), m, under, title)


def drawn(
    scene: Scene,
    m: folium.Map | None,
    under: dict[str, Any] | None,
    title: str | None,
    *,
    is_in_page: bool = False,
) -> folium.Map:
    """Add a scene to a map, or to a new one. With ``is_in_page``, the wheel scrolls the page."""
    title, layers = scene.kind.title if title is None else str(title), layers_of(scene)
    if m is None:
        m = _Page(tiles=None, control_scale=True, zoom_snap=0.25, max_zoom=20)
        m.title, layers = title, [under, *layers] if under else layers
    about = {"title": title, "caption": scene.caption, "bounds": scene.bounds.tolist()}
    about |= {"layers": layers, "legend": legend_of(scene), "is_in_page": is_in_page}
    data = _Data(m.get_name(), about)
    overlays = [_Overlay(layer["name"], data.get_name(), n) for n, layer in enumerate(layers)]
    # A control of the user's own fails unless it comes after all layers.
    children = m.to_dict(depth=1)["children"]
    controls = [name for name, child in children.items() if child["name"] == "LayerControl"]
    place = list(children).index(controls[-1]) if set(controls) - {"geogrid"} else len(children)
    for index, element in enumerate([data, *overlays], place):
        m.add_child(element, f"geogrid_{element.get_name()}", index)
    if not controls:
        m.add_child(_Control(), "geogrid")
    return m


class _Page(folium.Map):
    """A map that loads Leaflet alone, until a user adds what may need folium's other files.

    Leaflet comes after the data, so that the still drawing shows even while a request hangs.
    """

    title = ""

    def render(self, **kwargs: Any) -> None:  # type: ignore[override]
        page = _figure(self)
        is_plain = all(
            name.startswith("geogrid") or child["name"] == "LayerControl"
            for name, child in self.to_dict(depth=1)["children"].items()
        )
        self.default_js = folium.Map.default_js[1:] * (not is_plain)
        self.default_css = folium.Map.default_css[1:] * (not is_plain)
        (_, script), (_, style) = folium.Map.default_js[0], folium.Map.default_css[0]
        loader = f'<link rel="stylesheet" href="{style}"/><script src="{script}"></script>'
        if not is_plain:
            page.header.add_child(_Text(loader), "leaflet", 1)
        page.script.add_child(_Text("if (window.L) {"), "start")
        super().render(**kwargs)
        page.script.add_child(_Text("}"), "end", _LAST)
        page.html.add_child(_Text(loader * is_plain), "leaflet", _LAST)
        page.header.add_child(_Text(_ALLOW_ZOOM), "zoom")
        page.header.add_child(_Text(f"<title>{html.escape(self.title)}</title>"), "title")


class _Control(folium.LayerControl):
    """A list of layers that is made after the rest of the script, so that more can be added."""

    def render(self, **kwargs: Any) -> None:  # type: ignore[override]
        script = _figure(self).script
        script.add_child(_Text("queueMicrotask(function () {"), f"{self.get_name()}_start")
        super().render(**kwargs)
        script.add_child(_Text("});"), f"{self.get_name()}_end")


class _Text(Element):
    """Text that no template is run on."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text

    def render(self, **kwargs: Any) -> str:
        return self.text


class _Data(MacroElement):
    """A scene and the scripts that draw it. It sets the view when its map is made."""

    def __init__(self, map_name: str, data: dict[str, Any]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.map_name, self.data = map_name, script_safe_json(data)

    def render(self, **kwargs: Any) -> None:  # type: ignore[override]
        page, name = _figure(self), self.get_name()
        css, *scripts = (source(file) for file in ("map.css", "draw.js", "panels.js", "map.js"))
        library = f"<style>{css}</style><script>{''.join(scripts)}</script>"
        page.header.add_child(_Text(library), "geogrid")
        text = f'<script>geogrid.add("{self.map_name}", "{name}", {self.data});</script>'
        page.html.add_child(_Text(text), name)
        page.script.add_child(_Text(f'geogrid.start("{name}", {self.map_name});'), name)


class _Overlay(Layer):
    _template = Template(
        "{% macro script(this, kwargs) %}var {{ this.get_name() }} ="
        " geogrid.layer('{{ this.scene }}', {{ this.number }});{% endmacro %}"
    )

    def __init__(self, name: str, scene: str, number: int) -> None:
        super().__init__(name=name, overlay=True)
        self.scene, self.number = scene, number


def _figure(element: Element) -> folium.Figure:
    page = element.get_root()
    assert isinstance(page, folium.Figure)
    return page


def source(name: str) -> str:
    """The text of a file in ``page/``."""
    return files("geogrid.maps").joinpath("page", name).read_text(encoding="utf-8")


def script_safe_json(data: object) -> str:
    """JSON in which no text can end the script, or start a tag of folium's templates."""
    text = json.dumps(data, separators=(",", ":"))
    return re.sub(r"[<>&]|\{(?=[{#%])", lambda found: f"\\u{ord(found[0]):04x}", text)
