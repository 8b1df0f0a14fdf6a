import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from traitlab.errors import InputError
from traitlab.interaction.poisson_lr import poisson_estimate
from traitlab.interaction.simulate import Gaussian, LogLinear, simulate_gaussian, simulate_loglinear
from traitlab.interaction.simulate_cells import poisson_quantile
from traitlab.parameters import Choice

FLAT = LogLinear(n_sites=200, n_species=200, site_sd=0, species_sd=0, structured_noise=0, noise=0)
ALMOST_EXACT = {"theta": math.inf, "mean_abundance": 1e9}


@pytest.mark.parametrize("mean", [0.01, 3.0, 63.9, 64.0, 500.0, 1e5])
def test_poisson_quantile_steps_where_the_distribution_function_does(mean):
    counts = np.unique(stats.poisson.ppf(np.linspace(0.001, 0.98, 100), mean))
    for count, step in zip(counts, stats.poisson.cdf(counts, mean), strict=True):
        assert poisson_quantile(step - 1e-6, mean) == count
        assert poisson_quantile(step + 1e-6, mean) == count + 1


@pytest.mark.parametrize(("mean", "theta"), [(0.7, 0.3), (10, 1), (80, 5), (5e4, 0.3), (10, math.inf)])
def test_counts_are_negative_binomial(mean, theta):
    counts = replace(FLAT, mean_abundance=mean, theta=theta).draw(1).abundance.ravel()
    law = stats.poisson(mean) if math.isinf(theta) else stats.nbinom(theta, theta / (theta + mean))
    at = law.ppf(np.linspace(0.01, 0.999, 50))
    assert np.abs((counts[:, None] <= at).mean(axis=0) - law.cdf(at)).max() < 1.63 / math.sqrt(counts.size)


def test_the_log_linear_mean_has_each_term():
    model = replace(FLAT, b_te=0.1, b_ze=0.2, b_tx=-0.15, b_e=0.25, b_t=-0.3, n_traits=3, **ALMOST_EXACT)
    draw = model.draw(2)
    e, x = draw.variable[:, None], draw.hidden_variable[:, None]
    t, z = draw.traits.sum(axis=1) / math.sqrt(3), draw.hidden_trait
    expected = 0.1 * e * t + 0.2 * e * z - 0.15 * x * t + 0.25 * e - 0.3 * t
    assert np.abs(np.log(draw.abundance / 1e9) - expected).max() < 0.002


def test_each_noise_has_its_size_and_shape():
    def log_counts(**noise):
        return np.log(replace(FLAT, **ALMOST_EXACT, **noise).draw(3).abundance / 1e9)

    assert log_counts(site_sd=0.5).mean(axis=1).std() == pytest.approx(0.5, rel=0.15)
    assert log_counts(species_sd=0.5).mean(axis=0).std() == pytest.approx(0.5, rel=0.15)
    assert log_counts(noise=0.2).std() == pytest.approx(0.2, rel=0.02)
    sizes = np.linalg.svd(log_counts(structured_noise=0.2), compute_uv=False) / 200
    assert sizes[:2] == pytest.approx([0.2, 0], abs=0.04)


@pytest.mark.parametrize("case", Gaussian.descriptions()["case"].options)
def test_gaussian_species_peak_where_the_case_says(case):
    model = Gaussian(case=case, tolerance=2, tolerance_sd=0, species_sd=0, **ALMOST_EXACT)
    draw = model.draw(1)
    gradient = draw.variable if case in ("trait_random", "associated") else draw.hidden_variable
    optimum = draw.traits[:, 0] if case in ("environment_random", "associated") else draw.hidden_trait
    assert np.abs(np.log(draw.abundance / 1e9) + (gradient[:, None] - optimum) ** 2 / 8).max() < 0.002
    assert model.has_link == (case == "associated")


@pytest.mark.parametrize("model", [LogLinear(b_ze=0.5), Gaussian()])
def test_a_larger_survey_contains_the_smaller_one(model):
    small, large = model.draw(7), replace(model, n_sites=45, n_species=33).draw(7)
    assert np.array_equal(large.abundance[:30, :30], small.abundance)
    assert np.array_equal(replace(model, n_traits=4).draw(7).traits[:, :1], small.traits)
    assert not np.array_equal(model.draw(8).abundance, small.abundance)


@pytest.mark.parametrize(
    "nudge", [{"b_te": 0.01}, {"theta": 0.99}, {"theta": 1.01}, {"mean_abundance": 50.5}, {"skew": 0.01}]
)
def test_a_small_move_of_a_slider_changes_counts_little(nudge):
    model = LogLinear(b_ze=0.4, mean_abundance=50)
    before, after = model.draw(1).abundance, replace(model, **nudge).draw(1).abundance
    assert np.mean(np.abs(after - before) <= 1 + 0.1 * before) > 0.99


def test_skew_keeps_mean_and_variance():
    variable = LogLinear(n_sites=10_000, n_species=3, skew=0.5).draw(1).variable
    assert (variable.mean(), variable.var()) == pytest.approx((0, 1), abs=0.08)
    assert stats.skew(variable) == pytest.approx(1.75, abs=0.4)


def test_presence_is_the_counts_above_zero():
    counts = LogLinear(mean_abundance=1).draw(1).abundance
    assert np.array_equal(LogLinear(mean_abundance=1, response="presence").draw(1).abundance, counts > 0)


def test_the_true_effect_is_what_a_noiseless_fit_finds():
    draw = replace(FLAT, n_sites=8, n_species=9, b_te=0.5, skew=1, **ALMOST_EXACT).draw(1)
    assert poisson_estimate(draw.design())[0] == pytest.approx(draw.true_effect, abs=1e-4)
    assert math.isnan(LogLinear(b_te=0.5, response="presence").draw(1).true_effect)
    assert math.isnan(Gaussian(case="associated").draw(1).true_effect)


def test_a_survey_records_how_to_draw_it_again():
    survey = simulate_gaussian(n_traits=2, tolerance=0.7)
    again = simulate_gaussian(n_traits=2, tolerance=0.7, seed=survey.truth["seed"])
    assert again.abundance.equals(survey.abundance)
    assert (list(survey.traits), list(survey.environment)) == (["t1", "t2"], ["e"])
    assert survey.truth["tolerance"] == 0.7


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"n_site": 5}, "Did you mean 'n_sites'"),
        ({"theta": 0}, "theta must be"),
        ({"n_sites": 10_000, "n_species": 5_000}, "cells"),
        ({"seed": -1}, "seed"),
    ],
)
def test_impossible_settings_are_refused(settings, words):
    with pytest.raises(InputError, match=words):
        simulate_loglinear(**settings)


def test_an_empty_table_has_no_design():
    with pytest.raises(InputError, match="too empty"):
        LogLinear(mean_abundance=0.001, n_sites=5, n_species=5).draw(1).design()


def any_value(description):
    if isinstance(description, Choice):
        return st.sampled_from(list(description.options))
    if description.whole:
        return st.integers(int(description.low), 12)
    return st.sampled_from([description.low, description.high]) | st.floats(description.low, description.high)


@pytest.mark.parametrize("model", [LogLinear, Gaussian])
@given(data=st.data())
def test_every_setting_gives_whole_finite_counts(model, data):
    settings = {name: data.draw(any_value(about)) for name, about in model.descriptions().items()}
    counts = model(**settings).draw(data.draw(st.integers(0, 2**63 - 1))).abundance
    assert np.all((counts >= 0) & (counts < 2**53) & (counts == np.floor(counts)))
