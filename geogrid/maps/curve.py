"""The coverage curve as a picture."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from geogrid.base.units import count_text
from geogrid.maps.furniture import as_file
from geogrid.results.palette import BLUE, INK, VERMILION

_MILESTONES = (50, 80, 90, 95, 99)


def is_curve(table: object) -> bool:
    """Whether something is a result of `coverage_curve`."""
    return isinstance(table, pd.DataFrame) and {"n_stations", "served_pct"} <= set(table)


def draw_curve(curve: pd.DataFrame, ax: Axes, title: str | None = None) -> Axes:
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
    ax, facts = draw_curve(curve, figure.subplots()), plan.attrs["geogrid"]
    label = f"This plan: {count_text(facts['n_stations'], 'station')}, {facts['served_pct']:.1f}%"
    ax.plot(facts["n_stations"], facts["served_pct"], "D", color=VERMILION, label=label)
    ax.legend(loc="lower right", frameon=False)
    return as_file(figure, suffix)
