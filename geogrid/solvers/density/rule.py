"""Every tuned number of the default NDGC."""

from typing import NamedTuple


class Rule(NamedTuple):
    """What makes a valley, a background and a heavy location.

    A location's spacing is the distance to its second neighbour. The tests move each number both
    ways, and require much the same clusters.
    """

    # A valley's saddle is under this share of the lower peak.
    saddle: float = 0.7
    # Its depth is this many standard deviations of counting noise, where the border is long.
    sigmas: float = 2.0
    # A short border of large clusters could have been in many places, so it must be deeper: by
    # log(1 + chances * area / border ** 2) standard deviations.
    chances: float = 8.0
    # Where points lie more evenly than at random, noise shrinks with this power of irregularity.
    evenness: float = 3.0
    # The cell sizes that suit a cluster, as multiples of its spacing.
    narrowest: float = 0.65
    widest: float = 2.0
    # A cluster of n locations is outlined in cells of its spacing times n ** growth.
    growth: float = 0.14
    # The size of a location's neighbourhood, and of the smallest cluster.
    neighbours: int = 10
    fewest: int = 5
    # The background is this quantile of the density of the ground.
    background: float = 0.3
    # A cluster ends at this multiple of the background, or as many times under its own peak.
    contrast: float = 5.0
    # What is this many times lighter is negligible: ordinary locations beside a heavy one, and a
    # cluster's outskirts beside its peak.
    heavy: float = 100.0

    @property
    def too_few(self) -> int:
        """Fewer locations than this may be a list of places, and not a sample of a density."""
        return self.fewest * self.neighbours


RULE = Rule()
