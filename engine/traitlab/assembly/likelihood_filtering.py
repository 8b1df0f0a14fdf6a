"""The likelihood of environmental filtering, on a trait standardised over the pool.

Species enter with weights w = exp(−(z − optimum)²/τ), so the chance of the set S is Wallenius'

    P(S) = ∫ exp(−s) Π_{j in S} (1 − exp(−s·w_j/D)) ds,    D = Σ_{j not in S} w_j.

P(S) is log-concave in (optimum/τ, 1/τ), so every integrand here has a single peak for the quadrature to
find, however narrow. ``prior`` is the range of log τ and the power of τ in its density on that scale.
"""

import math
from typing import Any

import numpy as np

from traitlab.assembly.likelihood_decay import decay, rise
from traitlab.assembly.likelihood_grid import (
    MOST_NODES,
    across,
    add_node,
    around,
    fine_curve,
    integrate,
    next_node,
)
from traitlab.compilation import kernel, vector_kernel

_TOLERANCE = 0.002
_FINEST = 1e-11
_OPTIMA = (-1e3, 1e3)
_NONE: Any = np.int64(0)
"""Starts a count. With a literal 0, numba would compile each kernel that takes the count twice."""
_CERTAIN = 16.0
"""A resident whose log(w/D) is above this has entered by any time s that matters."""
_LAPLACE_FROM = 16.0
"""From this s at the peak, Laplace's method with its first correction errs by less than 1e-3."""
_BLOCK = 1024
"""So many factors between 1 − 1/e and 1 can be multiplied without underflow."""


@vector_kernel
def _entered(log_ratio: np.ndarray, ratio: np.ndarray, count: int, log_s: float) -> float:
    """The log of the integrand over log s."""
    s = math.exp(log_s)
    total = log_s - s
    for start in range(0, count, _BLOCK):
        product = 1.0
        for j in range(np.uint64(start), np.uint64(min(start + _BLOCK, count))):
            x = s * ratio[j]
            product *= rise(x) / min(x, 1.0)
            total += min(log_ratio[j] + log_s, 0.0)
        total += math.log(product)
    return total


@vector_kernel
def _derivatives(ratio: np.ndarray, count: int, s: float) -> tuple[float, float, float, float]:
    """The first four derivatives of `_entered` by log s."""
    first = second = third = fourth = 0.0
    for j in range(count):
        x = min(s * ratio[j], 40.0)
        d1 = x / rise(x) - x
        rest = 1 - d1 - x
        d2 = d1 * rest
        d3 = d2 * rest - d1 * (d2 + x)
        first += d1
        second += d2
        third += d3
        fourth += d3 * rest - 2 * d2 * (d2 + x) - d1 * (d3 + x)
    return 1 - s + first, second - s, third - s, fourth - s


@kernel
def _wallenius(log_ratio: np.ndarray, ratio: np.ndarray, count: int, log_s: float) -> tuple[float, float]:
    """log P(S) from the residents' w/D, and the peak in log s, for which ``log_s`` is a guess."""
    low, high = 0.0, math.log(count + 1.0)
    log_s = min(log_s, high)
    for _ in range(60):
        s = math.exp(log_s)
        first, second, third, fourth = _derivatives(ratio, count, s)
        if first * first < -0.01 * second:
            break
        low, high = (log_s, high) if first > 0 else (low, log_s)
        # Newton's step on log(first + s) = log s. Going only part of the way across the bracket
        # keeps it from bouncing between the two ends.
        step = (math.log(first + s) - log_s) / (1 - (second + s) / (first + s))
        log_s += math.copysign(min(abs(step), 0.7 * (high - low)), first)
    peak = _entered(log_ratio, ratio, count, log_s)
    if s >= _LAPLACE_FROM:
        shift = -first / second
        curvature = -second - third * shift
        correction = fourth / (8 * curvature**2) + 5 * third**2 / (24 * curvature**3)
        return peak + first * shift / 2 + math.log(2 * math.pi / curvature) / 2 + correction, log_s
    step, total = 0.8 / math.sqrt(0.5 - second), 1.0
    for direction in (-step, step):
        for k in range(1, 200):
            height = math.exp(_entered(log_ratio, ratio, count, log_s + k * direction) - peak)
            total += height
            if height < 5e-4:
                break
    return peak + math.log(total * step), log_s


@vector_kernel
def log_filtering(
    residents: np.ndarray, absent: np.ndarray, optimum: float, log_tau: float, work: np.ndarray
) -> float:
    """log P(S | optimum, τ). ``absent`` is ascending; ``work`` comes from `workspace`."""
    sharpness = math.exp(-min(max(log_tau, -36.0), 36.0))
    low, high = 0, absent.size - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if absent[middle] < optimum else (low, middle)
    closest = min((absent[low] - optimum) ** 2, (absent[high] - optimum) ** 2)
    outside = 0.0
    for j in range(absent.size):
        outside += decay(max((absent[j] - optimum) ** 2 - closest, 0.0) * sharpness)
    log_outside, log_ratio, ratio = math.log(outside), work[0], work[1]
    count = _NONE
    for j in range(residents.size):
        log_ratio[count] = (closest - (residents[j] - optimum) ** 2) * sharpness - log_outside
        count += log_ratio[count] < _CERTAIN
    for j in range(count):
        ratio[j] = math.exp(_CERTAIN) * decay(_CERTAIN - log_ratio[j])
    value, work[2, 0] = _wallenius(log_ratio, ratio, count, work[2, 0])
    return value


@kernel
def workspace(residents: np.ndarray) -> np.ndarray:
    """Room for the residents' weights, and for the last peak in log s, from which the next search starts."""
    return np.zeros((3, residents.size))


@kernel
def _over_optimum(
    residents: np.ndarray,
    absent: np.ndarray,
    log_tau: float,
    centre: float,
    spread: float,
    work: np.ndarray,
    curve: np.ndarray,
) -> int:
    """Fill ``curve`` with likelihood × prior of the optimum at one τ, starting from a guess at its peak."""
    start = around(centre, min(spread, 1.0))
    count = _NONE
    while True:
        optimum = next_node(curve, count, start, _OPTIMA, _TOLERANCE, _FINEST)
        if math.isnan(optimum):
            break
        log_prior = -(optimum * optimum + math.log(2 * math.pi)) / 2
        height = log_filtering(residents, absent, optimum, log_tau, work) + log_prior
        count = add_node(curve, count, optimum, height)
    return count


@kernel
def filtering_tau(
    residents: np.ndarray, absent: np.ndarray, prior: tuple[float, float, float]
) -> tuple[np.ndarray, int, float, float]:
    """The curve of likelihood × prior over log τ, and the mean and sd of the optimum at its highest node."""
    low, high, power = prior
    work, curve, inner = workspace(residents), np.empty((2, MOST_NODES)), np.empty((2, MOST_NODES))
    # Each τ tried so far, with the mean and sd of the optimum there; the nearest guides the next search.
    tried = np.empty((MOST_NODES + 1, 3))
    tried[0, 0], tried[0, 1], tried[0, 2] = math.inf, residents[residents.size // 2], 0.1
    count, best, top = _NONE, 0, -math.inf
    while True:
        log_tau = next_node(curve, count, across(low, high), (low, high), _TOLERANCE, _FINEST)
        if math.isnan(log_tau):
            break
        near = 0
        for i in range(1, count + 1):
            if abs(tried[i, 0] - log_tau) < 0.99 * abs(tried[near, 0] - log_tau):
                near = i
        spread = tried[near, 2] * (math.exp(0.7 * (log_tau - tried[near, 0])) if near else 1.0)
        nodes = _over_optimum(residents, absent, log_tau, tried[near, 1], spread, work, inner)
        height, centre, spread = integrate(inner, nodes)
        height += power * log_tau
        count = add_node(curve, count, log_tau, height)
        tried[count, 0], tried[count, 1], tried[count, 2] = log_tau, centre, spread
        if height > top:
            best, top = count, height
    return curve, count, tried[best, 1], tried[best, 2]


@kernel
def filtering_optimum(
    residents: np.ndarray, absent: np.ndarray, prior: tuple[float, float, float], centre: float, spread: float
) -> tuple[np.ndarray, int]:
    """The curve of likelihood × prior over the optimum, starting from a guess at its peak."""
    low, high, power = prior
    work, curve, inner = workspace(residents), np.empty((2, MOST_NODES)), np.empty((2, MOST_NODES))
    start = around(centre, spread)
    count, taus = _NONE, across(low, high)
    while True:
        optimum = next_node(curve, count, start, _OPTIMA, _TOLERANCE, _FINEST)
        if math.isnan(optimum):
            break
        nodes = _NONE
        while True:
            log_tau = next_node(inner, nodes, taus, (low, high), _TOLERANCE, _FINEST)
            if math.isnan(log_tau):
                break
            height = log_filtering(residents, absent, optimum, log_tau, work) + power * log_tau
            nodes = add_node(inner, nodes, log_tau, height)
        log_prior = -(optimum * optimum + math.log(2 * math.pi)) / 2
        count = add_node(curve, count, optimum, integrate(inner, nodes)[0] + log_prior)
    return curve, count


def optimum_given_tau(
    residents: np.ndarray, absent: np.ndarray, log_tau: float, centre: float, spread: float
) -> tuple[np.ndarray, np.ndarray]:
    """A grid of optima and their relative posterior density at one τ."""
    curve = np.empty((2, MOST_NODES))
    count = _over_optimum(residents, absent, log_tau, centre, spread, workspace(residents), curve)
    return fine_curve(curve, count)
