"""The same people and sites in another form give the same plan."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import geogrid as gg
from tests.checks import assert_same
from tests.hunt.inputs import scenes
from tests.hunt.test_coverage import RANGES, in_range, locations, some_sites

FORMATS = st.sampled_from([".geojson", ".gpkg", ".parquet", ".fgb", ".shp", ".csv"])
TURNS = st.sampled_from([[[-1, 0], [0, 1]], [[0, 1], [-1, 0]], [[0.6, 0.8], [-0.8, 0.6]]])


def jobs(scene, sites, metres):
    """Plans of some people, each with figures that do not depend on how ties are broken."""
    weight = locations(scene)[1]
    capacity, k = float(2 * weight.max()), min(len(weight), 3)
    yield "served", lambda people: gg.plan_coverage(people, range=metres, sites=sites)
    yield "n_new", lambda people: gg.plan_coverage(people, range=metres)
    if np.ptp(weight) == 0:
        yield "served", lambda p: gg.plan_coverage(p, range=metres, sites=sites, capacity=capacity)
        yield "worst_deviation_pct", lambda people: gg.make_zones(people, n_zones=k)
    else:
        yield "population", lambda people: gg.make_zones(people, n_zones=k)


@given(scenes(), RANGES, st.randoms(), st.data())
def test_row_order_changes_nothing(scene, steps, random, data):
    order = random.sample(range(len(scene.xy)), len(scene.xy))
    sites = scene.frame(some_sites(data.draw, scene))
    if np.ptp(locations(scene)[1]):
        sites["capacity"] = 0.4 * scene.weight.sum()
    for _, job in jobs(scene, sites, steps * scene.step):
        assert_same(job(scene.people), job(scene.people.iloc[order]))


@given(scenes(), RANGES, TURNS, st.sampled_from([4326, 3857, None]), st.data())
def test_mirrored_turned_in_another_crs_or_as_repeated_rows(scene, steps, turn, crs, data):
    xy, metres = some_sites(data.draw, scene), steps * scene.step
    other = scene._replace(xy=scene.xy @ turn)
    for own, at in (scene, xy), (other, xy @ turn):
        in_range(own.people, own.frame(np.vstack([at, own.xy])), metres)
    people = other.people.to_crs(crs or scene.crs)
    if scene.weight.dtype.kind == "i" and scene.weight.sum() < 1000:
        people = people.loc[people.index.repeat(scene.weight), ["geometry"]]
    pairs = zip(jobs(scene, scene.frame(xy), metres), jobs(other, other.frame(xy @ turn), metres))
    for (fact, job), (_, same_job) in pairs:
        expected = job(scene.people).attrs["geogrid"][fact]
        assert same_job(people).attrs["geogrid"][fact] == pytest.approx(expected, abs=1e-4)


@given(scenes(), RANGES, FORMATS, st.data())
def test_saved_and_read_back(scene, steps, suffix, data):
    sites = scene.frame(some_sites(data.draw, scene))
    with tempfile.TemporaryDirectory() as folder:
        for i, (_, job) in enumerate(jobs(scene, sites, steps * scene.step)):
            plan, path = job(scene.people), Path(folder) / f"{i}{suffix}"
            if not plan.population.any():
                continue
            gg.write(plan, path)
            assert gg.assign(scene.people, path).tolist() == gg.assign(scene.people, plan).tolist()
            scores = gg.evaluate(scene.people, path).set_index("zone_id")
            own = plan.set_index("zone_id").query("population > 0")
            for name in ("population", "deviation_pct", "mean_distance_m"):
                found = scores[name][own.index].tolist()
                assert found == pytest.approx(own[name].tolist(), rel=1e-6, abs=0.01)
