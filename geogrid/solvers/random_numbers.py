"""A linear congruential generator for kernels. Each search has its own, for any thread order."""

import numpy as np
from numpy.typing import NDArray

from geogrid.base.arrays import inner_kernel


def random_state(seed: int) -> NDArray[np.uint64]:
    """A new generator."""
    return np.array([seed + 1], np.uint64) * np.uint64(0x9E3779B97F4A7C15)


@inner_kernel
def random_bits(random: NDArray[np.uint64], n: int) -> int:
    """The next random integer below ``2**n``."""
    random[0] = random[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int(random[0] >> np.uint64(64 - n))


@inner_kernel
def uniform(random: NDArray[np.uint64]) -> float:
    """The next random number between 0 and 1, and never either."""
    return (random_bits(random, 31) + 0.5) / 2**31
