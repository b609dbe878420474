"""Nothing opens a connection. A server on loopback is the proxy and PROJ's endpoint, so it sees
the requests of GDAL and PROJ, which never pass through Python's sockets."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import rasterio

from tests.checks import DATA
from tests.readers.formats.test_published import raster
from tests.readers.samples import FILES


class Recorder(BaseHTTPRequestHandler):
    def parse_request(self):
        self.server.requests.append(self.raw_requestline)
        if super().parse_request():
            self.send_error(404)
        return False

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        names = ["http_proxy", "https_proxy", "all_proxy", "PROJ_NETWORK_ENDPOINT"]
        own = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        own |= dict.fromkeys(names, server.url) | {"PROJ_USER_WRITABLE_DIRECTORY": str(tmp_path)}

        def python(*words, **variables):
            command = [sys.executable, *map(str, words)]
            return subprocess.run(
                command, cwd=tmp_path, env=own | variables, capture_output=True, text=True
            )

        server.python = python
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_the_server_sees_gdal(server):
    server.python("-c", f"import pyogrio; pyogrio.read_info('{server.url}/a.gpkg')")
    assert server.requests


def test_a_job_with_every_output_opens_no_connection(server):
    outputs = "-o a.gpkg --stays a.shp --labels a.fgb --report a.html --map a.png --dst-crs 3067"
    done = server.python("-m", "geogrid", "habits", DATA / "joensuu_trace", *outputs.split())
    assert (done.returncode, server.requests) == (0, [])


def test_a_gpx_that_looks_like_gml(server, tmp_path):
    schema = f"{server.url}/wfs?SERVICE=WFS&amp;REQUEST=DescribeFeatureType&amp;TYPENAME=a"
    header = (
        '<gpx xmlns:gml="http://www.opengis.net/gml" creator="wfs:FeatureCollection"'
        f' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="a {schema}" '
    )
    (tmp_path / "a.gpx").write_text(FILES["track.gpx"].decode().replace("<gpx ", header))
    done = server.python("-m", "geogrid", "info", "a.gpx")
    assert (done.returncode, server.requests) == (0, [])
    assert [path.name for path in tmp_path.iterdir()] == ["a.gpx"]


@pytest.mark.parametrize("place", ["a.tif", "a.tif.aux.xml", "a.tif.msk", "a.tif.ovr"])
def test_a_raster_that_links_elsewhere(server, tmp_path, place):
    link = f"/vsicurl/{server.url}/b.tif"
    path = raster(tmp_path / "a.tif", np.ones((4, 4)))
    if place == "a.tif":
        with rasterio.open(path, "r+") as file:
            file.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=link)
    elif place.endswith("xml"):
        item = f'<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{link}</MDI></Metadata>'
        (tmp_path / place).write_text(f"<PAMDataset>{item}</PAMDataset>")
    else:
        (tmp_path / place).write_text(
            '<VRTDataset rasterXSize="4" rasterYSize="4"><VRTRasterBand dataType="Byte" band="1">'
            f"<SimpleSource><SourceFilename>{link}</SourceFilename></SimpleSource>"
            "</VRTRasterBand></VRTDataset>"
        )
    done = server.python("-m", "geogrid", "info", "a.tif")
    assert done.returncode in (0, 2) and server.requests == []


def test_proj_fetches_no_grid_and_keeps_the_users_setting(server):
    script = """
import pandas as pd, pyproj, geogrid as gg
rows = pd.DataFrame({"x": [530_000, 531_000], "y": [180_000, 181_000]})
zones = gg.make_zones(rows, crs=27700, n_zones=2)
gg.write(zones, "a.gpkg"), gg.write(zones, "a.geojson"), gg.explore(zones)
assert pyproj.network.is_network_enabled()
"""
    done = server.python("-c", script, PROJ_NETWORK="ON")
    assert (done.returncode, server.requests) == (0, [])
    own = "import pyproj; pyproj.Transformer.from_crs(27700, 4326).transform(530e3, 180e3)"
    server.python("-c", own, PROJ_NETWORK="ON")
    assert server.requests
