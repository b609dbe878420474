"""Which polygon each point lies in, of a result of geogrid or of any other polygons."""

import os
from functools import partial
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid import readers
from geogrid.base.arrays import Ints, Shapes
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.dataset.inputs import DaskFrame
from geogrid.model.areas import Areas
from geogrid.options.public import takes
from geogrid.options.shared import AssignOptions
from geogrid.points import USER, Points, rows_by_person
from geogrid.polygons.locate import Locator
from geogrid.readers import Source
from geogrid.readers.folders import PathLike
from geogrid.readers.options import Reading
from geogrid.readers.table import Table, to_points, with_index_as_columns
from geogrid.results.kind import Kind
from geogrid.results.kinds import AREAS, CELLS, REGIONS, checked_result
from geogrid.results.levels import levels_of

Given: TypeAlias = gpd.GeoDataFrame | PathLike


@takes(AssignOptions)
def assign(points: Source | DaskFrame, result: Given, options: AssignOptions) -> pd.Series:
    """Find the region, zone, cell or place that holds each point.

    Places are matched within each person, and nested regions give the finest. For a polygon or
    pixel, a point inside it is used.

    Parameters
    ----------
    points : path, DataFrame, GeoDataFrame or Dask frame
    result : GeoDataFrame
        A result of geogrid, fresh or read back from disk; or any other polygons.

    Returns
    -------
    pandas.Series
        The id of each point's polygon, on the points' index; -1 where there is none, or missing
        where ids are not whole numbers. For a Dask frame, a lazy Dask Series.

    Examples
    --------
    >>> import geogrid as gg
    >>> people = pd.DataFrame({"lon": [24.0, 24.1, 25.0, 25.1], "lat": [60.0, 60.1, 61.0, 61.1]})
    >>> assign(people, gg.make_zones(people, n_zones=2)).tolist()
    [1, 1, 0, 0]
    """
    labeller = Labeller(result, options.id_column)
    reading, summary = Reading.of(options.given(), times=False), Summary()
    if isinstance(points, DaskFrame):
        step, like = partial(_on_index, labeller, reading, None), labeller.named(np.empty(0, int))
        return points.map_partitions(step, meta=(like.name, like.dtype))
    if isinstance(points, pd.DataFrame):
        return summary.attach(_on_index(labeller, reading, summary, points))
    found = readers.read(points, reading, summary)
    index = found.rows.index if isinstance(points, gpd.GeoSeries) else None
    return summary.attach(labeller.named(labeller(found), index))


def _on_index(
    labeller: "Labeller", reading: Reading, summary: Summary | None, rows: pd.DataFrame
) -> pd.Series:
    """Label by position, so that skipped rows keep their place whatever the index is."""
    table = Table(with_index_as_columns(rows, reading).reset_index(drop=True), "DataFrame")
    points = to_points(table, reading, summary or Summary())
    labels = np.full(len(rows), -1)
    # In reverse order, so that a line gets the label of its first vertex.
    labels[points.rows.index[::-1]] = labeller(points)[::-1]
    return labeller.named(labels, rows.index)


class Labeller:
    """A result, indexed to label one chunk of points after another."""

    def __init__(self, given: Given, id_column: str | None = None) -> None:
        result, kind, ids = result_or_areas(given, id_column)
        if len(result) and kind.geometry != "polygon":
            raise InputError("The result must be polygons with their id, such as a zone_id.")
        self.column, self.crs, self.kind, self.result = str(ids.name), result.crs, kind, result
        is_text = kind is AREAS or (kind is CELLS and ids.dtype.kind not in "iuf")
        is_own = not is_text or result.empty or (ids.dtype.kind in "iu" and ids.min() >= 0)
        self.ids = ids.astype(np.int64).array if is_own else ids.array
        self.missing = -1 if is_own else None
        self.polygons: Shapes = np.asarray(result.geometry.array)
        self.owners = rows_by_person(result[USER]) if kind.per_person and USER in result else {}
        level = levels_of(result)
        layers = [np.flatnonzero(level == one) for one in np.unique(level) if not self.owners]
        self.layers = [(rows, Locator.of(self.polygons[rows])) for rows in layers]

    def named(self, rows: Ints, index: pd.Index | None = None) -> pd.Series:
        """The ids of some rows of the result, where -1 is none."""
        ids = self.ids.take(rows, allow_fill=True, fill_value=self.missing)
        return pd.Series(ids, index, name=self.column)

    def by_level(self, points: Points) -> list[Ints]:
        """For each level of nested regions, the row that holds each point, or -1."""
        if len(self.layers) < 2:
            return [self(points)]
        x, y = points.in_crs(self.crs)
        return [np.append(rows, -1)[locator.find(x, y)[0]] for rows, locator in self.layers]

    def __call__(self, points: Points) -> Ints:
        """The row of the polygon that holds each point, or -1."""
        x, y = points.in_crs(self.crs)
        found = np.full(len(x), -1)
        if not self.owners:
            for rows, locator in self.layers:
                place, _ = locator.find(x, y)
                found = np.where(place >= 0, rows[place], found)
            return found
        if USER in points.rows:
            whose = rows_by_person(points.rows[USER])
            if list(self.owners) == ["0"]:  # Those are the places of an input that named nobody.
                unnamed = np.flatnonzero(points.rows[USER].isna())
                whose["0"] = np.append(unnamed, whose.get("0", unnamed[:0]))
        elif len(self.owners) == 1:
            whose = dict.fromkeys(self.owners, np.arange(len(x)))
        else:
            raise InputError("The places are of several people, so the points need a user_id.")
        for person in whose.keys() & self.owners.keys():
            rows, places = whose[person], self.owners[person]
            place, _ = Locator.of(self.polygons[places]).find(x[rows], y[rows])
            found[rows] = np.append(places, -1)[place]
        return found


def result_or_areas(
    given: Given, id_column: str | None
) -> tuple[gpd.GeoDataFrame, Kind, pd.Series]:
    """A result, its kind and its ids. Of other polygons, only the id is kept."""
    if isinstance(given, str | os.PathLike):
        given = readers.read_frame(given, Reading(kind="Polygon"))
    result, kind = checked_result(given)
    if result.empty or (kind and id_column in (None, kind.required[0])):
        kind = kind or REGIONS
        name = kind.required[0]
        return result, kind, result.get(name, pd.Series(name=name, dtype=int))
    areas = Areas.of(given, id_column)
    frame = gpd.GeoDataFrame({"area_id": areas.ids}, geometry=areas.polygons, crs=areas.crs)
    return frame, AREAS, areas.ids
