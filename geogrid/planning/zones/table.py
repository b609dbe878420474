"""The table of zones."""

from collections.abc import Sequence
from typing import Any

import geopandas as gpd
import numpy as np

from geogrid.base.arrays import Ints, floats
from geogrid.grid import Lattice, bin_points
from geogrid.planning.measure import (
    in_order,
    station_ids,
    station_table,
    with_site_columns,
    with_totals,
)
from geogrid.planning.zones.connected import InUnits
from geogrid.planning.zones.notes import describe
from geogrid.planning.zones.problem import Zoning, ZoningProblem


def tabulate(
    zoning: Zoning,
    problem: ZoningProblem,
    summed: Sequence[str],
    extra: dict[str, Any],
    zone_id: Ints | None = None,
) -> gpd.GeoDataFrame:
    """A row for each zone, with the totals of some columns and with some extra ones.

    By default the sites' zones come first, in their own order, then new ones from north to south.
    """
    plan, sites, k = zoning.plan, problem.sites, len(zoning.xy)
    service, counter, spread = zoning.service, problem.counter, problem.request.spread
    table = station_table(service, plan.capacity, counter, spread)
    if isinstance(people := problem.people, InUnits):
        is_given = (people.units.row >= 0) & (plan.label >= 0)
        pairs = floats(np.column_stack([people.units.row, plan.label])[is_given])
        table["n_units"] = np.bincount(bin_points(pairs, *Lattice.square(1))[0][:, 1], minlength=k)
    table = with_totals(table.assign(**extra), summed, service, counter, spread)
    if len(sites.xy):
        table["existing"] = np.arange(k) < len(sites.xy)
        table = with_site_columns(table, sites.rows.reset_index(drop=True))
    ids = station_ids(sites.rows.index, zoning.xy) if zone_id is None else zone_id
    table.insert(0, "zone_id", ids)
    describe(table, zoning, problem)
    return in_order(table, service, counter)
