import subprocess
import sys

CALLER = """
from geogrid.base.arrays import kernel
from own.inner import step

@kernel
def outer(x):
    return step(x)
"""
INNER = "from geogrid.base.arrays import kernel\n@kernel\ndef step(x):\n    return x + {}\n"
PROGRAM = "from own.outer import outer; print(outer(1), len(outer.stats.cache_hits))"


def test_a_kernel_is_cached_until_one_that_it_calls_changes(tmp_path):
    (package := tmp_path / "own").mkdir()
    (package / "outer.py").write_text(CALLER, encoding="utf-8")
    printed = []
    for step in (1, 1, 20):
        (package / "inner.py").write_text(INNER.format(step), encoding="utf-8")
        words = [sys.executable, "-c", PROGRAM]
        printed.append(subprocess.check_output(words, cwd=tmp_path, text=True).split())
    assert printed == [["2", "0"], ["2", "1"], ["21", "0"]]
