"""How a text table is laid out. Finding its coordinate columns settles the header and separator."""

import csv
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats
from geogrid.base.errors import InputError, NoPositions
from geogrid.base.limits import MAX_COLUMNS
from geogrid.readers.options import Reading, role_named
from geogrid.readers.table.coordinates import SQUARE, no_coordinates
from geogrid.readers.table.names import SeveralPositions, column_named, find_roles
from geogrid.readers.table.numbers import degrees
from geogrid.readers.text import mopsi

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_HEAD_LINES = 150
_TITLE_LINES = 100
_LIST_THEM = "List its columns in order with {columns}, calling the coordinates lon and lat."
_POSITION = re.compile(
    r"(?i)[NSEW]?\s*[+−-]?[\d.]([^a-z]*[\d.°'\"′″’”])?\s*[NSEW]?|.*(POINT|POLYGON|LINE).*\(.*"
    r"|8[\da-f]{14}|\w*\dk?m[NE]\d+[NE]\d+"
)


class Layout(NamedTuple):
    """The separator, the number of lines before the data, the columns' names, and their origin.

    Names are ``guessed`` where only the range of the coordinates shows which is which.
    """

    separator: str
    skip: int
    names: list[str]
    format: str = "text table"
    guessed: bool = False


def find_layout(head: str, path: Path, reading: Reading) -> Layout:
    """Work out the layout from the start of a file."""
    lines = re.split(r"\r\n|\r|\n", head, maxsplit=_HEAD_LINES)[:_HEAD_LINES]
    if not any(re.search(r"\w", line) for line in lines):
        raise NoPositions("The file is empty.")
    splits = {separator: [_fields(line, separator) for line in lines] for separator in SEPARATORS}
    if not reading.has_positions:
        return _most_regular(splits)
    if header := _find_header(splits, reading):
        return header
    # Report a named column that is missing from a header which is otherwise clear.
    if reading.named and (header := _find_header(splits, replace(reading, named={}))):
        find_roles(header.names, reading)
    return _without_header(splits, path, reading)


def _most_regular(splits: dict[str, list[list[str]]]) -> Layout:
    """The separator that cuts the most lines into one number of fields, from the first such on."""
    counts = Counter((mark, len(row)) for mark in splits for row in splits[mark] if len(row) > 1)
    (separator, width), _ = (counts or Counter([(",", 1)])).most_common(1)[0]
    skip = next((i for i, row in enumerate(splits[separator]) if len(row) == width), 0)
    return Layout(separator, skip, _unique_names([""] * width))


def _find_header(splits: dict[str, list[list[str]]], reading: Reading) -> Layout | None:
    above_data = min(_TITLE_LINES, *map(_start_of_data, splits.values()))
    headers = [
        (score, i, -rank, separator)
        for rank, (separator, rows) in enumerate(splits.items())
        for i in range(min(len(rows), above_data + 1))
        if (score := _header_score(rows, i, reading))
    ]
    if not headers:
        return None
    # A title may mention the coordinates too; the header is the last line that explains the data.
    _, i, _, separator = max(headers)
    return Layout(separator, i + 1, _unique_names(splits[separator][i]))


def _fields(line: str, separator: str) -> list[str]:
    line = line.strip().replace("\t", " ") if separator == " " else line
    line = line.lstrip("#% ") if re.match(r"[#%]+ *[^\W\d]", line) else line
    try:
        # Quoted fields are cut short: a polygon's text can be longer than csv takes.
        if len(line) > 10_000:
            line = re.sub(r'"[^"]*"', lambda field: field[0][:-1][:200] + '"', line)
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    if len(fields) > MAX_COLUMNS and separator != " ":
        raise InputError(f"A line has more than {MAX_COLUMNS:,} columns.")
    return [field.strip() for field in fields[:MAX_COLUMNS]]


def _start_of_data(rows: list[list[str]]) -> int:
    """The first of ten lines in a row that are alike and hold numbers: no header comes after it."""
    run = 0
    for i, row in enumerate(rows):
        run = run + 1 if _is_data(row) and len(row) == len(rows[i - 1]) else 0
        if run == 10:
            return i - 9
    return len(rows)


def _header_score(rows: list[list[str]], i: int, reading: Reading) -> tuple[int, int] | None:
    """How many later rows have a position where this one names it, and how many have its width."""
    names = rows[i]
    if all(_POSITION.fullmatch(name) for name in names if name):
        return None
    # With a wrong separator, a whole header would pass for one column of both coordinates.
    if len(names) == 1 and len(re.findall(r"[,;|\t]", names[0])) > 1:
        return None
    try:
        roles = find_roles(names, reading)
    except SeveralPositions:
        roles = {}
    except InputError:
        return None
    else:
        if not ({"lon", "lat"} <= roles.keys() or "wkt" in roles or _names_squares(rows, i)):
            return None
    places = [names.index(roles[role]) for role in ("lon", "lat", "wkt") if role in roles]
    body = [row for row in rows[i + 1 :] if any(row)]
    last = max(places, default=0)
    alike = [row for row in body if len(row) > last and not any(row[len(names) :])]
    filled = sum(all(_POSITION.fullmatch(row[place]) for place in places) for row in alike)
    return filled, sum(len(row) == len(names) for row in alike) * len(names)


def _names_squares(rows: list[list[str]], i: int) -> bool:
    """Whether a row is mostly filled and has no grid code, and one of the next few has one."""
    is_header = 2 * rows[i].count("") <= len(rows[i]) and not any(map(SQUARE.match, rows[i]))
    return is_header and any(SQUARE.match(field) for row in rows[i : i + 4] for field in row)


def _unique_names(names: list[str]) -> list[str]:
    found: dict[str, None] = {}
    for i, name in enumerate(names, 1):
        name = name or f"column_{i}"
        found[f"{name}_{i}" if name in found else name] = None
    return list(found)


def _without_header(splits: dict[str, list[list[str]]], path: Path, reading: Reading) -> Layout:
    def tidiness(separator: str) -> tuple[int, bool]:
        rows = [row for row in splits[separator] if _is_data(row)]
        widths = np.bincount([len(row) for row in rows], minlength=1)
        other_marks = r"[;\t|]|\d \d+,|,$|,.*,|\.\d+,"
        clean = not any(re.search(other_marks, field) for row in rows for field in row)
        return int(widths.max()), clean

    separator = max([";", "\t", "|", " ", ","], key=tidiness)
    rows = splits[separator]
    data = [i for i, row in enumerate(rows) if _is_data(row)]
    if not data:
        firsts = (next(filter(any, rows), []) for rows in splits.values())
        raise _no_header_error(max(firsts, key=len), reading)
    width = int(np.bincount([len(rows[i]) for i in data]).argmax())
    above = next((row for row in rows[: data[0]][::-1] if any(row)), [])
    roles = [role_named(item) for item in reading.listed]
    if {"lon", "lat"} <= set(roles) or "wkt" in roles:
        if len(roles) > width:
            raise InputError(f"names {len(roles)} columns, but rows have {width}.", about="columns")
        names = [*reading.listed, *[""] * (max(len(rows[i]) for i in data) - len(roles))]
        return Layout(separator, data[0], _unique_names(names))
    if len(above) == width or reading.named or reading.listed:
        raise _no_header_error(above if len(above) == width else [], reading)
    sample = pd.DataFrame([rows[i] for i in data if len(rows[i]) == width], dtype="str")
    names, origin = _name_by_values(sample, path, reading)
    return Layout(separator, data[0], names, origin, guessed=origin != mopsi.ROUTE)


def _is_data(row: list[str]) -> bool:
    return sum(bool(_POSITION.fullmatch(field)) for field in row) >= 2


def _no_header_error(header: list[str], reading: Reading) -> InputError:
    if header:
        for name in [*reading.named.values(), *reading.listed]:
            column_named(name, header, "columns")
        find_roles(header, replace(reading, named={}, listed=()))
        return no_coordinates(header)
    return InputError("The file has no header.", _LIST_THEM)


def _name_by_values(sample: pd.DataFrame, path: Path, reading: Reading) -> tuple[list[str], str]:
    texts = ("".join(sample[column]).upper() for column in sample.iloc[:, :2])
    letters = [set("NSEW") & set(text) for text in texts]
    if sample.shape[1] == 2 and all(letters):
        return (["lat", "lon"] if letters[0] <= set("NS") else ["lon", "lat"]), "text table"
    plain = sample.where(sample.apply(lambda column: column.str.fullmatch(r"[+−-]?[\d.,]+")))
    values = np.column_stack([degrees(plain[column], "") for column in plain])
    if reading.crs is None or reading.crs.is_geographic:
        if known := mopsi.recognise(values, path):
            return known
        largest = np.abs(np.nan_to_num(values)).max(axis=0)
        if len(largest) == 2 and largest.min() <= 90 < largest.max() <= 360:
            return (["lon", "lat"] if largest[0] > 90 else ["lat", "lon"]), "text table"
    metres = reading.crs is None and (np.abs(np.nan_to_num(values[:, :2])) > 360).all()
    raise InputError(
        f"The file has no header, and a row such as {' '.join(sample.iloc[0])[:80]!r} does not "
        "show which column is which.",
        _lists_that_fit(values) + (" They are not degrees, so give {crs} too." if metres else ""),
    )


def _lists_that_fit(values: Floats) -> str:
    """Advice that offers each order in which the likely columns could be the coordinates."""
    places = np.flatnonzero((values % 1 > 0).any(axis=0) | (values.shape[1] == 2))
    if len(places) != 2:
        return _LIST_THEM
    offers, largest = [], np.abs(np.nan_to_num(values)).max(axis=0)
    for lon, lat in (places, places[::-1]):
        if not 90 < largest[lat] <= 360:
            listed = ({lon: "lon", lat: "lat"}.get(i, f"c{i + 1}") for i in range(places[1] + 1))
            offers.append(f"{{columns:{','.join(listed)}}}")
    ids = " If a column has people's ids, call it user." * (values.shape[1] > 2)
    return f"List them in order: {' or '.join(offers)}.{ids}" if offers else _LIST_THEM
