"""Odd point sets through regions and cells: a spatial join confirms them, in any order and CRS."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import geogrid as gg
from tests.checks import assert_same, assert_truthful
from tests.hunt.inputs import scenes

SIZES = st.sampled_from([5, 100, 1000, 20_000])
DIVISIONS = st.sampled_from([2, 3, 10, 40])


def options(**fields):
    return st.fixed_dictionaries(
        {
            name: own if isinstance(own, st.SearchStrategy) else st.just(own)
            for name, own in fields.items()
        }
    )


REGIONS = {
    "default": options(min_points=st.integers(0, 3), min_weight=st.sampled_from([0, 2.5])),
    "one size": options(cell_size=SIZES),
    "levels": options(levels=True),
    "share": options(share=st.sampled_from(["1%", "50%", "100%"]), cell_size=st.none() | SIZES),
    "area": options(area=st.sampled_from([625, "0.1km2", "4km2"])),
    "classic": options(
        method="ndgc-classic",
        divisions=DIVISIONS,
        distance=st.sampled_from([None, 0.7]),
        noise_density=st.sampled_from([0, 1, 5]),
    ),
    "growing": options(
        method="grid-growing",
        divisions=DIVISIONS | st.tuples(DIVISIONS, DIVISIONS),
        n_seeds=st.sampled_from([1, 3, 50]),
        seeding=st.sampled_from(["densest", "random", "uniform"]),
    ),
}
CELLS = options(cell_size=SIZES) | options(h3=st.sampled_from([0, 5, 9, 13]))


def in_another_crs(points):
    lon, lat = points.to_crs(4326).get_coordinates().iloc[0].round(-1)
    return points.to_crs(f"+proj=tmerc +lon_0={lon} +lat_0={lat} +x_0=5e6 +datum=WGS84 +units=ft")


@pytest.mark.parametrize("kind", REGIONS)
@given(scene=scenes(), data=st.data())
def test_regions(kind, scene, data):
    points, chosen = scene.people, data.draw(REGIONS[kind])
    regions = gg.find_regions(points, **chosen)
    level = regions.get("level", np.zeros(len(regions)))
    for one in np.unique(level):
        assert_truthful(regions[level == one], points, scene.weight)
    assert (regions.n_points >= chosen.get("min_points", 1)).all()
    assert (regions.weight >= chosen.get("min_weight", 0)).all()
    if kind == "area":
        assert (
            regions.area_km2.sum()
            <= {625: 0.000625, "0.1km2": 0.1, "4km2": 4}[chosen["area"]] * 1.001
        )
    assert_same(regions, gg.find_regions(points.sample(frac=1, random_state=0), **chosen))
    moved = in_another_crs(points)
    again = gg.find_regions(moved, **chosen)
    assert sorted(again.weight) == pytest.approx(sorted(regions.weight))


@given(scene=scenes(), chosen=CELLS, national=st.booleans())
def test_cells(scene, chosen, national):
    points = scene.people
    if national and scene.crs != 4326 and "h3" not in chosen:
        chosen = chosen | {"grid_crs": scene.crs}
    cells = gg.grid_cells(points, **chosen)
    # H3's ids are text, and the check takes numbers.
    assert_truthful(cells.assign(cell_id=np.arange(len(cells))), points, scene.weight)
    assert_same(cells, gg.grid_cells(points.sample(frac=1, random_state=0), **chosen))
    if "grid_crs" in chosen:  # Points lie on its lines, and a change of datum moves them a little.
        return
    moved = gg.grid_cells(in_another_crs(points), **chosen)
    assert moved.cell_id.tolist() == cells.cell_id.tolist()
    assert moved.weight.tolist() == pytest.approx(cells.weight.tolist())
