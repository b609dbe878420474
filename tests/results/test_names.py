"""Places and regions take the names of the user's points of interest."""

import html

import numpy as np
import pandas as pd
import pytest

import geogrid as gg
from tests.checks import HOSTILE, as_geodataframe, at, exported

BEGAN = pd.date_range("2024-06-03", periods=4, tz="UTC")
STAYS = at([[0, 0], [170, 0], [2000, 0], [5000, 0]], started_at=BEGAN, user_id="a")
STAYS["finished_at"] = BEGAN + pd.to_timedelta([23.9, 3, 2, 1], "h")
POINTS = at([[20, 0], [60, 0], [2000, 110], [5000, 150]], Title=["Flat", "Kiosk", "Pool", "Far"])


def names(result):
    return result["name"].fillna("").tolist()


@pytest.mark.parametrize("crs", [4326, 3067])
def test_a_point_names_only_the_nearest_place_within_reach(crs):
    stays = as_geodataframe(STAYS).drop(columns=["lon", "lat"]).to_crs(crs)
    places = gg.find_places(stays, names=POINTS)
    assert names(places) == names(exported(places, ".shp")) == ["Flat", "", "Pool", ""]
    assert gg.assign(stays, exported(places)).tolist() == [0, 1, 2, 3]


def test_each_person_has_their_own():
    stays = pd.concat([STAYS, STAYS.assign(user_id="b")])
    points = POINTS.assign(user_id=["a", "b", None, None])
    assert names(gg.find_places(stays, names=points)) == [
        "Flat",
        "",
        "Pool",
        "",
        "Kiosk",
        "",
        "Pool",
        "",
    ]


def test_a_region_takes_the_point_nearest_to_its_peak():
    xy = np.random.default_rng(0).normal(0, 150, (900, 2)) + np.repeat(
        [[0, 0], [4000, 0]], [600, 300], 0
    )
    points = at([[250, 0], [30, 0], [9000, 0]], code=[1, 2, 3], what=["Edge", "Square", "Far"])
    assert names(gg.find_regions(at(xy), names=points)) == ["Square", ""]
    assert names(gg.find_regions(at(xy), names=points, name_column="code")) == ["2", ""]


@pytest.mark.parametrize("text", HOSTILE[:3])
def test_names_stay_text_in_the_report(text):
    places = gg.find_places(STAYS, names=POINTS.assign(Title=text))
    page = gg.report(STAYS, places)
    assert f">{html.escape(text)}</button>" in page and "<img" not in page
    assert page.count("</script>") == gg.report(STAYS, places.drop(columns="name")).count(
        "</script>"
    )
