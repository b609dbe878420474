"""Symbols, legends and sizes that web maps and static pictures share."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats
from geogrid.base.units import count_text
from geogrid.maps.scene import Scene
from geogrid.results.palette import INK, ROLES, VERMILION

# Outlines in a square of 16, with y down, and their colours.
SYMBOLS = {
    "station": (((8, 1), (15, 14), (1, 14)), INK),
    "site": (((2.5, 2.5), (13.5, 2.5), (13.5, 13.5), (2.5, 13.5)), INK),
    "closed": (
        (
            (2, 4),
            (4, 2),
            (8, 6),
            (12, 2),
            (14, 4),
            (10, 8),
            (14, 12),
            (12, 14),
            (8, 10),
            (4, 14),
            (2, 12),
            (6, 8),
        ),
        VERMILION,
    ),
    "home": (
        ((8, 1), (15.5, 8), (13.5, 8), (13.5, 15), (2.5, 15), (2.5, 8), (0.5, 8)),
        ROLES["home"],
    ),
    "work": (((1, 5), (5, 5), (5, 2), (11, 2), (11, 5), (15, 5), (15, 14), (1, 14)), ROLES["work"]),
}


class Key(NamedTuple):
    """A line of the legend. Its ``symbol`` is one of SYMBOLS, "area" or "dot"."""

    label: str
    symbol: str
    colours: tuple[str, ...]


def legend(scene: Scene) -> tuple[str, list[Key]]:
    """The legend's title and lines."""
    colours, noun = scene.colours, scene.kind.noun or scene.kind.name[:-1]
    title, with_symbol = count_text(len(scene.shapes), noun), {m.label for m in scene.kind.marks}
    keys = [Key(label, "area", (colour,)) for label, colour in zip(colours.labels, colours.colours)]
    marks = [Key(m.label, m.symbol, (SYMBOLS[m.symbol][1],)) for m, _, _ in scene.marks]
    if colours.breaks:
        title, keys = f"{title}: {colours.title[0].lower()}{colours.title[1:]}", keys[::-1] + marks
    elif keys:
        keys = marks + [key for key in keys if key.label not in with_symbol]
    else:
        keys = [Key(noun.capitalize(), "area", colours.colours[:4]), *marks]
    if scene.dots:
        keys.append(Key(count_text(int(scene.dots.n_points.sum()), "point"), "dot", (INK,)))
    return title, keys


def least_sizes(scene: Scene) -> Floats:
    """For each shape, the pixels that it is enlarged to when it is too small to see; or 0."""
    paint, classes = scene.kind.paint, scene.colours.classes
    largest, smallest = paint.least_pixels or (0, 0)
    by_class = np.linspace(largest, smallest, len(scene.colours.colours))[::-1]
    most = np.inf if scene.zooms else paint.most_enlarged or np.inf
    return np.where(np.arange(len(classes)) < most, by_class[classes], 0)


def dot_opacity(n_points: Floats) -> Floats:
    """Fainter the more dots there are, and darker for those that stand for many points."""
    faintest = np.clip(25 / np.sqrt(len(n_points)), 0.1, 0.7)
    return np.asarray(np.clip(faintest * (n_points / np.median(n_points)) ** 0.4, 0.04, 0.8))
