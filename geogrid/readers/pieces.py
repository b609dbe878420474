"""Files as pieces that can each be read alone, in any process."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from geogrid.base.errors import InputError, NoPositions
from geogrid.base.summary import Summary
from geogrid.points import Points
from geogrid.readers import packed
from geogrid.readers.files import file_points, for_one_file
from geogrid.readers.folders import distinct_names, existing_path, files_in, read_each
from geogrid.readers.formats import LoadPiece, format_of
from geogrid.readers.guards import errors_naming_file
from geogrid.readers.options import Reading
from geogrid.readers.table.names import is_population

Piece = Callable[[], tuple[Points, Summary]]


def pieces_of(source: object, reading: Reading, summary: Summary) -> list[Piece]:
    """Plan the reading of files and folders. Only their first bytes are read now."""
    pieces: list[Piece] = []
    plan = partial(_plan_file, reading=reading)
    for path in map(existing_path, distinct_names(source)):
        with errors_naming_file(path):
            pieces += (
                read_each(path, files_in(path), plan, summary) if path.is_dir() else plan(path)
            )
    if not pieces:
        raise InputError("The input has no rows.")
    return pieces


def _plan_file(path: Path, reading: Reading) -> list[Piece]:
    if path.stat().st_size == 0:
        raise NoPositions("The file is empty.")
    if path.suffix.lower() in packed.SUFFIXES or not (cut := format_of(path).pieces):
        raise InputError("reads only Parquet and CSV files that are not packed.", about="dask")
    loads = cut(path.resolve(), for_one_file(reading))
    return [partial(_read, path, load, reading, i == 0) for i, load in enumerate(loads)]


def _read(path: Path, load: LoadPiece, reading: Reading, first: bool) -> tuple[Points, Summary]:
    summary = Summary()
    with errors_naming_file(path):
        table = load(summary)
        text_ids = table.untyped and not table.text and reading == for_one_file(reading)
        if table.untyped:  # Pieces must agree on their types, so only weights become numbers.
            weight = str(reading.weight).lower()
            text = (
                name for name in table.rows if not is_population(name) and name.lower() != weight
            )
            table = table._replace(text=tuple(text))
        points = file_points(table, path, reading, summary)
    return points.changed(about=replace(points.about, files=int(first), text_ids=text_ids)), summary
