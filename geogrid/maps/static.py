"""Results and coverage curves as static pictures, through matplotlib."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator, PercentFormatter

from geogrid.base.arrays import Floats, Shapes, floats
from geogrid.base.units import count_text
from geogrid.dataset.inputs import Source
from geogrid.earth.crs import METRES_PER_DEGREE
from geogrid.grid import kd_tree, link_within
from geogrid.maps import furniture, look
from geogrid.maps.scene import Scene
from geogrid.maps.tiled import Tiled
from geogrid.polygons.edges import ragged
from geogrid.readers.options import checked_box
from geogrid.results.kinds import FLOWS, TRIPS, UNSERVED
from geogrid.results.labels import Given
from geogrid.results.palette import BLUE, INK, UNSERVED_COLOUR, VERMILION

_SIZE = (8, 7)
_MOST_ARROWS = 300
_MILESTONES = (50, 80, 90, 95, 99)


def plot(
    result: Given,
    *,
    id_column: str | None = None,
    points: Source | None = None,
    ax: Axes | None = None,
    title: str | None = None,
    extent: str | Sequence[float] | None = None,
) -> Axes:
    """Draw a result as a static picture, with a title, a legend and a scale bar.

    Parameters
    ----------
    result : GeoDataFrame
        Any result of geogrid, fresh or read back from disk; other polygons; or a coverage curve.
    id_column : str, optional
        The column that names other polygons. No other column of theirs is shown.
    points : path or frame, optional
        The input, to show as a faint layer.
    ax : matplotlib.axes.Axes, optional
        Axes to draw on. Their units become degrees of longitude and latitude.
    title : str, optional
        In place of the kind of result.
    extent : (west, south, east, north), optional
        The view, in WGS84. By default it is where the result's weight is.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pandas as pd, geogrid as gg
    >>> people = pd.DataFrame({"lon": [24, 25], "lat": [60, 61]})
    >>> ax = plot(gg.make_zones(people, n_zones=2), ax=Figure().subplots())
    >>> ax.get_legend().get_title().get_text()
    '2 zones'
    """
    view = checked_box(extent, "extent")
    is_curve = isinstance(result, pd.DataFrame) and {"n_stations", "served_pct"} <= set(result)
    scene = None if is_curve else Scene.of(result, points, id_column)
    if ax is None:
        import matplotlib.pyplot as plt  # It picks a backend, which saving a file does not need.

        ax = plt.subplots(figsize=_SIZE, layout="constrained")[1]
    if scene is None:
        return _draw_curve(result, ax, title)
    furniture.frame(ax, _in_the_scene(view, scene) if view else scene.bounds, padded=not view)
    scene = _at_one_zoom(scene, ax)
    if scene.kind is FLOWS and len(scene.shapes) > _MOST_ARROWS:
        scene = scene._replace(caveat=f"the heaviest {_MOST_ARROWS} are shown")
    if scene.tiled:
        _cells(ax, scene, scene.tiled)
    elif scene.kind is TRIPS:
        _routes(ax, scene)
    else:
        {"point": _points, "line": _arrows, "polygon": _polygons}[scene.kind.geometry](ax, scene, 2)
    _beside(ax, scene)
    _marks(ax, scene)
    furniture.numbers(ax, scene.beside if scene.beside and scene.beside.weeks else scene)
    (west, east), (south, north) = ax.get_xlim(), ax.get_ylim()
    is_unseen = ~shapely.intersects(scene.shapes, shapely.box(west, south, east, north))
    unseen = int((is_unseen & ~shapely.is_empty(scene.shapes)).sum())
    furniture.headings(ax, scene, scene.kind.title if title is None else str(title), unseen)
    return ax


def picture(result: Given, points: Source | None, suffix: str, title: str | None) -> bytes:
    """The content of an image file, such as a ".png"."""
    figure = Figure(figsize=_SIZE, layout="constrained")
    plot(result, points=points, ax=figure.subplots(), title=title)
    return furniture.as_file(figure, suffix)


def _in_the_scene(view: tuple[float, float, float, float], scene: Scene) -> Floats:
    """A view with the scene's own longitudes, which may run past 180."""
    west, south, east, north = view
    turn = 360 * round((scene.bounds[[0, 2]].mean() - west) / 360)
    return np.array([west + turn, south, east + turn + 360 * (east < west), north])


def _at_one_zoom(scene: Scene, ax: Axes) -> Scene:
    """Of nested regions, those that suit the size of the picture."""
    if scene.zooms is None:
        return scene
    least, most = scene.zooms.ranges.T
    pixel = np.ptp(ax.get_ylim()) * METRES_PER_DEGREE / furniture.size_in_points(ax)[1] * 0.75
    rows = (least <= pixel) & (pixel < most)
    colours = scene.colours._replace(classes=scene.colours.classes[rows])
    return scene._replace(shapes=scene.shapes[rows], table=scene.table[rows], colours=colours)


def _fills(scene: Scene, opacity: float) -> Floats:
    fills = to_rgba_array(scene.colours.colours, opacity)[scene.colours.classes]
    fills[look.is_faint(scene), 3] *= 0.5 if scene.kind is TRIPS else 0.35
    return fills


def _points(ax: Axes, scene: Scene, zorder: float) -> None:
    x, y = shapely.bounds(scene.shapes).T[:2]
    ax.scatter(x, y, 30, _fills(scene, scene.kind.paint.opacity), edgecolors="white", zorder=zorder)


def _polygons(ax: Axes, scene: Scene, zorder: float) -> None:
    paint, solid = scene.kind.paint, _fills(scene, 1)
    # Backwards, so that the heaviest is on top.
    paths = PathCollection(_paths(scene.shapes)[::-1], joinstyle="round", zorder=zorder)
    paths.set(facecolor=_fills(scene, paint.opacity)[::-1], linewidth=0.6 * paint.width)
    ax.add_collection(paths, autolim=False).set(edgecolor=paint.outline or solid[::-1])
    low, high = np.hsplit(shapely.bounds(scene.shapes), 2)
    size = np.hypot(*(furniture.in_points(ax, high) - furniture.in_points(ax, low)).T)
    least = 0.6 * look.least_sizes(scene)
    if (small := np.flatnonzero(size < least)[::-1]).size:
        x, y = (low + high)[small].T / 2
        ax.scatter(x, y, least[small] ** 2, solid[small], linewidths=0, zorder=zorder + 0.5)


def _arrows(ax: Axes, scene: Scene, zorder: float) -> None:
    fills, widths = _fills(scene, scene.kind.paint.opacity), 0.6 * look.line_widths(scene)
    for row in reversed(range(min(len(widths), _MOST_ARROWS))):
        start, *_, end = shapely.get_coordinates(scene.shapes[row])
        w = widths[row]
        style = f"simple,tail_width={w},head_width={3 + 1.6 * w},head_length={4 + 1.5 * w}"
        arrow = FancyArrowPatch(start, end, arrowstyle=style, connectionstyle="arc3,rad=0.25")
        arrow.set(facecolor=fills[row], edgecolor="white", linewidth=0.3, zorder=zorder)
        ax.add_artist(arrow)


def _routes(ax: Axes, scene: Scene) -> None:
    lines = [shapely.get_coordinates(line) for line in scene.shapes[::-1]]
    fills, widths = _fills(scene, scene.kind.paint.opacity), 0.6 * look.line_widths(scene)
    routes = LineCollection(lines, colors=fills[::-1], linewidths=widths[::-1], zorder=2)
    ax.add_collection(routes, autolim=False).set(capstyle="round", joinstyle="round")


def _cells(ax: Axes, scene: Scene, cells: Tiled) -> None:
    """Cells too small to print are drawn as blocks, with the mean density of those in them."""
    colours, size = to_rgba_array(scene.colours.colours), furniture.size_in_points(ax)
    view, breaks = np.array([ax.get_xlim(), ax.get_ylim()]), scene.colours.breaks[1:-1]
    pixel = 1 if len(cells.middle) > 30_000 else 2
    if cells.height / np.ptp(view[1]) * size[1] < pixel:
        bins = (size / pixel).astype(int) + 1
        n = np.histogramdd(cells.middle, bins, view.tolist())[0].T
        total = np.histogramdd(cells.middle, bins, view.tolist(), weights=cells.density)[0].T
        pixels = colours[np.searchsorted(breaks, total / np.maximum(n, 1))] * (n > 0)[..., None]
        image = ax.imshow(pixels, origin="lower", aspect=ax.get_aspect(), extent=tuple(view.flat))
        image.set(interpolation="none", zorder=2)
        return
    margin = 0.5 * np.ptp(view, axis=1)
    near = ((cells.middle > view[:, 0] - margin) & (cells.middle < view[:, 1] + margin)).all(axis=1)
    corners = cells.middle[near, None] + cells.shapes[cells.shape[near]]
    fills = colours[np.searchsorted(breaks, cells.density[near])]
    shapes = PolyCollection(corners, facecolors=fills, edgecolors=fills, linewidths=0.2, zorder=2)
    ax.add_collection(shapes, autolim=False).set_rasterized(len(corners) > 20_000)


def _beside(ax: Axes, scene: Scene) -> None:
    if dots := scene.dots:
        (x, y), colours = dots.lonlat.T, to_rgba_array(INK, look.dot_opacity(dots.n_points))
        size, zorder = 1.5 if len(x) > 1500 else 5, 3 if scene.kind.paint.tile else 1
        ax.scatter(x, y, size, colours, linewidths=0, zorder=zorder, rasterized=len(x) > 5000)
    if (beside := scene.beside) and beside.kind is UNSERVED:
        x, y = shapely.get_coordinates(beside.shapes).T
        sizes = (0.55 * look.spot_sizes(floats(beside.table["population"]))) ** 2
        ax.scatter(x, y, sizes, UNSERVED_COLOUR, alpha=0.75, linewidths=0, zorder=3.5)
    elif beside:
        _polygons(ax, beside, 0.5)


def _marks(ax: Axes, scene: Scene) -> None:
    """Symbols shrink where they crowd. Those of different people at one spot stand side by side."""

    for mark, _, lonlat in scene.marks:
        at, largest = furniture.in_points(ax, lonlat), 8 if scene.kind.paint.tile else 13
        room = kd_tree(at).query(at, [2])[0][:, 0]
        size = np.clip(0.9 * room, 8 if scene.kind.per_person else 2.2, largest)
        if scene.kind.per_person:
            spot = pd.Series(link_within(at, 2))
            place = spot.groupby(spot).cumcount() - (spot.groupby(spot).transform("size") - 1) / 2
            shift = np.where(np.abs(place) < 3, place, 0) * 7 / furniture.size_in_points(ax)[0]
            lonlat = lonlat + np.outer(shift, [np.ptp(ax.get_xlim()), 0])
        (x, y), colour = lonlat.T, look.SYMBOLS[mark.symbol][1]
        symbols = ax.scatter(x, y, size**2, colour, marker=furniture.marker(mark.symbol))
        symbols.set(edgecolor="white", linewidth=size / 14, zorder=4)


def _paths(polygons: Shapes) -> list[Path]:
    xy, rings, parts, wholes = ragged(shapely.orient_polygons(polygons))
    codes = np.full(len(xy), Path.LINETO)
    codes[rings[:-1]], codes[rings[1:] - 1] = Path.MOVETO, Path.CLOSEPOLY
    return [Path(xy[start:end], codes[start:end]) for start, end in pairwise(rings[parts[wholes]])]


def _draw_curve(curve: pd.DataFrame, ax: Axes, title: str | None = None) -> Axes:
    """Draw the share served, and name the numbers of stations that reach round shares."""
    x, y = curve["n_stations"].to_numpy(), curve["served_pct"].to_numpy()
    ax.plot(x, y, color=BLUE, linewidth=2, marker="o" if len(x) < 30 else "", markersize=4)
    for row in {(y >= share).argmax() for share in _MILESTONES if y[0] < share <= y[-1]}:
        ax.plot(x[row], y[row], "o", color=BLUE, markersize=5)
        text = f"{x[row]:,}: {y[row]:.0f}%"
        ax.annotate(text, (x[row], y[row]), (5, -11), textcoords="offset points", fontsize=9)
    ax.set(xlabel="Stations (a short search by geogrid for each number)", ylabel="People served")
    title = "People served by the number of stations" if title is None else str(title)
    ax.set_title(title, x=0, ha="left", color=INK, fontweight="bold", parse_math=False)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.xaxis.set_major_formatter("{x:,g}")
    ax.yaxis.set_major_formatter(PercentFormatter())
    ax.grid(axis="y", color="#e3e6e8")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def curve_picture(curve: pd.DataFrame, plan: pd.DataFrame, suffix: str) -> bytes:
    """The content of an image file, such as a ".png", with a plan marked on the curve."""
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    ax, facts = _draw_curve(curve, figure.subplots()), plan.attrs["geogrid"]
    label = f"This plan: {count_text(facts['n_stations'], 'station')}, {facts['served_pct']:.1f}%"
    ax.plot(facts["n_stations"], facts["served_pct"], "D", color=VERMILION, label=label)
    ax.legend(loc="lower right", frameon=False)
    return furniture.as_file(figure, suffix)
