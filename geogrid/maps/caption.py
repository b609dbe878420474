"""The line under a map's title: what it shows, and how that was made."""

from typing import Any

import geopandas as gpd
import numpy as np

from geogrid.base.units import amount_text, count_text, length_text
from geogrid.results.kind import Kind
from geogrid.results.palette import unit_of_weight

_METHODS = {
    "compact": "convex zones with the shortest distances",
    "connected": "whole units, joined into one piece each",
    "grid": "the published grid method",
    "costs": "zones that follow a table of costs",
    "ndgc": "NDGC",
    "ndgc-classic": "NDGC as published",
    "grid-growing": "Grid Growing",
}
Facts = dict[str, Any]


def caption(result: gpd.GeoDataFrame, kind: Kind) -> str:
    """Describe a result by its columns, and by its summary if it still has that."""
    facts = result.attrs.get("geogrid", {})
    shown = count_text(len(result), kind.noun or kind.name[:-1])
    describe = _DESCRIPTIONS.get(kind.name) if len(result) and kind.weight in result else None
    parts = [describe(shown, result, facts) if describe else shown]
    parts += [f"In {facts['window']}, local time"] if facts.get("window") else []
    if least := facts.get("min_people"):
        parts.append(f"What fewer than {count_text(least, 'person')} made is left out")
    method = _METHODS.get(facts.get("method"))
    return ". ".join([*parts, f"Made with geogrid{f': {method}' if method else ''}."])


def _people(amount: float, facts: Facts) -> str:
    noun = "people present on average" if facts.get("weight_from_time") else "people"
    return f"{amount_text(amount)} {noun}"


def _zones(shown: str, zones: gpd.GeoDataFrame, facts: Facts) -> str:
    sizes = dict.fromkeys(map(amount_text, (zones["population"].min(), zones["population"].max())))
    return f"{shown} for {_people(zones['population'].sum(), facts)}, {' to '.join(sizes)} in each"


def _coverage(shown: str, plan: gpd.GeoDataFrame, facts: Facts) -> str:
    served = plan["population"].sum()
    people = _people(served, facts)
    if "served" in facts:
        people += f" ({np.floor(1e3 * served / facts['population']) / 10:g}%)"
    open_ = plan[plan["status"] != "closed"] if "status" in plan else plan
    by_costs, table = "max_cost" in plan, f"the table of {facts.get('costs', 'costs')}"
    column, as_text = ("cost_range", "{:g}".format) if by_costs else ("range_m", length_text)
    ranges = open_[column].agg(["min", "max"]).dropna() if column in plan else []
    within = " to ".join(dict.fromkeys(map(as_text, ranges))) or "range"
    how = f"by {table}" if by_costs else "in a straight line"
    return f"{people} are served by {count_text(len(open_), 'station')}, each within {within} {how}"


def _regions(shown: str, regions: gpd.GeoDataFrame, facts: Facts) -> str:
    top = regions[regions["level"] == 0] if "level" in regions else regions
    held = f", with {top['share'].sum():.0%} of the {_unit(regions)}" if "share" in top else ""
    nested = ". Finer ones lie inside" if len(top) < len(regions) else ""
    if "held_out_share" in facts:
        held += f": a home range, which holds about {facts['held_out_share']:.0%} of hours left out"
    elif "bandwidths" in facts and "area_km2" in top:
        held += f": the densest {amount_text(top['area_km2'].sum())} km²"
    return f"{shown}{held}. Darker is denser{nested}"


def _cells(shown: str, cells: gpd.GeoDataFrame, facts: Facts) -> str:
    size = f" of {length_text(facts['cell_size'])}" if "cell_size" in facts else ""
    total = f"{amount_text(cells['weight'].sum())} {_unit(cells)}"
    return f"{shown}{size}, with {total}. Darker is denser"


def _places(shown: str, places: gpd.GeoDataFrame, facts: Facts) -> str:
    if "user_id" in places:
        shown += f" of {count_text(places['user_id'].nunique(), 'person')}"
    return f"{shown}, where they stayed or a recording ends. Home and work follow from the hours"


def _flows(shown: str, flows: gpd.GeoDataFrame, facts: Facts) -> str:
    trips = count_text(int(flows["trips"].sum()), "trip")
    return f"{trips} between areas, in {shown}. Wider and darker is more"


def _trips(shown: str, trips: gpd.GeoDataFrame, facts: Facts) -> str:
    shown = count_text(trips["trip_id"].nunique(), "trip")
    shown += f" of {amount_text(trips['length_m'].sum() / 1000)} km" if "length_m" in trips else ""
    return f"{shown}. One trip stands for each route, and wider is more often"


def _unit(result: gpd.GeoDataFrame) -> str:
    unit = unit_of_weight(result)
    return unit.lower() if unit in ("Points", "People", "Hours", "Weight") else unit


_DESCRIPTIONS = {
    "zones": _zones,
    "coverage": _coverage,
    "regions": _regions,
    "cells": _cells,
    "places": _places,
    "flows": _flows,
    "trips": _trips,
}
