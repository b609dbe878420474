"""The input as columns of numbers: what every reader gives and every analysis takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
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
# The part of its row that a vertex of a line or a multipoint stands for.
VERTEX_SHARE = "vertex_share"


@dataclass(frozen=True)
class Description:
    """What reading found out about a file, a partition or a whole input.

    ``columns`` gives the column that was used for each role. ``has_clock`` is whether any time has
    a time of day, or None where there are too few to tell. ``zoned`` is whether times
    have a zone, and ``no_time`` says why a column that looks like times was not used. With
    ``text_ids``, user ids are still text though they may be numbers.
    """

    formats: tuple[str, ...] = ()
    columns: dict[str, str] = field(default_factory=dict)
    files: int = 0
    has_clock: bool | None = None
    zoned: bool | None = None
    no_time: Message | None = None
    text_ids: bool = False
    weighted_by_time: bool = False

    @classmethod
    def merge(cls, parts: Sequence["Description"]) -> "Description":
        """The description of several files or partitions together."""
        if len(zoned := {part.zoned for part in parts} - {None}) > 1:
            raise InputError("Only some of the files' times have a zone.", "Give {input_timezone}.")
        return cls(
            tuple(dict.fromkeys(name for part in parts for name in part.formats)),
            {role: name for part in parts for role, name in part.columns.items()},
            sum(part.files for part in parts),
            max((part.has_clock for part in parts if part.has_clock is not None), default=None),
            next(iter(zoned), None),
            next((part.no_time for part in parts if part.no_time), None),
            all(part.text_ids for part in parts),
            all(part.weighted_by_time for part in parts),
        )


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
        rows = self.rows
        if "user" in whole.columns:
            rows = rows.assign(**{USER: rows.get(USER)})
        elif USER in rows and rows[USER].isna().all():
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


def person_key(user_id: object) -> str:
    """An id as text, since a file may turn 7 into "7" or 7.0."""
    return str(int(user_id) if isinstance(user_id, float) and user_id % 1 == 0 else user_id)


def rows_by_person(ids: pd.Series) -> dict[str, Ints]:
    """The rows of each person, by their `person_key`."""
    groups = ids.groupby(ids, observed=True, sort=False).indices
    return {person_key(user_id): rows for user_id, rows in groups.items()}
