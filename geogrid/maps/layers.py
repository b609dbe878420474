"""A scene as the data of the page's layers. draw.js reads it."""

from typing import Any

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Ints, floats, ranges
from geogrid.maps import look
from geogrid.maps.scene import Marks, Scene
from geogrid.maps.tiled import Tiled
from geogrid.polygons.edges import ragged
from geogrid.results.kinds import TRIPS, UNSERVED
from geogrid.results.palette import INK, UNSERVED_COLOUR

Layer = dict[str, Any]
_SCALE, _DOT_SCALE = 1e6, 1e5
_DIGITS = np.frombuffer(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", "S1")
# Values of many cells are kept as whole steps of their logarithm: to a tenth of a percent.
_PER_LOG = 500


def layers_of(scene: Scene) -> list[Layer]:
    """The layers from the bottom up."""
    main = _cells(scene, scene.tiled) if scene.tiled else _features(scene)
    under, over = [], [_marks(marks, scene) for marks in scene.marks]
    if (beside := scene.beside) and beside.kind is UNSERVED:
        at, people = shapely.get_coordinates(beside.shapes), floats(beside.table["population"])
        sizes = look.spot_sizes(people)
        over.insert(0, _dots(at, sizes, 0.75, name="Unserved", colour=UNSERVED_COLOUR, above=2))
    elif beside:
        under.append(_features(beside) | {"weeks": beside.weeks})
    if dots := scene.dots:
        size, opacity = 2 if len(dots.lonlat) > 1500 else 3, look.dot_opacity(dots.n_points)
        above = int(scene.kind.paint.tile)
        points = _dots(dots.lonlat, size, opacity, name="Points", colour=INK, above=above)
        (over if above else under).insert(0, points)
    return [*under, main | {"main": True}, *over]


def legend_of(scene: Scene) -> Layer:
    """The legend's title, and each line with the name of its layer."""
    title, keys = look.legend(scene)
    lines = [{"label": k.label, "icon": _icon(k.symbol, k.colours), "layer": k.layer} for k in keys]
    merged = scene.tiled.merged if scene.tiled else 1
    caveat = f"Cells are merged, about {merged} by {merged}." if merged > 1 else scene.caveat
    return {"title": title, "entries": lines, "caveat": caveat}


def packed(numbers: Ints | Floats) -> str:
    """Whole numbers as text: five bits to a letter, the lowest first, and a sixth for "more"."""
    whole = np.rint(numbers).astype(np.int64).ravel()
    whole = np.where(whole < 0, -2 * whole - 1, 2 * whole)
    n_letters = np.maximum(np.frexp(whole)[1] + 4, 5) // 5
    which, step = ranges(n_letters.astype(np.int64))
    letters = (whole[which] >> 5 * step & 31) + 32 * (step + 1 < n_letters[which])
    return str(_DIGITS[letters].tobytes(), "ascii")


def _positions(lonlat: Floats, scale: float) -> Layer:
    return {"scale": scale, "steps": packed(np.diff(np.rint(lonlat * scale), axis=0, prepend=0))}


def _features(scene: Scene) -> Layer:
    paint, shapes, geometry = scene.kind.paint, scene.shapes, scene.kind.geometry
    style = {"fillOpacity": paint.opacity, "weight": paint.width, "color": paint.outline}
    layer: Layer = {"type": geometry, "name": scene.kind.name.capitalize(), "style": style}
    layer |= {"classes": packed(scene.colours.classes), "colours": scene.colours.colours}
    layer |= {"fields": scene.fields(), "scattered": scene.kind.scattered}
    if geometry == "point":
        return layer | _positions(shapely.bounds(shapes)[:, :2], _SCALE)
    if geometry == "line":
        layer["type"] = "route" if scene.kind is TRIPS else "line"
        layer["sizes"] = packed(shapely.get_num_coordinates(shapes))
        layer["faint"] = packed(look.is_faint(scene).astype(np.int64))
        layer["widths"] = look.line_widths(scene).round(1).tolist()
        return layer | _positions(shapely.get_coordinates(shapes), _SCALE)
    xy, *starts = ragged(shapes)
    labels = look.label_positions(scene)
    return layer | {
        **_positions(np.delete(xy, starts[0][1:] - 1, axis=0), _SCALE),
        "sizes": [packed(np.diff(starts[0]) - 1), *(packed(np.diff(own)) for own in starts[1:])],
        "least_sizes": packed(look.least_sizes(scene)),
        "faint": packed(look.is_faint(scene).astype(np.int64)),
        "pixel_sizes": scene.zooms and scene.zooms.ranges.round(2).tolist(),
        "labels": _positions(np.nan_to_num(labels), _SCALE),
    }


def _cells(scene: Scene, cells: Tiled) -> Layer:
    scale = 100 / cells.height
    layer = {"type": "cells", "name": "Cells", "style": {"fillOpacity": scene.kind.paint.opacity}}
    density, weight = np.log(np.maximum([cells.density, cells.weight], 1e-30)) * _PER_LOG
    return layer | {
        **_positions(cells.middle, scale),
        "shape": packed(np.diff(cells.shape, prepend=0)),
        "shapes": (cells.shapes * scale).round(1).reshape(len(cells.shapes), -1).tolist(),
        "per_log": _PER_LOG,
        "density": packed(density),
        "area": packed(np.diff(np.rint(weight) - np.rint(density), prepend=0)),
        "unit": scene.table.attrs["unit"],
        "is_whole": bool((cells.weight % 1 == 0).all()),
        "fields": scene.fields() if len(cells.middle) == len(scene.table) <= 30_000 else None,
        "breaks": scene.colours.breaks[1:-1],
        "colours": scene.colours.colours,
        "scattered": True,
    }


def _marks(marks: Marks, scene: Scene) -> Layer:
    _, colour = look.SYMBOLS[marks.mark.symbol]
    return {
        "type": "marks",
        "name": marks.mark.layer,
        **_positions(marks.lonlat, _SCALE),
        "rows": packed(marks.rows),
        "size": 14 if scene.kind.paint.tile else 22,
        "outline": look.corners_of(marks.mark.symbol),
        "colour": colour,
        "icon": _icon(marks.mark.symbol, (colour,)),
        "fans_out": scene.kind.per_person,
    }


def _dots(lonlat: Floats, size: Floats | float, opacity: Floats | float, **style: object) -> Layer:
    sizes, opacities = (np.broadcast_to(values, len(lonlat)) for values in (size, opacity))
    layer = {"type": "dots"} | style | _positions(lonlat, _DOT_SCALE)
    return layer | {"sizes": packed(5 * sizes), "opacity": packed(100 * opacities)}


def _icon(symbol: str, colours: tuple[str, ...]) -> str:
    fill = f'fill="{colours[0]}"'
    if symbol == "area":
        width = 16 / len(colours)
        stripe = f'<rect x="{{}}" width="{width}" height="16" fill="{{}}"/>'
        body = "".join(stripe.format(i * width, colour) for i, colour in enumerate(colours))
    elif symbol == "line":
        body = f'<polygon points="0,7 10,6 10,3 16,8 10,13 10,10 0,9" {fill}/>'
    elif symbol == "route":
        body = f'<rect y="6" width="16" height="4" rx="2" {fill}/>'
    elif symbol == "dot":
        centres = (4, 5), (12, 7), (7, 12)
        body = "".join(f'<circle cx="{x}" cy="{y}" r="1.4" {fill}/>' for x, y in centres)
    else:
        edge = 'stroke="#fff" stroke-width="1.1" stroke-linejoin="round"'
        body = f'<polygon points="{look.SYMBOLS[symbol][0]}" {fill} {edge}/>'
    return f'<svg viewBox="0 0 16 16">{body}</svg>'
