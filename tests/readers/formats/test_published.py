"""Files in the shapes that apps, loggers and statistical offices publish."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely

import geogrid as gg
from tests.checks import ground_km2
from tests.readers.formats.test_formats import assert_is_the_track
from tests.readers.formats.test_json import visits
from tests.readers.samples import FILES, KML
from tests.readers.text.test_tables import saved
from tests.readers.week import EPOCH, WEEK, assert_the_week, week

pytestmark = pytest.mark.filterwarnings("ignore::geogrid.GeogridWarning")
GPX = FILES["track.gpx"].decode()
DECLARED = '<?xml version="1.0" encoding="{}"?>' + GPX


def test_files_with_no_header(tmp_path):
    for folder in ("taxis", "cabs"):
        (tmp_path / folder).mkdir()
    for i in (1, 2):
        rows = week(east=0.1 * (i - 1))
        taxi = rows.assign(user=i, time=rows.time.dt.tz_localize(None))[
            ["user", "time", "lon", "lat"]
        ]
        taxi.to_csv(tmp_path / "taxis" / f"{i}.txt", header=False, index=False)
        cab = rows.assign(fare=0, time=EPOCH)[["lat", "lon", "fare", "time"]][::-1]
        cab.to_csv(tmp_path / "cabs" / f"cab_{i}.txt", sep=" ", header=False, index=False)
    assert_the_week(tmp_path / "taxis", 2, columns="user,time,lon,lat", input_timezone="UTC")
    assert_the_week(tmp_path / "cabs", 2, columns="lat,lon,fare,time,user=file")


@pytest.mark.parametrize("row", ["600000 200000", "67.00 24.86", "60.17 24.94"])
def test_two_bare_columns_are_not_from_joensuu_unless_they_lie_there(tmp_path, row):
    with pytest.raises(gg.InputError, match="columns="):
        gg.read_points(saved(tmp_path, row, "points.txt"))
    assert gg.read_points(saved(tmp_path, row, "Mopsi.txt")).geometry.y[0] >= 60


@pytest.mark.parametrize(
    "content",
    [
        "\n  " + DECLARED.format("UTF-8"),
        ("\n" + DECLARED.format("UTF-16")).encode("utf-16"),
        DECLARED.format("UTF-8").encode("utf-16"),
        DECLARED.format("utf-16"),
        DECLARED.format("Shift_JIS").replace("<trk>", "<trk><name>東京</name>").encode("shift_jis"),
        GPX.replace("<gpx ", '<gpx xmlns:gml="http://www.opengis.net/gml" '),
        GPX.replace(
            "</trkpt>", "<extensions><undeclared:hr>90</undeclared:hr></extensions></trkpt>"
        ),
    ],
    ids=range(7),
)
def test_gpx_as_devices_write_it(tmp_path, content):
    assert_is_the_track(gg.read_points(saved(tmp_path, content, "a.gpx")))


def test_kml_of_visits_and_journeys_with_times_on_folders(tmp_path):
    span = "<Folder><TimeSpan><begin>{}</begin><end>{}</end></TimeSpan>"
    span += "<Placemark>{}</Placemark></Folder>"
    stays, marks = visits(), []
    for (place, start, end), (onward, arrival, _) in zip(stays, [*stays[1:], (None,) * 3]):
        marks.append(
            span.format(
                start, end, "<Point><coordinates>{},{}</coordinates></Point>".format(*place)
            )
        )
        if onward:
            way = " ".join(f"{x},{y},0" for x, y in np.linspace(place, onward, 12))
            marks.append(
                span.format(
                    end, arrival, f"<LineString><coordinates>{way}</coordinates></LineString>"
                )
            )
    assert_the_week(saved(tmp_path, KML.format("".join(marks)), "a.kml"))


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def test_packed_files_within_a_packed_file_share_its_limit(tmp_path, monkeypatch):
    padded = gzip.compress(GPX.encode() + b" " * 3000)
    files = {"activities.csv": "Id,Filename\n1,a\n", "a/1.gpx": GPX, "a/2.gpx.gz": padded}
    path = saved(tmp_path, zipped(files | {"b.zip": zipped({"3.gpx.gz": padded})}), "export.zip")
    assert len(gg.read_points(path)) == 9
    for module in ("packed", "guards"):
        monkeypatch.setattr(f"geogrid.readers.{module}.MAX_UNPACKED_BYTES", 6000)
    with pytest.raises(gg.InputError, match="unpacks to more than"):
        gg.read_points(path)
    for _ in range(5):
        padded = gzip.compress(padded)
    with pytest.raises(gg.InputError, match="levels deep"):
        gg.read_points(saved(tmp_path, padded, "a.gpx" + ".gz" * 6))


def raster(path, values, crs=3067, unit=None, size=100, corner=(640_000, 6_945_000)):
    transform = rasterio.Affine(size, 0, corner[0], 0, -size, corner[1])
    with rasterio.open(path, "w", "GTiff", *values.shape, 1, crs, transform, values.dtype) as file:
        file.write(values, 1)
        file.units = [unit or ""]
    return path


def people(path, **options):
    return gg.make_zones(path, n_zones=1, **options).population[0]


@pytest.mark.parametrize(
    ("unit", "total"),
    [("persons/km2", 2000), ("persons km-2", 2000), ("people per hectare", 200_000)],
)
def test_a_raster_of_density(tmp_path, unit, total):
    assert people(raster(tmp_path / "a.tif", np.full((20, 20), 500.0), unit=unit)) == total


def test_density_in_degrees_and_by_name_alone(tmp_path):
    path = raster(tmp_path / "fin_pd_2020.tif", np.full((10, 10), 50.0), 4326, None, 0.01, (25, 65))
    with pytest.raises(gg.InputError, match="per_pixel, per_km2"):
        people(path)
    km2 = ground_km2([shapely.box(25, 64.9, 25.1, 65)])[0]
    assert people(path, weight="per_km2") == pytest.approx(50 * km2, rel=1e-5)
    assert people(path, weight="per_pixel") == 5000


def test_no_data_in_the_files_beside_a_raster(tmp_path):
    values = np.where(np.arange(400).reshape(20, 20) < 100, 9999, 5).astype("int16")
    path = raster(tmp_path / "a.tif", values)
    band = '<PAMRasterBand band="1"><NoDataValue>9999</NoDataValue></PAMRasterBand>'
    saved(tmp_path, f"<PAMDataset>{band}</PAMDataset>", "a.tif.aux.xml")
    assert people(path) == 1500
    path = raster(tmp_path / "b.tif", values)
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False), rasterio.open(path, "r+") as file:
        file.write_mask(values == 5)
    assert (tmp_path / "b.tif.msk").exists()
    assert people(path) == 1500


@pytest.mark.parametrize("kind", ["uint16", "float32"])
def test_a_few_pixels_at_the_types_largest_value(tmp_path, kind):
    values = np.full((50, 50), 5, kind)
    values[3, 7:9] = (np.iinfo if kind == "uint16" else np.finfo)(kind).max
    with pytest.raises(gg.InputError, match=r"2 pixels hold .* row 3, column 7"):
        people(raster(tmp_path / "a.tif", values))


def test_a_parquet_folder_partitioned_by_person(tmp_path):
    rows = pd.concat([WEEK.assign(user_id=7), week(east=0.1).assign(user_id=10)])
    rows.to_parquet(tmp_path / "fixes", partition_cols=["user_id"])
    saved(tmp_path / "fixes", b"PAR1", "_metadata")
    assert set(assert_the_week(tmp_path / "fixes", 2).user_id) == {7, 10}
