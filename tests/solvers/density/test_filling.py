"""Filling a quota with patches, beside scipy's labelling and shapely's hulls."""

import numpy as np
import pytest
import shapely
from scipy import ndimage

from geogrid.grid import Grid, Lattice
from geogrid.solvers.density.filling import Quota, convex_hulls, fill

SHAPE = (20, 20)


def patches_with_five(is_taken, events):
    label, _ = ndimage.label(is_taken)
    return is_taken & (np.bincount(label.ravel(), events.ravel())[label] >= 5)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("amount", [30, 77, 150])
def test_fill_matches_lowering_the_level_step_by_step(seed, amount):
    random = np.random.default_rng(seed)
    events, density = random.poisson(0.8, SHAPE).astype(float), random.random(SHAPE)
    ground = Grid(np.argwhere(density > 0), np.column_stack([events.ravel()] * 2))
    levels = (patches_with_five(density >= one, events) for one in np.sort(density, None)[::-1])
    expected = next(taken for taken in levels if taken.sum() >= amount)

    quota = Quota(amount, True, np.array([5.0, 0]))
    reached, within = (
        fill(ground, density.ravel(), 1, quota, may_exceed=may).reshape(SHAPE)
        for may in (True, False)
    )
    assert (reached == expected).all()
    assert within.sum() == amount
    assert (within == patches_with_five(within, events)).all()


def test_hulls_are_convex_and_apart_and_hold_enough():
    X = np.random.default_rng(0).uniform(0, 200, (600, 2))
    hulls = convex_hulls(Grid.of(X, Lattice.square(1), None, None)[0], np.array([5.0, 0]))
    squares = [shapely.union_all(shapely.box(*hull.T, *hull.T + 1)) for hull in hulls]
    assert len(hulls) > 50
    assert len(shapely.get_parts(shapely.union_all(squares))) == len(hulls)
    centres = np.indices((200, 200)).reshape(2, -1)
    for hull, polygon in zip(hulls, squares):
        assert shapely.contains_xy(polygon, *X.T).sum() >= 5
        inside = shapely.intersects_xy(shapely.multipoints(hull).convex_hull, *centres)
        assert inside.sum() == len(hull)
