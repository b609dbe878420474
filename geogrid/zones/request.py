"""What a user asks of the zones, checked."""

from typing import NamedTuple

from geogrid.base.errors import InputError, positive_number, whole_number
from geogrid.base.limits import MAX_ZONES
from geogrid.base.units import Length, metres
from geogrid.cluster.balanced.even_grid import checked_grid_size


class Request(NamedTuple):
    """The options of `make_zones`, with lengths in metres."""

    n_zones: int | None
    capacity: float | None
    method: str
    spread: float | None
    range: float | None
    divisions: int | None

    @classmethod
    def of(
        cls,
        n_zones: int | None,
        capacity: float | None,
        method: str,
        spread: Length | None,
        reach: Length | None,
        divisions: int | None,
        *,
        has_sites: bool,
    ) -> "Request":
        """Check the options, each alone and together."""
        if n_zones is None and capacity is None and not has_sites:
            raise InputError("Say how many zones to make: give --zones, --capacity or --sites.")
        if n_zones is not None and capacity is not None:
            raise InputError("Give --zones or --capacity, not both: the capacity sets the number.")
        if method not in ("compact", "grid"):
            raise InputError(f"--method is compact or grid, not {method!r}.")
        if method == "grid" and has_sites:
            raise InputError("--method grid cannot keep existing --sites. Use the default method.")
        if method != "grid" and divisions is not None:
            raise InputError("--divisions belongs to --method grid.")
        return cls(
            None if n_zones is None else whole_number(n_zones, "--zones", MAX_ZONES),
            None if capacity is None else positive_number(capacity, "--capacity"),
            method,
            None if spread is None else metres(spread, "--spread"),
            None if reach is None else metres(reach, "--range"),
            None if divisions is None else checked_grid_size(divisions, 1),
        )
