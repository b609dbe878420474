"""Connected zones beside METIS and GerryChain, and how their cost grows."""

import random
import time
import warnings
from functools import partial

import geopandas as gpd
import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import geogrid as gg
from benchmarks.harness import in_fresh_process, peak_memory, real, table, timed
from data import simulate

CASES = [
    ("population/denver_blocks.zip", 11, 0.001),
    ("population/denver_blocks.zip", 50, 0.01),
    ("units/denver_precincts.parquet", 11, 0.01),
    ("units/georgia_counties.parquet", 4, 0.01),
    ("units/iowa_counties.parquet", 4, 0.005),
]
GERRYCHAIN_SECONDS = 15


def read(name):
    if (path := real(name)) is None:
        return simulate.blocks(2000)
    units = gpd.read_parquet(path) if path.suffix == ".parquet" else gpd.read_file(path)
    units = units.rename(columns={"TOTPOP20": "population"})[["population", "geometry"]]
    units = units.to_crs(units.estimate_utm_crs())
    return units.set_geometry(units.make_valid())


def borders(units):
    """The peers' graph: the length of each border, with each island tied to its nearest unit."""
    shapes = units.geometry.to_numpy()
    a, b = units.sindex.query(shapes, "intersects")
    a, b = a[a < b], b[a < b]
    length = shapely.length(shapely.intersection(shapes[a], shapes[b]))
    graph = coo_array((np.ceil(length), (a, b)), (len(units),) * 2).tolil()
    _, land = connected_components(graph.tocsr() > 0, directed=False)
    main = np.flatnonzero(land == np.bincount(land).argmax())
    for unit in np.setdiff1d(np.unique(land, return_index=True)[1], main):
        graph[unit, main[shapely.distance(shapes[unit], shapes[main]).argmin()]] = 1
    graph = (graph + graph.T).tocsr()
    graph.eliminate_zeros()
    return graph


def balance_and_distance(xy, people, label):
    load = np.bincount(label, people)
    centres = np.column_stack([np.bincount(label, people * x) / load.clip(1) for x in xy.T])
    squares = ((xy - centres[label]) ** 2).sum(axis=1)
    return np.abs(load / load.mean() - 1).max(), np.sqrt(np.average(squares, weights=people))


def best(units, plans, tolerance):
    xy, people = units.centroid.get_coordinates().to_numpy(), units.population.to_numpy()

    def faults(label):
        off, rms = balance_and_distance(xy, people, label)
        return max(off, tolerance), rms

    return min(plans, key=faults)


def geogrid(units, k, tolerance):
    return gg.make_zones(units, n_zones=k, method="connected", tolerance=tolerance)


def metis(units, k, tolerance):
    import pymetis

    graph = borders(units)
    cut = partial(
        pymetis.part_graph,
        k,
        pymetis.CSRAdjacency(graph.indptr, graph.indices),
        vweights=units.population.to_numpy(int),
        eweights=graph.data.astype(int),
        recursive=False,
    )
    options = partial(pymetis.Options, contig=1, ufactor=max(round(500 * tolerance), 1))
    plans = [np.array(cut(options=options(seed=seed))[1]) for seed in range(100)]
    return units.dissolve(best(units, plans, tolerance))


def gerrychain(units, k, tolerance):
    """ReCom in short bursts, each from the plan with the shortest distances so far."""
    import networkx
    from gerrychain import Graph, Partition
    from gerrychain.proposals import recom
    from gerrychain.updaters import Tally

    graph = networkx.from_scipy_sparse_array(borders(units))
    networkx.set_node_attributes(graph, units.population.to_dict(), "people")
    rng, end = random.Random(0), time.perf_counter() + GERRYCHAIN_SECONDS
    rules = {"pop_col": "people", "epsilon": tolerance, "rng": rng}
    updaters = {"population": Tally("people", "population")}
    plan = Partition.from_random_assignment(
        Graph.from_networkx(graph), k, **rules, updaters=updaters
    )

    def labels(plan):
        zone = plan.assignment.mapping
        ids = plan.graph.internal_node_id_for_original_nx_node_id
        return np.array([zone[ids(unit)] for unit in range(len(units))])

    while time.perf_counter() < end:
        burst = [plan]
        for _ in range(10):
            burst.append(recom(burst[-1], pop_target=units.population.sum() / k, **rules))
        found = [labels(one) for one in burst]
        chosen = best(units, found, tolerance)
        plan = next(one for one, label in zip(burst, found) if label is chosen)
    return units.dissolve(labels(plan))


def scores(units, zones):
    label = zones.sindex.nearest(units.representative_point(), return_all=False)[1]
    off, rms = balance_and_distance(
        units.centroid.get_coordinates().to_numpy(), units.population.to_numpy(), label
    )
    return 100 * off, rms, (4 * np.pi * zones.area / zones.length**2).mean()


def growth(n):
    units = simulate.blocks(n)
    geogrid(simulate.blocks(2000), 4, 0.01)
    memory, (seconds, zones) = peak_memory(lambda: timed(lambda: geogrid(units, 435, 0.01), 1))
    return seconds, memory, zones.deviation_pct.abs().max(), int(zones.n_parts.max())


def main():
    warnings.simplefilter("ignore")
    geogrid(simulate.blocks(2000), 4, 0.01)
    rows = []
    for name, k, tolerance in CASES:
        units = read(name)
        for method in (geogrid, metis, gerrychain):
            try:
                seconds, zones = timed(partial(method, units, k, tolerance), 1)
                figures = [seconds, *scores(units, zones)]
            except RuntimeError:  # GerryChain may find no first plan.
                figures = ["", "no plan", "", ""]
            work = f"{name.split('/')[1].split('.')[0]}, {k}, {100 * tolerance:g}%"
            rows.append([work, method.__name__, *figures])
    header = ["Units, zones, tolerance", "Method", "Seconds", "Worst deviation %", "RMS m"]
    table("From polygons to zones", [*header, "Polsby-Popper"], rows)

    rows = [[f"{n:,}", *in_fresh_process(growth, n)] for n in (10_000, 250_000)]
    header = ["Units", "Seconds", "GB", "Worst deviation %", "Most parts"]
    table("Simulated units into 435 zones", header, rows)


if __name__ == "__main__":
    main()
