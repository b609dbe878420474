"""One opened input that serves several jobs."""

import json
from pathlib import Path

import pandas as pd
import pytest

import geogrid as gg
from data import simulate
from tests.checks import at


@pytest.mark.parametrize("dask", [[], ["--dask"]])
def test_flows_with_presence_count_skipped_rows_once(run, dask):
    town = simulate.town(3, days=2)
    gg.write(gg.grid_cells(town, cell_size="1km"), "cells.gpkg")
    town.loc[:2, "tracked_at"] = pd.NaT
    town.to_parquet("town.parquet")
    files = ["-o", "f.gpkg", "--presence", "p.csv", "--summary", "s.json"]
    said = run("flows", "town.parquet", "--areas", "cells.gpkg", *files, *dask).stderr
    assert "Skipped 3 rows" in said and "hours of stays are in the areas" in said
    assert json.loads(Path("s.json").read_text())["skipped"] == {"no time": 3}


def test_a_curve_adds_nothing_to_the_summary_of_its_plan(run):
    at([[0, 0], [5000, 0], [9000, 0]]).to_csv("people.csv", index=False)
    at([[0, 0]]).reindex(range(4)).assign(name="a").to_csv("sites.csv", index=False)
    words = ["coverage", "people.csv", "--sites", "sites.csv", "--range", "1km", "--add", 1]
    alone, both = (
        run(*words, *more).stderr.partition("Read")[2] for more in ([], ["--curve", "c.csv"])
    )
    assert "Skipped 3 rows" in alone and both == alone + "Wrote c.csv.\n"
