"""Adaptive quadrature of a peaked curve that is known through its logarithm.

A curve is a 2 × `MOST_NODES` array of ascending positions and log heights, with a count of the nodes in
use. The caller asks `next_node` where to look and tells `add_node` what it found, so one quadrature
serves every integrand and can be nested. Between nodes the logarithm is a parabola: a normal curve needs
only a few nodes, and a plateau that ends in a cliff is bisected where it bends.
"""

import math

import numpy as np

from traitlab.compilation import kernel

MOST_NODES = 96
_TAIL_DROP = 8.0
_NEGLIGIBLE_DROP = 14.0
_POINTS_PER_INTERVAL = 24
_GAUSS_NODES, _GAUSS_WEIGHTS = (np.round(values, 12) for values in np.polynomial.legendre.leggauss(6))


@kernel
def add_node(curve: np.ndarray, count: int, position: float, log_height: float) -> int:
    """Insert a node and return the new count."""
    i = count
    while i > 0 and curve[0, i - 1] > position:
        curve[0, i], curve[1, i] = curve[0, i - 1], curve[1, i - 1]
        i -= 1
    curve[0, i], curve[1, i] = position, log_height
    return count + 1


@kernel
def _highest(curve: np.ndarray, count: int) -> float:
    top = -math.inf
    for i in range(count):
        top = max(top, curve[1, i])
    return top


@kernel
def _bulge(curve: np.ndarray, count: int, i: int) -> tuple[float, float]:
    """How far the middle of interval ``i`` lies above its chord, and how uncertain that is."""
    width = curve[0, i + 1] - curve[0, i]
    slope = (curve[1, i + 1] - curve[1, i]) / width
    left = right = 0.0
    if i > 0:
        before = (curve[1, i] - curve[1, i - 1]) / (curve[0, i] - curve[0, i - 1])
        left = (before - slope) / (curve[0, i + 1] - curve[0, i - 1]) * width * width / 4
    if i + 2 < count:
        after = (curve[1, i + 2] - curve[1, i + 1]) / (curve[0, i + 2] - curve[0, i + 1])
        right = (slope - after) / (curve[0, i + 2] - curve[0, i]) * width * width / 4
    if i == 0 or i + 2 == count:
        return left + right, abs(left + right) / 2
    # The mean of what the two neighbours suggest, limited so that a cliff next door cannot raise a peak.
    size = min(abs(left + right) / 2, 2 * min(abs(left), abs(right))) if left * right > 0 else 0.0
    return math.copysign(size, left), abs(left - right) / 2 + size * size / 50


@kernel
def next_node(
    curve: np.ndarray,
    count: int,
    start: tuple[float, float, int],
    bounds: tuple[float, float],
    tolerance: float,
    finest: float,
) -> float:
    """Where to evaluate next, or NaN once the curve is known well enough.

    ``start`` is the first, the last and the number of the evenly spaced nodes to begin with; the curve
    then grows towards ``bounds`` until its tails are low. An interval is halved while it is wider than
    ``finest`` and its share of the area times the doubt about its log height exceeds ``tolerance``.
    """
    first, last, nodes = start
    if first == last:
        return first if count == 0 else math.nan
    if count < nodes:
        return last if count == nodes - 1 else first + (last - first) * count / (nodes - 1)
    if count == MOST_NODES:
        return math.nan
    top, end = _highest(curve, count), count - 1
    if curve[0, 0] > bounds[0] and curve[1, 0] > top - _TAIL_DROP:
        return max(bounds[0], curve[0, 0] - (curve[0, end] - curve[0, 0]) / 2)
    if curve[0, end] < bounds[1] and curve[1, end] > top - _TAIL_DROP:
        return min(bounds[1], curve[0, end] + (curve[0, end] - curve[0, 0]) / 2)
    area, worst, choice = 0.0, 0.0, math.nan
    for i in range(end):
        height = max(curve[1, i], curve[1, i + 1]) - top
        if height > -_NEGLIGIBLE_DROP:
            width, doubt = curve[0, i + 1] - curve[0, i], _bulge(curve, count, i)[1]
            ceiling = width * math.exp(height)
            share = ceiling / (1 + abs(curve[1, i + 1] - curve[1, i]) / 2)
            error = min(ceiling, share * doubt * (1 + doubt))
            area += share
            # Of two equal errors the first is taken, whichever way rounding falls.
            if error > worst * 1.000001 and width > finest:
                worst, choice = error, curve[0, i] + width / 2
    return choice if worst > tolerance * area else math.nan


@kernel
def _visible_part(curve: np.ndarray, i: int, bulge: float, top: float) -> tuple[float, float]:
    """The fractions of interval ``i`` between which the curve is not negligible; equal if it all is."""
    floor = top - _NEGLIGIBLE_DROP - max(bulge, 0.0)
    left, right = curve[1, i], curve[1, i + 1]
    if max(left, right) < top - _NEGLIGIBLE_DROP:
        return 0.0, 0.0
    return (
        (floor - left) / (right - left) if left < floor else 0.0,
        (floor - left) / (right - left) if right < floor else 1.0,
    )


@kernel
def _between(curve: np.ndarray, i: int, bulge: float, t: float) -> tuple[float, float]:
    """The position and log height a fraction ``t`` of the way through interval ``i``."""
    return (
        curve[0, i] + t * (curve[0, i + 1] - curve[0, i]),
        curve[1, i] + t * (curve[1, i + 1] - curve[1, i]) + 4 * bulge * t * (1 - t),
    )


@kernel
def integrate(curve: np.ndarray, count: int) -> tuple[float, float, float]:
    """The log of the area, and the mean and sd of the position. A single node is a point mass."""
    top, origin = _highest(curve, count), curve[0, count // 2]
    area = first = second = 0.0
    for i in range(count - 1):
        bulge = min(_bulge(curve, count, i)[0], _NEGLIGIBLE_DROP)
        begin, end = _visible_part(curve, i, bulge, top)
        for k in range(_GAUSS_NODES.size if end > begin else 0):
            position, height = _between(curve, i, bulge, begin + (end - begin) * (1 + _GAUSS_NODES[k]) / 2)
            width = (end - begin) * (curve[0, i + 1] - curve[0, i])
            mass = _GAUSS_WEIGHTS[k] / 2 * width * math.exp(min(height - top, _NEGLIGIBLE_DROP))
            area += mass
            first += mass * (position - origin)
            second += mass * (position - origin) ** 2
    if area == 0:
        return top, origin, 0.0
    mean = first / area
    return top + math.log(area), origin + mean, math.sqrt(max(second / area - mean * mean, 0.0))


@kernel
def fine_curve(curve: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Closely spaced positions wherever the curve is not negligible, and its relative height at each."""
    positions = np.empty(count * (_POINTS_PER_INTERVAL + 1))
    heights = np.empty(count * (_POINTS_PER_INTERVAL + 1))
    top, used = _highest(curve, count), 0
    for i in range(count - 1):
        bulge = min(_bulge(curve, count, i)[0], _NEGLIGIBLE_DROP)
        begin, end = _visible_part(curve, i, bulge, top)
        for k in range(_POINTS_PER_INTERVAL + 1 if end > begin else 0):
            position, height = _between(curve, i, bulge, begin + (end - begin) * k / _POINTS_PER_INTERVAL)
            if used == 0 or position > positions[used - 1] + 1e-13:
                positions[used], heights[used] = position, math.exp(min(height - top, _NEGLIGIBLE_DROP))
                used += 1
    for i in range(count):
        if used == 0 and curve[1, i] == top:
            positions[0], heights[0], used = curve[0, i], 1.0, 1
    return positions[:used], heights[:used]


@kernel
def across(low: float, high: float) -> tuple[float, float, int]:
    """Starting nodes that cover a whole range of log τ, about one unit apart."""
    return low, high, min(max(math.ceil((high - low) / 1.1) + 1, 4), MOST_NODES // 3)


@kernel
def around(centre: float, spread: float) -> tuple[float, float, int]:
    """Starting nodes for a peak whose mean and sd are roughly known."""
    reach = 4.5 * max(spread, 1e-9)
    return centre - reach, centre + reach, np.int64(5)  # type: ignore[return-value]
