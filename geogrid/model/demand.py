"""The people that a plan is for."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, Shapes, rows_by_label
from geogrid.grid import round_for_exact_sums
from geogrid.model.units import Units
from geogrid.polygons.locate import first_holder, holder_or_nearest
from geogrid.polygons.patches import Patches
from geogrid.solvers.balanced.locations import Locations
from geogrid.solvers.covering.pairs import UNLIMITED

_SAMPLES_PER_ZONE, _MOST_SAMPLES = 600, 1_000_000
# An area with a smaller share of the mean has only the slivers of its neighbours' people.
_SLIVER = 1e-6
_no_points = partial(np.empty, (0, 2))


@dataclass(frozen=True)
class Demand:
    """Everyone in the study area: at points, in whole units, or spread over areas.

    Attributes
    ----------
    xy, weights
        Locations in the plane, and a column for each measure. The first column is the people.
        People who are spread over areas have no locations until they are sampled.
    patches
        The polygons, pixels or discs that the people are spread over, if they are.
    units, members
        Polygons that stay whole, and the unit of each location.
    cell, is_inhabited
        The size of the cell that each location stands for, or 0 where locations are exact; and
        which samples of areas lie on inhabited ground, as a cell's centroid may not.
    is_summed
        Whether the locations and patches are sums of more points than memory holds.
    hull, positions
        Points whose convex hull contains the input; and points that borders must keep clear of.
    """

    xy: Floats = field(default_factory=_no_points)
    weights: Floats = field(default_factory=lambda: np.empty((0, 1)))
    patches: Patches | None = None
    units: Units | None = None
    members: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    cell: float = 0.0
    is_inhabited: Mask | None = None
    is_summed: bool = False
    hull: Floats = field(default_factory=_no_points)
    positions: Floats = field(default_factory=_no_points)

    @property
    def weight(self) -> Floats:
        """The people at each location."""
        return self.weights[:, 0]

    @cached_property
    def total(self) -> float:
        """The number of people."""
        if self.patches and self.is_divisible and not len(self.xy):
            return float(self.patches.people.sum())
        return float(self.weight.sum())

    @property
    def is_divisible(self) -> bool:
        """Whether borders may run anywhere, since no point or unit must stay whole."""
        return self.patches is not None and self.units is None

    @property
    def scale(self) -> float:
        """The power of two by which weights become whole numbers."""
        return float(2.0 ** (60 - np.ceil(np.log2(self.total))))

    def scaled(self, amounts: Floats) -> Ints:
        """Weights as whole numbers, whose sums are exact."""
        return np.minimum(np.minimum(amounts, 4 * self.total) * self.scale, UNLIMITED).astype(int)

    def room(self, capacities: Floats) -> Ints:
        """Capacities as whole numbers. Fractions that just fill one may round to a little more."""
        return self.scaled(capacities * (1 + 1e-10 * (self.weight % 1).any()))

    def locations(self, n_zones: int = 1) -> Locations:
        """The inhabited locations; or a sample of the areas that is fine enough for some zones."""
        if self.units:
            return Locations(self.xy, self.weight).take(self.weight > 0)
        if self.patches is None or len(self.xy):
            return Locations(self.xy, self.weight)
        n = min(_SAMPLES_PER_ZONE * max(n_zones, 30), _MOST_SAMPLES)
        xy, people, _ = self.patches.samples(self.total / n)
        return Locations.of(xy, round_for_exact_sums(people, self.total))[0]

    def split(self, areas: Shapes) -> list["Demand | None"]:
        """The people in each of some polygons in the plane, or None where there is nobody."""
        if self.patches and self.is_divisible:
            pieces, label = self.patches.cut(areas)
            groups = [Demand(patches=pieces.take(own)) for own in rows_by_label(label, len(areas))]
            least = _SLIVER * self.total / len(areas)
            return [own if own.total > least else None for own in groups]
        find = holder_or_nearest if self.patches is None else first_holder
        label = find(areas, self.units.inner[self.members] if self.units else self.xy)
        groups = [self._take(rows) for rows in rows_by_label(label, len(areas))]
        return [own if own.total else None for own in groups]

    def _take(self, rows: Ints) -> "Demand":
        members = self.members[rows] if self.units else self.members
        return replace(self, xy=self.xy[rows], weights=self.weights[rows], members=members)

    def overlaps(self, these: Shapes, those: Shapes) -> tuple[Ints, Ints, Floats]:
        """Groups of people: the polygon of each in two sets, or -1, and how many they are."""
        if self.patches is None:
            X, weight = self.locations()
            return first_holder(these, X), first_holder(those, X), weight
        pieces, this = self.patches.cut(these)
        pieces, that = pieces._replace(row=this).cut(those)
        return pieces.row, that, pieces.people
