"""Inputs larger than memory, through Dask: the analyses' own steps, mapped over partitions.

Nothing is kept between passes. Each reads the partitions again, so a lost worker loses no state.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from geogrid import readers
from geogrid.base import progress
from geogrid.base.errors import InputError, first_line, require
from geogrid.base.limits import MAX_FIXES_OF_ONE_PERSON
from geogrid.base.summary import Summary
from geogrid.dataset.chunks import Dataset
from geogrid.points import USER, Points
from geogrid.readers.files import PathLike
from geogrid.readers.options import Reading
from geogrid.readers.pieces import pieces_of
from geogrid.readers.table import Table, to_points

dask = require("dask", "dask", "Working in partitions")

T = TypeVar("T")
Chunk = tuple[Points, Summary]
_FAN_IN = 4
_X, _Y, _BUCKET, _ORDER = (f"__geogrid_{name}" for name in ("x", "y", "bucket", "order"))


class Partitioned(Dataset):
    """A dataset whose chunks are Dask tasks."""

    in_memory = False

    def __init__(self, head: Points, summary: Summary, tasks: list[Any]) -> None:
        super().__init__(head, summary)
        self.tasks = tasks

    @classmethod
    def from_frame(cls, frame: Any, reading: Reading) -> Self:
        """Open a Dask DataFrame or a dask-geopandas frame."""
        step = _task(partial(_read_frame, reading))
        return cls._opened([step(part) for part in frame.to_delayed()], Summary())

    @classmethod
    def from_files(cls, names: Sequence[PathLike], reading: Reading) -> Self:
        """Open Parquet and CSV files, or folders of them."""
        summary = Summary()
        return cls._opened(
            [_task(piece)() for piece in pieces_of(names, reading, summary)], summary
        )

    @classmethod
    def _opened(cls, tasks: list[Any], summary: Summary) -> Self:
        head, first = tasks[0].compute()
        if head.areas is not None:
            raise InputError("Polygons cannot be worked on in partitions. Load them into memory.")
        summary.facts |= first.facts | {"partitions": len(tasks)}
        return cls(head.take(np.arange(min(len(head), 1000))), summary, tasks)

    def map(self, step: Callable[[Points], Points]) -> Self:
        """The same input, with a step applied to each chunk."""
        mapped = _task(partial(_mapped, step))
        return type(self)(step(self.head), self.summary, [mapped(task) for task in self.tasks])

    def reduce(self, step: Callable[[Points], T], merge: Callable[[list[T]], T], doing: str) -> T:
        """Apply a step to each chunk and merge the results, in an order that never varies."""
        leaf, join = _task(partial(_leaf, step, self.head.crs)), _task(partial(_join, merge))
        leaves = level = [leaf(task) for task in self.tasks]
        while len(level) > 1:
            level = [join(*level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]
        result: T
        result, n, read = _computed(level[0], leaves, doing)
        if "n_points" not in self.summary.facts:
            read.facts.clear()
            self.summary.absorb(read)
            readers.describe(n, self.head, self.summary)
        return result

    def chunks(self, step: Callable[[Points], T], doing: str) -> Iterator[T]:
        """Apply a step to one chunk after another, holding few results at a time."""
        leaf = _task(partial(_leaf, step, self.head.crs))
        for start in range(0, len(self.tasks), 2):
            progress.report(doing, start / len(self.tasks))
            for result, _, _ in dask.compute(*map(leaf, self.tasks[start : start + 2])):
                yield result

    def by_person(self) -> Self:
        """The same input, with all of each person's rows in one chunk."""
        sizes, scattered = self.reduce(_census, _merge_census, "Finding the people")
        if sizes.max() > MAX_FIXES_OF_ONE_PERSON:
            raise InputError(
                f"One person has {sizes.max():,} fixes; the limit is {MAX_FIXES_OF_ONE_PERSON:,}. "
                "Name the people with --columns user=NAME. For regions, --weight none will do too."
            )
        if not scattered:
            return self
        import dask.dataframe as dd

        frames = [_task(partial(_as_frame, i))(task) for i, task in enumerate(self.tasks)]
        meta = _as_frame(0, (self.head, Summary())).iloc[:0]
        with dask.config.set({"dataframe.convert-string": False}):
            whole = dd.from_delayed(frames, meta=meta, verify_meta=False)
            parts = whole.shuffle(_BUCKET, ignore_index=True).to_delayed()
        back = _task(partial(_from_frame, self.head.crs))
        return type(self)(self.head, self.summary, [back(part) for part in parts])


def map_frames(frame: Any, step: Callable[[pd.DataFrame], pd.Series], name: str) -> Any:
    """A lazy Series of integers from a step on each partition of a Dask frame."""
    return frame.map_partitions(step, meta=(name, "int64"))


@contextmanager
def scheduler_at(address: str | None) -> Iterator[None]:
    """Work on a cluster for a while, if there is an address."""
    if address is None:
        yield
        return
    distributed = require("distributed", "dask", "--scheduler")
    try:
        client = distributed.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {first_line(error)}.") from None
    with client:
        yield


def _task(function: Callable[..., Any]) -> Any:
    return dask.delayed(function, traverse=False, pure=False)


def _computed(root: Any, leaves: list[Any], doing: str) -> Any:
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
    return to_points(Table(rows, "Dask DataFrame"), reading, summary), summary


def _mapped(step: Callable[[Points], Points], chunk: Chunk) -> Chunk:
    return step(chunk[0]), chunk[1]


def _leaf(step: Callable[[Points], T], crs: Any, chunk: Chunk) -> tuple[T, int, Summary]:
    points, summary = chunk
    if len(points) and (points.crs != crs or points.areas is not None):
        raise InputError("The partitions differ in their CRS or kind of geometry. Make them alike.")
    return step(points), len(points), summary


def _join(merge: Callable[[list[T]], T], *parts: tuple[T, int, Summary]) -> tuple[T, int, Summary]:
    summary = Summary()
    for _, _, part in parts:
        summary.absorb(part)
    return merge([part[0] for part in parts]), sum(part[1] for part in parts), summary


def _names(points: Points) -> pd.Series:
    return points.rows[USER] if USER in points.rows else pd.Series(0, points.rows.index)


def _census(points: Points) -> tuple[pd.Series, bool]:
    """The rows of each person, and whether anyone's are in several chunks."""
    sizes = _names(points).value_counts()
    return sizes[sizes > 0], False


def _merge_census(parts: list[tuple[pd.Series, bool]]) -> tuple[pd.Series, bool]:
    sizes = pd.concat([part[0] for part in parts])
    scattered = any(part[1] for part in parts) or not sizes.index.is_unique
    return sizes.groupby(level=0, sort=False).sum(), scattered


def _as_frame(number: int, chunk: Chunk) -> pd.DataFrame:
    points = chunk[0]
    person, people = pd.factorize(_names(points))
    # A partition with a missing id has its numbers as floats, which must hash like the others'.
    text = pd.Series(np.asarray(people), dtype=object).astype("str").str.removesuffix(".0")
    bucket = np.append(pd.util.hash_pandas_object(text, index=False), np.uint64(0))[person]
    order = (number << 32) + np.arange(len(points))
    return points.rows.assign(
        **{_X: points.x, _Y: points.y, _BUCKET: bucket, _ORDER: order}
    ).reset_index(drop=True)


def _from_frame(crs: Any, rows: pd.DataFrame) -> Chunk:
    rows = rows.sort_values(_ORDER, ignore_index=True)
    x, y = (rows[axis].to_numpy(np.float64, copy=True) for axis in (_X, _Y))
    return Points(rows.drop(columns=[_X, _Y, _BUCKET, _ORDER]), x, y, crs), Summary()
