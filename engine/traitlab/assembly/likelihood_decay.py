"""exp(−x) and 1 − exp(−x) as plain arithmetic, because a loop that calls `math.exp` does not vectorise.

Both take a short series at x / 64 and double the argument six times. For x from 0 to 46 the absolute
error is below 1e-13; beyond that they return their value at 46.
"""

from traitlab.compilation import vector_kernel


@vector_kernel
def _small_rise(x: float) -> float:
    y = min(x, 46.0) * (1 / 64)
    tail = 1 / 24 - y * (1 / 120 - y * (1 / 720 - y * (1 / 5040 - y * (1 / 40320))))
    return y * (1 - y * (1 / 2 - y * (1 / 6 - y * tail)))


@vector_kernel
def decay(x: float) -> float:
    """exp(−x)."""
    value = 1 - _small_rise(x)
    for _ in range(6):
        value *= value
    return value


@vector_kernel
def rise(x: float) -> float:
    """1 − exp(−x), to full relative precision for tiny x."""
    value = _small_rise(x)
    for _ in range(6):
        value *= 2 - value
    return value
