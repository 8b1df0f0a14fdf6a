from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from traitlab.data.examples import example_survey
from traitlab.data.survey import Survey
from traitlab.errors import InputError
from traitlab.interaction.analysis import interaction_test
from traitlab.interaction.grid import interaction_grid
from traitlab.interaction.simulate import simulate_loglinear


@pytest.fixture(scope="module")
def survey():
    """One true link among 100 pairs."""
    drawn = simulate_loglinear(b_te=0.6, b_ze=0.2, seed=1)
    rng = np.random.default_rng(1)
    return Survey(
        drawn.abundance,
        drawn.traits.assign(**{f"t{k}": rng.normal(size=30) for k in range(9)}),
        drawn.environment.assign(**{f"e{k}": rng.normal(size=30) for k in range(9)}),
    )


def test_by_default_a_lone_link_survives_the_adjustment(survey):
    grid = interaction_grid(survey, method="fourth_corner")
    assert grid.verdict.endswith("in 1 of the 100 pairs tested: t × e.")
    assert grid.results["t", "e"].resamples == 9999
    assert all(result.resamples == 999 for result in grid.results.values() if result.p_value > 0.05)


def test_too_few_resamples_are_pointed_out(survey):
    grid = interaction_grid(survey, method="fourth_corner", resamples=999)
    assert "none of the 100" in grid.verdict
    assert "at least 1,999" in grid.verdict


@pytest.mark.parametrize("method", ["poisson_lr", "n2_weighted"])
def test_each_pair_is_the_single_test_and_the_adjustment_is_benjamini_hochberg(survey, method):
    options = {
        "method": method,
        "resamples": 199,
        "seed": 3,
        "blocks": pd.Series(np.arange(30) // 5, survey.abundance.index),
    }
    table = interaction_grid(survey, traits=["t", "t1"], variables=["e", "e1", "e2"], **options).to_frame()
    for row in table.itertuples():
        single = interaction_test(survey, trait=row.trait, variable=row.variable, **options)
        assert (row.estimate, row.p_value, row.method) == (single.estimate, single.p_value, method)
        larger = table.p_value[table.p_value >= row.p_value]
        assert row.p_adjusted == pytest.approx(min(p * 6 / (table.p_value <= p).sum() for p in larger))


def test_a_pair_that_cannot_be_tested_gets_a_reason(survey):
    traits = survey.traits[["t"]].assign(
        same=1.0, unknown=np.nan, holed=[np.nan, *survey.traits["t"].iloc[1:]]
    )
    awkward = replace(survey, traits=traits)
    grid = interaction_grid(awkward, variables="e", method="n2_weighted")
    table = grid.to_frame().set_index("trait")
    assert table.p_adjusted.isna().tolist() == [False, True, True, False]
    assert table.n_species.tolist() == [30, 0, 0, 29]
    assert "same value" in table.note["same"]
    assert "30 species with a missing value" in table.note["unknown"]
    assert "2 of the pairs could not be tested" in grid.verdict
    assert interaction_grid(awkward, traits="same", method="n2_weighted").verdict.startswith("No pair")


@pytest.mark.parametrize("options", [{"traits": "x"}, {"method": "x"}, {"blocks": "x"}, {"resamples": 0}])
def test_a_mistake_in_the_question_is_refused_at_once(survey, options):
    with pytest.raises(InputError):
        interaction_grid(survey, **{"method": "n2_weighted"} | options)


def test_the_column_of_blocks_is_not_tested_however_it_is_given():
    aravo = example_survey("aravo")
    by_name = interaction_grid(aravo, traits="SLA", blocks="Form").to_frame()
    by_column = interaction_grid(aravo, traits="SLA", blocks=aravo.environment["Form"]).to_frame()
    assert "Form" not in set(by_name["variable"])
    assert by_column.equals(by_name)
