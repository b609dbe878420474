"""Work shared among the cores. Kernels, pyproj and shapely release the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar
from functools import cache
from itertools import count, pairwise
from threading import Event
from typing import Any, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")
Result = TypeVar("Result")

# Fewer rows than this are not worth a thread.
_LEAST_ROWS = 200_000
_is_shared = ContextVar("is_shared", default=False)


def n_threads() -> int:
    """The cores that this process may use, or ``NUMBA_NUM_THREADS``; 1 within shared work."""
    return 1 if _is_shared.get() else int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


def in_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Call a function on each item, and return the results in order."""
    if min(len(items), n_threads()) < 2:
        return list(map(function, items))
    results: list[Any] = [None] * len(items)
    turns, ended = count(), Event()

    def work() -> None:
        token = _is_shared.set(True)
        try:
            while not ended.is_set() and (i := next(turns)) < len(items):
                results[i] = function(items[i])
        finally:
            ended.set()  # After an error or Ctrl-C, the other threads stop too.
            _is_shared.reset(token)

    # The caller works too, and never waits for a pool that another caller keeps busy.
    helpers = [_pool().submit(work) for _ in range(min(len(items), n_threads()) - 1)]
    try:
        work()
    finally:
        wait(started := [helper for helper in helpers if not helper.cancel()])
    for helper in started:
        helper.result()
    return results


@cache
def _pool() -> ThreadPoolExecutor:
    """Threads that last: new ones share their parent's core for longer than most tasks take."""
    return ThreadPoolExecutor(thread_name_prefix="geogrid", max_workers=n_threads() - 1)


if hasattr(os, "register_at_fork"):  # A forked process has none of its parent's threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def row_ranges(n: int, least: int = _LEAST_ROWS) -> list[slice]:
    """Divide n rows among the threads. No result may depend on where they are divided."""
    parts = max(min(n_threads(), n // least), 1)
    return [slice(*ends) for ends in pairwise(n * i // parts for i in range(parts + 1))]


def batches(n: int, size: int = 250_000) -> list[slice]:
    """Divide n rows alike for any number of threads, so finely that they stay in the cache."""
    return [slice(start, start + size) for start in range(0, n or 1, size)]


def in_parts(function: Callable[..., Any], *shapes: NDArray[Any]) -> NDArray[Any]:
    """Apply a function to arrays of geometries, each thread to some of the rows."""
    # Copies, because shapely locks and unlocks the arrays that it is given.
    parts = [[own[rows].copy() for own in shapes] for rows in row_ranges(len(shapes[0]), 2_000)]
    return np.concatenate(in_threads(lambda part: function(*part), parts))
