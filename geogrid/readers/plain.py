"""Tables that have no positions, such as one that gives each census block its district."""

import os

import pandas as pd

from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.readers.folders import existing_path
from geogrid.readers.formats import format_of
from geogrid.readers.guards import errors_naming_file
from geogrid.readers.options import Reading
from geogrid.readers.table import Table


def read_plain(source: object) -> pd.DataFrame:
    """A table's cells as text. In a text file or a sheet, the first full row gives the names.

    That row also stays among the others, since the table may have no header.
    """
    if isinstance(source, str | os.PathLike) and (path := existing_path(source)).is_file():
        with errors_naming_file(str(source)):
            table = format_of(path).read(path, Reading(has_positions=False), Summary())
        source = table.rows if isinstance(table, Table) else None
        if isinstance(table, Table) and table.untyped and len(table.rows):
            first = table.rows.iloc[table.rows.notna().sum(axis=1).argmax()]
            names = first.fillna(first.index.to_series()).astype("str").str.strip()
            source = table.rows.set_axis(names, axis=1) if names.is_unique else table.rows
    if not isinstance(source, pd.DataFrame):
        raise InputError("This is no table.")
    rows = pd.DataFrame(source).select_dtypes(exclude="geometry")
    return rows.astype("str").apply(lambda column: column.str.strip()).replace("", None)
