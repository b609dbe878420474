"""The clustering methods: an (n, d) array in, n integer labels out, -1 for noise."""

import importlib
from typing import Any

from geogrid.solvers.balanced.compact import even_compact
from geogrid.solvers.balanced.even_grid import even_grid
from geogrid.solvers.density.classic import ndgc_classic
from geogrid.solvers.density.default import ndgc
from geogrid.solvers.density.growing import grid_growing

__all__ = ["even_compact", "even_grid", "grid_growing", "ndgc", "ndgc_classic"]


def __getattr__(name: str) -> Any:
    if name in ("NDGC", "EvenClusters"):  # They need scikit-learn, which is an extra.
        return getattr(importlib.import_module("geogrid.cluster.estimators"), name)
    raise AttributeError(f"module 'geogrid.cluster' has no attribute {name!r}")
