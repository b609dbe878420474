"""A picture's frame, title, scale bar, legend and labels."""

import textwrap
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke

from geogrid.base.arrays import Floats
from geogrid.earth.crs import METRES_PER_DEGREE
from geogrid.maps import look
from geogrid.maps.scene import Scene
from geogrid.results.palette import INK

_HALO = [withStroke(linewidth=2, foreground="white")]
_GREY = "#4c5a66"
_MOST_LABELS = 150


def frame(ax: Axes, bounds: Floats, *, padded: bool) -> None:
    """Fit the view, true to shape at its middle, with a scale bar that follows it."""
    low, high = bounds[:2], bounds[2:]
    squeeze = np.array([np.cos(np.radians((low[1] + high[1]) / 2)), 1])
    ground = (high - low) * squeeze
    ground = np.maximum(ground + 0.1 * ground.max(), 0.7 * ground.max()) if padded else ground
    (west, south), (east, north) = (low + high) / 2 + [[-0.5], [0.5]] * ground / squeeze
    ax.set(xlim=(west, east), ylim=(south, north), aspect=1 / squeeze[0])
    ax.set(xticks=[], yticks=[], facecolor="#f4f5f3")
    ax.spines[:].set_color("#c9ced1")
    shared: dict[str, Any] = {"transform": ax.transAxes, "color": INK, "zorder": 6}
    bar = ax.add_line(Line2D([], [], linewidth=1.5, solid_capstyle="butt", **shared))
    label = ax.text(0.03, 0.04, "", fontsize=8, va="bottom", path_effects=_HALO, **shared)

    def update(ax: Axes) -> None:
        per_degree = METRES_PER_DEGREE * np.cos(np.radians(np.mean(ax.get_ylim())))
        most = max(np.ptp(ax.get_xlim()) * per_degree / 4, 1e-3)
        power = 10 ** np.floor(np.log10(most))
        length = max(step * power for step in (1, 2, 5) if step * power <= most)
        bar.set_data([0.03, 0.03 + length / most / 4], [0.03, 0.03])
        label.set_text(f"{length / 1000:,g} km" if length >= 1000 else f"{length:g} m")

    update(ax)
    for limits in ("xlim_changed", "ylim_changed"):
        ax.callbacks.connect(limits, update)


def size_in_points(ax: Axes) -> Floats:
    """The width and height that the axes will have."""
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure).size
    box = np.array(box) * 0.95 * 72 / ax.figure.dpi
    ground = np.array([np.ptp(ax.get_xlim()), np.ptp(ax.get_ylim()) * float(ax.get_aspect())])
    return np.asarray(ground * (box / ground).min())


def in_points(ax: Axes, lonlat: Floats) -> Floats:
    """Positions from the axes' lower left corner."""
    limits = np.array([ax.get_xlim(), ax.get_ylim()])
    return np.asarray((lonlat - limits[:, 0]) / np.ptp(limits, axis=1) * size_in_points(ax))


def headings(ax: Axes, scene: Scene, title: str, unseen: int) -> None:
    """The title and the caption above, and the legend below."""
    width = size_in_points(ax)[0]
    lines = textwrap.wrap(scene.caption, max(int(width / 4.3), 45))
    style: dict[str, Any] = {"fontsize": 8, "color": _GREY, "va": "bottom", "parse_math": False}
    ax.annotate("\n".join(lines), (0, 1), (0, 4), "axes fraction", "offset points", **style)
    style |= {"fontsize": 12, "fontweight": "bold", "color": INK, "x": 0, "ha": "left"}
    ax.set_title(textwrap.fill(title, max(int(width / 7.5), 30)), pad=7 + 9.6 * len(lines), **style)
    heading, keys = look.legend(scene)
    notes = [heading, scene.caveat, f"{unseen:,} out of view" * bool(unseen)]
    legend = ax.legend(
        [_handle(key) for key in keys],
        [key.label for key in keys],
        title="; ".join(filter(None, notes)),
        loc="upper left",
        bbox_to_anchor=(0, 0),
        ncols=int(np.clip(width // 100, 2, 5)),
        alignment="left",
        frameon=False,
        fontsize=8,
        title_fontsize=8,
        borderaxespad=0.2,
    )
    legend.get_title().set_parse_math(False)


def numbers(ax: Axes, scene: Scene) -> None:
    """Label zones. A label with no room beside its station moves out, on a leader line."""
    at = look.label_positions(scene)
    where, size = in_points(ax, at), size_in_points(ax)
    rows = np.flatnonzero(((where > 0) & (where < size)).all(axis=1))
    if len(rows) > _MOST_LABELS:
        return
    # In sixteenths of a turn, in order of preference: diagonals, then sides, then the rest.
    sixteenths = np.array([0, 4, 8, 12, 2, 6, 10, 14, *range(1, 16, 2)])
    turns = np.exp(1j * (np.pi / 4 + np.pi / 8 * sixteenths))
    steps = np.outer([7, 13, 20, 28, 37, 48, 60], turns).ravel()
    steps = np.column_stack([1.2 * steps.real, steps.imag])
    taken, reach = where[rows], np.full((len(rows), 2), 1.5)
    for row in rows:
        text = str(scene.table.iat[row, 0])[:24]
        half = np.array([2.3 * len(text) + 0.5, 3.6])
        offsets = steps + np.sign(steps) * [half[0] - 4, 0]
        spots = where[row] + offsets
        is_free = (np.abs(spots[:, None] - taken) > reach + half).any(axis=2).all(axis=1)
        best = int((is_free & ((spots > half) & (spots < size - half)).all(axis=1)).argmax())
        taken, reach = np.vstack([taken, spots[best]]), np.vstack([reach, half])
        line = {"arrowstyle": "-", "linewidth": 0.4, "color": _GREY, "shrinkA": 0, "shrinkB": 1}
        leader = line if best >= len(turns) else None
        label = ax.annotate(
            text, at[row], offsets[best], textcoords="offset points", arrowprops=leader
        )
        label.set(fontsize=7, color=INK, ha="center", va="center", parse_math=False, zorder=5)
        label.set(path_effects=_HALO, bbox={"pad": 0, "visible": False})


def as_file(figure: Figure, suffix: str) -> bytes:
    """A figure as the content of a file. Journals ask for embedded TrueType fonts, and 300 dpi."""
    content, kind = BytesIO(), suffix[1:].lower()
    dates = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
    with rc_context({"pdf.fonttype": 42, "svg.hashsalt": "geogrid"}):
        dpi = 300 if kind in dates else 160
        figure.savefig(content, format=kind, dpi=dpi, bbox_inches="tight", metadata=dates.get(kind))
    return content.getvalue()


def marker(symbol: str) -> Path:
    """One of the symbols, for matplotlib."""
    corners = (np.array(look.corners_of(symbol)) - 8) * [1, -1]
    return Path([*corners, corners[0]], closed=True)


def _handle(key: look.Key) -> Any:
    if key.symbol == "area":
        return Patch(facecolor=key.colours[0], alpha=0.8)
    if key.symbol in ("line", "route"):
        return Line2D([], [], linewidth=3, color=key.colours[0])
    shape, size = (".", 6) if key.symbol == "dot" else (marker(key.symbol), 8)
    return Line2D([], [], ls="", marker=shape, ms=size, color=key.colours[0], markeredgewidth=0)
