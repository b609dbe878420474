"""Which columns of sites or candidates hold their range, capacity and status, and their values."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Mask
from geogrid.base.errors import InputError
from geogrid.base.messages import Message
from geogrid.base.summary import Summary
from geogrid.base.units import count_text, length_text, list_text, metres
from geogrid.dataset.weights import amounts
from geogrid.readers.table.names import NoSuchColumn, column_named, normalise_name, words

GivenColumns = str | Mapping[str, str] | None

_UNITS = {"km": "kms?|kilomet(er|re)s?", "mi": "mi|miles?", "ft": "ft|feet", "m": "m|met(er|re)s?"}
_OTHER_UNITS = r"nmi?|nautical.*|yds?|yards?|mins?|minutes|deg|degrees|percent"
# Whole names. With any other word, as in price_range, a name means something else.
_PLAIN_NAMES = {
    "range": r"(max|maximum)? ?(coverage|service|cell)? ?(range|radius)( in)? ?"
    rf"({'|'.join(_UNITS.values())})?",
    "capacity": r"(max|maximum|total)? ?capacity( max| people| persons| users)?",
    "status": "status",
}
_WORDS = {"range": {"range", "radius"}, "capacity": {"capacity", "cap"}, "status": {"status"}}
_POSITION = ("lon", "lat", "wkt", "latlon", "lonlat")
_OPEN = {"", "existing", "new", "open", "active", "operational", "in service"}


class SiteColumns(NamedTuple):
    """The columns that the user named, by role. "none" switches a role off.

    Where there are both sites and candidates, a named column need be in only one of them.
    ``unseen`` holds the roles whose column has not been found yet. With ``has_costs``, a range is
    in the unit of a table of costs.
    """

    named: dict[str, str]
    unseen: set[str]
    has_costs: bool

    @classmethod
    def of(
        cls, given: GivenColumns, roles: tuple[str, ...], *, has_costs: bool = False
    ) -> "SiteColumns":
        """Check the option of a job that uses some roles."""
        named = named_roles(given, roles + _POSITION, "site_columns", "capacity=Beds")
        unseen = {role for role in roles if named.get(role, "none").lower() != "none"}
        return cls(named, unseen, has_costs)

    @property
    def position(self) -> dict[str, str]:
        """The columns of the position, as the reading option ``columns`` takes them."""
        return {role: name for role, name in self.named.items() if role in _POSITION}

    def require_all_seen(self) -> None:
        """Refuse a named column that no table has."""
        if missing := [f"{role}={self.named[role]}" for role in sorted(self.unseen)]:
            problem = f"has {list_text(missing)}, but there is no such column."
            raise InputError(problem, about="site_columns")

    def find(self, role: str, rows: pd.DataFrame, what: str, summary: Summary) -> str | None:
        """The column of a role, if the table has one. The summary names others that might be."""
        if (name := self.named.get(role)) is not None:
            try:
                found = column_named(name, rows.columns, "site_columns")
            except NoSuchColumn:
                return None
            self.unseen.discard(role)
            return None if name.lower() == "none" else found
        plain = [name for name in rows if re.fullmatch(_PLAIN_NAMES[role], _spelled_out(name))]
        why = "may mean something else"
        if role == "range" and self.has_costs:
            plain, why = ["cost_range"] * ("cost_range" in rows), "may not be in the costs' unit"
        elif role == "range" and "mcc" in map(normalise_name, rows):
            # OpenCelliD's range is the spread of its samples of a cell: from metres to 1,000 km.
            plain = [name for name in plain if normalise_name(name) != "range"]
            why = "is OpenCelliD's estimate"
        if len(plain) > 1:
            raise InputError(
                f"Several columns could be the {role} of the {what}: {list_text(plain)}.",
                "Choose, as in {site_columns}.",
                site_columns=f"{role}={plain[0]}",
            )
        like = [name for name in rows if _WORDS[role] & set(words(str(name)))]
        if like and not plain and "cost" not in str(like[0]):
            note = f"The {what} have no {role} of their own: the column {like[0]} {why}."
            values = {"site_columns": f"{role}={like[0]}"}
            summary.say(Message(note, "To use it, give {site_columns}.", values=values))
        return plain[0] if plain else None

    def ranges(self, column: pd.Series, what: str, summary: Summary) -> Floats:
        """Each site's own range, or NaN."""
        if not self.has_costs:
            return _ranges_in_metres(column, what, summary)
        summary.say(f"The {what} have their own range, in {column.name}.")
        return amounts_or_nan(column, "range", may_be_blank=True)


def named_roles(
    given: GivenColumns, roles: tuple[str, ...], keyword: str, example: str
) -> dict[str, str]:
    """Read an option that names a column for some roles."""
    if isinstance(given, str):
        pairs = [item.partition("=")[::2] for item in given.split(",")]
    else:
        pairs = list((given or {}).items())
    named = {role.strip().lower(): name.strip() for role, name in pairs}
    if not set(named) <= set(roles) or "" in named.values() or len(named) < len(pairs):
        raise InputError(
            f"takes one column for each role, as in {example}, not {given!r}."
            f" The roles here are {', '.join(roles)}.",
            about=keyword,
        )
    return named


def _spelled_out(name: object) -> str:
    """A name's words, with those in brackets and the signs of units."""
    text = str(name).replace("%", " percent").replace("°", " deg")
    return " ".join(words(re.sub(r"[()\[\]]", " ", text)))


def is_blank(column: pd.Series) -> Mask:
    """Which values are missing, or only spaces."""
    return np.asarray(column.isna() | (column.astype("str").str.strip() == ""))


def is_open(status: pd.Series, summary: Summary) -> Mask:
    """Which sites exist. The stations of an earlier plan include those that it closed."""
    text = status.astype("str").fillna("").str.strip().str.lower()
    if unknown := sorted(set(text) - _OPEN - {"closed"}):
        raise InputError(
            f"The sites' {status.name} has values that do not say whether a site exists:"
            f" {list_text(unknown)}. Write existing or closed, and move any sites that are only"
            " possible to a file of candidates.",
            "If all of them exist, give {site_columns:status=none}.",
        )
    if (closed := np.asarray(text == "closed")).all():
        raise InputError("all have the status closed.", about="sites")
    if closed.any():
        summary.say(f"Left out {count_text(int(closed.sum()), 'site')} whose status is closed.")
    return ~closed


def amounts_or_nan(column: pd.Series, role: str, *, may_be_blank: bool) -> Floats:
    """Amounts, and NaN where there is none."""
    given, found = ~(is_blank(column) & may_be_blank), np.full(len(column), np.nan)
    found[given] = amounts(column[given], role)
    return found


def _ranges_in_metres(column: pd.Series, what: str, summary: Summary) -> Floats:
    """Metres or NaN, from numbers in the unit of the column's name, or from text such as 2km."""
    name = _spelled_out(column.name)
    if re.search(rf" ({_OTHER_UNITS})$", name):
        raise InputError(f"The column {column.name!r} must be in m, km, ft or mi to be a range.")
    named = (unit for unit in _UNITS if re.search(rf"(\b|range|radius)({_UNITS[unit]})\b", name))
    unit = next(named, "m")
    has_unit = np.asarray(column.astype("str").str.contains(r"\d\s*[A-Za-z]+\s*$", na=False))
    plain, found = ~is_blank(column) & ~has_unit, np.full(len(column), np.nan)
    found[plain] = amounts(column[plain], "range") * metres(f"1{unit}", "range")
    try:
        found[has_unit] = [metres(text, "range") for text in column[has_unit]]
        metres(np.nanmax(found, initial=1), "range")
    except InputError as error:
        raise InputError(f"The column {column.name!r} {error.message.text}") from None
    if not np.isnan(found).all():
        span = dict.fromkeys(map(length_text, (np.nanmin(found), np.nanmax(found))))
        summary.say(f"The {what} have their own range, in {column.name}: {' to '.join(span)}.")
    return found
