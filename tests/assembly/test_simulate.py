"""The simulator against theory and against enumeration."""

from collections import Counter
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.assembly.small_pools import awkward_tree, distances
from traitlab.assembly.colonisation import colonisation
from traitlab.assembly.evolution import evolve_pools
from traitlab.assembly.models import MODELS
from traitlab.assembly.ordering import order_of
from traitlab.assembly.priors import TauPrior
from traitlab.assembly.simulate import Assembly, assemble, pool_arrays, simulate_community
from traitlab.assembly.splits import splits_of, tree_of
from traitlab.data.pool import Community, Pool
from traitlab.errors import InputError


@given(st.lists(st.floats(allow_nan=False) | st.floats(0, 1), min_size=1, max_size=300))
def test_order_of_sorts(values):
    order = order_of(np.array(values))
    assert sorted(order) == list(range(len(values)))
    assert np.array(values)[order].tolist() == sorted(values)


@given(st.integers(0, 10**6), st.integers(2, 25))
def test_depths_describe_the_whole_tree(seed, tips):
    tree = awkward_tree(np.random.default_rng(seed), tips, zeros=False)
    order, *depths = splits_of(tree)
    rebuilt = tree_of([tree.labels[i] for i in order], *depths)
    np.testing.assert_allclose(distances(rebuilt), distances(tree)[np.ix_(order, order)], atol=1e-12)


def test_pure_birth_trees_have_yules_waiting_times_and_shape():
    splits = Assembly(n_regional=12, n_local=2, speciation=0.7, extinction=0).draw(1, range(4000)).pools
    waits = np.diff(np.c_[np.sort(splits.split_depth), splits.tip_depth[:, 0]]) * 0.7 * np.arange(2, 13)
    assert stats.kstest(waits.ravel(), "expon").pvalue > 0.001
    assert stats.chisquare(np.bincount(splits.split_depth.argmin(axis=1))).pvalue > 0.001


def test_trees_with_extinction_have_the_expected_crown_age():
    """Gernhard (2008): the crown is the oldest of N - 1 ages that are independent given the origin."""
    speciation, death, tips = 1.0, 0.6, 30
    settings = Assembly(n_regional=tips, n_local=2, speciation=speciation, extinction=death)
    decay = np.exp(-(speciation - death) * settings.draw(2, range(4000)).pools.tip_depth[:, 0])
    share = speciation * (1 - decay) / (speciation - death * decay)
    assert stats.kstest(share, stats.beta(tips - 1, 2).cdf).pvalue > 0.001


@pytest.mark.parametrize("alpha", [0.0, 1e-9, 0.4])
def test_traits_have_the_covariance_of_their_model(alpha):
    rows, sigma2 = 3000, 2.5
    rates = (np.full(rows, value) for value in (0.5, 0.4, sigma2, alpha))
    whitened = []
    for trait, *depths in zip(*evolve_pools(np.arange(rows), *rates, 4), strict=True):
        shared = np.diag(depths[0])
        for i, j in zip(*np.triu_indices(4, 1), strict=True):
            shared[i, j] = shared[j, i] = depths[1][i:j].min()
        if alpha:
            shared = (
                np.exp(-2 * alpha * (depths[0][0] - shared)) * -np.expm1(-2 * alpha * shared) / (2 * alpha)
            )
        whitened.append(np.linalg.solve(np.linalg.cholesky(sigma2 * shared), trait))
    assert stats.kstest(np.ravel(whitened), "norm").pvalue > 0.001
    np.testing.assert_allclose(np.cov(np.transpose(whitened)), np.eye(4), atol=0.1)


def probability_of_order(model, trait, order, tau, optimum):
    """The paper's rejection algorithm, step by step."""
    probability, outside = 1.0, list(range(len(trait)))
    for step, species in enumerate(order):
        weight = np.ones(len(trait))
        if model == "filtering":
            weight = np.exp(-((trait - optimum) ** 2) / tau)
        elif model == "competition" and step:
            weight = -np.expm1(-((trait - trait[list(order[:step])].mean()) ** 2) / tau)
        probability *= weight[species] / weight[outside].sum()
        outside.remove(species)
    return probability


@pytest.mark.parametrize(
    ("model", "tau"),
    [("neutral", 1.0), ("filtering", 4.0), ("competition", 0.3), ("competition", 5.0), ("competition", 1e12)],
)
def test_orders_of_entry_match_enumeration(model, tau):
    trait, rows = np.array([-1.0, 0.1, 0.6, 1.5, 3.5]), 60_000
    entry = np.empty((rows, 3), dtype=np.int64)
    MODELS[model].sampler(trait[None], np.full(rows, tau), np.full(rows, 0.8), np.arange(rows), entry)
    seen, orders = Counter(map(tuple, entry.tolist())), list(permutations(range(5), 3))
    expected = [rows * probability_of_order(model, trait, order, tau, 0.8) for order in orders]
    assert stats.chisquare([seen[order] for order in orders], expected).pvalue > 0.001


@given(
    st.sampled_from(list(MODELS)),
    st.sampled_from([1e-12, 1e-3, 10, 1e12]),
    st.sampled_from([(3, 2), (3, 3), (40, 2), (40, 39), (500, 500)]),
    st.sampled_from([1e-9, 1, 1e9]),
    st.sampled_from([0, 0.1, 1e3]),
)
def test_a_community_always_has_the_size_asked_for(model, tau, sizes, sigma2, alpha):
    settings = {"n_regional": sizes[0], "n_local": sizes[1], "sigma2": sigma2, "alpha": alpha}
    community = simulate_community(model=model, tau=tau, trait_model="OU", seed=1, **settings)
    assert (len(community.pool), len(community)) == sizes


def test_a_perfect_filter_takes_the_nearest_species_and_breaks_ties_at_random():
    community = simulate_community(model="filtering", tau=1e-12, seed=3)
    nearest = (community.pool.trait - community.truth["optimum"]).abs().sort_values().index[:100]
    assert community.species == tuple(nearest)
    pools, _ = pool_arrays(Pool(pd.Series([0.0] * 5 + [1.0] * 5)))
    prior = TauPrior(1e-300, 1e-300)
    draws = assemble(pools, model="filtering", n_local=2, tau_prior=prior, seed=1, rows=range(4000))
    np.testing.assert_allclose(draws.present.mean(axis=0), 0.2, atol=0.03)


def test_competition_among_tied_species_ends():
    pool = Pool(pd.Series([0.1] * 200 + [5.0]))
    assert len(simulate_community(pool=pool, n_local=201, model="competition", tau=1e9, seed=1)) == 201


@pytest.mark.parametrize("model", ["filtering", "competition"])
def test_one_seed_keeps_its_latent_draws_as_settings_move(model):
    first = simulate_community(model=model, tau=10, sigma2=2, speciation=1, seed=5)
    nudged = simulate_community(model=model, tau=10.3, sigma2=2, speciation=1, seed=5)
    assert len(set(first.species) & set(nudged.species)) > 90
    rescaled = simulate_community(sigma2=16, speciation=2, n_local=7, seed=5).pool
    np.testing.assert_allclose(rescaled.tree.length[:-1], first.pool.tree.length[:-1] / 2)
    np.testing.assert_allclose(rescaled.trait, first.pool.trait * 2)


def test_truth_records_a_fresh_seed_and_what_was_drawn():
    community = simulate_community(model="competition", tau=(2, 3))
    assert 2 < community.truth["tau"] < 3
    assert community.truth["optimum"] is None
    assert community.pool.simulated
    again = simulate_community(model="competition", tau=(2, 3), seed=community.truth["seed"])
    assert again.species == community.species


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_local": 201}, "cannot be drawn from a pool of 200"),
        ({"model": "filter"}, "Did you mean 'filtering'"),
        ({"sigma": 1}, "Did you mean 'sigma2'"),
        ({"tau": 0}, "tau must be"),
        ({"pool": Pool(pd.Series([1.0, 2.0, 3.0]))}, "Give n_local"),
        ({"pool": Pool(pd.Series([1.0, 2.0, 3.0])), "n_local": 2, "alpha": 0.1}, "alpha"),
        ({"pool": Pool(pd.Series([1.0, 2.0, 1e200])), "n_local": 2, "tau": 1}, "unit"),
    ],
)
def test_impossible_settings_get_a_sentence(settings, message):
    with pytest.raises(InputError, match=message):
        simulate_community(**settings)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("tau", [1e-12, 20, 1e12])
def test_a_replay_ends_in_its_own_community(model, tau):
    community = simulate_community(n_regional=30, n_local=12, model=model, tau=tau, seed=2)
    trace = colonisation(community, most_rejections=4)
    assert tuple(trace.species[trace.accepted]) == community.species
    assert trace.acceptance.between(0, 1).all()
    assert trace.groupby("residents").size().max() <= 5
    assert all(row.species not in community.species[: row.residents] for row in trace.itertuples())
    with pytest.raises(InputError, match="Only a simulated"):
        colonisation(Community(community.pool, community.species))


def test_candidates_in_a_replay_succeed_as_often_as_their_acceptance_says():
    settings = {"n_regional": 600, "n_local": 400, "sigma2": 2, "speciation": 1, "tau": 10, "seed": 1}
    trace = colonisation(simulate_community(model="competition", **settings), most_rejections=1000)
    for half in (trace[trace.acceptance < 0.3], trace[trace.acceptance >= 0.3]):
        sd = np.sqrt((half.acceptance * (1 - half.acceptance)).sum())
        assert abs(half.accepted.sum() - half.acceptance.sum()) < 3.3 * sd
