"""How much memory a run can still get, so that a job that needs more is refused at once."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from geogrid.base.errors import InputError

# Less than this is not worth the time of a check, in a folder of small files.
_SMALL = 2**20


def free_memory() -> float:
    """The bytes that are free, within the limits of the process and its container."""
    process, free = psutil.Process(), psutil.virtual_memory().available
    # ulimit counts even pages that are never written.
    for limit, used in (("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")):
        if hasattr(psutil, limit) and (most := process.rlimit(getattr(psutil, limit))[0]) >= 0:
            free = min(free, most - getattr(process.memory_info(), used))
    with suppress(OSError, ValueError):
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_bytes()))
    return float(free)


def require_memory(needed: float, what: str, advice: str) -> None:
    """Refuse work that needs more bytes than are free."""
    if needed > _SMALL and needed > (free := free_memory()):
        sizes = f"it needs about {needed / 2**30:,.1f} GiB, and {free / 2**30:,.1f} GiB is free"
        raise InputError(f"{what} is too large for memory: {sizes}.", advice)


@contextmanager
def collection_paused() -> Iterator[None]:
    """Python would search millions of new objects for cycles, and double its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
