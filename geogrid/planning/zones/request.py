"""The options of `make_zones`, validated."""

from typing import NamedTuple

# Of connected zones and of replans.
USUAL_TOLERANCE = 0.01


class Request(NamedTuple):
    """Lengths are in metres."""

    n_zones: int | None
    capacity: float | None
    method: str
    spread: float | None
    range: float | None
    divisions: int | None
    tolerance: float | None = None
