"""Garmin's Training Center XML."""

from pathlib import Path

import pandas as pd

from geogrid.base.summary import Summary
from geogrid.points import TIME
from geogrid.readers.formats import XML_MEMORY, Format
from geogrid.readers.options import Reading
from geogrid.readers.table import Table
from geogrid.readers.text import read_xml

_FIELDS = {
    "lon": "Position/LongitudeDegrees",
    "lat": "Position/LatitudeDegrees",
    "altitude": "AltitudeMeters",
    TIME: "Time",
}


def read(path: Path, reading: Reading, summary: Summary) -> Table:
    """Read the trackpoints of activities and courses."""
    points = read_xml(path, "TrainingCenterDatabase", reading, summary).iter("Trackpoint")
    records = [[point.findtext(field) for field in _FIELDS.values()] for point in points]
    rows = pd.DataFrame(records, columns=list(_FIELDS), dtype="str")
    return Table(rows, "TCX", untyped=True, utc=True, decimal=".", takes=("encoding",))


FORMAT = Format((".tcx",), read, rb"<(.*<)?TrainingCenter", memory=XML_MEMORY)
