"""Small files that are alike, read as one table, since most of the cost of one is not its rows.

This only saves time. A file that it leaves out is read alone, which is where all errors come from.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from geogrid.base import progress
from geogrid.base.arrays import Ints
from geogrid.base.errors import InputError
from geogrid.base.memory import collection_paused, free_memory
from geogrid.base.summary import Summary
from geogrid.points import Points
from geogrid.readers import packed
from geogrid.readers.formats import Joiner, format_of
from geogrid.readers.options import Reading
from geogrid.readers.origin import file_points, for_one_file, path_columns, path_fields
from geogrid.readers.table.alike import groups_alike, holds_for_each_file

_SMALL_BYTES = 1 << 20
_BATCH_BYTES = 1 << 25
# Files that fail together are tried again in this many parts.
_PARTS = 8


@dataclass
class SmallFile:
    """The first of some files that follow each other holds all their ``parts``."""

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
    smaller: dict[int, list[SmallFile]] = defaultdict(list)
    for group, one in zip(groups.tolist(), files):
        smaller[group].append(one)
    return [one for group in smaller.values() for one in _read(joiner, group, reading)]


def _read_if_alike(joiner: Joiner, files: list[SmallFile], reading: Reading) -> Ints:
    """Group files by the forms of their values. If all are in group 0, give them their points."""
    paths, contents, summary = [f.path for f in files], [f.content for f in files], Summary()
    table, file = joiner.join(contents, paths[0], for_one_file(reading), summary)
    rows = pd.DataFrame(table.rows).assign(**path_columns(table, paths, file, reading))
    if (groups := groups_alike(rows, file, len(files), reading)).any():
        return groups
    points = file_points(table, paths, reading, summary, file)
    if len(points) != len(rows):  # The rows that were skipped had no say.
        kept = rows.index.get_indexer(points.rows.index)
        groups = groups_alike(rows.iloc[kept], file := file[kept], len(files), reading)
    if not groups.any():
        if not holds_for_each_file(points, np.bincount(file), reading, summary):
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
