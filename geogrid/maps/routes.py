"""Trips as a map shows them: one typical trip for each route."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid.base.arrays import floats


def as_routes(trips: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """For each route, a trip in its commonest mode and of a usual length; the commonest first.

    It has the route's ``route_trips`` and its median ``minutes``, or keeps its legs as they are.
    Trips with no route count as one where they join the same two places.
    """
    own = pd.DataFrame(trips.reindex(columns=["trip_id", "route_id", "mode", "length_m"]))
    own = own.assign(row=range(len(own)), mode=own["mode"].fillna(""))
    ends = np.sort(floats(trips.reindex(columns=["from_place", "to_place"])))
    pair = pd.factorize(ends[:, 0] + 1j * ends[:, 1])[0]
    key = -1 - np.where(pair < 0, own.row + len(own), pair)
    own["route_id"] = pd.to_numeric(own.route_id).astype(float).fillna(pd.Series(key, own.index))
    # A trip has the mode of its longest leg.
    whole = own.sort_values("length_m", kind="stable").groupby("trip_id")
    whole = whole.agg({"route_id": "last", "mode": "last", "length_m": "sum"})
    votes = whole.groupby(["route_id", "mode"]).length_m.transform("size")
    off = (whole.length_m - whole.groupby("route_id").length_m.transform("median")).abs()
    typical = whole.iloc[np.lexsort((off, -votes))].drop_duplicates("route_id").index
    routes = trips.assign(route_trips=own.route_id.map(whole.route_id.value_counts()).array)
    if "minutes" in trips and "leg_id" not in trips:
        same = trips["minutes"].groupby([own.route_id.to_numpy(), own["mode"].to_numpy()])
        routes["minutes"] = same.transform("median").array
    routes = routes[own.trip_id.isin(typical).array]
    return routes.sort_values("route_trips", ascending=False, kind="stable")
