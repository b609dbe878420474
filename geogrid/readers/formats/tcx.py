"""Garmin's Training Center XML."""

from pathlib import Path

import pandas as pd

from geogrid.base.summary import Summary
from geogrid.points import TIME
from geogrid.readers.formats.markup import elements
from geogrid.readers.options import Reading
from geogrid.readers.table import Table

_FIELDS = {
    "lon": "{*}Position/{*}LongitudeDegrees",
    "lat": "{*}Position/{*}LatitudeDegrees",
    "altitude": "{*}AltitudeMeters",
    TIME: "{*}Time",
}


def read(path: Path, reading: Reading, summary: Summary) -> Table:
    """Read the trackpoints of activities and courses."""
    points = elements(path, "TrainingCenterDatabase", "Trackpoint")
    records = [[point.findtext(field) for field in _FIELDS.values()] for point in points]
    rows = pd.DataFrame(records, columns=list(_FIELDS), dtype="str")
    return Table(rows, "TCX", untyped=True, utc=True, decimal=".")
