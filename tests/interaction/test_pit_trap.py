import math

import numpy as np
import pytest
from hypothesis import given, reject
from scipy import stats

from tests.interaction import count_twins as twins
from traitlab.data.examples import example_survey
from traitlab.data.survey import Survey
from traitlab.errors import InputError
from traitlab.interaction.analysis import interaction_test
from traitlab.interaction.design import make_design, prepare
from traitlab.interaction.negative_binomial import fit_table, fit_with_and_without, with_ones
from traitlab.interaction.pit_trap import bootstrap_tables, likelihood_ratios, pit_trap_test
from traitlab.interaction.simulate import Gaussian, LogLinear, simulate_gaussian
from traitlab.randomness import below, stream


def rejection_rate(model, surveys):
    return np.mean([pit_trap_test(model.draw(k).design(), 19, k).p_value <= 0.05 for k in range(surveys)])


def test_finds_the_papers_false_link_in_aravo():
    result = interaction_test(example_survey("aravo"), trait="log_Spread", variable="Snow", method="pit_trap")
    assert (result.statistic, result.estimate) == pytest.approx((11.475335, 0.111073), abs=1e-5)
    assert result.p_value <= 0.01
    assert "sites only" in " ".join(result.notes)


@pytest.mark.parametrize(("mean", "theta"), [(0.5, 0.4), (20, 2), (20, math.inf), (900, math.inf), (3e4, 1)])
def test_bootstrap_counts_are_quantiles_at_the_drawn_sites_levels(mean, theta):
    counts = LogLinear(n_sites=9, n_species=7, mean_abundance=mean).draw(1).design().abundance
    null, n = fit_table(counts, theta=theta), len(counts)
    levels = np.random.default_rng(1).random(counts.shape)
    law = stats.nbinom(theta, theta / (theta + null.means)) if null.phi else stats.poisson(null.means)
    for k, table in enumerate(bootstrap_tables(levels, null, 5, 3, 7), start=3):
        state = stream(5, k)
        np.testing.assert_array_equal(table, law.ppf(levels[[below(state, n) for _ in range(n)]]))


def test_quick_ratios_match_full_fits_to_the_occupied_part():
    model = LogLinear(n_sites=14, n_species=16, n_traits=2, mean_abundance=0.5, species_sd=1.0)
    draws = [model.draw(seed) for seed in range(12)]
    traits, variable = draws[0].traits, draws[0].variable[:, None].copy()
    tables = np.array([draw.abundance for draw in draws])
    tables[::2, 0] = 0
    assert not tables.any(axis=1).all()
    expected = [fit_with_and_without(make_design(table, traits, variable))[2] for table in tables]
    ratios = likelihood_ratios(tables, with_ones(variable), traits, expected[0])
    np.testing.assert_allclose(ratios, expected, atol=2e-3)
    assert ratios[0] == pytest.approx(expected[0], abs=1e-7)
    assert likelihood_ratios(0 * tables[:1], with_ones(variable), traits, 1.0) == 0


def test_a_bootstrap_does_not_depend_on_how_many_are_drawn():
    design = LogLinear().draw(1).design()
    few, many = (pit_trap_test(design, resamples, 4).null_sites for resamples in (5, 400))
    np.testing.assert_array_equal(few, many[:5])
    assert not np.allclose(few, pit_trap_test(design, 5, 5).null_sites)


def test_holds_its_level_where_its_model_is_true():
    assert 0.025 <= rejection_rate(LogLinear(structured_noise=0), 400) <= 0.08


def test_rejects_too_often_where_species_differ_by_an_unmeasured_trait():
    assert rejection_rate(Gaussian(case="trait_random"), 150) > 0.40
    assert rejection_rate(Gaussian(case="trait_random", n_species=6, n_traits=10), 40) > 0.75
    assert rejection_rate(Gaussian(case="trait_random", n_species=20, n_traits=30), 40) > 0.90


def test_more_traits_than_species_test_free_slopes():
    survey = simulate_gaussian(n_species=6, n_traits=10, tolerance=2, seed=1)
    design = prepare(survey, None, None).design
    free, null = (
        twins.slow_fit(design.abundance, *terms)[0] for terms in ((design.variables, np.eye(6)), ())
    )
    result = interaction_test(survey, method="pit_trap", resamples=19)
    assert result.statistic == pytest.approx(2 * (free - null), abs=1e-3)
    assert math.isnan(result.estimate)


def test_a_factor_is_tested_whole():
    aravo = example_survey("aravo")
    survey = Survey(aravo.abundance, aravo.traits, aravo.environment.copy())
    ask = {"trait": "Height", "variable": "Form", "method": "pit_trap", "resamples": 19}
    first = interaction_test(survey, **ask)
    form = survey.environment["Form"]
    survey.environment["Form"] = form.cat.reorder_categories(form.cat.categories[::-1])
    second = interaction_test(survey, **ask)
    assert second.statistic == pytest.approx(first.statistic, abs=1e-6)
    np.testing.assert_allclose(second.null_sites, first.null_sites, atol=2e-3)


@given(twins.awkward_surveys())
def test_awkward_tables_give_a_full_null_distribution(survey):
    try:
        design = prepare(survey, None, None).design
    except InputError:
        reject()
    outcome = pit_trap_test(design, 19, 1)
    assert outcome.null_sites.size == 19
    assert np.isfinite(outcome.null_sites).all()
    assert 0.05 <= outcome.p_value <= 1
