"""A rooted phylogeny as flat arrays, so that no operation on it recurses."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from traitlab.errors import InputError, listing


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """Nodes ``0 .. len(labels) - 1`` are the tips; every node comes before its parent; the root is last.

    ``parent[root]`` is -1. ``length[v]`` is the branch above node ``v``; the root's is not used.
    Polytomies, single-child nodes and zero-length branches are allowed.
    """

    labels: tuple[str, ...]
    parent: np.ndarray
    length: np.ndarray

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", tuple(self.labels))
        object.__setattr__(self, "parent", np.array(self.parent, dtype=np.int64))
        object.__setattr__(self, "length", np.array(self.length, dtype=np.float64))
        tips = pd.Index(self.labels)
        if tips.has_duplicates:
            raise InputError(f"The tree has more than one tip named {listing(tips[tips.duplicated()])}.")
        if not np.all(np.isfinite(self.length[:-1]) & (self.length[:-1] >= 0)):
            raise InputError("The tree has branch lengths that are missing or negative.")

    def __repr__(self) -> str:
        return f"Tree({self.n_tips} tips)"

    @property
    def n_tips(self) -> int:
        return len(self.labels)

    @cached_property
    def depth(self) -> np.ndarray:
        """Each node's distance from the root."""
        parent, length = self.parent.tolist(), self.length.tolist()
        depth = [0.0] * len(parent)
        for node in range(len(parent) - 2, -1, -1):
            depth[node] = depth[parent[node]] + length[node]
        return np.array(depth)

    def prune(self, keep: Iterable[str]) -> "Tree":
        """The tree of these tips, rooted at their common ancestor, with single-child nodes merged away."""
        wanted = set(keep)
        parent, length = self.parent.tolist(), self.length.tolist()
        # For each node, the kept nodes directly below it, each with its distance up to this node.
        below: list[list[tuple[int, float]]] = [[] for _ in parent]
        labels = [label for label in self.labels if label in wanted]
        new_parent, new_length = [-1] * len(labels), [0.0] * len(labels)
        tips = iter(range(len(labels)))
        for node, children in enumerate(below):
            if node < self.n_tips and self.labels[node] in wanted:
                top, distance = next(tips), 0.0
            elif len(children) == 1:
                top, distance = children[0]
            elif children:
                top, distance = len(new_parent), 0.0
                new_parent.append(-1)
                new_length.append(0.0)
                for child, branch in children:
                    new_parent[child], new_length[child] = top, branch
            else:
                continue
            if parent[node] >= 0:
                below[parent[node]].append((top, distance + length[node]))
        return Tree(tuple(labels), np.array(new_parent), np.array(new_length))
