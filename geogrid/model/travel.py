"""The one owner of distance: the straight line over the ground, or a table of costs."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, floats
from geogrid.earth.crs import EARTH_RADIUS, geocentric, ground_distance
from geogrid.earth.projection import Projection
from geogrid.grid import kd_tree
from geogrid.model.sites import Sites
from geogrid.solvers.balanced.locations import Locations
from geogrid.solvers.costs import CostMatrix
from geogrid.solvers.covering.pairs import DemandArrays, SiteArrays
from geogrid.solvers.covering.strips import Strips

# In metres. Someone exactly at the range is within it.
LEEWAY = 0.001
# Costs in whole minutes often tie. This share of the squared straight distance decides then.
_TIE_BREAK = 1e-6


class CostTable(NamedTuple):
    """Costs in any unit. A pair that is absent is out of reach, and a site is its `Sites.number`.

    Attributes
    ----------
    name
        What the costs are, as the summary says it.
    key, by_key
        A number for each row of the input, which rows with one id share; and a table of ``key``,
        ``site`` and ``cost``.
    xy, by_location
        The demand's locations; and a table of ``location``, ``site`` and ``cost``.
    """

    name: str
    key: Ints
    by_key: pd.DataFrame
    xy: Floats
    by_location: pd.DataFrame

    def of_rows(self, rows: Ints, sites: Ints) -> Floats:
        """The cost from each of some rows of the input to a site; NaN where there is none."""
        wanted = pd.DataFrame({"key": self.key[rows], "site": sites})
        return floats(wanted.merge(self.by_key[self.by_key.site.isin(sites)], "left").cost)


class Travel(NamedTuple):
    """How far people are from sites. Solvers and reports get their distances here."""

    projection: Projection
    table: CostTable | None = None

    def in_space(self, xy: Floats) -> Floats:
        """Geocentric positions, between which straight lines are measured."""
        return geocentric(*self.projection.rough_inverse(xy))

    def demand_arrays(self, xy: Floats, weight: Ints, reach: float) -> DemandArrays:
        """Index people for sites of a typical reach."""
        strips, row = in_strips(xy, self.in_space(xy), max(reach, 1) / 2)
        return DemandArrays(strips, weight[row], row)

    def site_arrays(self, sites: Sites, room: Ints) -> SiteArrays:
        """Sites as the solvers take them, with the people in range of each if there is a table."""
        xy, xyz = floats(sites.xy), sites.xyz
        if self.table is None:
            return SiteArrays(xy, xyz, chord(sites.range + LEEWAY), room)
        pairs, people = self.table.by_location, self.table.xy
        site = pd.Index(sites.number).get_indexer(pairs.site)
        cost, person = floats(pairs.cost), pairs.location.to_numpy()
        kept = (site >= 0) & (cost <= sites.range[site]) if len(xy) else site >= 0
        site, person, cost = site[kept], person[kept], cost[kept]
        straight = np.linalg.norm(self.in_space(people)[person] - xyz[site], axis=1)
        # In metres, costs suit the search's steps. Huge ones, which stand for "no way", must not
        # set that scale, nor drown the others in rounding.
        speed = (straight[cost > 0] + 1) / cost[cost > 0]
        scale = speed @ speed / (speed.sum() or 1)
        cost = np.minimum(scale * cost, 1e4 * straight.max(initial=1))
        squared, reach = cost**2 + _TIE_BREAK * (straight**2 + 1), np.ones(len(xy))
        np.maximum.at(reach, site, 1.001 * np.maximum(np.sqrt(squared), straight))
        reach = np.maximum(reach, np.median(reach) if len(xy) else 0)
        return SiteArrays(xy, xyz, reach, room, CostMatrix.of(site, person, squared, len(xy)))

    def to_nearest(self, people: Locations, sites: Sites) -> Floats:
        """The distance or the cost from each location to its nearest site."""

        if self.table is None:
            xyz = self.in_space(people.X)
            return ground_distance(xyz, sites.xyz[kd_tree(sites.xyz).query(xyz)[1]])
        pairs = self.table.by_location[self.table.by_location.site.isin(sites.number)]
        least = pairs.groupby("location").cost.min()
        return floats(least.reindex(range(len(people.X)), fill_value=np.inf))


def in_strips(xy: Floats, xyz: Floats, height: float) -> tuple[Strips, Ints]:
    """Index points of the working plane. Also give the row that each came from."""
    from_centre = float(np.einsum("ij,ij->i", xy, xy).max(initial=0)) ** 0.5 + 4 * height
    # The scale of Lambert's projection across its radii, with room for the ellipsoid.
    stretch = 1.02 / np.sqrt(max(1 - (from_centre / (2 * EARTH_RADIUS)) ** 2, 1e-4))
    return Strips.of(xy, xyz, height, float(stretch))


def chord(arc: Floats) -> Floats:
    """The length of the line through the Earth between the ends of some arcs on the ground."""
    return 2 * EARTH_RADIUS * np.sin(arc / (2 * EARTH_RADIUS))


def arc(chord: Floats) -> Floats:
    """The reverse of `chord`."""
    return 2 * EARTH_RADIUS * np.arcsin(chord / (2 * EARTH_RADIUS))
