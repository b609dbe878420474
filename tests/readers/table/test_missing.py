"""A publisher's codes for no value."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import geogrid as gg
from tests.checks import at
from tests.readers.formats.test_elsewhere import raster

pytestmark = pytest.mark.filterwarnings("ignore::geogrid.GeogridWarning")
PLACES = at(np.random.default_rng(0).normal(0, 900, (6, 2)))


def people(source, **options):
    return gg.make_zones(source, n_zones=1, **options).population.sum()


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".gpkg", ".geojson", ".xlsx"])
@pytest.mark.parametrize(
    ("codes", "missing"),
    [
        ([-99997, -99997], -99997),
        ([-99997.0, -99995.0], "-99997, -99995"),
        ([99999, 99999], [99999]),
        (["X", "*"], "X,*"),
        ([None, None], "NA"),
    ],
)
def test_codes_in_any_table(tmp_path, suffix, codes, missing):
    rows = PLACES.assign(n=[5, codes[0], 7, 11, codes[1], 13])
    rows, path = rows.astype({"n": str} if "X" in codes else {}), tmp_path / f"a{suffix}"
    frame = gpd.GeoDataFrame(rows, geometry=gpd.points_from_xy(rows.lon, rows.lat), crs=4326)
    writers = {".csv": rows.to_csv, ".parquet": rows.to_parquet, ".xlsx": rows.to_excel}
    writers.get(suffix, frame.to_file)(path)
    zones = gg.make_zones(path, n_zones=1, weight="n", missing=missing)
    assert zones.population.sum() == 36
    assert zones.attrs["geogrid"]["skipped"] == {"n is suppressed": 2}
    assert people(gg.read_points(path, missing=missing), weight="n") == 36


@pytest.mark.parametrize("code", ["−99997", "-99 997", "-99.997", "-99997,0"])
def test_a_code_is_a_number_however_it_is_written(tmp_path, code):
    (path := tmp_path / "a.csv").write_text(
        f"lon;lat;pop\n1,5;2,5;{code}\n\uff11,6;2,6;7\n", "utf-8"
    )
    assert people(path, missing=-99997) == 7


def test_an_id_or_one_coordinate_may_equal_a_code():
    rows = pd.DataFrame({"lon": [-9, -9, 1], "lat": [38, -9, 2], "user": -9, "age": [-9, 1, 2]})
    before, points = rows.copy(), gg.read_points(rows, missing=-9)
    assert (points.lat.tolist(), points.user_id.tolist()) == ([38, 2], [-9, -9])
    assert points.age.isna().tolist() == [True, False]
    pd.testing.assert_frame_equal(rows, before)


@pytest.mark.parametrize(("code", "dtype"), [(-3.4e38, "float32"), (-200, "int16"), (255, "uint8")])
def test_codes_in_a_raster(tmp_path, code, dtype):
    path = raster(tmp_path / "a.tif", [[1, code], [3, 99]], dtype=dtype)
    assert people(path, missing=[code, 99]) == 4


@pytest.mark.parametrize("values", [[-1.5, -20, -3, -47, -5, 6], ["low", "high"] * 3])
def test_real_values_are_not_offered_as_codes(values):
    with pytest.raises(gg.InputError, match=r"from zero up in every row\.$"):
        people(PLACES.assign(change=values), weight="change")


def test_a_dutch_grid(real):
    path = real / "cases/cbs.geojson"
    with pytest.raises(gg.InputError, match="missing='-99997'"):
        people(path, weight="aantal_inwoners")
    assert people(path, weight="aantal_inwoners", missing="-99997") == pytest.approx(9480)


@pytest.mark.parametrize(
    ("values", "advice", "total"),
    [
        ([5, -99997, 7, 11, -99995, 13], "-99995,-99997", 36),
        ([5, -99, 7, 11, -99, 13], "-99", 36),
        ([-5, -99997, 7, -111, 0, 13], "-99997", -96),
        (["5", "X", "7", "11", "X", "13"], "X", 36),
        ([-5, -99, -99, -1111, -800, 13], None, -2101),
        ([5, -99, 7, 11, 0, 13], None, -63),
    ],
)
def test_codes_are_not_added_up_but_losses_are(values, advice, total):
    rows = PLACES.assign(n=values)
    if advice:
        with pytest.raises(gg.InputError, match=f"missing='{advice}'"):
            gg.make_zones(rows, n_zones=1, sum="n")
    zones = gg.make_zones(rows, n_zones=1, sum="n", missing=advice)
    assert zones.filter(regex="^(sum_)?n$").sum().item() == total
