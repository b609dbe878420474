"""Maps in a browser."""

import io

import folium
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

import geogrid as gg
from data import simulate
from geogrid.maps.scene import Scene
from tests.checks import HOSTILE, at, country

LOCATE = """([lat, lon]) => {
    const map = window[document.querySelector('.folium-map').id];
    map.setView([lat, lon], map.getZoom(), {animate: false});
    const point = map.latLngToContainerPoint([lat, lon]);
    const box = map.getContainer().getBoundingClientRect();
    return [point.x + box.left, point.y + box.top];
}"""


def tooltip_at(page, point):
    page.mouse.move(1, 1)
    page.wait_for_selector(".leaflet-tooltip", state="detached")
    x, y = page.evaluate(LOCATE, [point.y, point.x])
    page.wait_for_timeout(100)
    page.mouse.move(x, y, steps=1)
    return " ".join(page.inner_text(".leaflet-tooltip").split())


@pytest.mark.parametrize("width", [1100, 375])
@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("zones", "Zone 0 Population {population:,} From the mean"),
        ("regions", "Region 0 Points {n_points:,} Hours {weight:.0f} People 1 Share"),
        ("places", "Place 0 Person 1 Role home Time spent {hours:.0f} h"),
        ("cells", "Cell {cell_id} Points {n_points} People {weight}"),
    ],
)
def test_features_tooltips_and_controls(show, results, city, trace, kind, expected, width):
    result = results[kind]
    page = show(
        gg.explore(result, points=city if kind in ("zones", "cells") else trace, tiles="none"),
        width,
    )
    shapes = page.locator("path.leaflet-interactive")
    assert shapes.count() == len(result)
    assert page.locator(".geogrid-mark").count() == {"zones": 10, "places": 2}.get(kind, 0)
    assert page.inner_text(".geogrid-legend strong").startswith(f"{len(result)} {kind}")
    assert page.is_visible(".leaflet-control-scale")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert tooltip_at(page, result.geometry[0].point_on_surface()).startswith(
        expected.format(**result.iloc[0])
    )

    page.hover(".leaflet-control-layers")
    page.get_by_label(kind.capitalize(), exact=True).uncheck()
    assert shapes.count() == 0
    assert not page.is_visible(".geogrid-legend strong")
    with_points = page.screenshot()
    page.get_by_label("Points").uncheck()
    assert page.locator("canvas").count() == 0
    assert (imread(io.BytesIO(with_points)) != imread(io.BytesIO(page.screenshot()))).any(
        axis=2
    ).sum() > 500


def test_thousands_of_cells_on_a_canvas(show, city):
    cells = gg.grid_cells(city, cell_size=200)
    top = cells.loc[cells.weight.idxmax()]
    page = show(gg.explore(cells, tiles="none"))
    assert len(cells) > 3000
    assert tooltip_at(page, top.geometry.centroid).startswith(f"Cell {top.cell_id} ")


def test_both_sides_of_the_antimeridian_are_in_view(show):
    points = at(np.random.default_rng(0).normal(0, 3000, (500, 2)), (180, -17))
    page = show(gg.explore(gg.make_zones(points, n_zones=4), points=points, tiles="none"))
    boxes = [shape.bounding_box() for shape in page.locator("path.leaflet-interactive").all()]
    assert all(box["x"] > 0 and 100 < box["width"] < 1100 - box["x"] for box in boxes)


def test_dots_are_painted_far_beyond_the_antimeridian(show):
    points = pd.DataFrame({"lon": (np.linspace(179, 189, 400) + 180) % 360 - 180, "lat": -17.0})
    page = show(gg.explore(gg.make_zones(points, n_zones=2), points=points, tiles="none"), 2000)
    painted = page.evaluate("""[...document.querySelectorAll("canvas.leaflet-tile")]
        .filter(tile => tile.getContext("2d").getImageData(0, 0, 510, 510).data.some(Boolean))
        .map(tile => tile.getBoundingClientRect().right)""")
    assert max(painted) > 1800


def test_names_show_as_typed(show, city, results):
    xy = [[9000 * np.cos(i), 9000 * np.sin(i)] for i in range(len(HOSTILE))]
    zones = gg.make_zones(city, sites=at(xy, (20.55, 47.05), name=HOSTILE))
    page = show(gg.explore(zones, tiles="none"))
    for name, station in zip(HOSTILE, gg.stations(zones).geometry):
        assert f"Name {name} Population" in tooltip_at(page, station)

    stays = (
        results["stays"]
        .merge(at(xy, user_id=HOSTILE).user_id.rename("name"), how="cross")
        .assign(user_id=lambda rows: rows.name)
    )
    page = show(gg.report(stays, gg.find_places(stays), tiles="none"))
    assert page.locator("h2").all_text_contents() == [f"Person {name}" for name in sorted(HOSTILE)]
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("width", [1100, 375])
def test_the_report(show, results, width):
    page = show(gg.report(results["stays"], results["places"], tiles="none"), width)
    assert page.locator("path.leaflet-interactive").count() == len(results["places"])
    assert page.locator(".cards svg").count() == 4
    assert results["places"].evidence[0] in page.inner_text("main")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".folium-map").bounding_box()["height"] < 500


def test_the_level_follows_the_zoom(show):
    page = show(gg.explore(gg.find_regions(country(), levels=True), tiles=None))
    count = """zoom => {
        window[document.querySelector('.folium-map').id].setZoom(zoom, {animate: false});
        return document.querySelectorAll('path.leaflet-interactive').length;
    }"""
    counts = [page.evaluate(count, zoom) for zoom in range(5, 17)]
    assert counts == sorted(counts) and set(counts) == {2, 6, 18}


MAP = "window[document.querySelector('.folium-map').id]"


def pixels_of(page, colours, opacity=1.0):
    """How many pixels of the map itself have one of some colours, solid or as a fill."""
    hidden = ".geogrid-panel, .leaflet-control, .geogrid-legends { visibility: hidden }"
    image = imread(io.BytesIO(page.screenshot(style=hidden)))[:, :, None, :3]
    own, ground = np.array([*map(to_rgb, colours)]), np.array(to_rgb("#f4f5f3"))
    shades = np.vstack([own, ground + opacity * (own - ground)])
    return int((np.abs(image - shades).max(axis=3) < 0.03).any(axis=2).sum())


@pytest.fixture(scope="module")
def kinds(results):
    many = gg.grid_cells(at(simulate.city(200_000)), cell_size=60)
    return results | {"levels": gg.find_regions(country(), levels=True), "many cells": many}


@pytest.mark.parametrize(
    "kind",
    [
        "zones",
        "coverage",
        "regions",
        "levels",
        "cells",
        "many cells",
        "places",
        "stays",
        "flows",
        "trips",
    ],
)
def test_every_kind_shows_at_any_scale_on_a_phone_and_offline(show, kinds, kind):
    result, scene = kinds[kind], Scene.of(kinds[kind], None)
    content = gg.explore(result, tiles="OpenTopoMap", title=HOSTILE[0]).get_root().render()

    def drawn():
        page.wait_for_timeout(350)
        return pixels_of(page, scene.colours.colours, scene.kind.paint.opacity)

    page = show(content, 390, offline=True)
    assert drawn() > 50 and "could not be loaded" in page.inner_text(".geogrid-why")
    assert page.is_visible(".geogrid-legend") and page.title() == HOSTILE[0]
    page = show(content, 390, tiles=403)
    assert drawn() > 50 and pixels_of(page, ["#ff00ff"]) == 0
    assert page.inner_text("h1") == HOSTILE[0] and page.locator(".geogrid-still").count() == 0
    first = page.evaluate(view := f"{MAP}.getBounds().toBBoxString()")
    heaviest = result.geometry.iloc[result[scene.kind.weight].argmax() if kind != "levels" else -1]
    spot = heaviest.representative_point()
    for zoom in (15, 6):
        page.evaluate(f"{MAP}.setView([{spot.y}, {spot.x}], {zoom}, {{animate: false}}) && 0")
        assert drawn() > 3 or (zoom == 6 and scene.marks) or kind == "flows"
    page.click(".geogrid-home")
    assert drawn() > 20 and page.evaluate(view) == first


@pytest.mark.parametrize("tiles", ["OpenFreeMap", "https://tiles.invalid/{z}/{x}/{y}.png"])
def test_a_background_shows_unless_it_is_refused(show, results, tiles):
    page = show(gg.explore(results["zones"], tiles=tiles), 600, tiles=200)
    page.wait_for_selector(".maplibregl-canvas, .leaflet-tile-loaded")
    assert any(
        page.wait_for_timeout(300) or pixels_of(page, ["#ff00ff"]) > 50_000 for _ in range(30)
    )
    page = show(gg.explore(results["zones"], tiles=tiles), 600, tiles=403)
    page.wait_for_timeout(1000)
    assert pixels_of(page, ["#ff00ff"]) == 0
    assert page.locator(".geogrid-label").count() == 10


@pytest.mark.parametrize("width", [1100, 390])
def test_tooltips_keep_inside_and_above_the_legend(show, results, width):
    page = show(gg.explore(results["zones"], tiles="none"), width)
    page.evaluate(f"{MAP}.setZoom(14, {{animate: false}}) && 0")
    legend = page.locator(".geogrid-legend").bounding_box()
    for x, y in ((width - 3, 300), (3, 400), (width / 2, 745), (legend["x"] - 4, legend["y"] + 9)):
        page.mouse.move(x, y)
        tip = page.locator(".leaflet-tooltip").bounding_box()
        assert 0 <= tip["x"] <= width - tip["width"] and 0 <= tip["y"] <= 750 - tip["height"]
    layers = "[...document.querySelectorAll('.geogrid-tip, .leaflet-bottom')]"
    *corners, tip = page.evaluate(f"{layers}.map(node => +getComputedStyle(node).zIndex)")
    assert tip > max(corners)


def test_the_legend_counts_what_is_out_of_view(show, results):
    page = show(gg.explore(results["places"], tiles="none"))
    assert "out of view" in page.inner_text(".geogrid-legend")
    page.evaluate(f"{MAP}.setZoom(3, {{animate: false}}) && 0")
    assert "out of view" not in page.inner_text(".geogrid-legend")


def test_an_area_shows_its_week_and_its_flows(show, results):
    page = show(gg.explore(results["flows"], tiles="none"))
    arrows = page.locator(".leaflet-geogrid-lines-pane path")
    assert arrows.count() == len(results["flows"])
    page.locator(".leaflet-overlay-pane path").first.dispatch_event("click")
    assert page.locator(".geogrid-hours i").count() == 168
    assert arrows.count() < len(results["flows"])


def test_routes_are_as_wide_as_they_are_frequent(show, results, trace):
    trips = results["trips"].dropna(subset="route_id")
    page = show(gg.explore(trips, tiles="none"))
    lines = page.locator("path.leaflet-interactive").all()
    widths = [float(line.get_attribute("stroke-width")) for line in lines]
    counts = sorted(trips.route_id.value_counts())
    assert np.sign(np.diff(widths)).tolist() == np.sign(np.diff(counts)).tolist()
    page = show(gg.report(trace, results["places"], tiles="none"))
    assert page.locator(".geogrid-route").count() == sum(n > 1 for n in counts)


def test_the_report_shows_one_person_at_a_time(show, results):
    stays = pd.concat([results["stays"].assign(user_id=name) for name in ("Ann", "Bo")])
    places = gg.find_places(stays)
    page = show(gg.report(stays, places, tiles="none"))
    homes = [mark.bounding_box()["x"] for mark in page.locator(".geogrid-mark").all()[:2]]
    assert abs(homes[0] - homes[1]) > 8
    page.select_option("#person", label="Person Bo")
    assert page.locator("path.leaflet-interactive").count() == len(places) / 2
    assert page.locator("section:visible h2").all_inner_texts() == ["Person Bo"]
    assert page.locator(".geogrid-trip").count() > 3
    zoom = page.evaluate(f"{MAP}.getZoom()")
    page.mouse.move(550, 400)
    page.mouse.wheel(0, 300)
    page.wait_for_function("scrollY > 0")
    assert page.evaluate(f"{MAP}.getZoom()") == zoom
    page.locator("section:visible .trips button").first.click()
    assert page.evaluate(f"{MAP}.getZoom()") == 16
    assert "inferred" in page.inner_text("main")
    viewport = page.get_attribute("meta[name=viewport]", "content")
    assert viewport == "width=device-width, initial-scale=1"


@pytest.mark.parametrize("own_control", [False, True])
def test_one_control_lists_layers_that_are_added_later(show, results, own_control):
    m = folium.Map(tiles=None)
    m.default_js, m.default_css = m.default_js[:1], m.default_css[:1]
    if own_control:
        folium.LayerControl(position="bottomleft").add_to(m)
    gg.explore(results["zones"], m=m)
    if not own_control:
        m.get_root().render()  # As a notebook does between two cells.
        folium.FeatureGroup("Mine").add_to(m)
    page = show(gg.explore(results["regions"], m=m))
    corner = ".leaflet-bottom.leaflet-left" if own_control else ".leaflet-top.leaflet-right"
    assert page.locator(".leaflet-control-layers").count() == 1
    listed = page.locator(f"{corner} .leaflet-control-layers label").all_text_contents()
    assert {"Zones", "Regions", *["Mine"] * (not own_control)} <= {name.strip() for name in listed}
