"""The notebooks, and the Python examples of the manual, run as written."""

import re

import nbformat
import pytest
from nbclient import NotebookClient

from tests.checks import DATA, ROOT


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(DATA)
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
        "geogrid.features" in output.get("data", {}).get("text/html", "") for output in outputs
    )
    assert (checkout / "notebooks" / "output" / product).exists()


def test_the_readme(checkout):
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.S
    )
    exec(example, {})
    assert (checkout / "zones.gpkg").exists()


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", DATA / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
