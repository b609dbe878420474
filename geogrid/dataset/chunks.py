"""An input as the analyses see it: steps are mapped over its chunks, and their results merged.

In memory there is one chunk. `geogrid.dataset.partitions` gives the same methods to Dask frames.
"""

from collections.abc import Callable, Iterator
from typing import Self, TypeVar

from geogrid.base import progress
from geogrid.base.summary import Summary
from geogrid.points import Points

T = TypeVar("T")


class Dataset:
    """Points in memory, and the account of how they were read.

    ``head`` is the first chunk, which shows the columns and the CRS of all.
    """

    in_memory = True

    def __init__(self, head: Points, summary: Summary) -> None:
        self.head, self.summary = head, summary

    def map(self, step: Callable[[Points], Points]) -> Self:
        """The same input, with a step applied to each chunk."""
        return type(self)(step(self.head), self.summary)

    def reduce(self, step: Callable[[Points], T], merge: Callable[[list[T]], T], doing: str) -> T:
        """Apply a step to each chunk and merge the results, in an order that never varies."""
        progress.report(doing)
        return step(self.head)

    def by_person(self) -> Self:
        """The same input, with all of each person's rows in one chunk."""
        return self

    def chunks(self, step: Callable[[Points], T], doing: str) -> Iterator[T]:
        """Apply a step to one chunk after another, holding few results at a time."""
        progress.report(doing)
        yield step(self.head)
