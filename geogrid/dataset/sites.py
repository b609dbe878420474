"""Existing stations."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, floats, sums
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_ZONES
from geogrid.base.summary import Summary
from geogrid.base.units import count_text, length_text, list_text
from geogrid.dataset.binning import in_plane
from geogrid.dataset.inputs import PreparedInput
from geogrid.dataset.study_area import read_second_input
from geogrid.dataset.weights import amounts
from geogrid.earth.projection import FAR_APART, Projection
from geogrid.grid import link_within
from geogrid.readers import Source
from geogrid.readers.table.names import normalise_name, words

SAME_LOCATION = 0.01


class Sites(NamedTuple):
    """The distinct positions of the sites, from west to east, with their own columns.

    ``rows`` is indexed by each position's first row in the input.
    """

    xy: Floats
    lonlat: Floats
    capacity: Floats | None
    rows: pd.DataFrame

    @classmethod
    def none(cls) -> "Sites":
        """No existing stations."""
        return cls(np.empty((0, 2)), np.empty((0, 2)), None, pd.DataFrame())

    @classmethod
    def read(
        cls, source: Source, prepared: PreparedInput, projection: Projection, usual: float | None
    ) -> "Sites":
        """Read sites. Those at one position become one, with their capacities added.

        Where there is no capacity column, each has the ``usual`` one.
        """
        summary = prepared.data.summary
        points = read_second_input(source, prepared.data, "The sites", "Point")
        if points.areas is not None:
            raise InputError("must hold points, but it has polygons.", about="sites")
        order = np.lexsort((points.y, points.x))
        xy = in_plane(points, projection)
        if (away := prepared.extent.distance_to(*points.lonlat)) > FAR_APART:
            raise InputError(
                f"The nearest site is {length_text(away)} from anyone. Are the sites' coordinates"
                " swapped, or in another CRS?"
            )
        position = np.empty(len(points), np.int64)
        position[order] = link_within(xy[order], SAME_LOCATION)
        first = order[np.unique(position[order], return_index=True)[1]]
        if len(first) > MAX_ZONES:
            raise InputError(
                f"has {len(first):,} positions; the limit is {MAX_ZONES:,}.", about="sites"
            )
        if shared := len(points) - len(first):
            summary.say(f"{count_text(shared, 'site')} share another's position, and so its zone.")
        rows, capacity = points.rows, None
        if column := _capacity_column(rows, summary):
            capacity = sums(position, amounts(rows[column], "capacity"), len(first))
            rows = rows.drop(columns=column)
        elif usual:
            capacity = usual * sums(position, None, len(first))
        coordinates = [
            name for name in rows if normalise_name(name) in ("lon", "lat", "longitude", "latitude")
        ]
        rows = _one_row_each(rows.drop(columns=coordinates).reset_index(drop=True), position)
        return cls(floats(xy[first]), np.column_stack(points.lonlat)[first], capacity, rows)

    def take(self, which: Ints) -> "Sites":
        """Some of the sites."""
        capacity = None if self.capacity is None else self.capacity[which]
        return Sites(self.xy[which], self.lonlat[which], capacity, self.rows.iloc[which])


def name_column(rows: pd.DataFrame) -> str | None:
    """The column that names sites, if there is one."""
    found = {normalise_name(name): name for name in reversed(rows.columns)}
    return next(
        (found[name] for name in ("name", "sitename", "site", "siteid", "id") if name in found),
        None,
    )


def _capacity_column(rows: pd.DataFrame, summary: Summary) -> str | None:
    found = [name for name in rows if normalise_name(name) == "capacity"]
    found = found or [name for name in rows if {"capacity", "cap"} & set(words(str(name)))]
    if len(found) > 1:
        raise InputError(
            f"Several columns could be the sites' capacity: {list_text(found)}. Name one capacity."
        )
    summary.say(
        f"The sites' capacity is {found[0]}." if found else "The sites have no capacity column."
    )
    return found[0] if found else None


def _one_row_each(rows: pd.DataFrame, position: np.ndarray) -> pd.DataFrame:
    """Where sites at one position differ in a column, it lists their values."""
    first = np.unique(position, return_index=True)[1]
    merged = rows.iloc[first]
    if len(first) == len(rows):
        return merged
    shared = np.bincount(position)[position] > 1
    for name in rows:
        text = rows[name].astype("str")
        values: dict[int, dict[str, None]] = defaultdict(dict)
        for place, value in zip(position[shared], text[shared]):
            values[place] |= {} if pd.isna(value) else {value: None}
        if any(len(found) > 1 for found in values.values()):
            listed = text.iloc[first].copy()
            listed.iloc[list(values)] = ["; ".join(found) for found in values.values()]
            merged[name] = listed
    return merged.assign(n_sites=np.bincount(position))
