"""Results on a folium map."""

import html
import json
import re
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
from geogrid.results.given import Given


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
    """Add a scene to a map, or to a new one. One that ``is_in_page`` does not take the wheel."""
    title, layers = scene.kind.title if title is None else str(title), layers_of(scene)
    if m is None:
        m = _Page(tiles=None, control_scale=True, zoom_snap=0.25, max_zoom=20)
        m.title, layers = title, [under, *layers] if under else layers
    m.add_child(_Library(), name="geogrid")  # type: ignore[no-untyped-call]
    about = {"title": title, "caption": scene.caption, "bounds": scene.bounds.tolist()}
    data = _Data(about | {"layers": layers, "legend": legend_of(scene), "is_in_page": is_in_page})
    m.add_child(data)
    for number, layer in enumerate(layers):
        m.add_child(_Overlay(layer["name"], data.get_name(), number))
    # The control lists the layers before it, so it goes last, once.
    controls = [n for n, child in m._children.items() if isinstance(child, folium.LayerControl)]
    m.add_child(
        [m._children.pop(name) for name in controls][-1] if controls else folium.LayerControl()
    )
    return m


class _Page(folium.Map):
    """A map that loads Leaflet alone, until a user adds what may need folium's other files.

    Leaflet comes after the data, so that the still drawing shows even while a request hangs.
    """

    title = ""

    def render(self, **kwargs: Any) -> None:  # type: ignore[override]
        own, page = (_Library, _Data, _Overlay, folium.LayerControl), self.get_root()
        assert isinstance(page, folium.Figure)
        is_plain = all(isinstance(child, own) for child in self._children.values())
        self.default_js = folium.Map.default_js[1:] * (not is_plain)
        self.default_css = folium.Map.default_css[1:] * (not is_plain)
        (_, script), (_, style) = folium.Map.default_js[0], folium.Map.default_css[0]
        loader = f'<link rel="stylesheet" href="{style}"/><script src="{script}"></script>'
        page.html._children.pop("leaflet", None)
        page.script._children.pop("end", None)
        if not is_plain:
            page.header.add_child(_Text(loader), name="leaflet", index=1)
        page.script.add_child(_Text("if (window.L) {"), name="start")
        super().render(**kwargs)
        page.script.add_child(_Text("}"), name="end")
        page.html.add_child(_Text(loader * is_plain), name="leaflet")
        # folium's page forbids zooming.
        head = page.header._children[self.get_name()].render()
        head = re.sub(r",\s*maximum-scale=1.0,\s*user-scalable=no", "", head)
        head += f"<title>{html.escape(self.title)}</title>"
        page.header.add_child(_Text(head), name=self.get_name())


class _Text(Element):
    """Text that no template is run on."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text

    def render(self, **kwargs: Any) -> str:
        return self.text


class _Library(MacroElement):
    def render(self, **kwargs: Any) -> None:  # type: ignore[override]
        css, *scripts = (source(name) for name in ("map.css", "draw.js", "panels.js", "map.js"))
        text = f"<style>{css}</style><script>{''.join(scripts)}</script>"
        _figure(self).header.add_child(_Text(text), name="geogrid")


class _Data(MacroElement):
    """A scene. It sets the view when its map is made."""

    def __init__(self, data: dict[str, Any]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.data = script_safe_json(data)

    def render(self, **kwargs: Any) -> None:  # type: ignore[override]
        assert self._parent
        page, name, parent = _figure(self), self.get_name(), self._parent.get_name()
        text = f'<script>geogrid.add("{parent}", "{name}", {self.data});</script>'
        page.html.add_child(_Text(text), name=name)
        page.script.add_child(_Text(f'geogrid.start("{name}", {parent});'), name=name)


class _Overlay(Layer):
    _template = Template(
        "{% macro script(this, kwargs) %}var {{ this.get_name() }} ="
        " geogrid.layer('{{ this.scene }}', {{ this.number }});{% endmacro %}"
    )

    def __init__(self, name: str, scene: str, number: int) -> None:
        super().__init__(name=name, overlay=True)
        self._name, self.scene, self.number = "layer", scene, number


def _figure(element: Element) -> folium.Figure:
    page = element.get_root()
    assert isinstance(page, folium.Figure)
    return page


def source(name: str) -> str:
    """A file of the page's own."""
    return files("geogrid.maps").joinpath("page", name).read_text(encoding="utf-8")


def script_safe_json(data: object) -> str:
    """JSON in which no text can end the script, or start a tag of folium's templates."""
    text = json.dumps(data, separators=(",", ":"))
    return re.sub(r"[<>&]|\{(?=[{#%])", lambda found: f"\\u{ord(found[0]):04x}", text)
