"""Nothing opens a connection. A server on loopback is the proxy and PROJ's endpoint, so it sees
the requests of GDAL and PROJ, which never pass through Python's sockets."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.checks import DATA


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
