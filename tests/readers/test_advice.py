"""Following the advice of each reader error gives the simulated truth.

An offer with a value is taken as it stands, and every offer must read all the rows. Where the
advice leaves a value open, the case says what the user knows about the file.
"""

import ast
import gzip
import json
import sys
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import geogrid as gg
from geogrid.dataset.inputs import Input, prepare_input
from geogrid.options.shared import WeightedOptions
from tests.readers.formats.test_elsewhere import raster
from tests.readers.test_together import write

pytestmark = pytest.mark.filterwarnings("ignore::geogrid.GeogridWarning")

# Four pixels of 100 m, so that a raster and a table can hold the same facts.
X, Y = np.array([385_050, 385_150] * 2), np.repeat([6_671_950, 6_671_850], 2)
SHAPES = gpd.GeoSeries.from_xy(X, Y, crs=3067)
HERE = SHAPES.to_crs(4326).get_coordinates().set_axis(["lon", "lat"], axis=1)
FAR_EAST, PEOPLE = HERE + np.array([90, -20]), [1234, 870, 5, 20]
TIMES = pd.Series(pd.date_range("2024-03-04 10:00Z", periods=4, freq="h"))
LOCAL = TIMES.dt.tz_convert("Europe/Helsinki").dt.tz_localize(None)
EPOCH = TIMES.dt.as_unit("s").astype(int)
CLOCK = TIMES.dt.strftime("%H:%M")
TABLE = HERE.assign(pop=PEOPLE)


class Case(NamedTuple):
    files: object
    knows: dict = {}  # noqa: RUF012
    options: dict = {}  # noqa: RUF012
    truth: pd.DataFrame = HERE
    limits: dict = {}  # noqa: RUF012


def csv(rows, **options):
    return rows.to_csv(index=False, **options)


def joined(a, b):
    return a.astype(str) + ", " + b.astype(str)


def tif(values=((1234, 870), (5, 20)), **options):
    return lambda folder: raster(folder / "a.tif", values, **options)


def layers(folder):
    for name, shapes in (("other", SHAPES.translate(999)), ("right", SHAPES)):
        shapes.to_file(folder / "a.gpkg", layer=name)
    return folder / "a.gpkg"


def linked():
    document = json.loads(SHAPES.to_json())
    return {"a.json": json.dumps(document | {"crs": {"type": "link"}})}


TIMED, CRS = HERE.assign(time=TIMES), {"crs": 3067}
ED50 = SHAPES.to_crs(4326).to_crs(4230).get_coordinates()
WIDE = ((1234, 870, 0, 0, 0, 0, 0, 9), (5, 20, 0, 0, 0, 0, 0, 9))
BOX = {"bbox": (*(HERE.min() - 1e-4), *(HERE.max() + 1e-4))}
NAMED = {"columns": "lon=a,lat=b"}
CASES = {
    "swapped": Case(csv(FAR_EAST, header=["lat", "lon"]), truth=FAR_EAST),
    "swapped in a list": Case(csv(FAR_EAST, header=False), {}, {"columns": "lat,lon"}, FAR_EAST),
    "swapped in one column": Case(
        csv(joined(FAR_EAST.lon, FAR_EAST.lat).rename("latlng")), truth=FAR_EAST
    ),
    "swapped hemispheres": Case(
        csv(HERE.astype(str) + pd.Series({"lon": "E", "lat": "N"}), header=["lat", "lon"]),
        {"columns": "lon=lat,lat=lon"},
    ),
    "either order in one column": Case(
        csv(joined(HERE.lon, HERE.lat).rename("at")), {}, {"columns": "lon=at,lat=at"}
    ),
    "no coordinates": Case(csv(HERE, header=["a", "b"]), NAMED),
    "no such column": Case(csv(HERE, header=["a", "b"]), NAMED, {"columns": "lon=a,lat=c"}),
    "words as coordinates": Case(
        csv(HERE.set_axis(["a", "b"], axis=1).assign(lon="east", lat="north")), NAMED
    ),
    "two positions": Case(
        csv(
            HERE.set_axis(["from_lon", "from_lat"], axis=1)
            .assign(to_lat=1.5, to_lon=2.5)
            .iloc[:, [0, 2, 3, 1]]
        )
    ),
    "no header": Case(csv(HERE[["lat", "lon"]], header=False)),
    "no header, with an id and a time first": Case(
        csv(TIMED.assign(id=7)[["id", "time", "lon", "lat"]], header=False), truth=TIMED
    ),
    "no header, and one order fits": Case(
        csv(FAR_EAST.assign(id=7)[["id", "lat", "lon"]], header=False), truth=FAR_EAST
    ),
    "no header, with names": Case(csv(TABLE, header=False), {"columns": "lon,lat"}, NAMED),
    "metres": Case(csv(pd.DataFrame({"x": X, "y": Y})), CRS),
    "eastings": Case(csv(pd.DataFrame({"easting": X, "northing": Y})), CRS),
    "degrees": Case(csv(HERE), {}, CRS),
    "outside the CRS": Case(
        csv(pd.DataFrame({"x": X * 100, "y": Y * 100})),
        {"crs": "+proj=utm +zone=35 +ellps=GRS80 +units=cm"},
        {"crs": 3035},
    ),
    "a linked CRS": Case(linked(), CRS),
    "another datum": Case(csv(ED50, header=["lon_ed50", "lat_ed50"])),
    "grid codes with no CRS": Case(
        "cell,pop\n"
        + "".join(f"100mN{y // 100}E{x // 100},{n}\n" for x, y, n in zip(X, Y, PEOPLE)),
        CRS,
        truth=TABLE,
    ),
    "decimal mark": Case(csv(HERE.assign(pop=["1.234", 870, 5, 20]), sep=";"), truth=TABLE),
    "encoding": Case(csv(HERE.assign(name="ЃЃ")).encode("cp1251"), {"encoding": "cp1251"}),
    "UTF-16 with no mark": Case(
        csv(HERE).encode("utf-16-be"), {"encoding": "utf-16-be"}, {"encoding": "ascii"}
    ),
    "date order": Case(csv(HERE.assign(time=TIMES.dt.strftime("%m/%d/%Y %H:%MZ"))), truth=TIMED),
    "year at either end": Case(
        csv(HERE.assign(time=TIMES.dt.strftime("%y-%m-%d %H:%MZ"))), truth=TIMED
    ),
    "two times": Case(csv(HERE.assign(time=TIMES, timestamp=EPOCH + 5000)), truth=TIMED),
    "two dates": Case(
        csv(HERE.assign(seen_date="2024-03-04", sent_date="2024-03-09", time_utc=CLOCK)),
        truth=TIMED,
    ),
    "some files have no zone": Case(
        {"a.csv": csv(TIMED[:2]), "b.csv": csv(HERE.assign(time=LOCAL)[2:])},
        {"input_timezone": "local"},
        truth=TIMED,
    ),
    "layers": Case(layers, {"layer": "right"}),
    "unlike files": Case(
        {"1-people.csv": csv(TABLE[:2]), "2-people.csv": csv(TABLE[2:]), "sites.csv": csv(HERE)},
        truth=TABLE,
    ),
    "codes in a table": Case(
        csv(pd.concat([TABLE, HERE[:2].assign(pop=[-99997, "X"])])), truth=TABLE
    ),
    "negative pixels": Case(tif([[1234, 870, -9999.9], [5, 20, -1]]), truth=TABLE),
    "full pixels": Case(tif([[1234, 870, 65535], [5, 20, 0]], dtype="uint16"), truth=TABLE),
    "a raster with no CRS": Case(tif(crs=None), CRS, truth=TABLE),
    "too many pixels": Case(tif(WIDE), BOX, {}, TABLE, {"MAX_RASTER_PIXELS": 12}),
    "too many with people": Case(tif(WIDE), BOX, {}, TABLE, {"MAX_POPULATED_PIXELS": 5}),
    "packed, on Dask": Case(
        {"a.csv.gz": gzip.compress(csv(HERE).encode())}, {"dask": False}, {"dask": True}
    ),
    "a line break where Dask cuts": Case(
        csv(HERE.assign(name="a\n" * 99)),
        {"dask": False},
        {"dask": True},
        limits={"BYTES_PER_PIECE": 150},
    ),
}
# Running out of memory has its own tests, under a real cap.
ELSEWHERE = {"The file is too large for memory."}


def source_of(case, folder, monkeypatch):
    for name, limit in case.limits.items():
        module = "raster" if "PIXELS" in name else "delimited"
        monkeypatch.setattr(f"geogrid.readers.formats.{module}.{name}", limit)
    if callable(case.files):
        return case.files(folder)
    files = case.files if isinstance(case.files, dict) else {"a.csv": case.files}
    return write(folder, files) / ("" if len(files) > 1 else next(iter(files)))


def read(source, dask=False, **options):
    given = Input(source, options, dask=dask)
    given.open(times=True, weight="auto")
    data = prepare_input(given, WeightedOptions()).data

    def facts(points):
        columns = {"lon": points.lonlat[0], "lat": points.lonlat[1], "pop": points.weights}
        return pd.DataFrame(columns).assign(time=points.rows.reset_index().get("tracked_at"))

    return data.reduce(facts, pd.concat, "")


def error_of(source, case):
    with pytest.raises(gg.InputError) as raised:
        read(source, **case.options)
    return raised.value


def is_true(found, truth):
    if len(found) != len(truth) or not np.allclose(
        found[["lon", "lat"]], truth[["lon", "lat"]], 0, 1e-5
    ):
        return False
    return all(found[name].tolist() == truth[name].tolist() for name in truth.columns[2:])


@pytest.mark.parametrize("name", CASES)
def test_following_the_advice_gives_the_truth(tmp_path, monkeypatch, name):
    case, offers = CASES[name], []
    source = source_of(case, tmp_path, monkeypatch)
    message = error_of(source, case).message._replace(about="")
    message.spelled(lambda keyword, value: offers.append((keyword, value)) or "")
    ready = [{k: v} for k, v in offers if v is not None and "NAME" not in v and v != "*"]
    assert ready or set(case.knows) & {keyword for keyword, _ in offers}
    results = [read(source, **case.options | offer) for offer in ready or [case.knows]]
    assert sum(is_true(found, case.truth) for found in results) == 1
    assert all(found[case.truth.columns].count().eq(len(case.truth)).all() for found in results)


def advising_calls():
    """The file and lines of each call in the readers that makes an error with advice."""
    package = Path(gg.__file__).parent
    paths = [*package.glob("readers/**/*.py"), package / "points.py", package / "earth/crs.py"]
    trees = {path: ast.parse(path.read_text("utf-8")) for path in paths}
    errors = {"InputError", "NoPositions"} | {
        node.name
        for tree in trees.values()
        for node in ast.walk(tree)
        if isinstance(node, ast.ClassDef) and "InputError" in map(ast.unparse, node.bases)
    }
    for path, tree in trees.items():
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
            if ast.unparse(call.func) in errors and len(call.args) > 1:
                text, advice = (getattr(argument, "value", None) for argument in call.args)
                if text not in ELSEWHERE and (not isinstance(advice, str) or "{" in advice):
                    yield str(path), call.lineno


def test_every_error_with_advice_has_a_case(tmp_path, monkeypatch):
    create = gg.InputError.__init__

    def remember(error, *arguments, **keywords):
        create(error, *arguments, **keywords)
        caller = sys._getframe(1)
        vars(error).setdefault("made_at", (caller.f_code.co_filename, caller.f_lineno))

    monkeypatch.setattr(gg.InputError, "__init__", remember)
    reached = set()
    for i, case in enumerate(CASES.values()):
        (folder := tmp_path / str(i)).mkdir()
        with monkeypatch.context() as patch:
            reached.add(error_of(source_of(case, folder, patch), case).made_at)
    calls = set(advising_calls())
    assert len(calls) > 25 and not calls - reached


def test_dates_in_both_orders_get_no_option():
    rows = HERE.assign(time=["13/01/2024 10:00", "01/13/2024 10:00"] * 2)
    with pytest.raises(gg.InputError, match=r"make them alike\.$"):
        gg.read_points(rows)
