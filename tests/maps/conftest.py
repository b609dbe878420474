"""Headless Chromium. The test answers what it can from disk, and aborts every other request."""

import io
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imsave

from tests.checks import needs

LEAFLET = os.environ.get("GEOGRID_LEAFLET")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    chromium = needs(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    needs(LEAFLET, "Leaflet (npm install leaflet, and set GEOGRID_LEAFLET to its dist folder)")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=[*QUIET, "--enable-unsafe-swiftshader"]
        )


def tile(colour):
    imsave(content := io.BytesIO(), np.full((256, 256, 3), colour, np.uint8))
    return content.getvalue()


@pytest.fixture
def show(browser, tmp_path):
    """Open a page from a file. The test fails if a script fails, or the page asks for more.

    With ``offline`` every request is aborted. ``tiles`` is the status of the background's answers,
    which are all magenta.
    """
    faults, page, network = [], browser.new_page(), {}

    def answer(route):
        url, status = route.request.url, network["tiles"]
        headers = {"Access-Control-Allow-Origin": "*"}
        if url.startswith("file:"):
            route.fulfill(path=tmp_path / "page.html")
        elif network["offline"]:
            route.abort()
        elif package := re.search(r"/npm/(.+)@[\d.]+/(.+)", url):
            route.fulfill(path=Path(LEAFLET).parents[1] / package[1] / package[2])
        elif status and "/styles/" in url:
            layer = {"id": "ground", "type": "background", "paint": {"background-color": "#ff00ff"}}
            style = {"version": 8, "sources": {}, "layers": [layer]}
            route.fulfill(status=status, json=style, headers=headers)
        elif status:
            route.fulfill(
                status=status, body=tile([255, 0, 255]), content_type="image/png", headers=headers
            )
        else:
            faults.append(url)
            route.abort()

    def opened(content, width=1100, offline=False, tiles=None):
        text = content if isinstance(content, str) else content.get_root().render()
        (tmp_path / "page.html").write_text(text, encoding="utf-8")
        network.update(offline=offline, tiles=tiles)
        page.set_viewport_size({"width": width, "height": 750})
        page.goto((tmp_path / "page.html").as_uri())
        return page

    page.route("**/*", answer)
    for event in ("pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    yield opened
    page.close()
    assert not faults
