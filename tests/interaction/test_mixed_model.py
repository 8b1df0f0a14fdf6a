import math

import numpy as np
import pytest
from hypothesis import given, reject
from scipy import optimize, stats

from tests.interaction import count_twins as twins
from traitlab.data.examples import example_survey
from traitlab.errors import InputError
from traitlab.interaction.analysis import interaction_test
from traitlab.interaction.method import Design
from traitlab.interaction.mixed_model import fit_mixed_model, fit_random_slopes
from traitlab.interaction.mixed_model_laplace import Laplace
from traitlab.interaction.negative_binomial import fit_negative_binomial, log_factorials
from traitlab.interaction.simulate import LogLinear, simulate_loglinear

# glmmTMB(y ~ site + sp + te + (0 + e | sp)): b_te, se, sd of slopes, θ, log-likelihood, likelihood ratio.
# With nbinom2 on aravo it runs off towards the Poisson fit, which is therefore the answer.
GLMMTMB = {
    ("aravo", "poisson"): (-0.151261, 0.232426, 1.914264, math.inf, -3272.808760, 0.427261),
    ("aravo", "negative_binomial"): (-0.151261, 0.232426, 1.914264, math.inf, -3272.808760, 0.427261),
    ("dune", "poisson"): (0.457452, 0.152895, 0.625808, math.inf, -772.935170, 8.464159),
    ("dune", "negative_binomial"): (0.494431, 0.168743, 0.605191, 0.599830, -683.451609, 8.486975),
    ("spider", "poisson"): (-1.055829, 0.626957, 2.063081, math.inf, -1372.126296, 2.534178),
    ("spider", "negative_binomial"): (-1.016401, 0.562259, 1.790863, 0.841935, -739.630413, 2.840058),
}


@pytest.mark.parametrize(("name", "family"), GLMMTMB)
def test_matches_glmmtmb(shared_data, name, family):
    fit = fit_mixed_model(twins.real_survey(shared_data, name), *twins.QUESTIONS[name], family=family)
    estimate, se, *_ = fit.coefficients.iloc[0]
    ours = (estimate, se, fit.slope_sd, fit.theta, fit.log_likelihood, fit.likelihood_ratio)
    assert ours == pytest.approx(GLMMTMB[name, family], abs=5e-5)


def test_likelihood_and_derivatives_match_their_definitions():
    design = LogLinear(n_sites=6, n_species=5, n_traits=2, mean_abundance=3).draw(1).design()
    counts, variable, (n, m) = design.abundance, design.variables[:, 0], design.abundance.shape
    parameters = np.append(np.random.default_rng(1).normal(0.4, 0.4, n + m + 2), [0.7, 0.8])
    sd, phi, expected = 0.7, 0.64, 0.0
    for j, slope in enumerate(design.traits @ parameters[n + m : -2]):

        def joint(u, j=j, slope=slope):
            means = np.exp(parameters[:n] + parameters[n + j] + (slope + u) * variable)
            return twins.log_likelihood(counts[:, j], means, phi) + stats.norm.logpdf(u, scale=sd)

        mode = optimize.minimize_scalar(lambda u, joint=joint: -joint(u)).x
        curvature = (2 * joint(mode) - joint(mode - 1e-3) - joint(mode + 1e-3)) / 1e-6
        expected += joint(mode) + 0.5 * math.log(2 * math.pi / curvature)
    model = Laplace(counts, variable, design.traits)
    point = model.at(parameters, np.zeros(m))
    assert point.value - log_factorials(counts) == pytest.approx(expected, abs=1e-5)

    nudges = 1e-5 * np.eye(parameters.size)
    up, down = ([model.at(parameters + sign * row, np.zeros(m)) for row in nudges] for sign in (1, -1))
    pairs = list(zip(up, down, strict=True))
    np.testing.assert_allclose(point.gradient, [(a.value - b.value) / 2e-5 for a, b in pairs], atol=1e-6)
    information = [(b.gradient - a.gradient) / 2e-5 for a, b in pairs]
    np.testing.assert_allclose(model.information(point), information, atol=1e-3)


def test_without_scatter_among_slopes_it_is_the_fixed_fit():
    trait, variable = np.linspace(-1, 1, 8), np.linspace(-1, 1, 10)
    survey = twins.survey_of(np.round(20 * np.exp(np.outer(variable, trait))), trait, variable)
    fit = fit_mixed_model(survey)
    assert (fit.slope_sd, fit.theta) == (0, math.inf)
    assert fit.coefficients["estimate"].item() == pytest.approx(
        fit_negative_binomial(survey).estimate, abs=1e-5
    )
    assert "sd is 0" in fit.verdict


@pytest.mark.parametrize("q", [1, 3])
def test_with_precise_slopes_it_is_the_regression_of_slopes_on_traits(q):
    random = np.random.default_rng(q)
    design = LogLinear(n_sites=12, n_species=7, n_traits=q).draw(1).design()
    slopes = random.normal(0, 0.3, 7)
    counts = np.round(1e6 * np.exp(design.variables * slopes))
    fit = fit_random_slopes(Design(counts, design.traits, design.variables))
    centred = slopes - slopes.mean()
    residual = np.linalg.lstsq(design.traits, centred)[1].item()
    f = (centred @ centred - residual) / q / (residual / (6 - q))
    assert fit.p_value == pytest.approx(stats.f.sf(f, q, 6 - q), rel=2e-3)


def test_interval_covers_with_six_species():
    draws = [LogLinear(n_sites=20, n_species=6, b_te=0.3, b_ze=0.6).draw(seed) for seed in range(300)]
    limits = np.array([fit_random_slopes(draw.design()).intervals[0] for draw in draws])
    truth = np.array([draw.true_effect for draw in draws])
    assert 0.92 <= np.mean((limits[:, 0] <= truth) & (truth <= limits[:, 1])) <= 0.99


def test_order_and_units_do_not_matter():
    survey = simulate_loglinear(b_te=0.3, b_ze=0.4, seed=2)
    first, second = (
        interaction_test(each, method="mixed_model")
        for each in (survey, twins.shuffled_in_other_units(survey))
    )
    assert second.interval == pytest.approx(first.interval, abs=1e-4)
    assert first.interval[0] < first.estimate < first.interval[1]


def test_refusals_name_their_cause():
    for survey, variable, message in (
        (example_survey("aravo"), "Form", "one random slope"),
        (simulate_loglinear(n_species=6, n_traits=8, seed=1), "e", "Choose fewer traits"),
        (twins.survey_of(np.diag([5.0, 7, 3, 9]), range(4), range(4)), "e", "separation"),
        (twins.survey_of(np.ones((2600, 3)), range(3), range(2600)), "e", "at most 2,500"),
    ):
        with pytest.raises(InputError, match=message):
            fit_mixed_model(survey, variable=variable)


@given(twins.awkward_surveys())
def test_awkward_tables_give_an_interval_unless_separated(survey):
    try:
        separated = fit_negative_binomial(survey).separated
    except InputError:
        reject()
    if not separated:
        result = interaction_test(survey, method="mixed_model")
        assert -math.inf < result.interval[0] < result.estimate < result.interval[1] < math.inf
        assert (result.p_value < 0.05) == (result.interval[0] * result.interval[1] > 0)
