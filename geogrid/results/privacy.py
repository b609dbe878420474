"""Who made each row of a result, and leaving out the rows that show too few people."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, Mask, Shapes, sums
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.base.units import amount_text, count_text
from geogrid.dataset.inputs import PreparedInput
from geogrid.points import Points, person_key
from geogrid.polygons.locate import Locator
from geogrid.traces.tracks import persons

# A row shows a few people if they made more than this share of it, whoever else passed by.
_DOMINANT = 0.95
# Facts that give the position of a group of rows, however few people made them.
_REVEALING = ("projection", "projections", "cell_sizes")


class Shares(NamedTuple):
    """The amount that each person has in each row of a result."""

    row: Ints
    person: Ints
    amount: Floats

    @classmethod
    def of(cls, row: Ints, person: Ints, amount: Floats) -> "Shares":
        """Add up amounts. Those of row -1 or person -1 are left out."""
        counts, n = (row >= 0) & (person >= 0), person.max(initial=0) + 1
        pair, pairs = pd.factorize((row * n + person)[counts])
        total = sums(pair, amount[counts], len(pairs))
        return cls(pairs[total > 0] // n, pairs[total > 0] % n, total[total > 0])

    def n_people(self, n_rows: int) -> Ints:
        """The people in each row."""
        return np.bincount(self.row, minlength=n_rows)

    def hide(self, least: int, totals: Floats) -> Mask:
        """Which rows hide their people: no group of fewer than ``least`` dominates the total.

        What is in a total but in nobody's share could be one of those people's.
        """
        order = np.lexsort((-self.amount, self.row))
        row = self.row[order]
        is_minor = np.arange(len(row)) - np.searchsorted(row, row) >= least - 1
        rest = sums(row, self.amount[order] * is_minor, len(totals))
        return np.asarray((rest > 0) & (rest >= (1 - _DOMINANT - 1e-12) * totals))

    def hide_nested(self, least: int, totals: Floats, parent: Ints, shown: Mask) -> Mask:
        """Which of the ``shown`` rows still hide their people, less the rows shown within them.

        Anyone can do that subtraction. ``parent`` is the row around each row, or -1.
        """
        _, level = tree_of(parent, np.ones(len(parent), bool))
        for one in reversed(range(level.max(initial=0))):
            holder, _ = tree_of(parent, shown | (level == one))
            holder[~shown | (level[holder] != one)] = -1
            row = np.append(self.row, holder[self.row])
            amount = np.append(self.amount, -self.amount)
            rest = totals - sums(holder, totals, len(totals))
            hides = Shares.of(row, np.tile(self.person, 2), amount).hide(least, rest)
            shown = shown & (hides | (rest <= 1e-9 * totals))
        return shown


def tree_of(parent: Ints, kept: Mask) -> tuple[Ints, Ints]:
    """Each row's parent and level in the tree of those that are kept."""
    holder, level, above = np.full(len(parent), -1), np.zeros(len(parent), np.int64), parent
    while (above >= 0).any():
        counts = (above >= 0) & kept[above]
        holder = np.where(counts & (holder < 0), above, holder)
        level, above = level + counts, np.append(parent, -1)[above]
    return holder, level


def min_people_of(result: pd.DataFrame) -> int:
    """The limit that a result was made with, or 0. Its column outlasts a merge or a file."""
    names = [name for name in ("min_people", "min_people_x", "min_people_y") if name in result]
    limits = [pd.to_numeric(result[name], errors="coerce").max() for name in names]
    return int(np.nanmax([result.attrs.get("geogrid", {}).get("min_people", 0), *limits]))


def shares_in(prepared: PreparedInput, polygons: Shapes, level: Ints, least: int) -> Shares | None:
    """Each person's weight in polygons on some levels; None if the input tells nobody apart."""
    data = prepared.data
    if data.has_areas or "user" not in data.schema.about.columns:
        if least:
            advice = "Name the column that tells people apart, with {columns:user=NAME}."
            raise InputError("needs points with a person's id.", advice, about="min_people")
        return None
    layers = [np.flatnonzero(level == one) for one in range(level.max(initial=0) + 1)]
    steps = (partial(_shares, Locator.of(polygons[rows]), rows) for rows in layers)
    return _merge([data.reduce(step, _merge, "Counting people") for step in steps])[0]


def _shares(locator: Locator, rows: Ints, points: Points) -> tuple[Shares, pd.Index]:
    person, people = persons(points.rows)
    row = np.append(rows, -1)[locator.find(points.x, points.y)[0]]
    return Shares.of(row, person, points.weights), people


def _merge(parts: list[tuple[Shares, pd.Index]]) -> tuple[Shares, pd.Index]:
    """The shares of several chunks, each of which numbers its own list of people."""
    if len(parts) == 1 and parts[0][1].dtype != object:  # Mixed ids may hold both 7 and "7".
        return parts[0]
    number, people = pd.Index([person_key(one) for _, own in parts for one in own]).factorize()
    firsts = np.cumsum([0, *(len(own) for _, own in parts)])
    alike = [own._replace(person=number[own.person + n]) for (own, _), n in zip(parts, firsts)]
    return Shares.of(*map(np.concatenate, zip(*alike))), people


def say_left_out(amounts: Floats, noun: str, unit: str, least: int, summary: Summary) -> None:
    """Count the rows that ``min_people`` left out, and add up their amounts."""
    n, lost = len(amounts), float(amounts.sum())
    summary.say(
        f"Left out {count_text(n, noun)}, with {amount_text(lost)} {unit}, where fewer than"
        f" {count_text(least, 'person')} made over {_DOMINANT:.0%}.",
        min_people=least,
        suppressed=n,
        suppressed_weight=lost,
    )
    for fact in _REVEALING:
        summary.facts.pop(fact, None)
