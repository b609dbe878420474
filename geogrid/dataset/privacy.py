"""Who made each row of a result, and leaving out the rows that show too few people."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, Mask, Shapes, sums
from geogrid.base.errors import InputError, whole_number
from geogrid.base.summary import Summary
from geogrid.base.units import amount_text, count_text
from geogrid.dataset.inputs import PreparedInput
from geogrid.dataset.tracks import persons
from geogrid.points import Points, person_key
from geogrid.polygons.locate import Locator

# A row shows a few people if they made more than this share of it, whoever else passed by.
_DOMINANT = 0.95
# Facts that give the position of a group of rows, however few people made them.
_REVEALING = ("projection", "projections", "cell_sizes")


def checked_min_people(min_people: object) -> int:
    """The fewest people that a row must stand for, or 0."""
    return 0 if min_people is None else whole_number(min_people, "min_people", 2**31)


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
        if not least:
            return np.ones(len(totals), bool)
        order = np.lexsort((-self.amount, self.row))
        row = self.row[order]
        is_minor = np.arange(len(row)) - np.searchsorted(row, row) >= least - 1
        rest = sums(row, self.amount[order] * is_minor, len(totals))
        return np.asarray((rest > 0) & (rest >= (1 - _DOMINANT - 1e-12) * totals))

    def shown(self, least: int, totals: Floats, noun: str, unit: str, summary: Summary) -> Mask:
        """As `hide`. The summary counts the other rows."""
        kept = self.hide(least, totals)
        if least:
            say_left_out(int(np.sum(~kept)), noun, totals[~kept].sum(), unit, least, summary)
        return kept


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
    found = pd.concat([data.reduce(step, _merge, "Counting people") for step in steps])
    return Shares(found.row.to_numpy(), pd.factorize(found.person)[0], found.amount.to_numpy())


def _shares(locator: Locator, rows: Ints, points: Points) -> pd.DataFrame:
    person, people = persons(points.rows)
    own = Shares.of(locator.find(points.x, points.y)[0], person, points.weights)
    keys = np.array([*map(person_key, people)], object)
    return pd.DataFrame({"row": rows[own.row], "person": keys[own.person], "amount": own.amount})


def _merge(parts: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(parts).groupby(["row", "person"], as_index=False, sort=False).sum()


def say_left_out(n: int, noun: str, lost: float, unit: str, least: int, summary: Summary) -> None:
    """Count the rows that ``min_people`` left out, and their amount."""
    summary.say(
        f"Left out {count_text(n, noun)}, with {amount_text(lost)} {unit}, where fewer than"
        f" {count_text(least, 'person')} made over {_DOMINANT:.0%}.",
        min_people=least,
        suppressed=int(n),
        suppressed_weight=float(lost),
    )
    for fact in _REVEALING:
        summary.facts.pop(fact, None)
