"""The columns that a file's path gives its rows."""

import re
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
from geogrid.readers.table.names import is_position
from geogrid.readers.table.time_column import is_track

PERSON_BY_FILE = "file"
# Packed files are unpacked into a folder with a random name.
_SCRATCH = r"^.*/geogrid-\w{8}/"
# Formats whose columns the publisher chooses.
_TABLES = {"text table", "Excel", "Parquet", "GeoParquet"}
_TABLES |= {"GeoJSON", "GeoPackage", "shapefile", "FlatGeobuf"}
_INDEX = re.compile(r"(?i)column_1|unnamed: 0|field_1|index|fid")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def for_one_file(reading: Reading) -> Reading:
    """The options without user=file, which names no column of the file itself."""
    named = {r: name for r, name in reading.named.items() if (r, name) != ("user", PERSON_BY_FILE)}
    return replace(reading, named=named)


def path_fields(path: Path, reading: Reading) -> dict[str, str | None]:
    """The values of folders such as user_id=7 around a file, and its path for user=file."""
    folders = takewhile(lambda name: "=" in name, path.absolute().parts[-2::-1])
    fields = dict(unquote(name).split("=", 1) for name in folders)
    if reading.named.get("user") == PERSON_BY_FILE:
        fields[PERSON_BY_FILE] = re.sub(_SCRATCH, "", path.absolute().with_suffix("").as_posix())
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
    about = replace(points.about, text_ids=text_ids, files=len(paths))
    if PERSON_BY_FILE in added and about.columns.get("user") == PERSON_BY_FILE:
        people_files = (str(path_fields(path, reading)[PERSON_BY_FILE]) for path in paths)
        about = replace(about, person_files=frozenset(people_files))
    if table.format in _TABLES and len(points):
        # Traces from different devices belong together, whatever else each has recorded.
        is_trace = about.has_clock and (about.id_counts is None or is_track(points))
        may_differ = is_trace or reading.pooled or not reading.in_folder
        names = (str(name) for name in rows if not _INDEX.fullmatch(str(name)))
        columns = frozenset(name.lower() for name in names if not is_position(name))
        about = replace(about, tables={columns: [] if may_differ else [p.name for p in paths]})
    return points.changed(about=about)
