"""Placeholder positions, and the input's own fields of quality."""

import numpy as np
import pandas as pd
import pytest

import geogrid as gg
from tests.checks import assert_truthful, at, notes
from tests.readers.text.test_tables import saved
from tests.readers.week import HOME, HOUR, WEEK, assert_the_week, skipped, week

pytestmark = pytest.mark.filterwarnings("ignore::geogrid.GeogridWarning")
NIGHT = HOUR.between(1, 4)
DISPLACED = WEEK.assign(lon=WEEK.lon + 0.03 * NIGHT)


def test_zero_zero_is_no_position_in_any_job():
    rows = WEEK.assign(lon=WEEK.lon.mask(NIGHT, 0), lat=WEEK.lat.mask(NIGHT, 0))
    assert skipped(assert_the_week(rows)) == NIGHT.sum()
    zones = gg.make_zones(rows, n_zones=2)
    for result in (zones, gg.find_regions(rows), gg.grid_cells(rows, cell_size="1km")):
        assert result.total_bounds[0] > 11
    assert (gg.assign(rows, zones) == -1).tolist() == NIGHT.tolist()
    assert len(gg.read_points(pd.DataFrame({"lon": [0, 0, 9], "lat": [0, 51, 0]}))) == 2


@pytest.mark.parametrize(
    ("column", "good", "bad", "role"),
    [
        ("accuracy", 9, 2200, "accuracy"),
        ("accuracyMm", 9000, 2_200_000, "accuracy"),
        ("Horizontal Accuracy (m)", None, 1414.0, "accuracy"),
        ("visible", "true", "false", "outlier"),
        ("manually-marked-outlier", None, "TRUE", "outlier"),
        ("valid", 1, 0, "outlier"),
    ],
)
def test_bad_fixes_are_left_out_and_counted(tmp_path, column, good, bad, role):
    rows = DISPLACED.assign(**{column: np.where(NIGHT, bad, good)})
    path = saved(tmp_path, rows.to_csv(index=False))
    assert skipped(assert_the_week(path)) == NIGHT.sum()
    assert_the_week(gg.read_points(path))
    assert gg.assign(DISPLACED[NIGHT], gg.find_regions(path)).max() == -1
    off = gg.read_points(path, columns=f"{role}=none")
    assert len(off) == len(rows)
    assert len(gg.find_stays(path, columns=f"{role}=none")) > 11


def test_quality_fields_can_be_named():
    assert_the_week(DISPLACED.assign(err=NIGHT * 900), columns="accuracy=err")
    assert_the_week(DISPLACED.assign(junk=NIGHT), columns="outlier=junk")


def test_accuracy_is_judged_by_the_radius_and_a_flag_needs_times():
    assert skipped(gg.find_stays(DISPLACED.assign(accuracy=NIGHT * 900), radius=300)) == 0
    assert_the_week(WEEK.assign(accuracy=2000))
    assert len(gg.read_points(at([[0, 0], [9, 9]], visible=[True, False], day_pop=1))) == 2


def test_the_device_that_travels_speaks_for_the_person():
    tablet = WEEK.assign(lon=HOME[0], lat=HOME[1], time=WEEK.time + pd.Timedelta("4min"))
    rows = pd.concat([tablet, tablet, WEEK], keys=["a", "a", "b"], names=["device"])
    rows = rows.reset_index(0).assign(user="anna")
    stays = assert_the_week(rows)
    assert skipped(stays) == 2 * len(WEEK) and "device that travels less" in notes(stays)
    assert len(gg.find_stays(rows, columns="device=none")) != 11


def test_a_later_phone_is_kept():
    rows = pd.concat([WEEK.assign(deviceTag=1), week("2024-05-13").assign(deviceTag=2)])
    assert (
        gg.find_stays(rows).n_points.tolist()
        == gg.find_stays(rows, columns="device=none").n_points.tolist()
    )


def test_far_rows_are_named_with_the_box_that_leaves_them_out():
    xy = np.random.default_rng(0).normal(0, 3000, (1500, 2))
    for origin in ((10, 50), (180, -17)):
        assert "Far from" not in notes(gg.make_zones(at(xy, origin), n_zones=3))
        points = at(np.vstack([xy[3:], [[600_000, 0]] * 3]), origin)
        said = notes(gg.make_zones(points, n_zones=3))
        assert f"3 rows (3 at {points.lat[1499]:.4f}, {points.lon[1499]:.4f})" in said
        zones = gg.make_zones(points, n_zones=3, bbox=said.split("bbox='")[1].split("'")[0])
        assert zones.population.tolist() == [499] * 3


def test_a_census_grid_with_suppressed_cells(tmp_path):
    x, y = np.indices((10, 10)).reshape(2, -1) * 100 + [[4_550_050], [3_270_050]]
    rows = pd.DataFrame({"x_mp_100m": x, "y_mp_100m": y, "Einwohner": [7, -1] * 50})
    zones = gg.make_zones(saved(tmp_path, rows.to_csv(sep=";", index=False)), crs=3035, n_zones=2)
    assert (zones.population.sum(), skipped(zones)) == (350, 50)
    rows.loc[4, "Einwohner"] = -9
    with pytest.raises(gg.InputError, match="'-9' in row 4"):
        gg.make_zones(rows, crs=3035, n_zones=2)


@pytest.mark.parametrize("turn", [0, 0.3])
def test_points_on_a_lattice_are_not_one_person_each(turn):
    z = (np.indices((60, 60)).reshape(2, -1).T @ [30, 30j]) * np.exp(1j * turn)
    cells = at(np.column_stack([z.real, z.imag]), general_2020=2.5).sample(frac=0.6, random_state=0)
    with pytest.raises(gg.InputError, match=r"regular grid.*weight='general_2020'"):
        gg.make_zones(cells, n_zones=2)
    assert gg.make_zones(cells, n_zones=2, weight="general_2020").population.sum() == 5400
    assert_truthful(gg.make_zones(cells, n_zones=2, weight="none"), cells)
