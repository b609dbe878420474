"""Garmin's Training Center XML."""

from pathlib import Path
from xml.etree.ElementTree import ParseError, fromstring

import pandas as pd

from geogrid.base.summary import Summary
from geogrid.points import TIME
from geogrid.readers.formats import Format
from geogrid.readers.guards import checked_xml, damage_raises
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
    with damage_raises(ParseError):
        points = fromstring(checked_xml(path, "TrainingCenterDatabase")).findall(".//{*}Trackpoint")
    records = [[point.findtext(field) for field in _FIELDS.values()] for point in points]
    rows = pd.DataFrame(records, columns=list(_FIELDS), dtype="str")
    return Table(rows, "TCX", untyped=True, utc=True, decimal=".")


FORMAT = Format((".tcx",), read, rb"<(.*<)?TrainingCenter")
