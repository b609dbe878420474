"""The options of `make_zones`, validated."""

from typing import NamedTuple

from geogrid.base.errors import InputError, one_of, positive_number, whole_number
from geogrid.base.limits import MAX_ZONES
from geogrid.base.units import Length, metres
from geogrid.cluster.balanced.even_grid import checked_grid_size


class Request(NamedTuple):
    """Lengths are in metres."""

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
        range: Length | None,
        divisions: int | None,
        *,
        has_sites: bool,
    ) -> "Request":
        """Check the options, each alone and together."""
        if n_zones is None and capacity is None and not has_sites:
            raise InputError(
                "The number of zones is missing.", "Give {n_zones}, {capacity} or {sites}."
            )
        if n_zones is not None and capacity is not None:
            raise InputError(
                "A capacity sets the number of zones.", "Give {n_zones} or {capacity}, not both."
            )
        if one_of(method, "method", ("compact", "grid")) == "grid" and has_sites:
            raise InputError(
                "cannot be kept by the grid method. Use the default one.", about="sites"
            )
        if method != "grid" and divisions is not None:
            raise InputError(f"belongs to the method grid, not {method}.", about="divisions")
        return cls(
            None if n_zones is None else whole_number(n_zones, "n_zones", MAX_ZONES),
            None if capacity is None else positive_number(capacity, "capacity"),
            method,
            None if spread is None else metres(spread, "spread"),
            None if range is None else metres(range, "range"),
            None if divisions is None else checked_grid_size(divisions, 1),
        )
