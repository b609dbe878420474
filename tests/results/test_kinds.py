from functools import partial

import geopandas as gpd
import pandas as pd
import pytest
from matplotlib.figure import Figure

import geogrid as gg
from geogrid.maps.scene import Scene
from geogrid.results import kinds, palette


@pytest.mark.parametrize("position", [0, 4])
def test_cells_with_an_added_zone_id_are_still_cells(results, city, tmp_path, position):
    cells = results["cells"].copy()
    cells.insert(position, "zone_id", gg.assign(cells, results["zones"]))
    assert gg.assign(city, cells).equals(gg.assign(city, results["cells"]))
    gg.write(cells, tmp_path / "a.geojson")
    assert 'attr="density_km2"' in (tmp_path / "a.qml").read_text()


@pytest.mark.parametrize("left", ["zones", "cells", "stations", "stays"])
@pytest.mark.parametrize("right", ["zones", "cells", "regions", "places"])
def test_a_join_keeps_the_kind_of_its_left_side(results, left, right):
    joined = results[left].join(results[right].drop(columns="geometry"), rsuffix="_right")
    assert kinds.checked_result(joined)[1].name == left


def test_an_id_alone_is_enough_for_polygons_but_not_for_points(results, city):
    assert kinds.checked_result(results["zones"][["zone_id", "geometry"]])[1] is kinds.ZONES
    assert kinds.checked_result(city.assign(zone_id=1))[1] is None


def test_a_new_kind_is_one_record(results, city, tmp_path, monkeypatch):
    columns = {
        "ward_id": kinds.Column("Ward"),
        "turnout_share": kinds.Column("Turnout", short="turn"),
    }
    colouring = partial(palette.graduated, column="turnout_share", title="Turnout")
    wards = kinds.Kind(
        "wards", tuple(columns), columns, "turnout_share", kinds.Paint(1, 1), colouring
    )
    monkeypatch.setattr(kinds, "KINDS", (*kinds.KINDS, wards))
    result = results["zones"][["geometry"]].assign(ward_id=range(10), turnout_share=range(1, 11))
    gg.write(result, tmp_path / "a.shp")
    assert 'attr="turn"' in (tmp_path / "a.qml").read_text()
    back = gpd.read_file(tmp_path / "a.shp")
    assert gg.assign(city, back).name == "ward_id"
    assert '"label":"Turnout"' in gg.explore(back).get_root().render()
    legend = gg.plot(back, ax=Figure().subplots()).get_legend()
    assert legend.get_title().get_text() == "10 wards: turnout"


def test_a_spatial_join_of_a_few_columns_keeps_the_left_kind(results):
    zones, cells = results["zones"], results["cells"]
    assert kinds.checked_result(zones[["zone_id", "geometry"]].sjoin(cells))[1] is kinds.ZONES
    assert kinds.checked_result(cells[["cell_id", "geometry"]].sjoin(zones))[1] is kinds.CELLS


@pytest.mark.parametrize("suffix", [".csv", ".shp", ".geojson"])
def test_saved_zones_tell_existing_sites_from_new_stations(tmp_path, suffix):
    people = pd.DataFrame({"lon": [24.0, 24.1, 24.5, 24.6, 25.0, 25.1], "lat": [60.0, 60.1] * 3})
    path = tmp_path / f"zones{suffix}"
    gg.write(gg.make_zones(people, sites=people[:1], n_zones=3), path)
    marks = {found.mark.symbol: len(found.rows) for found in Scene.of(path, None).marks}
    assert marks == {"site": 1, "station": 2}
