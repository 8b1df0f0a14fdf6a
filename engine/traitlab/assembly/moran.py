"""Moran's I on a tree, with row-standardised weights 1 / distance, in linear time and with no matrix.

Each tip needs two sums over the other tips: its ``weight``, of 1 / distance, and its ``pull``, of their
deviations / distance. Nodes are numbered as in `Tree`, with the tips in the order of a drawing.
"""

import math

import numpy as np

from traitlab.assembly.likelihood_decay import decay
from traitlab.compilation import kernel, vector_kernel

LEVEL_TIPS = 1e-6
"""A clade is ultrametric if its tips' depths differ by less than this share of its height."""
LARGE_CLADE, LEVEL_TIPS_IF_LARGE = 200, 1e-3
"""Larger clades are allowed more, so that a large tree saved with few digits still takes linear time."""
PAIRS_PER_TIP = 200
"""Beyond this many pairs a tip, summing exponentials is quicker than visiting the pairs."""
STEP, FIRST_POINT, NEGLIGIBLE_EXPONENT = 0.35, -3.15, 28.0
"""The quadrature for 1 / distance. Its relative error is below 1e-10."""


@kernel
def _add_pairs(depth: np.ndarray, offset: float, source: float, pull: np.ndarray, weight: np.ndarray) -> None:
    """Give each of these tips the Moran terms of one other tip, ``depth + offset`` away."""
    for i in range(depth.size):
        closeness = 1 / (depth[i] + offset)
        pull[i] += closeness * source
        weight[i] += closeness


@vector_kernel
def _fade_along(length: np.ndarray, rate: float, fade: np.ndarray) -> None:
    for node in range(length.size):
        fade[node] = decay(rate * length[node])


@kernel
def _sum_exponentials(
    parent: np.ndarray, depth: np.ndarray, deviation: np.ndarray, pull: np.ndarray, weight: np.ndarray
) -> None:
    """Add every pair's terms, on any tree.

    1 / d is the integral of exp(−rate·d) over all rates. That is a product along the path between two tips,
    so one pass up the tree and one down sum it over all pairs. The integral is by the trapezoidal rule in u,
    where rate = exp(u − exp(−u)) / the longest distance.
    """
    tips, root = deviation.size, parent.size - 1
    length, fade = np.empty(root), np.empty(root)
    shortest, longest = np.inf, 0.0
    for node in range(root):
        length[node] = depth[node] - depth[parent[node]]
    for tip in range(tips):
        shortest, longest = min(shortest, length[tip]), max(longest, 2 * (depth[tip] - depth[root]))
    # Pull and weight at a node: from the tips below it, and at its parent from its earlier sisters' tips.
    below, earlier = np.zeros((root + 1, 2)), np.empty((root, 2))
    outside = np.empty((root + 1, 2))
    for tip in range(tips):
        below[tip, 0], below[tip, 1] = deviation[tip], 1.0
    u, rate = FIRST_POINT, 0.0
    while rate * 2 * shortest < NEGLIGIBLE_EXPONENT:
        rate = math.exp(u - math.exp(-u)) / longest
        width = STEP * rate * (1 + math.exp(-u))
        u += STEP
        _fade_along(length, rate, fade)
        for node in range(tips, root + 1):
            below[node, 0] = below[node, 1] = 0.0
        for node in range(root):
            above = parent[node]
            for k in range(2):
                earlier[node, k] = below[above, k]
                below[above, k] += fade[node] * below[node, k]
        outside[root, 0] = outside[root, 1] = 0.0
        for node in range(root - 1, -1, -1):
            above = parent[node]
            for k in range(2):
                outside[node, k] = fade[node] * (outside[above, k] + earlier[node, k])
                outside[above, k] += fade[node] * below[node, k]  # for the earlier sisters, which come next
        for tip in range(tips):
            pull[tip] += width * outside[tip, 0]
            weight[tip] += width * outside[tip, 1]


@kernel
def _sum_by_clades(
    parent: np.ndarray,
    depth: np.ndarray,
    below: np.ndarray,
    deviation: np.ndarray,
    pull: np.ndarray,
    weight: np.ndarray,
) -> bool:
    """Add every pair's terms, unless too many pairs would have to be visited. Says whether it did.

    Species that meet at an ultrametric node are all equally far apart, so that node passes one sum down to
    each child. Only at other nodes are pairs visited one by one.
    """
    tips, nodes = deviation.size, parent.size
    total, first = np.zeros(nodes), np.empty(nodes, np.int64)
    nearest, farthest = np.empty(nodes), np.empty(nodes)
    for node in range(nodes):
        first[node], nearest[node], farthest[node] = tips, np.inf, -np.inf
    for tip in range(tips):
        total[tip], first[tip], nearest[tip], farthest[tip] = deviation[tip], tip, depth[tip], depth[tip]
    for node in range(nodes - 1):
        above = parent[node]
        total[above] += total[node]
        first[above] = min(first[above], first[node])
        nearest[above], farthest[above] = (
            min(nearest[above], nearest[node]),
            max(farthest[above], farthest[node]),
        )
    level, pairs = np.empty(nodes, np.bool_), 0.0
    for node in range(nodes - 1):
        above = parent[node]
        distance = nearest[above] + farthest[above] - 2 * depth[above]
        allowed = LEVEL_TIPS_IF_LARGE if below[above] > LARGE_CLADE else LEVEL_TIPS
        level[above] = farthest[above] - nearest[above] <= allowed * distance / 2
        pairs += 0.0 if level[above] else below[node] * (below[above] - below[node])
    if pairs > PAIRS_PER_TIP * tips:
        return False
    for node in range(nodes - 2, -1, -1):
        above = parent[node]
        pull[node] += pull[above]
        weight[node] += weight[above]
        if level[above]:
            distance = nearest[above] + farthest[above] - 2 * depth[above]
            pull[node] += (total[above] - total[node]) / distance
            weight[node] += (below[above] - below[node]) / distance
            continue
        start, stop = first[above], first[above] + int(below[above])
        own_start, own_stop = first[node], first[node] + int(below[node])
        for tip in range(own_start, own_stop):
            for a, b in ((start, own_start), (own_stop, stop)):
                offset = depth[tip] - 2 * depth[above]
                _add_pairs(depth[a:b], offset, deviation[tip], pull[a:b], weight[a:b])
    return True


@kernel
def moran(parent: np.ndarray, depth: np.ndarray, below: np.ndarray, deviation: np.ndarray) -> float:
    """Moran's I of the tips' deviations from their mean. ``below`` counts each node's tips."""
    pull, weight = np.zeros(parent.size), np.zeros(parent.size)
    if not _sum_by_clades(parent, depth, below, deviation, pull, weight):
        _sum_exponentials(parent, depth, deviation, pull, weight)
    agreement = squares = 0.0
    for tip in range(deviation.size):
        agreement += deviation[tip] * pull[tip] / weight[tip]
        squares += deviation[tip] ** 2
    return agreement / squares if squares > 0 else 0.0
