"""The model that all planning shares."""

import ast
from collections import Counter

import numpy as np
import shapely

from geogrid.model.demand import Demand
from tests.checks import ROOT


def test_each_measure_follows_its_location():
    xy = np.array([[1.0, 1], [11, 1], [2, 2]])
    demand = Demand(xy, np.array([[5.0, 50], [7, 70], [1, 10]]))
    west, east, empty = demand.split(shapely.box([0, 10, 20], 0, [10, 20, 30], 5))
    assert (west.weights.sum(axis=0).tolist(), east.weights.tolist()) == ([6, 60], [[7, 70]])
    assert (demand.total, west.total, empty) == (13, 6, None)


def test_no_class_name_is_used_twice():
    trees = (ast.parse(path.read_text("utf-8")) for path in (ROOT / "geogrid").rglob("*.py"))
    nodes = (node for tree in trees for node in ast.walk(tree))
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert len(names) > 100
    assert [name for name, n in names.items() if n > 1] == []
