"""Plans that come without polygons: a table of unit ids and zone ids, or labelled points."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_UNITS
from geogrid.base.summary import Summary
from geogrid.base.units import count_text, list_text
from geogrid.dataset.binning import in_plane
from geogrid.dataset.study_area import TOLERANCE, padded_hull
from geogrid.earth.projection import Extent
from geogrid.points import Points
from geogrid.polygons.mosaic import Mosaic, cover, voronoi_cells
from geogrid.polygons.reproject import unproject
from geogrid.readers.table.names import column_named


def is_labels(rows: pd.DataFrame) -> bool:
    """Whether a table is the labels of zones or coverage: an input's rows with their zone."""
    return {"zone_id", "distance_m"} <= set(rows)


def zones_by_id(
    table: pd.DataFrame, units: Points, id_column: str | None, summary: Summary
) -> pd.Series | None:
    """Each unit's zone in a table; None if no column of the table holds the units' ids."""
    own, listed = _ids(units.rows), _ids(table.drop_duplicates())
    shares = {
        (mine, theirs): ids.isin(others).sum() / min(len(ids), len(others))
        for mine, ids in own.items()
        for theirs, others in listed.items()
        if theirs != id_column
    }
    if not (pairs := [pair for pair, share in shares.items() if share >= 0.5]):
        return None
    # Row numbers match any other row numbers, so a shared name and long ids count first.
    rank = {p: (str(p[0]).lower() == str(p[1]).lower(), own[p[0]].str.len().max()) for p in pairs}
    (mine, theirs), *rivals = (pair for pair in pairs if rank[pair] == max(rank.values()))
    if any(not (own[a].equals(own[mine]) and listed[b].equals(listed[theirs])) for a, b in rivals):
        raise InputError(
            f"The plan's ids could be matched as {list_text(f'{b}={a}' for a, b in pairs)}. Give"
            " its column of ids the same name as the input's."
        )
    others = [name for name in table if name != theirs]
    if id_column is None and "zone_id" not in others and len(others) != 1:
        problem = f"Beside {theirs}, the table needs one column of zones. It has {len(others)}:"
        raise InputError(f"{problem} {list_text(others)}.", "Name it with {id_column}.")
    name = column_named(id_column or min(others, key="zone_id".__ne__), others, "id_column")
    zone = table.drop_duplicates()[name].reset_index(drop=True)[listed[theirs].index]
    found = own[mine].map(zone.set_axis(listed[theirs])).reindex(range(len(units)))
    summary.say(
        f"The plan is a table, whose {theirs} is the input's {mine}. It gives a zone to"
        f" {found.count():,} of {count_text(len(units), 'row')}."
    )
    return found.rename(name)


def _ids(rows: pd.DataFrame) -> dict[str, pd.Series]:
    """The columns that tell rows apart, as text that a spreadsheet cannot have changed."""
    found = {}
    for name, column in rows.reset_index(drop=True).items():
        if column.head(200).dropna().astype("str").is_unique:
            # The US Census writes its kind of unit before some ids.
            text = column.dropna().astype("str").str.strip().str.upper()
            text = text.str.replace(r"^(\d{7}US)?0*(.+?)(\.0)?$", r"\2", regex=True)
            if len(text) and text.is_unique and not text.str.fullmatch(r"-?\d+\.\d+").any():
                found[name] = text
    return found


def dissolved(units: Points, zone: pd.Series, summary: Summary) -> gpd.GeoDataFrame:
    """The zones that units make up. A point stands for the ground nearest to it."""
    if len(units) > MAX_UNITS:
        raise InputError(f"A plan without polygons takes up to {MAX_UNITS:,} units.")
    text = zone.astype("str").str.removesuffix(".0")
    label, ids = pd.factorize(text.where(text != "-1"), sort=True)
    if ids.str.fullmatch(r"0|[1-9]\d{0,14}").all():
        ids = ids.astype(np.int64)
    if units.areas is not None:
        polygons = Mosaic.of(units.geometry()).dissolve(label, len(ids))
    else:
        projection = Extent.of(*units.lonlat).projection()
        xy, first, place = np.unique(in_plane(units, projection), True, True, axis=0)
        if (label[first][place.ravel()] != label).any():
            raise InputError("The plan puts points at one position in different zones.")
        area = padded_hull(xy, projection)
        zones = Mosaic.of(voronoi_cells(xy, area)).dissolve(
            label[first] % (len(ids) + 1), len(ids) + 1
        )
        polygons = unproject(cover(zones, area)[:-1], projection, units.crs, TOLERANCE, xy[:0])
        summary.say("The plan has no polygons, so each zone is the ground nearest to its points.")
    zones = gpd.GeoDataFrame({zone.name: ids}, geometry=polygons, crs=units.crs)
    return zones.sort_values(zone.name)
