"""Small files read as one table, since a small file costs far more time than its rows do.

A file's values decide how it is read: whether a column holds numbers or codes, what 1.234 means,
the order of dates and the unit of times. So files are joined only if their values have the same
forms. This only saves time: any other file is read alone, and all errors come from that reading.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from geogrid.base import progress
from geogrid.base.arrays import Ints, Mask, rows_by_label
from geogrid.base.errors import InputError
from geogrid.base.memory import collection_paused, free_memory
from geogrid.base.messages import Message
from geogrid.base.summary import Summary
from geogrid.points import Points
from geogrid.readers import packed
from geogrid.readers.formats import Joiner, format_of
from geogrid.readers.options import Reading
from geogrid.readers.origin import file_points, for_one_file, path_columns, path_fields
from geogrid.readers.table import TOTAL, names
from geogrid.readers.table.numbers import is_text, stripped_text
from geogrid.readers.table.skipping import without_codes
from geogrid.readers.table.time_column import TIME_LIKE
from geogrid.readers.table.traces import ZONE_TAKEN

_SMALL_BYTES = 1 << 20
_BATCH_BYTES = 1 << 25
# Files that fail together are tried again in this many parts.
_PARTS = 8
# The forms of values. A column has the highest among its values, and any other text is higher yet.
_FORMS = {
    "blank": "",
    "whole": r"-?(0|[1-9]\d{0,14})",
    "point or thousands": r"[+-]?[1-9]\d{0,2}\.\d{3}",
    "comma or thousands": r"[+-]?[1-9]\d{0,2},\d{3}",
    "point": r"[+-]?((0|[1-9]\d*)?\.\d*|[\d.]+[eE][+-]?\d+)",
    "comma": r"[+-]?(0|[1-9]\d*)?,\d*",
    "long code": r"-?[1-9]\d{15,}",
    "other number": "[+−-]?[1-9]\\d{0,2}([.,'’ \u00a0\u202f\u2009]\\d{3})*([.,]\\d+)?",
    "hemisphere": "[NSEWnsew]",
}
_BLANK, _WHOLE, _POINT_OR_THOUSANDS, _COMMA_OR_THOUSANDS = range(4)
_AS_ONES = bytes.maketrans(b"0123456789", b"1" * 10)
_OVER_12 = r"(1[3-9]|[23]\d)[./-]"
_DATE_ORDERS = (rf"\s*{_OVER_12}", rf"\s*\d\d?[./-] ?{_OVER_12}")


@dataclass
class SmallFile:
    """A loaded file. In a run of consecutive joined files, the first has the ``parts`` of all."""

    path: Path
    place: int
    content: Any
    summary: Summary
    parts: list[Points] = field(default_factory=list)


def read_together(paths: list[Path], reading: Reading) -> dict[Path, SmallFile]:
    """Read those of some files that give the same points together as alone."""
    if len(paths) < 2:
        return {}
    with collection_paused():
        batches = _batches(paths, reading)
        return {one.path: one for batch in batches for one in _read(*batch, reading)}


def _batches(paths: list[Path], reading: Reading) -> Iterator[tuple[Joiner, list[SmallFile]]]:
    """Load the small files, and group them by their formats' keys."""
    groups: dict[tuple[Joiner, Hashable], list[SmallFile]] = defaultdict(list)
    own, held, most = for_one_file(reading), 0, min(_BATCH_BYTES, free_memory() / 20)
    for place, path in enumerate(paths):
        progress.report("Reading", place / len(paths))
        with suppress(InputError, OSError):
            size = path.stat().st_size if path.is_file() else 0
            is_small = 0 < size < _SMALL_BYTES and path.suffix.lower() not in packed.SUFFIXES
            if is_small and (joiner := format_of(path).joiner):
                key, content = joiner.load(path, own, summary := Summary())
                key = key, *path_fields(path, reading)
                groups[joiner, key].append(SmallFile(path, place, content, summary))
                held += size
        if held > most or place == len(paths) - 1:
            yield from ((joiner, files) for (joiner, _), files in groups.items())
            groups, held = defaultdict(list), 0


def _read(joiner: Joiner, files: list[SmallFile], reading: Reading) -> list[SmallFile]:
    """Read files as one table, or else in smaller groups. Return those that were read."""
    if len(files) < 2:
        return []
    groups = np.arange(len(files)) * _PARTS // len(files)
    with suppress(InputError, MemoryError):
        if not (groups := _read_if_alike(joiner, files, reading)).any():
            return files
    smaller = ([files[i] for i in rows] for rows in rows_by_label(groups, groups.max() + 1))
    return [one for group in smaller for one in _read(joiner, group, reading)]


def _read_if_alike(joiner: Joiner, files: list[SmallFile], reading: Reading) -> Ints:
    """Group files by the forms of their values. If all are in group 0, give them their points."""
    paths, contents, summary = [f.path for f in files], [f.content for f in files], Summary()
    table, file = joiner.join(contents, paths[0], for_one_file(reading), summary)
    rows = pd.DataFrame(table.rows).assign(**path_columns(table, paths, file, reading))
    if (groups := _groups_alike(rows, file, len(files), reading)).any():
        return groups
    points = file_points(table, paths, reading, summary, file)
    if len(points) != len(rows):  # Skipped rows do not affect how a file is read.
        kept = rows.index.get_indexer(points.rows.index)
        groups = _groups_alike(rows.iloc[kept], file := file[kept], len(files), reading)
    if not groups.any():
        if not _holds_for_each_file(points, np.bincount(file), reading, summary):
            raise InputError("The files must be read apart.")
        _share_out(points, file, files, summary)
    return groups


def _share_out(points: Points, file: Ints, files: list[SmallFile], summary: Summary) -> None:
    """Cut the points wherever other files come between, so that the input keeps its order."""
    firsts = np.flatnonzero(np.diff([one.place for one in files], prepend=-2) > 1).tolist()
    for first, after in zip(firsts, [*firsts[1:], len(files)]):
        part = points.take(slice(*np.searchsorted(file, [first, after])))
        files[first].parts = [part.changed(about=replace(points.about, files=after - first))]
    files[0].summary.absorb(summary)
    for one in files:
        one.content, one.summary.facts = None, one.summary.facts | summary.facts


def _groups_alike(rows: pd.DataFrame, file: Ints, n_files: int, reading: Reading) -> Ints:
    """A group number for each file, from 0. Files whose values have the same forms share one."""
    if not (sizes := np.bincount(file, minlength=n_files)).all():
        return _each_alone(sizes == 0)
    traits = [np.zeros(n_files, int)]
    for _, column in without_codes(rows, {}, reading).select_dtypes(exclude="geometry").items():
        traits += _traits(column, sizes, reading)
    return np.unique(np.column_stack(traits), axis=0, return_inverse=True)[1].ravel()


def _each_alone(chosen: Mask) -> Ints:
    return np.where(chosen, np.arange(len(chosen)) + 1, 0)


def _traits(column: pd.Series, sizes: Ints, reading: Reading) -> Iterator[Ints]:
    """All that decides how a column is read, as numbers for each file."""
    starts = np.cumsum(sizes) - sizes

    def highest(values: ArrayLike) -> Ints:
        return np.maximum.reduceat(np.asarray(values), starts)

    if not is_text(column):
        yield highest(column.notna())
        return
    shapes, shape = _shapes(column)
    fits = [shapes.str.fullmatch(pattern) for pattern in _FORMS.values()]
    forms = np.select(fits, range(len(_FORMS)), len(_FORMS)).astype(np.int8)
    yield (top := highest(form := forms[shape]))
    # Whole numbers beside 1.234 make it unclear, and a gap among whole numbers keeps codes as text.
    yield highest(form == _WHOLE) & np.isin(top, (_POINT_OR_THOUSANDS, _COMMA_OR_THOUSANDS))
    yield highest(form == _BLANK) & (top == _WHOLE)
    last = column.array[starts + sizes - 1].tolist()
    yield _each_alone(np.array([bool(TOTAL.fullmatch(str(value))) for value in last]))

    has_times = shapes[forms == len(_FORMS)].str.contains(TIME_LIKE.pattern).any()
    if not (reading.times and (has_times or _is_named_time(str(column.name), reading))):
        return
    # A column with many gaps may give way to another.
    yield _each_alone((np.add.reduceat(form == _BLANK, starts) > sizes / 10) & (top != _BLANK))
    # The first digits tell seconds from milliseconds, and a year from a day.
    digits = (shapes.str.len() - shapes.str.lstrip("01").str.len()).clip(2, 99).to_numpy(np.int8)
    yield highest(digits[shape])
    yield highest(shapes.str.contains(r"\d:|\d[ T]\d").to_numpy()[shape])
    if shapes.str.match(r"\d\d?[./-] ?\d\d?[./-]").any():
        yield from (highest(column.str.match(order)) for order in _DATE_ORDERS)


def _shapes(column: pd.Series) -> tuple[pd.Series, Ints]:
    """The few distinct values that remain when digits become 1, and which each row has."""
    text = pa.chunked_array(pa.array(column.fillna(""), pa.large_string())).combine_chunks()
    _, ends, data = text.buffers()
    offsets = np.frombuffer(ends, np.int64)[text.offset :][: len(text) + 1]
    own = np.frombuffer(data, np.uint8)
    same = np.frombuffer(bytearray(data).translate(_AS_ONES), np.uint8)
    # A zero in front shows a code, or a number below 1.
    first = offsets[:-1][np.diff(offsets) > 0]
    first = np.minimum(first + (own[first] == ord("-")), len(own) - 1)
    same[first[own[first] == ord("0")]] = ord("0")
    found = pa.LargeStringArray.from_buffers(len(text), pa.py_buffer(offsets), pa.py_buffer(same))
    found = found.dictionary_encode()
    return stripped_text(found.dictionary.to_pandas()).fillna(""), found.indices.to_numpy()


def _is_named_time(name: str, reading: Reading) -> bool:
    given = [*(reading.named.get(role) for role in ("time", "date", "end")), *reading.listed[2:3]]
    is_given = name.lower() in (str(one).lower() for one in given)
    return is_given or names.time_rank(name) < names.NO_HINT or names.is_end(name)


def _holds_for_each_file(points: Points, sizes: Ints, reading: Reading, summary: Summary) -> bool:
    """Whether no note or guess could differ for a file alone. ``sizes`` count each one's rows."""
    if any(note != Message(ZONE_TAKEN.format(reading.input_timezone)) for note in summary.notes):
        return False
    columns = points.about.columns
    if "position out of range" in summary.skipped or "wkt" in columns:
        return False
    if "lon" in columns and columns["lon"] == columns["lat"]:  # Values may decide their order.
        return False
    if not points.crs.is_geographic and (np.abs(points.x) <= 360).any():
        return False
    if (time := columns.get("time")) is None:
        return True
    # Numbers with no name are times only if in order, and two columns of times must agree.
    rivals = [n for n in points.rows if names.time_rank(n) == names.time_rank(time) < names.NO_HINT]
    is_clear = len(rivals) < 2 and (_is_named_time(time, reading) or is_text(points.rows[time]))
    return is_clear and bool(points.about.has_clock or sizes.max() > 2)
