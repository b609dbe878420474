"""Trips beside stays and trackintel, and how well they match labelled and simulated journeys."""

import warnings

import numpy as np
import pandas as pd
from pyproj import Geod
from sklearn.metrics import adjusted_rand_score

import geogrid as gg
from benchmarks.harness import real, table, timed
from data import loggers, simulate

LABELS = dict.fromkeys(["bus", "subway", "car", "taxi", "train", "airplane"], "motor")
LABELS |= {"walk": "walk", "run": "walk", "bike": "bike"}
# GeoLife's people on whom the numbers of the modes were chosen.
TUNED_ON = ["020", "052", "064", "080", "101", "106", "129"]


def journeys(n):
    """Fixes of loggers that record only journeys. The same people repeat under new ids."""
    some = loggers.travellers(40, seed=3)[0]
    copies = (some.assign(user_id=some.user_id + 40 * i) for i in range(n // len(some) + 1))
    return pd.concat(copies, ignore_index=True)[:n]


def by_trackintel(fixes):
    fixes, stays = fixes.generate_staypoints(
        dist_threshold=100, time_threshold=5, gap_threshold=1440
    )
    return fixes.generate_triplegs(stays)[1].predict_transport_mode()


def speed():
    import trackintel

    inputs, rows = (
        {
            "All day": simulate.commuters(1000, every=110)[0][: 10**7],
            "Journeys only": journeys(10**7),
        },
        [],
    )
    for name, fixes in inputs.items():
        stays, trips = (
            timed(lambda job=job, fixes=fixes: job(fixes))[0]
            for job in (gg.find_stays, gg.find_trips)
        )
        rows.append([name, stays, trips, trips / stays])
    table(
        "Seconds for 10 million simulated fixes",
        ["Loggers", "Stays", "Trips", "Times the stays"],
        rows,
    )
    rows = []
    for name, fixes in inputs.items():
        fixes = gg.read_points(fixes[: 10**6])
        own, peer = (
            timed(lambda fixes=fixes: gg.find_trips(fixes))[0],
            trackintel.Positionfixes(fixes),
        )
        theirs = timed(lambda peer=peer: by_trackintel(peer), 1)[0]
        rows.append([name, own, theirs, theirs / own])
    table(
        "Seconds for a GeoDataFrame of a million",
        ["Loggers", "find_trips", "trackintel", "Times geogrid"],
        rows,
    )


def score_modes(fixes):
    """Of the labelled time inside legs, the share with the right mode; and the share inside legs.

    A fix counts until the next, unless that is over a minute away.
    """
    legs = pd.DataFrame(gg.find_trips(fixes, legs=True)).sort_values("started_at")
    fixes = fixes.assign(time=fixes.time.dt.as_unit("us")).sort_values("time")
    seconds = -fixes.groupby("user_id").time.diff(-1).dt.total_seconds()
    fixes = fixes.assign(seconds=seconds.where(seconds <= 60, 0), true=fixes.label.map(LABELS))
    both = pd.merge_asof(
        fixes.dropna(subset="true"), legs, left_on="time", right_on="started_at", by="user_id"
    )
    inside = both[both.time < both.finished_at]
    right = inside.seconds[inside["mode"] == inside.true].sum()
    return right / inside.seconds.sum(), inside.seconds.sum() / both.seconds.sum()


def modes():
    if path := real("geolife_modes.parquet"):
        fixes = pd.read_parquet(path)
        is_tuned = fixes.user_id.isin(TUNED_ON)
        parts = {"7, tuned on": fixes[is_tuned], "7 others": fixes[~is_tuned], "All 14": fixes}
        rows = [
            [name, *(f"{share:.1%}" for share in score_modes(own))] for name, own in parts.items()
        ]
        table("Modes on GeoLife", ["People", "Right", "Labelled time inside legs"], rows)


def planted():
    fixes, people, true = loggers.travellers(100, seed=11)
    places, trips = gg.find_places(gg.find_stays(fixes)), pd.DataFrame(gg.find_trips(fixes))
    rows = []
    for role, names in (("home", ["first", "second"]), ("work", ["work"])):
        spots = pd.concat(
            people.filter(like=name).set_axis(["lon", "lat"], axis=1) for name in names
        )
        spots, found = spots.dropna().drop_duplicates(), places[places.role == role]
        pairs = found.centroid.get_coordinates().join(found.user_id).join(spots, on="user_id")
        right = np.sum(Geod(ellps="WGS84").inv(pairs.x, pairs.y, pairs.lon, pairs.lat)[2] < 150)
        rows.append([role, len(spots), right, len(found) - right])
    table("100 simulated people", ["Role", "Planted", "Found within 150 m", "Wrong"], rows)
    first = fixes.groupby("user_id").tracked_at.min()[true.user_id].array
    seconds = true.second - true.groupby("user_id").second.transform("min")
    true["started_at"] = (first + pd.to_timedelta(seconds, "s")).dt.as_unit("us")
    both = (own.sort_values("started_at") for own in (true, trips))
    pairs = pd.merge_asof(
        *both, on="started_at", by="user_id", direction="nearest", tolerance=pd.Timedelta("3min")
    )
    every = fixes.tracked_at.diff().dt.total_seconds().groupby(fixes.user_id).median()
    rows = [
        [
            f"{seconds:.0f}",
            len(own),
            f"{(own.mode_x == own.mode_y).mean():.0%}",
            f"{(own.length_m_y / own.length_m_x).median():.0%}",
            adjusted_rand_score(own.route, own.route_id.fillna(-1)),
        ]
        for seconds, own in pairs.groupby(pairs.user_id.map(every))
    ]
    header = ["Seconds between fixes", "Trips", "Right mode", "Median length", "Routes, ARI"]
    table(f"Their {len(true):,} trips, for which {len(trips):,} are found", header, rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    speed()
    modes()
    planted()
