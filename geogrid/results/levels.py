"""Nested regions: the level of each, and the zoom at which a map shows it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, Mask

# A level appears when the larger regions above it are this many pixels wide.
_OPENS_AT = 80


def levels_of(result: pd.DataFrame) -> Ints:
    """The level of each row. A result that is no tree of regions has only level 0."""
    if {"region_id", "level", "parent_id"} <= set(result):
        return np.asarray(result["level"].fillna(0), np.int64)
    return np.zeros(len(result), np.int64)


class Zooms(NamedTuple):
    """The metres per pixel under which each level appears, and the rows that have children.

    A row shows from when its level appears until its children do.
    """

    appears: Floats
    level: Ints
    is_parent: Mask

    @classmethod
    def of(cls, result: pd.DataFrame) -> "Zooms | None":
        """None where no row holds another."""
        level = levels_of(result)
        if not level.any() or "area_km2" not in result:
            return None
        is_parent = result["region_id"].isin(result["parent_id"]).to_numpy()
        if not is_parent.any():
            return None
        width = 1000 * np.sqrt(result["area_km2"].to_numpy(float))
        typical = pd.Series(width[is_parent]).groupby(level[is_parent] + 1).mean()
        appears = (typical.reindex(range(level.max() + 2)) / _OPENS_AT).fillna(1e9).cummin()
        # Levels at least one step of zoom apart, so that each is seen.
        steps = 2.0 ** np.arange(len(appears))
        return cls(np.minimum.accumulate(appears.to_numpy() * steps) / steps, level, is_parent)

    @property
    def ranges(self) -> Floats:
        """For each row, the least and the most metres per pixel at which it shows."""
        children_appear = self.appears[self.level + 1] * self.is_parent
        return np.column_stack([children_appear, self.appears[self.level]])
