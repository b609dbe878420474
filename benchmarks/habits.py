"""Stays beside trackintel, places at scale, and how often the planted truth is found."""

import tempfile
import warnings

import numpy as np
import pandas as pd
from pyproj import Geod

import geogrid as gg
from benchmarks.harness import in_fresh_process, peak_memory, table, timed
from data import simulate


def speed():
    import trackintel

    fixes = gg.read_points(simulate.commuters(70, every=60)[0][:1_000_000])
    peer = trackintel.Positionfixes(fixes)
    runs = {
        "find_stays": timed(lambda: gg.find_stays(fixes)),
        "trackintel": timed(
            lambda: peer.generate_staypoints(
                dist_threshold=100, time_threshold=5, gap_threshold=1440
            )[1],
            1,
        ),
    }
    rows = [
        [name, seconds, seconds / runs["find_stays"][0], len(stays)]
        for name, (seconds, stays) in runs.items()
    ]
    table(
        f"Stays from one GeoDataFrame of {len(fixes):,} simulated fixes",
        ["Tool", "Seconds", "Times geogrid", "Stays"],
        rows,
    )


def places_of(path):
    memory, (seconds, places) = peak_memory(
        lambda: timed(lambda: gg.find_places(gg.find_stays(path)), 1)
    )
    return seconds, memory, len(places)


def scale():
    fixes, _ = simulate.commuters(1000, every=110)
    with tempfile.TemporaryDirectory() as folder:
        fixes.to_parquet(path := f"{folder}/fixes.parquet")
        table(
            "From Parquet to places, 1,000 simulated people",
            ["Fixes", "Seconds", "GB", "Places"],
            [[f"{len(fixes):,}", *in_fresh_process(places_of, path)]],
        )


def accuracy():
    fixes, truth = simulate.commuters(200)
    places, rows = gg.find_places(gg.find_stays(fixes)), []
    for role, has_one in (("home", truth.routine != ""), ("work", truth.routine != "no job")):
        found = places[places.role == role].groupby("user_id").head(1).set_index("user_id").centroid
        own = truth.loc[found.index]
        off = pd.Series(
            Geod(ellps="WGS84").inv(found.x, found.y, own[f"{role}_lon"], own[f"{role}_lat"])[2],
            found.index,
        )
        rows.append(
            [role, has_one.sum(), np.sum((off < 100) & has_one), np.sum(~has_one[found.index])]
        )
    table(
        "200 simulated people",
        ["Role", "Planted", "Found within 100 m", "Named for people with none"],
        rows,
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    speed()
    scale()
    accuracy()
