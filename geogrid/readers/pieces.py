"""Files as pieces that can each be read alone, in any process."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path

from geogrid.base.errors import InputError, NoPositions
from geogrid.base.summary import Summary
from geogrid.points import Points
from geogrid.readers import packed
from geogrid.readers.folders import chosen_files, distinct_names, existing_path, files_in, read_each
from geogrid.readers.formats import LoadPiece, format_of
from geogrid.readers.guards import errors_naming_file
from geogrid.readers.options import Reading
from geogrid.readers.origin import file_points, for_one_file
from geogrid.readers.table.names import is_population, is_weight

Piece = Callable[[], tuple[Points, Summary]]


def pieces_of(source: object, reading: Reading, summary: Summary) -> list[Piece]:
    """Plan the reading of files and folders."""
    pieces: list[Piece] = []
    paths, reading = chosen_files([*map(existing_path, distinct_names(source))], reading)
    for path in paths:
        with errors_naming_file(path):
            if path.is_dir():
                files, own = chosen_files(files_in(path), replace(reading, in_folder=True))
                pieces += read_each(path, files, partial(_plan_file, reading=own), summary)
            else:
                pieces += _plan_file(path, reading)
    if not pieces:
        raise InputError("The input has no rows.")
    return pieces


def settled(reading: Reading, pieces: Iterable[Callable[[Reading], object]]) -> Reading:
    """Read a table's first pieces, until they have shown all that its values must decide."""
    evidence: dict[str, set[object]] = {}
    for read in pieces:
        with suppress(InputError):  # If it is real, the piece raises it again in its turn.
            read(replace(reading, evidence=evidence))
        if all(evidence.values()):
            break
    return replace(reading, evidence=evidence)


def _plan_file(path: Path, reading: Reading) -> list[Piece]:
    if path.stat().st_size == 0:
        raise NoPositions("The file is empty.")
    if path.suffix.lower() in packed.SUFFIXES or not (cut := format_of(path).pieces):
        advice = "Unpack or convert it, or do without {dask}."
        raise InputError("Only plain Parquet and CSV files can be read in pieces.", advice)
    loads = list(cut(path.resolve(), for_one_file(reading)))
    if len(loads) > 1:
        reading = settled(reading, (partial(_points, path, load, Summary()) for load in loads))
    return [partial(_read, path, load, reading, i == 0) for i, load in enumerate(loads)]


def _read(path: Path, load: LoadPiece, reading: Reading, first: bool) -> tuple[Points, Summary]:
    summary = Summary()
    with errors_naming_file(path):
        points = _points(path, load, summary, deepcopy(reading))
    return points.changed(about=replace(points.about, files=int(first))), summary


def _points(path: Path, load: LoadPiece, summary: Summary, reading: Reading) -> Points:
    table = load(summary)
    text_ids = table.untyped and not table.text and reading == for_one_file(reading)
    if table.untyped:  # Pieces must agree on their types, so only weights become numbers.
        text = [n for n in table.rows if not (is_population(n) or is_weight(n, reading))]
        table = table._replace(text=tuple(text))
    points = file_points(table, [path], reading, summary)
    return points.changed(about=replace(points.about, text_ids=text_ids or points.about.text_ids))
