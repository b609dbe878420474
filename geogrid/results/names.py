"""Names for places and regions, from the user's own points of interest."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid import readers
from geogrid.base.arrays import Floats, floats
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.base.units import list_text
from geogrid.earth.crs import METRES_PER_DEGREE, WGS84, geocentric, ground_distance
from geogrid.options.habits import NameOptions
from geogrid.points import USER, person_key
from geogrid.polygons.reproject import to_crs
from geogrid.readers.options import Reading
from geogrid.readers.table.names import column_named, is_identifier, normalise_name, words
from geogrid.readers.table.numbers import is_text, stripped_text

# In metres. An address or a building's middle can lie this far from where people are logged.
_NEAR = 100.0
_NAMES = ("name", "title", "label", "nimi", "nom", "nombre", "nome", "naam", "namn", "place", "poi")


def with_names(
    result: gpd.GeoDataFrame, options: NameOptions, summary: Summary
) -> gpd.GeoDataFrame:
    """Add a ``name`` after the id, if points of interest are given.

    A point belongs to the nearest polygon: on each level, and among each person's places. A polygon
    takes the name of its nearest point, and among those inside, of the nearest to its middle.
    """
    if options.names is None:
        return result
    own = Summary()
    points = readers.read(options.names, Reading(times=False, fallback_crs=result.crs), own)
    column = _name_column(points.rows, options.name_column)
    names, lonlat = stripped_text(points.rows[column]), np.column_stack(points.lonlat)
    shapes = to_crs(np.asarray(result.geometry.array), result.crs, WGS84)
    middle = shapely.bounds(shapely.centroid(shapes))[:, :2]
    if "peak_lon" in result:
        middle = result[["peak_lon", "peak_lat"]].to_numpy()
    spots = np.where(names.notna(), shapely.points(lonlat), None)
    degrees = _NEAR / METRES_PER_DEGREE / np.cos(np.radians(middle[:, 1].clip(-85, 85)))
    row, point = shapely.STRtree(spots).query(shapes, "dwithin", 1.1 * degrees)
    edge = shapely.get_coordinates(shapely.shortest_line(shapes[row], spots[point]))[::2]
    pairs = pd.DataFrame({"row": row, "point": point, "name": names.array.take(point)})
    pairs["gap"], pairs["off"] = _metres(edge, lonlat[point]), _metres(middle[row], lonlat[point])
    pairs["among"] = result.get(USER, result.get("level", 0 * result.iloc[:, 0])).array.take(row)
    if USER in result and USER in points.rows:  # A point with a person's id is theirs alone.
        owner = points.rows[USER].iloc[point]
        is_theirs = owner.map(person_key).to_numpy() == pairs["among"].map(person_key).to_numpy()
        pairs = pairs[is_theirs | owner.isna().to_numpy()]
    pairs = pairs[pairs.gap <= _NEAR].sort_values(["gap", "off", "name"])
    best = pairs.drop_duplicates(["point", "among"]).drop_duplicates("row").set_index("row")["name"]
    result.insert(1, "name", best.reindex(range(len(result))).array)
    note = f"{len(best):,} of {len(result):,} have a name, from the column {column!r} of the names."
    summary.say(" ".join([note, *own.left_out()]), name_column=column)
    return result


def _name_column(rows: pd.DataFrame, given: str | None) -> str:
    if given is not None:
        return column_named(given, rows.columns, "name_column")
    texts = [name for name in rows if is_text(rows[name]) and not is_identifier(name)]
    plain = [name for wanted in _NAMES for name in rows if normalise_name(name) == wanted][:1]
    found = plain or [name for name in texts if "name" in words(str(name))] or texts
    if not found:
        raise InputError(f"The points of interest have no column of names: {list_text(rows)}.")
    if len(found) > 1:
        problem = f"It is not clear which column of the names to use: {list_text(found)}."
        raise InputError(problem, "Give {name_column}.", name_column=found[0])
    return str(found[0])


def _metres(a: Floats, b: Floats) -> Floats:
    return ground_distance(*(geocentric(floats(one[:, 0]), floats(one[:, 1])) for one in (a, b)))
