"""Coverage beside spopt's exact integer program, and its cost on ten million people."""

import warnings
from functools import partial
from itertools import product

import pandas as pd
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

import geogrid as gg
from benchmarks.harness import in_fresh_process, in_metres, peak_memory, real, table, timed
from data import simulate


def census(name):
    return pd.read_csv(real(f"population/{name}.csv") or "data/city.csv").query("population > 0")


def spopt(people, metres, n, metric="euclidean"):
    import pulp
    from spopt.locate import MCLP

    xy, weight = in_metres(people), people.population.to_numpy()
    model = MCLP.from_cost_matrix(cdist(xy, xy, metric), weight, metres, n)
    model.solve(pulp.HiGHS(msg=False, timeLimit=600), results=False)
    return model.problem.objective.value()


def street_grid(people, sites, most):
    """Simulated costs: metres along a square grid of streets, for the pairs up to some length."""
    both = in_metres(pd.concat([people, sites]))
    one, other = KDTree(both[: len(people)]), KDTree(both[len(people) :])
    pairs = one.sparse_distance_matrix(other, most, p=1, output_type="ndarray")
    ids = {"from_id": people.id.array[pairs["i"]], "to_id": sites.id.array[pairs["j"]]}
    return pd.DataFrame(ids).assign(metres=pairs["v"])


def beside_spopt():
    rows, blocks = [], census("denver_block_centroids")
    for size, metric in product((500, 2000), ("euclidean", "cityblock")):
        people = blocks.sample(size, random_state=0).assign(id=range(size))
        costs = street_grid(people, people, 5000) if metric == "cityblock" else None
        seconds, plan = timed(partial(gg.plan_coverage, people, range=1000, add=20, costs=costs))
        peer, best = timed(partial(spopt, people, 1000, 20, metric), 1)
        name = f"{size:,}, {'straight' if costs is None else 'by a table'}"
        rows.append([name, seconds, peer, peer / seconds, 100 * plan.population.sum() / best])
    header = ["Points", "Seconds", "spopt, seconds", "Times faster", "% of spopt's people"]
    table("20 stations of 1 km", header, rows)


def large_tables():
    rows = []
    for n in (10_000, 100_000):
        people = simulate.resample(census("denver_block_centroids"), n, noise=100)
        people = people.assign(id=range(n))
        places = people.sample(2000, random_state=0)
        near, far = street_grid(people, places, 1500), street_grid(people, places[:50], 50_000)
        jobs = {
            "60 of 2,000 candidates": (gg.plan_coverage, near, {"candidates": places, "add": 60}),
            "Equal zones of 50 sites": (gg.make_zones, far, {"sites": places[:50]}),
        }
        for name, (job, costs, options) in jobs.items():
            seconds, _ = timed(partial(job, people, costs=costs, range=1000, **options), 2)
            rows.append([name, f"{n:,}", f"{len(costs):,}", seconds])
    table("By a table of costs", ["Work", "People", "Pairs", "Seconds"], rows)


def plans():
    denver, california = census("denver_block_centroids"), census("california_block_groups")
    cases = {
        "Denver, 1 km, 40 stations": (denver, {"range": 1000, "add": 40}),
        "Denver, 1 km, 95%": (denver, {"range": 1000, "target": 0.95}),
        "California, 10 km, 50 stations": (california, {"range": 1e4, "add": 50}),
        "California, 10 km, 95%": (california, {"range": 1e4, "target": 0.95}),
    }
    if finland := real("population/worldpop_finland.tif"):
        options = {"range": "15km", "target": 0.95, "capacity": 50_000}
        cases["Finland's raster, 15 km, capacity 50,000, 95%"] = finland, options
        sites = pd.read_csv(real("sites/munich_cells.csv"))[["lon", "lat"]]
        options = {"range": "1km", "sites": sites, "add": 20}
        cases["Munich's raster, 1 km, 20 more"] = real("population/worldpop_munich.tif"), options
    rows = []
    for name, (people, options) in cases.items():
        seconds, plan = timed(partial(gg.plan_coverage, people, **options), 1)
        facts = plan.attrs["geogrid"]
        rows.append(
            [name, seconds, facts["n_new"], f"{facts['served_pct']:.2f}", facts["unserved"]]
        )
    table("Plans", ["Work", "Seconds", "New stations", "Served %", "Unserved"], rows)


def ten_million():
    people = simulate.resample(census("california_block_groups"), 10_000_000, noise=300)
    gg.plan_coverage(people[:3000], range="3km", add=5)
    work = partial(gg.plan_coverage, people, range="3km", add=1000)
    memory, (seconds, plan) = peak_memory(lambda: timed(work, 1))
    projecting, _ = timed(lambda: in_metres(people), 1)
    return seconds, seconds / projecting, memory, plan.attrs["geogrid"]["served_pct"]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    plans()
    header = ["Seconds", "Times projecting them", "GB", "Served %"]
    table("10,000,000 people, 1,000 stations of 3 km", header, [in_fresh_process(ten_million)])
    large_tables()
    beside_spopt()
