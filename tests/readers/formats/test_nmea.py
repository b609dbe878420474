"""Simulated NMEA logs give the fixes that they were written from."""

from functools import reduce

import numpy as np
import pandas as pd
import pytest

import geogrid as gg
from tests.checks import notes
from tests.readers.text.test_tables import saved

TIMES = pd.date_range("2023-12-31 23:58:00Z", periods=5, freq="min")
LONLAT = np.array([-70.65, -33.45]) + np.arange(5)[:, None] / 1000
BODIES = {
    "RMC": "RMC,{t:%H%M%S}.00,A,{place},0.0,0.0,{t:%d%m%y},,,A",
    "GGA": "GGA,{t:%H%M%S}.00,{place},1,09,0.9,520.0,M,47.0,M,,",
    "GLL": "GLL,{place},{t:%H%M%S},A,A",
    "GNS": "GNS,{t:%H%M%S}.000,{place},AN,09,0.9,520.0,47.0,,",
    "ZDA": "ZDA,{t:%H%M%S}.00,{t:%d,%m,%Y},00,00",
    "old-GLL": "GLL,{place}",
    "GSV": "GSV,1,1,01,07,79,048,42",
}


def sentence(body):
    return f"${body}*{reduce(lambda total, byte: total ^ byte, body.encode(), 0):02X}\r\n"


def log(kinds, talker="GP", which=range(5), times=TIMES):
    lines = []
    for i in which:
        lon, lat = (f"{int(-v) * 100 + -v % 1 * 60:010.4f}" for v in LONLAT[i])
        fields = {"t": times[i], "place": f"{lat[1:]},S,{lon},W"}
        lines += [sentence(talker + BODIES[kind].format(**fields)) for kind in kinds.split()]
    return "".join(lines)


LOGS = {
    **{
        kinds: log(kinds)
        for kinds in ("RMC", "GGA GSV RMC GLL", "GGA ZDA", "ZDA GNS", "RMC old-GLL")
    },
    **{talker: log("RMC GGA", talker) for talker in ("GN", "GL", "GA", "GB", "BD", "II")},
    "the only date is before midnight": log("RMC", which=[0]) + log("GGA", which=range(1, 5)),
    "the only date is after midnight": log("GGA", which=range(4)) + log("RMC", which=[4]),
    "Android's prefix": "# Header\n" + log("RMC").replace("$", "NMEA,$").replace("\r", ",17\r"),
    "a stamp before each sentence": log("RMC").replace("$", "2024-01-01 00:58:00 $"),
    "no last line break": log("RMC").rstrip(),
}


@pytest.mark.parametrize("name", ["a.nmea", "a.log", "a.TXT"])
@pytest.mark.parametrize("kind", LOGS)
def test_talkers_sentences_and_midnight(tmp_path, kind, name):
    points = gg.read_points(saved(tmp_path, LOGS[kind], name))
    np.testing.assert_allclose(points.get_coordinates(), LONLAT, atol=1e-6, rtol=0)
    assert points.tracked_at.tolist() == list(TIMES)


@pytest.mark.parametrize(
    ("step", "first", "rest"),
    [("24h", "RMC", "RMC"), ("24h", "RMC GGA", "RMC GGA"), ("13h", "RMC", "GGA")],
)
def test_logs_of_several_days(tmp_path, step, first, rest):
    times = pd.date_range(TIMES[0], periods=5, freq=step)
    text = log(first, which=[0], times=times) + log(rest, which=range(1, 5), times=times)
    points = gg.read_points(saved(tmp_path, text, "a.nmea"))
    np.testing.assert_allclose(points.get_coordinates(), LONLAT, atol=1e-6, rtol=0)
    assert points.tracked_at.tolist() == list(times)


def test_a_log_with_no_checksums_says_so(tmp_path):
    text = "\n".join(line.partition("*")[0] for line in log("RMC").splitlines())
    with pytest.raises(gg.InputError, match="5 rows: a sentence with no checksum"):
        gg.read_points(saved(tmp_path, text, "a.nmea"))


def test_void_and_damaged_sentences_are_counted(tmp_path):
    void = sentence("GPRMC,235700.00,V,1000.0000,N,01000.0000,E,,,060180,,,N")
    damaged = log("RMC", which=[0]).replace("3327", "3328")
    with pytest.warns(gg.GeogridWarning, match="1 row: a damaged sentence.*1 row: no position"):
        points = gg.read_points(saved(tmp_path, void + damaged + LOGS["GGA ZDA"], "a.nmea"))
    assert points.tracked_at.tolist() == list(TIMES)


def test_a_log_with_no_dates_gets_no_invented_ones(tmp_path):
    points = gg.read_points(saved(tmp_path, log("GGA"), "a.nmea"))
    assert len(points) == 5 and "tracked_at" not in points and "no dates" in notes(points)


@pytest.mark.filterwarnings("ignore::geogrid.GeogridWarning")
def test_a_loggers_morning(real):
    path = real / "cases/logger.nmea"
    assert (len(gg.read_points(path)), len(gg.find_stays(path))) == (127, 2)
