"""Longitudes and latitudes: in a column each, together in one, or as degrees and minutes apart."""

import re
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Mask
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.readers.options import Reading
from geogrid.readers.table import names, numbers

_COUNTED_WEST_OR_SOUTH = r"(?i)[\s_(\[°](w|west|s|south)[)\]]?\s*$"
# The words for east and north, and for west and south. O alone may be Ost or Ouest.
_POSITIVE = "E|EAST|ESTE?|LESTE|O?OST", "N|NORTH|NORTE|NOO?RD"
_NEGATIVE = "W|WEST|OESTE|OUEST|OVEST", "S|SOUTH|SU[RDL]|SÜD|ZUID"
_NUMBER = r"([+-]?\d+\.\d+(?:E[+-]?\d+|°? ?[NSEW]\b)?)"


def read_axes(
    rows: pd.DataFrame, lon: str, lat: str, reading: Reading, summary: Summary
) -> tuple[Floats, Floats]:
    """Read the coordinates in two columns, which may be the same one."""
    first, second = _split(rows[lon], reading) if lon == lat else (rows[lon], rows[lat])
    if reading.fallback_crs or (reading.crs and reading.crs.is_projected):
        first, second = numbers.without_thousands(first, second, reading, ask=bool(reading.crs))
    x, y = _axis(first, "EW", summary), _axis(second, "NS", summary)
    if names.normalise_name(lon).endswith("e7"):  # Some store negative ones as unsigned 32 bits.
        x, y = ((axis - 2.0**32 * (axis >= 2**31)) / 1e7 for axis in (x, y))
    if lon == lat or (reading.crs and reading.crs.is_projected) or (np.abs(y[:200]) > 90).all():
        return x, y
    parts, axes = _angle_parts(rows, lon, lat), [x, y]
    if all(len(own) > 1 for own in parts):
        axes = [_with_minutes(axis, rows[own], summary) for axis, own in zip(axes, parts)]
    for axis, name in _hemisphere_columns(rows, parts).items():
        summary.say(f"Column {name!r} gives the hemisphere of {parts[axis][0]!r}.")
        axes[axis] = np.where(_is_negative(rows[name], axis), -np.abs(axes[axis]), axes[axis])
    return axes[0], axes[1]


def _split(column: pd.Series, reading: Reading) -> tuple[pd.Series, pd.Series]:
    """The longitudes and latitudes of a column that has both. An address may come before them."""
    name, text = str(column.name), column.astype("str").str.upper().str.replace("−", "-")
    found = text.str.extract(f"(?s){_NUMBER}°?[,; ]+{_NUMBER}(.*)")
    a, b, rest = (found[i].rename(name) for i in range(3))
    if (several := _has_second_position(a, rest)).any():
        raise InputError(
            f"Column {name!r} holds several positions in one row: {text[several].iloc[0][:60]}"
            "... Save the table with one row for each position, or with a column of WKT lines."
        )
    shown = set()
    for order, lon in (("lonlat", a), ("latlon", b)):
        beyond = pd.to_numeric(lon, errors="coerce").abs().between(90, 180, "right")
        if (beyond | lon.str.endswith(("E", "W"), na=False)).sum() > lon.count() / 2:
            shown.add(order)
    is_wkt = text.head(200).str.contains("POINT").any()
    order = reading.order or ("lonlat" if is_wkt else names.order_in_name(name))
    if not order and len(shown := reading.shown(f"{name}: order", shown)) != 1:
        plain = "NAME" if re.search("[{}]", name) else name  # Advice is a template.
        raise InputError(
            f"Column {name!r} does not show whether the latitude or the longitude comes first.",
            f"Give {{columns:latlon={plain}}} or {{columns:lonlat={plain}}}.",
        )
    return (a, b) if (order or next(iter(shown))) == "lonlat" else (b, a)


def _has_second_position(first: pd.Series, rest: pd.Series) -> pd.Series:
    """Which rows go on with two numbers, other than a height and an accuracy as ODK writes them."""
    several = rest.str.contains(r"\d[° NSEW]*[,; ]+[+-]?\d", na=False)
    height = pd.to_numeric(rest[several].str.extract(r"^ (-?\d+\.?\d*) [\d.]+ *$")[0])
    is_near = (height.array - pd.to_numeric(first[several], errors="coerce")).abs() < 1
    return several & (height.isna().any() or is_near.mean() > 0.5)


def _axis(column: pd.Series, hemispheres: str, summary: Summary) -> Floats:
    values, name = numbers.degrees(column, hemispheres), str(column.name)
    gaps = np.isnan(values)
    if gaps.any() and len(unread := numbers.stripped_text(column[gaps]).dropna()):
        problem = f"Column {name!r} holds {unread.iloc[0][:60]!r}, which is no coordinate."
        if len(unread) > np.count_nonzero(~gaps):
            raise InputError(problem, names.NAME_THEM + " If they are not degrees, give {crs} too.")
        summary.say(problem)
    if re.search(_COUNTED_WEST_OR_SOUTH, name) and not re.search("(?i)e.w|n.s", name[-5:]):
        side = "west" if "W" in hemispheres else "south"
        summary.say(f"Column {name!r} counts towards the {side}.")
        return values if (values < 0).any() else -values
    return values


def _angle_parts(rows: pd.DataFrame, lon: str, lat: str) -> list[list[str]]:
    """The columns of each axis's degrees, minutes and seconds: by their names, then by values."""
    if any("max" in names.words(str(n)) and names.shared_words(n, lat) for n in rows):
        return [[lon], [lat]]  # Beside lat_max, lat_min is a bound.
    following = dict(pairwise(rows))
    parts = [names.angle_parts(list(rows), name) for name in (lon, lat)]
    while len(parts[0]) == len(parts[1]) < 3:
        longer = [[*own, following.get(own[-1], lon)] for own in parts]
        is_free = not {own[-1] for own in longer} & {*parts[0], *parts[1]}
        if not (is_free and all(_holds_sixtieths(rows[own[-2:]]) for own in longer)):
            break
        parts = longer
    return parts


def _holds_sixtieths(pair: pd.DataFrame) -> bool:
    """Whether a column of whole numbers is followed by one of numbers from 0 to 60."""
    whole, rest = (numbers.degrees(text, "NSEW") for _, text in pair[:200].astype("str").items())
    fits = np.count_nonzero(np.abs(rest) <= 60) > 0.9 * np.isfinite(rest).sum()
    return bool(fits and not (whole % 1 > 0).any() and not names.is_error(pair.columns[1]))


def _with_minutes(degrees: Floats, parts: pd.DataFrame, summary: Summary) -> Floats:
    """Add minutes and seconds to whole degrees. The sign may stand on any part, as in -0, 30."""
    if not (whole := degrees % 1 == 0).any():
        return degrees
    summary.say(f"Columns {', '.join(parts)} are read together, as degrees and their parts.")
    text = parts.astype("str").apply(lambda part: part.str.strip())
    negative = text.apply(lambda part: part.str.startswith(("-", "−"), na=False)).any(axis=1)
    rest = np.abs([numbers.degrees(text[name], "") for name in parts.columns[1:]])
    rest = np.where(text.iloc[:, 1:].fillna("").T == "", 0, np.where(rest <= 60, rest, np.nan))
    size = np.abs(degrees) + rest.T @ [1 / 60, 1 / 3600][: len(rest)]
    return np.where(whole, np.where(negative | (degrees < 0), -size, size), degrees)


def _hemisphere_columns(rows: pd.DataFrame, parts: list[list[str]]) -> dict[int, str]:
    """Each axis's column of hemispheres. Letters alone may be a street's side or direction.

    So such a column must follow both coordinates, or precede both, or be named as one.
    """

    def holds(name: str | None, axis: int) -> bool:
        texts = numbers.sample(rows[name], 20) if name and numbers.is_text(rows[name]) else []
        pattern = f"(?i){_POSITIVE[axis]}|{_NEGATIVE[axis]}" + "|O" * (axis == 0)
        return 2 * sum(bool(re.fullmatch(pattern, text)) for text in texts) > len(texts)

    for neighbour, end in ((dict(pairwise(rows)), -1), (dict(pairwise(rows.columns[::-1])), 0)):
        if all(holds(neighbour.get(own[end]), axis) for axis, own in enumerate(parts)):
            return {axis: neighbour[own[end]] for axis, own in enumerate(parts)}
    found = {}
    for axis, own in enumerate(parts):
        named = [n for n in rows if (own[1:] or names.may_be_hemisphere(n)) and holds(n, axis)]
        if named:
            found[axis] = max(named, key=partial(names.shared_words, own[0]))
    return found


def _is_negative(hemispheres: pd.Series, axis: int) -> Mask:
    text = numbers.stripped_text(hemispheres).str.upper()
    if len(odd := text[~text.str.fullmatch(f"{_POSITIVE[axis]}|{_NEGATIVE[axis]}", na=True)]):
        raise InputError(
            f"Column {text.name!r} holds {odd.iloc[0][:60]!r}, which does not show the hemisphere. "
            "Write N or S, and E or W."
        )
    return np.asarray(text.str.fullmatch(_NEGATIVE[axis], na=False))
