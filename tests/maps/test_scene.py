import io

import folium
import numpy as np
import pytest
import shapely
from matplotlib.figure import Figure
from matplotlib.text import Text

import geogrid as gg
from data import simulate
from geogrid.maps.scene import Scene
from geogrid.maps.static import picture
from geogrid.results.kinds import ZONES
from tests.checks import at, exported, metres_between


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
    assert "openfreemap" in html(gg.explore(zones))
    assert "Background" not in html(gg.explore(zones, tiles="none"))
    assert "opentopomap" in html(gg.explore(zones, tiles="OpenTopoMap"))
    assert "https://tiles.invalid/{z}/{x}/{y}.png" in html(
        gg.explore(zones, tiles="https://tiles.invalid/{z}/{x}/{y}.png")
    )
    for bad in ("Atlantis", "https://tiles.invalid/{z}/{x}/{y}/{{7*7}}", "Thunderforest.Landscape"):
        with pytest.raises(gg.InputError, match="tiles="):
            gg.explore(zones, tiles=bad)


@pytest.mark.parametrize(
    "kind",
    ["zones", "stations", "regions", "cells", "stays", "places", "coverage", "flows"],
)
def test_still_pictures_of_results_read_back_from_disk(results, kind, tmp_path):
    for result in (exported(results[kind], ".shp"), results[kind][:0]):
        ax = gg.plot(result, points=results["stays"], ax=Figure().subplots())
        ax.figure.savefig(tmp_path / "a.png")
        sizes = [(len(drawn.get_paths()), len(drawn.get_offsets())) for drawn in ax.collections]
        assert len(result) in [*np.ravel(sizes), len(ax.patches)] or result.empty
        assert ax.get_legend().get_title().get_text().startswith(f"{len(result)} ")


@pytest.mark.parametrize("suffix", [".shp", ".geojson"])
def test_a_picture_of_trips_has_a_line_for_each_route(results, suffix):
    trips = results["trips"].dropna(subset="route_id")
    for result in (exported(trips, suffix), trips[:0]):
        (lines,) = gg.plot(result, ax=Figure().subplots()).collections
        assert len(lines.get_paths()) == result.route_id.nunique()


def drawn(result, **options):
    return gg.plot(result, ax=Figure((8, 7), layout="constrained").subplots(), **options)


def test_the_scale_bar_follows_the_view(results):
    ax = drawn(results["zones"], extent="20.5,47.0,20.6,47.1", title="$a^$ & b")
    assert (*ax.get_xlim(), *ax.get_ylim()) == pytest.approx((20.5, 20.6, 47, 47.1))
    for east in (20.6, 20.51, 25):
        ax.set_xlim(20.5, east)
        number, unit = ax.texts[0].get_text().split()
        width = np.ptp(ax.lines[0].get_xdata()) * (east - 20.5)
        metres = metres_between(20.5, 47.05, 20.5 + width, 47.05)
        assert metres == pytest.approx(float(number) * {"m": 1, "km": 1000}[unit], rel=0.01)
    ax.figure.savefig(io.BytesIO())
    assert ax.get_title() == "$a^$ & b"


def test_every_zone_has_a_label_with_room(city):
    ax = drawn(gg.make_zones(city, n_zones=52))
    ax.figure.savefig(io.BytesIO())
    labels = [text for text in ax.texts if text.get_text().isdecimal()]
    boxes = [Text.get_window_extent(label).padded(-1.5) for label in labels]
    assert sorted(int(label.get_text()) for label in labels) == list(range(52))
    assert max(box.count_overlaps(boxes) for box in boxes) == 1


def test_a_pdf_has_embedded_fonts_and_no_pixels(results):
    content = picture(results["zones"], None, ".pdf", None)
    assert (
        b"/FontFile2" in content and b"/Type3" not in content and b"/Subtype /Image" not in content
    )


def test_legends_reach_the_largest_value_with_no_exponent(results):
    cells = results["cells"].assign(density_km2=np.geomspace(1.8e-6, 1249, len(results["cells"])))
    labels = Scene.of(cells, None).colours.labels
    assert labels[-1].endswith("1,300") and "e" not in "".join(labels)


def test_the_heaviest_region_is_on_top_in_any_order(results):
    regions = results["regions"]
    assert Scene.of(regions[::-1], None).table.region_id.tolist() == regions.region_id.tolist()


def test_tables_have_no_rounding_dust():
    zones = gg.make_zones(at([[0, 0], [900, 0], [0, 900]], population=0.1), n_zones=3)
    assert (
        zones[["population", "deviation_pct", "max_distance_m"]].values.tolist()
        == [[0.1, 0, 0]] * 3
    )
