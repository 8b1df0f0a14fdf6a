"""The Poisson fit of one trait × one variable, for many permutations at once, at a cost of n + m each.

The fitted table is u_i·v_j·exp(b·e_i·t_j). Its series Σ_d (b^d/d!)·e_i^d·t_j^d has low rank, so scaling it
to the margins takes only products with the tables of powers of e and of t. Permuting the sites' totals
instead of e gives the same fit and leaves those tables the same for all permutations. So permutations
run side by side, one to a lane of the innermost loops, which the compiler turns into vector instructions.

A lane is trusted only if it converged and a bound on the series' error is negligible. Any other comes
back as NaN, for the exact fit. See `poisson_lr_newton` for the gain that both maximise.
"""

import math

import numpy as np

from traitlab.compilation import vector_kernel
from traitlab.interaction.poisson_lr_newton import NO_GAIN

_LANES = 64
_LARGEST_EXPONENT = 14.0
_MOST_TERMS = 68
_MOST_ROUNDS = 40
_PRECISION = 2e-9


@vector_kernel
def _product(left: np.ndarray, right: np.ndarray, out: np.ndarray, rows: int, inner: int) -> None:
    """``out[:rows] = left[:rows, :inner] @ right[:inner]``, where ``inner`` is a multiple of 4."""
    for i in range(rows):
        for lane in range(out.shape[1]):
            out[i, lane] = 0.0
        for quad in range(inner // 4):
            k = 4 * quad
            a, b, c, d = left[i, k], left[i, k + 1], left[i, k + 2], left[i, k + 3]
            for lane in range(out.shape[1]):
                out[i, lane] += (
                    a * right[k, lane]
                    + b * right[k + 1, lane]
                    + c * right[k + 2, lane]
                    + d * right[k + 3, lane]
                )


@vector_kernel
def _powers(values: np.ndarray, centre: float) -> tuple[np.ndarray, np.ndarray]:
    """The powers of the values, centred and scaled into [-1, 1], both ways round and padded with 0."""
    padded = (values.size + 3) // 4 * 4
    by_unit, by_power = np.zeros((padded, _MOST_TERMS + 4)), np.zeros((_MOST_TERMS + 4, padded))
    reach = 0.0
    for i in range(values.size):
        reach = max(reach, abs(values[i] - centre))
    for d in range(_MOST_TERMS + 4):
        for i in range(values.size):
            power = by_power[d - 1, i] * ((values[i] - centre) / reach) if d else 1.0
            by_power[d, i] = by_unit[i, d] = power if abs(power) > 1e-100 else 0.0
    return by_unit, by_power


@vector_kernel
def _terms_for(exponent: float) -> int:
    """How many terms, in fours, bring the remainder of exp(±exponent) below 1e-13."""
    terms, term = 0, 1.0
    while terms < _MOST_TERMS and (terms % 4 or term > 1e-13):
        terms += 1
        term *= exponent / terms
    return terms


@vector_kernel
def series_gains(
    values: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    other_weights: np.ndarray,
    other_basis: np.ndarray,
    orders: np.ndarray,
) -> np.ndarray:
    """The gain for each order of a margin with one column on each side; NaN where the series fails.

    The orders must be true permutations.
    """
    count, n = orders.shape
    m = other_weights.size
    low, high = math.inf, -math.inf
    for i in range(n):
        low, high = min(low, values[i, 0]), max(high, values[i, 0])
    e, e_by_power = _powers(values.reshape(n), 0.5 * (low + high))
    t, t_by_power = _powers(other_basis[0], 0.0)
    t_variance = 0.0
    for j in range(m):
        t_variance += other_weights[j] * t[j, 1] * t[j, 1]
    t_sd = math.sqrt(t_variance)

    lanes = min(_LANES, (count + 7) // 8 * 8)
    r, u, v = np.zeros((n, lanes)), np.zeros((e.shape[0], lanes)), np.zeros((t.shape[0], lanes))
    totals = np.empty((max(n, m), lanes))
    tables = np.zeros((4, _MOST_TERMS + 4, lanes))
    series, u_moments, v_moments, mixed = tables[0], tables[1], tables[2], tables[3]
    state = np.zeros((10, lanes))
    b, mean, observed, squared_r, misfit = state[0], state[1], state[2], state[3], state[4]
    fitted, second, step, e_variance = state[5], state[6], state[7], state[8]
    held = np.empty(lanes, np.int64)
    age = np.zeros(lanes, np.int64)
    gains = np.empty(count)

    waiting = busy = 0
    for lane in range(lanes):
        held[lane] = -1
    while True:
        # A lane that has finished takes the next order, starting from the score's estimate of b.
        for lane in range(lanes):
            while held[lane] < 0 and waiting < count:
                centre = cross = variance = 0.0
                for i in range(n):
                    source = orders[waiting, i]
                    r[source, lane] = u[source, lane] = weights[i]
                    centre += weights[i] * e_by_power[1, source]
                for i in range(n):
                    gap = e_by_power[1, orders[waiting, i]] - centre
                    variance += weights[i] * gap * gap
                    cross += sums[0, i] * gap
                gains[waiting] = math.nan
                start = cross / (variance * t_sd)
                if abs(start) < _LARGEST_EXPONENT and cross * cross < 0.64 * variance:
                    b[lane], mean[lane], observed[lane] = start, centre, cross * t_sd
                    squared_r[lane], e_variance[lane] = cross * cross / variance, variance
                    held[lane], age[lane] = waiting, 0
                    busy += 1
                waiting += 1
        if busy == 0:
            return gains

        exponent = 0.0
        for lane in range(lanes):
            exponent = max(exponent, abs(b[lane]))
            series[0, lane] = 1.0
        terms = _terms_for(exponent)
        for d in range(1, terms + 1):
            for lane in range(lanes):
                series[d, lane] = series[d - 1, lane] * b[lane] * (1.0 / d)

        # Scale to the species' totals, and then to the sites'.
        _product(e_by_power, u, u_moments, terms, e.shape[0])
        for d in range(terms):
            for lane in range(lanes):
                mixed[d, lane] = series[d, lane] * u_moments[d, lane]
        _product(t, mixed, totals, m, terms)
        for j in range(m):
            for lane in range(lanes):
                v[j, lane] = other_weights[j] / totals[j, lane]
        _product(t_by_power, v, v_moments, terms + 2, t.shape[0])
        for d in range(terms):
            for lane in range(lanes):
                mixed[d, lane] = series[d, lane] * v_moments[d, lane]
        _product(e, mixed, totals, n, terms)
        for lane in range(lanes):
            misfit[lane] = fitted[lane] = second[lane] = 0.0
        for i in range(n):
            for lane in range(lanes):
                scaled = r[i, lane] / totals[i, lane]
                change = u[i, lane] - scaled
                misfit[lane] += change * change * totals[i, lane] / scaled
                u[i, lane] = scaled
        _product(e_by_power, u, u_moments, terms + 2, e.shape[0])

        # The fitted mean and mean square of (e − mean)·t give the slope and curvature in b.
        for d in range(terms):
            for lane in range(lanes):
                once = u_moments[d + 1, lane] - mean[lane] * u_moments[d, lane]
                twice = u_moments[d + 2, lane] - mean[lane] * (u_moments[d + 1, lane] + once)
                fitted[lane] += series[d, lane] * once * v_moments[d + 1, lane]
                second[lane] += series[d, lane] * twice * v_moments[d + 2, lane]
        for lane in range(lanes):
            if held[lane] < 0:
                continue
            # The share of the variance that the margins leave free, were e and t bivariate normal.
            free = ((1.0 - squared_r[lane]) / (1.0 + squared_r[lane])) ** 2
            slope = observed[lane] - fitted[lane]
            step[lane] = slope / (free * (second[lane] - fitted[lane] * fitted[lane]))
            age[lane] += 1
            if abs(slope * step[lane]) + abs(misfit[lane]) < _PRECISION * squared_r[lane] + NO_GAIN:
                gain = b[lane] * observed[lane]
                for i in range(n):
                    gain += r[i, lane] * math.log(u[i, lane] / r[i, lane])
                for j in range(m):
                    gain += other_weights[j] * math.log(v[j, lane] / other_weights[j])
                error = abs(series[terms, lane]) + 1e-16 * math.exp(abs(b[lane]))
                if error * u_moments[0, lane] * v_moments[0, lane] < 5.0 * _PRECISION * gain + NO_GAIN:
                    gains[held[lane]] = gain if gain > NO_GAIN else 0.0
            elif age[lane] < _MOST_ROUNDS and abs(b[lane] + step[lane]) < _LARGEST_EXPONENT:
                b[lane] += step[lane]
                continue
            b[lane], held[lane] = 0.0, -1
            busy -= 1
