"""Home ranges of simulated animals, whose true range is known, and of real fishers."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import shapely
from scipy.signal import lfilter

import geogrid as gg
from tests.checks import JOENSUU, as_geodataframe, assert_same, at, notes

SIGMA = 500


def walk(days, seed=0):
    """An Ornstein-Uhlenbeck walk, with a fix every 15 minutes and a memory of six hours."""
    kept = np.exp(-1 / 24)
    steps = np.random.default_rng(seed).normal(0, SIGMA, (96 * days + 500, 2))
    return lfilter([np.sqrt(1 - kept**2)], [1, -kept], steps, axis=0)[500:]


def trace(xy, origin=JOENSUU, start="2024-01-01", **columns):
    return at(xy, origin, time=pd.date_range(start, periods=len(xy), freq="15min"), **columns)


def inside(points, regions):
    return len(as_geodataframe(points).sjoin(regions[["geometry"]])) / len(points)


def later(origin=JOENSUU):
    return at(np.random.default_rng(99).normal(0, SIGMA, (4000, 2)), origin)


@pytest.mark.parametrize("origin", [JOENSUU, (180, -17)])
@pytest.mark.parametrize(("share", "error"), [(0.5, 0.1), (0.95, 0.03)])
def test_a_range_holds_its_share_of_the_true_distribution(origin, share, error):
    fixes = trace(walk(60), origin)
    found = gg.find_regions(fixes, share=share)
    assert len(found) == 1
    assert inside(later(origin), found) == pytest.approx(share, abs=error)
    assert found.attrs["geogrid"]["held_out_share"] == pytest.approx(share, abs=error)
    true_km2 = -2 * np.log(1 - share) * np.pi * SIGMA**2 / 1e6
    assert found.area_km2.sum() == pytest.approx(true_km2, rel=0.35)
    assert found.n_points.sum() == round(inside(fixes, found) * len(fixes))
    assert "less than a week" not in notes(found)


def test_an_area_is_round_and_not_exceeded():
    found = gg.find_regions(trace(walk(30)), area="2km2")
    assert 1.98 < found.area_km2.sum() <= 2
    outline = found.to_crs(3067).union_all()
    assert outline.length < 1.1 * np.sqrt(4 * np.pi * outline.area)  # Steps would give 1.27.
    assert inside(later(), found) == pytest.approx(1 - np.exp(-4 / np.pi), abs=0.05)


@pytest.mark.parametrize("days", [1, 2])
def test_a_short_trace_has_a_range_and_a_warning(days):
    found = gg.find_regions(trace(walk(days)), share="95%", weight="hours")
    assert found.share.sum() > 0.9
    assert "less than a week" in notes(found)


def test_one_journey_does_not_inflate_a_range():
    xy = walk(40)
    xy[96 * 21 : 96 * 24] += 30_000
    found = gg.find_regions(trace(xy), share="95%")
    assert found.area_km2.sum() < 10
    assert inside(later(), found) > 0.8


@pytest.mark.parametrize("seed", range(4))
def test_the_core_of_a_person_holds_the_home(seed):
    home, work = np.random.default_rng(seed).uniform(0, 3000, (2, 2))
    day = np.vstack([np.tile(home, (64, 1)), np.tile(work, (32, 1))])
    found = gg.find_regions(trace(np.tile(day, (10, 1))), share="50%")
    assert found.contains(shapely.Point(*at([home]).iloc[0])).any()
    assert found.area_km2.sum() < 0.05


def test_a_window_gives_the_range_of_its_hours():
    xy = walk(30) + np.tile(np.repeat([[0, 0], [8000, 0]], 48, axis=0), (30, 1))
    found = gg.find_regions(trace(xy), share="95%", hours="0-11")
    assert len(found) == 1
    assert inside(later(), found) > 0.85


def test_animals_of_different_years_and_continents_in_any_order_and_on_dask():
    origins = [JOENSUU, (30, 62.6), (-70, -30)]
    fixes = pd.concat(
        trace(walk(20, i), origin, f"202{i}-01-01", user_id=i) for i, origin in enumerate(origins)
    )
    found = gg.find_regions(fixes, share="95%")
    assert len(found) == 3
    assert min(inside(later(origin), found) for origin in origins) > 0.88
    shuffled = fixes.sample(frac=1, random_state=0, ignore_index=True)
    assert_same(gg.find_regions(shuffled, share="95%"), found)
    assert_same(gg.find_regions(dd.from_pandas(shuffled, 4), share="95%"), found)


def test_one_visit_has_no_range():
    visit = at([[0, 0]], started_at="2024-01-01 08:00", finished_at="2024-01-01 12:00")
    with pytest.raises(gg.InputError, match="no home range"):
        gg.find_regions(visit, share="95%")


def test_the_later_fixes_of_fishers(real):
    fixes = pd.read_csv(real / "formats/csv/fishers.csv.gz", low_memory=False)
    fixes = fixes.rename(columns={"location-long": "lon", "location-lat": "lat"})
    fixes = fixes.dropna(subset="lon")
    scores = []
    for _, own in fixes.groupby("individual-local-identifier")[["lon", "lat", "timestamp"]]:
        found = gg.find_regions(own[: len(own) // 2], share="95%")
        scores.append([inside(own[len(own) // 2 :], found), len(found), found.area_km2.sum()])
    held, pieces, km2 = np.mean(scores, axis=0)
    assert held > 0.8
    assert pieces < 2
    assert km2 < 10
