"""Inputs larger than memory, through Dask: the analyses' own steps, mapped over partitions.

Nothing is kept between passes. Each reads the partitions again, so a lost worker loses no state.
"""

import copy
import sys
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd

from geogrid import readers
from geogrid.base import progress
from geogrid.base.arrays import Ints
from geogrid.base.errors import InputError, first_line, require
from geogrid.base.limits import MAX_FIXES_OF_ONE_PERSON
from geogrid.base.summary import Summary
from geogrid.dataset.chunks import Dataset
from geogrid.points import USER, Description, Points, rows_by_person
from geogrid.readers.files import with_numeric_ids
from geogrid.readers.options import Reading
from geogrid.readers.pieces import pieces_of, settled
from geogrid.readers.table import Table, to_points
from geogrid.readers.table.numbers import numbers_if_safe

dask = require("dask", "dask", "Working in partitions")

T = TypeVar("T")
Chunk = tuple[Points, Summary]
# A step's result, with the number of rows that it saw and what reading them found.
Outcome = tuple[T, int, Description, Summary]
_FAN_IN = 4
_FORMAT = "Dask DataFrame"
_X, _Y, _BUCKET, _ORDER = (f"__geogrid_{name}" for name in ("x", "y", "bucket", "order"))


class Partitioned(Dataset):
    """A dataset whose chunks are Dask tasks."""

    in_memory = False

    def __init__(self, schema: Points, summary: Summary, tasks: list[Any]) -> None:
        super().__init__(schema, summary)
        # Until the first pass, the schema describes the first partition alone.
        self.tasks, self.described = tasks, False

    @classmethod
    def open(cls, source: Any, reading: Reading) -> Self:
        """Open a Dask frame; or Parquet and CSV files, or folders of them."""
        summary = Summary()
        if dask.is_dask_collection(source):
            parts = source.to_delayed()
            tables = (Table(part.compute(), _FORMAT) for part in parts)
            reading = settled(reading, (partial(to_points, t, summary=Summary()) for t in tables))
            tasks = [_task(partial(_read_frame, reading))(part) for part in parts]
        else:
            tasks = [_task(piece)() for piece in pieces_of(source, reading, summary)]
        first, _ = tasks[0].compute()
        if first.areas is not None:
            raise InputError("Polygons cannot be worked on in partitions. Load them into memory.")
        summary.facts["partitions"] = len(tasks)
        return cls(first.take(np.arange(min(len(first), 1000))), summary, tasks)

    def map(self, step: Callable[[Points], Points]) -> Self:
        """The same input, with a step applied to each chunk."""
        mapped, task = copy.copy(self), _task(partial(_map_chunk, step))
        mapped.schema, mapped.tasks = step(self.schema), [task(chunk) for chunk in self.tasks]
        return mapped

    def reduce(self, step: Callable[[Points], T], merge: Callable[[list[T]], T], doing: str) -> T:
        """Apply a step to each chunk and merge the results, always in the same order."""
        leaf, join = _task(partial(_leaf, step, self.crs)), _task(partial(_join, merge))
        leaves = level = [leaf(task) for task in self.tasks]
        while len(level) > 1:
            level = [join(*level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]
        result: T
        result, n, about, summary = _compute(level[0], leaves, doing)
        if not self.described:
            self.summary.absorb(summary)
            readers.describe(n, self.schema.changed(about=about), self.summary)
            whole = self.map(partial(Points.within, whole=about))
            self.schema, self.tasks, self.described = whole.schema, whole.tasks, True
        return result

    def chunks(self, step: Callable[[Points], T], doing: str) -> Iterator[T]:
        """Apply a step to one chunk after another, holding few results at a time."""
        leaf = _task(partial(_leaf, step, self.crs))
        for start in range(0, len(self.tasks), 2):
            progress.report(doing, start / len(self.tasks))
            for result, *_ in dask.compute(*map(leaf, self.tasks[start : start + 2])):
                yield result

    def by_person(self) -> Self:
        """The same input, with all of each person's rows in one chunk."""
        sizes, scattered, unnamed = self.reduce(_Census.of, _Census.merge, "Finding the people")
        if sizes.max() > MAX_FIXES_OF_ONE_PERSON:
            raise InputError(
                f"One person has {sizes.max():,} fixes; the limit is {MAX_FIXES_OF_ONE_PERSON:,}.",
                "Name the people with {columns:user=NAME}. For regions, {weight:none} works too.",
            )
        about, ids = self.schema.about, numbers_if_safe(sizes.index.to_series(), ".", is_code=True)
        numeric = about.text_ids and ids.dtype.kind == "i" and not unnamed
        data = self.map(with_numeric_ids) if numeric else copy.copy(self)
        if not scattered:
            return data
        import dask.dataframe as dd

        frames = [_task(partial(_as_frame, i))(task) for i, task in enumerate(data.tasks)]
        meta = _as_frame(0, (data.schema, Summary())).iloc[:0]
        with dask.config.set({"dataframe.convert-string": False}):
            whole = dd.from_delayed(frames, meta=meta, verify_meta=False)
            parts = whole.shuffle(_BUCKET, ignore_index=True).to_delayed()
        data.tasks = [_task(partial(_from_frame, self.crs, about))(part) for part in parts]
        return data


def scheduler_at(address: str) -> Any:
    """A client of a cluster. Dask works on that cluster until the client is closed."""
    distributed = require("distributed", "dask", "Working on a cluster")
    try:
        return distributed.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {first_line(error)}.") from None


def _task(function: Callable[..., Any]) -> Any:
    return dask.delayed(function, traverse=False, pure=False)


def _compute(root: Any, leaves: list[Any], doing: str) -> Any:
    """Compute a task, and report the share of the leaves under it that are done."""
    progress.report(doing)
    if client := _client():
        from distributed import as_completed

        final, *ticks = client.compute([root, *(_task(bool)(leaf) for leaf in leaves)])
        for done, _ in enumerate(as_completed(ticks), 1):
            progress.report(doing, done / len(leaves))
        return final.result()
    from dask.callbacks import Callback

    def tick(key: object, result: object, graph: Any, state: Any, worker: object) -> None:
        progress.report(doing, len(state["finished"]) / len(state["dependencies"]))

    with Callback(posttask=tick):
        return root.compute()


def _client() -> Any:
    """The cluster that Dask would use, if any."""
    if "distributed" not in sys.modules:
        return None
    return getattr(dask.base.get_scheduler(), "__self__", None)


def _read_frame(reading: Reading, rows: pd.DataFrame) -> Chunk:
    summary = Summary()
    return to_points(Table(rows, _FORMAT), copy.deepcopy(reading), summary), summary


def _map_chunk(step: Callable[[Points], Points], chunk: Chunk) -> Chunk:
    return step(chunk[0]), chunk[1]


def _leaf(step: Callable[[Points], T], crs: Any, chunk: Chunk) -> Outcome[T]:
    points, summary = chunk
    if len(points) and (points.crs != crs or points.areas is not None):
        raise InputError("The partitions differ in their CRS or kind of geometry. Make them alike.")
    return step(points), len(points), points.about, summary


def _join(merge: Callable[[list[T]], T], *parts: Outcome[T]) -> Outcome[T]:
    results, sizes, descriptions, summaries = zip(*parts)
    summary = Summary()
    for part in summaries:
        summary.absorb(part)
    return merge(list(results)), sum(sizes), Description.merge(descriptions), summary


def _people(points: Points) -> dict[str, Ints]:
    """The rows of each person. Where nobody is named, all rows are one person's."""
    named = rows_by_person(points.rows[USER]) if USER in points.rows else {}
    return named or {"0": np.arange(len(points))}


class _Census(NamedTuple):
    """Each person's number of rows; whether anyone's are in several chunks, or any has no id."""

    sizes: pd.Series
    scattered: bool
    unnamed: bool

    @classmethod
    def of(cls, points: Points) -> "_Census":
        sizes = pd.Series({person: len(rows) for person, rows in _people(points).items()})
        return cls(sizes[sizes > 0], False, USER not in points.rows or points.rows[USER].hasnans)

    @classmethod
    def merge(cls, parts: list["_Census"]) -> "_Census":
        each, scattered, unnamed = zip(*parts)
        sizes = pd.concat(each).groupby(level=0, sort=False).sum()
        return cls(sizes, any(scattered) or len(sizes) < sum(map(len, each)), any(unnamed))


def _as_frame(number: int, chunk: Chunk) -> pd.DataFrame:
    points = chunk[0]
    bucket = np.zeros(len(points), np.int64)
    for person, rows in _people(points).items():
        bucket[rows] = zlib.crc32(person.encode())
    order = (number << 32) + np.arange(len(points))
    added = {_X: points.x, _Y: points.y, _BUCKET: bucket, _ORDER: order}
    return points.rows.assign(**added).reset_index(drop=True)


def _from_frame(crs: Any, about: Description, rows: pd.DataFrame) -> Chunk:
    rows = rows.sort_values(_ORDER, ignore_index=True)
    x, y = (rows[axis].to_numpy(np.float64, copy=True) for axis in (_X, _Y))
    return Points(rows.drop(columns=[_X, _Y, _BUCKET, _ORDER]), x, y, crs, about=about), Summary()
