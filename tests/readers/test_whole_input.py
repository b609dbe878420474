"""What only all the files together show, in memory and on Dask alike."""

import gzip
import shutil

import numpy as np
import pandas as pd
import pytest

import geogrid as gg
from geogrid.dataset.inputs import Input
from tests.checks import at, notes
from tests.readers.test_together import write
from tests.readers.week import WEEK, week

EVENTS = at(np.random.default_rng(0).normal(0, 900, (40, 2)))
CRIMES, OUTCOMES = EVENTS.assign(type="theft", context=""), EVENTS[:25].assign(outcome="closed")
BOTH = pytest.mark.parametrize("dask", [False, True])


def tables(folder, frames):
    return write(folder, {name: rows.to_csv(index=False) for name, rows in frames.items()})


def counted(source, dask=False, **options):
    return gg.grid_cells(Input(source, options, dask=dask), cell_size="50km").n_points.sum()


@BOTH
@pytest.mark.parametrize("other", [OUTCOMES, EVENTS[:25]])
def test_files_with_different_columns(tmp_path, other, dask):
    kinds = {"street": CRIMES, "outcomes": other}
    folder = tables(tmp_path / "a", {f"{m}/{m}-{k}.csv": kinds[k] for m in (1, 2) for k in kinds})
    source = folder if dask else shutil.make_archive(tmp_path / "a", "zip", folder)
    with pytest.raises(gg.InputError, match=r"different columns.*layer='\*-street.csv'"):
        counted(source, dask)
    layers = {"*-street.csv": 80, "2-OUTCOMES": 25, "1-street.csv": 40, "*": 130}
    assert {layer: counted(source, dask, layer=layer) for layer in layers} == layers
    with pytest.raises(gg.InputError, match="no layer or file 'crimes', only: 1-outcomes"):
        counted(source, dask, layer="crimes")


def test_traces_and_files_that_are_named_one_by_one_are_pooled_with_a_note(tmp_path):
    tables(tmp_path / "a", {"phone.csv": WEEK.assign(battery=1), "watch.csv": WEEK.assign(pulse=2)})
    tables(tmp_path / "b", {"x.csv": CRIMES, "y.csv": OUTCOMES})
    for source, n in ((tmp_path / "a", 2 * len(WEEK)), ([*tmp_path.glob("b/*")], 65)):
        points = gg.read_points(source)
        assert len(points) == n and "different columns" in notes(points)


@BOTH
@pytest.mark.parametrize(
    "frames",
    [
        {"old.csv": EVENTS, "new.csv": EVENTS.reset_index().rename(columns={"index": ""})},
        {"north.csv": CRIMES, "south.csv": CRIMES.assign(beat=3)},
        {"2022.csv": CRIMES, "2023.csv": CRIMES.rename(columns={"type": "kind"})},
    ],
)
def test_tables_of_one_kind_are_pooled(tmp_path, frames, dask):
    assert counted(tables(tmp_path, frames), dask) == 80


@pytest.mark.parametrize(
    ("names", "first"), [(("north", "south"), "*"), (("03-street", "03-outcomes"), "03-street.csv")]
)
def test_choosing_is_advised_first_only_for_tables_of_one_period(tmp_path, names, first):
    tables(tmp_path, {f"{name}.csv": rows for name, rows in zip(names, (CRIMES, OUTCOMES))})
    with pytest.raises(gg.InputError) as raised:
        counted(tmp_path)
    assert str(raised.value).split("layer=")[1].startswith(repr(first))


def test_a_zip_of_crimes_and_outcomes(real):
    with pytest.raises(gg.InputError, match="different columns"):
        counted(real / "cases/police.zip")
    assert counted(real / "cases/police.zip", layer="*street.csv") == 300


@BOTH
@pytest.mark.parametrize(
    ("names", "people"),
    [
        (["anna/track.csv", "ben/track.csv"], ["anna/track", "ben/track"]),
        (["a/gps/1.csv", "b/gps/1.csv"], ["a/gps/1", "b/gps/1"]),
        (["x/anna.csv", "y/ben.csv"], ["anna", "ben"]),
    ],
)
def test_each_file_is_a_person(tmp_path, names, people, dask):
    tables(tmp_path, dict(zip(names, (WEEK, week(east=1)))))
    for source in (tmp_path, [tmp_path / name for name in names]):
        stays = gg.find_stays(Input(source, {"columns": "user=file"}, dask=dask))
        assert stays.user_id.tolist() == [people[0]] * 11 + [people[1]] * 11


def test_each_packed_file_is_a_person(tmp_path):
    packed = gzip.compress(WEEK.to_csv(index=False).encode())
    write(tmp_path, {"anna/track.csv.gz": packed, "ben/track.csv.gz": packed})
    points = gg.read_points(tmp_path, columns="user=file")
    assert points.user_id.unique().tolist() == ["anna/track", "ben/track"]


@BOTH
@pytest.mark.parametrize("name", ["uid", "subject_id", "device_id"])
def test_an_id_that_almost_never_repeats_is_no_person(tmp_path, name, dask):
    rows = EVENTS.assign(**{name: [0, 0, *range(2, 40)]}, time=WEEK.time[:40])
    tables(tmp_path, {"1.csv": rows[:15], "2.csv": rows[15:]})
    cells = gg.grid_cells(Input(tmp_path, {}, dask=dask), cell_size="50km")
    assert "user" not in cells.attrs["geogrid"]["columns"] and "never repeat" in notes(cells)
    assert "user_id" not in gg.read_points(tmp_path)
    assert gg.read_points(tmp_path, columns={"user": name}).user_id.nunique() == 39


@BOTH
def test_ids_that_repeat_only_from_file_to_file_are_people(tmp_path, dask):
    tables(tmp_path, {f"{i}.csv": EVENTS.assign(uid=range(40), time=WEEK.time[i]) for i in (1, 2)})
    cells = gg.grid_cells(Input(tmp_path, {}, dask=dask), cell_size="50km")
    assert cells.attrs["geogrid"]["columns"]["user"] == "uid"


def test_people_with_one_visit_each_stay_apart():
    times = {"start_time": WEEK.time[0], "end_time": WEEK.time[0] + pd.Timedelta("2h")}
    assert gg.find_stays(EVENTS.assign(uid=range(40), **times)).hours.tolist() == [2] * 40
