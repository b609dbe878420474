"""A user's table of costs, as r5py writes it: two columns of ids, and one of costs in any unit."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, floats, significant
from geogrid.base.errors import InputError
from geogrid.base.units import list_text
from geogrid.model.assignments import plain_ids
from geogrid.model.site_columns import GivenColumns, named_roles
from geogrid.readers import Source
from geogrid.readers.plain import read_plain
from geogrid.readers.table import numbers
from geogrid.readers.table.names import column_named, normalise_name

# As r5py, r5r, QGIS and ArcGIS name them.
_NAMES = {
    "from": "(from|origin|input|source)(id)?",
    "to": "(to|destination|dest|target)(id)?",
    "cost": "traveltime(p50)?|(total)?cost",
}
# The row numbers that pandas and R write, and the key of a GIS layer.
_ROW_NUMBER = re.compile(r"|unnamed0|column1|index|fid|objectid")


class Ids(NamedTuple):
    """A column of ids: its distinct values as text, and which of them each row has, or -1."""

    values: pd.Index
    code: Ints

    @classmethod
    def of(cls, column: pd.Series) -> "Ids":
        """Index a column. Only its distinct values are turned into text, which is quicker."""
        code, values = pd.factorize(column)
        same, text = pd.factorize(pd.Series(values).astype("str").str.strip().replace("", None))
        return cls(text, np.append(same, -1)[code])

    def among(self, others: "Ids") -> Ints:
        """Where each value is in some others, or -1. A spreadsheet may have turned 007 into 7."""
        found, plain = others.values.get_indexer(self.values), plain_ids(others.values)
        if plain.is_unique:
            found = np.where(found < 0, plain.get_indexer(plain_ids(self.values)), found)
        return np.asarray(found, np.int64)


class CostFile(NamedTuple):
    """The rows of a table, and the names of its columns by role. A blank cost is NaN."""

    origins: Ids
    destinations: Ids
    cost: Floats
    columns: dict[str, str]

    @classmethod
    def read(cls, source: Source, columns: GivenColumns) -> "CostFile":
        """Read a file or a frame."""
        named = named_roles(columns, tuple(_NAMES), "cost_columns", "cost=minutes")
        try:
            rows = read_plain(source)
        except InputError as error:
            raise InputError(f"The costs: {error.message.text}") from None
        found = _columns(rows, named)
        origins, destinations = Ids.of(rows[found["from"]]), Ids.of(rows[found["to"]])
        kept = (origins.code >= 0) & (destinations.code >= 0)
        # A text file's header is still among its rows, unless it has none and starts with a pair.
        if not re.fullmatch(r"[\d.,]+", name := str(found["cost"])) and numbers.is_text(rows[name]):
            kept &= np.asarray(rows[name].astype("str").str.strip() != name)
        cost = _costs(rows[found["cost"]][kept])
        if not np.isfinite(cost).any():
            raise InputError("has no pair with a cost.", about="costs")
        origins, destinations = (_only(own, kept) for own in (origins, destinations))
        return cls(origins, destinations, cost, {role: str(found[role]) for role in _NAMES})

    def reversed(self) -> "CostFile":
        """The same table, with its two columns of ids changed over."""
        columns = self.columns | {"from": self.columns["to"], "to": self.columns["from"]}
        return CostFile(self.destinations, self.origins, self.cost, columns)


def _only(ids: Ids, rows: np.ndarray) -> Ids:
    code, used = pd.factorize(ids.code[rows])
    return Ids(ids.values[used], code)


def _columns(rows: pd.DataFrame, named: dict[str, str]) -> dict[str, str]:
    """The column of each role: as the user named it, by its usual name, or as the only one left."""
    found = {role: column_named(name, rows.columns, "cost_columns") for role, name in named.items()}
    free = [name for name in rows if name not in found.values()]
    if len(rows.columns) > len(_NAMES):
        free = [name for name in free if not _ROW_NUMBER.fullmatch(normalise_name(name))]
    for role, pattern in _NAMES.items():
        usual = [name for name in free if re.fullmatch(pattern, normalise_name(name))]
        if role not in found and len(usual) == 1:
            found[role] = free.pop(free.index(usual[0]))
    if len(missing := [role for role in _NAMES if role not in found]) != len(free) and missing:
        raise InputError(
            "The costs need a row for each pair, with a person's id, a site's id and a cost."
            f" Their columns do not tell which are these: {list_text(rows.columns)}.",
            "Name them, as in {cost_columns}.",
            cost_columns=",".join(f"{role}=NAME" for role in missing),
        )
    return found | dict(zip(missing, free))


def _costs(column: pd.Series) -> Floats:
    """Numbers from zero up; NaN where a router found no way, and so left a blank or infinity."""
    if column.dtype.kind == "m":
        raise InputError(f"The costs in {column.name} are durations. Give them as numbers.")
    values = column
    if numbers.is_text(column):
        text = numbers.stripped_text(column).replace(["inf", "Inf", "Infinity"], None)
        has_commas = text.str.contains(",", regex=False).any()
        try:
            values = numbers.counts(text, None if has_commas else ".")
        except InputError as error:
            raise InputError(f"{error.message.text} Save the costs with no separators.") from None
        if len(unread := column[values.isna() & text.notna()]):
            raise InputError(f"The costs in {column.name} include {str(unread.iloc[0])[:60]!r}.")
    cost = floats(pd.Series(values).to_numpy(np.float64, na_value=np.nan))
    if (cost < 0).any():
        raise InputError(
            f"The costs in {column.name} include {np.nanmin(cost):g}, but must be zero or more, and"
            " lower must be better. Leave a pair blank if it is out of reach."
        )
    cost = np.where(np.isfinite(cost), cost, np.nan)
    # In single precision, 9.8 is a little more than a range of 9.8.
    return significant(cost, 7) if column.dtype == np.float32 else cost
