"""The reading options that mean nothing for a table. One that agrees with the table is in use."""

import re
from collections.abc import Iterable

import pandas as pd

from geogrid.readers.options import Reading
from geogrid.readers.table.numbers import is_text

_REASONS = {
    "columns": "a raster has no columns",
    "layer": "the input has no layers to choose from",
    "encoding": "the input is not a text file",
    "decimal": "no number in the input is written with that mark",
    "date_order": "the input has no dates that could have that order",
    "input_timezone": "the input has no times that lack a zone. Epoch times are always UTC",
}


def unused_options(reading: Reading, *used: str) -> dict[str, str]:
    """The options that were given, other than some, each with why it has no effect."""
    given = vars(reading) | {"columns": reading.named or reading.listed or reading.off}
    if re.fullmatch(r"(?i)utf.?8", reading.encoding or ""):  # Binary formats keep text in UTF-8.
        used += ("encoding",)
    return {name: why for name, why in _REASONS.items() if given[name] and name not in used}


def decimal_applies(rows: pd.DataFrame, mark: str, degrees: list[str]) -> bool:
    """Whether a number has this mark or could be read both ways. A point also fits no commas."""
    texts = [name for name in rows.select_dtypes(exclude="geometry") if is_text(rows[name])]

    def any_ends(pattern: str, names: Iterable[str] = texts) -> bool:
        return any(rows[n].astype("str").str.fullmatch(rf"[\d\W]*{pattern} *").any() for n in names)

    is_unclear = any_ends(r"\d[.,]\d{3}", {*texts} - {*degrees})
    return is_unclear or any_ends(rf"\{mark}\d+") or (mark == "." and not any_ends(r"\d,\d+"))


def date_order_applies(date: str, order: str) -> bool:
    """Whether a date, as it is written, could have an order. An epoch time has none."""
    if re.match(r"\s*(\d{4}[./-]|(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?(\D|$))", date):
        return order == "ymd"
    return not re.match(r"\d{9}|\d{5}\.\d\d", date)
