"""Estimating the log-linear simulator from a survey."""

from dataclasses import asdict

import pandas as pd
import pytest

from traitlab.data.examples import example_survey
from traitlab.data.survey import Survey
from traitlab.errors import InputError
from traitlab.interaction.noise import estimate_noise
from traitlab.interaction.simulate import LogLinear


@pytest.mark.parametrize(
    "settings",
    [
        {"theta": 0.4, "b_te": 0.3, "b_ze": 0.8, "b_tx": 0.2, "site_sd": 1.0},
        {"mean_abundance": 0.3, "b_e": 0.7, "b_t": -0.5, "b_tx": 0.6, "species_sd": 1.2},
        {"mean_abundance": 0.7, "b_ze": 0.6, "response": "presence"},
    ],
)
def test_recovers_the_truth(settings):
    truth = LogLinear(n_sites=100, n_species=100, noise=0, structured_noise=0, **settings)
    estimates = pd.DataFrame(asdict(estimate_noise(truth.survey(seed), "t", "e")) for seed in range(10))
    assert set(estimates.pop("response")) == {truth.response}
    for name, mean in estimates.drop(columns=["n_sites", "n_species"]).mean().items():
        tolerance = {"rel": 0.15} if name in ("theta", "mean_abundance") else {"abs": 0.13}
        assert mean == pytest.approx(getattr(truth, name), **tolerance), name


def test_units_change_nothing():
    survey = LogLinear(b_ze=0.4).survey(1)
    kilograms = Survey(survey.abundance / 1000, survey.traits, survey.environment)
    assert estimate_noise(kilograms, "t", "e") == estimate_noise(survey, "t", "e")


def test_a_factor_with_many_levels_is_refused():
    with pytest.raises(InputError, match="one trait and one variable"):
        estimate_noise(example_survey("aravo"), "SLA", "Form")
