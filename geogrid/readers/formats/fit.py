"""Garmin's binary FIT, through fitdecode."""

from pathlib import Path

import pandas as pd

from geogrid.base.errors import require
from geogrid.base.summary import Summary
from geogrid.points import TIME
from geogrid.readers.options import Reading
from geogrid.readers.table import Table

_FIELDS = {"lon": "position_long", "lat": "position_lat", TIME: "timestamp"}
_DEGREES_PER_SEMICIRCLE = 180 / 2**31


def read(path: Path, reading: Reading, summary: Summary) -> Table:
    """Read the record messages."""
    fitdecode = require("fitdecode", "fit", "Reading FIT")
    # Devices write odd fields that do no harm, but a wrong checksum means damaged positions.
    care = {"error_handling": fitdecode.ErrorHandling.IGNORE, "check_crc": fitdecode.CrcCheck.RAISE}
    with (
        path.open("rb") as file,
        fitdecode.FitReader(file, **care) as frames,
    ):
        records = [
            [frame.get_value(field, fallback=None) for field in _FIELDS.values()]
            for frame in frames
            if frame.frame_type == fitdecode.FIT_FRAME_DATA and frame.name == "record"
        ]
    rows = pd.DataFrame(records, columns=list(_FIELDS))
    rows[["lon", "lat"]] = rows[["lon", "lat"]].astype(float) * _DEGREES_PER_SEMICIRCLE
    return Table(rows, "FIT", utc=True)
