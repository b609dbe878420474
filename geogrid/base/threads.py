"""Work shared among the cores. Kernels, pyproj and shapely release the GIL."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")
Result = TypeVar("Result")

# Fewer rows than this are not worth a thread.
_LEAST_ROWS = 200_000


def n_threads() -> int:
    """The cores that this process may use, or ``NUMBA_NUM_THREADS``."""
    return int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


def in_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Call a function on each item, and return the results in order."""
    if min(len(items), n_threads()) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(n_threads()) as pool:
        return list(pool.map(function, items))


def row_ranges(n: int, least: int = _LEAST_ROWS) -> list[slice]:
    """Divide n rows among the threads. No result may depend on where they are divided."""
    parts = max(min(n_threads(), n // least), 1)
    return [slice(*ends) for ends in pairwise(n * i // parts for i in range(parts + 1))]


def in_parts(function: Callable[..., Any], *shapes: NDArray[Any]) -> NDArray[Any]:
    """Apply one of shapely's functions to arrays, each thread to some of the rows."""
    # Copies, because shapely locks and unlocks the arrays that it is given.
    parts = [[own[rows].copy() for own in shapes] for rows in row_ranges(len(shapes[0]), 2_000)]
    return np.concatenate(in_threads(lambda part: function(*part), parts))
