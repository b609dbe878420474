"""Existing stations."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, Mask, floats
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_ZONES
from geogrid.base.summary import Summary
from geogrid.base.units import count_text, length_text, list_text, metres
from geogrid.dataset.binning import in_plane
from geogrid.dataset.inputs import PreparedInput
from geogrid.dataset.study_area import read_second_input
from geogrid.dataset.weights import amounts
from geogrid.earth.projection import FAR_APART, Projection
from geogrid.grid import link_within
from geogrid.points import Points
from geogrid.readers import Source
from geogrid.readers.table.names import normalise_name, words

SAME_LOCATION = 0.01
_UNITS = {"m": "m|meters?|metres?", "km": "km|kilomet(er|re)s?", "mi": "mi|miles?", "ft": "ft|feet"}


class Sites(NamedTuple):
    """The distinct positions of the sites, from west to east, with their own columns.

    ``rows`` is indexed by each position's first row in the input. A ``range`` is NaN where unknown.
    """

    xy: Floats
    lonlat: Floats
    capacity: Floats | None
    rows: pd.DataFrame
    range: Floats = np.empty(0)

    @classmethod
    def none(cls) -> "Sites":
        """No existing stations."""
        return cls(np.empty((0, 2)), np.empty((0, 2)), None, pd.DataFrame())

    @classmethod
    def read(
        cls,
        source: Source,
        prepared: PreparedInput,
        projection: Projection,
        usual: float | None,
        what: str = "sites",
        *,
        with_range: bool = False,
    ) -> "Sites":
        """Read sites or candidates. Sites at one position become one, and add their capacities.

        Those with no capacity of their own have the ``usual`` one.
        """
        summary, are_sites = prepared.data.summary, what == "sites"
        points = read_second_input(source, prepared.data, f"The {what}", "Point")
        if points.areas is not None and are_sites:
            raise InputError("must hold points, but it has polygons.", about="sites")
        points = _still_open(points, summary) if are_sites else points
        order = np.lexsort((points.y, points.x))
        xy = in_plane(points, projection)
        if (away := prepared.extent.distance_to(*points.lonlat)) > FAR_APART:
            raise InputError(
                f"The nearest of the {what} is {length_text(away)} from anyone. Are their"
                " coordinates swapped, or in another CRS?"
            )
        position = np.empty(len(points), np.int64)
        position[order] = link_within(xy[order], SAME_LOCATION)
        first = order[np.unique(position[order], return_index=True)[1]]
        if len(first) > MAX_ZONES and are_sites:
            raise InputError(
                f"has {len(first):,} positions; the limit is {MAX_ZONES:,}.", about="sites"
            )
        if (shared := len(points) - len(first)) and are_sites:
            summary.say(f"Sites at another's position, which share its area: {shared:,}.")
        rows, capacity, ranges = points.rows, None, np.full(len(points), np.nan)
        if column := _capacity_column(rows, summary, what):
            capacity = _capacities(rows[column], usual or (np.inf if with_range else None))
            rows = rows.drop(columns=column)
        elif usual:
            capacity = np.full(len(rows), usual)
        if with_range:
            rows, ranges = _own_ranges(rows, summary, what)
        longest = floats(pd.Series(ranges).groupby(position).max())
        if capacity is not None:
            # Room at a short range must not be offered at a long one.
            is_short = ranges < longest[position]
            if n := int((is_short & np.isfinite(capacity)).sum()):
                lost = "its position has one of a longer range"
                summary.say(f"The capacity of {n:,} of the {what} is not used: {lost}.")
            own = pd.Series(np.where(is_short, 0, capacity)).groupby(position)
            capacity = floats(own.sum() if are_sites else own.max())
        coordinates = [
            name for name in rows if normalise_name(name) in ("lon", "lat", "longitude", "latitude")
        ]
        rows = _one_row_each(rows.drop(columns=coordinates).reset_index(drop=True), position)
        return cls(
            floats(xy[first]), np.column_stack(points.lonlat)[first], capacity, rows, longest
        )

    @property
    def capacities(self) -> Floats:
        """Each site's capacity, which is infinite where it has none."""
        return np.full(len(self.xy), np.inf) if self.capacity is None else self.capacity

    def take(self, which: Ints) -> "Sites":
        """Some of the sites."""
        capacity = None if self.capacity is None else self.capacity[which]
        own = self.rows.iloc[which], self.range[which]
        return Sites(self.xy[which], self.lonlat[which], capacity, *own)


def name_column(rows: pd.DataFrame) -> str | None:
    """The column that names sites, if there is one."""
    found = {normalise_name(name): name for name in reversed(rows.columns)}
    return next(
        (found[name] for name in ("name", "sitename", "site", "siteid", "id") if name in found),
        None,
    )


def _is_blank(column: pd.Series) -> Mask:
    return np.asarray(column.isna() | (column.astype("str").str.strip() == ""))


def _capacities(column: pd.Series, usual: float | None) -> Floats:
    given = ~_is_blank(column) | (usual is None)
    capacity = np.full(len(column), usual, float)
    capacity[given] = amounts(column[given], "capacity")
    return capacity


def _still_open(sites: Points, summary: Summary) -> Points:
    """The stations of an earlier plan include those that it closed."""
    status = next((name for name in sites.rows if normalise_name(name) == "status"), None)
    if status is None:
        return sites
    closed = np.asarray(sites.rows[status].astype("str").str.strip().str.lower() == "closed")
    if closed.all():
        raise InputError("all have the status closed.", about="sites")
    if closed.any():
        summary.say(f"Left out {count_text(int(closed.sum()), 'site')} whose status is closed.")
    return sites.take(~closed)


def _own_ranges(rows: pd.DataFrame, summary: Summary, what: str) -> tuple[pd.DataFrame, Floats]:
    """The rows without their column of ranges; and those in metres, or NaN."""
    found = [name for name in rows if {"range", "radius"} & set(words(str(name)))]
    found = [name for name in found if words(str(name))[0] not in ("beyond", "site")]
    if len(found) > 1:
        raise InputError(f"Several columns could be the range: {list_text(found)}. Keep one.")
    ranges = _ranges(rows[found[0]]) if found else np.full(len(rows), np.nan)
    if np.isnan(ranges).all():
        summary.say(f"The {what} have no range of their own.")
    else:
        span = dict.fromkeys(map(length_text, (np.nanmin(ranges), np.nanmax(ranges))))
        summary.say(f"The {what} have their own range, in {found[0]}: {' to '.join(span)}.")
    return rows.drop(columns=found), ranges


def _ranges(column: pd.Series) -> Floats:
    """Metres, from numbers in the unit of the column's name, or from text such as 2km."""
    name = " ".join(words(re.sub(r"[()\[\]]", " ", str(column.name))))
    unit = next((unit for unit, names in _UNITS.items() if re.search(rf"\b({names})\b", name)), "m")
    has_unit = np.asarray(column.astype("str").str.contains(r"\d\s*[A-Za-z]+\s*$", na=False))
    plain, ranges = ~_is_blank(column) & ~has_unit, np.full(len(column), np.nan)
    ranges[plain] = amounts(column[plain], "range") * metres(f"1{unit}", "range")
    try:
        ranges[has_unit] = [metres(text, "range") for text in column[has_unit]]
        metres(np.nanmax(ranges, initial=1), "range")
    except InputError as error:
        raise InputError(f"The column {column.name!r} {error.message.text}") from None
    return ranges


def _capacity_column(rows: pd.DataFrame, summary: Summary, what: str) -> str | None:
    found = [name for name in rows if normalise_name(name) == "capacity"]
    found = found or [name for name in rows if {"capacity", "cap"} & set(words(str(name)))]
    if len(found) > 1:
        raise InputError(
            f"Several columns could be the capacity: {list_text(found)}. Name one capacity."
        )
    summary.say(
        f"The {what}' capacity is {found[0]}." if found else f"The {what} have no capacity column."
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
