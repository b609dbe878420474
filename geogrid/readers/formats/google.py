"""Google location history: Records, monthly semantic history, and the Android and iOS exports.

A visit is one row with the time that it ended. Waypoints are estimates and have no times, so they
are used only for a journey's missing ends.
"""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import pandas as pd

from geogrid.points import END, TIME
from geogrid.readers.table import Table

Json = Any
Fix = tuple[float | None, float | None, str | None, str | None]


def read(document: Json) -> Table | None:
    """Read a parsed document, if it is in one of the four forms."""
    keys = set(document) if isinstance(document, dict) else set()
    if "locations" in keys and any("latitudeE7" in item for item in document["locations"][:100]):
        form, fixes = "Records", [_fix(item, _stamp(item)) for item in document["locations"]]
    elif "timelineObjects" in keys:
        form, fixes = "semantic history", [*_semantic(document["timelineObjects"])]
    elif keys & {"semanticSegments", "rawSignals"}:
        form, fixes = "Android export", [*_segments(document.get("semanticSegments", []))]
        positions = [s["position"] for s in document.get("rawSignals", []) if "position" in s]
        fixes += [_fix(position, _stamp(position)) for position in positions]
    elif isinstance(document, list) and any(_is_segment(item) for item in document[:100]):
        form, fixes = "iOS export", [*_segments(document)]
    else:
        return None
    rows = pd.DataFrame(fixes, columns=["lat", "lon", TIME, END])
    rows = rows.astype({"lat": float, "lon": float, TIME: "str", END: "str"})
    return Table(
        rows if rows[END].notna().any() else rows.drop(columns=END), f"Google {form}", utc=True
    )


def _is_segment(item: Json) -> bool:
    kinds = {"visit", "activity", "timelinePath"}
    return isinstance(item, dict) and "startTime" in item and bool(kinds & set(item))


def _semantic(objects: Json) -> Iterator[Fix]:
    for item in objects:
        part = item.get("placeVisit") or item.get("activitySegment") or {}
        span = part.get("duration", {})
        start, end = _stamp(span, "startTimestamp"), _stamp(span, "endTimestamp")
        if "placeVisit" in item:
            place = part.get("location", {})
            centre = {"latE7": part.get("centerLatE7"), "lngE7": part.get("centerLngE7")}
            yield _fix(place if "latitudeE7" in place else centre, start, end)
        else:
            waypoints = part.get("waypointPath", {}).get("waypoints") or [None]
            yield _fix(part.get("startLocation") or waypoints[0], start)
            for point in part.get("simplifiedRawPath", {}).get("points", []):
                yield _fix(point, _stamp(point))
            yield _fix(part.get("endLocation") or waypoints[-1], end)


def _segments(segments: Json) -> Iterator[Fix]:
    for segment in segments:
        start, end = segment.get("startTime"), segment.get("endTime")
        if "visit" in segment:
            yield _fix(segment["visit"].get("topCandidate", {}).get("placeLocation"), start, end)
        if "activity" in segment:
            yield _fix(segment["activity"].get("start"), start)
            yield _fix(segment["activity"].get("end"), end)
        for step in segment.get("timelinePath", []):
            time = step.get("time")
            if time is None and start:
                later = timedelta(minutes=float(step.get("durationMinutesOffsetFromStartTime", 0)))
                time = (datetime.fromisoformat(start) + later).isoformat()
            yield _fix(step.get("point"), time)


def _stamp(item: Json, key: str = "timestamp") -> str | None:
    if key + "Ms" in item:
        return (
            datetime(1970, 1, 1) + timedelta(milliseconds=int(item[key + "Ms"]))
        ).isoformat() + "Z"
    return str(item[key]) if key in item else None


def _fix(place: Json, time: str | None, end: str | None = None) -> Fix:
    if isinstance(place, dict):
        lat, lon = (
            place.get("latitudeE7", place.get("latE7")),
            place.get("longitudeE7", place.get("lngE7")),
        )
        if lat is not None and lon is not None:
            # Some exports have negative coordinates stored as unsigned 32-bit numbers.
            lat, lon = (((int(value) + 2**31) % 2**32 - 2**31) / 1e7 for value in (lat, lon))
            return lat, lon, time, end
        place = place.get("latLng") or place.get("LatLng")
    found = re.findall(r"-?\d+(?:\.\d+)?", place or "")
    return (
        (float(found[0]), float(found[1]), time, end)
        if len(found) >= 2
        else (None, None, time, end)
    )
