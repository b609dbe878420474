"""How many people made each polygon of a result, and leaving out those that too few made."""

from functools import partial

import numpy as np
import pandas as pd

from geogrid.base.arrays import Ints, Mask, Shapes
from geogrid.base.errors import InputError, whole_number
from geogrid.base.summary import Summary
from geogrid.base.units import amount_text, count_text
from geogrid.dataset.inputs import PreparedInput
from geogrid.dataset.tracks import persons
from geogrid.points import Points, person_key
from geogrid.polygons.locate import Locator

# Facts that give the position of a group of rows, however few people made them.
_REVEALING = ("projection", "projections", "cell_sizes")


def checked_min_people(min_people: object) -> int:
    """The fewest people that a row must stand for, or 0."""
    return 0 if min_people is None else whole_number(min_people, "min_people", 2**31)


def count_people(prepared: PreparedInput, layers: list[Shapes], least: int) -> Ints | None:
    """The people with weight in each polygon of some layers; None if the input tells none apart."""
    data = prepared.data
    if data.has_areas or "user" not in data.schema.about.columns:
        if least:
            advice = "Name the column that tells people apart, with {columns:user=NAME}."
            raise InputError("needs points with a person's id.", advice, about="min_people")
        return None
    counts = [np.empty(0, np.int64)]
    for polygons in layers:
        pairs = data.reduce(partial(_pairs, Locator.of(polygons)), _merge, "Counting people")
        counts.append(np.bincount(pairs.polygon, minlength=len(polygons)))
    return np.concatenate(counts)


def _pairs(locator: Locator, points: Points) -> pd.DataFrame:
    label, (person, people) = locator.find(points.x, points.y)[0], persons(points.rows)
    counts = (label >= 0) & (person >= 0) & (points.weights > 0)
    polygon, person = np.divmod(pd.unique((label * len(people) + person)[counts]), len(people) or 1)
    keys = np.array([*map(person_key, people)], object)
    return pd.DataFrame({"polygon": polygon, "person": keys[person]})


def _merge(parts: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(parts).drop_duplicates()


def made_by_enough(
    n_people: Ints, least: int, amount: np.ndarray, noun: str, unit: str, summary: Summary
) -> Mask:
    """Which rows enough people made. The summary counts the others, and their amount."""
    kept = n_people >= least
    if least:
        n, lost = int((~kept).sum()), float(amount[~kept].sum())
        summary.say(
            f"Left out {count_text(n, noun)} of fewer than {count_text(least, 'person')}, with"
            f" {amount_text(lost)} {unit}.",
            min_people=least,
            suppressed=n,
            suppressed_weight=lost,
        )
        for fact in _REVEALING:
            summary.facts.pop(fact, None)
    return kept
