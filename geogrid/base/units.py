"""Lengths, durations and counts, as users type them and as we print them."""

import re
from collections.abc import Iterable
from datetime import timedelta

from geogrid.base.errors import InputError, positive_number

_METRES = {"": 1.0, "m": 1.0, "km": 1000.0, "ft": 0.3048, "mi": 1609.344}
_SQUARE_METRES = {"": 1.0, "m2": 1.0, "ha": 1e4, "km2": 1e6, "mi2": _METRES["mi"] ** 2}
_SECONDS = {"s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}
_LONGEST_METRES = 2_000_000


def metres(value: float | str, keyword: str) -> float:
    """Read a length: a number of metres, or text such as ``2km``."""
    length = _quantity(value, _METRES, keyword, "500m or 2km")
    if not 0.01 <= length <= _LONGEST_METRES:
        raise InputError(f"must be from 0.01 m to 2,000 km, not {value!r}.", about=keyword)
    return length


def square_metres(value: float | str, keyword: str) -> float:
    """Read an area: a number of square metres, or text such as ``4km2``."""
    text = re.sub(r"²|\^2", "2", value) if isinstance(value, str) else value
    return _quantity(text, _SQUARE_METRES, keyword, "4km2, 50ha or 1mi2")


def fraction(value: float | str, keyword: str) -> float:
    """Read a share: a number up to 1, or text such as ``50%``."""
    if (share := _quantity(value, {"": 1.0, "%": 0.01}, keyword, "50% or 0.5")) > 1:
        raise InputError(f"takes a value such as 50% or 0.5, not {value!r}.", about=keyword)
    return share


def seconds(value: float | str | timedelta, keyword: str) -> float:
    """Read a duration: a timedelta, a number of seconds, or text such as ``10min``."""
    if isinstance(value, timedelta):
        value = value.total_seconds()
    return _quantity(value, _SECONDS, keyword, "30s, 10min, 2h or 1d")


def plain_number(value: float | str, keyword: str) -> float:
    """Read a number above zero that has no unit."""
    return _quantity(value, {"": 1.0}, keyword, "15 or 2.5, with no unit")


def _quantity(value: float | str, units: dict[str, float], keyword: str, examples: str) -> float:
    if not isinstance(value, str):
        return positive_number(value, keyword)
    plain = re.sub(r"^([1-9]\d{0,2}),(?=\d{3}\s*(m|ft|s|)$)", r"\1", value.lower().strip())
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*([a-z]*2?|%)", plain)
    if not match or match[2] not in units:
        raise InputError(f"takes a value such as {examples}, not {value!r}.", about=keyword)
    return positive_number(float(match[1]) * units[match[2]], keyword)


def length_text(length: float) -> str:
    """Print metres as metres or kilometres."""
    if length >= 10_000:
        return f"{length / 1000:,.1f} km".replace(".0 ", " ")
    return f"{length:,.0f} m" if length >= 100 else f"{round(length, 2):.3g} m"


def amount_text(amount: float) -> str:
    """Print a number of people or hours with no more decimals than matter."""
    if abs(amount) >= 100 or amount % 1 == 0:
        return f"{amount:,.0f}"
    from decimal import Decimal  # Slow to import, and the command's help needs this module.

    return f"{Decimal(f'{amount:.3g}'):f}"


def count_text(n: int, noun: str) -> str:
    """Print a count with its noun, as in ``1 zone`` and ``1,200 zones``."""
    plural = "people" if noun == "person" else f"{noun}s"
    return f"{n:,} {noun if n == 1 else plural}"


def list_text(names: Iterable[object], most: int = 12) -> str:
    """Print the first few of some names."""
    items = [str(name)[:60] for name in names]
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
