"""A table of costs, joined by its ids to the people and the sites."""

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.base.units import count_text, list_text
from geogrid.dataset.binning import in_plane
from geogrid.dataset.inputs import PreparedInput
from geogrid.model.cost_file import CostFile, Ids
from geogrid.model.demand import Demand
from geogrid.model.travel import CostTable
from geogrid.polygons.locate import first_holder
from geogrid.readers.plain import named_index_as_columns

# Among this many pairs or more, real costs rise with distance far more surely than this.
_FEWEST_TO_COMPARE, _LEAST_CORRELATION = 200, 0.15


def id_names(id_column: str | None) -> list[str]:
    """The names that the option lists, in lower case: the people's first, and the sites' last."""
    listed = id_column.split(",") if isinstance(id_column, str) else id_column or []
    return [str(name).strip().lower() for name in listed]


def id_column_in(rows: pd.DataFrame, names: list[str]) -> str | None:
    """The first of some names that a table has, or else its id, in any letter case."""
    own = {str(name).strip().lower(): name for name in reversed(rows.columns)}
    return next((own[name] for name in (*names, "id") if name in own), None)


def ids_in(rows: pd.DataFrame, id_column: str | None, what: str = "input's rows") -> pd.Series:
    """The ids of an input or of its sites, which a table of costs refers to."""
    rows, names = named_index_as_columns(rows), id_names(id_column)
    if (name := id_column_in(rows, names if what == "input's rows" else names[::-1])) is None:
        raise InputError(
            f"The costs refer to the {what} by id, but they have no column"
            f" {list_text(names) or 'id'}. There are: {list_text(rows.columns) or 'none'}.",
            "Name it with {id_column}, which may list the input's and then the sites'.",
        )
    return rows[name]


def listed_ids(ids: pd.Series) -> pd.Series:
    """Sites at one position are one, whose id lists theirs. Give each of those, on its index."""
    return ids.astype("str").str.split("; ").explode()


def require_used(id_column: str | None, ids: list[pd.Series]) -> None:
    """Refuse a name that no input has."""
    used = {str(own.name).strip().lower() for own in ids}
    if unused := [name for name in id_names(id_column) if name not in used]:
        raise InputError(f"names {unused[0]!r}, but no input has such a column.", about="id_column")


def require_distinct(ids: pd.Series) -> None:
    """Refuse one id for stations at two positions, since its costs can be true of only one."""
    each = listed_ids(ids.dropna()).reset_index().drop_duplicates()
    if len(twice := each.iloc[:, 1][each.iloc[:, 1].duplicated()]):
        raise InputError(
            f"Stations at different positions have the id {twice.iloc[0]}, so the costs cannot tell"
            " them apart. Give each site and each candidate its own."
        )


def join_costs(
    file: CostFile, people: pd.Series, sites: dict[str, pd.Series], summary: Summary
) -> tuple[Ints, pd.DataFrame]:
    """A key for each of the people's rows; and the table of ``key``, ``site`` and ``cost``.

    ``sites`` has the ids of each kind of site, on an index of their numbers.
    """
    sites = {what: listed_ids(own) for what, own in sites.items()}
    every = pd.concat(sites.values())
    people_ids, site_ids = Ids.of(people), Ids.of(every)
    if _odds(file.reversed(), people_ids, site_ids) > 2 * _odds(file, people_ids, site_ids):
        file = file.reversed()
    key, code = file.origins.among(people_ids), file.destinations.among(site_ids)
    names = file.columns
    theirs = " and the ".join(f"{what}' {own.name}" for what, own in sites.items())
    summary.say(
        f"The costs are {names['cost']}, in {count_text(len(file.cost), 'row')}. Their"
        f" {names['from']} is the input's {people.name}, and their {names['to']} is the {theirs}.",
        costs=names["cost"],
    )
    # A box leaves out rows whose ids are right.
    _say_matched(file.origins, names["from"], people, "input's rows", summary, not summary.filtered)
    for what, own in sites.items():
        _say_matched(file.destinations, names["to"], own, what, summary, False)
    summary.facts["unmatched_ids"] = int((key < 0).sum() + (code < 0).sum())
    for listed, found, role in ((file.origins, key, "from"), (file.destinations, code, "to")):
        if len(unknown := listed.values[found < 0]):
            note = f"Ids in {names[role]} that match nothing ({len(unknown):,})"
            summary.say(f"{note}: {list_text(sorted(unknown), 3)}.")
    ids = {"key": key[file.origins.code], "code": code[file.destinations.code]}
    pairs = pd.DataFrame(ids).assign(cost=file.cost)
    pairs = _one_cost_each(pairs[(pairs.key >= 0) & (pairs.code >= 0)], people_ids, site_ids)
    pairs = pairs.merge(pd.DataFrame({"code": site_ids.code, "site": every.index}))
    if not every.index.is_unique:
        pairs = pairs.groupby(["key", "site"], as_index=False).cost.min()
    return people_ids.code, pairs[["key", "site", "cost"]]


def _odds(file: CostFile, people: Ids, sites: Ids) -> float:
    """The rows whose two ids both match, against the others. It tells which way a table runs."""
    has_person = (file.origins.among(people) >= 0)[file.origins.code]
    n = np.count_nonzero(has_person & (file.destinations.among(sites) >= 0)[file.destinations.code])
    return float((n + 1) / (len(file.cost) - n + 1))


def _say_matched(
    listed: Ids, name: str, own: pd.Series, what: str, summary: Summary, is_whole: bool
) -> None:
    """Refuse ids that mostly match nothing. Unless ``is_whole``, a table may cover more rows."""
    found = listed.among(ids := Ids.of(own))
    n, n_listed = np.count_nonzero(found >= 0), len(listed.values)
    if 2 * n < (n_listed if is_whole else min(n_listed, len(ids.values))) or not n:
        raise InputError(
            f"Only {n:,} of the {n_listed:,} ids in the costs' {name} are in {own.name}, of the"
            f" {what}. The costs have {list_text(sorted(listed.values[found < 0]), 3)}; and the"
            f" {what} have {list_text(sorted(ids.values), 3) or 'none'}.",
            "If the ids are in another column, name it with {id_column}."
            + " If the costs are for more people, keep only this input's." * is_whole,
        )
    if len(lacking := own[~np.isin(ids.code, found[found >= 0])]):
        named = list_text(sorted(lacking.astype("str").fillna("no id")), 3)
        summary.say(f"Not in the costs: {len(lacking):,} of the {what} ({named}).")


def _one_cost_each(pairs: pd.DataFrame, people: Ids, sites: Ids) -> pd.DataFrame:
    pair = np.sort(pairs.key * len(sites.values) + pairs.code)
    if (pair[1:] == pair[:-1]).any():
        pairs = pairs.drop_duplicates()
        if len(twice := pairs[pairs.duplicated(["key", "code"])]):
            ids = people.values[twice.key.iloc[0]], sites.values[twice.code.iloc[0]]
            raise InputError(
                f"has different costs for one pair, from {ids[0]} to {ids[1]}. Keep one row for"
                " each pair, such as the median over departure times.",
                about="costs",
            )
    return pairs.dropna()


def residents(prepared: PreparedInput, demand: Demand) -> pd.DataFrame:
    """The ``row`` of each person in the input, and their ``location`` among the inhabited units."""
    assert demand.units
    points, row = prepared.data.points, np.flatnonzero(prepared.data.points.weights)
    if prepared.data.has_areas:
        unit = demand.units.of_row[row]
    else:
        xy = in_plane(points, prepared.projection)
        unit = first_holder(demand.units.mosaic.polygons, xy[row])
    is_inhabited = np.append(demand.weight > 0, False)
    found = pd.DataFrame({"row": row, "location": (np.cumsum(is_inhabited) - 1)[unit]})
    return found[is_inhabited[unit]]


def by_location(
    by_key: pd.DataFrame, key: Ints, people: pd.DataFrame, summary: Summary
) -> pd.DataFrame:
    """The table of ``location``, ``site`` and ``cost``.

    No border can part the people at one location, so a site serves them only if it reaches all.
    """
    keys = pd.DataFrame({"key": key[people.row], "location": people.location}).drop_duplicates()
    pairs = keys.merge(by_key)
    if keys.location.is_unique:
        return pairs[["location", "site", "cost"]]
    found = pairs.groupby(["location", "site"]).cost.agg(["min", "max", "size"]).reset_index()
    is_for_all = found["size"] == np.bincount(keys.location)[found.location]
    if n := found.location[~is_for_all | (found["min"] < found["max"])].nunique():
        note = f"At {count_text(n, 'position')}, several people have different costs."
        summary.say(f"{note} They stay together, and are planned for by the highest.")
    return found[is_for_all].rename(columns={"max": "cost"})[["location", "site", "cost"]]


def say_if_unrelated(table: CostTable, sites: Floats, summary: Summary) -> None:
    """Ids that are only row numbers match even where they mean other rows. Distances show that."""
    pairs = table.by_location
    if len(pairs) >= _FEWEST_TO_COMPARE and np.ptp(pairs.cost):
        straight = np.hypot(*(table.xy[pairs.location] - sites[pairs.site]).T)
        if np.ptp(straight) and np.corrcoef(straight, pairs.cost)[0, 1] < _LEAST_CORRELATION:
            summary.say("The costs do not rise with distance. Check that the ids are right.")
