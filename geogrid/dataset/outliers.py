"""A note on the few rows that lie far from all the rest, as placeholder positions do."""

from collections import Counter
from functools import partial, reduce
from operator import add

from geogrid.base.messages import Message
from geogrid.base.units import count_text, list_text
from geogrid.dataset.inputs import PreparedInput
from geogrid.points import Points
from geogrid.readers.table.skipping import in_box


def say_outliers(prepared: PreparedInput) -> None:
    """Name the far-off rows, and the box that leaves them out. They may be real, so they stay."""
    if (box := prepared.extent.box_without_outliers()) is None:
        return
    step, merge = partial(_outside, box), partial(reduce, add)
    if spots := prepared.data.reduce(step, merge, "Looking at far-off rows"):
        ranked = sorted(spots.items(), key=lambda spot: (-spot[1], spot[0]))
        named = list_text((f"{n:,} at {lat:.4f}, {lon:.4f}" for (lat, lon), n in ranked), 3)
        text = f"Far from the rest: {count_text(spots.total(), 'row')} ({named})."
        advice = "If those are errors, leave them out with {bbox}."
        message = Message(text, advice, values={"bbox": ",".join(map("{:g}".format, box))})
        prepared.data.summary.say(message, far_rows=spots.total())


def _outside(box: tuple[float, float, float, float], points: Points) -> Counter[tuple[float, ...]]:
    far = ~in_box(points, box)
    return Counter(zip(*(axis[far].round(4).tolist() for axis in points.lonlat[::-1])))
