"""Tables that have no positions, such as one that gives each census block its district."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.readers import packed
from geogrid.readers.folders import existing_path, files_in
from geogrid.readers.formats import format_of
from geogrid.readers.guards import errors_naming_file
from geogrid.readers.options import Reading
from geogrid.readers.table import Table


def read_plain(source: object) -> pd.DataFrame:
    """A table as it is stored. In a text file or a sheet, the first full row gives the names.

    That row also stays among the others, since the table may have no header.
    """
    if isinstance(source, str | os.PathLike):
        with errors_naming_file(str(source)), TemporaryDirectory(prefix="geogrid-") as scratch:
            source = _read(existing_path(source), Path(scratch))
    if not isinstance(source, pd.DataFrame):
        raise InputError("This is no table.")
    return named_index_as_columns(pd.DataFrame(source)).select_dtypes(exclude="geometry")


def named_index_as_columns(rows: pd.DataFrame) -> pd.DataFrame:
    """A table with any ids in its index among its columns. The lines of a file are no ids."""
    return rows.reset_index(drop=not {None, "line", *rows}.isdisjoint(rows.index.names))


def _read(path: Path, scratch: Path) -> pd.DataFrame | None:
    if path.suffix.lower() in packed.SUFFIXES:
        path = packed.Unpacker().unpack(path, scratch, 0)
    files = files_in(path) if path.is_dir() else [path]
    if len(files) != 1 or not files[0].stat().st_size:
        return None
    table = format_of(files[0]).read(files[0], Reading(has_positions=False), Summary())
    if not isinstance(table, Table):
        return None
    if not table.untyped or table.rows.empty:
        return table.rows
    # One name may be missing, as pandas leaves its index without one.
    filled = table.rows.head(1000).notna().sum(axis=1)
    header = table.rows.iloc[(filled >= max(filled.max() - 1, 2)).argmax()]
    names = header.fillna(header.index.to_series()).astype("str").str.strip()
    return table.rows.set_axis(names, axis=1) if names.is_unique else table.rows
