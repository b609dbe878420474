import folium
import numpy as np
import pytest
import shapely
from matplotlib.figure import Figure

import geogrid as gg
from data import simulate
from geogrid.maps.scene import Scene
from geogrid.results.kinds import ZONES
from tests.checks import at, exported


def html(m):
    return m.get_root().render()


def test_adjacent_zones_differ_in_colour(city):
    for method in ("compact", "grid"):
        zones = gg.make_zones(city, n_zones=120, method=method)
        a, b = shapely.STRtree(zones.geometry).query(zones.geometry, "touches")
        colour = ZONES.colouring(zones).classes
        assert (colour[a] != colour[b]).all()


def test_a_map_holds_none_of_the_inputs_other_columns(city):
    points = city.assign(diagnosis="confidential")
    zones = gg.make_zones(
        points,
        sites=at(
            [[0, 0], [4000, 0]], (20.55, 47.05), name=["Mast A", "Mast B"], key="confidential"
        ),
    )
    page = html(gg.explore(zones, points=points))
    assert "Mast A" in page
    assert "confidential" not in page and "diagnosis" not in page


def test_a_map_of_a_million_points_is_small():
    points = at(simulate.city(1_000_000))
    for result in (
        gg.find_regions(points),
        gg.make_zones(points, n_zones=100),
        gg.grid_cells(points, cell_size=50),
    ):
        assert len(html(gg.explore(result, points=points)).encode()) < 5e6
    assert Scene.of(result, points).dots.n_points.sum() == 1_000_000


def test_the_view_crosses_the_antimeridian():
    points = at(np.random.default_rng(0).normal(0, 3000, (500, 2)), (180, -17))
    scene = Scene.of(gg.make_zones(points, n_zones=5), points)
    view = shapely.box(*scene.bounds)
    assert view.area < 0.1
    assert (shapely.get_num_geometries(scene.shapes) == 1).all()
    assert shapely.contains_xy(view, *np.vstack([scene.dots.lonlat, scene.marks[0].lonlat]).T).all()


def test_adding_to_a_map(results):
    m = folium.Map()
    assert gg.explore(results["regions"], m=gg.explore(results["places"], m=m)) is m
    assert html(m).count("L.control.layers(") == 1
    lean = gg.explore(results["zones"])
    assert "jquery" not in html(lean)
    folium.Marker([47, 20], popup="Mine").add_to(lean)
    assert "jquery" in html(lean)


def test_tiles(results):
    zones = results["zones"]
    assert "L.tileLayer" not in html(gg.explore(zones, tiles="none"))
    assert "opentopomap" in html(gg.explore(zones, tiles="OpenTopoMap"))
    assert "https://tiles.invalid/{z}/{x}/{y}.png" in html(
        gg.explore(zones, tiles="https://tiles.invalid/{z}/{x}/{y}.png")
    )
    for bad in ("Atlantis", "https://tiles.invalid/{z}/{x}/{y}/{{7*7}}", "Thunderforest.Landscape"):
        with pytest.raises(gg.InputError, match="tiles="):
            gg.explore(zones, tiles=bad)


@pytest.mark.parametrize("kind", ["zones", "stations", "regions", "cells", "stays", "places"])
def test_still_pictures_of_results_read_back_from_disk(results, kind, tmp_path):
    for result in (exported(results[kind], ".shp"), results[kind][:0]):
        ax = gg.plot(result, points=results["stays"], ax=Figure().subplots())
        ax.figure.savefig(tmp_path / "a.png")
        drawn = ax.collections[0]
        assert len(result) in (len(drawn.get_paths()), len(drawn.get_offsets()))
        assert ax.get_legend().get_title().get_text().startswith(f"{len(result)} ")
