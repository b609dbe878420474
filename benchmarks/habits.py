"""Stays beside trackintel, places at scale, and how often the planted truth is found."""

import tempfile
import warnings
from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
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
    gg.flows(town := simulate.town(5), gg.grid_cells(town, cell_size=500))
    work = partial(gg.find_stays, path)
    memory, (for_stays, stays) = peak_memory(lambda: timed(work, 1))
    for_places, _ = timed(lambda: gg.find_places(stays), 1)
    areas = gg.find_regions(stays, cell_size="300m")
    seconds = [timed(partial(job, stays, areas), 1)[0] for job in (gg.presence, gg.flows)]
    return for_stays, for_places, *seconds, memory


def scale():
    fixes, _ = simulate.commuters(1000, every=110)
    with tempfile.TemporaryDirectory() as folder:
        fixes.to_parquet(path := f"{folder}/fixes.parquet")
        table(
            "Seconds, from a Parquet file of 1,000 simulated people",
            ["Fixes", "Stays", "Places", "Presence", "Flows", "GB"],
            [[f"{len(fixes):,}", *in_fresh_process(places_of, path)]],
        )


def flows():
    import trackintel

    stays = gg.find_stays(town := simulate.town(200, days=28))
    areas = gg.grid_cells(town, cell_size="1km")

    def peer():
        own = stays.assign(is_activity=True).rename_axis("id")
        ends = own.groupby("user_id")[["started_at", "geometry"]].shift(-1).dropna()
        own = own.loc[ends.index]
        ways = shapely.shortest_line(own.geometry.array, ends.geometry.to_numpy())
        legs = own[["user_id"]].assign(started_at=own.finished_at, finished_at=ends.started_at)
        legs = trackintel.Triplegs(
            gpd.GeoDataFrame(legs, geometry=ways, crs=4326).loc[lambda f: f.is_valid]
        )
        every = trackintel.Staypoints(stays.assign(is_activity=True).rename_axis("id"))
        _, _, trips = trackintel.preprocessing.generate_trips(every, legs, gap_threshold=360)
        area = gpd.sjoin(stays, areas).cell_id
        return trips.groupby(
            [trips[f"{end}_staypoint_id"].map(area) for end in ("origin", "destination")]
        ).size()

    runs = {"gg.flows": timed(lambda: gg.flows(stays, areas))[0], "trackintel": timed(peer, 1)[0]}
    rows = [[name, seconds, seconds / runs["gg.flows"]] for name, seconds in runs.items()]
    table(f"Flows from {len(stays):,} stays", ["Tool", "Seconds", "Times geogrid"], rows)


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
    flows()
    accuracy()
