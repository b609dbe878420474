"""A trace as its stays, which is what its regions are made of."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.dataset.chunks import Dataset
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.crs import from_lonlat, geodetic
from geogrid.options.habits import StayRule
from geogrid.points import END, TIME, USER, Points, rows_by_person
from geogrid.solvers.density.clusters import Sizes
from geogrid.solvers.density.rule import RULE
from geogrid.solvers.density.smoothing import REACH
from geogrid.traces.dwell import Timing
from geogrid.traces.masts import without_switches
from geogrid.traces.spans import Pace
from geogrid.traces.stops import scan
from geogrid.traces.tracks import as_utc, usable_tracks

# In metres. Stays that only wider cells would join are too far apart to walk between.
_WIDEST_CELL = 400.0


class Visits(NamedTuple):
    """What is known of points that are weighed in hours: their width, and what is too short.

    Those within a cell of the size ``spot`` are one location.
    """

    radius: float
    least_hours: float
    spot: float

    def sizes(self, finest: float) -> Sizes:
        """The cell sizes. In the finest, the outline of a stay holds its fixes."""
        finest = max(finest, self.radius / REACH)
        return Sizes(finest, max(finest, _WIDEST_CELL))


def as_visits(prepared: PreparedInput, rule: StayRule) -> tuple[Dataset, Visits | None]:
    """The points to cluster: the stays of a trace, and any other input as it is."""
    data, timing = prepared.data, prepared.timing
    if data.summary.facts.get("weight") != "hours":
        return data, None
    n_people = len(data.reduce(_people, lambda parts: set().union(*parts), "Counting people"))
    # An hour for each person, or less where the recordings are short.
    least = min(max(n_people, 1), prepared.total / RULE.heavy)
    data = data.map(partial(_stays, timing, rule)) if timing else data
    # Among many people, the nights at one home must not be a cluster that breaks up its district.
    spot = rule.radius / REACH if n_people >= RULE.fewest else 0.0
    return data, Visits(rule.radius, float(f"{least:.2g}"), spot)


def _people(points: Points) -> set[str]:
    return {*rows_by_person(points.rows[USER])} if USER in points.rows else set()


def _stays(timing: Timing, rule: StayRule, points: Points) -> Points:
    """The stays of whole people, each weighed by its hours within the window."""
    tracks, _ = usable_tracks(points, rule.radius)
    if not timing.pace.usual:  # Among visits, one of no length is no fix that a silence follows.
        tracks = tracks.take(tracks.ended > tracks.began)
    found, centres = scan(without_switches(tracks, rule.radius)[0], tracks.usual_gaps(), rule)
    person, began, ended = found[:, :3].T
    rows = pd.DataFrame({USER: tracks.people[person], TIME: as_utc(began), END: as_utc(ended)})
    if TIME in points.rows and getattr(points.rows[TIME].dtype, "tz", None) is None:
        rows = rows.assign(**{name: rows[name].dt.tz_localize(None) for name in (TIME, END)})
    x, y = from_lonlat(*geodetic(centres), points.crs)
    stays = timing._replace(pace=Pace(0.0)).weigh(
        Points(rows, x, y, points.crs, about=points.about)
    )
    # To a few seconds, and so that sums are the same in any order.
    return stays.changed(weight=np.rint(stays.weights * 1024) / 1024)
