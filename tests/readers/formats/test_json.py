"""One rule finds the records of any JSON."""

import json

import numpy as np
import pandas as pd
import pytest

import geogrid as gg
from tests.checks import notes
from tests.readers.text.test_tables import saved
from tests.readers.week import EPOCH, HOME, ISO, WEEK, WORK, assert_the_week, skipped, week

pytestmark = pytest.mark.filterwarnings("ignore::geogrid.GeogridWarning")


def plain(rows=WEEK):
    return [{"lat": r.lat, "lon": r.lon, "tst": t} for r, t in zip(rows.itertuples(), EPOCH)]


def e7(lon, lat, names=("longitudeE7", "latitudeE7")):
    return dict(zip(names, (round(lon * 1e7), round(lat * 1e7))))


def visits():
    """The week's stays, as place, start and end."""
    stays = gg.find_stays(WEEK)
    times = (stays[name].map(pd.Timestamp.isoformat) for name in ("started_at", "finished_at"))
    return list(zip([HOME, WORK] * 6, *times))


def android_visit(place, start, end, level=0):
    spot = {"placeLocation": {"latLng": f"{place[1]}°, {place[0]}°"}}
    return {
        "startTime": start,
        "endTime": end,
        "visit": {"hierarchyLevel": level, "topCandidate": spot},
    }


def semantic_visit(place, start, end):
    return {"location": e7(*place), "duration": {"startTimestamp": start, "endTimestamp": end}}


FIXES = list(zip(WEEK.lon, WEEK.lat, ISO))
RECORDS = {"locations": [e7(x, y) | {"timestamp": t, "deviceTag": 7} for x, y, t in FIXES]}
EDITS = {
    "timelineEdits": [
        {
            "deviceId": "123",
            "rawSignal": {
                "signal": {
                    "position": {
                        "point": e7(x, y, ("lngE7", "latE7")),
                        "accuracyMm": 9000,
                        "timestamp": t,
                    }
                }
            },
        }
        for x, y, t in FIXES
    ]
    + [
        {
            "deviceId": "123",
            "placeAggregates": {
                "placeAggregateInfo": [{"point": e7(12, 49, ("lngE7", "latE7"))}] * 2,
                "processWindow": {"startTime": ISO[0], "endTime": ISO[500]},
            },
        }
    ]
}
SEMANTIC = {
    "timelineObjects": [
        {
            "placeVisit": semantic_visit(*visit)
            | e7(*visit[0], ("centerLngE7", "centerLatE7"))
            | {"childVisits": [semantic_visit(*visit)], "otherCandidateLocations": [e7(12, 49)]}
        }
        for visit in visits()
    ]
}
DOCUMENTS = {
    "by person and device": {"someone": {"phone": plain()}},
    "under a wrapper": {"status": "ok", "time": ISO[0], "data": {"count": 5, "items": plain()}},
    "beside a map's centre": {
        "centre": {"lat": 1, "lon": 2},
        "pins": [{"lat": 3, "lon": 4}],
        "log": plain(),
    },
    "by day": {f"day {i}": plain()[144 * i : 144 * (i + 1)] for i in range(7)},
    "by record id": {"points": {f"-N{i}": record for i, record in enumerate(plain())}},
    "in nested objects": [
        {"coords": {"latitude": y, "longitude": x}, "meta": {"timestamp": t}} for x, y, t in FIXES
    ],
    "as GeoJSON points": [
        {"at": t, "loc": {"type": "Point", "coordinates": [x, y]}} for x, y, t in FIXES
    ],
    "in snapshots": [{"time": t, "vehicles": [{"lat": y, "lon": x}]} for x, y, t in FIXES],
    "as wrapped features": {
        "locations": [
            {
                "type": "Feature",
                "properties": {"timestamp": t},
                "geometry": {"type": "Point", "coordinates": [x, y, 5, 6]},
            }
            for x, y, t in FIXES
        ]
    },
    "with the export's time around": {
        "timestamp": ISO[0],
        "data": [{"lon": x, "lat": y, "dt": t} for x, y, t in FIXES],
    },
    "in a list of lists": [plain()[:500], plain()[500:]],
    "as columns": {"lon": WEEK.lon.tolist(), "lat": WEEK.lat.tolist(), "time": ISO.tolist()},
    "with a time that changes its name": [
        *plain()[:500],
        *({"lon": x, "lat": y, "timestamp": t} for x, y, t in FIXES[500:]),
    ],
    "as a line with times": {
        "type": "Feature",
        "properties": {"time": ISO[0], "coordTimes": ISO.tolist()},
        "geometry": {"type": "LineString", "coordinates": [[x, y] for x, y, _ in FIXES]},
    },
    "Google's records": RECORDS,
    "Google's edits": EDITS,
    "Google's visits": SEMANTIC,
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_records_under_any_keys(tmp_path, name):
    saved(tmp_path, json.dumps(DOCUMENTS[name]), "a.json")
    assert_the_week(tmp_path)


@pytest.mark.parametrize("name", ["a.rec", "a.json", "a.log"])
def test_a_record_on_each_line(tmp_path, name):
    lines = (f"{t}\t*    \t{json.dumps(record)}\n" for t, record in zip(ISO, plain()))
    saved(tmp_path, "".join(lines), name)
    assert_the_week(tmp_path)


def test_people_under_their_own_keys_are_never_merged(tmp_path):
    anna, ben = plain(), plain(week(east=0.004))
    tablet = [record | {"lon": HOME[0], "lat": HOME[1]} for record in anna]
    for document in (
        {"anna": {"phone": anna, "tablet": tablet}, "ben": {"pixel": ben}},
        {"people": {"anna": anna, "ben": ben}, "version": 2},
        [{"user_id": "anna", "track": anna}, {"user_id": "ben", "track": ben}],
    ):
        stays = assert_the_week(saved(tmp_path, json.dumps(document), "a.json"), people=2)
        assert set(stays.user_id) == {"anna", "ben"}


def test_no_hour_of_overlapping_records_counts_twice(tmp_path):
    segments = [android_visit(*visit, level) for visit in visits() for level in (0, 1)]
    signals = [{"position": {"LatLng": f"{y}°, {x}°", "timestamp": t}} for x, y, t in FIXES]
    android = saved(
        tmp_path, json.dumps({"semanticSegments": segments, "rawSignals": signals}), "a.json"
    )
    (takeout := tmp_path / "Takeout").mkdir()
    for name, document in (("Records", RECORDS), ("2024_MAY", SEMANTIC), ("Timeline Edits", EDITS)):
        saved(takeout, json.dumps(document), f"{name}.json")
    for source in (android, takeout):
        assert_the_week(source)
        assert 160 < gg.find_regions(source).weight.sum() <= 168


def test_a_fix_within_a_visit_takes_only_its_own_time():
    start = pd.Timestamp("2024-05-06", tz="UTC")
    rows = pd.DataFrame(
        {"lon": [11.5, 11.9], "lat": 48.1, "tracked_at": [start, start + pd.Timedelta("1h")]}
    )
    rows["finished_at"] = [start + pd.Timedelta("10h"), pd.NaT]
    regions = gg.find_regions(rows, method="grid-growing", divisions=5)
    assert regions.weight.tolist() == [10]


@pytest.mark.parametrize("position", [("lon", "lat"), ("x", "y")])
@pytest.mark.parametrize(
    "details",
    [
        {"ages": [{"band": "young"}, {"band": "old"}]},
        {"entrances": [{"lon": 5, "lat": 5}] * 2},
        {"date": "2024-01-01", "reviews": [{"lon": 5, "lat": 5, "time": ISO[0]}]},
        {"date": "2024-01-01", "city": {"lon": 5, "lat": 5}},
    ],
)
def test_a_records_details_do_not_replace_it(tmp_path, position, details):
    records = [dict(zip(position, (1, i))) | {"population": 5} | details for i in range(1, 4)]
    options = {"columns": "x,y"} if "city" in details and "x" in position else {}
    points = gg.read_points(saved(tmp_path, json.dumps(records), "a.json"), **options)
    assert (points.geometry.y.tolist(), points.population.sum()) == ([1, 2, 3], 15)


def test_another_list_is_named_and_can_be_chosen(tmp_path):
    lists = {
        "schools": [{"lon": 1, "lat": 2, "a": 1, "b": 2}] * 2,
        "clinics": [{"lng": 3, "lat": 4}],
    }
    path = saved(tmp_path, json.dumps(lists), "a.json")
    assert "too: clinics. Choose with `layer=`" in notes(gg.read_points(path))
    assert gg.read_points(path, layer="clinics").geometry.x.tolist() == [3]


def test_one_bad_value_costs_one_row(tmp_path):
    records = [
        *RECORDS["locations"][:5],
        {"latitudeE7": "n/a", "longitudeE7": 1, "timestamp": ISO[5]},
    ]
    points = gg.read_points(saved(tmp_path, json.dumps({"locations": records}), "a.json"))
    np.testing.assert_allclose(points.get_coordinates(), WEEK[["lon", "lat"]][:5])
    assert skipped(points) == 1


@pytest.mark.parametrize("nested", [False, True])
def test_two_positions_at_one_time_need_a_choice(tmp_path, nested):
    trips = [{"time": t, "from": {"lon": 1, "lat": 2}, "to": {"lon": 3, "lat": 4}} for t in ISO[:3]]
    trips = trips if nested else pd.json_normalize(trips, sep="_").to_dict("records")
    path, mark = saved(tmp_path, json.dumps(trips), "a.json"), "." if nested else "_"
    with pytest.raises(gg.InputError, match="columns="):
        gg.read_points(path)
    assert gg.read_points(path, columns=f"lon=to{mark}lon,lat=to{mark}lat").geometry.x[0] == 3


def collection(geometries, properties=None, **members):
    features = [
        {"type": "Feature", "properties": own, "geometry": shape}
        for shape, own in zip(geometries, properties or [None] * len(geometries))
    ]
    return json.dumps({"type": "FeatureCollection", "features": features} | members)


def test_a_collection_on_each_line(tmp_path):
    lines = [collection([{"type": "Point", "coordinates": [1, 2]}], [{"pop": n}]) for n in (5, 6)]
    assert gg.read_points(saved(tmp_path, "\n".join(lines), "a.json"))["pop"].tolist() == [5, 6]


def test_positions_of_four_numbers(tmp_path):
    line = {"type": "LineString", "coordinates": [[1, 2, 3, 4], [5.5, -6, 7, 1e9]]}
    points = gg.read_points(saved(tmp_path, collection([line]), "a.geojson"))
    assert points.get_coordinates().values.tolist() == [[1, 2], [5.5, -6]]


@pytest.mark.parametrize(
    ("legacy", "options"),
    [
        ({"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG:6.3:3067"}}, {}),
        ({"type": "EPSG", "properties": {"code": 3067}}, {}),
        ({"type": "link", "properties": {"href": "data.crs"}}, {"crs": 3067}),
    ],
)
def test_a_legacy_crs(tmp_path, legacy, options):
    text = collection([{"type": "Point", "coordinates": [641_000, 6_944_000]}], crs=legacy)
    assert gg.read_points(saved(tmp_path, text, "a.geojson"), **options).crs == 3067


@pytest.mark.parametrize("suffix", ["geojson", "gpkg", "parquet"])
def test_long_ids_beside_a_null_stay_distinct(tmp_path, suffix):
    ids = [2**53 + 1, 2**53, None]
    text = collection([{"type": "Point", "coordinates": [1, 2]}] * 3, [{"user_id": i} for i in ids])
    points = gg.read_points(saved(tmp_path, text, "a.geojson"))
    if suffix != "geojson":
        gg.write(points.assign(user_id=pd.array(ids)), tmp_path / f"a.{suffix}")
        points = gg.read_points(tmp_path / f"a.{suffix}")
    assert [int(i) for i in points.user_id[:2]] == ids[:2]
