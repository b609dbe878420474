"""Positions that are phone masts: a phone that lies still switches between neighbouring ones."""

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, kernel
from geogrid.earth.clock import DAY, MINUTE
from geogrid.earth.crs import ground_distance
from geogrid.traces.stops import distance_to
from geogrid.traces.tracks import Tracks

# Rows this soon after each other are mostly from one spot, unless the person is on the way.
_SOON = 45 * MINUTE
# A mast takes turns with busier ones if this share of its quick steps goes to and fro between them,
# within the metres that a mast can reach. So it does with this many a day, at a town's spacing.
_MIXED, _REACH = 0.35, 35_000.0
_DAILY, _IN_TOWN = 5, 1_500.0
_FEWEST = 4


def without_switches(tracks: Tracks, radius: float) -> tuple[Tracks, int]:
    """Move the rows of each mast that takes turns with a busier one to that. Give their number.

    A person's positions are masts if they repeat exactly, and almost never drift.
    """
    starts, xyz = tracks.starts, tracks.xyz
    repeats, drifts = np.zeros((2, len(starts) - 1), np.int64)
    _count_steps(starts, xyz, radius, repeats, drifts)
    if not (has_masts := repeats > 20 * drifts).any():
        return tracks, 0
    person = tracks.person
    rows = np.flatnonzero(has_masts[person])
    where = pd.DataFrame(xyz[rows].round(1)).assign(person=person[rows])
    mast = where.groupby(list(where)).ngroup().to_numpy()
    at = xyz[rows[np.unique(mast, return_index=True)[1]]]
    main = _main_masts(mast, at, person[rows], tracks.began[rows])
    moved, xyz = main[mast] != mast, xyz.copy()
    xyz[rows[moved]] = at[main[mast[moved]]]
    return tracks._replace(xyz=xyz), int(moved.sum())


def _main_masts(mast: Ints, at: Floats, person: Ints, began: Ints) -> Ints:
    """For each mast of each person, the one that stands for it."""
    n, step = len(at), np.flatnonzero(np.diff(person) == 0)
    rank = np.argsort(np.argsort(np.bincount(mast), kind="stable"))
    is_soon, a, b = np.diff(began)[step] <= _SOON, mast[step], mast[step + 1]
    quick = np.bincount(np.where(rank[a] < rank[b], a, b), is_soon * (1 + (a == b)), n)
    days = np.bincount(pd.unique(began // DAY * n + mast) % n, minlength=n)
    step, is_soon, a, b = (column[a != b] for column in (step, is_soon, a, b))
    # A switch is undone by the next. Masts along a road are passed again only after a long stay.
    is_brief = np.diff(began[step], append=0) <= 2 * _SOON
    is_undone = (a == np.roll(b, -1)) & (is_brief | (rank[b] < rank[a]))
    metres = ground_distance(at[a], at[b])
    is_switch = (is_undone | np.roll(is_undone, 1)) & is_soon & (metres <= _REACH)
    lesser, busier = np.where(rank[a] < rank[b], [a, b], [b, a])[:, is_switch]
    is_mixed = np.bincount(lesser, minlength=n) >= np.maximum(_MIXED * quick, _FEWEST)
    n_in_town = np.bincount(lesser, metres[is_switch] <= _IN_TOWN, n)
    takes_turns = is_mixed | (n_in_town >= _DAILY * days)
    # Pairs are in rising order of their counts, so the commonest is written last.
    pairs, counts = np.unique([lesser, busier], axis=1, return_counts=True)
    lesser, busier = pairs[:, np.argsort(counts, kind="stable")]
    main = np.arange(n)
    main[lesser[takes_turns[lesser]]] = busier[takes_turns[lesser]]
    while (main != main[main]).any():
        main = main[main]
    return main


@kernel
def _count_steps(starts: Ints, xyz: Floats, radius: float, repeats: Ints, drifts: Ints) -> None:
    for person in range(len(repeats)):
        for fix in range(starts[person], starts[person + 1] - 1):
            metres = distance_to(xyz, fix, xyz[fix + 1])
            repeats[person] += metres < 0.01
            drifts[person] += 0.01 <= metres <= radius
