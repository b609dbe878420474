"""What a new plan takes from an earlier one: its ids and colours; and who changes zones."""

from typing import Any

import geopandas as gpd
import numpy as np
import scipy

from geogrid.base.arrays import Floats, Ints, Shapes, sums
from geogrid.base.units import amount_text, list_text
from geogrid.model.areas import Areas
from geogrid.planning.problem import Problem
from geogrid.results import palette
from geogrid.results.kinds import as_int_if_whole


def compare_with_earlier(
    earlier: Areas, projected: Shapes, zones: Shapes, problem: Problem
) -> tuple[Ints, dict[str, Any]]:
    """Each zone's id, and the columns that compare it with the earlier plan."""
    n, k, summary = len(projected), len(zones), problem.summary
    old, new, people = problem.demand.overlaps(projected, zones)
    match = match_zones(old, new, people, n, k)
    ids = earlier.zone_ids()
    zone_id = np.where(match >= 0, ids[match], ids.max() + np.cumsum(match < 0))
    moving = people * ((old >= 0) & (new >= 0) & (match[new] != old))
    is_by_area = problem.data.has_areas or problem.spread
    digits = max(4 - int(np.ceil(np.log10(people.sum() / k))), 0) if is_by_area else 9
    moved_in, moved_out = sums(new, moving, k), np.append(sums(old, moving, n), 0)[match]
    columns: dict[str, Any] = {"moved_in": as_int_if_whole(moved_in.round(digits))}
    columns["moved_out"] = as_int_if_whole(moved_out.round(digits))
    frame = gpd.GeoDataFrame(earlier.rows, geometry=earlier.polygons)
    kept = np.append(palette.by_adjacency("zone_id")(frame).classes, -1)[match]
    columns["colour"] = np.take(palette.DISTINCT, palette.colour_graph(zones, kept))
    if not earlier.are_numbers:
        columns["name"] = earlier.ids.astype("str").reindex(match).array
    moved = float(columns["moved_in"].sum())
    note = f"{amount_text(moved)} people ({moved / people[new >= 0].sum():.2%}) change zones."
    summary.say(note, moved=moved)
    new_ids, removed = zone_id[match < 0], earlier.ids.drop(match[match >= 0])
    for what, changed in (("New", new_ids), ("Removed", removed)):
        if len(changed):
            summary.say(f"{what}: {list_text(f'zone {one}' for one in changed)}.")
    if (newcomers := float(people[(old < 0) & (new >= 0)].sum())) > 1e-4 * people.sum() / k:
        summary.say(f"{amount_text(newcomers)} people were in no previous zone.")
    return zone_id, columns


def match_zones(old: Ints, new: Ints, people: Floats, n_old: int, n_new: int) -> Ints:
    """For each new zone, the old one whose id it takes, or -1, so that most people keep theirs."""
    both = (old >= 0) & (new >= 0)
    shared = scipy.sparse.coo_array((people[both], (new[both], old[both])), (n_new, n_old))
    shared.sum_duplicates()
    # Each zone can also take a spare column, so that a full matching exists.
    rows = np.append(shared.row, range(n_new)).astype(np.int32)
    columns = np.append(shared.col, n_old + np.arange(n_new)).astype(np.int32)
    gain = np.append(shared.data, np.zeros(n_new)) / people.sum() + 1
    options = scipy.sparse.coo_array((gain, (rows, columns)), (n_new, n_old + n_new)).tocsr()
    _, match = scipy.sparse.csgraph.min_weight_full_bipartite_matching(options, maximize=True)
    return np.where(match < n_old, match, -1).astype(np.int64)
