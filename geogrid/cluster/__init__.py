"""The methods themselves: an (n, d) array in, n integer labels out, -1 for noise."""

from geogrid.cluster.classic import ndgc_classic
from geogrid.cluster.compact import even_compact
from geogrid.cluster.even_cells import even_grid
from geogrid.cluster.growing import grid_growing
from geogrid.cluster.peaks import ndgc

__all__ = ["even_compact", "even_grid", "grid_growing", "ndgc", "ndgc_classic"]
