"""The first steps of every analysis: open the input, weigh it, and find its extent."""

import copy
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np

from geogrid import readers
from geogrid.base import progress
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.dataset.chunks import Dataset
from geogrid.dataset.weights import apply_weights
from geogrid.earth.projection import Extent, Projection
from geogrid.grid import round_for_exact_sums
from geogrid.options.habits import StayRule
from geogrid.options.shared import InputOptions, WeightedOptions
from geogrid.points import Points
from geogrid.readers.options import Reading, TimesWanted
from geogrid.traces.dwell import Timing
from geogrid.traces.stops import USUAL_RULE
from geogrid.traces.window import Window


@runtime_checkable
class DaskFrame(Protocol):
    """A Dask DataFrame or a dask-geopandas frame, which is recognised without importing Dask."""

    def to_delayed(self) -> Any: ...
    def map_partitions(self, step: Any, *, meta: Any) -> Any: ...


class Input:
    """A source and how to read it. The first job to use it opens it, and it then stays open.

    So a job checks its options before anything is read, and the caller can go on to label or
    draw the very rows and weights that the job used. Each job has a summary of its own.
    """

    def __init__(self, source: "Source", options: Mapping[str, Any], *, dask: bool = False) -> None:
        self.source, self.options, self.dask = source, options, dask
        self.window = Window.of(options)
        self.data: Dataset | None = None
        self.prepared: PreparedInput | None = None
        self._as_read: Dataset | None = None

    @classmethod
    def of(cls, source: "Source", options: Mapping[str, Any]) -> "Input":
        """Any source as an input."""
        return source if isinstance(source, Input) else cls(source, options)

    def open(self, **reading: Any) -> Dataset:
        """The dataset as the first job left it, with that job's weights and summary."""
        return self.data or self.for_job(**reading)

    def for_job(self, *, times: TimesWanted = False, **reading: Any) -> Dataset:
        """The dataset as it was read, with a new summary. The keywords are those of `Reading`."""
        if self._as_read is None:
            self._as_read = self._read(Reading.of(self.options, times=times, **reading))
        data = _with_own_summary(self._as_read)
        data.summary.facts |= {"window": self.window.text} if self.window.text else {}
        self.data = self.data or data
        return data

    def _read(self, reading: Reading) -> Dataset:
        if self.dask or isinstance(self.source, DaskFrame):
            from geogrid.dataset.partitions import Partitioned

            return Partitioned.open(self.source, reading)
        progress.report("Reading")
        summary = Summary()
        return Dataset(readers.read(self.source, reading, summary), summary)


def _with_own_summary(data: Dataset) -> Dataset:
    own = copy.copy(data)
    own.summary = copy.deepcopy(data.summary)
    return own


Source: TypeAlias = readers.Source | DaskFrame | Input


class PreparedInput(NamedTuple):
    """An input with its weights, where it lies, and its total weight. A trace has a timing."""

    data: Dataset
    extent: Extent
    total: float
    timing: Timing | None
    window: Window

    @property
    def projection(self) -> Projection:
        """The one plane that planning works in."""
        return self.extent.projection()

    @property
    def unit(self) -> str:
        """What the weights count, as the summary says it."""
        return "hours" if self.timing else "points" if self.data.schema.weight is None else "weight"


def prepare_input(
    source: Source, options: WeightedOptions, *, as_people: bool = False, timed: bool = False
) -> PreparedInput:
    """Open and weigh an input. Its weights are rounded so that they add up alike in any order.

    A ``timed`` job reports on the times of any input that has clear ones.
    """
    given = Input.of(source, options.given(InputOptions))
    weight = None if str(options.weight).lower() == "none" else options.weight
    if given.prepared:
        return given.prepared._replace(data=_with_own_summary(given.prepared.data))
    needs_times = bool(given.window.text) or weight == "hours"
    wanted: TimesWanted = "of a trace" if weight == "auto" else timed and "if clear"
    data = given.for_job(times=needs_times or wanted, weight=weight)
    if given.window.timezone and data.schema.about.zoned is False:
        advice = "Name their own zone too, as in {input_timezone:UTC}."
        raise InputError("cannot convert times that have no zone.", advice, about="timezone")
    rule = options if isinstance(options, StayRule) else USUAL_RULE
    data, timing = apply_weights(data, weight, given.window, rule, as_people=as_people)
    has_rhythm = timed and "time" in data.schema.about.columns and not data.has_areas
    if not (has_rhythm or (timing and as_people)):  # Peaks and rhythms are in local hours.
        given.window.refuse_lone_timezone()
    extent, total = data.add_up(_measure, _merge, "Measuring the extent")
    if total == 0 and timing and given.window.text:
        raise InputError(f"None of the trace lies in {given.window.text}.")
    if total == 0:
        raise InputError("Every row has a weight of zero.", "Give {weight:none} to count rows.")
    given.data = data.map(partial(_round_weights, total))
    prepared = PreparedInput(given.data, extent, float(f"{total:.12g}"), timing, given.window)
    given.prepared = prepared._replace(data=_with_own_summary(given.data))
    return prepared


def _measure(points: Points) -> tuple[Extent, float]:
    return Extent.of(*points.lonlat), len(points) if points.weight is None else points.weight.sum()


def _merge(parts: list[tuple[Extent, float]]) -> tuple[Extent, float]:
    extents, totals = zip(*parts)
    return Extent.merge(list(extents)), float(np.sum(totals))


def _round_weights(total: float, points: Points) -> Points:
    if points.weight is None:
        return points
    return points.changed(weight=round_for_exact_sums(points.weight, total))
