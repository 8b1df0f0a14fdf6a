"""The negative-binomial log-likelihood of a table, its derivatives, and the best overdispersion.

Kernels work with φ = 1/θ, so that the Poisson limit is φ = 0. Up to Σ log y!, a count y with mean
μ = exp(η) contributes  y·η − (y + 1/φ)·log(1 + φμ) + Σ_{k<y} log(1 + kφ).  Tables come flattened.
"""

import math

import numpy as np

from traitlab.compilation import vector_kernel

_LOG_2 = math.log(2.0)
_EXP_SERIES = np.array([1 / math.factorial(power) for power in range(12, -1, -1)])
_ATANH_SERIES = np.array([2 / power for power in range(19, 0, -2)])
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_LARGEST_LOG_MEAN = 100.0
_TALLIED = 32
"""Counts up to this are summed through a histogram, and the rest of larger ones by Euler-Maclaurin."""


@vector_kernel
def _exp(x: float) -> float:
    """exp, held within e^±100. A loop that calls the C library's exp or log cannot vectorise."""
    x = min(max(x, -_LARGEST_LOG_MEAN), _LARGEST_LOG_MEAN)
    doublings = np.floor(x * (1.0 / _LOG_2) + 0.5)
    rest = x - doublings * _LOG_2
    total = 0.0
    for k in range(_EXP_SERIES.size):
        total = total * rest + _EXP_SERIES[k]
    return total * np.int64((np.int64(np.int32(doublings)) + 1023) << 52).view(np.float64)


@vector_kernel
def _log1p(x: float) -> float:
    """log(1 + x) for x ≥ 0, as k·log 2 + 2·atanh((1 + x − 2^k) / (1 + x + 2^k))."""
    doublings = (np.float64(1.0 + x).view(np.int64) - _ROOT_HALF_BITS) >> 52
    power = np.int64((doublings + 1023) << 52).view(np.float64)
    ratio = (x if doublings == 0 else 1.0 + x - power) / (1.0 + x + power)
    square = ratio * ratio
    total = 0.0
    for k in range(_ATANH_SERIES.size):
        total = total * square + _ATANH_SERIES[k]
    return total * ratio + np.int32(doublings) * _LOG_2  # type: ignore[return-value]


@vector_kernel
def tally_counts(counts: np.ndarray) -> np.ndarray:
    """All that θ's own terms need: how many counts exceed 0, 1, ..., 31, and then those above 32."""
    tally = np.zeros(_TALLIED + counts.size + 1)
    histogram = np.zeros(_TALLIED + 1, np.int64)
    end = _TALLIED
    for cell in range(counts.size):
        histogram[int(min(counts[cell], _TALLIED))] += 1
        tally[end] = counts[cell]
        end += counts[cell] > _TALLIED
    above = 0
    for k in range(_TALLIED, 0, -1):
        above += histogram[k]
        tally[k - 1] = above
    return tally[:end]


@vector_kernel
def set_means(counts: np.ndarray, log_means: np.ndarray, means: np.ndarray) -> float:
    """Fill in ``means``, and return Σ y·η."""
    total = 0.0
    for cell in range(counts.size):
        means[cell] = _exp(log_means[cell])
        total += counts[cell] * min(log_means[cell], _LARGEST_LOG_MEAN)
    return total


@vector_kernel
def set_scores(
    counts: np.ndarray, means: np.ndarray, phi: float, scores: np.ndarray, weights: np.ndarray
) -> None:
    """Fill in each cell's first derivative in η, and minus its second.

    Far from the count the second derivative vanishes. A floor under it keeps Newton's steps finite.
    """
    for cell in range(counts.size):
        shrink = 1.0 / (1.0 + phi * means[cell])
        score = scores[cell] = (counts[cell] - means[cell]) * shrink
        weights[cell] = max(means[cell] * (1.0 + phi * counts[cell]) * shrink * shrink, 0.005 * abs(score))


@vector_kernel
def _stirling(count: float, phi: float) -> tuple[float, float, float]:
    """Σ_{k<count} log(1 + kφ) up to a term free of the count, and two derivatives in log φ."""
    z = count * phi
    log, shrink = _log1p(z), 1.0 / (1.0 + z)
    s, scaled = phi * shrink, log * (1.0 / phi)
    value = scaled - count + (count - 0.5) * log + s * (1 / 12 - s * s * (1 / 360))
    slope = count - scaled + shrink * (s * (1 / 12 - s * s * (1 / 120)) - 0.5 * z)
    return value, slope, scaled - shrink * (count + shrink * (0.5 * z - s * (1.0 - z) * (1 / 12)))


@vector_kernel
def dispersion_terms(
    counts: np.ndarray, means: np.ndarray, tally: np.ndarray, phi: float
) -> tuple[float, float, float]:
    """The log-likelihood less Σ y·η, and its two derivatives in log φ (at φ = 0, in φ itself)."""
    value = slope = curve = 0.0
    if phi == 0.0:
        for cell in range(counts.size):
            y, mu = counts[cell], means[cell]
            value -= mu
            slope += 0.5 * ((y - mu) * (y - mu) - y)
            curve -= 0.5 * mu * mu
        return value, slope, curve
    theta = 1.0 / phi
    for cell in range(counts.size):
        size, z = counts[cell] + theta, phi * means[cell]
        log, shrink = _log1p(z), 1.0 / (1.0 + z)
        value -= size * log
        slope += theta * log - size * z * shrink
        curve += z * shrink * (2.0 * theta - size * shrink) - theta * log
    for k in range(_TALLIED):
        z = k * phi
        shrink = 1.0 / (1.0 + z)
        value += tally[k] * _log1p(z)
        slope += tally[k] * z * shrink
        curve += tally[k] * z * shrink * shrink
    start = _stirling(float(_TALLIED), phi)
    large = tally[_TALLIED:]
    for k in range(large.size):
        end = _stirling(large[k], phi)
        value += end[0] - start[0]
        slope += end[1] - start[1]
        curve += end[2] - start[2]
    return value, slope, curve


@vector_kernel
def best_dispersion(
    counts: np.ndarray, means: np.ndarray, tally: np.ndarray, phi: float, tolerance: float
) -> tuple[float, float]:
    """Climb from ``phi`` until less than ``tolerance`` is left to gain; infinite leaves φ as it is.

    Returns φ and the log-likelihood there, less Σ y·η. The climb is Newton's in log φ, within a bracket.
    """
    low, high = 0.0, np.inf
    steps = 0
    while True:
        value, slope, curve = dispersion_terms(counts, means, tally, phi)
        steps += 1
        if tolerance == np.inf or steps == 60 or not slope * slope > -2.0 * tolerance * curve:
            return phi, value
        if phi == 0.0:
            if slope <= 0.0:
                return phi, value
            low, high, phi = 1e-300, np.inf, min(-slope / curve, 1.0)
            continue
        if slope > 0.0:
            low = phi
        else:
            high = phi
        if slope < 0.0 and low == 0.0 and -slope < 0.05 and curve > 1.2 * slope and curve < 0.8 * slope:
            phi = 0.0  # The log-likelihood is falling in a straight line from the Poisson limit.
            continue
        phi *= math.exp(slope / max(-curve, 0.5 * abs(slope)))
        if not low < phi < high:
            phi = math.sqrt(low * high)
