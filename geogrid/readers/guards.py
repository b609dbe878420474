"""A refusal, before reading, of what will not fit in memory."""

import psutil

from geogrid.base.errors import InputError

ADVICE = "Save it as Parquet or CSV and add --dask, or pass a Dask DataFrame, to work in parts."


def require_memory(needed: float) -> None:
    """Refuse an input that needs more bytes than are free."""
    free = psutil.virtual_memory().available
    if needed > free:
        raise InputError(
            f"The input is too large for memory: it needs about {needed / 2**30:,.1f} GiB, and "
            f"{free / 2**30:,.1f} GiB is free. {ADVICE}"
        )
