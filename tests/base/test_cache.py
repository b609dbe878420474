"""Cached kernels are never stale, whatever numba calls its internals."""

import subprocess
import sys

import pandas as pd
import pytest

from tests.checks import ROOT

CALLER = """
from geogrid.base.arrays import kernel
from own.inner import step

@kernel
def outer(x):
    return step(x)
"""
INNER = """
from geogrid.base.arrays import inner_kernel

@inner_kernel
def step(x):
    return x + {}
"""
TAKES_A_CLASS = """
from collections import namedtuple
from geogrid.base.arrays import kernel

{0} = namedtuple("{0}", "a b")

@kernel
def first(pair):
    return pair.a
"""
PROGRAM = """
from geogrid.base.compiler import on_compile
from own.outer import outer

told = []
on_compile(lambda: told.append(True))
print(outer(1), len(outer.stats.cache_hits), any(told))
"""
# Loads numba with some words changed throughout its source, as a new release might change them.
RENAME = r"""
import re, sys
from importlib.machinery import SourceFileLoader

def get_code(self, module, original=SourceFileLoader.get_code):
    if module.split(".")[0] == "numba":
        source, n = re.subn(r"\b({})\b", r"\1_renamed", self.get_source(module))
        if n:
            return compile(source, self.path, "exec")
    return original(self, module)

SourceFileLoader.get_code = get_code
"""


@pytest.fixture
def python(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))

    def run(program, *words):
        command = [sys.executable, "-c", program, *words]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    return run


@pytest.fixture
def call_kernel(tmp_path, python):
    """Print the result, the cache hits and whether compiling was noticed."""
    (package := tmp_path / "own").mkdir()
    (package / "outer.py").write_text(CALLER, encoding="utf-8")

    def call(step, prelude=""):
        (package / "inner.py").write_text(INNER.format(step), encoding="utf-8")
        return python(prelude + PROGRAM)

    return call


def test_a_kernel_is_cached_until_one_that_it_calls_changes(call_kernel):
    assert [call_kernel(step) for step in (1, 1, 20)] == ["2 0 True", "2 1 False", "21 0 True"]


@pytest.mark.parametrize("names", [r"self\._version|numba:compile", "_cache_file|Listener"])
def test_without_the_stamp_nothing_is_cached(call_kernel, names):
    prelude = RENAME.format(names)
    assert [call_kernel(step, prelude) for step in (1, 20)] == ["2 0 False", "21 0 False"]


@pytest.mark.parametrize("names", ["_nrt|no_cfunc_wrapper|forceinline", "cpu_target"])
def test_renamed_options_are_left_out(call_kernel, names):
    assert call_kernel(1, RENAME.format(names)) == "2 0 True"


def test_a_cache_that_names_a_removed_class_is_ignored(tmp_path, python):
    (package := tmp_path / "own").mkdir()
    for name in ("Before", "AfterRenaming"):
        (package / "pairs.py").write_text(TAKES_A_CLASS.format(name), encoding="utf-8")
        assert python(f"from own.pairs import *; print(first({name}(7, 8)))") == "7"


def test_a_job_runs_with_everything_renamed(python, tmp_path):
    (tmp_path / "in.csv").write_text("lon,lat\n25,60\n25,60\n26,61\n", encoding="utf-8")
    program = RENAME.format("_cache|_nrt|no_cfunc_wrapper|forceinline") + (
        "import numba.core; del numba.core.event; sys.modules['numba.core.event'] = None\n"
        "from geogrid.cli import main; main()"
    )
    python(program, "cells", "in.csv", "--cell-size", "1km", "-o", "out.csv")
    assert sorted(pd.read_csv(tmp_path / "out.csv").n_points) == [1, 2]
