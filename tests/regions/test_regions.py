import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geogrid as gg
from data import simulate
from tests.checks import (
    DATA,
    as_geodataframe,
    assert_truthful,
    at,
    by_overlay,
    exported,
    ground_km2,
    metres_between,
    notes,
)


def town(seed=0, spread=60):
    random = np.random.default_rng(seed)
    spots = np.repeat([[0, 0], [1500, 200], [-700, 1200]], [900, 500, 300], axis=0)
    return np.vstack(
        [spots + random.normal(0, spread, spots.shape), random.uniform(-3000, 3000, (150, 2))]
    )


def test_regions_are_single_polygons_with_no_pinholes_the_heaviest_first():
    points = at(town())
    regions = gg.find_regions(points)
    assert_truthful(regions, points)
    assert regions.geom_type.tolist() == ["Polygon"] * 3
    assert not regions.count_interior_rings().any()
    planted = at([[0, 0], [1500, 200], [-700, 1200]])
    assert metres_between(regions.peak_lon, regions.peak_lat, planted.lon, planted.lat).max() < 50
    np.testing.assert_allclose(regions.share, regions.n_points / len(points))
    assert f"cells of {regions.attrs['geogrid']['cell_size']:g} m" in notes(regions)
    assert len(gg.find_regions(points, min_points=400)) == 2
    assert len(gg.find_regions(points, cell_size="3km")) == 1


def test_a_region_within_a_ring_keeps_its_hole():
    random = np.random.default_rng(0)
    angle = random.uniform(0, 2 * np.pi, 4000)
    xy = np.vstack(
        [np.column_stack([np.cos(angle), np.sin(angle)]) * 900, np.zeros((500, 2))]
    ) + random.normal(0, 40, (4500, 2))
    regions = gg.find_regions(at(xy))
    assert regions.count_interior_rings().tolist() == [1, 0]
    assert_truthful(regions, at(xy))


def test_a_million_fixes_mostly_within_thirty_metres():
    random = np.random.default_rng(0)
    regions = gg.find_regions(
        at(
            np.vstack(
                [random.normal(0, 10, (900_000, 2)), random.uniform(-9000, 9000, (100_000, 2))]
            )
        )
    )
    assert regions.n_points[0] >= 900_000
    assert regions.area_km2[0] < 0.1
    assert regions.attrs["geogrid"]["cell_size"] == 25


@pytest.mark.parametrize("origin", [(10, 70), (180, 0), (-179.995, 70)])
def test_one_pattern_anywhere(origin):
    here, there = (gg.find_regions(at(town(), where)) for where in ((10, 0), origin))
    np.testing.assert_allclose(there.n_points, here.n_points, rtol=0.02)
    np.testing.assert_allclose(there.area_km2, here.area_km2, rtol=0.12)
    assert_truthful(there, at(town(), origin))
    assert exported(there).explode().bounds.eval("maxx - minx").max() < 1


def test_far_off_fixes_change_nothing_at_home():
    home, away = at(town()), at(town(1, spread=150)[::2], (-70.6, -33.4))
    points = pd.concat(
        [home, pd.DataFrame({"lon": [0.001], "lat": [0.0]}), away], ignore_index=True
    )
    alone, together = gg.find_regions(home), gg.find_regions(points)
    assert_truthful(together, points)
    assert (
        together[together.peak_lat > 0].geometry.to_wkb().tolist()
        == alone.geometry.to_wkb().tolist()
    )
    assert (together.peak_lat < 0).sum() == 3
    np.testing.assert_allclose(together.area_km2, ground_km2(together.geometry), rtol=1e-3)


@pytest.mark.parametrize("spread", [0, 10, 30])
def test_two_sites_with_light_activity_between(spread):
    x = np.append(np.repeat([0, 400], 500), np.repeat([80, 160, 240, 320], 8))
    xy = np.column_stack([x, 0 * x]) + np.random.default_rng(0).normal(0, spread, (len(x), 2))
    regions = gg.find_regions(at(xy))
    labels = gg.assign(at([[0, 0], [400, 0]]), regions)
    assert sorted(labels) == [0, 1]
    assert regions.n_points[2:].sum() <= 32


@pytest.mark.parametrize("n", [50, 500, 5000, 50_000])
@pytest.mark.parametrize("side", [1000, 50_000])
def test_uniform_points_have_no_hot_spots(n, side):
    assert len(gg.find_regions(at(np.random.default_rng(n).uniform(0, side, (n, 2))))) <= 1


@pytest.mark.parametrize("n", [3000, 105_000, 400_000])
def test_the_venues_of_towns_in_wide_noise(n):
    random = np.random.default_rng(0)
    venues = random.uniform(0, 4e5, (6, 1, 2)) + 700 * np.indices((4, 4)).reshape(2, -1).T
    venues, n_noise = venues.reshape(-1, 2), n // 5
    xy = np.resize(venues, (n - n_noise, 2)) + random.normal(0, 50, (n - n_noise, 2))
    regions = gg.find_regions(at(np.vstack([xy, random.uniform(0, 4e5, (n_noise, 2))])))
    label = gg.assign(at(venues), regions)
    assert label.is_unique and label.min() >= 0 and len(regions) < 100
    assert ("first summed into" in notes(regions)) == (n > 100_000)


def test_one_point_one_stack_and_no_points():
    assert "No regions found" in notes(gg.find_regions(at([[0, 0]])))
    assert gg.find_regions(at([[0, 0]] * 40)).n_points.tolist() == [40]
    with pytest.raises(gg.InputError, match="no positions"):
        gg.find_regions(pd.DataFrame({"lon": [], "lat": []}))


def test_the_planted_places_of_the_sample(trace):
    planted = pd.read_csv(DATA / "joensuu_planted.csv", index_col="place")
    labels = gg.assign(planted, gg.find_regions(trace))
    assert labels[["home", "work"]].tolist() == [0, 1]
    # The market had one visit of twenty minutes.
    assert labels.is_unique and labels.index[labels < 0].tolist() == ["market"]


def journey(*legs):
    """A fix every 5 s along legs of (minutes, metres east at the end), with GPS noise."""
    minutes, east = np.array([(0, 0), *legs]).T
    seconds = np.arange(0, minutes.sum() * 60, 5)
    xy = np.column_stack([np.interp(seconds, minutes.cumsum() * 60, east), 0 * seconds])
    times = pd.Timestamp("2024-06-03", tz="UTC") + pd.to_timedelta(seconds, "s")
    return at(xy + np.random.default_rng(0).normal(0, 5, xy.shape)).assign(time=times)


def test_passing_through_makes_no_region():
    regions = gg.find_regions(journey((120, 0), (90, 127_000), (30, 127_000)))
    np.testing.assert_allclose(regions.weight, [2, 0.5], atol=0.01)
    assert regions.area_km2.max() < 0.05


def test_a_trace_with_no_stay_has_no_region_and_says_why():
    regions = gg.find_regions(journey((90, 127_000)))
    assert regions.empty
    assert "no stays" in notes(regions)


def test_outlines_are_round_and_neighbours_share_their_border():
    random = np.random.default_rng(0)
    points = at(random.normal(0, 300, (40_000, 2)) + np.repeat([[0, 0], [1000, 700]], 20_000, 0))
    regions = gg.find_regions(points, cell_size=100)
    assert_truthful(regions, points)
    one, other = regions.to_crs(regions.estimate_utm_crs()).geometry
    assert one.intersection(other).area < 1e-6
    assert one.intersection(other).length > 500
    # Around cells, a circle's outline is 4 / π times as long.
    assert one.length < 1.03 * one.convex_hull.length
    np.testing.assert_allclose(
        regions.density_km2, regions.weight / ground_km2(regions.geometry), rtol=1e-3
    )
    assert regions.cell_size_m.tolist() == [100, 100]


def test_the_legend_names_the_unit_of_density(trace, city):
    for unit, source in {"hours": trace, "people": city, "points": at(town())}.items():
        assert (
            f"{unit} per km" in gg.plot(gg.find_regions(source)).get_legend().get_title().get_text()
        )


def test_polygons_count_by_area():
    points = as_geodataframe(at(town()[::4])).to_crs(3067)
    areas = gpd.GeoDataFrame({"pop": np.arange(len(points)) % 7 + 1}, geometry=points.buffer(70, 2))
    for method in ("ndgc", "ndgc-classic", "grid-growing"):
        regions = gg.find_regions(areas, method=method).head(3)
        assert "n_points" not in regions
        np.testing.assert_allclose(regions.weight, by_overlay(regions, areas, "pop"), rtol=1e-3)


def test_a_parameter_of_another_method_is_refused():
    with pytest.raises(gg.InputError, match="distance=` is only for the method ndgc-classic"):
        gg.find_regions(at(town()), distance=0.01)


class TestMopsi:
    JOENSUU, FINLAND = (
        "mopsi/MopsiLocations2012-Joensuu.txt",
        "mopsi/MopsiLocationsUntil2012-Finland.txt",
    )

    def test_the_two_spots_of_joensuu(self, real):
        regions = gg.find_regions(real / self.JOENSUU)
        labels = gg.assign(
            pd.DataFrame({"lon": [29.7445, 29.7630], "lat": [62.5981, 62.6010]}), regions
        )
        assert labels.is_unique and labels.between(0, 4).all()
        assert regions.area_km2[labels].max() < 5
        assert regions.share.sum() >= 0.6
        assert_truthful(regions, gg.read_points(real / self.JOENSUU))

    @pytest.mark.parametrize(
        "options",
        [{"cell_size": "5km"}, {"method": "ndgc-classic", "divisions": 160, "distance": 0.008}],
    )
    def test_joensuu_leads_finland(self, real, options):
        top = gg.find_regions(real / self.FINLAND, **options).iloc[0]
        assert top.geometry.contains(shapely.Point(29.76, 62.6))
        assert top.share > 0.5

    def test_the_papers_two_regions(self, real):
        points = gg.read_points(real / self.JOENSUU, bbox="29.64,62.55,29.88,62.65")
        regions = gg.find_regions(points, method="ndgc-classic", divisions=160, distance=0.008)
        medians = points[["lon", "lat"]].groupby(gg.assign(points, regions)).median().loc[[0, 1]]
        assert (
            metres_between(medians.lon, medians.lat, [29.745, 29.759], [62.598, 62.600]).max() < 300
        )


@pytest.mark.parametrize("n", [2, 3, 12])
def test_a_few_stacks_are_a_region_each(n):
    regions = gg.find_regions(at(np.repeat([[5000 * i, 0] for i in range(n)], 1000, axis=0)))
    assert regions.n_points.tolist() == [1000] * n


def test_rounded_coordinates_and_stacks_leave_the_scale_sound(trace):
    regions = gg.find_regions(trace[["lon", "lat", "tracked_at"]].round({"lon": 3, "lat": 3}))
    planted = pd.read_csv(DATA / "joensuu_planted.csv", index_col="place")
    assert gg.assign(planted.loc[["home", "work"]], regions).tolist() == [0, 1]
    assert regions.area_km2[0] < 3
    plain, stacked = (
        gg.find_regions(at(xy))
        for xy in (town(spread=200), np.vstack([town(spread=200), [[2500, -2500]] * 50_000]))
    )
    assert stacked.attrs["geogrid"]["cell_size"] == pytest.approx(
        plain.attrs["geogrid"]["cell_size"], rel=0.1
    )


def test_min_points_is_refused_for_polygons():
    with pytest.raises(gg.InputError, match="min_weight"):
        gg.find_regions(simulate.blocks(50), min_points=10)


def test_a_random_state_needs_random_seeding():
    with pytest.raises(gg.InputError, match="seeding='random'"):
        gg.find_regions(simulate.blocks(50), method="grid-growing", random_state=1)
