"""Each reading option, on each format, changes the result or is refused."""

import gzip
import shutil

import geopandas as gpd
import pandas as pd
import pytest

import geogrid as gg
from geogrid.dataset.inputs import Input
from geogrid.options.shared import ReadOptions
from geogrid.readers.formats import by_suffix
from tests.readers.formats.test_elsewhere import raster
from tests.readers.formats.test_nmea import LOGS
from tests.readers.samples import FILES, FIXES
from tests.readers.test_together import write
from tests.readers.week import WEEK

pytestmark = pytest.mark.filterwarnings("ignore::geogrid.GeogridWarning")

ROWS = pd.DataFrame(FIXES, columns=["lon", "lat", "time"]).assign(name="Pää")
FRAME = gpd.GeoDataFrame(
    ROWS.astype({"time": str}), geometry=gpd.points_from_xy(ROWS.lon, ROWS.lat), crs=4326
)
FRAME = FRAME.drop(columns=["lon", "lat"])
# None of these values agrees with what the files say.
OPTIONS = [
    {"crs": 4267},
    {"columns": "time=none"},
    {"columns": "lon=name"},
    {"columns": "wkt=name"},
    {"bbox": (-122.0815, 37, -122, 38)},
    {"layer": "other"},
    {"encoding": "cp500"},
    {"decimal": ","},
    {"date_order": "mdy"},
    {"input_timezone": "America/Denver"},
    {"input_timezone": "local"},
]
WRITERS = {
    **dict.fromkeys(["a.gpkg", "a.shp", "a.fgb", "a.geojson"], FRAME.to_file),
    "a.parquet": ROWS.to_parquet,
    "a.geoparquet": FRAME.to_parquet,
    "a.xlsx": ROWS.astype({"time": str}).to_excel,
    "a.tif": raster,
    "a.nmea": lambda path: path.write_text(LOGS["RMC"]),
    "epoch.csv": ROWS.assign(time=ROWS.time.dt.as_unit("s").astype(int)).to_csv,
    "a.csv.gz": lambda path: path.write_bytes(gzip.compress(FILES["table.csv"])),
}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = write(
        tmp_path_factory.mktemp("formats"),
        FILES | {f"in/{i}.csv": FILES["table.csv"] for i in (1, 2)},
    )
    for name, writer in WRITERS.items():
        writer(folder / name)
    shutil.make_archive(folder / "a", "zip", folder / "in")
    return {path.name: path for path in folder.iterdir()} | {
        "DataFrame": ROWS,
        "GeoDataFrame": FRAME,
    }


def outcome(source, **options):
    try:
        points = gg.read_points(source, **options)
    except gg.InputError:
        return "refused"
    return points.crs, points.to_wkb().to_csv()


@pytest.mark.parametrize("name", [*FILES, *WRITERS, "in", "a.zip", "DataFrame", "GeoDataFrame"])
def test_no_option_is_ignored(sources, name):
    plain = outcome(sources[name])
    assert plain != "refused"
    assert [one for one in OPTIONS if outcome(sources[name], **one) == plain] == []


def test_all_formats_and_options_are_tried(sources):
    tried = {by_suffix().get(f".{name.rpartition('.')[2]}") for name in sources}
    assert tried >= set(by_suffix().values())
    # A code that does not occur agrees with the file, so missing= is tried where it does occur.
    assert {name for one in OPTIONS for name in one} | {"missing"} == set(ReadOptions.declared)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("epoch.csv", {"input_timezone": "UTC"}),
        ("table.csv", {"date_order": "ymd", "decimal": ".", "encoding": "utf-8", "crs": 4326}),
        ("a.parquet", {"decimal": ".", "encoding": "UTF8", "layer": "a"}),
        ("a.geojson", {"layer": "a", "missing": -99}),
        ("marks.kml", {"layer": "marks"}),
        ("Timeline.json", {"input_timezone": "Asia/Tokyo"}),
    ],
)
def test_an_option_may_agree_with_the_file(sources, name, options):
    assert outcome(sources[name], **options) == outcome(sources[name])


@pytest.mark.parametrize("dask", [False, True])
def test_an_option_may_apply_to_some_files_only(tmp_path, dask):
    local = ROWS.assign(time=ROWS.time.dt.tz_convert("Asia/Tokyo").dt.strftime("%d/%m/%Y %H:%M"))
    options = {"input_timezone": "Asia/Tokyo", "date_order": "dmy"}

    def fixes():
        return gg.grid_cells(
            Input(tmp_path, options | {"hours": "0-1"}, dask=dask), cell_size="9km"
        )

    ROWS.to_csv(tmp_path / "a.csv")
    with pytest.raises(gg.InputError, match="has no effect"):
        fixes()
    local.to_csv(tmp_path / "b.csv")
    assert fixes().n_points.sum() == 6


def test_the_same_options_may_be_passed_along_a_chain(tmp_path):
    local = WEEK.time.dt.tz_convert("Europe/Berlin").dt.strftime("%d/%m/%Y %H:%M")
    path = tmp_path / "a.csv"
    WEEK.assign(time=local).to_csv(path, sep=";", decimal=",", index=False)
    options = {"input_timezone": "Europe/Berlin", "date_order": "dmy", "decimal": ","}
    options |= {"encoding": "cp1252", "layer": "a"}
    stays, expected = gg.find_stays(gg.read_points(path, **options), **options), gg.find_stays(WEEK)
    assert stays.started_at.tolist() == expected.started_at.tolist()
    areas = gg.grid_cells(WEEK, cell_size="9km")
    assert gg.presence(stays, areas, **options).equals(gg.presence(expected, areas))


def test_the_layers_of_kml_are_its_folders(tmp_path):
    mark = "<Placemark><Point><coordinates>{},2</coordinates></Point></Placemark>"
    folder = "<Folder><name>{}</name>" + mark + "</Folder>"
    write(tmp_path, {"a.kml": f"<kml>{folder.format('one', 1)}{folder.format('two', 5)}</kml>"})
    assert gg.read_points(tmp_path / "a.kml", layer="two").geometry.x.tolist() == [5]
