"""Sorting inside kernels, several times quicker to run and to compile than numba's own."""

import numpy as np

from traitlab.compilation import kernel


@kernel
def order_of(values: np.ndarray) -> np.ndarray:
    """The positions of ``values`` from the smallest to the largest.

    Values are dealt into equal-width buckets, after which each is close to its place. Shell's sort
    finishes the job, with gaps only as wide as the fullest bucket calls for.
    """
    size = values.size
    low, high = np.inf, -np.inf
    for i in range(size):
        low, high = min(low, values[i]), max(high, values[i])
    buckets = 4 * size
    scale = (buckets - 1) / max(high - low, 1e-300)
    bucket, start = np.empty(size, np.uint32), np.zeros(buckets, np.uint32)
    for i in range(size):
        level = (values[i] - low) * scale
        bucket[i] = int(level) if level > 0 else 0  # not a number, if a value is infinite
        start[bucket[i]] += 1
    fullest = filled = 0
    for b in range(buckets):
        count = int(start[b])
        start[b] = filled
        filled, fullest = filled + count, max(fullest, count)
    order, ranked = np.empty(size, np.int64), np.empty(size)
    for i in range(size):
        place = start[bucket[i]]
        order[place], ranked[place] = i, values[i]
        start[bucket[i]] += 1
    gap = 1
    while 12 * gap < fullest:
        gap = 3 * gap + 1
    while gap > 0:
        for i in range(gap, size):
            value, position, j = ranked[i], order[i], i
            while j >= gap and ranked[j - gap] > value:
                ranked[j], order[j] = ranked[j - gap], order[j - gap]
                j -= gap
            ranked[j], order[j] = value, position
        gap //= 3
    return order


@kernel
def in_order(values: np.ndarray) -> np.ndarray:
    """A sorted copy of ``values``."""
    order, ranked = order_of(values), np.empty(values.size)
    for i in range(values.size):
        ranked[i] = values[order[i]]
    return ranked
