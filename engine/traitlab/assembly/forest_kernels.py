"""Kernels that send communities down grown decision trees: votes, and importance out of bag.

A tree is three arrays with a row a node: ``branches`` (statistic, left child, right child; a leaf's
statistic is negative), ``threshold``, and ``shares`` (each class's share of the node).
"""

import numpy as np

from traitlab.compilation import kernel
from traitlab.randomness import below, shuffle, stream


@kernel
def bootstrap_counts(seed: int, rows: int) -> np.ndarray:
    """How often each row is drawn, with replacement."""
    state, counts = stream(seed, rows), np.zeros(rows)
    for _ in range(rows):
        counts[below(state, rows)] += 1
    return counts


@kernel
def _leaf(branches: np.ndarray, threshold: np.ndarray, values: np.ndarray, node: int) -> int:
    while branches[node, 0] >= 0:
        node = branches[node, 1 + (values[branches[node, 0]] > threshold[node])]
    return node


@kernel
def add_votes(
    branches: np.ndarray, threshold: np.ndarray, shares: np.ndarray, values: np.ndarray, votes: np.ndarray
) -> None:
    """Add one tree's vote on each row of ``values`` to ``votes``."""
    for row in range(values.shape[0]):
        leaf = _leaf(branches, threshold, values[row], np.int64(0))  # type: ignore[arg-type]
        for k in range(shares.shape[1]):
            votes[row, k] += shares[leaf, k]


@kernel
def accuracy_lost(
    branches: np.ndarray,
    threshold: np.ndarray,
    shares: np.ndarray,
    values: np.ndarray,
    truth: np.ndarray,
    seed: int,
) -> np.ndarray:
    """For each statistic, how much less of one tree's vote is right once its column is shuffled.

    A row can change its leaf only through a statistic on its own path, so only those are tried.
    """
    rows, statistics = values.shape
    state, donor = stream(seed, rows), np.empty((statistics, rows), np.int64)
    for statistic in range(statistics):
        for row in range(rows):
            donor[statistic, row] = row
        shuffle(state, donor[statistic])
    lost, tried_by = np.zeros(statistics), np.zeros(statistics, np.int64)
    for row in range(rows):
        own, node = values[row], np.int64(0)
        right = shares[_leaf(branches, threshold, own, node), truth[row]]  # type: ignore[arg-type]
        while branches[node, 0] >= 0:
            statistic = branches[node, 0]
            value = own[statistic]
            if tried_by[statistic] != row + 1:
                tried_by[statistic] = row + 1
                own[statistic] = values[donor[statistic, row], statistic]
                leaf = _leaf(branches, threshold, own, node)  # type: ignore[arg-type]
                lost[statistic] += (right - shares[leaf, truth[row]]) / rows
                own[statistic] = value
            node = branches[node, 1 + (value > threshold[node])]
    return lost
