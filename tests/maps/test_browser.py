"""Maps in headless Chromium. Leaflet comes from GEOGRID_LEAFLET; every other request is aborted."""

import io
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from playwright.sync_api import sync_playwright

import geogrid as gg
from tests.checks import HOSTILE, at, country, needs

LEAFLET = os.environ.get("GEOGRID_LEAFLET")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
LOCATE = """([lat, lon]) => {
    const map = window[document.querySelector('.folium-map').id];
    map.setView([lat, lon], map.getZoom(), {animate: false});
    const point = map.latLngToContainerPoint([lat, lon]);
    const box = map.getContainer().getBoundingClientRect();
    return [point.x + box.left, point.y + box.top];
}"""


@pytest.fixture(scope="module")
def browser():
    chromium = needs(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    needs(LEAFLET, "Leaflet (npm install leaflet, and set GEOGRID_LEAFLET to its dist folder)")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Open a page. The test fails if it logs an error, opens a dialog or asks for another file."""
    faults, page = [], browser.new_page()

    def answer(route):
        url = route.request.url
        if url.startswith("file:"):
            route.fulfill(path=tmp_path / "page.html")
        elif "/leaflet@" in url:
            route.fulfill(path=Path(LEAFLET) / url.split("/dist/")[1])
        else:
            faults.append(url)
            route.abort()

    def opened(content, width=1100):
        (tmp_path / "page.html").write_text(
            content if isinstance(content, str) else content.get_root().render(), encoding="utf-8"
        )
        page.set_viewport_size({"width": width, "height": 750})
        page.goto((tmp_path / "page.html").as_uri())
        return page

    page.route("**/*", answer)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    for event in ("pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    yield opened
    page.close()
    assert not faults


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
        ("regions", "Region 0 Points {n_points:,} Weight {weight:.0f} Share"),
        ("places", "Place 0 Person 1 Role home Time spent {hours:.0f} h"),
        ("cells", "Cell 0 Points {n_points} Weight {weight}"),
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
