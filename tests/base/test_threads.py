import os
import subprocess
import sys

import numpy as np
import pytest

from geogrid.base.arrays import bounds, stable_order
from geogrid.base.threads import in_threads

JOBS = """
import hashlib, pandas as pd, geogrid as gg
from data import simulate
lonlat = simulate.city(600_000, seed=1) / [75_900, 111_200] + [20.55, 47.05]
people = pd.DataFrame(lonlat, columns=["lon", "lat"])
for result in (
    gg.make_zones(people, n_zones=40),
    gg.find_regions(people),
    gg.grid_cells(people, cell_size=500),
):
    print(len(result), hashlib.sha256(result.to_wkb(hex=True).to_csv().encode()).hexdigest())
"""


def test_results_are_the_same_on_any_number_of_threads():
    one, three = (
        subprocess.check_output(
            [sys.executable, "-c", JOBS], env=os.environ | {"NUMBA_NUM_THREADS": n}, text=True
        )
        for n in "13"
    )
    assert one.startswith("40 ")
    assert one == three


def test_nested_work_comes_back_in_order():
    found = in_threads(lambda i: in_threads(lambda j: i * j, range(9)), range(50))
    assert (np.array(found) == np.outer(range(50), range(9))).all()


@pytest.mark.parametrize("bad", range(4))
def test_an_error_in_any_thread_is_raised(bad):
    with pytest.raises(ZeroDivisionError):
        in_threads(lambda i: 1 / (i - bad), range(4))


@pytest.mark.parametrize("n", [1, 511, 512, 2_100_001])
def test_sorting_and_bounds_equal_numpy(n):
    X = np.random.default_rng(n).integers(-999, 999, (n, 2))
    assert (stable_order(X[:, 0]) == np.argsort(X[:, 0], kind="stable")).all()
    assert (bounds(X) == [X.min(axis=0), X.max(axis=0)]).all()
