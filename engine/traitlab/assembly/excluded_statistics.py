"""Kernels for the extended statistics, which compare the local species with those that were left out.

All are in standard deviations of the pool's trait, so they have no unit. All are 0 when no species is out.
"""

import math

import numpy as np

from traitlab.assembly.trait_statistics import local_values, mean_and_variance
from traitlab.compilation import kernel

EXCLUDED_STATISTICS = (
    *("Ex.Shift", "Ex.VarRatio", "Ex.Spread", "Ex.Distance", "Ex.Curve", "Ex.Fit", "Ex.Optimum"),
    *("Ex.Near1", "Ex.Near2", "Ex.Near3", "Ex.Near4", "Ex.Near5"),
)
_COLUMNS = len(EXCLUDED_STATISTICS)

WINDOWS = (0.15, 0.3, 0.6, 1.2, 2.4)
"""The half-widths w of the windows 1 / (1 + (distance / w)²)² around the local mean."""
_FLOOR = 1e-4
"""Added to both sides of a ratio of variances, which keeps it finite."""
_RIDGE = 1e-4
"""The penalty on the logistic curve's coefficients, which keeps them finite under a perfect filter."""


@kernel
def _presence_score(values: np.ndarray, present: np.ndarray, local: int) -> float:
    """The local species' sum of ``values``, as a z-score against drawing as many species at random."""
    total = squares = inside = 0.0
    for i in range(values.size):
        value = values[i] - values[0]
        total += value
        squares += value * value
        inside += value * present[i]
    share = local / values.size
    variance = (squares - total * total / values.size) * share * (1 - share) * values.size / (values.size - 1)
    return (inside - share * total) / math.sqrt(variance) if variance > 1e-18 else 0.0


@kernel
def _logistic_terms(
    z: np.ndarray, present: np.ndarray, b0: float, b1: float, b2: float
) -> tuple[float, float, float, float, float]:
    """At these coefficients: the penalised log-likelihood, Newton's step, and twice the gain it promises."""
    g0 = g1 = g2 = m0 = m1 = m2 = m3 = m4 = loss = 0.0
    product = 1.0
    for i in range(z.size):
        x, sign = z[i], 2.0 * present[i] - 1
        margin = sign * (b0 + x * (b1 + x * b2))
        odds = math.exp(-abs(margin))
        likelier = 1 / (1 + odds)
        residual, w = sign * likelier * (odds if margin > 0 else 1.0), odds * likelier * likelier
        loss += max(-margin, 0.0)
        product *= 1 + odds
        if product > 1e300:
            loss, product = loss + math.log(product), 1.0
        xx = x * x
        g0, g1, g2 = g0 + residual, g1 + residual * x, g2 + residual * xx
        m0, m1, m2, m3, m4 = m0 + w, m1 + w * x, m2 + w * xx, m3 + w * x * xx, m4 + w * xx * xx
    loss += math.log(product) + _RIDGE * (b0 * b0 + b1 * b1 + b2 * b2) / 2
    g0, g1, g2 = g0 - _RIDGE * b0, g1 - _RIDGE * b1, g2 - _RIDGE * b2
    m0 += _RIDGE
    h11, h12, h22 = m2 + _RIDGE - m1 * m1 / m0, m3 - m1 * m2 / m0, m4 + _RIDGE - m2 * m2 / m0
    r1, r2 = g1 - g0 * m1 / m0, g2 - g0 * m2 / m0
    d2 = (r2 - r1 * h12 / h11) / max(h22 - h12 * h12 / h11, _RIDGE)
    d1 = (r1 - h12 * d2) / h11
    d0 = (g0 - m1 * d1 - m2 * d2) / m0
    return -loss, d0, d1, d2, d0 * g0 + d1 * g1 + d2 * g2


@kernel
def _logistic_curve(z: np.ndarray, present: np.ndarray, local: int) -> tuple[float, float, float]:
    """Fit logit P(present) = b0 + b1 z + b2 z²; return b1, b2 and the deviance that the trait explains."""
    b0, b1, b2 = math.log(local / (z.size - local)), 0.0, 0.0
    null, d0, d1, d2, promise = _logistic_terms(z, present, b0, b1, b2)
    best = null
    for _ in range(60):
        if promise < 0.05:
            break
        trial, e0, e1, e2, next_promise = _logistic_terms(z, present, b0 + d0, b1 + d1, b2 + d2)
        if trial > best:
            best, b0, b1, b2 = trial, b0 + d0, b1 + d1, b2 + d2
            d0, d1, d2, promise = e0, e1, e2, next_promise
        else:
            d0, d1, d2, promise = d0 / 2, d1 / 2, d2 / 2, promise / 2
    return b1 + d1, b2 + d2, 2 * (best - null) + max(promise, 0.0)


@kernel
def excluded_statistics(traits: np.ndarray, present: np.ndarray) -> np.ndarray:
    """`EXCLUDED_STATISTICS` for each row of ``present``. ``traits`` has as many rows, or one."""
    table = np.zeros((present.shape[0], _COLUMNS))
    species = traits.shape[1]
    z, values, absent = np.empty(species), np.empty(species), np.empty(species, np.bool_)
    for row in range(present.shape[0]):
        here, out = present[row], table[row]
        if row < traits.shape[0]:
            mean, variance = mean_and_variance(traits[row])
            for i in range(species):
                z[i] = (traits[row, i] - mean) / (math.sqrt(variance) or 1.0)
        for i in range(species):
            absent[i] = not here[i]
        local, excluded = local_values(z, here), local_values(z, absent)
        if excluded.size == 0:
            continue
        mean, variance = mean_and_variance(local)
        other_mean, other_variance = mean_and_variance(excluded)
        out[0] = abs(mean - other_mean)
        out[1] = math.log((variance + _FLOOR) / (other_variance + _FLOOR))
        out[2] = math.log((variance + _FLOOR) / (other_variance + out[0] ** 2 + _FLOOR))
        for i in range(species):
            values[i] = abs(z[i] - mean)
        out[3] = _presence_score(values, here, local.size)
        slope, curve, deviance = _logistic_curve(z, here, local.size)
        out[4], out[5] = math.asinh(10 * curve), math.sqrt(deviance)
        out[6] = abs(slope) / (2 * abs(curve) + 0.1)
        for k, width in enumerate(WINDOWS):
            for i in range(species):
                values[i] = 1 / (1 + ((z[i] - mean) * (1 / width)) ** 2) ** 2
            out[7 + k] = _presence_score(values, here, local.size)
    return table
