"""Symbols, legends and sizes that web maps and static pictures share."""

from ast import literal_eval
from typing import NamedTuple

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Mask, floats
from geogrid.base.units import amount_text, count_text
from geogrid.maps.scene import Scene
from geogrid.results.kinds import COVERAGE, TRIPS, UNSERVED
from geogrid.results.palette import INK, ROLES, UNSERVED_COLOUR, VERMILION

# Outlines as the points of an SVG polygon in a square of 16, and their colours.
SYMBOLS = {
    "station": ("8,1 15,14 1,14", INK),
    "site": ("2.5,2.5 13.5,2.5 13.5,13.5 2.5,13.5", INK),
    "closed": ("2,4 4,2 8,6 12,2 14,4 10,8 14,12 12,14 8,10 4,14 2,12 6,8", VERMILION),
    "home": ("8,1 15.5,8 13.5,8 13.5,15 2.5,15 2.5,8 0.5,8", ROLES["home"]),
    "work": ("1,5 5,5 5,2 11,2 11,5 15,5 15,14 1,14", ROLES["work"]),
}
_SERVED = {"Existing": "Served by a site", "New": "Served by a new station"}


class Key(NamedTuple):
    """A line of the legend. Its ``symbol`` is one of SYMBOLS, "area", "line", "route" or "dot"."""

    label: str
    symbol: str
    colours: tuple[str, ...]
    layer: str


def corners_of(symbol: str) -> list[tuple[float, float]]:
    """A symbol's outline as numbers, with y down."""
    return [literal_eval(corner) for corner in SYMBOLS[symbol][0].split()]


def legend(scene: Scene) -> tuple[str, list[Key]]:
    """The legend's title and lines. Each line names the layer that it goes with."""
    colours, kind = scene.colours, scene.kind
    noun, main = kind.noun or kind.name[:-1], kind.name.capitalize()
    title = count_text(len(scene.table), noun)
    symbol = "route" if kind is TRIPS else "line" if kind.geometry == "line" else "area"
    keys = [
        Key(label, symbol, (colours.colours[i],), main)
        for i, label in enumerate(colours.labels)
        if colours.breaks or i in colours.classes
    ]
    marks = [Key(m.label, m.symbol, (SYMBOLS[m.symbol][1],), m.layer) for m, _, _ in scene.marks]
    if colours.breaks:
        title, keys = f"{title}: {colours.title[0].lower()}{colours.title[1:]}", keys[::-1] + marks
    elif kind.has_stations and keys:
        keys = marks + [k._replace(label=_SERVED[k.label]) for k in keys if k.label in _SERVED]
    elif keys:
        keys = marks + [key for key in keys if key.label not in {m.label for m in kind.marks}]
    else:
        keys = [Key(noun.capitalize(), symbol, colours.colours[:4], main), *marks]
    if (beside := scene.beside) and beside.kind is UNSERVED:
        people = f"{amount_text(beside.table['population'].sum())} unserved"
        keys.append(Key(people, "dot", (UNSERVED_COLOUR,), "Unserved"))
    elif beside:
        keys.append(Key("Area", "area", beside.colours.colours, "Areas"))
    if scene.dots:
        points = count_text(int(scene.dots.n_points.sum()), "point")
        keys.append(Key(points, "dot", (INK,), "Points"))
    return title, keys


def spot_sizes(people: Floats) -> Floats:
    """The diameters in pixels of spots whose area shows their people."""
    largest = np.clip(400 / np.sqrt(len(people)), 5, 12)
    return floats(np.clip(largest * np.sqrt(people / np.quantile(people, 0.99)), 1.2, 2 * largest))


def line_widths(scene: Scene) -> Floats:
    """The width of each flow or route, in pixels."""
    trips = floats(scene.table.get(scene.kind.weight, np.ones(len(scene.table))))
    if scene.kind is TRIPS:
        return np.asarray(1.2 + 8 * ((trips - 1) / trips.max(initial=10)) ** 0.7)
    return np.asarray(0.8 + 11 * (trips / trips.max(initial=1)) ** 0.8)


def is_faint(scene: Scene) -> Mask:
    """Places that were visited once, and routes that were seldom taken, stay in the background."""
    if scene.kind is TRIPS:
        trips = scene.table["route_trips"].to_numpy()
        most = trips.max(initial=0)
        return np.asarray(trips < min(most, max(2, most / 10)))
    once = np.asarray(scene.table.get("visits", 2) == 1) & (scene.table.get("role", "") == "other")
    return np.broadcast_to(once, len(scene.table))


def label_positions(scene: Scene) -> Floats:
    """Where zones are numbered: by the station if that is inside, or else in the zone's middle."""
    if not scene.kind.paint.tile or scene.kind is COVERAGE:
        return np.empty((0, 2))
    # Long codes, such as those of cells and tracts, tell a reader nothing and hide the map.
    if scene.table.iloc[:, 0].astype(str).str.fullmatch(r"[\da-f]{10,}").all():
        return np.empty((0, 2))
    at = shapely.bounds(shapely.point_on_surface(scene.shapes))[:, :2]
    for _, rows, lonlat in scene.marks:
        inside = shapely.contains_xy(scene.shapes[rows], *lonlat.T)
        at[rows[inside]] = lonlat[inside]
    return floats(at)


def least_sizes(scene: Scene) -> Floats:
    """For each shape, the pixels that it is enlarged to when it is too small to see; or 0."""
    paint, classes = scene.kind.paint, scene.colours.classes
    largest, smallest = paint.least_pixels or (0, 0)
    by_class = np.linspace(largest, smallest, len(scene.colours.colours))[::-1]
    most = np.inf if scene.zooms else paint.most_enlarged or np.inf
    sizes = np.where(np.arange(len(classes)) < most, by_class[classes], 0)
    return np.where(is_faint(scene), sizes / 2, sizes)


def dot_opacity(n_points: Floats) -> Floats:
    """Fainter the more dots there are, and darker for those that stand for many points."""
    faintest = np.clip(25 / np.sqrt(len(n_points)), 0.1, 0.7)
    return np.asarray(np.clip(faintest * (n_points / np.median(n_points)) ** 0.4, 0.04, 0.8))
