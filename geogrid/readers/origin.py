"""The columns that a file's path gives its rows."""

from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from geogrid.base.arrays import Ints
from geogrid.base.summary import Summary
from geogrid.points import USER, Points
from geogrid.readers.options import Reading
from geogrid.readers.table import Table, to_points

PERSON_BY_FILE = "file"
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def for_one_file(reading: Reading) -> Reading:
    """The options without user=file, which names no column of the file itself."""
    named = {r: name for r, name in reading.named.items() if (r, name) != ("user", PERSON_BY_FILE)}
    return replace(reading, named=named)


def path_fields(path: Path, reading: Reading) -> dict[str, str | None]:
    """The values of folders such as user_id=7 around a file, and its name for user=file."""
    folders = takewhile(lambda name: "=" in name, path.absolute().parts[-2::-1])
    fields = dict(unquote(name).split("=", 1) for name in folders)
    fields |= {PERSON_BY_FILE: path.stem} if reading.named.get("user") == PERSON_BY_FILE else {}
    return {name: None if value == _HIVE_NULL else value for name, value in fields.items()}


def path_columns(
    table: Table, paths: list[Path], file: Ints, reading: Reading
) -> dict[str, ExtensionArray]:
    """The paths' fields that a table lacks. ``file`` is the number of each row's path."""
    fields = pd.DataFrame([path_fields(path, reading) for path in paths], dtype="str")
    own = [*table.rows, *[USER] * bool(table.person)]
    return {name: fields[name].array.take(file) for name in fields if name not in own}


def file_points(
    table: Table, paths: list[Path], reading: Reading, summary: Summary, file: Ints | None = None
) -> Points:
    """The table of one or more files as points, with what their paths say."""
    rows, file = table.rows, np.zeros(len(table.rows), int) if file is None else file
    if table.person:
        people = pd.array([table.person(path.absolute()) for path in paths], "str")
        rows = rows.assign(**{USER: people.take(file)})
    added = path_columns(table, paths, file, reading)
    table = table._replace(rows=rows.assign(**added) if added else rows, text=(*table.text, *added))
    points = to_points(table, reading, summary)
    text_ids = points.about.columns.get("user") in added.keys() - {PERSON_BY_FILE}
    return points.changed(about=replace(points.about, text_ids=text_ids, files=len(paths)))
