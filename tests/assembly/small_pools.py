"""Trees and communities for the tests of simulation, statistics, forests and ABC."""

from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from traitlab.data.newick import TreeFile
from traitlab.data.pool import Community, Pool
from traitlab.data.tree import Tree

CAMI = Path(__file__).parent / "cami"


def newick(text):
    return TreeFile(text, "tree").tree(1)


def cami_statistics():
    return pd.read_csv(CAMI / "statistics.csv", index_col=0)


def ladder(tips):
    """An ultrametric tree in which every node has a tip as a child."""
    parent = np.r_[tips, tips + np.arange(tips - 1), tips + 1 + np.arange(tips - 2), -1]
    length = np.r_[1, 1 + np.arange(tips - 1), np.ones(tips - 1)]
    return Tree([f"s{i}" for i in range(tips)], parent, length)


def reordered(tree, rng):
    """The same tree with its tips and nodes numbered in another order."""
    height = np.zeros(len(tree.parent))
    for node, above in enumerate(tree.parent[:-1]):
        height[above] = max(height[above], height[node] + 1)
    old = np.lexsort((rng.random(len(height)), height))
    parent = np.r_[np.argsort(old)[tree.parent[old[:-1]]], -1]
    return Tree([tree.labels[i] for i in old[: tree.n_tips]], parent, tree.length[old])


def distances(tree):
    """Patristic distances between all tips, from the branches that their paths to the root do not share."""
    path = np.zeros((tree.n_tips, len(tree.parent)), dtype=bool)
    for tip in range(tree.n_tips):
        node = tip
        while tree.parent[node] >= 0:
            path[tip, node], node = True, tree.parent[node]
    return (path[:, None] ^ path[None]) @ tree.length


def awkward_tree(rng, tips, *, zeros=True):
    """A phylogram with polytomies, single-child nodes and, if wanted, branches of length zero."""
    parent, loose = [-1] * tips, list(range(tips))
    while len(loose) > 1:
        for child in rng.permutation(loose)[: rng.choice([1, 2, 2, 2, 3, 5])]:
            parent[child] = len(parent)
            loose.remove(child)
        loose.append(len(parent))
        parent.append(-1)
    length = rng.exponential(size=len(parent)) * (rng.random(len(parent)) > 0.2 * zeros)
    return Tree([f"s{i}" for i in range(tips)], parent, length)


@st.composite
def awkward_communities(draw):
    """Any richness from 2 to the whole pool, on an `awkward_tree`, with traits that tie."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    tree = awkward_tree(rng, draw(st.integers(3, 30)))
    trait = np.round(rng.standard_t(2, tree.n_tips), draw(st.sampled_from([0, 1, 8])))
    trait[0] = trait[1] + 1
    richness = draw(st.integers(2, tree.n_tips))
    return Community(Pool(pd.Series(trait, tree.labels), tree), rng.permutation(tree.labels)[:richness])


def in_other_units(community, *, scale=1.0, shift=0.0, time=1.0):
    """The community as real data, with the trait and the branch lengths converted."""
    pool, tree = community.pool, community.pool.tree
    tree = tree and Tree(tree.labels, tree.parent, tree.length * time)
    return Community(Pool(pool.trait * scale + shift, tree), community.species)
