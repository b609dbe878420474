import io
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest

from data import simulate
from tests.checks import assert_same, assert_truthful, at
from tests.readers.week import week


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr("geogrid.readers.formats.parquet.ROWS_PER_PIECE", 3000)
    monkeypatch.setattr("geogrid.readers.formats.delimited.BYTES_PER_PIECE", 150_000)


def result_of(outcome):
    return gpd.read_file(io.BytesIO(outcome.stdout_bytes))


@pytest.mark.parametrize("name", ["in.csv", "in.parquet"])
@pytest.mark.parametrize("job", [["regions"], ["cells", "--cell-size", "300m"], ["habits"]])
def test_the_same_as_in_memory(run, small_pieces, name, job):
    fixes = simulate.commuters(12, days=6, every=600)[0].sort_values("tracked_at")
    fixes.to_parquet("in.parquet", row_group_size=1000)
    Path("in.csv").write_text("A title\n" + fixes.to_csv(sep=";", decimal=",", index=False))
    suffix = Path(name).suffix
    whole, parts = (
        run(*job, name, "--labels", f"{i}{suffix}", *more)
        for i, more in enumerate([[], ["--dask"]])
    )
    assert_same(result_of(whole), result_of(parts))
    assert f"Read {len(fixes):,} points" in parts.stderr
    labels = [
        (pd.read_csv if suffix == ".csv" else pd.read_parquet)(f"{i}{suffix}") for i in (0, 1)
    ]
    assert sorted(labels[0].iloc[:, -1]) == sorted(labels[1].iloc[:, -1])


def test_zones_from_a_folder_with_labels_in_order(run, small_pieces):
    points = at(simulate.city(9000), population=range(9000))
    points.loc[5000, "lat"] = None
    Path("in").mkdir()
    for i in range(3):
        points[3000 * i : 3000 * (i + 1)].to_csv(f"in/{i}.csv", index=False)
    outcome = run("zones", "in", "--zones", 5, "--dask", "--labels", "l.parquet", "--map", "z.html")
    assert "Skipped 1 row: no position" in outcome.stderr
    labels = pd.read_parquet("l.parquet")
    assert labels.population.tolist() == points.dropna().population.tolist()
    assert_truthful(result_of(outcome), labels, labels.population)


def test_what_cannot_be_done_in_partitions(run):
    Path("a.geojson").write_text("{}")
    Path("a.csv").write_text("lon,lat,pop\n1,2,-3\n")
    assert "Parquet and CSV" in run("regions", "a.geojson", "--dask", code=2).stderr
    assert (
        ".csv, .parquet or .xlsx"
        in run("regions", "a.csv", "--dask", "--labels", "l.gpkg", code=2).stderr
    )
    assert "'-3' in line 2" in run("regions", "a.csv", "--dask", code=2).stderr.replace(
        "-3.0", "-3"
    )


@pytest.mark.parametrize("dask", [[], ["--dask"]])
@pytest.mark.parametrize("name", ["a.csv", "z.csv"])
def test_a_file_of_midnights_does_not_stop_its_folder(run, dask, name):
    Path("in").mkdir()
    times = pd.date_range("2024-06-03 08:00", periods=8, freq="10min", tz="UTC")
    midnights = at(
        [[9e3, 0], [0, 9e3], [9e3, 9e3]], time=pd.date_range("2024-07-01", periods=3, tz="UTC")
    )
    midnights.to_csv(f"in/{name}", index=False)
    assert "no time of day" in run("habits", "in", *dask, code=2).stderr
    at([[0, 0]] * 4 + [[2000, 0]] * 4, time=times).to_csv("in/trace.csv", index=False)
    Path("in/notes.txt").write_text("These are the traces.")
    outcome = run("habits", "in", *dask)
    assert result_of(outcome).hours.tolist() == [0.5, 0.5]
    assert "1 stray file: notes.txt" in outcome.stderr


def both_ways(run, *words, code=0):
    whole, parts = run(*words, code=code), run(*words, "--dask", code=code)
    if code == 0:
        assert_same(result_of(whole), result_of(parts))
    return whole, parts


@pytest.fixture
def month(small_pieces):
    """A trace of several pieces, of which the first has no day above the twelfth."""
    return pd.concat([week(f"2024-05-{day:02}") for day in (2, 9, 16)]).assign(note="x" * 90)


@pytest.mark.parametrize("spelling", ["%d/%m/%Y %H:%MZ", "%m.%d.%Y %H:%MZ"])
def test_the_date_order_is_settled_for_the_whole_file(run, month, spelling):
    month.assign(time=month.time.dt.strftime(spelling)).to_csv("a.csv", index=False)
    assert result_of(both_ways(run, "habits", "a.csv")[1]).first_visit[0] == month.time.min()


def test_mixed_date_orders_are_refused(run, month):
    early = month.time < "2024-05-16"
    days = month.time.dt.strftime("%d/%m/%Y %H:%MZ").where(
        early, month.time.dt.strftime("%m/%d/%Y %H:%MZ")
    )
    month.assign(time=days, note="x" * 400).to_csv("a.csv", index=False)
    for outcome in both_ways(run, "habits", "a.csv", code=2):
        assert "Rows have different orders: make them alike" in outcome.stderr


def test_the_decimal_mark_is_settled_for_the_whole_file(run, month):
    counts = ["1.250"] * (len(month) - 1) + ["1.234.567"]
    month.assign(population=counts).to_csv("a.csv", sep=";", index=False)
    cells = result_of(both_ways(run, "cells", "a.csv", "--cell-size", "9km")[1])
    assert cells.weight.sum() == 1250 * (len(month) - 1) + 1_234_567


def test_an_inch_mark_is_no_quote(run, month):
    Path("a.csv").write_text(month.to_csv(index=False).replace("x" * 90, '5" pipe', 1))
    assert f"Read {len(month):,} points" in both_ways(run, "habits", "a.csv")[1].stderr


def test_a_folder_partitioned_by_person(run):
    rows = pd.concat([week().assign(user_id=7), week(east=0.1).assign(user_id=10)])
    rows.to_parquet("fixes", partition_cols=["user_id"])
    Path("fixes/_metadata").write_bytes(b"PAR1")
    assert result_of(both_ways(run, "habits", "fixes")[1]).user_id.tolist() == [7, 7, 10, 10]


def test_files_with_a_zone_and_without(run):
    Path("in").mkdir()
    week().to_csv("in/a.csv", index=False)
    week("2024-06-03").assign(time=lambda rows: rows.time.dt.tz_localize(None)).to_csv(
        "in/b.csv", index=False
    )
    for outcome in both_ways(run, "habits", "in", code=2):
        assert "--input-timezone" in outcome.stderr
