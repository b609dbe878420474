"""The notebooks, and the Python examples of the manual, run as written."""

import re
import shlex
import shutil
import sys
import tomllib
from itertools import pairwise

import geopandas as gpd
import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient
from typer.testing import CliRunner

import geogrid as gg
from geogrid.cli import app
from tests.checks import DATA, ROOT, as_geodataframe, metres_between, read_back


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(DATA, tmp_path / "data")
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("name", "product"),
    [("regions", "regions.geojson"), ("zones", "plan.gpkg"), ("habits", "habits.html")],
)
def test_notebooks(checkout, name, product):
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", 4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": "notebooks"}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    assert any(
        "geogrid.start(" in output.get("data", {}).get("text/html", "") for output in outputs
    )
    assert (checkout / "notebooks" / "output" / product).exists()


def test_the_readme(checkout):
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.S
    )
    exec(example, {})
    check_counts(read_back(checkout / "zones.gpkg"), "data/city.csv")


def check_counts(result, table):
    """Each polygon has the people that a spatial join finds. Return the joined rows."""
    rows = as_geodataframe(pd.read_csv(table)).sjoin(result.to_crs(4326), lsuffix=None)
    amount = result.population if "population" in result else result.weight
    assert np.bincount(rows.index_right, rows.population, len(result)).tolist() == amount.tolist()
    return rows


def check_request(job, source, options, result):
    """A result is what its command asked for."""
    assert len(result) > 0 and result.is_valid.all()
    if "--zones" in options:
        assert len(result) == int(options["--zones"])
        assert np.ptp(result.population) <= 0.021 * result.population.mean()
    sites = pd.read_csv(options["--sites"]) if "--sites" in options else pd.DataFrame()
    if "--capacity" in options:
        own = list(sites.get("capacity", []))
        limits = own + [float(options["--capacity"])] * (len(result) - len(own))
        assert (result.population <= limits).all()
    if "--add" in options:
        assert len(result) == len(sites) + int(options["--add"])
    if not source.endswith(".csv"):
        if job == "regions":
            points = gg.read_points(source)
            inside = gpd.sjoin(as_geodataframe(pd.DataFrame(points[["lon", "lat"]])), result)
            assert np.bincount(inside.index_right).tolist() == result.n_points.tolist()
    elif "--spread" not in options:  # Spread people are counted by area.
        rows = check_counts(result, source)
        if share := options.get("--target") or options.get("--share"):
            found = 100 * rows.population.sum() / pd.read_csv(source).population.sum()
            assert 0 <= found - float(share.rstrip("%")) < 2
        if "--costs" in options and "--sites" in options:
            pairs = rows.assign(from_id=rows["id"], to_id=rows["id_right"])
            costs = pairs.merge(pd.read_csv(options["--costs"])).groupby("index_right").travel_time
            assert costs.max().tolist() == result.max_cost.tolist()
        if job == "coverage" and options.get("--range", "").endswith("km"):
            metres = metres_between(rows.lon, rows.lat, rows.station_lon, rows.station_lat)
            assert metres.max() <= 1000 * float(options["--range"].removesuffix("km")) + 0.01


def test_the_commands_of_the_manual(checkout):
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    commands = re.findall(r"^geogrid (\w+ data/.*)", text, re.M)
    assert len(commands) >= 10
    for command in commands:
        words = shlex.split(command, comments=True)
        options = {name: value for name, value in pairwise(words) if name.startswith("-")}
        if "-o" in options:  # A GeoPackage would keep the layers of an earlier command.
            (checkout / options["-o"]).unlink(missing_ok=True)
        outcome = CliRunner().invoke(app, words + ["--overwrite"] * (words[0] != "info"))
        assert outcome.exit_code == 0, command
        for name in options.keys() & {"--map", "--curve", "--report", "--stays", "--presence"}:
            assert (checkout / options[name]).stat().st_size > 100, command
        if "-o" in options:
            print(command)  # Shown if a check fails.
            check_request(words[0], words[1], options, read_back(checkout / options["-o"]))


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    wanted = project["dependencies"] + [
        name for extra in extras if extra not in ("dev", "bench") for name in extras[extra]
    ]
    declared = {word.replace("-", "_") for name in wanted for word in re.findall(r"[\w-]+", name)}
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "geogrid").rglob("*.py"))
    imported = set(re.findall(r"^ *(?:from (?=\S+ import)|import )(\w+)", source, re.M))
    assert imported - sys.stdlib_module_names - declared == set()


def test_the_layers_of_the_manual_are_the_linters():
    tool = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]
    page = (ROOT / "docs" / "structure.md").read_text(encoding="utf-8").split("##")[0]
    rows = re.findall(r"^\| `(.*?)` \|", page, re.M)
    assert [row.replace("`, `", " | ") for row in rows] == tool["importlinter"]["contracts"][0][
        "layers"
    ]


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", DATA / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
