"""No number of the rule is on a knife's edge, and none is idle."""

from functools import cache

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from data.family import family, with_uneven_weights
from geogrid.solvers.density.default import labelled_cells
from geogrid.solvers.density.rule import RULE, Rule

# No number was chosen on these seeds.
SEEDS = range(1000, 1004)
SETS = [(X, label, None) for seed in SEEDS for X, label in family(seed).values()]
SETS += [with_uneven_weights(np.random.default_rng(seed)) for seed in range(1000, 1008)]
NEARBY = {
    "saddle": (0.65, 0.75),
    "sigmas": (1.7, 2.3),
    "chances": (6.0, 11.0),
    "evenness": (2.0, 4.0),
    "narrowest": (0.5, 0.8),
    "widest": (1.6, 2.5),
    "growth": (0.11, 0.17),
    "neighbours": (8, 12),
    "fewest": (4, 7),
    "background": (0.25, 0.35),
    "contrast": (4.0, 6.5),
    "heavy": (60.0, 160.0),
}


@cache
def found(rule):
    labelled = (labelled_cells(np.ascontiguousarray(X), w, None, rule) for X, _, w in SETS)
    return [label[cell] for label, _, cell in labelled]


def agreement(one, other):
    if len(set(one)) == 1:  # The index is 0 for any stray point beside a single cluster.
        return (np.bincount(other + 1).max() / len(other)) ** 2
    return adjusted_rand_score(one, other)


def scores(rule):
    return np.array([agreement(label, own) for (_, label, _), own in zip(SETS, found(rule))])


def test_the_simulated_family_is_found():
    own = scores(RULE)
    assert own.mean() > 0.9
    assert own[-8:].mean() > 0.85


@pytest.mark.parametrize("name", NEARBY)
def test_a_number_is_not_idle(name):
    others = [label for value in NEARBY[name] for label in found(RULE._replace(**{name: value}))]
    assert any((one != other).any() for one, other in zip(2 * found(RULE), others))


def test_there_are_twelve_numbers():
    assert tuple(NEARBY) == Rule._fields and len(NEARBY) == 12


@pytest.mark.parametrize(("name", "value"), [(k, v) for k, pair in NEARBY.items() for v in pair])
def test_a_neighbouring_value_gives_much_the_same(name, value):
    other = RULE._replace(**{name: value})
    assert min(NEARBY[name]) < getattr(RULE, name) < max(NEARBY[name])
    assert np.mean([*map(agreement, found(RULE), found(other))]) > 0.95
    assert abs(scores(other).mean() - scores(RULE).mean()) < 0.025
