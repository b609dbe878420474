import pytest

import geogrid as gg


@pytest.mark.parametrize("kind", ["zones", "coverage"])
def test_a_geopackage_with_stations_stands_for_its_polygons(results, city, tmp_path, kind):
    gg.write(results[kind], path := tmp_path / "plan.gpkg")
    assert gg.assign(city, path).tolist() == gg.assign(city, results[kind]).tolist()
