"""One short track, written in each format that has its own reader."""

import json
import struct

import pandas as pd
from fitdecode.utils import compute_crc

FIXES = [
    (
        -122.08 - i / 1000,
        37.42 + i / 1000,
        pd.Timestamp("2024-01-20 08:00Z") + pd.Timedelta(minutes=i),
    )
    for i in range(3)
]


def each(pattern):
    return "".join(
        pattern.format(lon=lon, lat=lat, iso=f"{t:%Y-%m-%dT%H:%M:%SZ}", t=t, ms=t.value // 10**6)
        for lon, lat, t in FIXES
    )


def e7(lon, lat):
    return {"latitudeE7": round(lat * 1e7), "longitudeE7": round(lon * 1e7) % 2**32}


def fit():
    fields = bytes([253, 4, 0x86, 0, 4, 0x85, 1, 4, 0x85])
    body = struct.pack("<BBBHB", 0x40, 0, 0, 20, 3) + fields
    for lon, lat, time in FIXES:
        body += struct.pack(
            "<BIii",
            0,
            int(time.timestamp()) - 631_065_600,
            *(round(v / 180 * 2**31) for v in (lat, lon)),
        )
    data = struct.pack("<BBHI4s", 12, 16, 100, len(body), b".FIT") + body
    return data + struct.pack("<H", compute_crc(data))


GPX = '<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">{}</gpx>'
KML = (
    '<kml xmlns="http://www.opengis.net/kml/2.2"'
    ' xmlns:gx="http://www.google.com/kml/ext/2.2">{}</kml>'
)
GPX_POINT = '<{0} lon="{{lon}}" lat="{{lat}}"><time>{{iso}}</time></{0}>'
START = FIXES[0][2].isoformat()
TEXTS = {
    "track.gpx": GPX.format(
        '<wpt lon="1" lat="1"/><trk><trkseg>' + each(GPX_POINT.format("trkpt")) + "</trkseg></trk>"
    ),
    "route.gpx": GPX.format("<rte>" + each(GPX_POINT.format("rtept")) + "</rte>"),
    "waypoints.GPX": GPX.format(each(GPX_POINT.format("wpt"))),
    "track.kml": KML.format(
        "<Placemark><gx:Track>"
        + each("<when>{iso}</when>")
        + each("<gx:coord>{lon} {lat} 5</gx:coord>")
        + "</gx:Track></Placemark>"
    ),
    "marks.kml": KML.format(
        each(
            "<Placemark><TimeStamp><when>{iso}</when></TimeStamp><Point><coordinates>{lon},{lat}</coordinates></Point></Placemark>"
        )
    ),
    "run.tcx": (
        "<TrainingCenterDatabase>"
        + each(
            "<Trackpoint><Time>{iso}</Time><Position><LatitudeDegrees>{lat}</LatitudeDegrees><LongitudeDegrees>{lon}</LongitudeDegrees></Position></Trackpoint>"
        )
        + "</TrainingCenterDatabase>"
    ),
    "day.plt": (
        "Geolife trajectory\nWGS 84\nfeet\nReserved\n0\n0\n"
        + each("{lat},{lon},0,9,0,{t:%Y-%m-%d,%H:%M:%S}\r\n")
    ),
    "1705737600000": each("{lat} {lon} {ms} -1.0\n"),
    "table.csv": "Name;Lat;Lon;Time\n" + each("a;{lat};{lon};{iso}\n"),
}
DOCUMENTS = {
    "Records.json": {
        "locations": [
            e7(lon, lat) | {"timestampMs": str(t.value // 10**6)} for lon, lat, t in FIXES
        ]
    },
    "2024_JANUARY.json": {
        "timelineObjects": [
            {
                "placeVisit": {
                    "location": e7(lon, lat),
                    "duration": {
                        "startTimestamp": t.isoformat(),
                        "endTimestamp": (t + pd.Timedelta("30s")).isoformat(),
                    },
                }
            }
            for lon, lat, t in FIXES
        ]
    },
    "Timeline.json": {
        "semanticSegments": [
            {
                "timelinePath": [
                    {"point": f"{lat}°, {lon}°", "time": t.tz_convert("Asia/Tokyo").isoformat()}
                    for lon, lat, t in FIXES
                ]
            }
        ]
    },
    "location-history.json": [
        {
            "startTime": START,
            "timelinePath": [
                {"point": f"geo:{lat},{lon}", "durationMinutesOffsetFromStartTime": str(i)}
                for i, (lon, lat, _) in enumerate(FIXES)
            ],
        }
    ],
    "list.json": [{"lat": lat, "lng": lon, "time": t.isoformat()} for lon, lat, t in FIXES],
    "points.geojson": {
        "type": "FeatureCollection",
        "features": [
            {
                "type": "Feature",
                "properties": {"time": t.isoformat()},
                "geometry": {"type": "Point", "coordinates": [lon, lat, 9]},
            }
            for lon, lat, t in FIXES
        ],
    },
}
FILES = (
    {name: text.encode() for name, text in TEXTS.items()}
    | {name: json.dumps(document).encode() for name, document in DOCUMENTS.items()}
    | {"run.fit": fit()}
)
