"""The input as columns of numbers: what every reader gives and every analysis takes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geogrid.base.arrays import Floats, Ints, Mask, Shapes
from geogrid.base.errors import InputError
from geogrid.base.messages import Message
from geogrid.earth.crs import Pair, from_lonlat, to_lonlat

TIME = "tracked_at"
END = "finished_at"
USER = "user_id"
ACCURACY = "accuracy"
DEVICE = "device_tag"
STANDARD_NAMES = {"time": TIME, "end": END, "user": USER, "accuracy": ACCURACY, "device": DEVICE}
# The length of the recorded trip that leaves a stay. Only the results of `find_stays` have it.
TRIP_LENGTH = "trip_m"
# Where a ride ended, in WGS84.
END_AT = ("end_lon", "end_lat")
# The part of its row that a vertex of a line or a multipoint stands for.
VERTEX_SHARE = "vertex_share"
# The lowest ids of each part include the lowest of the whole, so their counts add up exactly.
ID_SAMPLE = 500


@dataclass(frozen=True)
class Description:
    """What reading found out about a file, a partition or a whole input.

    ``columns`` gives the column that was used for each role. ``has_clock`` is whether any time has
    a time of day, or None where there are too few to tell. ``zoned`` is whether times
    have a zone, and ``no_time`` says why a column that looks like times was not used. With
    ``text_ids``, user ids are still text though they may be numbers.

    The rest can be judged only for the whole input. ``unused`` has the reason for each option that
    meant nothing. ``id_counts`` has the rows of the lowest user ids, or is None where the ids are
    surely people. ``tables`` has each set of columns, with the names of the files that may not be
    pooled with others unasked. ``person_files`` are the paths that stand as user ids.
    """

    formats: tuple[str, ...] = ()
    columns: dict[str, str] = field(default_factory=dict)
    files: int = 0
    has_clock: bool | None = None
    zoned: bool | None = None
    no_time: Message | None = None
    text_ids: bool = False
    weighted_by_time: bool = False
    unused: dict[str, str] = field(default_factory=dict)
    id_counts: dict[str, int] | None = field(default_factory=dict)
    tables: dict[frozenset[str], list[str]] = field(default_factory=dict)
    person_files: frozenset[str] = frozenset()

    @classmethod
    def merge(cls, parts: Sequence["Description"]) -> "Description":
        """The description of several files or partitions together."""
        if len(zoned := {part.zoned for part in parts} - {None}) > 1:
            raise InputError("Only some of the files' times have a zone.", "Give {input_timezone}.")
        ids: Counter[str] = Counter()
        tables: dict[frozenset[str], list[str]] = {}
        for part in parts:
            ids.update(part.id_counts)
            for columns, names in part.tables.items():
                tables.setdefault(columns, []).extend(names)
        are_people = any(part.id_counts is None for part in parts)
        return cls(
            tuple(dict.fromkeys(name for part in parts for name in part.formats)),
            {role: name for part in parts for role, name in part.columns.items()},
            sum(part.files for part in parts),
            max((part.has_clock for part in parts if part.has_clock is not None), default=None),
            next(iter(zoned), None),
            next((part.no_time for part in parts if part.no_time), None),
            all(part.text_ids for part in parts),
            all(part.weighted_by_time for part in parts),
            {k: why for k, why in parts[0].unused.items() if all(k in p.unused for p in parts)},
            None if are_people else dict(sorted(ids.items())[:ID_SAMPLE]),
            tables,
            frozenset().union(*(part.person_files for part in parts)),
        )

    def settled(self) -> "Description":
        """For a whole input: ids that almost never repeat number the rows, and are not people."""
        counts = self.id_counts or {}
        if len(counts) < 20 or sum(counts.values()) > 1.2 * len(counts):
            return self
        columns = {role: name for role, name in self.columns.items() if role != "user"}
        return replace(self, columns=columns, text_ids=False)


@dataclass(frozen=True)
class Points:
    """Positions, and the input's own columns beside them.

    Attributes
    ----------
    rows
        The input's columns, without the geometry.
    x, y
        Coordinates in ``crs``. For a polygon or pixel, a point inside it.
    weight
        What each row counts for, or None where each counts 1.
    areas
        Where each row's people are spread out: shapely polygons, or (n, 4, 2) pixel corners.
    """

    rows: pd.DataFrame
    x: Floats
    y: Floats
    crs: CRS
    weight: Floats | None = None
    areas: Shapes | None = None
    about: Description = field(default_factory=Description)

    def __len__(self) -> int:
        return len(self.x)

    @cached_property
    def lonlat(self) -> Pair:
        """The positions in WGS84."""
        return to_lonlat(self.x, self.y, self.crs)

    def in_crs(self, crs: CRS) -> Pair:
        """The positions in any CRS."""
        same = crs.equals(self.crs, ignore_axis_order=True)
        return (self.x, self.y) if same else from_lonlat(*self.lonlat, crs)

    @property
    def weights(self) -> Floats:
        """What each row counts for, as an array in every case."""
        return np.ones(len(self)) if self.weight is None else self.weight

    def changed(self, **fields: Any) -> "Points":
        """The same positions with other fields. Unlike `replace`, this keeps the cached WGS84."""
        points = replace(self, **fields)
        if "lonlat" in self.__dict__:
            points.__dict__["lonlat"] = self.lonlat
        return points

    def within(self, whole: Description) -> "Points":
        """These points as part of a whole input. If that names nobody, all are one person."""
        rows, whole = self.rows, whole.settled()
        if whole.person_files:
            rows = rows.assign(**dict.fromkeys(("file", USER), _short_names(rows[USER], whole)))
        elif "user" in whole.columns:
            rows = rows.assign(**{USER: rows.get(USER)})
        elif USER in rows and (whole.id_counts or rows[USER].isna().all()):
            rows = rows.drop(columns=USER)
        return self.changed(rows=rows, about=whole)

    def geometry(self) -> Shapes:
        """A shapely object for each row: its polygon or pixel if it has one, or else its point."""
        if self.areas is None:
            return np.asarray(shapely.points(self.x, self.y))
        return self.areas if self.areas.ndim == 1 else shapely.polygons(self.areas)

    def take(self, which: Mask | Ints | slice) -> "Points":
        """Some of the rows."""
        points = replace(
            self,
            rows=self.rows.iloc[which],
            x=self.x[which],
            y=self.y[which],
            weight=None if self.weight is None else self.weight[which],
            areas=None if self.areas is None else self.areas[which],
        )
        if "lonlat" in self.__dict__ and self.lonlat[0] is not self.x:
            points.__dict__["lonlat"] = self.lonlat[0][which], self.lonlat[1][which]
        return points


def _short_names(paths: pd.Series, whole: Description) -> pd.Series:
    """Each file's name, after as many of its folders as it takes to tell all the files apart."""
    for depth in count(1):
        names = {path: "/".join(path.split("/")[-depth:]) for path in whole.person_files}
        if len({*names.values()}) == len(names):
            break
    row, own = pd.factorize(paths, use_na_sentinel=False)
    return pd.Series(own.map(lambda path: names.get(path, path)).take(row), paths.index)


def person_key(user_id: object) -> str:
    """An id as text, since a file may turn 7 into "7" or 7.0."""
    return str(int(user_id) if isinstance(user_id, float) and user_id % 1 == 0 else user_id)


def rows_by_person(ids: pd.Series) -> dict[str, Ints]:
    """The rows of each person, by their `person_key`."""
    groups = ids.groupby(ids, observed=True, sort=False).indices
    return {person_key(user_id): rows for user_id, rows in groups.items()}
