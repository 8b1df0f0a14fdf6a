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
def _leaf(branches: np.ndarray, threshold: np.ndarray, values: np.ndarray, node: np.int64) -> np.int64:
    while branches[node, 0] >= 0:
        node = branches[node, 1 + (values[branches[node, 0]] > threshold[node])]
    return node


@kernel
def add_votes(
    branches: np.ndarray, threshold: np.ndarray, shares: np.ndarray, values: np.ndarray, votes: np.ndarray
) -> None:
    """Add one tree's vote on each row of ``values`` to ``votes``."""
    for row in range(values.shape[0]):
        leaf = _leaf(branches, threshold, values[row], np.int64(0))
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

    One shuffle serves every column in turn. A row can change its leaf only from the first node of its own
    path at which the shuffled value turns the other way, so it is followed only from there.
    """
    rows, statistics = values.shape
    donors = np.empty(rows, np.int64)
    for row in range(rows):
        donors[row] = row
    shuffle(stream(seed, rows), donors)
    lost, turned_in = np.zeros(statistics), np.zeros(statistics, np.int64)
    for row in range(rows):
        own, donor, node = values[row], values[donors[row]], np.int64(0)
        right = shares[_leaf(branches, threshold, own, node), truth[row]]
        while branches[node, 0] >= 0:
            statistic = branches[node, 0]
            value = own[statistic]
            side = value > threshold[node]
            if (donor[statistic] > threshold[node]) != side and turned_in[statistic] != row + 1:
                turned_in[statistic], own[statistic] = row + 1, donor[statistic]
                leaf = _leaf(branches, threshold, own, branches[node, 2 - side])
                lost[statistic] += (right - shares[leaf, truth[row]]) / rows
                own[statistic] = value
            node = branches[node, 1 + side]
    return lost
