"""Positions as publishers spread them over columns, pack them into one, or give them as codes."""

import json

import numpy as np
import pandas as pd
import pytest

import geogrid as gg
from tests.checks import notes
from tests.readers.text.test_tables import saved

# Degrees, minutes, seconds and the hemisphere. The first lies within a degree of Greenwich.
LON = [(0, 35, 20, "W"), (1, 41, 5, "W"), (2, 0, 30, "E")]
LAT = [(48, 3, 10, "N"), (48, 6, 40, "N"), (47, 59, 59, "S")]
TRUTH = np.array(
    [[(d + m / 60 + s / 3600) * (-1 if h in "WS" else 1) for d, m, s, h in a] for a in (LON, LAT)]
).T


def table(header, pattern):
    rows = []
    for lon, lat, (x, y) in zip(LON, LAT, TRUTH):
        more = [{"sign": "-" * (h in "WS"), "dm": m + s / 60} for _, m, s, h in (lon, lat)]
        rows.append(pattern.format(o=lon, a=lat, O=more[0], A=more[1], x=x, y=y))
    return "\n".join([header, *rows, ""])


DMSH = "{a[0]};{a[1]};{a[2]};{a[3]};{o[0]};{o[1]};{o[2]};{o[3]}"
SIGNED = "{A[sign]}{a[0]};{a[1]};{a[2]};{O[sign]}{o[0]};{o[1]};{o[2]}"
LAYOUTS = {
    "French": table(
        "COR_NB_DG_LAT;COR_NB_MN_LAT;COR_NB_SC_LAT;COR_CD_NS_LAT;"
        "COR_NB_DG_LON;COR_NB_MN_LON;COR_NB_SC_LON;COR_CD_EW_LON",
        DMSH,
    ),
    "short": table("lat_deg;lat_min;lat_sec;lat_dir;long_deg;long_min;long_sec;long_dir", DMSH),
    "letters": table("LatD;LatM;LatS;NS;LonD;LonM;LonS;EW", DMSH),
    "run together": table("LATDEG;LATMIN;LATSEC;LONGDEG;LONGMIN;LONGSEC", SIGNED),
    "in brackets": table("Lat (deg);Lat (min);Lat (sec);Lon (deg);Lon (min);Lon (sec)", SIGNED),
    "bare units": table("Latitude;Min;Sec;N/S;Longitude;Min;Sec;E/W", DMSH),
    "German": table("Breite_Grad;Breite_Min;Breite_Sek;Länge_Grad;Länge_Min;Länge_Sek", SIGNED),
    "Spanish": table(
        "latitud_grados;latitud_minutos;latitud_segundos;"
        "longitud_grados;longitud_minutos;longitud_segundos",
        SIGNED,
    ),
    "hemisphere first": table(
        "ns;lat_d;lat_m;lat_s;ew;lon_d;lon_m;lon_s",
        "{a[3]};{a[0]};{a[1]};{a[2]};{o[3]};{o[0]};{o[1]};{o[2]}",
    ),
    "interleaved": table(
        "lat_deg;lon_deg;lat_min;lon_min;lat_sec;lon_sec;lat_hem;lon_hem",
        "{a[0]};{o[0]};{a[1]};{o[1]};{a[2]};{o[2]};{a[3]};{o[3]}",
    ),
    "decimal minutes": table(
        "Latitude Degrees;Latitude Minutes;Longitude Degrees;Longitude Minutes",
        "{A[sign]}{a[0]};{A[dm]};{O[sign]}{o[0]};{O[dm]}",
    ),
    "decimal degrees too": table(
        "LAT_DEG;LAT_MIN;LAT_SEC;LAT_HEMIS;LONG_DEG;LONG_MIN;LONG_SEC;LONG_HEMIS;LAT_DECIMAL;LONG_DECIMAL",
        DMSH + ";{y};{x}",
    ),
    "hemispheres last": table(
        "lat_deg;lat_min;lat_sec;lon_deg;lon_min;lon_sec;NS;EW",
        "{a[0]};{a[1]};{a[2]};{o[0]};{o[1]};{o[2]};{a[3]};{o[3]}",
    ),
    "hemispheres before all": table(
        "h1;h2;lat_deg;lat_min;lon_deg;lon_min", "{a[3]};{o[3]};{a[0]};{A[dm]};{o[0]};{O[dm]}"
    ),
    "Spanish hemispheres": table("lat;a;b;c;lon;d;e;f", DMSH)
    .replace(";S;", ";Sur;").replace(";N;", ";Norte;").replace(";W", ";Oeste"),
    "only east or west": table("lat;lon;lon_dir", "{y};{x};{o[3]}").replace(";-0", ";0"),
    "only the latitude's hemisphere": table("lat;NS;lon", "{y};{a[3]};{x}").replace("-47", "47"),
    "decimals, then NS and EW": table("lat;lon;NS;EW", "{y};{x};{a[3]};{o[3]}").replace("-", ""),
    "a street's side and direction": table("side;lat;lon;dir", "S;{y};{x};W"),
    "x and y": table("Y_deg;Y_min;Y_sec;X_deg;X_min;X_sec", SIGNED),
    "long names run together": table(
        "LATITUDEDEG;LATITUDEMIN;LATITUDESEC;LONGITUDEDEG;LONGITUDEMIN;LONGITUDESEC", SIGNED
    ),
    "with marks": table("lat;a;b;lon;c;d", SIGNED.replace("1]}", "1]}′").replace("2]}", "2]}″")),
    "ODK": table("id;lat_long", "7;{y:.9f} {x:.9f} 512.0 4.8"),
    "an address first": table("id;Lat/Long", "7;12.5 Main St, Apt 2, 3 ({y:.9f}, {x:.9f})"),
    "signs in one column": table("id;latlng", "7;{y:+.9f},{x:+.9f}").replace("-", "−"),
    "names that only contain a datum's": table("datamap_lon;datamap_lat", "{x};{y}"),
    "a place named as a datum": table("tokyo_station_lon;tokyo_station_lat", "{x};{y}"),
    "minutes that are a duration": table("lat;lon;minutes", "{y};{x};30"),
    "errors beside the position": table("lat_err;lon_err;fix_lat;fix_lon", "0.1;0.2;{y};{x}"),
    "WGS84 beside another datum": table("Lng (GCJ-02);Lat (GCJ-02);Lng;Lat", "5.5;5.5;{x};{y}"),
    "one column, named": table("id;lon_lat", "7;[{x:.9f}, {y:.9f}]"),
    "one column, with a height": table("id;LatLng", "7;({y:.9f}, {x:.9f}, 31.5)"),
    "WKT, whatever its name": table("id;lat_long", "7;POINT ({x:.9f} {y:.9f})"),
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tmp_path, layout):
    points = gg.read_points(saved(tmp_path, LAYOUTS[layout]))
    np.testing.assert_allclose(points.get_coordinates(), TRUTH, atol=1e-8, rtol=0)


@pytest.mark.parametrize(
    "header",
    [
        "Latitude;;;Longitude;;",
        "緯度(度);緯度(分);緯度(秒);経度(度);経度(分);経度(秒)",
        "lat_a;lat_b;lat_c;lon_a;lon_b;lon_c",
        "lat;lat_min;lat_c;lon;lon_min;lon_c",
    ],
)
def test_values_show_minutes_and_seconds(tmp_path, header):
    lat, _, _, lon, _, _ = header.split(";")
    points = gg.read_points(
        saved(tmp_path, table(header, SIGNED)), columns={"lon": lon, "lat": lat}
    )
    np.testing.assert_allclose(points.get_coordinates(), TRUTH, atol=1e-8, rtol=0)


@pytest.mark.parametrize("header", ["lat lon a b", "lat lon min max", "lat lat_err lon lon_err"])
def test_whole_degrees_beside_other_small_numbers(header):
    rows = pd.DataFrame({name: [{"lat": 41, "lon": 5}.get(name, 30)] for name in header.split()})
    assert gg.read_points(rows).geometry[0].coords[0] == (5, 41)


def test_the_hemisphere_of_a_utm_zone_is_no_sign():
    rows = pd.DataFrame({"easting": [500_000], "northing": [7_000_000], "hemisphere": "S"})
    assert gg.read_points(rows, crs=32733).geometry[0].y == 7_000_000


def test_a_hemisphere_that_cannot_be_read_is_not_ignored(tmp_path):
    with pytest.raises(gg.InputError, match="hemisphere"):
        gg.read_points(saved(tmp_path, LAYOUTS["French"].replace(";W", ";O")))


def test_bounds_are_not_minutes():
    rows = pd.DataFrame([[5, 4, 6, 41, 40, 42]])
    rows.columns = ["lon", "lon_min", "lon_max", "lat", "lat_min", "lat_max"]
    assert gg.read_points(rows).geometry[0].coords[0] == (5, 41)


@pytest.mark.parametrize("columns", ["lon=path,lat=path", "lonlat=path"])
@pytest.mark.parametrize(
    "cell",
    [
        "[[-8.61,41.15],[-8.62,41.16]]",
        "-8.61 41.15;-8.62 41.16",
        "-8.61 41.15 -8.62 41.16",
        "(-8.61, 41.15)|(-8.62, 41.16)",
        "[[-8.61,41.15],[-8,41]]",
        '{"type": "LineString", "coordinates": [[-8.61, 41.15], [-8.62, 41.16]]}',
        [[-8.61, 41.15], [-8.62, 41.16]],
    ],
)
def test_a_list_of_positions_is_never_cut_to_its_first(cell, columns):
    with pytest.raises(gg.InputError, match="several positions in one row"):
        gg.read_points(pd.DataFrame({"path": ["[]", cell]}), columns=columns)


@pytest.mark.parametrize(
    ("cell", "position"),
    [
        ("39.9, 116.3", (116.3, 39.9)),
        ("-116.3 39.9", (-116.3, 39.9)),
        ("8.5W, 41.5N", (-8.5, 41.5)),
    ],
)
def test_values_may_settle_the_order_in_one_column(cell, position):
    points = gg.read_points(pd.DataFrame({"at": [cell]}), columns="lon=at,lat=at")
    assert points.geometry[0].coords[0] == position


def test_two_numbers_in_either_order_are_not_guessed(tmp_path):
    path = saved(tmp_path, json.dumps([{"coordinates": [48.1, 11.5]}] * 2), "a.json")
    with pytest.raises(gg.InputError, match="latlon=NAME or lonlat=NAME"):
        gg.read_points(path)
    with pytest.raises(gg.InputError, match="whether the latitude or the longitude comes first"):
        gg.read_points(path, columns="lon=coordinates,lat=coordinates")
    assert gg.read_points(path, columns="latlon=coordinates").geometry[0].x == 11.5
    assert gg.read_points(path, columns="lonlat=coordinates").geometry[0].x == 48.1


@pytest.mark.parametrize(
    ("pattern", "datum"),
    [
        ("gcj02_{}", "GCJ-02"), ("{}GCJ", "GCJ-02"), ("{} (GCJ-02)", "GCJ-02"),
        ("bd09_{}", "BD-09"), ("{}_bd", "BD-09"), ("BD09LL_{}", "BD-09"), ("{}(百度)", "BD-09"),
        ("{}_NAD27", "EPSG:4267"), ("{} [ED50]", "EPSG:4230"), ("{} (Tokyo Datum)", "EPSG:4301"),
    ],
)  # fmt: skip
def test_a_datum_in_the_names(pattern, datum):
    rows = pd.DataFrame({pattern.format("lng"): [116.4], pattern.format("lat"): [39.9]})
    with pytest.raises(gg.InputError, match=datum):
        gg.read_points(rows)


@pytest.mark.parametrize("datum", ["wgs84", "nad83", "etrs89", "cgcs2000"])
def test_datums_within_metres_of_wgs84(datum):
    assert len(gg.read_points(pd.DataFrame({f"lon_{datum}": [1], f"lat_{datum}": [2]}))) == 1


@pytest.mark.parametrize(
    ("code", "crs", "size"),
    [
        ("CRS3035RES200mN2890000E3760000", None, 200),
        ("FR_CRS3035RES1000mN2890000E3760000", None, 1000),
        ("crs3035res1kmn2890000e3760000", None, 1000),
        ("1kmN2890E3760", 3035, 1000),
        ("10kmE376N289", 3035, 10_000),
        ("100mN28900E37600", 3035, 100),
        ("250mN289000E376000", 3035, 250),
        ("250mN2890000E3760000", 3035, 250),
    ],
)
def test_inspire_grid_codes(tmp_path, code, crs, size):
    path = saved(tmp_path, f"A title;;\n\naround;cell;ind\n100kmN28E37;{code};35,5\n")
    squares = gg.read_points(path, crs=crs)
    assert squares.crs.to_epsg() == 3035
    assert squares.total_bounds.tolist() == [
        3_760_000,
        2_890_000,
        3_760_000 + size,
        2_890_000 + size,
    ]
    zones = gg.make_zones(path, n_zones=2, weight="ind", crs=crs)
    assert zones.population.tolist() == pytest.approx([17.75] * 2, 0.01)


@pytest.mark.parametrize("crs", [None, 3035])
def test_grid_codes_in_two_systems_are_refused(crs):
    rows = pd.DataFrame({"id": [f"CRS{epsg}RES200mN1600000E700000" for epsg in (3035, 5490)]})
    with pytest.raises(gg.InputError, match="both EPSG:3035 and EPSG:5490"):
        gg.read_points(rows, crs=crs)


def test_a_crs_that_overrides_the_codes_is_noted():
    squares = gg.read_points(pd.DataFrame({"id": ["CRS3035RES200mN6600000E700000"]}), crs=2154)
    assert squares.crs.to_epsg() == 2154 and "says EPSG:3035, but" in notes(squares)


def test_short_grid_codes_in_whole_metres():
    rows = pd.DataFrame({"id": [f"250mN{455_000 + 250 * i}E155000" for i in range(3)]})
    bounds = gg.read_points(rows, crs=28992).total_bounds
    assert bounds.tolist() == [155_000, 455_000, 155_250, 455_750]


def test_files_in_the_shape_of_published_ones(real):
    masts = gg.read_points(real / "cases/masts_dms.txt")
    assert masts.geometry[0].coords[0] == pytest.approx(
        (-(1 + 35 / 60 + 20 / 3600), 48 + 190 / 3600)
    )
    assert masts.geometry.nunique() == 5 and "read together" in notes(masts)
    zones = gg.make_zones(real / "cases/filosofi.csv", n_zones=2, weight="ind")
    assert zones.population.sum() == pytest.approx(23_835.5)
    with pytest.raises(gg.InputError, match="several positions"):
        gg.read_points(real / "cases/taxi_polylines.csv", columns="lon=POLYLINE,lat=POLYLINE")
    with pytest.raises(gg.InputError, match="GCJ-02"):
        gg.read_points(real / "cases/gcj02.csv")
