"""Files as devices and programs write them, beside a plain reading of each that shares no code."""

import json
import re

import fitdecode
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geogrid as gg

pytestmark = pytest.mark.filterwarnings("ignore::geogrid.GeogridWarning")
REFUSED = {
    "joensuu_headerless_lon_lat.txt": "columns='lon,lat'",
    "sample-activity-indoor-trainer.fit": "no positions",
    "problematic_feature_null_geometry.geojson": "no positions",
    "device_settings.json": "no positions",
    "no_gps.tcx": "no positions",
}


def first(pattern, text):
    return (re.findall(pattern, text, re.S) or [None])[0]


def from_csv(path):
    rows = pd.read_csv(path, sep=";" if b";" in path.read_bytes()[:30] else ",", dtype=str)
    lon, lat, time = (
        rows[next(c for c in rows if re.search(name, c, re.I))]
        for name in ("lon", "(?<!re)lat", "time|tracked")
    )
    lon, lat = (
        v.str.replace(",", ".").str.rstrip("NE").astype(float) / (1e7 if "E7" in v.name else 1)
        for v in (lon, lat)
    )
    return zip(lon, lat, pd.to_datetime(time.astype(int), unit="s") if time[0].isdigit() else time)


def from_gpx(path):
    text = path.read_text(encoding="utf-8")
    tag = next(tag for tag in ("trkpt", "rtept", "wpt") if f"<{tag} " in text)
    for point in re.findall(rf"<{tag} [^>]*/>|<{tag} .*?</{tag}>", text, re.S):
        yield first('lon="(.*?)"', point), first('lat="(.*?)"', point), first("<time>(.*?)<", point)


def from_tcx(path):
    for point in re.findall("<Trackpoint>.*?</Trackpoint>", path.read_text(), re.S):
        yield [
            first(f"<{tag}>(.*?)<", point)
            for tag in ("LongitudeDegrees", "LatitudeDegrees", "Time")
        ]


def from_fit(path):
    with fitdecode.FitReader(path, processor=fitdecode.StandardUnitsDataProcessor()) as frames:
        for frame in frames:
            if isinstance(frame, fitdecode.FitDataMessage) and frame.name == "record":
                yield [
                    frame.get_value(name) for name in ("position_long", "position_lat", "timestamp")
                ]


def from_kml(path):
    for mark in gpd.read_file(path).itertuples():
        xy = shapely.get_coordinates(mark.geometry)
        times = [mark.timestamp] if pd.notna(mark.timestamp) else [mark.begin, mark.end]
        yield from ((x, y, times[bool(i) * (len(times) - 1)]) for i, (x, y) in enumerate(xy))


READERS = {"csv": from_csv, "gpx": from_gpx, "tcx": from_tcx, "fit": from_fit, "kml": from_kml}


def readable(folder):
    files = [path for path in sorted(folder.iterdir()) if path.name not in REFUSED]
    assert files
    return files


def utc(times):
    return pd.to_datetime(pd.Series(times, dtype=object), utc=True, format="mixed")


@pytest.mark.parametrize("kind", READERS)
def test_counts_extents_and_times(real, kind):
    for path in readable(real / "formats" / kind):
        expected = pd.DataFrame(READERS[kind](path), columns=["x", "y", "time"]).dropna(
            subset=["x", "y"]
        )
        points = gg.read_points(path)
        np.testing.assert_allclose(
            points.get_coordinates(),
            expected[["x", "y"]].astype(float),
            atol=1e-9,
            err_msg=path.name,
        )
        times = utc(expected.time).dropna()
        assert ("tracked_at" in points) == bool(len(times)), path.name
        if len(times):
            found = utc(points.tracked_at)
            assert max(
                abs(found.min() - times.min()), abs(found.max() - times.max())
            ) < pd.Timedelta("1ms"), path.name


def test_geojson(real):
    for path in readable(real / "formats" / "geojson"):
        expected, found = gpd.read_file(path), gg.read_points(path)
        assert (len(found), found.crs) == (len(expected), expected.crs.to_2d())
        corners = [
            frame.get_coordinates().mod(360 if frame.crs.is_geographic else np.inf)
            for frame in (found, expected)
        ]
        np.testing.assert_allclose(*(xy.agg(["min", "max"]) for xy in corners))


def test_google(real):
    for path in readable(real / "formats" / "google"):
        text = json.dumps(json.loads(path.read_bytes()), ensure_ascii=False)
        points = gg.read_points(path)
        written = {
            round(float(n) / (1 if "." in n else 1e7), 7) for n in re.findall(r"-?\d+\.?\d*", text)
        }
        assert set(points.get_coordinates().round(7).to_numpy().ravel()) <= written
        stamps = utc(re.findall(r'"(\d{4}-\d\d-\d\dT.*?)"', text))
        assert points.tracked_at.between(stamps.min(), stamps.max()).all()
        visits = len(re.findall('"(?:placeVisit|visit)":', text))
        assert points.get("finished_at", pd.Series()).count() == visits
        if "activitySegment" not in text:
            fixes = len(re.findall('"(?:point|position|start|end|latitudeE7)":', text))
            assert len(points) == visits + fixes


@pytest.mark.parametrize("name", REFUSED)
def test_files_that_get_a_message(real, name):
    with pytest.raises(gg.InputError, match=REFUSED[name]):
        gg.read_points(next((real / "formats").rglob(name)))


@pytest.mark.parametrize(
    ("name", "n", "people"),
    [("mopsi/routes", 24_537, {"2", "13"}), ("geolife", 140_437, {"001", "006"})],
)
def test_folders(real, name, n, people):
    points = gg.read_points(real / name)
    assert (len(points), set(points.user_id), str(points.tracked_at.dt.tz)) == (n, people, "UTC")
