import gzip
import json
import os
import shutil
import sys
import threading
import zipfile

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geogrid as gg
from tests.checks import notes, posix
from tests.readers.samples import FILES, FIXES, GPX
from tests.readers.text.test_tables import saved

LON, LAT, TIMES = zip(*FIXES)
TRACK = gpd.GeoDataFrame({"time": TIMES}, geometry=gpd.points_from_xy(LON, LAT), crs=4326)


def assert_is_the_track(points):
    np.testing.assert_allclose(
        points.to_crs(4326).get_coordinates(), TRACK.get_coordinates(), atol=1e-7, rtol=0
    )
    assert points.tracked_at.tolist() == list(TIMES)


@pytest.mark.parametrize("name", FILES)
def test_each_format_plain_gzipped_and_zipped(tmp_path, name):
    assert_is_the_track(gg.read_points(saved(tmp_path, FILES[name], name)))
    assert_is_the_track(gg.read_points(saved(tmp_path, gzip.compress(FILES[name]), f"{name}.gz")))
    with zipfile.ZipFile(
        path := tmp_path / ("a.kmz" if name.endswith("kml") else "a.zip"), "w"
    ) as archive:
        archive.writestr(name, FILES[name])
    assert_is_the_track(gg.read_points(path))


@pytest.mark.parametrize(
    "name", ["a.gpkg", "a.fgb", "a.geojson", "a.shp", "a.parquet", "why?! #1.gpkg"]
)
@pytest.mark.parametrize("crs", [4326, 2227])
def test_gis_files_in_any_crs(tmp_path, name, crs):
    track, plain = TRACK.to_crs(crs).astype({"time": str}), tmp_path / f"a.{name.split('.')[1]}"
    track.to_parquet(plain) if name.endswith("parquet") else track.to_file(plain)
    points = gg.read_points(plain.rename(tmp_path / name))
    assert points.crs.to_epsg() == crs
    assert_is_the_track(points.sort_values("tracked_at"))


def test_layers_of_a_package_and_of_a_zip(tmp_path):
    (folder := tmp_path / "shapes").mkdir()
    for layer, rows in (("all", TRACK), ("first", TRACK[:1])):
        rows.to_file(tmp_path / "a.gpkg", layer=layer)
        rows.astype({"time": str}).to_file(folder / f"{layer}.shp")
    for path in (tmp_path / "a.gpkg", shutil.make_archive(tmp_path / "a", "zip", folder)):
        with pytest.raises(gg.InputError, match=r"several layers: all, first.*layer="):
            gg.read_points(path)
        assert_is_the_track(gg.read_points(path, layer="ALL"))


def test_lines_and_multipoints_count_by_their_vertices_and_keep_their_people():
    shapes = [
        shapely.MultiPoint([(1, 1), (2, 2)]),
        None,
        shapely.LineString([(3, 3, 9), (4, 4, 9), (5, 5, 9)]),
        shapely.Point(),
    ]
    with pytest.warns(gg.GeogridWarning, match="2 rows: no position"):
        points = gg.read_points(
            gpd.GeoDataFrame({"pop": [10, 1, 30, 1]}, geometry=shapes, crs=4326)
        )
    assert points.geometry.x.tolist() == [1, 2, 3, 4, 5]
    assert points["pop"].tolist() == [5, 5, 10, 10, 10]


def test_visits_keep_their_duration(tmp_path):
    visit = {
        "startTime": "2024-06-15T09:00:00.000+02:00",
        "endTime": "2024-06-15T17:30:00.000+02:00",
        "visit": {"topCandidate": {"placeLocation": "geo:48.8,2.3"}},
    }
    stays = gg.find_stays(saved(tmp_path, json.dumps([visit]), "location-history.json"))
    assert stays[["hours", "inferred_hours"]].values.tolist() == [[8.5, 0]]


def test_a_folder_takes_people_from_folders_and_names_its_strays(tmp_path):
    for person, place in (("007", "007/Trajectory/day.plt"), ("13", "13/1705737600000")):
        (tmp_path / place).parent.mkdir(parents=True)
        saved(tmp_path, FILES[place.split("/")[-1]], place)
        saved(
            tmp_path,
            "Start Time\tEnd Time\tMode\n2008/04/02 11:24:21\t2008/04/02 11:50:45\tbus\n",
            f"{person}/labels.txt",
        )
    saved(tmp_path, b"%PDF-1.4", "guide.pdf")
    saved(tmp_path, "These are the traces, of 2 people.", "README")
    with pytest.warns(
        gg.GeogridWarning, match="4 stray files: 007/labels.txt, 13/labels.txt, README, guide.pdf"
    ):
        points = gg.read_points(tmp_path)
    assert points.user_id.tolist() == ["007"] * 3 + ["13"] * 3
    saved(tmp_path, FILES["track.gpx"][:-30], "cut.gpx")
    with pytest.raises(gg.InputError, match=r"cut\.gpx: The file cannot be read"):
        gg.read_points(tmp_path)


def test_several_files_in_several_systems(tmp_path):
    TRACK[:2].to_crs(3857).to_file(tmp_path / "a.gpkg")
    TRACK[2:].to_parquet(tmp_path / "b.parquet")
    points = gg.read_points([tmp_path / "a.gpkg", tmp_path / "b.parquet"])
    assert_is_the_track(points)
    assert "joined in WGS84" in notes(points)
    with pytest.raises(gg.InputError, match="input_timezone="):
        gg.read_points(
            [tmp_path / "a.gpkg", saved(tmp_path, "lon,lat,time\n1,2,2024-01-01 10:00\n")]
        )


@pytest.mark.parametrize(
    "suffix",
    [".csv", ".gpkg", ".shp", ".geojson", ".gpx", ".kml", ".tif", ".fgb", ".parquet", ".vrt", ""],
)
def test_no_input_opens_another_file(tmp_path, suffix):
    TRACK.to_file(tmp_path / "other.gpkg", layer="other")
    link = (
        "<OGRVRTDataSource><OGRVRTLayer"
        f" name='other'><SrcDataSource>{tmp_path}/other.gpkg</SrcDataSource>"
        "</OGRVRTLayer></OGRVRTDataSource>"
    )
    for content in (link, GPX.format("") + link):
        with pytest.raises(gg.InputError):
            gg.read_points(saved(tmp_path, content, f"link{suffix}"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.geojson",
            (
                '{"type": "Point", "coordinates": [1, 2], "crs": {"type": "link", "properties":'
                ' {"href": "other.prj"}}}'
            ),
            "a link",
        ),
        ("a.kml", '<!DOCTYPE kml [<!ENTITY e SYSTEM "other.txt">]><kml>&e;</kml>', "entities"),
        (
            "a.kml",
            "<kml><NetworkLink><Link><href>other.kml</href></Link></NetworkLink></kml>",
            "not followed",
        ),
        ("a.json", "[" * 100_000, "64 levels"),
        ("a.gpx", "<gpx>" + "<a>" * 100_000, "64 levels"),
        ("a.csv", "lon,lat" + ",a" * 20_000, "10,000 columns"),
    ],
    ids=lambda value: value[:12],
)
def test_links_and_limits(tmp_path, name, content, message):
    with pytest.raises(gg.InputError, match=message):
        gg.read_points(saved(tmp_path, content, name))


def test_a_url_is_not_a_file():
    with pytest.raises(gg.InputError, match="opens no connection"):
        gg.read_points("file://points.csv")


def test_limits_on_size(tmp_path, monkeypatch):
    monkeypatch.setattr("geogrid.readers.packed.MAX_UNPACKED_BYTES", 1000)
    monkeypatch.setattr("geogrid.readers.guards.MAX_UNPACKED_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", b"0" * 2000)
    for path in (tmp_path / "a.zip", saved(tmp_path, gzip.compress(b"0" * 2000), "a.csv.gz")):
        with pytest.raises(gg.InputError, match="unpacks to more than"):
            gg.read_points(path)
    monkeypatch.setattr("psutil.virtual_memory", lambda: pd.Series({"available": 100}))
    with pytest.raises(gg.InputError, match=r"too large for memory.*a Dask DataFrame"):
        gg.read_points(saved(tmp_path, "lon,lat\n" + "1.5,2.5\n" * 50_000))


def test_a_part_of_a_vast_raster(tmp_path):
    import rasterio

    options = {"tiled": True, "sparse_ok": True, "blockxsize": 1024, "blockysize": 1024}
    transform = rasterio.Affine(0.001, 0, 0, 0, -0.001, 60)
    with rasterio.open(
        tmp_path / "a.tif",
        "w",
        "GTiff",
        50_000,
        50_000,
        1,
        "EPSG:4326",
        transform,
        "uint8",
        **options,
    ) as file:
        file.write(np.full((2, 2), 5, "uint8"), 1, window=((1000, 1002), (1000, 1002)))
    with pytest.raises(gg.InputError, match=r"1,000,000,000 pixels.*bbox="):
        gg.read_points(tmp_path / "a.tif")
    assert gg.read_points(tmp_path / "a.tif", bbox=(0.9, 58.9, 1.1, 59.1)).population.sum() == 20


def test_a_missing_extra_gives_the_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "fitdecode", None)
    with pytest.raises(gg.InputError, match='pip install "fitdecode>='):
        gg.read_points(saved(tmp_path, FILES["run.fit"], "run.fit"))


def test_a_line_keeps_its_weight_whether_or_not_it_was_read_first():
    line = gpd.GeoDataFrame(
        {"trips": [100]}, geometry=[shapely.LineString([(1, 1), (2, 2), (3, 1), (4, 2)])], crs=4326
    )
    for source in (line, gg.read_points(line)):
        assert gg.make_zones(source, n_zones=2, weight="trips").population.tolist() == [50, 50]


def test_a_zip_loses_no_file_in_silence(tmp_path):
    for year in ("2020", "2021"):
        (tmp_path / "in" / year).mkdir(parents=True)
        TRACK[["geometry"]].to_file(tmp_path / "in" / year / "points.shp")
    saved(tmp_path / "in", FILES["table.csv"], "more.csv")
    path = shutil.make_archive(tmp_path / "a", "zip", tmp_path / "in")
    with pytest.raises(gg.InputError, match="2020/points, 2021/points"):
        gg.read_points(path)
    with pytest.warns(gg.GeogridWarning, match=r"more\.csv"):
        assert len(gg.read_points(path, layer="2021/points")) == 3


def test_a_damaged_fit_file_is_refused(tmp_path):
    with pytest.raises(gg.InputError, match="CRC"):
        gg.read_points(
            saved(tmp_path, FILES["run.fit"][:-4] + b"\x07" + FILES["run.fit"][-3:], "a.fit")
        )


def test_a_line_shares_a_population_that_came_as_text(tmp_path):
    rows = pd.DataFrame({"wkt": ["LINESTRING (1 1, 2 2, 3 1, 4 2)"], "population": ["100"]})
    path = saved(tmp_path, rows.to_csv(index=False))
    for source in (rows, path, gg.read_points(rows), gg.read_points(path)):
        assert gg.make_zones(source, n_zones=2).population.tolist() == [50, 50]


@posix
def test_a_named_pipe_is_read_whole_as_standard_input_is(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[gzip.compress(FILES["table.csv"])]).start()
    assert_is_the_track(gg.read_points(pipe))


def test_a_fault_of_our_own_is_not_blamed_on_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr("geogrid.readers.table.find_roles", lambda *_, **__: {}["lon"])
    with pytest.raises(KeyError):
        gg.read_points(saved(tmp_path, FILES["table.csv"]))
