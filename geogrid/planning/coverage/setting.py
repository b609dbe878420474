"""From the options of `plan_coverage` to the people, the sites and the places for new stations."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid import readers
from geogrid.base.arrays import Floats, Ints, floats
from geogrid.base.errors import InputError
from geogrid.base.units import count_text
from geogrid.dataset.inputs import PreparedInput
from geogrid.dataset.outliers import say_outliers
from geogrid.earth.crs import EARTH_RADIUS, geocentric
from geogrid.model.service import Counter
from geogrid.model.site_columns import SiteColumns
from geogrid.model.sites import SAME_LOCATION, Sites
from geogrid.model.study_area import Boundary
from geogrid.options.planning import StationOptions
from geogrid.planning.coverage.people import People
from geogrid.polygons.locate import first_holder
from geogrid.solvers.covering.anneal import Problem
from geogrid.solvers.covering.matching import Matching
from geogrid.solvers.covering.pairs import UNLIMITED, Demand, Places
from geogrid.solvers.covering.strips import Strips

# In metres. Someone exactly at the range is within it.
LEEWAY = 0.001


class Setting(NamedTuple):
    """Who is to be served, and from where. Every site and candidate has a range and a capacity."""

    counter: Counter
    people: People
    spread: float | None
    boundary: Boundary | None
    sites: Sites
    candidates: Sites

    @classmethod
    def of(cls, prepared: PreparedInput, options: StationOptions, *, adds: bool) -> "Setting":
        """Read the other inputs, and gather the people. A plan that ``adds`` has candidates."""
        usual, capacity, spread = options.range, options.capacity, options.spread
        sites, candidates, boundary = options.sites, options.candidates, options.boundary
        roles = ("range", "capacity", *["status"] * (sites is not None))
        columns = SiteColumns.of(options.site_columns, roles)
        data, projection = prepared.data, prepared.extent.projection()
        edge = None if boundary is None else Boundary.read(boundary, data, projection)
        if edge is None:
            say_outliers(prepared)

        def read(source: readers.Source | None, what: str) -> Sites:
            if source is None:
                return Sites.none()
            options = {"range": usual, "capacity": capacity}
            return Sites.read(source, prepared, projection, columns, options, what)

        existing, given = read(sites, "sites"), read(candidates, "candidates")
        columns.require_all_seen()
        anywhere = adds and candidates is None
        ranges = np.concatenate([existing.range, given.range, [usual or np.nan] * anywhere])
        if np.isnan(ranges).any():
            raise InputError("The stations' range is missing.", "Give {range:5km}.")
        for role, value in () if anywhere else (("range", usual), ("capacity", capacity)):
            if value and all(role in own.overruled for own in (existing, given) if len(own.xy)):
                raise InputError(
                    f"has no effect, since every station has its own {role} in a column.",
                    "To use it in place of those, add {site_columns}.",
                    about=role,
                    site_columns=f"{role}=none",
                )
        room = np.concatenate([existing.capacities, given.capacities, [capacity or np.inf]])
        typical = max(float(ranges[-1] if anywhere else np.median(ranges)), 1.0)
        people = People.gather(data, projection, edge, spread, typical, _least_typical(room))
        if anywhere:
            xy = people.xy[people.inhabited]
            lonlat = np.column_stack(projection.rough_inverse(xy))
            rows = pd.DataFrame(index=range(len(xy)))
            given = Sites(
                xy, lonlat, np.full(len(xy), room[-1]), rows, np.full(len(xy), ranges[-1])
            )
        if edge and candidates is not None:
            inside = first_holder(np.array([edge.shape]), given.xy) >= 0
            if n := int((~inside).sum()):
                data.summary.say(f"Left out {count_text(n, 'candidate')} outside the boundary.")
            given = given.take(np.flatnonzero(inside))
        n_given, given = len(given.xy), _not_on(existing, given)
        if candidates is not None and (n := n_given - len(given.xy)):
            note = f"Left out {count_text(n, 'candidate')} where a site stands already."
            data.summary.say(f"{note} To enlarge a site, change its own range or capacity.")
        return cls(Counter(prepared, projection), people, spread, edge, existing, given)

    @property
    def total(self) -> float:
        """The people inside the boundary."""
        return float(self.people.weight.sum())

    @property
    def scale(self) -> float:
        """The power of two by which weights become whole numbers."""
        return float(2.0 ** (60 - np.ceil(np.log2(self.total))))

    def whole(self, amounts: Floats) -> Ints:
        """Weights or capacities as whole numbers."""
        return np.minimum(np.minimum(amounts, 4 * self.total) * self.scale, UNLIMITED).astype(int)

    def room(self, capacities: Floats) -> Ints:
        """Capacities as whole numbers. Fractions that just fill one may round to a little more."""
        return self.whole(capacities * (1 + 1e-10 * (self.people.weight % 1).any()))

    def in_space(self, xy: Floats) -> Floats:
        """Geocentric positions."""
        return geocentric(*self.counter.projection.rough_inverse(xy))

    def strips(self, xy: Floats, xyz: Floats, height: float) -> tuple[Strips, Ints]:
        """Index points."""
        from_centre = float(np.einsum("ij,ij->i", xy, xy).max(initial=0)) ** 0.5 + 4 * height
        # The scale of Lambert's projection across its radii, with room for the ellipsoid.
        stretch = 1.02 / np.sqrt(max(1 - (from_centre / (2 * EARTH_RADIUS)) ** 2, 1e-4))
        return Strips.of(xy, xyz, height, float(stretch))

    def demand(self, xy: Floats, weight: Floats, reach: float) -> Demand:
        """Index people for stations of a typical reach."""
        strips, order = self.strips(xy, self.in_space(xy), max(reach, 1) / 2)
        return Demand(strips, self.whole(weight[order]))

    def places(self, stations: Sites) -> Places:
        """Sites or candidates as the search takes them."""
        xyz = geocentric(*map(floats, stations.lonlat.T))
        reach = chord(stations.range + LEEWAY)
        return Places(floats(stations.xy), xyz, reach, self.room(stations.capacities))


def problem_of(demand: Demand, places: Places, candidates: Strips) -> Problem:
    """Find each person's nearest candidate that reaches them and could hold them."""
    from scipy.spatial import KDTree

    own = places.take(np.arange(n := len(candidates.key)))
    if n and np.ptp(own.reach) == 0:
        tree = KDTree(own.xyz, balanced_tree=False, compact_nodes=False)
        nearest = tree.query(demand.strips.xyz, distance_upper_bound=own.reach[0], workers=-1)[1]
    else:
        nearest = Matching.of(demand, own.unlimited()).station
    fits = demand.weight <= own.room.max(initial=0)
    return Problem(demand, places, candidates, np.where(fits & (nearest < n), nearest, -1))


def chord(arc: Floats) -> Floats:
    """The straight line through the Earth between the ends of some ways over it."""
    return 2 * EARTH_RADIUS * np.sin(arc / (2 * EARTH_RADIUS))


def _least_typical(capacities: Floats) -> float:
    limited = capacities[np.isfinite(capacities) & (capacities > 0)]
    return float(np.quantile(limited, 0.1)) if len(limited) else np.inf


def _not_on(sites: Sites, candidates: Sites) -> Sites:
    """Two stations at one position would have no border between them."""
    from scipy.spatial import KDTree

    if not len(sites.xy):
        return candidates
    distance, _ = KDTree(sites.xy).query(candidates.xy, distance_upper_bound=SAME_LOCATION)
    return candidates.take(np.flatnonzero(np.isinf(distance)))
