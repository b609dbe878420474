"""Which polygon of a result each point lies in."""

from functools import partial
from typing import Unpack

import geopandas as gpd
import numpy as np
import pandas as pd
from pyproj import CRS

from geogrid import readers
from geogrid.base.arrays import Ints, Shapes
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.dataset.inputs import is_partitioned
from geogrid.points import USER, Points
from geogrid.polygons.locate import Locator
from geogrid.readers import Source
from geogrid.readers.options import Reading, ReadOptions
from geogrid.readers.table import Table, to_points
from geogrid.results.kinds import ID_COLUMNS, checked_result


def assign(points: Source, result: gpd.GeoDataFrame, **options: Unpack[ReadOptions]) -> pd.Series:
    """Find the region, zone, cell or place that holds each point.

    Places are matched within each person. A polygon or pixel goes by a point inside it.

    Parameters
    ----------
    points : path, DataFrame, GeoDataFrame or Dask frame
    result : GeoDataFrame
        A result of geogrid, fresh or read back from disk.
    **options
        As for `read_points`.

    Returns
    -------
    pandas.Series
        The id of each point's polygon, on the points' index; -1 where there is none. For a Dask
        frame, a lazy Dask Series.

    Examples
    --------
    >>> import geogrid as gg
    >>> people = pd.DataFrame({"lon": [24.0, 24.1, 25.0, 25.1], "lat": [60.0, 60.1, 61.0, 61.1]})
    >>> assign(people, gg.make_zones(people, n_zones=2)).tolist()
    [1, 1, 0, 0]
    """
    labeller = Labeller(result)
    if is_partitioned(points):
        from geogrid.dataset.partitions import map_frames

        step = partial(_on_index, labeller, Reading.of(options, times=False), None)
        return map_frames(points, step, labeller.column)
    reading, summary = Reading.of(options, times=False), Summary()
    if isinstance(points, pd.DataFrame):
        return summary.attach(_on_index(labeller, reading, summary, points))
    found = readers.read(points, reading, summary)
    index = found.rows.index if isinstance(points, gpd.GeoSeries) else None
    return summary.attach(pd.Series(labeller(found), index, name=labeller.column))


def _on_index(
    labeller: "Labeller", reading: Reading, summary: Summary | None, rows: pd.DataFrame
) -> pd.Series:
    """Label by position, so that skipped rows keep their place whatever the index is."""
    points = to_points(
        Table(rows.reset_index(drop=True), "DataFrame"), reading, summary or Summary()
    )
    labels = np.full(len(rows), -1)
    # Backwards, so that a line goes by its first vertex.
    labels[points.rows.index[::-1]] = labeller(points)[::-1]
    return pd.Series(labels, rows.index, name=labeller.column)


class Labeller:
    """A result, made ready to label one chunk of points after another."""

    def __init__(self, result: gpd.GeoDataFrame) -> None:
        result, kind = checked_result(result)
        if len(result) and kind not in ("zones", "regions", "cells", "places"):
            raise InputError(
                "The result must be polygons with a zone_id, region_id, cell_id or place_id."
            )
        self.column = ID_COLUMNS[kind or "regions"]
        self.crs: CRS = result.crs
        self.ids = np.append(
            result[self.column].to_numpy(np.int64) if len(result) else [], -1
        ).astype(np.int64)
        self.polygons: Shapes = np.asarray(result.geometry.array)
        self.owners = _by_person(result[USER]) if kind == "places" and USER in result else None
        self.locator = Locator.of(self.polygons) if self.owners is None else None

    def __call__(self, points: Points) -> Ints:
        """The id of the polygon that holds each point."""
        x, y = points.in_crs(self.crs)
        if self.locator is not None:
            return self.ids[self.locator.find(x, y)[0]]
        assert self.owners is not None
        if USER not in points.rows and len(self.owners) > 1:
            raise InputError(
                "The places are those of several people, so the points need a user_id."
            )
        whose = (
            _by_person(points.rows[USER])
            if USER in points.rows
            else dict.fromkeys(self.owners, np.arange(len(x)))
        )
        found = np.full(len(x), -1)
        for person in whose.keys() & self.owners.keys():
            rows, places = whose[person], self.owners[person]
            found[rows] = np.append(places, -1)[
                Locator.of(self.polygons[places]).find(x[rows], y[rows])[0]
            ]
        return np.asarray(self.ids[found])


def _by_person(column: pd.Series) -> dict[str, Ints]:
    """Rows by the person's id as text, since a file may have turned 7 into "7" or 7.0."""
    groups = column.groupby(column.to_numpy()).indices
    return {
        str(int(key)) if isinstance(key, float) and key % 1 == 0 else str(key): rows
        for key, rows in groups.items()
    }
