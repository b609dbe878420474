"""Garmin's binary FIT, through fitdecode."""

from pathlib import Path

import pandas as pd

from geogrid.base.errors import require
from geogrid.base.summary import Summary
from geogrid.points import TIME
from geogrid.readers.formats import Format
from geogrid.readers.guards import damage_raises
from geogrid.readers.options import Reading
from geogrid.readers.table import Table
from geogrid.readers.table.numbers import degrees

_FIELDS = {"lon": "position_long", "lat": "position_lat", TIME: "timestamp"}
_DEGREES_PER_SEMICIRCLE = 180 / 2**31


def read(path: Path, reading: Reading, summary: Summary) -> Table:
    """Read the record messages."""
    fitdecode = require("fitdecode", "fit", "Reading FIT")
    # Devices write odd fields that do no harm, but a wrong checksum means damaged positions.
    care = {"error_handling": fitdecode.ErrorHandling.IGNORE, "check_crc": fitdecode.CrcCheck.RAISE}
    # Damage that comes before the checksum makes fitdecode raise errors of any kind.
    with damage_raises(Exception), path.open("rb") as f, fitdecode.FitReader(f, **care) as frames:
        records = [
            [frame.get_value(field, fallback=None) for field in _FIELDS.values()]
            for frame in frames
            if frame.frame_type == fitdecode.FIT_FRAME_DATA and frame.name == "record"
        ]
    rows = pd.DataFrame(records, columns=list(_FIELDS))
    rows[["lon", "lat"]] = rows[["lon", "lat"]].apply(degrees, args=[""]) * _DEGREES_PER_SEMICIRCLE
    return Table(rows, "FIT", utc=True)


FORMAT = Format((".fit",), read)
