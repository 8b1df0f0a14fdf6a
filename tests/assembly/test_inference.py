"""The one call: invariances, awkward input, the adequacy check and the verdict."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from benchmarks.validation.misfits import one_clade, two_optima
from tests.assembly.known_communities import kipukas
from tests.assembly.small_pools import awkward_communities, in_other_units, ladder, newick, reordered
from traitlab.assembly.fit import AssemblyFit, Posterior
from traitlab.assembly.inference import infer_assembly
from traitlab.assembly.many import assembly_table
from traitlab.assembly.models import MODELS
from traitlab.assembly.priors import TauPrior
from traitlab.assembly.simulate import simulate_community
from traitlab.data.pool import Community, Pool
from traitlab.errors import InputError


@pytest.mark.parametrize("model", MODELS)
def test_units_tip_order_and_the_tree_do_not_change_the_answer(model):
    community = in_other_units(simulate_community(n_regional=120, n_local=25, model=model, seed=2))
    pool, fit = community.pool, infer_assembly(community)
    centimetres = infer_assembly(in_other_units(community, scale=100, shift=-50, time=1e-3))
    units = np.array([1, 1e4, 1e4, 1e4, 100, 100, 100])
    converted = (centimetres.to_frame() + np.array([0, 0, 0, 0, 50, 50, 50])) / units
    np.testing.assert_allclose(converted, fit.to_frame(), rtol=1e-6)
    shuffled = infer_assembly(
        Community(Pool(pool.trait, reordered(pool.tree, np.random.default_rng(1))), community.species)
    )
    assert centimetres.adequacy.p_value == shuffled.adequacy.p_value == fit.adequacy.p_value
    treeless = infer_assembly(Community(Pool(pool.trait[::-1]), community.species))
    for other in (shuffled, treeless):
        np.testing.assert_allclose(other.to_frame(), fit.to_frame(), rtol=1e-6)
    assert list(treeless.adequacy.checks.index) == ["trait profile", "trait clumps"]


@given(
    awkward_communities(), st.sampled_from([None, (1, 60), 1e-12, (1e-9, 1e-6), (1e9, 1e12), (1e-12, 1e12)])
)
def test_awkward_communities_give_sensible_numbers(community, prior):
    assume(len(community) < len(community.pool))
    fit = infer_assembly(community, tau_prior=prior)
    assert fit.probabilities.sum() == pytest.approx(1)
    assert max(fit.evidence.log_evidence.values()) < 0.2
    assert np.isfinite(fit.optimum.interval()).all()
    for posterior in fit.tau.values():
        lower, upper = posterior.interval()
        assert fit.tau_prior.low <= lower <= posterior.median <= upper <= fit.tau_prior.high
    assert 0 < fit.adequacy.p_value <= 1
    assert "nan" not in fit.verdict


def test_the_kipukas_lean_towards_filtering_of_unknown_strength(shared_data):
    fit = infer_assembly(kipukas(shared_data)["ALL"], tau_prior=(1, 60))
    np.testing.assert_allclose(fit.probabilities, [0.25, 0.75, 0], atol=0.01)
    assert "τ's posterior is just its prior" in fit.verdict
    assert fit.notes == ()


def test_a_phylogram_is_named():
    pool = Pool(pd.Series([1, 2, 4, 8], list("abcd")), newick("((a:1,b:1.3):1,(c:1,d:1):1);"))
    assert "phylogram" in infer_assembly(Community(pool, ["a", "c"])).notes[0]


def test_a_deep_ladder():
    tree = ladder(10_000)
    pool = Pool(pd.Series(np.random.default_rng(1).normal(size=10_000), tree.labels), tree)
    fit = infer_assembly(Community(pool, tree.labels[:500]))
    assert not fit.adequacy.adequate
    assert fit.adequacy.checks.p_value["one clade"] == pytest.approx(1 / 400)


def alarms(communities):
    return np.mean([not infer_assembly(community).adequacy.adequate for community in communities])


def test_the_adequacy_check_seldom_objects_to_the_three_models():
    settings = {"n_regional": 100, "n_local": 40, "trait_model": "both"}
    assert (
        alarms(
            simulate_community(model=model, seed=seed, **settings) for model in MODELS for seed in range(40)
        )
        < 0.04
    )


@pytest.mark.parametrize("misfit", [two_optima, one_clade])
def test_the_adequacy_check_finds_other_processes(misfit):
    pools = [simulate_community(trait_model="both", seed=seed).pool for seed in range(20)]
    communities = [misfit(pool, 70, np.random.default_rng(seed)) for seed, pool in enumerate(pools)]
    assert alarms(communities) >= 0.9
    assert infer_assembly(communities[0]).verdict.startswith("None of the three models fits")
    assert infer_assembly(communities[0], adequacy=False).adequacy is None


@pytest.mark.parametrize("method", ["forest", "abc"])
def test_the_other_methods_agree_and_are_checked_too(method):
    community = simulate_community(n_regional=80, n_local=40, model="filtering", tau=3.0, sigma2=8.0, seed=1)
    fit = infer_assembly(community, method=method, rows_per_model=200)
    assert (fit.method, fit.best_model) == (method, "filtering")
    assert fit.adequacy.p_value == infer_assembly(community).adequacy.p_value


@pytest.mark.parametrize(
    ("probabilities", "spread", "phrases"),
    [
        ([0.001, 0.999, 0], 2, ["point to environmental filtering (over 99%)", "τ is about 20 "]),
        (
            [0.2, 0.8, 0],
            2,
            ["lean towards environmental filtering (80%)", "rule out neutral assembly (20%)."],
        ),
        ([0.3, 0.4, 0.3], 200, ["cannot tell", "or competition (30%)", "just its prior"]),
    ],
)
def test_the_verdict(probabilities, spread, phrases):
    grid = np.linspace(1, 60, 200)
    tau = {"filtering": Posterior.from_grid(grid, np.exp(-(((grid - 20) / spread) ** 2)))}
    fit = AssemblyFit(
        probabilities=pd.Series(probabilities, list(MODELS)), tau=tau, tau_prior=TauPrior(1, 60), method="abc"
    )
    for phrase in phrases:
        assert phrase in fit.verdict


def test_the_verdict_gives_no_interval_that_only_the_end_of_the_prior_bounds():
    pool = Pool(pd.Series(np.linspace(0, 1, 60)))
    narrow, hollow = Community(pool, range(24, 36)), Community(pool, [*range(12), *range(48, 60)])
    assert "or less: it lies at the lower end of its prior" in infer_assembly(narrow, adequacy=False).verdict
    assert (
        "or more: it lies at the upper end"
        in infer_assembly(hollow, tau_prior=(0.001, 0.02), adequacy=False).verdict
    )
    sites = pd.DataFrame([pool.trait.between(0.4, 0.6)], index=["narrow"]).astype(int)
    assert assembly_table(pool, sites, adequacy=False, runs=9)["tau_at_edge"].tolist() == ["lower"]
    inside = simulate_community(n_regional=400, n_local=200, model="filtering", sigma2=8.0, tau=4.0, seed=1)
    assert "90% interval" in infer_assembly(inside, adequacy=False).verdict


def test_one_simulated_model_is_no_evidence_for_it():
    fit = AssemblyFit(probabilities=pd.Series({"filtering": 1.0}), tau_prior=TauPrior(1, 60), method="abc")
    assert "no models were compared" in fit.verdict


def test_a_level_in_per_cent_is_refused():
    with pytest.raises(InputError, match="level must be a number from 0 to 1"):
        Posterior.from_samples(np.arange(1.0, 9), TauPrior(1, 60)).interval(95)


def test_a_newly_registered_model_is_judged_by_simulation_and_named_by_the_likelihood(monkeypatch):
    monkeypatch.setitem(MODELS, "twin", MODELS["filtering"])
    community = simulate_community(n_regional=40, n_local=15, model="filtering", tau=2, seed=1)
    assert infer_assembly(community, method="abc", rows_per_model=100).probabilities["twin"] > 0.2
    fit = infer_assembly(community)
    assert fit.probabilities["twin"] == 0
    assert "'twin' has no likelihood" in fit.notes[0]


def test_a_posterior_from_samples():
    posterior = Posterior.from_samples(
        np.sqrt(np.random.default_rng(1).uniform(size=20_000)), TauPrior(1e-9, 1)
    )
    assert posterior.mean == pytest.approx(2 / 3, abs=0.01)
    assert posterior.interval() == pytest.approx(np.sqrt([0.05, 0.95]), abs=0.01)
    assert np.interp(0.5, posterior.grid, posterior.density) == pytest.approx(1, abs=0.05)
    assert Posterior.from_samples(np.full(3, 2.0), TauPrior(2, 2)).interval() == (2, 2)


def test_the_curve_of_draws_has_tails_and_is_smoothed_where_the_prior_is_flat():
    random, prior = np.random.default_rng(1), TauPrior(0.1, 50, log=True)
    peaked = Posterior.from_samples(random.normal(20, 2, 30), TauPrior(1, 60))
    assert max(peaked.density[[0, -1]]) < 0.01 * peaked.density.max()
    flat = Posterior.from_samples(prior.quantile(random.uniform(size=20_000)), prior)
    assert flat.density == pytest.approx(prior.density(flat.grid), rel=0.1)


@pytest.mark.parametrize(
    ("species", "scale", "options", "cause"),
    [
        ("a", 1, {}, "at least 2"),
        ("abc", 1, {}, "wider pool"),
        ("ab", 1e200, {"tau_prior": (1, 2)}, "another unit"),
        ("ab", 1, {"method": "likelyhood"}, "Did you mean 'likelihood'"),
        ("ab", 1, {"particle": 100}, "Did you mean 'particles'"),
        ("ab", 1, {"particles": 0}, "whole number"),
        ("ab", 1, {"tau_prior": (0, 1)}, "above 0"),
    ],
)
def test_refusals(species, scale, options, cause):
    with pytest.raises(InputError, match=cause):
        infer_assembly(Community(Pool(pd.Series([1.0, 2, 4], list("abc")) * scale), list(species)), **options)
