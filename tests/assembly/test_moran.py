"""Moran's I on phylograms that are too large to visit pair by pair."""

import numpy as np
import pandas as pd
import pytest

from tests.assembly.small_pools import awkward_tree, ladder
from traitlab.assembly.moran import PAIRS_PER_TIP
from traitlab.assembly.splits import splits_of
from traitlab.assembly.statistics import summary_statistics
from traitlab.data.pool import Community, Pool
from traitlab.data.tree import Tree

TIPS = 2 * PAIRS_PER_TIP


def matrix_form(tree, trait):
    order, tips, splits = splits_of(tree)
    apart = np.full((TIPS, TIPS), np.inf)
    for i in range(TIPS - 1):
        meet = np.minimum.accumulate(splits[i:])
        apart[i, i + 1 :] = apart[i + 1 :, i] = (tips[i] - meet) + (tips[i + 1 :] - meet)
    weights, e = 1 / apart, trait[order] - trait.mean()
    return e @ (weights / weights.sum(axis=1, keepdims=True)) @ e / (e @ e)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
@pytest.mark.parametrize("spread", [0.3, 5])
@pytest.mark.parametrize("shape", ["ladder", "awkward"])
def test_the_sum_of_exponentials_matches_the_matrix_form(shape, spread, unit):
    rng = np.random.default_rng(1)
    tree = ladder(TIPS) if shape == "ladder" else awkward_tree(rng, TIPS)
    tree = Tree(tree.labels, tree.parent, unit * tree.length * rng.lognormal(0, spread, tree.length.size))
    trait = rng.normal(size=TIPS) + np.linspace(0, 3, TIPS)
    community = Community(Pool(pd.Series(trait, tree.labels), tree), tree.labels)
    assert summary_statistics(community)["Moran.I"] == pytest.approx(matrix_form(tree, trait), abs=1e-10)
