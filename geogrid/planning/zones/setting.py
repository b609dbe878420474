"""From the options of `make_zones` to a problem: the people, and the ground to cut."""

from typing import NamedTuple

import numpy as np
import shapely

from geogrid import readers
from geogrid.base.arrays import Shapes, sums
from geogrid.base.errors import InputError
from geogrid.base.units import count_text
from geogrid.dataset.inputs import PreparedInput
from geogrid.dataset.outliers import say_outliers
from geogrid.model.areas import Areas
from geogrid.model.site_columns import SiteColumns
from geogrid.model.sites import Sites
from geogrid.model.study_area import Boundary, padded_hull
from geogrid.planning.measure import is_inhabited
from geogrid.planning.zones.connected import InUnits
from geogrid.planning.zones.gathering import gather
from geogrid.planning.zones.previous import covering
from geogrid.planning.zones.problem import ZoningProblem
from geogrid.planning.zones.request import Request
from geogrid.polygons.mosaic import cover, outline


class Setting(NamedTuple):
    """A problem; and the areas to keep within and the previous zones, as read and in the plane."""

    problem: ZoningProblem
    is_bounded: bool
    within: tuple[Areas, Shapes] | None
    previous: tuple[Areas, Shapes] | None

    @classmethod
    def of(
        cls,
        request: Request,
        prepared: PreparedInput,
        sites: readers.Source | None,
        columns: SiteColumns,
        boundary: readers.Source | shapely.Geometry | None,
        within: Areas | None,
        previous: Areas | None,
    ) -> "Setting":
        """Read the sites and the boundary, and gather the people inside."""
        data, projection = prepared.data, prepared.extent.projection()
        edge = given = None if boundary is None else Boundary.read(boundary, data, projection)
        if within:
            edge = Boundary.of(outline(within.polygons), within.crs, projection).inside(given)
        if edge is None:
            say_outliers(prepared)
        existing = Sites.none()
        if sites is not None:
            existing = Sites.read(
                sites, prepared, projection, columns, {"capacity": request.capacity}
            )
            columns.require_all_seen()
        if existing.capacity is not None and request.tolerance:
            raise InputError(
                "is for equal loads, and sites with capacities get the shortest distances instead.",
                "Leave it out; or for equal loads, leave out {capacity} and give {site_columns}.",
                about="tolerance",
                site_columns="capacity=none",
            )
        people = gather(prepared, projection, edge, request.spread)
        hull = np.vstack([people.hull, existing.xy])
        area = edge.around(people.positions) if edge else padded_hull(hull, projection)
        earlier = previous and (previous, previous.in_plane(projection, data.summary))
        if earlier:
            old, _, held = people.overlaps(earlier[1], np.array([area]))
            if not (inside := held[old >= 0].sum()):
                raise InputError(
                    "holds none of these people. Check its extent and CRS.", about="previous"
                )
            if edge is None:  # The previous outline stays, and grows only if it must.
                edge = Boundary([], outline(earlier[1]))
                is_enough = inside > (1 - 1e-6) * people.total
                area = edge.around(people.positions) if is_enough else edge.shape | area
        is_inside = request.method != "grid" or edge is not None
        problem = ZoningProblem(request, prepared, projection, people, existing, area, is_inside)
        parents = within and (within, cover(within.in_plane(projection, data.summary), area))
        if earlier:
            # A district of water is no zone to fill, unless the number asked for includes it.
            kept = is_inhabited(sums(old, held, len(earlier[1])), is_overlay=people.divisible)
            zones = earlier[1] if (request.n_zones or 0) > kept.sum() else earlier[1][kept]
            problem = problem._replace(previous=covering(zones, area))
        if request.method == "connected":
            areas = parents[1][~shapely.is_empty(parents[1])] if parents else np.array([area])
            units = InUnits.of(problem, given and given.shape, areas)
            problem = problem._replace(people=units)
            if n := int(units.units.graph.pieces(0 * units.members).max()):
                note = (
                    f"{count_text(n, 'island')} {'joins' if n == 1 else 'join'} the nearest land."
                )
                data.summary.say(note, islands=n)
        return cls(problem, edge is not None or request.method == "connected", parents, earlier)
