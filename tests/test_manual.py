"""The notebooks, and the Python examples of the manual, run as written."""

import re
import shlex
import shutil
import sys
import tomllib

import nbformat
import pytest
from nbclient import NotebookClient
from typer.testing import CliRunner

from geogrid.cli import app
from tests.checks import DATA, ROOT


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
    assert (checkout / "zones.gpkg").exists()


def test_the_commands_of_the_manual(checkout):
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    commands = re.findall(r"^geogrid (\w+ data/.*)", text, re.M)
    assert len(commands) >= 10
    for command in commands:
        words = shlex.split(command, comments=True)
        outcome = CliRunner().invoke(app, words + ["--overwrite"] * (words[0] != "info"))
        assert outcome.exit_code == 0, command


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
