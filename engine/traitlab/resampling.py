"""The one Monte Carlo driver: how resamples are spread over threads and turned into a p-value."""

from collections.abc import Callable

import numpy as np

from traitlab.parallel import chunks, parallel_map

TIE_TOLERANCE = 1e-7
"""A resample this close to the observed value, relative to its size, counts as a tie."""

_OPERATIONS_PER_TASK = 2e7


def draw_null(statistics: Callable[[int, int], np.ndarray], resamples: int, *, cost: float) -> np.ndarray:
    """Join ``statistics(start, stop)`` over all resamples; resample ``k`` must use random stream ``k``.

    ``cost`` is a rough count of operations per resample, and only sets the size of the tasks.
    """
    pieces = chunks(resamples, max(8, int(_OPERATIONS_PER_TASK / max(cost, 1.0))))
    drawn = parallel_map(lambda piece: statistics(piece.start, piece.stop), pieces, label="Resampling")
    return np.concatenate(list(drawn))


def upper_p_value(observed: float, null: np.ndarray) -> float:
    """(1 + resamples at least as large as the observed) / (1 + resamples). A failed resample counts."""
    smaller = np.count_nonzero(null < observed - TIE_TOLERANCE * abs(observed))
    return (1 + null.size - int(smaller)) / (1 + null.size)
