"""Fits of trait evolution against geiger 2.0.11 and against full covariance matrices."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from scipy import stats

from tests.assembly.known_communities import kipukas
from tests.assembly.small_pools import (
    awkward_communities,
    awkward_tree,
    distances,
    in_other_units,
    ladder,
    newick,
)
from traitlab.assembly.simulate import simulate_community
from traitlab.assembly.trait_models import fit_trait_models
from traitlab.data.pool import Pool
from traitlab.errors import InputError


@pytest.mark.parametrize(
    ("model", "bounds", "alpha", "sigma2", "root", "log_likelihood", "aicc"),
    [
        ("BM", None, 0, 0.330963713, 0.989295916, -280.701579117, 565.512249143),
        ("white", None, np.nan, 1.228342862, -0.473811252, -171.960182011, 348.029454932),
        ("OU", (1e-200, np.e), np.e, 6.893008131, -0.480868821, -171.108668258, 348.437520003),
        ("OU", (1e-200, 0.2), 0.2, 0.767573690, -0.475507148, -186.438119167, 379.096421820),
        ("OU", (0.1, 0.9), 0.9, 2.463036307, -0.480148198, -173.470823083, 353.161829652),
        ("OU", None, 5.041543817, 12.566511842, -0.480177230, -170.902593894, 348.025371274),
    ],
)
def test_matches_geiger_on_the_kipukas(shared_data, model, bounds, alpha, sigma2, root, log_likelihood, aicc):
    fits = fit_trait_models(kipukas(shared_data)["ALL"].pool, alpha=bounds)
    ours = fits.to_frame().loc[model]
    np.testing.assert_allclose(ours[["alpha", "sigma2", "root"]], [alpha, sigma2, root], rtol=1e-4)
    np.testing.assert_allclose(ours[["log_likelihood", "aicc"]], [log_likelihood, aicc], atol=1e-5)
    assert fits.notes == ()  # the tree is ultrametric only to rounding


@pytest.mark.parametrize("alpha", [1e-9, 0.3, 4.0, 1e4])
def test_equals_the_multivariate_normal_on_a_phylogram_with_polytomies(alpha):
    rng = np.random.default_rng(5)
    tree = awkward_tree(rng, 25, zeros=False)
    trait, apart, depth = rng.normal(3, 2, 25), distances(tree), tree.depth[:25]
    shared = (depth[:, None] + depth - apart) / 2
    shapes = {
        "BM": shared,
        "OU": np.exp(-alpha * apart) * -np.expm1(-2 * alpha * shared.clip(0)) / (2 * alpha),
    }
    fits = fit_trait_models(Pool(pd.Series(trait, tree.labels), tree), alpha=alpha)
    assert "phylogram" in fits.notes[0]
    for model, shape in shapes.items():
        weights = np.linalg.solve(shape, np.ones(25))
        root = weights @ trait / weights.sum()
        sigma2 = (trait - root) @ np.linalg.solve(shape, trait - root) / 25
        expected = root, sigma2, stats.multivariate_normal(np.full(25, root), sigma2 * shape).logpdf(trait)
        np.testing.assert_allclose(
            fits.table.loc[model, ["root", "sigma2", "log_likelihood"]], expected, rtol=1e-7
        )


def test_recovers_the_simulated_process_in_any_unit():
    settings = {"n_regional": 2000, "sigma2": 3.0, "alpha": 0.2, "speciation": 0.2, "seed": 1}
    community = simulate_community(trait_model="OU", **settings)
    fits = fit_trait_models(community.pool)
    assert fits.verdict == "The trait is best described by Ornstein–Uhlenbeck."
    np.testing.assert_allclose(fits.table.loc["OU", ["alpha", "sigma2"]], [0.2, 3], rtol=0.2)
    converted = fit_trait_models(in_other_units(community, scale=100, shift=1e4, time=1e6).pool).table
    np.testing.assert_allclose(converted.delta_aicc, fits.table.delta_aicc, atol=1e-5)
    np.testing.assert_allclose(converted.alpha * 1e6, fits.table.alpha, rtol=1e-4)
    drift = fit_trait_models(simulate_community(trait_model="BM", **settings).pool).table
    assert drift.sigma2["BM"] == pytest.approx(3, rel=0.1)
    assert drift.delta_aicc["BM"] < 4


def test_tips_that_no_branch_separates_get_the_shortest_tip_branch():
    trait = pd.Series([1.0, 2, 4, 3, 7], list("abcde"))
    stuck = fit_trait_models(Pool(trait, newick("((a:0,b:0):2,(c:0.5,d:0.5):1.5,e:2);")))
    apart = fit_trait_models(Pool(trait, newick("((a:0.5,b:0.5):2,(c:0.5,d:0.5):1.5,e:2);")))
    np.testing.assert_allclose(stuck.table.aicc, apart.table.aicc, rtol=1e-6)
    assert "'a', 'b'" in stuck.notes[0]


@given(awkward_communities())
def test_awkward_trees_give_finite_fits(community):
    assume(len(community.pool) >= 5 and community.pool.tree.depth.max() > 0)
    table = fit_trait_models(community.pool).table
    assert np.isfinite(table.drop(columns="alpha")).all(axis=None)
    assert table.log_likelihood["OU"] > table.log_likelihood["BM"] - 1e-3


def test_a_deep_ladder():
    tree = ladder(10_000)
    table = fit_trait_models(
        Pool(pd.Series(np.random.default_rng(1).normal(size=10_000), tree.labels), tree)
    ).table
    assert table.delta_aicc["white"] < 4 < table.delta_aicc["BM"]


@pytest.mark.parametrize(
    ("tips", "text", "cause"),
    [
        ("abcde", None, "need a tree"),
        ("abc", "(a:1,b:1,c:1);", "at least 5"),
        ("abcde", "(a:0,b:0,c:0,d:0,e:0);", "zero"),
    ],
)
def test_refusals(tips, text, cause):
    with pytest.raises(InputError, match=cause):
        fit_trait_models(Pool(pd.Series(range(len(tips)), list(tips)), text and newick(text)))
