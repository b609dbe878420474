"""Which polygons each row of an input lies in, and with what share of it."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Shapes, centroids, floats
from geogrid.dataset.binning import in_plane, patches_of
from geogrid.earth.projection import Projection
from geogrid.grid import Grid, Lattice
from geogrid.points import Points
from geogrid.polygons.patches import Patches

# A smaller share of a row is only the mismatch of two borders that are meant to be one.
_SLIVER = 1e-4


class Overlay(NamedTuple):
    """The pieces of the rows, in the rows' order: each one's polygon or -1, share and middle."""

    row: Ints
    label: Ints
    share: Floats
    xy: Floats

    @classmethod
    def of(
        cls, points: Points, polygons: Shapes, projection: Projection, spread: float | None = None
    ) -> "Overlay":
        """Cut rows that have areas, or else discs around them, by some polygons in the plane."""
        n, at = len(points), in_plane(points, projection)
        if spread:
            whole = Patches.discs(at, np.ones(n), spread)
        else:
            whole = patches_of(points.changed(weight=None), projection)
        pieces, label = whole.cut(polygons)
        # Every row starts whole in no polygon, and its pieces are taken from that.
        row = np.concatenate([pieces.row, pieces.row, np.arange(n)])
        pairs = np.column_stack([row, np.append(label, np.full(len(label) + n, -1))])
        shares = np.concatenate([pieces.people, -pieces.people, np.ones(n)])
        grid, pair = Grid.of(floats(pairs), Lattice.square(1), shares)
        own = pair[: len(label)].astype(np.int64)
        xy = centroids(own, pieces.measures()[:, 1:3], pieces.people, len(grid.cells))
        kept = grid.weight > _SLIVER
        (row, label), share = grid.cells[kept].T, grid.weight[kept]
        return cls(row, label, share / np.bincount(row, share)[row], xy[kept])
