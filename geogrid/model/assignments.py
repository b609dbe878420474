"""Plans that come without polygons: a table of unit ids and zone ids, or labelled points."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_UNITS
from geogrid.base.summary import Summary
from geogrid.base.units import count_text, list_text
from geogrid.dataset.binning import in_plane
from geogrid.earth.projection import Extent
from geogrid.model.study_area import TOLERANCE, padded_hull
from geogrid.points import Points
from geogrid.polygons.mosaic import Mosaic, cover, voronoi_cells
from geogrid.polygons.reproject import unproject
from geogrid.readers.plain import named_index_as_columns
from geogrid.readers.table.names import column_named, is_identifier, is_population
from geogrid.readers.table.numbers import BLANK, is_text


def is_labels(rows: pd.DataFrame) -> bool:
    """Whether a table is the labels of zones or coverage: an input's rows with their zone."""
    return {"zone_id", "distance_m"} <= set(rows)


def zones_by_id(
    table: pd.DataFrame, units: Points, id_column: str | None, summary: Summary
) -> pd.Series | None:
    """Each unit's zone in a table; None if no column of the table holds the units' ids."""
    table = table.astype("str").apply(lambda column: column.str.strip()).replace("", None)
    table = table.drop_duplicates().reset_index(drop=True)
    own = _ids(named_index_as_columns(units.rows))
    listed = {name: ids for name, ids in _ids(table).items() if ids.is_unique and name != id_column}
    # Row numbers match any other row numbers, so real ids count first; then a shared name.
    rank = {
        (mine, theirs): (
            not _is_counter(others),
            str(mine).lower() == str(theirs).lower(),
            ids.is_unique,
        )
        for mine, ids in own.items()
        for theirs, others in listed.items()
        if others.isin(ids).sum() >= max(min(ids.nunique(), len(others)) / 2, 2)
    }
    if not (best := [pair for pair in rank if rank[pair] == max(rank.values())]):
        return None
    mine, theirs = best[0]
    if any(not (own[a].equals(own[mine]) and listed[b].equals(listed[theirs])) for a, b in best):
        raise InputError(
            f"The plan's ids could be matched as {list_text(f'{b}={a}' for a, b in best)}. Give"
            " its column of ids the same name as the input's."
        )
    others = [name for name in table if name != theirs and name not in listed]
    if not (others or id_column):  # Each row has a zone of its own, so this lists zones.
        return None
    if id_column is None and "zone_id" not in others and len(others) > 1:
        problem = f"Beside {theirs}, the table has several columns that could be the zone:"
        raise InputError(f"{problem} {list_text(others)}.", "Name it with {id_column}.")
    name = column_named(id_column or min(others, key="zone_id".__ne__), table.columns, "id_column")
    zone = table[name][listed[theirs].index].set_axis(listed[theirs])
    found = own[mine].map(zone.mask(_is_blank(zone))).reindex(range(len(units)))
    summary.say(
        f"The plan is a table, whose {theirs} is the input's {mine}. It gives a zone to"
        f" {found.count():,} of {count_text(len(units), 'row')}."
    )
    return found.rename(name)


def _ids(rows: pd.DataFrame) -> dict[str, pd.Series]:
    """The columns that could hold ids, as text that a spreadsheet cannot have changed."""
    found = {}
    for name, column in rows.reset_index(drop=True).items():
        head = column.head(200).dropna().astype("str")
        is_amount = is_population(name) or head.str.fullmatch(r"-?\d+\.\d*[1-9]\d*").any()
        may_be_id = head.is_unique or is_text(column) or is_identifier(name)
        if len(head) and may_be_id and not is_amount:
            found[name] = plain_ids(column.dropna().astype("str").str.strip())
    return found


def plain_ids(text: pd.Series | pd.Index) -> pd.Series | pd.Index:
    """Ids in upper case, and without leading zeros, a last .0, or the US Census's prefix."""
    return text.str.upper().str.replace(r"^(\d{7}US)?0*([^.].*?)(\.0)?$", r"\2", regex=True)


def _is_blank(zone: pd.Series) -> pd.Series:
    """Which cells say that there is no zone, as a failed lookup does. Among names, NA is one."""
    text = zone.str.lower()
    is_name = (text == "na") & ~text.str.fullmatch("[0-9.]+").any()
    return (text.isin(BLANK) & ~is_name) | text.str.fullmatch("#.+[!?]")


def _is_counter(ids: pd.Series) -> bool:
    return bool(ids.isin(map(str, range(len(ids) + 1))).sum() >= len(ids) - 1)


def dissolved(units: Points, zone: pd.Series, summary: Summary) -> gpd.GeoDataFrame:
    """The zones that units make up. A point stands for the ground nearest to it."""
    if len(units) > MAX_UNITS:
        raise InputError(f"A plan without polygons takes up to {MAX_UNITS:,} units.")
    text = zone.astype("str").str.removesuffix(".0")
    label, ids = pd.factorize(text.where(text != "-1"), sort=True)
    if ids.str.fullmatch(r"0|[1-9][0-9]{0,14}").all():
        ids = ids.astype(np.int64)
    if units.areas is not None:
        polygons = Mosaic.of(units.geometry()).dissolve(label, len(ids))
    else:
        projection = Extent.of(*units.lonlat).projection()
        xy, place = np.unique(in_plane(units, projection), return_inverse=True, axis=0)
        np.maximum.at(at_place := np.full(len(xy), -1), place.ravel(), label)
        if ((at_place[place.ravel()] != label) & (label >= 0)).any():
            raise InputError("The plan puts points at one position in different zones.")
        area = padded_hull(xy, projection)
        zones = Mosaic.of(voronoi_cells(xy, area)).dissolve(at_place % (len(ids) + 1), len(ids) + 1)
        polygons = unproject(cover(zones, area)[:-1], projection, units.crs, TOLERANCE, xy[:0])
        summary.say("The plan has no polygons, so each zone is the ground nearest to its points.")
    zones = gpd.GeoDataFrame({zone.name: ids}, geometry=polygons, crs=units.crs)
    return zones.sort_values(zone.name)
