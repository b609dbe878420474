"""The decorators that compile loops, and every use of numba beyond its public interface.

Each such use is guarded: if numba renames it, geogrid gets slower and gives the same results.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a function on first use, and keep the machine code wherever numba can write."""
    options: dict[str, Any] = _options() | {"nogil": True}
    uncached: Any = numba.njit(**options)(function)
    if uncached is function:
        # NUMBA_DISABLE_JIT is set. Machine code overflows and divides by zero without a warning.
        return np.errstate(all="ignore")(function)
    # There may be no folder to write to, no source to read, or no version where it is expected.
    with suppress(RuntimeError, OSError, AttributeError):
        cached: Any = numba.njit(cache=True, **options)(function)
        # numba's stamp covers only the function's own file, though imported code is compiled in.
        # Ours joins the version, which numba compares before it unpickles classes that may be gone.
        index = cached._cache._cache_file
        index._version = index._version, _digest(function.__module__)
        return cast(F, cached)
    return cast(F, uncached)


def inner_kernel(function: F) -> F:
    """Compile a function that only kernels call, and that makes no array.

    It needs no entry from Python and no counting of references, so it compiles and runs faster.
    """
    return register_jitable(**_options(_nrt=False, forceinline=True))(function)


def on_compile(notify: Callable[[], None]) -> None:
    """Call a function whenever numba starts to compile, if it still reports that."""
    with suppress(ImportError, AttributeError, TypeError, ValueError):
        from numba.core import event

        class Watcher(event.Listener):
            def on_start(self, _: object) -> None:
                notify()

            def on_end(self, _: object) -> None:
                pass

        event.register("numba:compile", Watcher())


def _options(**for_speed: bool) -> dict[str, Any]:
    """Leave out the options that numba does not know: it would refuse them in the first call."""
    options: dict[str, Any] = {"error_model": "numpy"}
    with suppress(ImportError, AttributeError):
        from numba.core.registry import cpu_target

        wanted = for_speed | {"no_cfunc_wrapper": True}
        options |= {name: on for name, on in wanted.items() if hasattr(cpu_target.options, name)}
    return options


@cache
def _digest(module: str) -> bytes:
    """A hash of a module's source, and of all that it imports from its own package."""
    found, queue = {module: _source(module)}, [module]
    for name in queue:
        for other in re.findall(rf"(?m)^from ({module.split('.')[0]}[\w.]*) import", found[name]):
            if other not in found:
                found[other] = _source(other)
                queue.append(other)
    return sha256("".join(found.values()).encode()).digest()


@cache
def _source(module: str) -> str:
    spec = find_spec(module)
    return Path(spec.origin).read_text(encoding="utf-8") if spec and spec.origin else ""
