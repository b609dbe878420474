"""Cheap checks that each job makes of its own result, so that a fault never becomes a file."""

from collections.abc import Collection

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike

from geogrid.base.errors import ResultError


def require(holds: ArrayLike, fault: str) -> None:
    """Raise a `ResultError` that describes the fault, unless a condition holds everywhere."""
    if not np.all(holds):
        raise ResultError(fault)


def require_total(found: float, expected: float, what: str, tolerance: float = 1e-9) -> None:
    """Check that the parts of something add up to the whole, to a share of it."""
    is_close = abs(found - expected) <= tolerance * abs(expected)
    require(is_close, f"the {what} add up to {found:.10g}, not {expected:.10g}")


def require_sound(table: pd.DataFrame, amount: str, may_be_null: Collection[str] = ()) -> None:
    """Check that figures are finite, and that every row with an ``amount`` has a geometry."""
    table = table.copy(deep=False)
    table.attrs = {}  # pandas would copy the summary for each column.
    for name in (name for name, dtype in table.dtypes.items() if dtype.kind == "f"):
        values = table[name].to_numpy(float, na_value=np.nan)
        is_sound = ~np.isinf(values) if name in may_be_null else np.isfinite(values)
        require(is_sound, f"{name} is not a finite number")
    amounts = table[amount].to_numpy(float)
    require(amounts >= 0, f"{amount} is negative")
    if isinstance(table, gpd.GeoDataFrame):
        shapes = np.asarray(table.geometry.array)[amounts > 0]
        has_none = shapely.is_missing(shapes) | shapely.is_empty(shapes)
        require(~has_none, f"a row with {amount} has no geometry")
