"""Anyone's polygons, each with an id: districts to score, borders to keep, or an earlier plan."""

from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geogrid.base.arrays import Ints, Shapes
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.dataset.chunks import Dataset
from geogrid.earth.projection import Projection
from geogrid.model.assignments import dissolved, is_labels, zones_by_id
from geogrid.model.study_area import TOLERANCE, read_second_input
from geogrid.polygons.edges import collect_by_label, make_valid, polygon_parts
from geogrid.polygons.mosaic import joined
from geogrid.polygons.reproject import project
from geogrid.readers import Source
from geogrid.readers.plain import read_plain
from geogrid.readers.table.names import column_named, is_identifier, words

# A smaller share of the ground in two areas is taken for careless drawing.
_MOST_OVERLAP = 0.01


class Areas(NamedTuple):
    """One polygon for each id, in the order of the first rows, whose columns are in ``rows``."""

    ids: pd.Series
    polygons: Shapes
    crs: CRS
    rows: pd.DataFrame

    @classmethod
    def of(cls, frame: gpd.GeoDataFrame, id_column: str | None) -> "Areas":
        """Take polygons by their id. Rows with one id are one area."""
        shapes = np.asarray(frame.geometry.array)
        if not (shapely.get_dimensions(shapes) == 2).any():
            raise InputError("The areas must be polygons.")
        shapes = make_valid(collect_by_label(*polygon_parts(shapes), len(shapes)))
        rows = pd.DataFrame(frame.drop(columns=frame.geometry.name)).reset_index(drop=True)
        name = column_named(id_column, rows.columns, "id_column") if id_column else find_id(rows)
        ids = rows[name] if name else pd.Series(range(len(rows)), name="area_id")
        if ids.isna().any():
            raise InputError(
                f"{name} is empty in {ids.isna().sum():,} of the areas.",
                "Fill it in, or name another with {id_column}.",
            )
        area, _ = pd.factorize(ids)
        first = np.unique(area, return_index=True)[1]
        if len(first) < len(rows):
            parts, row = polygon_parts(shapes)
            shapes = joined(parts, area[row], len(first))
        rows, ids = (table.iloc[first].reset_index(drop=True) for table in (rows, ids))
        return cls(ids, shapes, frame.crs, rows)

    @classmethod
    def read(cls, source: Source, data: Dataset, what: str, id_column: str | None) -> "Areas":
        """Read polygons beside an input, and say which column names them."""
        frame, id_column = _read_plan(source, data, what, id_column)
        areas = cls.of(frame, id_column)
        how = f"known by {areas.ids.name}" if areas.ids.name in frame else "numbered from 0"
        data.summary.say(f"{what} are {how}.")
        return areas

    @property
    def are_numbers(self) -> bool:
        """Whether the `zone_ids` are the ids as they stand."""
        text = self.ids.astype("str").str.removesuffix(".0")
        return bool((text == self.zone_ids().astype(str)).all())

    def zone_ids(self) -> Ints:
        """A number for each area: its own if it has one, as 07 does, or else the next free one."""
        text = self.ids.astype("str").str.removesuffix(".0")
        own = pd.to_numeric(text.where(text.str.fullmatch("[0-9]{1,15}")))
        own = own.mask(own.duplicated())
        return np.asarray(own.fillna(own.fillna(-1).max() + own.isna().cumsum()), np.int64)

    def in_plane(self, projection: Projection, summary: Summary) -> Shapes:
        """The polygons in metres. They may overlap only by slivers."""
        polygons = project(self.polygons, self.crs, projection, TOLERANCE)
        one, other = shapely.STRtree(polygons).query(polygons, "intersects")
        one, other = one[one < other], other[one < other]
        shared = shapely.area(shapely.intersection(polygons[one], polygons[other]))
        share = shared / np.minimum(*shapely.area(polygons)[[one, other],])
        if share.max(initial=0) > 1e-4:
            a, b = self.ids[[one[share.argmax()], other[share.argmax()]]]
            note = f"The areas {a} and {b} overlap, by {share.max():.2%} of the smaller."
            if share.max() > _MOST_OVERLAP:
                raise InputError(f"{note} Nobody can be counted in two.")
            summary.say(f"{note} Ground in two areas counts for the first.")
        return polygons


def _read_plan(
    source: Source, data: Dataset, what: str, id_column: str | None
) -> tuple[gpd.GeoDataFrame, str | None]:
    """A file's polygons, or those that labels or a table of the input's ids make; and their id."""
    zone, units = None, data.schema
    try:
        found = read_second_input(source, data, what, "Polygon")
    except InputError as error:
        problem = error
    else:
        if is_labels(found.rows) and id_column in (None, "zone_id"):
            if found.rows.get("share", pd.Series()).lt(1).any():
                advice = "Give the polygons of that plan."
                raise InputError(f"{what} are labels of rows that lie in several zones. {advice}")
            if found.areas is not None or not data.has_areas:  # Else the file lost its polygons.
                zone, units = found.rows["zone_id"], found
        elif found.areas is not None:
            return gpd.GeoDataFrame(found.rows, geometry=found.geometry(), crs=found.crs), id_column
        problem = InputError(f"{what} must be polygons, but there are points or lines.")
    if zone is None and data.in_memory:
        try:
            table = read_plain(source)
        except InputError:
            raise problem from None
        zone = zones_by_id(table, units, id_column, data.summary)
    if zone is None:
        as_table = "Nor is it a table that gives the input's ids their zones, one row for each id."
        as_table = as_table if data.in_memory else "A table of ids needs an input in memory."
        raise InputError(f"{problem.message.text} {as_table}", problem.message.advice)
    return dissolved(units, zone, data.summary), str(zone.name)


def find_id(rows: pd.DataFrame) -> str | None:
    """The column that tells rows apart: geogrid's own id, a name, a code, or else any text."""

    def rank(name: str) -> int:
        is_text = rows[name].dtype.kind not in "iufbMm"
        own = str(name) in ("zone_id", "region_id", "cell_id")
        tests = own, "name" in "".join(words(str(name))), is_identifier(name), is_text, True
        return tests.index(True)

    usable = (name for name in sorted(rows, key=rank) if rank(name) < 4 and not rows[name].hasnans)
    return next((name for name in usable if rows[name].astype("str").is_unique), None)
