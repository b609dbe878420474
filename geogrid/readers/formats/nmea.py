"""NMEA 0183 logs of GPS receivers, through pynmeagps."""

import re
from pathlib import Path

import pandas as pd

from geogrid.base.errors import require
from geogrid.base.summary import Summary
from geogrid.points import TIME
from geogrid.readers.formats import Format
from geogrid.readers.options import Reading
from geogrid.readers.table import Table

_SENTENCE = rb"\$[A-Z]{2}(?:RMC|GGA|GLL|GNS|ZDA),[^$*\r\n]*(?:\*\w\w)?"
_FIELDS = ["lon", "lat", "time", "date", "year", "month", "day", "status", "quality", "posMode"]


def read(path: Path, reading: Reading, summary: Summary) -> Table:
    """One row for each moment, although a receiver reports it in several sentences."""
    pynmeagps, records = require("pynmeagps", "nmea", "Reading NMEA"), []
    for sentence in re.findall(_SENTENCE, path.read_bytes()):
        try:
            message = pynmeagps.NMEAReader.parse(sentence, validate=pynmeagps.VALCKSUM)
            records.append([getattr(message, field, "") for field in _FIELDS])
        except (pynmeagps.NMEAParseError, pynmeagps.NMEATypeError, ValueError):
            summary.skip("a damaged sentence, or one with no checksum", 1)
    fields = pd.DataFrame(records, columns=_FIELDS).astype("str")
    # With no fix, receivers repeat their last position.
    void = (fields.status == "V") | (fields.quality == "0") | fields.posMode.str.fullmatch("N+")
    rows = fields[["lon", "lat"]].apply(pd.to_numeric, errors="coerce").mask(void).astype(float)
    rows[TIME] = _times(fields, void)
    moment = (fields.time != fields.time.shift()).cumsum()
    rows = rows.groupby(moment).first().reset_index(drop=True)
    if rows[TIME].isna().all():
        summary.say("The log has no dates, which are in RMC and ZDA sentences, so it has no times.")
        rows = rows.drop(columns=TIME)
    return Table(rows, "NMEA", utc=True)


def _times(fields: pd.DataFrame, void: pd.Series) -> pd.Series:
    """A sentence with no date is within 12 hours of the last that had one, also past midnight."""
    dates = fields.date.mask(fields.date == "", fields.year + "-" + fields.month + "-" + fields.day)
    clock = pd.to_timedelta(fields.time, errors="coerce")
    dated = pd.to_datetime(dates.mask(void), format="ISO8601", errors="coerce") + clock
    near = dated.ffill().bfill()
    return (near - clock).dt.round("D") + clock


FORMAT = Format((".nmea", ".nma"), read, rb"(.*[\r\n])?(NMEA,)?" + _SENTENCE, memory=20)
