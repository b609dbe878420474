"""The options of `make_zones`, validated."""

from typing import NamedTuple

from geogrid.base.errors import InputError, one_of, positive_number, whole_number
from geogrid.base.limits import MAX_ZONES
from geogrid.base.units import Length, Share, fraction, metres
from geogrid.solvers.balanced.even_grid import checked_grid_size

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

    @classmethod
    def of(
        cls,
        n_zones: int | None,
        capacity: float | None,
        method: str,
        spread: Length | None,
        range: Length | None,
        divisions: int | None,
        tolerance: Share | None,
        *,
        has_sites: bool,
        is_replan: bool,
    ) -> "Request":
        """Check the options, each alone and together."""
        if n_zones is None and capacity is None and not has_sites and not is_replan:
            raise InputError(
                "The number of zones is missing.", "Give {n_zones}, {capacity} or {sites}."
            )
        if n_zones is not None and capacity is not None:
            raise InputError(
                "A capacity sets the number of zones.", "Give {n_zones} or {capacity}, not both."
            )
        if one_of(method, "method", ("compact", "connected", "grid")) == "grid":
            for keyword, is_given in (
                ("sites", has_sites),
                ("previous", is_replan),
                ("tolerance", tolerance is not None),
            ):
                if is_given:
                    raise InputError(
                        "is not supported by the grid method. Use the default one.", about=keyword
                    )
        if method == "connected" and spread is not None:
            raise InputError("divides points, which connected zones keep whole.", about="spread")
        if has_sites and is_replan:
            raise InputError(
                "Sites keep their zones' ids from one run to the next.",
                "Give {sites} or {previous}, not both.",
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
            None if tolerance is None else _checked_tolerance(tolerance),
        )


def _checked_tolerance(tolerance: Share) -> float:
    # A bare 1 would be 100%, which nobody means.
    if (share := fraction(tolerance, "tolerance")) >= 1:
        raise InputError(f"takes a value such as 1% or 0.01, not {tolerance!r}.", about="tolerance")
    return share
