"""A folder gives what its files give one by one, however they are joined to save time."""

import random
import warnings
from datetime import datetime, timedelta

import pandas as pd
import pytest

import geogrid as gg
from geogrid.readers import files, origin

START = datetime(2024, 6, 15, 10)
GEOLIFE_HEAD = "Geolife trajectory\nWGS 84\nAltitude is in Feet\nReserved 3\n0,2,255,My Track\n0\n"


def outcome(source, **options):
    try:
        with warnings.catch_warnings(action="ignore", category=gg.GeogridWarning):
            return gg.read_points(source, **options)
    except gg.InputError as error:
        return str(error)


def assert_as_one_by_one(source, **options):
    found = outcome(source, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "read_together", lambda paths, reading: {})
        expected = outcome(source, **options)
    if isinstance(expected, str) or isinstance(found, str):
        assert str(found) == str(expected)
        return found
    pd.testing.assert_frame_equal(found.to_wkb(), expected.to_wkb(), check_exact=True)
    assert found.crs == expected.crs
    for frame in (found, expected):
        frame.attrs["geogrid"]["notes"].sort()
    assert found.attrs == expected.attrs
    return found


def write(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def moments(i, n=12):
    return [(j, START + timedelta(days=i, minutes=j)) for j in range(n)]


def trace(i):
    rows = (f"29.7{j},62.6{i},{time},{i % 3},{j}\n" for j, time in moments(i))
    return "lon,lat,time,user,population\n" + "".join(rows)


def route(i):
    return "".join(
        f"62.6{i} 29.7{j} {time.timestamp() * 1000:.0f} -1.0\n" for j, time in moments(i)
    )


def geolife(i):
    rows = (f"39.9{i},116.3{j},0,492,39744.1,{t:%Y-%m-%d,%H:%M:%S}\r\n" for j, t in moments(i))
    return GEOLIFE_HEAD + "".join(rows)


def gpx(i):
    point = '<trkpt lat="62.6{}" lon="29.7{}">{}<time>{:%Y-%m-%dT%H:%M:%S}Z</time></trkpt>'
    points = (point.format(i, j, "<ele>80</ele>" * (i < 20), time) for j, time in moments(i))
    return f"<gpx><trk><trkseg>{''.join(points)}</trkseg></trk></gpx>"


FOLDERS = {
    "csv": ("{i:02}.csv", trace, {}),
    "zone": ("{i:02}.csv", trace, {"input_timezone": "Europe/Helsinki"}),
    "file": ("{i:02}.csv", trace, {"columns": "user=file"}),
    "box": ("{i:02}.csv", trace, {"bbox": (29, 62, 29.75, 63)}),
    "hive": ("device={p}/{i:02}.csv", trace, {}),
    "listed": ("{i}.txt", route, {"columns": "lat,lon,time,height"}),
    "mopsi": ("{p}/{i:02}", route, {}),
    "geolife": ("00{p}/Trajectory/{i:02}.plt", geolife, {}),
    "gpx": ("{i:02}.gpx", gpx, {}),
}


@pytest.mark.parametrize(("name", "text", "options"), FOLDERS.values(), ids=FOLDERS)
def test_files_that_are_alike_are_converted_together(tmp_path, monkeypatch, name, text, options):
    write(tmp_path, {name.format(i=i, p=i // 10): text(i) for i in range(30)})
    assert assert_as_one_by_one(tmp_path, **options).attrs["geogrid"]["files"] == 30
    listed = sorted((path for path in tmp_path.rglob("*") if path.is_file()), reverse=True)
    assert_as_one_by_one(listed, **options)
    calls, to_points = [], origin.to_points
    monkeypatch.setattr(origin, "to_points", lambda *given: calls.append(1) or to_points(*given))
    for source in (tmp_path, listed):
        gg.read_points(source, **options)
    assert len(calls) <= 6


def test_mixed_layouts_keep_their_order_and_their_people(tmp_path):
    kinds = [("csv", trace), ("plt", geolife), ("txt", route), ("md", lambda i: "Notes\n")]
    write(tmp_path, {f"p{i // 8}/{i:02}.{kinds[i % 4][0]}": kinds[i % 4][1](i) for i in range(24)})
    found = assert_as_one_by_one(tmp_path, input_timezone="UTC")
    paths = sorted(path for path in tmp_path.glob("*/*") if path.suffix != ".md")
    singly = pd.concat(gg.read_points(path, input_timezone="UTC") for path in paths)
    assert found.tracked_at.tolist() == singly.tracked_at.tolist()
    assert found.user_id.tolist() == singly.user_id.astype(str).tolist()
    assert len(found.attrs["geogrid"]["stray_files"]) == 6


def test_an_error_names_its_file_and_line(tmp_path):
    write(tmp_path, {f"{i:02}.csv": trace(i) + "1,2,3,4,5,6\n" * (i == 17) for i in range(30)})
    assert "17.csv: Line 14 has more fields" in assert_as_one_by_one(tmp_path)


def column(name, *values):
    rows = (f"29.7{j};62.6{j};{value}\n" for j, value in enumerate(values))
    return f"lon;lat;{name}\n" + "".join(rows)


PAIRS = {
    "date order": ("time", ["13/01/2024 10:00"] * 3, ["02/01/2024 10:00"] * 3),
    "both orders": ("time", ["13/01/2024 10:00"] * 3, ["01/13/2024 10:00"] * 3),
    "time unit": ("time", [1718444200] * 3, [1718444200000] * 3),
    "time zone": ("time", ["2024-01-01 10:00Z"] * 3, ["2024-01-01 10:00"] * 3),
    "no times": ("time", ["2024-01-01 10:00"] * 3, [""] * 3),
    "few dates": ("date", ["2024-01-01"], ["2024-01-02"]),
    "time with no name": ("n", [17e8, 17.1e8, 17.2e8], [17.5e8, 17.3e8, 17.4e8]),
    "repeated hour": ("time", ["2024-10-27 03:40"], ["2024-10-27 03:10"]),
    "thousands": ("population", ["1.5", "7"], ["1.234", "7"]),
    "below one": ("change", ["-0.123", "7"], ["1.234", "7"]),
    "comma": ("population", ["1,5", "7"], ["1,234", "7"]),
    "codes": ("zip", ["00100", "80100"], ["80100", "80200"]),
    "gap among codes": ("user", [1, 2], [1, ""]),
    "words": ("size", [1, 2], ["big", 2]),
    "suppressed": ("population", [1, -1], [-1, 2]),
    "line break": ("name", ['"a\nb"', "c"], ["d", "e"]),
    "open quote": ("name", ['"a', "c"], ['"d', "e"]),
}  # fmt: skip


@pytest.mark.parametrize(("name", "one", "other"), PAIRS.values(), ids=PAIRS)
@pytest.mark.parametrize("options", [{}, {"input_timezone": "Europe/Helsinki"}])
def test_each_file_decides_for_itself(tmp_path, name, one, other, options):
    write(tmp_path, {f"{i}.csv": column(name, *own) for i, own in enumerate([one, other] * 2)})
    assert_as_one_by_one(tmp_path, **options)


def every_row(old, new):
    return lambda text: text.replace(old, new)


def with_row(row):
    return lambda text: text + row + "\n"


DAMAGE = [
    with_row(",,,,"),
    with_row(",,2024-06-15 10:00:00,x,many"),
    with_row("0,0,2024-06-15 10:00:00,1,1"),
    with_row("29.7,99.5,2024-06-15 10:00:00,1,1"),
    with_row("200.5,62.6,2024-06-15 10:00:00,1,1"),
    with_row("here,there,2024-06-15 10:00:00,1,1"),
    with_row("29.7,62.6,soon,1,1"),
    with_row("29.7,62.6,,,"),
    with_row("29.7,62.6"),
    with_row("# a remark"),
    with_row(",,,Total,66"),
    with_row("29.7,62.6,2024-06-15 10:00:00,007,1.5"),
    every_row("\n", "\r\n"),
    every_row("\n", "\r"),
    every_row("\n", "\n\n"),
    every_row("\n", ",\n"),
    every_row(",", ", "),
    every_row(",", "\t"),
    every_row("lon,lat", "lat,lon"),
    every_row("29.7", "-29.7"),
    every_row("population", "pop2020"),
    every_row("population", "pop2021"),
    lambda text: text.replace(",", ";").replace(".", ","),
    lambda text: text.rstrip(),
    lambda text: text + text,
    lambda text: "\ufeff" + text,
    lambda text: f"Export {len(text)}\n\n{text}",
    lambda text: text.partition("\n")[0],
    lambda text: "",
]


@pytest.mark.parametrize("seed", range(12))
def test_dirty_folders(tmp_path, seed):
    rng, texts = random.Random(seed), {}
    kinds = [*rng.sample(DAMAGE, 3), str, str]
    for i in range(14):
        text = rng.choice(kinds)(rng.choice(kinds)(trace(i)))
        texts[f"{i:02}.csv"] = text.encode(rng.choice(["utf-8"] * 9 + ["utf-16"]))
    assert_as_one_by_one(write(tmp_path, texts), **rng.choice([{}, {"columns": "user=file"}]))
