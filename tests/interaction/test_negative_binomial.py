import math

import numpy as np
import pytest
from hypothesis import given, reject, settings
from scipy.special import gammaln

from tests.interaction import count_twins as twins
from traitlab.data.survey import Survey
from traitlab.errors import InputError
from traitlab.interaction.analysis import interaction_test
from traitlab.interaction.design import prepare
from traitlab.interaction.negative_binomial import check_counts, fit_negative_binomial, fit_table
from traitlab.interaction.negative_binomial_likelihood import dispersion_terms, set_means, tally_counts
from traitlab.interaction.simulate import LogLinear, simulate_gaussian, simulate_loglinear
from traitlab.parallel import Cancellation, Cancelled, Watcher, watching

# MASS::glm.nb under R 4.2.2: b_te, θ, θ without interaction, log-likelihood, likelihood ratio.
GLM_NB = {
    "aravo": (0.1110729, 1.502820, 1.459499, -3778.431587, 11.475335),
    "dune": (0.3833414, 0.503337, 0.463408, -688.542617, 15.283031),
    "spider": (-1.0614628, 0.434122, 0.351331, -798.400865, 53.902090),
}


@pytest.mark.parametrize("name", GLM_NB)
def test_matches_r(shared_data, name):
    fit = fit_negative_binomial(twins.real_survey(shared_data, name), *twins.QUESTIONS[name])
    ours = (fit.estimate, fit.theta, fit.theta_null, fit.log_likelihood, fit.likelihood_ratio)
    assert ours == pytest.approx(GLM_NB[name], abs=2e-5)
    assert not fit.separated


def test_means_are_the_exponential():
    log_means, means = np.linspace(-99, 99, 1001), np.empty(1001)
    set_means(np.zeros(1001), log_means, means)
    np.testing.assert_allclose(means, np.exp(log_means), rtol=1e-13)


@pytest.mark.parametrize("phi", [1e-4, 0.03, 1.0, 40.0])
def test_likelihood_and_its_derivatives_match_scipy(phi):
    counts = np.array([0, 0, 1, 2, 31, 32, 33, 34, 500, 20_000], float)
    means = np.array([1e-9, 40, 0.2, 2, 20, 50, 33, 1, 450, 21_000])

    def exact(log_phi):
        rest = gammaln(counts + 1).sum() - counts @ np.log(means)
        return twins.log_likelihood(counts, means, math.exp(log_phi)) + rest

    below, at, above = (exact(math.log(phi) + step) for step in (-0.005, 0, 0.005))
    value, slope, curve = dispersion_terms(counts, means, tally_counts(counts), phi)
    assert value == pytest.approx(at, abs=1e-8)
    assert slope == pytest.approx((above - below) / 0.01, rel=1e-4)
    assert curve == pytest.approx((above - 2 * at + below) / 0.005**2, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize(("q", "p"), [(1, 1), (3, 2), (9, 2)])
def test_joint_fit_matches_a_fit_with_a_design_matrix(q, p):
    random = np.random.default_rng(q)
    counts = LogLinear(n_sites=14, n_species=10, theta=3, mean_abundance=30).draw(q).abundance
    traits, variables = random.normal(size=(10, q)), random.normal(size=(14, p))
    traits -= traits.mean(axis=0)
    fit = fit_table(counts, variables, traits)
    log_likelihood, phi, coefficients = twins.slow_fit(counts, variables, traits)
    assert fit.log_likelihood == pytest.approx(log_likelihood, abs=1e-6)
    assert fit.phi == pytest.approx(phi, rel=1e-3)
    np.testing.assert_allclose(fit.coefficients(traits).T.ravel(), coefficients, atol=1e-3)


def test_counts_that_vary_less_than_poisson_have_infinite_theta():
    counts = np.random.default_rng(1).binomial(6, 0.6, (12, 12)).astype(float)
    fit = fit_table(counts)
    assert fit.theta == math.inf
    np.testing.assert_allclose(fit.means, np.outer(counts.sum(1), counts.sum(0)) / counts.sum(), rtol=1e-4)


def test_empty_rows_and_columns_change_nothing():
    design = LogLinear(n_sites=12, n_species=12, b_te=0.4).draw(1).design()
    padded = fit_table(
        np.pad(design.abundance, 1), *(np.pad(x, ((1, 1), (0, 0))) for x in (design.variables, design.traits))
    )
    fit = fit_table(design.abundance, design.variables, design.traits)
    assert padded.log_likelihood == pytest.approx(fit.log_likelihood, abs=1e-7)


def test_separation_gives_the_limiting_ratio_and_the_poisson_tests_finite_estimate():
    counts = np.diag([5.0, 7, 3, 9])
    survey = twins.survey_of(counts, range(4), range(4))
    fit = fit_negative_binomial(survey)
    assert fit.separated
    for method in ("poisson_lr", "pit_trap"):
        result = interaction_test(survey, method=method, resamples=9)
        assert result.estimate == pytest.approx(fit.estimate, rel=1e-4)
    assert "separation" in fit.verdict
    assert fit.log_likelihood == pytest.approx(twins.log_likelihood(counts, counts, 0), abs=1e-4)


def test_free_slopes_of_six_species_match_glm_nb_where_mvabund_gives_102_9():
    fit = fit_negative_binomial(simulate_gaussian(n_species=6, n_traits=5, seed=26))
    assert (fit.log_likelihood_null, fit.log_likelihood) == pytest.approx((-378.9178, -318.7911), abs=1e-4)


def test_order_and_units_do_not_matter():
    survey = simulate_loglinear(b_te=0.3, seed=2)
    first, second = (fit_negative_binomial(each) for each in (survey, twins.shuffled_in_other_units(survey)))
    assert second.estimate == pytest.approx(first.estimate, abs=1e-6)
    assert second.likelihood_ratio == pytest.approx(first.likelihood_ratio, abs=1e-6)


@settings(max_examples=100)
@given(twins.awkward_surveys())
def test_awkward_tables_reach_the_highest_peak(survey):
    try:
        design = prepare(survey, None, None).design
    except InputError:
        reject()
    fit = fit_negative_binomial(survey)
    assert math.isfinite(fit.estimate)
    assert fit.log_likelihood >= fit.log_likelihood_null - 1e-3
    for theta in (0.3, 30):
        other = fit_table(design.abundance, design.variables, design.traits, theta=theta)
        assert fit.log_likelihood >= other.log_likelihood - 1e-3
    # The estimate is infinite just where no two occurrences are ordered against the others.
    sites, species = np.nonzero(design.abundance)
    variable, trait = design.variables[sites], design.traits[species]
    concordance = (variable - variable.T) * (trait - trait.T)
    assert fit.separated == (concordance.min() >= 0 or concordance.max() <= 0)


def test_refuses_what_is_not_a_table_of_counts():
    survey = simulate_loglinear(seed=1)
    for factor, message in ((0.37, "needs counts"), (1e12, "counts up to")):
        with pytest.raises(InputError, match=message):
            fit_negative_binomial(Survey(survey.abundance * factor, survey.traits, survey.environment))
    with pytest.raises(InputError, match="at most 5,000,000"):
        check_counts(np.broadcast_to(1.0, (3000, 2000)), "The fit")


def test_refuses_too_many_terms():
    for p, q in ((51, 1), (30, 20)):
        with pytest.raises(InputError, match="at most 50 variable columns and 500"):
            fit_table(np.ones((60, 40)), np.eye(60, p), np.eye(40, q))


def test_can_be_cancelled():
    stop = Cancellation()
    stop.set()
    with watching(Watcher(cancelled=stop)), pytest.raises(Cancelled):
        fit_table(np.ones((4, 4)))
