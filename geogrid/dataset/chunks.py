"""An opened input: steps are mapped over its chunks, and their results merged.

In memory there is one chunk. `geogrid.dataset.partitions` gives the same methods to Dask frames.
"""

from collections.abc import Callable, Iterator
from typing import Self, TypeVar

from geogrid.base import progress
from geogrid.base.summary import Summary
from geogrid.base.threads import batches, in_threads
from geogrid.points import Points

T = TypeVar("T")


class Dataset:
    """Points in memory, and the summary of the run.

    ``schema`` shows the columns, the CRS and the description. It may hold only some of the rows.
    """

    in_memory = True

    def __init__(self, schema: Points, summary: Summary) -> None:
        self.schema, self.summary = schema, summary
        self.crs, self.has_areas = schema.crs, schema.areas is not None

    @property
    def points(self) -> Points:
        """All the rows of an input that is in memory, as one with areas always is."""
        assert self.in_memory
        return self.schema

    def map(self, step: Callable[[Points], Points]) -> Self:
        """The same input, with a step applied to each chunk."""
        return type(self)(step(self.points), self.summary)

    def reduce(self, step: Callable[[Points], T], merge: Callable[[list[T]], T], doing: str) -> T:
        """Apply a step to each chunk and merge the results, always in the same order."""
        progress.report(doing)
        return step(self.points)

    def add_up(self, step: Callable[[Points], T], merge: Callable[[list[T]], T], doing: str) -> T:
        """As `reduce`, for a step that needs no person's rows together. It runs on all cores."""
        if not self.in_memory or self.has_areas or len(parts := batches(len(self.points))) == 1:
            return self.reduce(step, merge, doing)
        progress.report(doing)
        self.points.lonlat  # noqa: B018  Transformed once, for every pass.
        return merge(in_threads(lambda rows: step(self.points.take(rows)), parts))

    def by_person(self) -> Self:
        """The same input, with all of each person's rows in one chunk."""
        return self

    def chunks(self, step: Callable[[Points], T], doing: str) -> Iterator[T]:
        """Apply a step to one chunk after another, holding few results at a time."""
        progress.report(doing)
        yield step(self.points)
