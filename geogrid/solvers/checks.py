"""Input validation for the clustering methods."""

import numpy as np
from numpy.typing import ArrayLike

from geogrid.base.arrays import Floats, Ints, floats
from geogrid.base.errors import InputError, whole_number
from geogrid.base.limits import MAX_DIMENSIONS, MAX_DIVISIONS
from geogrid.grid import round_for_exact_sums


def checked_points(X: ArrayLike, dimensions: int | None = None) -> Floats:
    """Return X as an (n, d) array of finite numbers."""
    try:
        array = floats(X)
    except (TypeError, ValueError):
        raise InputError("X must be an (n, d) array of numbers.") from None
    allowed = range(1, MAX_DIMENSIONS + 1) if dimensions is None else [dimensions]
    if array.ndim != 2 or array.shape[1] not in allowed:
        columns = dimensions or f"1 to {MAX_DIMENSIONS}"
        raise InputError(f"X must have a row for each point and {columns} columns: {array.shape}.")
    if len(array) == 0:
        raise InputError("X has no points.")
    if not np.isfinite(array).all():
        row = np.flatnonzero(~np.isfinite(array).all(axis=1))[0]
        raise InputError(f"Row {row} of X is not finite. Drop such rows first.")
    return array


def checked_weights(weights: ArrayLike | None, n: int) -> Floats | None:
    """Return weights that add up to the same in any order."""
    if weights is None:
        return None
    try:
        array = floats(weights)
    except (TypeError, ValueError):
        raise InputError("The weights must be numbers.") from None
    if array.shape != (n,):
        raise InputError(f"There are {n:,} points, but the weights have the shape {array.shape}.")
    if (bad := np.flatnonzero(~(np.isfinite(array) & (array >= 0)))).size:
        raise InputError(f"Weights must be zero or more, but row {bad[0]} has {array[bad[0]]}.")
    if not array.any():
        raise InputError("Every weight is zero.")
    return round_for_exact_sums(array, float(array.sum()))


def checked_divisions(divisions: ArrayLike, dimensions: int) -> Ints:
    """Return the number of parts for each axis."""
    each = np.atleast_1d(np.asarray(divisions, dtype=object))
    if each.shape not in [(1,), (dimensions,)]:
        raise InputError(
            f"takes one number, or {dimensions}: one for each axis.", about="divisions"
        )
    parts = [whole_number(n, "divisions", MAX_DIVISIONS) for n in each]
    return np.broadcast_to(np.array(parts), dimensions)
