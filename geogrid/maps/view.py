"""What a map shows first: where the result's weight is."""

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Shapes, floats
from geogrid.maps.dots import Dots
from geogrid.results.kind import Kind

# The view holds the middle of the weight, less this share on each side, and what lies near that.
_TAIL, _MARGIN = 0.05, 1.0


def first_view(
    shapes: Shapes,
    weight: Floats,
    kind: Kind,
    marks: list[Floats],
    dots: Dots | None,
    beside: Floats | None,
) -> Floats:
    """West, south, east, north. Far-off parts with little weight and no symbol are left out."""
    symbols = [np.tile(lonlat, 2) for lonlat in marks]
    if kind.paint.tile:  # Remote islands and vast ranges are no reason to shrink the rest.
        shapes = shapely.get_parts(shapes)
    boxes = shapely.bounds(shapes)
    drawn = np.isfinite(boxes).all(axis=1)
    boxes = boxes[drawn]
    if kind.scattered and weight[drawn].sum() > 0:
        boxes = boxes[_is_near(boxes, _core(boxes, weight[drawn], _TAIL))]
    elif symbols and len(stations := np.vstack(symbols)) > 3:
        core = _core(stations, np.ones(len(stations)), 0)
        is_usual = (
            np.ptp(boxes.reshape(-1, 2, 2), axis=1).max(axis=1)
            < 2 * np.ptp(core.reshape(2, 2), axis=0).max()
        )
        boxes = boxes[_is_near(boxes, core) & (is_usual | (is_usual.mean() < 0.9))]
    also = [] if beside is None or (kind.geometry == "line" and len(boxes)) else [beside]
    boxes = np.vstack([boxes, *symbols, *also])
    if len(boxes) == 0 and dots is None:
        return np.array([-180.0, -60, 180, 75])
    boxes = boxes if len(boxes) or dots is None else np.tile(dots.lonlat, 2)
    low, high = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    pad = np.maximum(0.002 - (high - low), 0) / 2 + 0.12 * (high - low) * (kind.geometry == "line")
    view = np.append(low - pad, high + pad)
    view[1::2] = view[1::2].clip([-85, -84.9], [84.9, 85])  # Where web maps end.
    return view


def _core(boxes: Floats, weight: Floats, tail: float) -> Floats:
    low, high = np.quantile(boxes, [tail, 1 - tail], axis=0, weights=weight, method="inverted_cdf")
    return floats(np.append(low[:2], high[2:]))


def _is_near(boxes: Floats, core: Floats) -> np.ndarray:
    margin = _MARGIN * max((core[2:] - core[:2]).max(), 0.02)
    return np.asarray(
        ((boxes[:, 2:] >= core[:2] - margin) & (boxes[:, :2] <= core[2:] + margin)).all(axis=1)
    )
