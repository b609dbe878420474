"""Stations: those that exist, the candidates for new ones, and those of a finished plan."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, floats
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_ZONES
from geogrid.base.units import length_text
from geogrid.dataset.binning import in_plane
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.crs import geocentric
from geogrid.earth.projection import FAR_APART
from geogrid.grid import link_within
from geogrid.model.site_columns import SiteColumns, amounts_or_nan, is_open
from geogrid.model.study_area import read_second_input
from geogrid.model.thinning import SAME_LOCATION
from geogrid.readers import Source
from geogrid.readers.table.names import normalise_name

_COORDINATES = ("lon", "lat", "longitude", "latitude")


class Sites(NamedTuple):
    """The distinct positions of the sites, from west to east, with their own columns.

    ``rows`` is indexed by each position's first row in the input. A ``range`` is NaN where unknown.
    A table of costs knows a site by its ``number``. ``overruled`` has the options, of range and
    capacity, that the sites' own values leave unused.
    """

    xy: Floats
    lonlat: Floats
    capacity: Floats | None
    rows: pd.DataFrame
    range: Floats
    number: Ints
    overruled: frozenset[str] = frozenset()

    @classmethod
    def at(cls, xy: Floats, lonlat: Floats) -> "Sites":
        """Stations of which only the positions are known."""
        return cls(xy, lonlat, None, pd.DataFrame(), np.full(len(xy), np.nan), np.arange(len(xy)))

    @classmethod
    def read(
        cls,
        source: Source | None,
        prepared: PreparedInput,
        columns: SiteColumns,
        usual: dict[str, float | None],
        what: str = "sites",
    ) -> "Sites":
        """Read sites or candidates. Sites at one position become one, and add their capacities.

        ``usual`` has the capacity, and the range if the job uses one, for those with none.
        """
        if source is None:
            return NO_SITES
        summary, are_sites = prepared.data.summary, what == "sites"
        points = read_second_input(source, prepared.data, f"The {what}", "Point", columns.position)
        if points.areas is not None and are_sites:
            raise InputError("must hold points, but it has polygons.", about="sites")
        if are_sites and (status := columns.find("status", points.rows, what, summary)):
            points = points.take(is_open(points.rows[status], summary))
        order = np.lexsort((points.y, points.x))
        xy = in_plane(points, prepared.projection)
        if (away := prepared.extent.distance_to(*points.lonlat)) > FAR_APART:
            raise InputError(
                f"The nearest of the {what} is {length_text(away)} from anyone. Are their"
                " coordinates swapped, or in another CRS?"
            )
        position = np.empty(len(points), np.int64)
        position[order] = link_within(xy[order], SAME_LOCATION)
        first = order[np.unique(position[order], return_index=True)[1]]
        if len(first) > MAX_ZONES and are_sites:
            limit = f"has {len(first):,} positions; the limit is {MAX_ZONES:,}."
            raise InputError(limit, about="sites")
        if (shared := len(points) - len(first)) and are_sites:
            summary.say(f"Sites at another's position, which share its area: {shared:,}.")
        rows, own = points.rows, {role: np.full(len(points), np.nan) for role in usual}
        if column := columns.find("capacity", rows, what, summary):
            summary.say(f"The {what}' capacity is {column}.")
            may_be_blank = bool(usual["capacity"]) or "range" in usual
            own["capacity"] = amounts_or_nan(rows[column], "capacity", may_be_blank=may_be_blank)
            rows = rows.drop(columns=column)
        has_capacity = bool(column or usual["capacity"])
        if "range" in usual and (column := columns.find("range", rows, what, summary)):
            own["range"] = columns.ranges(rows[column], what, summary)
            rows = rows.drop(columns=column)
        filled = {role: floats(pd.Series(own[role]).fillna(usual[role] or np.nan)) for role in own}
        overruled = frozenset(role for role in own if not (filled[role] == usual[role]).any())
        ranges = filled.get("range", np.full(len(points), np.nan))
        capacity = np.nan_to_num(filled["capacity"], nan=np.inf) if has_capacity else None
        longest = floats(pd.Series(ranges).groupby(position).max())
        if capacity is not None:
            # A site's capacity is for its own range, so it cannot serve people beyond that.
            is_short = ranges < longest[position]
            offered = pd.Series(np.where(is_short, 0, capacity)).groupby(position)
            capacity = floats(offered.sum() if are_sites else offered.max())
            if n := int((is_short & np.isfinite(capacity[position])).sum()):
                lost = "its position has one of a longer range"
                summary.say(f"The capacity of {n:,} of the {what} is not used: {lost}.")
        coordinates = [name for name in rows if normalise_name(name) in _COORDINATES]
        rows = _one_row_each(rows.drop(columns=coordinates).reset_index(drop=True), position)
        lonlat = np.column_stack(points.lonlat)[first]
        number = np.arange(len(first))
        return cls(floats(xy[first]), lonlat, capacity, rows, longest, number, overruled)

    @property
    def capacities(self) -> Floats:
        """Each site's capacity, which is infinite where it has none."""
        return np.full(len(self.xy), np.inf) if self.capacity is None else self.capacity

    @property
    def xyz(self) -> Floats:
        """The positions in space."""
        return geocentric(floats(self.lonlat[:, 0]), floats(self.lonlat[:, 1]))

    def take(self, which: Ints) -> "Sites":
        """Some of the sites."""
        capacity = None if self.capacity is None else self.capacity[which]
        rows, reach, number = self.rows.iloc[which], self.range[which], self.number[which]
        return Sites(self.xy[which], self.lonlat[which], capacity, rows, reach, number)

    def followed_by(self, others: "Sites") -> "Sites":
        """These sites and then some others."""
        is_mixed = len(self.xy) and len(others.xy)
        rows = [nullable(own.rows) if is_mixed else own.rows for own in (self, others)]
        return Sites(
            np.vstack([self.xy, others.xy]),
            np.vstack([self.lonlat, others.lonlat]),
            np.append(self.capacities, others.capacities),
            pd.concat(rows, ignore_index=True),
            np.append(self.range, others.range),
            np.append(self.number, others.number),
        )


NO_SITES = Sites.at(np.empty((0, 2)), np.empty((0, 2)))


def nullable(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep whole numbers from turning into floats beside rows that lack them."""
    return rows.astype({name: "Int64" for name in rows if rows[name].dtype.kind == "i"})


def name_column(rows: pd.DataFrame) -> str | None:
    """The column that names sites, if there is one."""
    found = {normalise_name(name): name for name in reversed(rows.columns)}
    usual = ("name", "sitename", "site", "siteid", "id")
    return next((found[name] for name in usual if name in found), None)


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
