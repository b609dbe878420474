"""One table, saved in many ways, reads the same."""

import gzip

import numpy as np
import pandas as pd
import pytest
import shapely

import geogrid as gg
from tests.checks import assert_same, at, notes

random = np.random.default_rng(0)
TABLE = at(random.normal(0, 3000, (60, 2)), (-3.7, 40.4)).round(6)
TABLE.insert(0, "name", [f"Peña {i}, south" for i in range(60)])
TABLE["population"] = np.append([1520, 870, 1_234_567], random.integers(100, 9000, 57))


def csv(table=TABLE, **options):
    return table.to_csv(index=False, **options)


def renamed(lon, lat):
    return csv(TABLE.rename(columns={"lon": lon, "lat": lat}))


def grouped(mark, rows=slice(None)):
    return TABLE.assign(population=[f"{n:,}".replace(",", mark) for n in TABLE.population])[rows]


def sexagesimal(values, letters, pattern):
    def spell(value):
        minutes, seconds = divmod(round(abs(value) * 3600, 4), 60)
        return pattern.format(
            d=int(minutes // 60),
            m=int(minutes % 60),
            s=seconds,
            h=letters[value < 0],
            dm=minutes % 60 + seconds / 60,
        )

    return values.map(spell)


def in_degrees(pattern):
    return csv(
        TABLE.assign(
            lon=sexagesimal(TABLE.lon, "EW", pattern), lat=sexagesimal(TABLE.lat, "NS", pattern)
        )
    )


WAYS = {
    "plain": csv(),
    **{f"separator {sep!r}": csv(sep=sep) for sep in ";\t| "},
    "aligned": TABLE.drop(columns="name").to_string(index=False),
    "spaces after commas": csv(TABLE.drop(columns="name")).replace(",", ", "),
    "decimal commas": csv(sep=";", decimal=","),
    "quoted decimal commas": csv(decimal=","),
    "all quoted": csv(quoting=1),
    "CRLF": csv(lineterminator="\r\n"),
    "CR": csv(lineterminator="\r"),
    **{encoding: csv().encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")},
    "title rows": "Population by lat, lon\nMade 2024-01-01,,,\n\n" + csv(),
    "Excel's hint": "sep=;\n" + csv(sep=";"),
    "commented header": "# made by hand\n# " + csv(),
    "empty rows": csv().replace("\n", "\n\n,,,\n", 5) + "\n \n",
    "spare separators": csv().replace("\n", ",\n").replace(",\n", "\n", 1),
    "upper case": csv(TABLE.rename(columns=str.upper)),
    **{
        f"{lon} {lat}": renamed(lon, lat)
        for lon, lat in [
            ("Longitude", "Latitude"),
            ("location-long", "location-lat"),
            ("POINT_X", "POINT_Y"),
            ("lng (deg)", "lat (deg)"),
            ("INTPTLON20", "INTPTLAT20"),
            ("stop_lon", "stop_lat"),
            ("Längengrad", "Breitengrad"),
        ]
    },
    "E7": csv(
        TABLE.assign(
            lon=(TABLE.lon * 1e7).round().astype(int), lat=(TABLE.lat * 1e7).round().astype(int)
        ).rename(columns={"lon": "longitudeE7", "lat": "latitudeE7"})
    ),
    "WKT": csv(
        TABLE.assign(WKT=[f"POINT ({x} {y})" for x, y in zip(TABLE.lon, TABLE.lat)]).drop(
            columns=["lon", "lat"]
        )
    ),
    "one column": csv(
        TABLE.assign(LatLng=[f"{y}, {x}" for x, y in zip(TABLE.lon, TABLE.lat)]).drop(
            columns=["lon", "lat"]
        )
    ),
    "suffixes": csv(
        TABLE.assign(lon=(-TABLE.lon).astype(str) + "W", lat=TABLE.lat.astype(str) + "° N")
    ),
    "DMS": in_degrees("{d}°{m}'{s:.4f}\"{h}"),
    "DMS with spaces": in_degrees("{h} {d} {m} {s:.4f}"),
    "DM": in_degrees("{d}° {dm:.7f}′ {h}"),
    "full-width digits": csv().replace("40.", "\uff14\uff10.").replace("-", "−"),
    "0 to 360": csv(TABLE.assign(lon=TABLE.lon + 360)),
    "1,520": csv(grouped(",")),
    "1.520": csv(grouped("."), sep=";", decimal=","),
    "1.520 beside dots": csv(grouped("."), sep=";"),
    **{f"1{mark!r}520": csv(grouped(mark), sep=";") for mark in " \u00a0'"},
}


def saved(tmp_path, content, name="table.csv"):
    (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def assert_is_the_table(path, **options):
    points = gg.read_points(path, **options)
    np.testing.assert_allclose(points.get_coordinates(), TABLE[["lon", "lat"]], atol=1e-8, rtol=0)
    assert all(
        points[name].tolist() == TABLE.name.tolist() for name in points if name.lower() == "name"
    )
    zones = gg.make_zones(path, n_zones=4, **options)
    assert zones.population.tolist() == gg.make_zones(TABLE, n_zones=4).population.tolist()


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_the_same_zones(tmp_path, way):
    assert_is_the_table(saved(tmp_path, WAYS[way]))


@pytest.mark.parametrize(
    "last",
    ["", "b,,,\n", "\n\n", "Peña,1.5,2.5,1.520\n", "Total,,,9\n", "c,1.5W,2.5N,4\n", "d,1.5\n"],
)
@pytest.mark.filterwarnings("ignore::geogrid.GeogridWarning")
def test_large_files_read_as_small_ones_do(tmp_path, monkeypatch, last):
    path = saved(tmp_path, ("A title\n" + csv(TABLE.assign(name="007")) + last).encode("cp1252"))
    expected = gg.read_points(path)
    monkeypatch.setattr("geogrid.readers.text.HEAD_BYTES", 500)
    assert_same(gg.read_points(path), expected)
    assert notes(gg.read_points(path)) == notes(expected)


def test_gzip_excel_and_other_encodings(tmp_path):
    assert_is_the_table(saved(tmp_path, gzip.compress(csv().encode()), "table.csv.gz"))
    assert_is_the_table(saved(tmp_path, csv().encode("cp850")), encoding="cp850")
    with pd.ExcelWriter(tmp_path / "table.xlsx") as book:
        pd.DataFrame({"About": ["Simulated"]}).to_excel(book, sheet_name="Notes", index=False)
        TABLE.to_excel(book, sheet_name="Data", startrow=3, startcol=1, index=False)
    assert_is_the_table(tmp_path / "table.xlsx")


@pytest.mark.parametrize(
    "last", ["Total,,,1500000", f"Total,{TABLE.lon.sum()},{TABLE.lat.sum()},1500000", ",,,1500000"]
)
def test_a_totals_row_is_skipped_and_counted(tmp_path, last):
    with pytest.warns(gg.GeogridWarning, match="Skipped 1 row"):
        assert_is_the_table(saved(tmp_path, csv() + last + "\n\n"))


def test_columns_by_hand(tmp_path):
    path = saved(tmp_path, "A title\n" + renamed("a", "b"))
    with pytest.raises(
        gg.InputError, match=r"No coordinate columns among: name, a, b, population.*columns="
    ):
        gg.read_points(path)
    for columns in ("lon=a,lat=B", "a,b", {"x": "a", "y": "b"}):
        assert_is_the_table(path, columns=columns)
    with pytest.raises(gg.InputError, match="names 'c', but there is no such column"):
        gg.read_points(path, columns="lon=a,lat=c")
    assert_is_the_table(saved(tmp_path, csv(header=False)), columns="name,lon,lat,population")


def test_eastings_and_northings(tmp_path):
    xy = gg.read_points(TABLE).to_crs(25830).get_coordinates().map("{:,.4f}".format)
    path = saved(
        tmp_path,
        csv(TABLE.assign(lon=xy.x, lat=xy.y).rename(columns={"lon": "Easting", "lat": "Northing"})),
    )
    with pytest.raises(gg.InputError, match="crs="):
        gg.read_points(path)
    np.testing.assert_allclose(
        gg.read_points(path, crs=25830).to_crs(4326).get_coordinates(),
        TABLE[["lon", "lat"]],
        atol=1e-8,
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("lat,lon\n116.3,39.9\n", "look swapped.*lon=lat,lat=lon"),
        ("lat,lon\n13.4E,52.5N\n", "look swapped"),
        ("x,y\n641000,6943000\n", "crs="),
        ("29.74,62.59\n", "columns='lon,lat'` or `columns='lat,lon'"),
        ("29.74 62.59\n", "columns='lon,lat'` or `columns='lat,lon'"),
        ("641000 6943000\n", "crs=` too"),
        (
            "pickup_lon,pickup_lat,dropoff_lon,dropoff_lat\n1,2,3,4\n",
            "Several columns could be the position",
        ),
        ("name,lon,lat\na,1,2\nb,c,3,4\n", "Line 3 has more fields"),
        ('name,lon,lat\n"a,1,2\nb,3,4\n', "broken"),
        ("lon,lat\neast,north\n", "no coordinate"),
        ("lon,lat\n", "no positions"),
        ("\n\n", "empty"),
        ("lon;lat;pop\n1.5;2.5;1.234\n2.5;3.5;870\n", "decimal="),
        ("title\nlon,lat,pop\n1,2,3\n\n4,5,-6\n", "'pop' has '-6' in line 5"),
        (b"\x00\x01\x02\xff" * 99, "no format|not .* text"),
    ],
)
def test_what_is_unclear_names_its_cause(tmp_path, content, message):
    with pytest.raises(gg.InputError, match=message):
        gg.make_zones(saved(tmp_path, content), n_zones=1)


def test_the_decimal_option_settles_a_count(tmp_path):
    path = saved(tmp_path, "lon;lat;pop\n1.5;2.5;1.234\n2.5;3.5;870\n")
    assert [gg.read_points(path, decimal=mark)["pop"][0] for mark in ".,"] == [1.234, 1234]


@pytest.mark.parametrize("crs", [3067, 3857, 27700])
def test_degrees_are_not_taken_for_metres(crs):
    with pytest.raises(gg.InputError, match="look like degrees"):
        gg.read_points(TABLE, crs=crs)


@pytest.mark.parametrize(
    ("content", "position"),
    [
        ("116.3,39.9\n", (116.3, 39.9)),
        ("39.9 116.3\n", (116.3, 39.9)),
        ("39,9;116,3\n", (116.3, 39.9)),
        ("62.59 29.74\n10.0 20.0\n62.6 29.7\n", (29.74, 62.59)),
        ("625900\t297400\n", (29.74, 62.59)),
        ("28.6 77.1 1327574182972 -1.0\n", (77.1, 28.6)),
        ("52.5N,13.4W\n", (-13.4, 52.5)),
    ],
)
def test_no_header_where_the_values_settle_it(tmp_path, content, position):
    assert gg.read_points(saved(tmp_path, content, "points")).geometry[0].coords[0] == position


def test_codes_stay_as_they_were_typed(tmp_path):
    points = gg.read_points(
        saved(
            tmp_path,
            "id,country,tract,big,n,lon,lat\n007,NA,101.10,12345678901234567890123,5,1,2\n12,FI,101.2,1,NA,3,4\n",
        )
    )
    assert points.iloc[0, :5].tolist() == ["007", "NA", "101.10", "12345678901234567890123", 5]


def test_a_box_only_filters(tmp_path):
    points = gg.read_points(TABLE, bbox=(-3.7, 40, 0, 41))
    assert_same(points, gg.read_points(TABLE[TABLE.lon >= -3.7]))
    assert f"Left out {(TABLE.lon < -3.7).sum()} rows outside the bbox" in notes(points)
    assert (
        len(gg.read_points(pd.DataFrame({"lon": [179, -179, 0], "lat": 0}), bbox="170,-5,-170,5"))
        == 2
    )


@pytest.mark.parametrize(
    "row",
    [
        '"385,123";"6,672,123"',
        "385.123;6.672.123",
        "385 123;6 672 123",
        "385.123,0;6.672.123,0",
        "385123,000;6672123,000",
    ],
)
def test_thousands_separators_in_metres(tmp_path, row):
    points = gg.read_points(saved(tmp_path, f"x;y\n{row}\n"), crs=3067)
    assert points.geometry[0].coords[0] == (385_123, 6_672_123)


@pytest.mark.parametrize(
    ("content", "options", "column", "expected"),
    [
        (
            "lon,lat,pop\n24.5,60.5,1.250\n24.6,60.6,0\n24.7,60.7,12.375\n",
            {},
            "pop",
            [1.25, 0, 12.375],
        ),
        (
            "brand,lon,lat\nA,2.3,48.8\nB,2.4,48.9\nTotal,2.5,48.7\n",
            {},
            "brand",
            ["A", "B", "Total"],
        ),
        ("user,lon,lat\n1.1,2,3\n1.10,2,3\n", {}, "user_id", ["1.1", "1.10"]),
        ("user_id,dev,lon,lat\n5,a,2,3\n", {"columns": "user=dev"}, "input_user_id", [5]),
        (
            "24.1,60.1\n24.2,60.2,5\n24.3,60.3,6\n",
            {"columns": "lon,lat"},
            "lon",
            [24.1, 24.2, 24.3],
        ),
        ("lat,N/S,lon,E/W\n33.5,S,70.5,W\n", {}, "geometry", [shapely.Point(-70.5, -33.5)]),
        ("lon,lat\n−73.5,40.5\n", {}, "geometry", [shapely.Point(-73.5, 40.5)]),
        ("name,lon,lat\n€,2,3\n", {}, "name", ["€"]),
        ("Longitude (W),Latitude (N)\n74.5,40.5\n", {}, "geometry", [shapely.Point(-74.5, 40.5)]),
        ("x;y;Länge;Breite\n7;50;12;3\n", {}, "geometry", [shapely.Point(7, 50)]),
    ],
)
def test_look_alikes(tmp_path, content, options, column, expected):
    path = saved(tmp_path, content)
    assert (
        gg.read_points([path, tmp_path / "." / path.name, str(path)], **options)[column].tolist()
        == expected
    )


def test_numbers_typed_as_text_in_a_workbook(tmp_path):
    rows = (
        grouped(".").astype("str").replace({"lon": {r"\.": ","}, "lat": {r"\.": ","}}, regex=True)
    )
    rows.assign(name=TABLE.name).to_excel(tmp_path / "a.xlsx", index=False)
    assert_is_the_table(tmp_path / "a.xlsx")
    TABLE.assign(population=[1.234, 870] * 30).to_excel(tmp_path / "b.xlsx", index=False)
    assert gg.read_points(tmp_path / "b.xlsx").population[0] == 1.234


def test_padding_makes_no_new_person(tmp_path):
    points = gg.read_points(saved(tmp_path, 'user,lon,lat\n" anna ",1,2\nanna,1,2\n'))
    assert points.user_id.tolist() == ["anna", "anna"]
