"""The input as columns of numbers: what every reader gives and every analysis takes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geogrid.base.arrays import Floats, Ints, Mask, Shapes
from geogrid.earth.crs import Pair, from_lonlat, to_lonlat

TIME = "tracked_at"
END = "finished_at"
USER = "user_id"
STANDARD_NAMES = {"time": TIME, "end": END, "user": USER}
# The part of its row that a vertex of a line or a multipoint stands for.
VERTEX_SHARE = "vertex_share"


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

    def weighted(self, weight: Floats) -> "Points":
        """The same points with other weights, and no need to find their WGS84 positions again."""
        points = replace(self, weight=weight)
        points.__dict__["lonlat"] = self.lonlat
        return points

    def geometry(self) -> Shapes:
        """A shapely object for each row: its polygon or pixel if it has one, or else its point."""
        if self.areas is None:
            return np.asarray(shapely.points(self.x, self.y))
        return self.areas if self.areas.ndim == 1 else shapely.polygons(self.areas)

    def take(self, which: Mask | Ints) -> "Points":
        """Some of the rows."""
        return replace(
            self,
            rows=self.rows.iloc[which],
            x=self.x[which],
            y=self.y[which],
            weight=None if self.weight is None else self.weight[which],
            areas=None if self.areas is None else self.areas[which],
        )
