import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, reject
from scipy import stats

from tests.interaction import count_twins as twins
from traitlab.data.examples import example_survey
from traitlab.data.survey import Survey
from traitlab.errors import InputError
from traitlab.interaction.residuals import dunn_smyth_residuals, probability_transform
from traitlab.interaction.simulate import simulate_loglinear


def test_each_residual_lies_in_its_counts_step_of_the_fitted_distribution():
    survey = simulate_loglinear(n_sites=14, n_species=10, b_ze=0.5, theta=2, seed=1)
    frame = dunn_smyth_residuals(survey, "e")
    counts = frame.pivot(index="site", columns="species", values="count").reindex_like(survey.abundance)
    np.testing.assert_array_equal(counts, survey.abundance)
    best, phi, _ = twins.slow_fit(counts.to_numpy(), survey.environment.to_numpy(), np.eye(10))
    assert frame.attrs["theta"] == pytest.approx(1 / phi, rel=1e-3)
    assert twins.log_likelihood(frame["count"], frame["fitted"], phi) == pytest.approx(best, abs=1e-5)
    law, level = stats.nbinom(1 / phi, 1 / (1 + phi * frame["fitted"])), stats.norm.cdf(frame["residual"])
    assert ((law.cdf(frame["count"] - 1) - 1e-4 < level) & (level < law.cdf(frame["count"]) + 1e-4)).all()


@pytest.mark.parametrize("theta", [0.7, math.inf])
def test_residuals_are_standard_normal_where_the_model_is_true(theta):
    settings = {"b_ze": 0.6, "mean_abundance": 2, "noise": 0, "structured_noise": 0}
    survey = simulate_loglinear(n_sites=80, n_species=60, theta=theta, seed=3, **settings)
    assert stats.kstest(dunn_smyth_residuals(survey, "e")["residual"], "norm").statistic < 0.025


def test_a_far_upper_tail_is_not_rounded_away():
    level = probability_transform(np.array([60.0]), np.array([2.0]), 0.0, 1, upper=True)
    assert stats.poisson.sf(60, 2) < level.item() < stats.poisson.sf(59, 2)


def test_a_factor_gives_each_species_its_own_mean_at_each_level():
    survey = example_survey("aravo")
    frame = dunn_smyth_residuals(survey, "Form")
    frame["level"] = survey.environment.loc[frame["site"], "Form"].to_numpy()
    frame["score"] = (frame["count"] - frame["fitted"]) / (1 + frame["fitted"] / frame.attrs["theta"])
    assert frame.groupby(["species", "level"], observed=True)["score"].sum().abs().max() < 1e-3


def test_the_seed_decides_and_traits_play_no_part():
    survey = simulate_loglinear(seed=1)
    frame = dunn_smyth_residuals(survey, "e", seed=2)
    unmeasured = Survey(survey.abundance, survey.traits * math.nan, survey.environment)
    pd.testing.assert_frame_equal(dunn_smyth_residuals(unmeasured, "e", seed=2), frame)
    assert not np.allclose(dunn_smyth_residuals(survey, "e", seed=3)["residual"], frame["residual"])


def test_refuses_a_model_that_leaves_no_residuals():
    survey = simulate_loglinear(n_sites=4, seed=1)
    environment = survey.environment.assign(a=[1, 0, 0, 0], b=[0, 1, 0, 0])
    with pytest.raises(InputError, match="3 slopes"):
        dunn_smyth_residuals(Survey(survey.abundance, survey.traits, environment))


@given(twins.awkward_surveys())
def test_awkward_tables_give_finite_residuals(survey):
    occupied = survey.abundance > 0
    if min(occupied.any().sum(), occupied.any(axis=1).sum()) < 3:
        reject()
    frame = dunn_smyth_residuals(survey, "e")
    assert np.isfinite(np.log(frame["fitted"])).all()
    assert np.isfinite(frame["residual"]).all()
