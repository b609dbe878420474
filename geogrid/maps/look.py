"""The look that web maps and still pictures share."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats
from geogrid.base.units import count_text
from geogrid.maps.scene import Scene
from geogrid.results.palette import INK, ROLES

# Outlines in a square of 16, with y down, and their colours.
SYMBOLS = {
    "station": (((8, 1), (15, 14), (1, 14)), INK),
    "site": (((2.5, 2.5), (13.5, 2.5), (13.5, 13.5), (2.5, 13.5)), INK),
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


class Paint(NamedTuple):
    """How a kind of result is filled and outlined. With no ``outline``, it is that of the fill."""

    opacity: float
    width: float
    outline: str | None = None


PAINT = {
    "zones": Paint(0.55, 1.4, "#ffffff"),
    "regions": Paint(0.75, 1.6),
    "cells": Paint(0.8, 0),
    "places": Paint(0.5, 2),
    "stations": Paint(1, 1, "#ffffff"),
    "stays": Paint(0.7, 1, "#ffffff"),
}


def legend(scene: Scene) -> tuple[str, list[Key]]:
    """The legend's title and lines."""
    colours, title = scene.colours, count_text(len(scene.shapes), scene.kind[:-1])
    keys = [Key(label, "area", (colour,)) for label, colour in zip(colours.labels, colours.colours)]
    if scene.kind == "places":
        keys = keys[2:]
    elif colours.breaks:
        title, keys = f"{title}: {colours.title[0].lower()}{colours.title[1:]}", keys[::-1]
    else:
        keys = [Key(scene.kind[:-1].capitalize(), "area", colours.colours[:4])]
    marks = [
        Key(
            mark.symbol.replace("site", "existing site").capitalize(),
            mark.symbol,
            (SYMBOLS[mark.symbol][1],),
        )
        for mark in scene.marks
    ]
    keys = marks + keys if scene.kind == "places" else keys + marks
    if scene.dots:
        keys.append(Key(count_text(int(scene.dots.n_points.sum()), "point"), "dot", (INK,)))
    return title, keys


def least_sizes(scene: Scene) -> list[float]:
    """For each class, the pixels that a small shape is swollen to so that it can be seen."""
    n_classes = len(scene.colours.colours)
    if scene.kind == "regions":
        return list(np.linspace(14, 6, n_classes)[::-1].tolist())
    return [10.0] * n_classes if scene.kind == "places" else []


def dot_opacity(n_points: Floats) -> Floats:
    """Fainter the more dots there are, and darker for those that stand for many points."""
    faintest = np.clip(25 / np.sqrt(len(n_points)), 0.1, 0.7)
    return np.asarray(np.clip(faintest * (n_points / np.median(n_points)) ** 0.4, 0.04, 0.8))
