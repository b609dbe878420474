"""Exported layers in QGIS itself."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import geogrid as gg
from geogrid.results.palette import DISTINCT, RAMP, ROLES, STATUSES
from tests.checks import HOSTILE, country, needs

PYTHON = os.environ.get("GEOGRID_QGIS_PYTHON", "/usr/bin/python3")
SOURCES = {
    "zones.geojson": "zones",
    "zones.gpkg|layername=zones": "zones",
    "zones.gpkg|layername=stations": "stations",
    "regions.gpkg|layername=regions": "regions",
    "regions.fgb": "regions",
    "places.geojson": "places",
    "cells.shp": "cells",
    "flows.geojson": "flows",
    "trips.fgb": "trips",
    "plan.gpkg|layername=coverage": "coverage",
}


@pytest.fixture(scope="module")
def loaded(results, tmp_path_factory):
    found = (
        Path(PYTHON).exists()
        and subprocess.run([PYTHON, "-c", "import qgis.core"], capture_output=True).returncode == 0
    )
    needs(found, "QGIS")
    folder = tmp_path_factory.mktemp("qgis")
    for source, kind in SOURCES.items():
        name = source.split("|")[0]
        result = results[kind].assign(name=HOSTILE[0]) if "gpkg" in name else results[kind]
        if kind != "stations":
            gg.write(result, folder / name, dst_crs=3857 if "gpkg" in name else None)
    tree = gg.find_regions(country(), levels=True)
    gg.write(tree, folder / "tree.gpkg", dst_crs=3067)
    gg.write(tree, folder / "tree.geojson")
    close = (
        f"tree.gpkg|subset=region_id = {tree.parent_id.max()} OR parent_id = {tree.parent_id.max()}"
    )
    command = [
        PYTHON,
        Path(__file__).with_name("qgis_probe.py"),
        ".",
        *SOURCES,
        "tree.geojson",
        close,
    ]
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "HOME": str(folder)}
    return json.loads(
        subprocess.run(command, cwd=folder, env=environment, capture_output=True).stdout
    )


def test_the_level_follows_the_scale(loaded):
    *_, country_wide, one_district = loaded.values()
    # Ids 0 and 1 are the towns, 2 to 7 the districts, and the rest venues.
    assert sorted(map(int, country_wide["labels"])) in ([0, 1], [2, 3, 4, 5, 6, 7])
    assert len(one_district["labels"]) == 3 and min(map(int, one_district["labels"])) >= 8
    assert len(country_wide["colours"]) > 1 and len(one_district["colours"]) > 1


@pytest.mark.parametrize("source", SOURCES)
def test_layers_are_valid_with_their_crs_types_and_counts(loaded, results, source):
    layer, result = loaded[source], results[SOURCES[source]]
    assert (layer["valid"], layer["count"]) == (True, len(result))
    assert layer["crs"] == ("EPSG:3857" if "gpkg" in source else "EPSG:4326")
    for name, column in result.items():
        expected = {"i": "Integer", "f": "Real", "M": "DateTime"}.get(column.dtype.kind)
        if expected and name != "density_km2":
            assert layer["fields"][name].startswith(expected)


def shows(layer, colour):
    """Whether a colour was drawn, solid or as a fill over white."""
    own, drawn = (
        np.array([*bytes.fromhex(colour[1:])]),
        np.array([[*bytes.fromhex(c[1:])] for c in layer["colours"]]),
    )
    return any(
        (np.abs(drawn - (255 + (own - 255) * alpha)).max(axis=1) <= 2).any()
        for alpha in (1, 190 / 255)
    )


def test_layers_open_coloured_and_labelled(loaded):
    for source in ("zones.geojson", "zones.gpkg|layername=zones"):
        assert sum(shows(loaded[source], colour) for colour in DISTINCT) >= 4
        name = f"{HOSTILE[0]}\n" if "gpkg" in source else ""
        assert any(
            re.match(rf"{re.escape(name)}Zone \d\n148,", label)
            for label in loaded[source]["labels"]
        )
    for source in ("regions.fgb", "regions.gpkg|layername=regions", "cells.shp"):
        assert loaded[source]["renderer"] == "graduatedSymbol"
        assert shows(loaded[source], RAMP[0]) and shows(loaded[source], RAMP[-1])
    assert shows(loaded["flows.geojson"], RAMP[-1]) and shows(loaded["flows.geojson"], RAMP[0])
    for status in ("existing", "new"):
        assert shows(loaded["plan.gpkg|layername=coverage"], STATUSES[status])
    assert "0" in loaded["regions.fgb"]["labels"]
    assert "Home" in loaded["places.geojson"]["labels"]
    assert shows(loaded["places.geojson"], ROLES["other"])
