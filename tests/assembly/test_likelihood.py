"""The likelihood against enumeration, against brute-force quadrature, and on simulated truths."""

import math
from itertools import combinations, permutations

import numpy as np
import pytest
from scipy.special import logsumexp

from benchmarks.validation import enumeration
from benchmarks.validation.likelihood_accuracy import PAPER_PRIOR, recovery
from traitlab.assembly.likelihood import Evidence
from traitlab.assembly.likelihood_competition import grouped, log_competition
from traitlab.assembly.likelihood_filtering import log_filtering, workspace
from traitlab.assembly.models import MODELS
from traitlab.assembly.priors import TauPrior
from traitlab.assembly.simulate import Assembly

TRAITS = np.array([-5.1, -2.0, -1.7, -0.2, 0.3, 0.3, 1.1, 2.4, 3.0, 9.0])
SMALL = [[0, 9], [4, 5, 6], [0, 1, 7, 8, 9], [2, 3, 4, 6], [0, 1, 2, 3, 5, 6, 7, 8, 9], list(range(9))]


def mask(members, size=10):
    return np.isin(np.arange(size), members)


def simulated(seed, **settings):
    draws = Assembly(**settings).draw(seed)
    return draws.pools.traits[0], draws.present[0], draws.truth


@pytest.mark.parametrize("model", ["filtering", "competition"])
def test_the_enumeration_is_the_sum_over_orders_of_entry(model):
    total = 0.0
    for order in permutations([1, 4, 5, 9]):
        chance = 1.0
        for step, species in enumerate(order):
            weight = np.ones(10)
            if model == "filtering" or step:
                centre = 1.0 if model == "filtering" else TRAITS[list(order[:step])].mean()
                weight = MODELS[model].acceptance(TRAITS, centre, 20.0)
            chance *= weight[species] / np.delete(weight, order[:step]).sum()
        total += chance
    optimum = np.ones(1) if model == "filtering" else None
    exact = enumeration.log_probability(TRAITS, mask([1, 4, 5, 9]), np.array([20.0]), optimum)
    assert exact[0] == pytest.approx(math.log(total))


@pytest.mark.parametrize("members", SMALL)
@pytest.mark.parametrize("prior", [PAPER_PRIOR, TauPrior(0.5, 500, log=True), TauPrior(3, 3)], ids=str)
def test_equals_enumeration(members, prior):
    present = mask(members)
    ours = Evidence(TRAITS, present, prior, particles=20_000)
    evidence, tau, optimum = enumeration.filtering_posterior(TRAITS, present, prior, optima=101)
    assert ours.log_evidence["neutral"] == pytest.approx(-math.log(math.comb(10, len(members))))
    assert ours.log_evidence["filtering"] == pytest.approx(evidence, abs=0.03)
    assert ours.tau["filtering"].mean == pytest.approx(tau, rel=0.03)
    assert ours.optimum().mean == pytest.approx(optimum, abs=0.05)
    exact = enumeration.log_competition_evidence(TRAITS, present, prior)
    assert ours.log_evidence["competition"] == pytest.approx(exact, abs=0.06)


def test_the_probabilities_of_all_communities_add_to_one():
    fits = [Evidence(TRAITS[:8], mask(members, 8), PAPER_PRIOR) for members in combinations(range(8), 4)]
    for model in MODELS:
        assert sum(math.exp(fit.log_evidence[model]) for fit in fits) == pytest.approx(1, abs=0.015)


@pytest.mark.parametrize("residents", [(30, 10, 35), (20, 20, 20)])
def test_competition_equals_enumeration_for_a_large_community_of_tied_species(residents):
    traits = np.repeat([-3.0, 0.4, 2.0], 40)
    present = np.concatenate([np.arange(40) < count for count in residents])
    exact = enumeration.log_competition_evidence(traits, present, TauPrior(4, 4))
    ours = Evidence(traits, present, TauPrior(4, 4), particles=16_000)
    assert ours.log_evidence["competition"] == pytest.approx(exact, abs=0.2)


def test_the_estimate_is_unbiased_when_rare_orders_of_entry_carry_the_sum():
    """These residents are likeliest if the mean first lingers on the absent, far from where it ends."""
    traits, present = np.repeat([-3.0, 0.4, 2.0], 40), mask([*range(38), *range(80, 92)], 120)
    groups = grouped(traits[present], traits[~present])
    estimates = [log_competition(*groups, math.log(4), 256, 50, seed) for seed in range(1500)]
    exact = enumeration.log_competition_evidence(traits, present, TauPrior(4, 4))
    assert logsumexp(estimates) - math.log(len(estimates)) == pytest.approx(exact, abs=0.2)


@pytest.mark.parametrize(("n_local", "tau"), [(2, 1.0), (300, 0.01), (300, 3.0), (2900, 1.0), (2999, 50.0)])
def test_wallenius_integral_in_a_large_pool(n_local, tau):
    rng = np.random.default_rng(n_local)
    traits = rng.normal(size=3000)
    log_weight = -((traits - 0.3) ** 2) / tau
    present = mask(np.argsort(-log_weight - rng.gumbel(size=3000))[:n_local], 3000)
    log_s = np.arange(-15, 9, 0.01)
    log_x = log_s[:, None] + log_weight[present] - logsumexp(log_weight[~present])
    integrand = log_s - np.exp(log_s) + np.log(-np.expm1(-np.exp(np.minimum(log_x, 50)))).sum(axis=1)
    residents, absent = np.sort(traits[present]), np.sort(traits[~present])
    ours = log_filtering(residents, absent, 0.3, math.log(tau), workspace(residents))
    assert ours == pytest.approx(logsumexp(integrand) + math.log(0.01), abs=0.003)


def test_a_tiny_tau_confines_the_optimum_to_where_the_residents_are_the_nearest():
    traits = np.sort(np.random.default_rng(2).normal(size=1000))
    ours = Evidence(traits, mask(range(300, 600), 1000), TauPrior(1e-9, 1e-8))
    low, high = (traits[299] + traits[599]) / 2, (traits[300] + traits[600]) / 2
    quantiles = (np.array(ours.optimum().interval(0.9)) - low) / (high - low)
    np.testing.assert_allclose(quantiles, [0.05, 0.95], atol=0.01)
    sd = traits.std(ddof=1)
    mass = (high - low) * math.exp(-(((low - traits.mean()) / sd) ** 2) / 2) / (sd * math.sqrt(2 * math.pi))
    assert ours.log_evidence["filtering"] == pytest.approx(math.log(mass), abs=0.02)


def test_all_but_one_of_many_tied_species():
    ours = Evidence(np.r_[1.0, np.zeros(599)], ~mask([5], 600), PAPER_PRIOR)
    np.testing.assert_allclose(list(ours.probabilities.values()), 1 / 3, atol=0.01)


@pytest.mark.parametrize("model", ["filtering", "competition"])
def test_a_pool_of_ten_thousand_pins_tau_down(model):
    traits, present, _ = simulated(1, n_regional=10_000, n_local=5000, model=model, tau=8.0, sigma2=3.0)
    ours = Evidence(traits, present, PAPER_PRIOR)
    lower, upper = ours.tau[model].interval(0.999)
    assert ours.probabilities[model] > 0.999
    assert 5 < lower < 8 < upper < 12


@pytest.mark.parametrize(
    ("n_regional", "n_local", "real", "error"), [(100, 50, False, 8.5), (200, 20, True, 33)]
)
def test_probabilities_and_intervals_are_calibrated(n_regional, n_local, real, error):
    found = recovery(n_regional, n_local, 300, seed=1, real=real)
    assert found["Error (%)"] < error
    assert found["Calibration error"] < 0.05
    assert 85 < found["Coverage, filtering (%)"] < 95
    assert 85 < found["Coverage, competition (%)"] < 95


def test_intervals_for_the_optimum_cover():
    draws = Assembly(model="filtering", trait_model="both").draw(1, range(200))
    cases = zip(draws.pools.traits, draws.present, strict=True)
    lower, upper = np.array([Evidence(*case, PAPER_PRIOR).optimum().interval() for case in cases]).T
    assert 0.84 < np.mean((lower < draws.truth["optimum"]) & (draws.truth["optimum"] < upper)) < 0.96
