"""NUMBA_DISABLE_JIT=1 runs the kernels as plain Python, so that they can be debugged."""

import os
import subprocess
import sys

import pandas as pd
import shapely

from tests.base.tiny_jobs import run_jobs
from tests.checks import ROOT


def test_every_job_gives_the_same_as_when_compiled(tmp_path):
    command = [sys.executable, "-W", "error::RuntimeWarning", "-m", "tests.base.tiny_jobs"]
    variables = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run([*command, tmp_path / "results"], cwd=ROOT, env=variables, check=True)
    interpreted = pd.read_pickle(tmp_path / "results")
    for name, compiled in run_jobs().items():
        both = compiled, interpreted[name]
        assert len(compiled) > 0, name
        # numpy and machine code may round powers and sines differently.
        tables = (result.drop(columns="geometry") for result in both)
        pd.testing.assert_frame_equal(*tables, rtol=1e-9, obj=name)
        assert shapely.equals_exact(*(result.geometry.array for result in both), 1e-7).all(), name
