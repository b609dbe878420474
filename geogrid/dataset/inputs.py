"""The first steps of every analysis: open the input, weigh it, and see where on Earth it is."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from pyproj import CRS

from geogrid import readers
from geogrid.base import progress
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.dataset.chunks import Dataset
from geogrid.dataset.weights import apply_weights
from geogrid.earth.projection import Extent
from geogrid.grid import round_for_exact_sums
from geogrid.points import Points
from geogrid.readers import Source
from geogrid.readers.options import Reading, ReadOptions


class PreparedInput(NamedTuple):
    """An input with its weights, where it lies, and its total weight."""

    data: Dataset
    extent: Extent
    total: float


def is_partitioned(source: Source) -> bool:
    """Whether a source is a Dask frame. This can be told with Dask not installed."""
    return hasattr(source, "npartitions")


def open_dataset(
    source: Source,
    options: ReadOptions,
    *,
    times: bool,
    weight: str | None = None,
    fallback_crs: CRS | None = None,
) -> Dataset:
    """Open a path, a frame or a Dask frame. A dataset that is already open passes through."""
    if isinstance(source, Dataset):
        return source
    reading = replace(Reading.of(options, times=times, weight=weight), fallback_crs=fallback_crs)
    if is_partitioned(source):
        from geogrid.dataset.partitions import Partitioned

        return Partitioned.from_frame(source, reading)
    progress.report("Reading")
    summary = Summary()
    return Dataset(readers.read(source, reading, summary), summary)


def survey(
    source: Source, weight: str | None, options: ReadOptions, *, by_time: bool = False
) -> PreparedInput:
    """Open and weigh an input. Its weights are rounded so that they add up alike in any order."""
    if callable(source):  # The command line keeps hold of its input, for the labels and the map.
        return cast(PreparedInput, source())
    data = open_dataset(source, options, times=by_time and weight == "auto", weight=weight)
    data = apply_weights(data, weight, by_time=by_time)
    extent, total = data.reduce(_look, _merge, "Surveying")
    if total == 0:
        raise InputError("Every row has a weight of zero. Give --weight none to count rows.")
    return PreparedInput(data.map(partial(_rounded, total)), extent, float(f"{total:.12g}"))


def _look(points: Points) -> tuple[Extent, float]:
    return Extent.of(*points.lonlat), len(points) if points.weight is None else points.weight.sum()


def _merge(parts: list[tuple[Extent, float]]) -> tuple[Extent, float]:
    extents, totals = zip(*parts)
    return Extent.merge(list(extents)), float(np.sum(totals))


def _rounded(total: float, points: Points) -> Points:
    return (
        points
        if points.weight is None
        else points.weighted(round_for_exact_sums(points.weight, total))
    )
