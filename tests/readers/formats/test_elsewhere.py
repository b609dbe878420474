"""A CRS or a time zone that is kept outside the usual place, and results that are read back."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyproj
import pytest
import rasterio
import shapely

import geogrid as gg
from tests.checks import notes
from tests.readers.week import WEEK, week

TM35 = pyproj.CRS(3067)
CORNER = rasterio.Affine(100, 0, 385_000, 0, -100, 6_672_000)
SRS, GEOTRANSFORM = (
    f"<SRS>{TM35.to_wkt()}</SRS>",
    "<GeoTransform>385e3,100,0,6672e3,0,-100</GeoTransform>",
)


def raster(path, values=((1, 2), (3, 4)), crs=3067, transform=CORNER, dtype="float32"):
    values = np.array(values, dtype)
    with rasterio.open(path, "w", "GTiff", *values.T.shape, 1, crs, transform, dtype) as file:
        file.write(values, 1)
    return path


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize(
    ("own", "aux"),
    [
        ({"crs": None, "transform": None}, SRS + GEOTRANSFORM),
        ({"crs": 32635, "transform": rasterio.Affine(5, 0, 9, 0, -5, 9)}, SRS + GEOTRANSFORM),
        ({"crs": 32634}, SRS),
        ({"crs": None, "transform": None}, SRS),
    ],
)
def test_a_raster_is_placed_where_gdal_places_it(tmp_path, own, aux):
    path = raster(tmp_path / "a.tif", **own)
    (tmp_path / "a.tif.aux.xml").write_text(f"<PAMDataset>{aux}</PAMDataset>", "utf-8")
    (tmp_path / "a.tfw").write_text("100\n0\n0\n-100\n385050\n6671950\n")
    pixels = gg.read_points(path, bbox=(24, 60, 26, 61))
    with rasterio.open(path) as gdal:
        assert pixels.total_bounds.tolist() == list(gdal.bounds)
        assert pixels.crs.name == pyproj.CRS(gdal.crs).name == TM35.name


class Wkb(pa.ExtensionType):
    """pyarrow writes this type as Parquet's GEOMETRY."""

    def __init__(self, about):
        self.about = about
        super().__init__(pa.binary(), "geoarrow.wkb")

    def __arrow_ext_serialize__(self):
        return json.dumps(self.about).encode()

    @classmethod
    def __arrow_ext_deserialize__(cls, storage, serialized):
        return cls(json.loads(serialized))


@pytest.mark.parametrize(
    ("about", "epsg"),
    [
        ({"crs": TM35.to_json_dict()}, 3067),
        ({"crs": "EPSG:3067"}, 3067),
        ({"crs": "srid:3067"}, 3067),
        ({"crs": "projjson:mine"}, 3067),
        ({"crs": "EPSG:4230", "edges": "spherical"}, 4230),
        ({"crs": "OGC:CRS84"}, 4326),
    ],
)
def test_parquets_own_geometry_type(tmp_path, about, epsg):
    shapes = gpd.points_from_xy([24.9], [60.2], crs=4326).to_crs(epsg)
    table = pa.table({"pop": [5], "where": Wkb(about).wrap_array(pa.array(shapely.to_wkb(shapes)))})
    with pq.ParquetWriter(tmp_path / "a.parquet", table.schema, store_schema=False) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({"mine": TM35.to_json()})
    points = gg.read_points(tmp_path / "a.parquet")
    assert (points.crs.to_epsg(), points.geometry[0]) == (epsg, shapes[0])


@pytest.mark.filterwarnings("ignore")
def test_a_movingpandas_trace_across_the_autumn_clock_change():
    movingpandas = pytest.importorskip("movingpandas")
    rows = week("2024-10-24")
    local = rows.assign(time=rows.time.dt.tz_convert("Europe/Berlin"))
    trace = movingpandas.Trajectory(local, 0, t="time", x="lon", y="lat", crs=4326)
    # movingpandas itself drops the fixes whose clock time it has seen already.
    kept = rows[~local.time.dt.tz_localize(None).duplicated()]
    assert gg.read_points(trace).tracked_at.tolist() == kept.time.tolist()
    assert "clocks repeat is lost" in notes(gg.read_points(trace))
    assert gg.find_stays(trace).hours.tolist() == gg.find_stays(rows).hours.tolist()


@pytest.mark.parametrize("suffix", [".shp", ".gpkg", ".geojson", ".fgb", ".parquet", ".csv"])
def test_stays_read_back_from_any_format_give_the_same_hours(tmp_path, suffix):
    stays = gg.find_stays(WEEK)
    gg.write(stays, path := tmp_path / f"stays{suffix}")
    hours = (stays.finished_at - stays.started_at).sum() / pd.Timedelta("1h")
    assert gg.grid_cells(path, cell_size="1km").weight.sum() == pytest.approx(hours, 1e-3)
    assert gg.find_regions(path).weight.tolist() == pytest.approx(
        gg.find_regions(stays).weight.tolist()
    )
    assert gg.find_places(path).hours.tolist() == pytest.approx(
        gg.find_places(stays).hours.tolist()
    )
