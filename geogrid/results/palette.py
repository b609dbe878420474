"""The colours of a result, the same on a web map, in a picture and in QGIS."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid.base.arrays import Ints, Shapes
from geogrid.base.units import amount_text

# Okabe and Ito's colours, and two of Paul Tol's, which colour-blind readers can tell apart.
BLUE, VERMILION = "#0072b2", "#d55e00"
DISTINCT: tuple[str, ...] = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#f0e442", BLUE, VERMILION)
DISTINCT += ("#882255", "#999999")
# From light to dark, so that the order shows in greyscale too.
RAMP = ("#fbd679", "#f7a13c", "#e0603a", "#a92e5e", "#55176d")
ROLES = {"home": VERMILION, "work": BLUE, "other": "#7f7f7f"}
MODE_COLOURS = {"walk": "#009e73", "bike": "#e69f00", "motor": "#882255", "unknown": "#999999"}
STATUSES = {"existing": "#56b4e9", "new": "#009e73", "closed": "#7f7f7f"}
UNSERVED_COLOUR = "#c2261f"
INK = "#22303c"


class Colouring(NamedTuple):
    """A class for each row, and each class's colour and label.

    Classes of a numeric ``column`` lie between ``breaks``. Colours that only tell neighbours apart
    have no labels, and their ``column`` is the id.
    """

    classes: Ints
    colours: tuple[str, ...]
    title: str = ""
    labels: tuple[str, ...] = ()
    column: str | None = None
    breaks: tuple[float, ...] = ()


Rule = Callable[[gpd.GeoDataFrame], Colouring]


def single(colour: str) -> Rule:
    """One colour for all rows."""
    return lambda result: Colouring(np.zeros(len(result), np.int64), (colour,))


def by_adjacency(id_column: str) -> Rule:
    """Colours that differ between neighbours. A replan keeps the earlier ones in ``colour``."""

    def rule(result: gpd.GeoDataFrame) -> Colouring:
        kept = pd.Index(DISTINCT).get_indexer(result.get("colour", [None] * len(result)))
        classes = colour_graph(np.asarray(result.geometry.array), kept)
        return Colouring(classes, DISTINCT, column=id_column)

    return rule


def by_role(result: gpd.GeoDataFrame) -> Colouring:
    """A colour each for homes, workplaces and other places."""
    if "role" not in result:
        return single(BLUE)(result)
    role = result["role"].map({"home": 0, "work": 1}).fillna(2).to_numpy(np.int64)
    return Colouring(role, tuple(ROLES.values()), "Places", ("Home", "Work", "Other"), "role")


def by_mode(result: gpd.GeoDataFrame) -> Colouring:
    """A colour for each mode of travel, and grey where it is not known."""
    if "mode" not in result:
        return single(BLUE)(result)
    mode = pd.Index(MODE_COLOURS).get_indexer(result["mode"]) % len(MODE_COLOURS)
    labels = tuple(map(str.capitalize, MODE_COLOURS))
    return Colouring(mode, tuple(MODE_COLOURS.values()), "Mode", labels, "mode")


def by_status(result: gpd.GeoDataFrame) -> Colouring:
    """A colour each for the existing, new and closed stations of a coverage plan."""
    if not {"status", "sole_population"} <= set(result):
        return single(INK)(result)
    status = pd.Index(STATUSES).get_indexer(result["status"]).clip(0)
    labels = tuple(map(str.capitalize, STATUSES))
    return Colouring(status, tuple(STATUSES.values()), "Stations", labels, "status")


def by_density(result: gpd.GeoDataFrame) -> Colouring:
    """Light to dark, by weight per km², or by share where a table has no density."""
    if "density_km2" not in result:
        return graduated(result, "share", "Share of the weight", "%", 100)
    return graduated(result, "density_km2", f"{unit_of_weight(result)} per km²")


def counts_points(result: pd.DataFrame) -> bool:
    """Whether each row's weight is just its number of points."""
    return {"weight", "n_points"} <= set(result) and (result["weight"] == result["n_points"]).all()


def unit_of_weight(result: gpd.GeoDataFrame) -> str:
    """What a result's weight counts. A result that was read from a file has lost that fact."""
    facts = result.attrs.get("geogrid", {})
    return "Points" if counts_points(result) else str(facts.get("weight_unit", "Weight"))


def graduated(
    result: gpd.GeoDataFrame, column: str, title: str, unit: str = "", scale: float = 1
) -> Colouring:
    """Light to dark, with round breaks on a log scale, since activity spans orders of magnitude."""
    if result.empty or column not in result:
        return single(BLUE)(result)
    values = result[column].to_numpy(float)
    low, high = values.min(), values.max()
    least = 1e-7 if "parent_id" in result else 1e-4  # Nested regions differ far more in density.
    start = max(np.quantile(values[values > 0], 0.05), high * least) if high > 0 else 1.0
    steps = np.geomspace(start, max(high, start), len(RAMP) + 1)[1:-1]
    steps = steps.round() if (values % 1 == 0).all() else steps
    digits = 1 if high > 10 * start else 2
    inner = sorted({edge for step in steps if low < (edge := float(f"{step:.{digits}g}")) < high})
    breaks = (float(low), *inner, float(high))
    first, last = _round_outwards(low * scale, np.floor), _round_outwards(high * scale, np.ceil)
    text = [*map(amount_text, (first, *(float(f"{edge * scale:.2g}") for edge in inner), last))]
    labels = tuple(f"{a}{unit}" if a == b else f"{a} – {b}{unit}" for a, b in pairwise(text))
    if inner and low < inner[0] / 100:
        labels = (f"up to {text[1]}{unit}", *labels[1:])
    shades = np.linspace(len(RAMP) - 1, 0, len(labels)).round().astype(int)[::-1] if inner else [2]
    colours = tuple(RAMP[i] for i in shades)
    return Colouring(np.searchsorted(inner, values), colours, title, labels, column, breaks)


def _round_outwards(value: float, rounding: Callable[[float], float]) -> float:
    """Round down or up to two significant digits."""
    step = 10 ** (np.floor(np.log10(value)) - 1) if value > 0 else 1
    return float(f"{rounding(round(value / step, 9)) * step:.3g}")


def colour_graph(polygons: Shapes, kept: Ints) -> Ints:
    """Colour the polygons whose kept colour is -1: greedily, in smallest-last order."""
    if (kept >= 0).all():
        return kept
    west, south, east, north = shapely.bounds(polygons).T
    tolerance = 1e-6 * np.nanmedian(np.hypot(east - west, north - south)) if len(polygons) else 0
    neighbours: list[set[int]] = [set() for _ in polygons]
    for a, b in shapely.STRtree(polygons).query(polygons, "dwithin", tolerance).T.tolist():
        neighbours[a] |= {b} - {a}
    degree, order = np.array([len(others) for others in neighbours], float), []
    for _ in polygons:
        order.append(int(degree.argmin()))
        degree[list(neighbours[order[-1]])] -= 1
        degree[order[-1]] = np.inf
    colour, used = kept.astype(np.int64), np.zeros(len(DISTINCT))
    used[6:] = len(polygons)  # The darker colours are used only where needed.
    for zone in (zone for zone in reversed(order) if kept[zone] < 0):
        taken = np.isin(np.arange(len(DISTINCT)), colour[list(neighbours[zone])])
        colour[zone] = np.where(taken, np.inf, used).argmin()
        used[colour[zone]] += 1
    return colour
