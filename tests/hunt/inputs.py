"""Small odd inputs, drawn by hypothesis: lines, stacks, islands, zeros and very uneven weights."""

from typing import NamedTuple

import geopandas as gpd
import numpy as np
import shapely
from hypothesis import strategies as st

from data.simulate import to_lonlat

# A CRS, and where the points lie in it. In a projected CRS, coordinates are round numbers.
PLACES = [
    (3067, (500_000, 7_000_000)),
    (4326, (29.76, 62.6)),
    (4326, (0.5, 0.0)),
    (4326, (180.0, -17.0)),
    (4326, (-70.65, -33.45)),
    (4326, (15.0, 80.0)),
    (27700, (530_000, 180_000)),
]


class Scene(NamedTuple):
    """Weighted positions in metres from an origin, which lie a multiple of ``step`` apart or so."""

    xy: np.ndarray
    weight: np.ndarray
    step: float
    crs: int
    origin: tuple[float, float]

    def frame(self, xy, **columns):
        """Any positions of this scene as a GeoDataFrame."""
        xy = np.asarray(xy, float).reshape(-1, 2)
        at = to_lonlat(xy, self.origin) if self.crs == 4326 else xy + self.origin
        return gpd.GeoDataFrame(geometry=gpd.points_from_xy(*at.T), crs=self.crs).assign(**columns)

    @property
    def people(self):
        return self.frame(self.xy, population=self.weight)

    def __repr__(self):
        own = f"np.array({self.xy.tolist()}), np.array({self.weight.tolist()})"
        return f"Scene({own}, {self.step}, {self.crs}, {self.origin})"


@st.composite
def positions(draw, least=2, most=30):
    """Positions in steps: on a lattice, on a line, stacked, scattered, or on far-apart islands."""
    layout = draw(st.sampled_from(["lattice", "line", "stacks", "scatter", "islands"]))
    whole = st.integers(-5, 5)
    part = st.integers(-5000, 5000).map(lambda n: n / 997)
    if layout == "line":
        direction = draw(st.sampled_from([(0, 1), (1, 0), (1, 1), (2, -1)]))
        point = (whole | part).map(lambda along: (along * direction[0], along * direction[1]))
    elif layout == "stacks":
        point = st.sampled_from(draw(st.lists(st.tuples(whole, part), min_size=1, max_size=4)))
    elif layout == "islands":
        island = st.sampled_from([(0, 0), (60, 0), (-45, 130)])
        point = st.builds(lambda at, x, y: (at[0] + x / 3, at[1] + y / 3), island, part, part)
    else:
        point = st.tuples(whole, whole) if layout == "lattice" else st.tuples(part, part)
    return np.array(draw(st.lists(point, min_size=least, max_size=most)), float).reshape(-1, 2)


def weights(n):
    """Ones, small counts with zeros, fractions, or counts that differ a millionfold."""
    kinds = [
        st.just(1),
        st.integers(0, 12),
        st.integers(0, 400).map(lambda k: k / 7),
        st.sampled_from([0, 1, 2, 30, 1000, 1_000_000]),
    ]
    lists = st.one_of(*(st.lists(kind, min_size=n, max_size=n) for kind in kinds))
    return lists.filter(any).map(np.array)


@st.composite
def scenes(draw, least=2, most=30):
    """A few weighted points, somewhere on Earth."""
    xy, step = draw(positions(least, most)), draw(st.sampled_from([1000.0, 100.0, 7.0]))
    return Scene(xy * step, draw(weights(len(xy))), step, *draw(st.sampled_from(PLACES)))


@st.composite
def squares(draw):
    """Squares with a population, which may be apart, or meet only at corners."""
    cell = st.tuples(st.integers(0, 5), st.integers(0, 3))
    xy = np.array(draw(st.lists(cell, min_size=2, max_size=20, unique=True)), float)
    crs, origin = draw(st.sampled_from([PLACES[0], PLACES[1], PLACES[4]]))
    side = draw(st.sampled_from([30, 1000])) / (1e5 if crs == 4326 else 1)
    shapes = shapely.box(*(origin + side * xy).T, *(origin + side * (xy + 1)).T)
    return gpd.GeoDataFrame({"population": draw(weights(len(xy)))}, geometry=shapes, crs=crs)
