"""The metric plane that the work happens in, and the one place that chooses it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from pyproj import CRS, Geod

from geogrid.base.arrays import Floats, Ints, floats, rows_by_label, side_by_side, sums
from geogrid.base.errors import InputError
from geogrid.earth.crs import (
    Pair,
    from_lonlat,
    geocentric,
    geodetic,
    ground_distance,
    invert_exactly,
    to_lonlat,
)
from geogrid.grid import link_within

FAR_APART = 500_000.0
# Outliers lie farther from the rest than the rest is wide, within these bounds.
_LEAST_OUTLIER_GAP, _MOST_OUTLIER_GAP, _OUTLIER_SHARE = 100_000.0, 350_000.0, 0.03
_TILES_PER_DEGREE = 4
_COLUMNS, _ROWS = 360 * _TILES_PER_DEGREE, 180 * _TILES_PER_DEGREE
_ANTIPODE_CLEARANCE = 300_000.0
# In degrees. The lines halfway between anchors pass as few large cities as any at this spacing.
_ANCHOR, _ANCHOR_STEP = np.array([13.75, 5.0]), 15.0


@dataclass(frozen=True)
class Projection:
    """A projected CRS, with coordinates in metres whatever its own unit.

    ``centre`` is set on the equal-area projections that geogrid makes for itself.
    """

    crs: CRS
    centre: tuple[float, float] | None = None

    @classmethod
    def centred(cls, lon: float, lat: float) -> "Projection":
        """Lambert's azimuthal equal-area projection, which works alike anywhere on Earth."""
        lon, lat = round(lon, 2) + 0.0, round(lat, 2) + 0.0
        # An irregular false origin keeps round coordinates off the borders of cells.
        origin = "+x_0=0.3183099 +y_0=0.2718282"
        return cls(CRS(f"+proj=laea +lon_0={lon} +lat_0={lat} {origin} +datum=WGS84"), (lon, lat))

    def anchored(self) -> "Projection":
        """The nearest of a few hundred fixed projections, so that runs on one ground share it."""
        assert self.centre is not None
        lon, lat = _ANCHOR + _ANCHOR_STEP * np.round((self.centre - _ANCHOR) / _ANCHOR_STEP)
        lon = (lon + 180) % 360 - 180
        return Projection.centred(*((0, 90 * np.sign(lat)) if abs(lat) > 81 else (lon, lat)))

    @property
    def _unit(self) -> float:
        return self.crs.axis_info[0].unit_conversion_factor

    def forward(self, lon: Floats, lat: Floats) -> Floats:
        """Degrees to (n, 2) metres."""
        xy = side_by_side(*from_lonlat(lon, lat, self.crs))
        return xy if self._unit == 1 else xy * self._unit

    def inverse(self, xy: Floats) -> Pair:
        """(n, 2) metres to degrees."""
        return invert_exactly(from_lonlat, xy[:, 0] / self._unit, xy[:, 1] / self._unit, self.crs)

    def rough_inverse(self, xy: Floats) -> Pair:
        """(n, 2) metres to degrees, within a millimetre or so, at a third of the cost."""
        return to_lonlat(xy[:, 0] / self._unit, xy[:, 1] / self._unit, self.crs)

    def from_crs(self, x: Floats, y: Floats, crs: CRS) -> Floats:
        """Coordinates of any CRS to (n, 2) metres."""
        if crs == self.crs:
            return np.column_stack([x, y]) * self._unit
        return self.forward(*to_lonlat(x, y, crs))

    def to_crs(self, xy: Floats, crs: CRS) -> Floats:
        """(n, 2) metres to (n, 2) coordinates of any CRS."""
        if crs == self.crs:
            return xy / self._unit
        return np.column_stack(invert_exactly(to_lonlat, *self.inverse(xy), crs))

    def domain(self) -> shapely.Polygon:
        """The part of the plane that shows the Earth, without the area around the antipode."""
        assert self.centre is not None
        bearings = np.arange(0, 360, 0.1)
        lon, lat, distance = np.broadcast_arrays(
            self.centre[0] + 180, -self.centre[1], _ANTIPODE_CLEARANCE + 0 * bearings
        )
        ring = Geod(ellps="WGS84").fwd(lon, lat, bearings, distance)
        return shapely.Polygon(self.forward(ring[0], ring[1]))


def tile_of(lon: Floats, lat: Floats) -> Ints:
    """The quarter-degree tile of each position."""
    row = np.minimum(((lat + 90) * _TILES_PER_DEGREE).astype(np.int64), _ROWS - 1)
    column = ((lon + 540) * _TILES_PER_DEGREE).astype(np.int64) % _COLUMNS
    return np.asarray(row * _COLUMNS + column)


class Extent(NamedTuple):
    """Where on Earth the points are: their number in each occupied tile.

    Projections are chosen from these counts alone, so row order cannot move them.
    """

    tiles: Ints
    counts: Floats

    @classmethod
    def of(cls, lon: Floats, lat: Floats) -> "Extent":
        """The extent of some positions."""
        return cls._from_tiles(tile_of(lon, lat), None)

    @classmethod
    def merge(cls, parts: list["Extent"]) -> "Extent":
        """The extent of several chunks together."""
        return cls._from_tiles(*map(np.concatenate, zip(*parts)))

    @classmethod
    def _from_tiles(cls, tiles: Ints, counts: Floats | None) -> "Extent":
        first = tiles.min(initial=_ROWS * _COLUMNS)
        total = np.bincount(tiles - first, counts)
        occupied = np.flatnonzero(total > 0)
        return cls(occupied + first, floats(total[occupied]))

    def _positions(self) -> Floats:
        row, column = np.divmod(self.tiles, _COLUMNS)
        size = 1 / _TILES_PER_DEGREE
        return geocentric((column + 0.5) * size - 180, (row + 0.5) * size - 90)

    def centred(self) -> Projection:
        """The projection at the half degree nearest the middle, which a stray row seldom moves."""
        centre = _centred_on(self._positions(), self.counts).centre
        return Projection.centred(*(np.round(2 * np.array(centre)) / 2).tolist())

    def projection(self) -> Projection:
        """One projection for all the points."""
        positions = self._positions()
        projection = _centred_on(positions, self.counts)
        lon, lat = np.array(projection.centre)[:, None]
        if ground_distance(positions, geocentric(lon + 180, -lat)).min() < 2 * _ANTIPODE_CLEARANCE:
            raise InputError(
                f"The points reach from around {lat[0]:g}, {lon[0]:g} to the opposite side of the "
                "Earth, which no one projection can hold.",
                "Take a part of them with {bbox}.",
            )
        return projection

    def distance_to(self, lon: Floats, lat: Floats) -> float:
        """Roughly the least metres from any of the points to any of some others."""
        own, others = self._positions(), Extent.of(lon, lat)._positions()
        return float(min(ground_distance(own, other).min() for other in others))

    def _linked(self, gap: float) -> Ints:
        """Each tile's group, the largest first. More than about ``gap`` metres lie between two."""
        side = gap / 4
        blocks, block = np.unique(self._positions() // side, axis=0, return_inverse=True)
        group = link_within(floats(blocks) * side, gap)[block.ravel()]
        size = sums(group, self.counts, group.max() + 1)
        return np.asarray(np.argsort(np.argsort(-size, kind="stable"))[group])

    def box_without_outliers(self) -> tuple[float, float, float, float] | None:
        """West, south, east and north of nearly all the points, if a few lie far from them."""
        group, positions = self._linked(_LEAST_OUTLIER_GAP), self._positions()
        width = np.ptp(positions[group == 0], axis=0).max()
        if group.any() and width > _LEAST_OUTLIER_GAP:
            group = self._linked(min(width, _MOST_OUTLIER_GAP))
        if not 0 < self.counts[group > 0].sum() <= _OUTLIER_SHARE * self.counts.sum():
            return None
        row, column = np.divmod(self.tiles[group == 0], _COLUMNS)
        columns = np.unique(column)
        last = np.diff(columns, append=columns[0] + _COLUMNS).argmax()
        edges = columns[(last + 1) % len(columns)], row.min(), columns[last] + 1, row.max() + 1
        return tuple((np.array(edges) / _TILES_PER_DEGREE - [180, 90, 180, 90]).tolist())

    def groups(self, gap: float = FAR_APART) -> "Groups":
        """Split the points where more than about ``gap`` metres lie between them."""
        group, positions = self._linked(gap), self._positions()
        members = [group == g for g in range(group.max() + 1)]
        projections = [_centred_on(positions[m], self.counts[m]) for m in members]
        return Groups(self.tiles, group, projections)


class Groups(NamedTuple):
    """Far-apart groups of points, the largest first, each with its own projection."""

    tiles: Ints
    group: Ints
    projections: list[Projection]

    def split(self, lon: Floats, lat: Floats) -> list[Ints | slice]:
        """The rows of each group."""
        if len(self.projections) == 1:
            return [slice(None)]
        group = self.group[np.searchsorted(self.tiles, tile_of(lon, lat))]
        return [*rows_by_label(group, len(self.projections))]


def _centred_on(positions: Floats, counts: Floats) -> Projection:
    lon, lat = geodetic((positions * counts[:, None]).sum(axis=0, keepdims=True))
    return Projection.centred(float(lon[0]), float(lat[0]))
