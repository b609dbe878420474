"""Results on a folium map."""

import json
import re
from importlib.resources import files
from itertools import pairwise
from typing import Any

import folium
import geopandas as gpd
import numpy as np
import shapely
import xyzservices
from branca.element import MacroElement
from folium.map import Layer
from folium.template import Template

from geogrid.base.arrays import Floats, Shapes
from geogrid.base.errors import InputError
from geogrid.dataset.inputs import Source
from geogrid.maps import look
from geogrid.maps.dots import Dots
from geogrid.maps.scene import Marks, Scene
from geogrid.polygons.edges import ragged

DEFAULT_TILES = "OpenStreetMap.Mapnik"
_SCALE = 1e6
_DOT_SCALE = 1e5


def explore(
    result: gpd.GeoDataFrame,
    *,
    id_column: str | None = None,
    points: Source | None = None,
    m: folium.Map | None = None,
    tiles: str | xyzservices.TileProvider | None = DEFAULT_TILES,
) -> folium.Map:
    """Draw a result on an interactive map, with tooltips, a legend and a scale bar.

    Parameters
    ----------
    result : GeoDataFrame
        Regions, zones, stations, cells, places or stays, fresh or read back from disk; or any
        other polygons.
    id_column : str, optional
        The column that names other polygons. No other column of theirs is shown.
    points : path or frame, optional
        The input, to show as a faint layer. Only its coordinates reach the map.
    m : folium.Map, optional
        A map to add to.
    tiles : str, optional
        The background of a new map: an xyzservices name, a URL with {z}, {x} and {y}, or "none".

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
    background = tile_layer(tiles)
    scene = Scene.of(result, points, id_column)
    if m is None:
        m = _MinimalMap(tiles=None, control_scale=True, zoom_snap=0.25, max_zoom=20)
        if background:
            m.add_child(background)
    m.add_child(_Library(), name="geogrid")  # type: ignore[no-untyped-call]
    for element in _elements(scene):
        m.add_child(element)
    west, south, east, north = scene.bounds.tolist()
    m.fit_bounds([[south, west], [north, east]], padding=(24, 24), max_zoom=17)
    # The control lists the layers before it, so it goes last, once.
    controls = [
        name for name, child in m._children.items() if isinstance(child, folium.LayerControl)
    ]
    m.add_child(
        [m._children.pop(name) for name in controls][-1] if controls else folium.LayerControl()
    )
    return m


def tile_layer(tiles: str | xyzservices.TileProvider | None) -> folium.TileLayer | None:
    """The background that a user named."""
    if tiles is None or (isinstance(tiles, str) and tiles.lower() == "none"):
        return None
    options: dict[str, Any] = {
        "name": "Background",
        "class_name": "geogrid-tiles" if tiles == DEFAULT_TILES else "",
    }
    if isinstance(tiles, str) and "://" in tiles:
        if not all(f"{{{axis}}}" in tiles.replace("{-y}", "{y}") for axis in "xyz") or re.search(
            r"\{[{#%]", tiles
        ):
            raise InputError(
                "needs {z}, {x} and {y} in a URL, and no other template.", about="tiles"
            )
        return folium.TileLayer(
            tiles, attr="Tiles from your own source", overlay=True, max_zoom=20, **options
        )
    try:
        name = DEFAULT_TILES if str(tiles).lower() == "openstreetmap" else tiles
        provider = xyzservices.providers.query_name(name) if isinstance(name, str) else name
    except ValueError:
        raise InputError(
            f"{tiles!r} is not known. Give a name such as OpenTopoMap, a URL, or none.",
            about="tiles",
        ) from None
    if provider.requires_token():
        raise InputError(f"{provider.name} needs a key. Give its URL with the key.", about="tiles")
    return folium.TileLayer(
        provider, overlay=True, max_zoom=20, max_native_zoom=provider.get("max_zoom", 18), **options
    )


class _MinimalMap(folium.Map):
    """A map that loads Leaflet alone, until a user adds what may need folium's other files."""

    def render(self, **kwargs: Any) -> None:  # type: ignore[override]
        plain = _Library, _Overlay, _Legend, folium.TileLayer, folium.LayerControl, folium.FitBounds
        minimal = all(isinstance(child, plain) for child in self._children.values())
        self.default_js = folium.Map.default_js[:1] if minimal else folium.Map.default_js
        self.default_css = folium.Map.default_css[:1] if minimal else folium.Map.default_css
        super().render(**kwargs)


class _Library(MacroElement):
    _template = Template(
        "{% macro header(this, kwargs) %}<style>{{ this.source('map.css') }}</style>{% endmacro %}"
        "{% macro script(this, kwargs) %}{{ this.source('map.js') }}{% endmacro %}"
    )

    @staticmethod
    def source(name: str) -> str:
        return files("geogrid.maps").joinpath(name).read_text(encoding="utf-8")


class _Overlay(Layer):
    """A layer that a function of map.js makes from data, and the map or a layer's fields."""

    _template = Template(
        "{% macro script(this, kwargs) %}var {{ this.get_name() }} = geogrid.{{ this.maker }}("
        "{{ this.data }}, {{ this.second or this._parent.get_name() }});{% endmacro %}"
    )

    def __init__(self, name: str, maker: str, data: dict[str, Any], second: str = "") -> None:
        super().__init__(name=name, overlay=True)
        self._name, self.maker, self.data, self.second = (
            maker,
            maker,
            _script_safe_json(data),
            second,
        )


class _Legend(MacroElement):
    _template = Template(
        "{% macro script(this, kwargs) %}geogrid.legend({{ this.data }}, {{ this._parent.get_name()"
        " }});{% endmacro %}"
    )

    def __init__(self, data: dict[str, Any]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.data = _script_safe_json(data)


def _script_safe_json(data: dict[str, Any]) -> str:
    """JSON in which no text can end the script, or start a tag of folium's templates."""
    text = json.dumps(data, separators=(",", ":"))
    return re.sub(r"[<>&]|\{(?=[{#%])", lambda found: f"\\u{ord(found[0]):04x}", text)


def _elements(scene: Scene) -> list[MacroElement]:
    main = _features(scene)
    marks = [_marks(mark, scene, main) for mark in scene.marks]
    dots = [_dots(scene.dots, above=scene.kind.paint.tile)] if scene.dots else []
    title, keys = look.legend(scene)
    entries = [{"label": key.label, "icon": _icon(key.symbol, key.colours)} for key in keys]
    legend = _Legend({"title": title, "entries": entries, "caveat": scene.caveat})
    return [main, *marks, *dots, legend]


def _features(scene: Scene) -> _Overlay:
    paint, are_points = scene.kind.paint, scene.kind.geometry == "point"
    style = {"fillOpacity": paint.opacity, "weight": paint.width or 1, "stroke": paint.width > 0}
    data = {
        "scale": _SCALE,
        "points": are_points,
        "shapes": _encode_shapes(scene.shapes, are_points),
        "classes": scene.colours.classes.tolist(),
        "colours": scene.colours.colours,
        "style": style | {"radius": 5} | ({"color": paint.outline} if paint.outline else {}),
        "least_sizes": np.trim_zeros(look.least_sizes(scene), "b").tolist(),
        "fields": scene.fields(),
        "pixel_sizes": scene.zooms and scene.zooms.ranges.round(2).tolist(),
    }
    return _Overlay(scene.kind.name.capitalize(), "features", data)


def _marks(marks: Marks, scene: Scene, main: _Overlay) -> _Overlay:
    data = {
        "scale": _SCALE,
        "steps": _deltas(marks.lonlat, _SCALE),
        "rows": marks.rows.tolist(),
        "size": (14 if len(scene.shapes) <= 100 else 8) if scene.kind.paint.tile else 22,
        "icon": _icon(marks.mark.symbol, (look.SYMBOLS[marks.mark.symbol][1],)),
    }
    return _Overlay(marks.mark.layer, "marks", data, f"{main.get_name()}.fields")


def _dots(dots: Dots, *, above: bool) -> _Overlay:
    data = {
        "scale": _DOT_SCALE,
        "steps": _deltas(dots.lonlat, _DOT_SCALE),
        "opacity": (100 * look.dot_opacity(dots.n_points)).round().astype(int).tolist(),
        "size": 2 if len(dots.lonlat) > 1500 else 3,
        "above": above,
    }
    return _Overlay("Points", "dots", data)


def _deltas(lonlat: Floats, scale: float) -> list[int]:
    whole = np.rint(lonlat * scale).astype(np.int64)
    return [*map(int, np.diff(whole, axis=0, prepend=0).ravel())]


def _encode_shapes(shapes: Shapes, are_points: bool) -> list[Any]:
    """Each shape as parts, each part as rings, and each ring as deltas, without its last vertex."""
    if are_points:
        steps = _deltas(shapely.get_coordinates(shapes), _SCALE)
        return [[[steps[i : i + 2]]] for i in range(0, len(steps), 2)]
    xy, rings, parts, wholes = ragged(shapes)
    nested: list[Any] = _deltas(np.delete(xy, rings[1:] - 1, axis=0), _SCALE)
    for starts in (2 * (rings - np.arange(len(rings))), parts, wholes):
        nested = [nested[start:end] for start, end in pairwise(starts.tolist())]
    return nested


def _icon(symbol: str, colours: tuple[str, ...]) -> str:
    if symbol == "area":
        width = 16 / len(colours)
        body = "".join(
            f'<rect x="{i * width}" width="{width}" height="16" fill="{c}"/>'
            for i, c in enumerate(colours)
        )
    elif symbol == "dot":
        body = "".join(
            f'<circle cx="{x}" cy="{y}" r="1.4" fill="{colours[0]}"/>'
            for x, y in ((4, 5), (12, 7), (7, 12))
        )
    else:
        corners = " ".join(f"{x},{y}" for x, y in look.SYMBOLS[symbol][0])
        body = (
            f'<polygon points="{corners}" fill="{colours[0]}" stroke="#fff" stroke-width="1.1"'
            ' stroke-linejoin="round"/>'
        )
    return f'<svg viewBox="0 0 16 16">{body}</svg>'
