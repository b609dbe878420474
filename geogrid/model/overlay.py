"""Which polygons each row of an input lies in, and so the totals of its other columns."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, Shapes, centroids, floats, sums
from geogrid.base.errors import InputError
from geogrid.base.units import count_text
from geogrid.dataset.binning import in_plane, patches_of
from geogrid.dataset.chunks import Dataset
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.projection import Projection
from geogrid.grid import Grid, Lattice
from geogrid.points import VERTEX_SHARE, Points
from geogrid.polygons.locate import Locator
from geogrid.polygons.patches import Patches
from geogrid.readers.table import numbers
from geogrid.readers.table.names import column_named
from geogrid.traces.dwell import rows_in

_ByArea = tuple[Shapes, Projection, float | None]
_CODE = re.compile(r"-(99+(\.9+)?|(\d)\3{3,}\d?)")


# A smaller share of a row is only the mismatch of two borders that are meant to be one.
_SLIVER = 1e-4


class Overlay(NamedTuple):
    """The pieces of the rows, in the rows' order: each one's polygon or -1, share and middle."""

    row: Ints
    label: Ints
    share: Floats
    xy: Floats

    @classmethod
    def of(
        cls, points: Points, polygons: Shapes, projection: Projection, spread: float | None = None
    ) -> "Overlay":
        """Cut rows that have areas, or else discs around them, by some polygons in the plane."""
        n, at = len(points), in_plane(points, projection)
        if spread:
            whole = Patches.discs(at, np.ones(n), spread)
        else:
            whole = patches_of(points.changed(weight=None), projection)
        pieces, label = whole.cut(polygons)
        # Every row starts whole in no polygon, and its pieces are taken from that.
        row = np.concatenate([pieces.row, pieces.row, np.arange(n)])
        pairs = np.column_stack([row, np.append(label, np.full(len(label) + n, -1))])
        shares = np.concatenate([pieces.people, -pieces.people, np.ones(n)])
        grid, pair = Grid.of(floats(pairs), Lattice.square(1), shares)
        own = pair[: len(label)].astype(np.int64)
        xy = centroids(own, pieces.measures()[:, 1:3], pieces.people, len(grid.cells))
        kept = grid.weight > _SLIVER
        (row, label), share = grid.cells[kept].T, grid.weight[kept]
        return cls(row, label, share / np.bincount(row, share)[row], xy[kept])


def checked_columns(data: Dataset, names: str | Sequence[str] | None) -> list[str]:
    """The columns to total. Text may list several, with commas between."""
    rows, listed = data.schema.rows, [names] if isinstance(names, str) else names or []
    parts = [part for name in listed for part in ([name] if name in rows else str(name).split(","))]
    parts = [part if part in rows else part.strip() for part in parts]
    found = [column_named(part, rows.columns, "sum") for part in parts]
    for name in found:
        _values(rows[name])
    return list(dict.fromkeys(found))


def totals(
    prepared: PreparedInput,
    columns: list[str],
    polygons: Shapes,
    projected: Shapes,
    spread: float | None,
) -> dict[str, Floats]:
    """Add up columns in polygons. A row with an area counts by the share of it that is inside."""
    if not columns:
        return {}
    data, timing = prepared.data, prepared.timing
    if timing and timing.window.text:  # A trace keeps its other rows, with no weight.
        data = data.map(partial(rows_in, timing.window))
    by_area = (projected, prepared.projection, spread) if data.has_areas or spread else None
    step = partial(_add_up, columns, len(polygons), by_area or Locator.of(polygons))
    found = data.reduce(step, partial(np.sum, axis=0), "Adding up columns")
    for name, n_empty in zip(columns, found[:, -1]):
        if n_empty:
            empty = count_text(int(n_empty), "empty row")
            data.summary.say(f"The totals of {name} leave out {empty}.")
    # Ten digits hide the order in which the rows were added.
    rounded = (np.array([float(f"{v:.10g}") if v % 1 else v for v in own[:-1]]) for own in found)
    return dict(zip(columns, rounded))


def _add_up(columns: list[str], n: int, where: Locator | _ByArea, points: Points) -> Floats:
    if isinstance(where, Locator):
        row, label = np.arange(len(points)), where.find(points.x, points.y)[0]
        share = floats(points.rows.reindex(columns=[VERTEX_SHARE]).fillna(1)).ravel()
    else:
        row, label, share, _ = Overlay.of(points, *where)
    values = [_values(points.rows[name]) for name in columns]
    found = [sums(label, np.nan_to_num(own)[row] * share, n) for own in values]
    return np.column_stack([found, np.isnan(values).sum(axis=1)])


def _values(column: pd.Series) -> Floats:
    if column.dtype.kind in "Mm":
        raise InputError(f"cannot total {column.name!r}, which holds times.", about="sum")
    values = numbers.counts(column, None) if numbers.is_text(column) else column
    values = floats(values.to_numpy(np.float64, na_value=np.nan))
    unread = column[~np.isfinite(values)].dropna().astype("str").str.strip()
    codes = [*unread[unread != ""].unique(), *_codes_among(values)]
    if codes:
        are_codes = len(codes) <= numbers.MAX_CODES and "," not in "".join(codes)
        raise InputError(
            f"cannot total {column.name!r}, which holds {codes[0][:60]!r}.",
            "If that means no value, give {missing} to leave it out." * are_codes,
            about="sum",
            missing=",".join(sorted(codes)),
        )
    return values


def _codes_among(values: Floats) -> list[str]:
    """Numbers such as -99997 that lie far below any other, unlike a real loss or deficit."""
    negative, counts = np.unique(values[np.isfinite(values) & (values < 0)], return_counts=True)
    texts = pd.Series(negative).map("{:.15g}".format).astype("str")
    is_code = texts.map(_CODE.fullmatch).notna().to_numpy() & ((counts > 1) | (negative < -999))
    return list(texts[is_code & (negative < 10 * negative[~is_code].min(initial=0))])
