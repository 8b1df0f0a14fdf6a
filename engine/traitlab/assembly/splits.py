"""A phylogeny as two rows of depths, the form in which it is simulated, pruned and summarised.

With the tips in the order of a drawing, ``tip_depth[i]`` is tip i's distance from the root and
``split_depth[i]`` is that of the common ancestor of tips i and i + 1. Pruning is then a running minimum.
Single-child nodes leave no trace, and nodes joined by a zero-length branch are one polytomy.
"""

from collections.abc import Sequence

import numpy as np

from traitlab.compilation import kernel
from traitlab.data.tree import Tree

NEGLIGIBLE_BRANCH = 1e-12
"""A branch shorter than this share of the tree's age counts as zero."""


@kernel
def nodes_of(tip_depth: np.ndarray, split_depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each node's parent and depth, numbered as in `Tree`: tips first, children before parents."""
    tips = tip_depth.size
    parent, depth = np.empty(2 * tips, np.int64), np.empty(2 * tips)
    # Finished subtrees that wait for a parent, each with the depth of the split to its right.
    waiting, joins_at = np.empty(tips + 1, np.int64), np.empty(tips + 1)
    joins_at[0] = -np.inf
    top, nodes = 0, tips
    for tip in range(tips):
        depth[tip] = tip_depth[tip]
        subtree = tip
        next_split = split_depth[tip] if tip < tips - 1 else -np.inf
        while joins_at[top] > next_split:
            parent[subtree], depth[nodes] = nodes, joins_at[top]
            while joins_at[top] == depth[nodes]:
                parent[waiting[top]] = nodes
                top -= 1
            subtree = nodes
            nodes += 1
        top += 1
        waiting[top], joins_at[top] = subtree, next_split
    parent[nodes - 1] = -1
    return parent[:nodes], depth[:nodes]


def tree_of(labels: Sequence[str], tip_depth: np.ndarray, split_depth: np.ndarray) -> Tree:
    """The `Tree` that these depths describe."""
    parent, depth = nodes_of(tip_depth, split_depth)
    return Tree(tuple(labels), parent, depth - depth[parent])


def splits_of(tree: Tree) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The tips in drawing order, their depths, and the depths of the splits between them.

    Depths start at the tips' common ancestor. A tip on a zero-length branch is given the shortest
    terminal branch found elsewhere, so that no two species are at distance zero.
    """
    parent = tree.parent.tolist()
    root = len(parent) - 1
    length = np.where(tree.length > NEGLIGIBLE_BRANCH * tree.depth.max(), tree.length, 0.0)
    depth = Tree(tree.labels, tree.parent, length).depth
    tips_below = [1] * tree.n_tips + [0] * (len(parent) - tree.n_tips)
    for node in range(root):
        tips_below[parent[node]] += tips_below[node]
    first, end = [0] * len(parent), list(tips_below)
    split_depth = np.zeros(tree.n_tips - 1)
    for node in range(root - 1, -1, -1):  # children take their places from the right
        above = parent[node]
        end[node] = end[above]
        first[node] = end[above] = end[node] - tips_below[node]
        if first[node] > first[above]:
            split_depth[first[node] - 1] = depth[above]
    tips = np.argsort(first[: tree.n_tips])
    tip_depth = depth[tips]
    terminal = tip_depth - np.maximum(np.r_[-np.inf, split_depth], np.r_[split_depth, -np.inf])
    tip_depth[terminal == 0] += terminal[terminal > 0].min() if terminal.any() else depth.max() or 1.0
    return tips, tip_depth - split_depth.min(), split_depth - split_depth.min()
