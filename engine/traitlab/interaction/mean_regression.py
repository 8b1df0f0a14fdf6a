"""The weighted regression of sites' mean traits on the variables, under permutation of the variables.

With totals as weights this is the fourth corner; with Hill numbers, the N2-weighted test. The species'
margin gives the mirror image. One number and one factor, the usual cases, need a single pass each.
"""

import numpy as np

from traitlab.compilation import brief_kernel, vector_kernel
from traitlab.interaction.margins import Margin, rearranged
from traitlab.interaction.method import Design

_ROUNDING = 1e-18
"""Less than this is 0, so that exact zeros tie."""


@vector_kernel
def _on_number(values: np.ndarray, weights: np.ndarray, sums: np.ndarray, orders: np.ndarray) -> np.ndarray:
    result = np.empty(orders.shape[0])
    heaviest = 0
    for i in range(weights.size):
        heaviest = i if weights[i] > weights[heaviest] else heaviest
    totals = np.zeros(sums.shape[0])
    for c in range(totals.size):
        for i in range(weights.size):
            totals[c] += sums[c, i]
    for k in range(result.size):
        origin = values[orders[k, heaviest]]  # near the mean if one site dominates: no cancellation
        explained = variance = 0.0
        for c in range(totals.size):
            mean = square = product = 0.0
            for i in range(weights.size):
                value = values[orders[k, i]] - origin
                mean += weights[i] * value
                square += weights[i] * value * value
                product += sums[c, i] * value
            explained += (product - mean * totals[c]) ** 2
            variance = square - mean * mean
        result[k] = explained / variance if explained > _ROUNDING * variance > 0.0 else 0.0
    return result


@vector_kernel
def _on_levels(
    levels: np.ndarray, count: int, weights: np.ndarray, sums: np.ndarray, orders: np.ndarray
) -> np.ndarray:
    result = np.empty(orders.shape[0])
    groups = np.empty((count, 2))
    for k in range(result.size):
        explained = 0.0
        for c in range(sums.shape[0]):
            for g in range(count):
                groups[g, 0] = groups[g, 1] = 0.0
            for i in range(weights.size):
                level, weight, product = levels[orders[k, i]], weights[i], sums[c, i]
                groups[level, 0] += weight
                groups[level, 1] += product
            mean = 0.0
            for g in range(count):
                mean += groups[g, 1]
            for g in range(count):
                explained += (groups[g, 1] - mean * groups[g, 0]) ** 2 / groups[g, 0]
        result[k] = explained if explained > _ROUNDING else 0.0
    return result


@vector_kernel
def _on_columns(values: np.ndarray, weights: np.ndarray, sums: np.ndarray, orders: np.ndarray) -> np.ndarray:
    result = np.empty(orders.shape[0])
    basis, cross = np.empty((values.shape[1], weights.size)), np.empty((values.shape[1], sums.shape[0]))
    for k in range(result.size):
        rearranged(values, weights, sums, orders[k], basis, cross)
        explained = 0.0
        for a in range(cross.shape[0]):
            for c in range(cross.shape[1]):
                explained += cross[a, c] * cross[a, c]
        result[k] = explained if explained > _ROUNDING else 0.0
    return result


def explained(margin: Margin, orders: np.ndarray) -> np.ndarray:
    """For each order, the weighted variance of the mean traits that the variables explain."""
    values, weights, sums = margin[:3]
    if values.shape[1] == 1:
        return _on_number(values.ravel(), weights, sums, orders)
    distinct, levels = np.unique(values, axis=0, return_inverse=True)
    if len(distinct) == values.shape[1] + 1:
        return _on_levels(levels.ravel().astype(np.uint32), len(distinct), weights, sums, orders)
    return _on_columns(values, weights, sums, orders)


def explained_cost(design: Design) -> float:
    """A rough count of the operations that `explained` spends on one order."""
    q, p = design.traits.shape[1], design.variables.shape[1]
    return max(design.abundance.shape) * (10.0 + p * p + q * q + p * q)


@brief_kernel
def _covariance(values: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> float:
    basis, cross = np.empty((1, weights.size)), np.empty((1, 1))
    rearranged(values, weights, sums, np.arange(weights.size).astype(np.uint32), basis, cross)
    return cross[0, 0]


def covariance(margin: Margin) -> float:
    """For one trait and one variable as observed: the signed square root of what is explained."""
    return _covariance(*margin[:3])
