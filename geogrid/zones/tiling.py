"""From a plan to polygons that tile the study area, with no gap and no overlap."""

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes, floats
from geogrid.cluster.balanced.even_grid import Tiling
from geogrid.cluster.balanced.power import Diagram
from geogrid.grid import link_within
from geogrid.polygons.clipping import power_cell
from geogrid.polygons.edges import collect_by_label, polygon_parts
from geogrid.polygons.locate import Locator
from geogrid.zones.plan import clearance
from geogrid.zones.problem import Plan


def tile(plan: Plan, area: shapely.Geometry) -> Shapes:
    """Cut the area along every border at once, and join the faces that belong together."""
    frame = np.reshape(area.bounds, (2, 2))
    own_cells = _cells(Diagram(plan.locations.X, np.zeros(len(plan.label))), plan.heavy, frame)
    if isinstance(plan.partition, Diagram):
        zones = _cells(plan.partition, np.arange(len(plan.zone_of_part)), frame)
    else:
        zones = _dissolve_boxes(plan.partition, frame)
    lines = shapely.union_all(shapely.boundary(np.array([*own_cells, *zones, area])))
    faces, _ = polygon_parts(np.array([shapely.polygonize(shapely.get_parts(lines))]))
    faces = faces[shapely.area(faces) > 1e-8 * shapely.length(faces)]
    inner = shapely.get_coordinates(shapely.point_on_surface(faces))
    if isinstance(plan.partition, Diagram):
        label = plan.zone_of_part[plan.partition.label(inner)]
    else:
        label = plan.zone_of_part[_locate(zones, inner)]
    own_cell = _locate(own_cells, inner)
    label[own_cell >= 0] = plan.label[plan.heavy[own_cell[own_cell >= 0]]]
    label[_locate(np.array([area]), inner) < 0] = -1
    return np.array(
        [_dissolve(zone) for zone in collect_by_label(faces, label, len(plan.load))], object
    )


def _locate(polygons: Shapes, xy: Floats) -> Ints:
    return Locator.of(polygons).find(*xy.T)[0]


def _dissolve(faces: shapely.Geometry) -> shapely.Geometry:
    several = shapely.get_num_geometries(faces) > 1
    return shapely.union_all(shapely.get_parts(faces)) if several else faces


def _cells(diagram: Diagram, which: Ints, frame: Floats) -> Shapes:
    """Some cells of a power diagram, to well beyond a frame, with shared corners exact."""
    centres, prices = floats(diagram.centres), floats(diagram.prices)
    # All cells end at one box, so that the two sides of a border have the same ends.
    box = frame + np.ptp(frame, axis=0).max() * np.array([[-1], [1]])
    rings = [
        power_cell(zone, centres, prices, box - centres[zone]) + centres[zone] for zone in which
    ]
    if not rings:
        return np.empty(0, object)
    corners = np.vstack(rings)
    same = link_within(corners, clearance(frame) / 4)
    corners = corners[np.unique(same, return_index=True)[1]][same]
    rings = np.split(corners, np.cumsum([len(ring) for ring in rings])[:-1])
    return np.array([shapely.Polygon(ring if len(ring) > 2 else None) for ring in rings], object)


def _dissolve_boxes(tiling: Tiling, frame: Floats) -> Shapes:
    """Each cluster's boxes as one geometry. Those on the rim of the grid reach beyond the frame."""
    low, high = tiling.boxes[:, :2], tiling.boxes[:, 2:]
    low = np.where(low == low.min(axis=0), np.minimum(low, frame[0]) - 1, low)
    high = np.where(high == high.max(axis=0), np.maximum(high, frame[1]) + 1, high)
    boxes = collect_by_label(
        shapely.box(*low.T, *high.T), tiling.box_label, int(tiling.box_label.max()) + 1
    )
    return np.array([_dissolve(cluster) for cluster in boxes], object)
