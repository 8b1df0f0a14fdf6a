"""Kernels for the paper's statistics that need the tree, in time linear in its tips.

Every rule for a polytomy treats its children alike, and reduces to CAMI's at a node with two.
"""

import math

import numpy as np

from traitlab.assembly.moran import moran
from traitlab.assembly.ordering import in_order, order_of
from traitlab.assembly.splits import nodes_of
from traitlab.assembly.trait_statistics import local_values, mean_and_variance
from traitlab.compilation import kernel

TREE_STATISTICS = (
    *("Mean.BL", "Var.BL", "MnRegBl", "VarRegBl", "MnBlDif", "VarBlDif", "Age", "Colless", "Sackin", "nLTT"),
    *("Moran.I", "Msig", "Cvar", "Svar", "Shgt", "Dcdf"),
)
_COLUMNS = len(TREE_STATISTICS)

ZERO_CONTRAST = 1e-5
"""What CAMI puts in place of a zero contrast before taking its logarithm."""


@kernel
def _branch_lengths(parent: np.ndarray, depth: np.ndarray, tips: int) -> tuple[float, float]:
    """Mean and variance over 2n - 2 branches: a polytomy counts as resolved by branches of length zero."""
    lengths = np.zeros(2 * tips - 2)
    for node in range(parent.size - 1):
        lengths[node] = depth[node] - depth[parent[node]]
    mean, variance = mean_and_variance(lengths)
    return mean, variance if variance > 1e-10 * mean * mean else 0.0  # equal to rounding, as two sisters' are


@kernel
def _local_splits(split_depth: np.ndarray, present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pruned tree's split depths, and which of the pool's splits those are."""
    source = np.zeros(present.size + 1, np.int64)
    count, shallowest, least = 0, 0, np.inf
    for i in range(split_depth.size):
        count += present[i]
        least = np.inf if present[i] else least
        shallowest = i if split_depth[i] < least else shallowest
        least = min(least, split_depth[i])
        source[count] = shallowest
    count += present[-1]
    local, kept = np.empty(count - 1), np.zeros(split_depth.size, np.bool_)
    for i in range(count - 1):
        local[i], kept[source[i + 1]] = split_depth[source[i + 1]], True
    return local, kept


@kernel
def _split_times(split_depth: np.ndarray, order: np.ndarray, kept: np.ndarray, tip: float) -> np.ndarray:
    """The kept splits in order, from 0 at the first to 1 at the depth ``tip``, followed by that 1."""
    times, count = np.empty(order.size + 1), 0
    for i in range(order.size):
        times[count] = split_depth[order[i]]
        count += kept[order[i]]
    root = times[0]
    for i in range(count):
        times[i] = (times[i] - root) / (tip - root)
    times[count] = 1.0
    return times[: count + 1]


@kernel
def _area_between_lineage_curves(pool: np.ndarray, local: np.ndarray) -> float:
    """The nLTT statistic, summed in horizontal strips: both curves rise from 0 to 1 in equal steps."""
    area, i, j, level = 0.0, 0, 0, 0
    # A tree of m tips reaches the level (k + 1) / m at its k-th split; levels are in units of 1 / (N n).
    while i < pool.size:
        pool_level, local_level = (i + 1) * local.size, (j + 1) * pool.size
        reached = min(pool_level, local_level)
        area += (reached - level) * abs(pool[max(i - 1, 0)] - local[max(j - 1, 0)])
        i, j, level = i + (pool_level == reached), j + (local_level == reached), reached
    return area / (pool.size * local.size)


@kernel
def _balance(parent: np.ndarray, tips: int) -> tuple[np.ndarray, float, float]:
    """The tips below each node; Colless's index (largest child minus smallest); Sackin's."""
    below = np.zeros(parent.size)
    largest, smallest = np.zeros(parent.size), np.empty(parent.size)
    for node in range(parent.size):
        below[node], smallest[node] = node < tips, tips
    for node in range(parent.size - 1):
        above = parent[node]
        below[above] += below[node]
        largest[above], smallest[above] = max(largest[above], below[node]), min(smallest[above], below[node])
    colless = sackin = 0.0
    for node in range(tips, parent.size):
        colless += largest[node] - smallest[node]
        sackin += below[node]
    return below, colless / max((tips - 1) * (tips - 2) / 2, 1), sackin


@kernel
def _contrasts(
    parent: np.ndarray, depth: np.ndarray, deviation: np.ndarray, negligible: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The n - 1 absolute independent contrasts, with their variances and their nodes' depths.

    A node with k children has k - 1 contrasts whose sum of squares is the same however it is resolved;
    each is given their root mean square. A squared difference below ``negligible`` is a tie.
    """
    tips, nodes = deviation.size, parent.size
    value, precision, variance = np.zeros(nodes), np.zeros(nodes), np.zeros(nodes)
    for tip in range(tips):
        value[tip] = deviation[tip]
    for node in range(nodes):
        if node >= tips:
            variance[node] = 1 / precision[node]
            value[node] *= variance[node]
        if node < nodes - 1:
            variance[node] += depth[node] - depth[parent[node]]
            precision[parent[node]] += 1 / variance[node]
            value[parent[node]] += value[node] / variance[node]
    squares, summed, children = np.zeros(nodes), np.zeros(nodes), np.zeros(nodes, np.int64)
    for node in range(nodes - 1):
        above = parent[node]
        squares[above] += (value[node] - value[above]) ** 2 / variance[node]
        summed[above] += variance[node]
        children[above] += 1
    size, spread, height = np.empty(tips - 1), np.empty(tips - 1), np.empty(tips - 1)
    count = 0
    for node in range(tips, nodes):
        square, pair = squares[node] / (children[node] - 1), 2 * summed[node] / children[node]
        for _ in range(children[node] - 1):
            size[count] = math.sqrt(square) if square * pair > negligible else 0.0
            spread[count], height[count] = pair, depth[node]
            count += 1
    return size, spread, height


@kernel
def _slope(x: np.ndarray, y: np.ndarray) -> float:
    """Least squares; 0 if x is constant to rounding."""
    mean, variance = mean_and_variance(x)
    products = 0.0
    for i in range(x.size):
        products += (x[i] - mean) * (y[i] - y[0])
    return products / (variance * (x.size - 1)) if variance > 1e-20 * mean * mean else 0.0


@kernel
def _distance_from_half_normal(size: np.ndarray, mean_square: float) -> float:
    """The Kolmogorov-Smirnov distance."""
    if mean_square == 0:
        return 0.0
    ranked, per_scale, distance = in_order(size), 1 / math.sqrt(2 * mean_square), 0.0
    for i in range(size.size):
        expected = math.erf(ranked[i] * per_scale) * size.size
        distance = max(distance, expected - i, i + 1 - expected)
    return distance / size.size


@kernel
def _deepest(depth: np.ndarray) -> float:
    deepest = 0.0
    for i in range(depth.size):
        deepest = max(deepest, depth[i])
    return deepest


@kernel
def tree_statistics(
    traits: np.ndarray, tip_depth: np.ndarray, split_depth: np.ndarray, present: np.ndarray
) -> np.ndarray:
    """`TREE_STATISTICS` for each row of ``present``. The pools' arrays have as many rows, or one."""
    table = np.empty((present.shape[0], _COLUMNS))
    pool_mean = pool_variance = 0.0
    order, pool_times = np.empty(0, np.int64), np.empty(0)
    every_split = np.empty(split_depth.shape[1], np.bool_)
    for i in range(every_split.size):
        every_split[i] = True
    for row in range(present.shape[0]):
        pool, here, out = row % traits.shape[0], present[row], table[row]
        tips, splits = tip_depth[pool], split_depth[pool]
        if row == pool:
            parent, depth = nodes_of(tips, splits)
            pool_mean, pool_variance = _branch_lengths(parent, depth, tips.size)
            order = order_of(splits)
            pool_times = _split_times(splits, order, every_split, _deepest(tips))

        local_tips = local_values(tips, here)
        local_splits, kept = _local_splits(splits, here)
        parent, depth = nodes_of(local_tips, local_splits)
        mean, variance = _branch_lengths(parent, depth, local_tips.size)
        out[0], out[1], out[2], out[3] = mean, variance, pool_mean, pool_variance
        out[4], out[5], out[6] = pool_mean - mean, pool_variance - variance, _deepest(local_tips) - depth[-1]
        below, out[7], out[8] = _balance(parent, local_tips.size)
        out[9] = _area_between_lineage_curves(
            pool_times, _split_times(splits, order, kept, _deepest(local_tips))
        )

        deviation = local_values(traits[pool], here)
        mean, variance = mean_and_variance(deviation)
        for i in range(deviation.size):
            deviation[i] -= mean
        out[10] = moran(parent, depth, below, deviation)
        size, spread, height = _contrasts(parent, depth, deviation, 1e-24 * variance)
        mean, variance = mean_and_variance(size)
        out[11] = mean * mean + variance * (size.size - 1) / size.size
        out[12] = math.sqrt(variance) / mean if mean > 0 else 0.0
        out[13], out[15] = _slope(spread, size), _distance_from_half_normal(size, out[11])
        for i in range(size.size):
            size[i] = math.log(size[i] or ZERO_CONTRAST)
        out[14] = _slope(height, size)
    return table
