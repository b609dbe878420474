"""Results as static pictures, through matplotlib."""

from io import BytesIO
from itertools import pairwise
from typing import Any

import geopandas as gpd
import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from geogrid.base.arrays import Shapes
from geogrid.dataset.inputs import Source
from geogrid.earth.crs import METRES_PER_DEGREE
from geogrid.maps import look
from geogrid.maps.curve import draw_curve, is_curve
from geogrid.maps.scene import Scene
from geogrid.polygons.edges import ragged
from geogrid.results.palette import INK

_SIZE = (8, 6.5)
_PIXELS = 500
_HALO = [withStroke(linewidth=2, foreground="white")]


def plot(
    result: gpd.GeoDataFrame,
    *,
    id_column: str | None = None,
    points: Source | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a result as a static picture, with a legend and a scale bar.

    Parameters
    ----------
    result : GeoDataFrame
        Regions, zones, stations, cells, places or stays, fresh or read back from disk; or any
        other polygons.
    id_column : str, optional
        The column that names other polygons. No other column of theirs is shown.
    points : path or frame, optional
        The input, to show as a faint layer.
    ax : matplotlib.axes.Axes, optional
        Axes to draw on. Their units become degrees of longitude and latitude.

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
    scene = None if is_curve(result) else _at_one_zoom(Scene.of(result, points, id_column))
    if ax is None:
        import matplotlib.pyplot as plt  # It picks a backend, which saving a file has no need of.

        ax = plt.subplots(figsize=_SIZE, layout="constrained")[1]
    if scene is None:
        return draw_curve(result, ax)
    _shapes(ax, scene)
    _dots_and_marks(ax, scene)
    _frame(ax, scene)
    _legend(ax, scene)
    return ax


def picture(result: gpd.GeoDataFrame, points: Source, suffix: str) -> bytes:
    """The content of an image file, such as a ".png"."""
    figure, content = Figure(figsize=_SIZE, layout="constrained"), BytesIO()
    plot(result, points=points, ax=figure.subplots())
    figure.savefig(content, format=suffix[1:].lower(), dpi=160, bbox_inches="tight")
    return content.getvalue()


def _at_one_zoom(scene: Scene) -> Scene:
    """Of nested regions, those that suit the size of the picture."""
    if scene.zooms is None:
        return scene
    least, most = scene.zooms.ranges.T
    pixel = (scene.bounds[3] - scene.bounds[1]) * METRES_PER_DEGREE / _PIXELS
    rows = (least <= pixel) & (pixel < most)
    colours = scene.colours._replace(classes=scene.colours.classes[rows])
    return scene._replace(shapes=scene.shapes[rows], table=scene.table[rows], colours=colours)


def _shapes(ax: Axes, scene: Scene) -> None:
    paint, colours = scene.kind.paint, np.array(scene.colours.colours)[scene.colours.classes]
    faces = to_rgba_array(colours.tolist(), paint.opacity)
    edges = [paint.outline or colour for colour in colours]
    if scene.kind.geometry == "point":
        x, y = shapely.get_coordinates(scene.shapes).T
        ax.scatter(x, y, s=30, c=faces, edgecolors=edges, zorder=2)
    else:
        low, high = np.hsplit(shapely.bounds(scene.shapes), 2)
        pixels = _PIXELS * np.hypot(*((high - low) / (scene.bounds[2:] - scene.bounds[:2])).T)
        least = look.least_sizes(scene)
        if (small := np.flatnonzero(pixels < least)[::-1]).size:
            x, y = (low + high)[small].T / 2
            ax.scatter(
                x, y, (0.6 * least[small]) ** 2, colours[small].tolist(), linewidths=0, zorder=2.5
            )
        # Backwards, so that the heaviest is on top.
        paths = PathCollection(_paths(scene.shapes)[::-1], joinstyle="round", zorder=2)
        paths.set(facecolor=faces[::-1], edgecolor=edges[::-1], linewidth=0.7 * paint.width)
        ax.add_collection(paths)


def _dots_and_marks(ax: Axes, scene: Scene) -> None:
    tile = scene.kind.paint.tile
    if scene.dots:
        (x, y), opacity = scene.dots.lonlat.T, look.dot_opacity(scene.dots.n_points)
        size, colours = 1.5 if len(opacity) > 1500 else 5, to_rgba_array(INK, opacity)
        ax.scatter(x, y, s=size, c=colours, linewidths=0, zorder=3 if tile else 1, rasterized=True)
    for mark, rows, lonlat in scene.marks:
        (x, y), size = lonlat.T, (60 if len(rows) <= 100 else 14) if tile else 170
        marker, colour = _marker(mark.symbol), look.SYMBOLS[mark.symbol][1]
        ax.scatter(x, y, size, colour, marker=marker, edgecolors="white", linewidths=0.7, zorder=4)
        for row, at in zip(rows, lonlat) if tile and len(scene.shapes) <= 40 else ():
            text = ax.annotate(str(scene.table.iat[row, 0]), at, (4, 3), textcoords="offset points")
            text.set(fontsize=8, color=INK, path_effects=_HALO, zorder=5)


def _legend(ax: Axes, scene: Scene) -> None:
    title, keys = look.legend(scene)
    ax.legend(
        [_handle(key) for key in keys],
        [key.label for key in keys],
        title="\n".join(filter(None, [title, scene.caveat])),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=min(len(keys), 3 if len(keys) > 4 else 4),
        frameon=False,
        fontsize="small",
    )


def _paths(polygons: Shapes) -> list[Path]:
    xy, rings, parts, wholes = ragged(shapely.orient_polygons(polygons))
    codes = np.full(len(xy), Path.LINETO)
    codes[rings[:-1]], codes[rings[1:] - 1] = Path.MOVETO, Path.CLOSEPOLY
    return [Path(xy[start:end], codes[start:end]) for start, end in pairwise(rings[parts[wholes]])]


def _frame(ax: Axes, scene: Scene) -> None:
    """Fit the view, true to shape at its middle, with a scale bar that holds there."""
    low, high = scene.bounds[:2], scene.bounds[2:]
    squeeze = np.array([np.cos(np.radians((low[1] + high[1]) / 2)), 1])
    ground = (high - low) * squeeze
    half = np.maximum(ground + 0.14 * ground.max(), 0.75 * ground.max()) / 2 / squeeze
    (west, south), (east, north) = (low + high) / 2 - half, (low + high) / 2 + half
    ax.set(xlim=(west, east), ylim=(south, north), aspect=1 / squeeze[0])
    ax.set(xticks=[], yticks=[], facecolor="#f4f5f3")
    ax.spines[:].set_color("#c9ced1")
    per_degree = METRES_PER_DEGREE * squeeze[0]
    most = (east - west) * per_degree / 4
    length = max(n for step in (1, 2, 5) if (n := step * 10 ** np.floor(np.log10(most))) <= most)
    label = f"{length / 1000:,g} km" if length >= 1000 else f"{length:g} m"
    bar: dict[str, Any] = {"frameon": False, "pad": 0.4, "sep": 3, "label_top": True, "color": INK}
    bar["size_vertical"] = (north - south) / 250
    ax.add_artist(AnchoredSizeBar(ax.transData, length / per_degree, label, "lower left", **bar))


def _marker(symbol: str) -> Path:
    corners = (np.array(look.SYMBOLS[symbol][0]) - 8) * [1, -1]
    return Path([*corners, corners[0]], closed=True)


def _handle(key: look.Key) -> Any:
    if key.symbol == "area":
        return Patch(facecolor=key.colours[0], alpha=0.8)
    marker, size = (".", 4) if key.symbol == "dot" else (_marker(key.symbol), 9)
    return Line2D([], [], ls="", marker=marker, ms=size, color=key.colours[0], markeredgewidth=0)
