import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, reject

from tests.interaction import count_twins as twins
from traitlab.data.examples import example_survey
from traitlab.data.survey import Survey
from traitlab.errors import InputError
from traitlab.interaction.design import prepare
from traitlab.interaction.lasso import lasso
from traitlab.interaction.lasso_validation import UNITS, LassoPath, cross_validated_lasso
from traitlab.interaction.method import Design
from traitlab.interaction.simulate import Gaussian, LogLinear, simulate_loglinear
from traitlab.parallel import Cancellation, Cancelled, Watcher, watching


def columns_of(terms):
    products = [np.kron(terms.by_site[a], terms.by_species[b]) for a, b in terms.pairs]
    return np.column_stack([twins.design_matrix(*terms.counts.shape), *products])


def assert_optimal(path, tolerance):
    """The Karush-Kuhn-Tucker conditions, in standard errors of each score."""
    x, y = columns_of(path.terms), path.terms.counts.ravel()
    for penalty, beta, phi in zip(path.penalties, path.coefficients, path.phis, strict=True):
        means, costs = np.exp(x @ beta), penalty * x.std(axis=0, ddof=1)
        scores = (y - means) / (1 + phi * means) @ x
        excess = np.where(beta == 0, np.abs(scores) - 1.001 * costs, np.abs(scores - costs * np.sign(beta)))
        assert (excess < tolerance * np.sqrt(1e-3 + means / (1 + phi * means) @ x**2)).all()


def test_path_matches_mvabund_on_dune(shared_data):
    theirs = pd.read_csv(Path(__file__).with_name("dune_lasso_mvabund.csv"), comment="#", encoding="utf-8")
    survey = twins.real_survey(shared_data, "dune")
    ours = lasso(survey, traits="SLA", variables="Manure", penalties=theirs["penalty"])
    product_sd = math.sqrt(19 * 27 / (20 * 28 - 1))
    np.testing.assert_allclose(ours.path["SLA × Manure"] * product_sd, theirs["interaction"], atol=2e-4)
    np.testing.assert_array_equal(ours.fits["terms"], theirs["terms"])
    np.testing.assert_allclose(1 / ours.fits["theta"], theirs["phi"], atol=1e-3)
    np.testing.assert_allclose(ours.fits["log_likelihood"], theirs["log_likelihood"], atol=0.02)


@pytest.mark.parametrize(
    "model",
    [
        Gaussian(n_traits=10),
        Gaussian(n_sites=12, n_species=6, n_traits=15),
        LogLinear(n_sites=8, n_species=40, n_traits=3, b_te=0.5, theta=math.inf, noise=0),
        LogLinear(n_sites=60, n_species=9, mean_abundance=0.5, skew=1),
    ],
)
def test_every_point_of_the_path_is_optimal(model):
    path = LassoPath(model.draw(1).design(keep_redundant=True))
    assert_optimal(path, 1e-3)
    assert path.sizes[0] == 1 < path.sizes[1]


@pytest.mark.parametrize("by", UNITS)
def test_held_out_scores_match_exact_fits_to_the_rest(by):
    path = LassoPath(LogLinear(n_sites=14, n_species=11, n_traits=2, b_te=0.4).draw(1).design())
    sites, species, out = np.arange(14), np.arange(11), np.array([1, 4, 7])
    kept = (np.delete(sites, out), species) if by == "sites" else (sites, np.delete(species, out))
    beta = np.zeros(path.coefficients.shape)
    beta[:, path.terms.positions(*kept)] = path.terms.part(*kept).fit(path.penalties, 1e-9)[0]
    held = np.ones((14, 11), bool)
    held[np.ix_(*kept)] = False
    means = np.exp(beta @ columns_of(path.terms)[held.ravel()].T)
    expected = [twins.log_likelihood(path.terms.counts[held], row, path.scoring_phi) for row in means]
    np.testing.assert_allclose(path.held_out_scores(by, out), expected, atol=0.25)


def test_holding_out_species_is_holding_out_the_transposed_tables_sites():
    design = LogLinear(n_sites=14, n_species=11, n_traits=2, b_te=0.4).draw(1).design()
    path, mirror = LassoPath(design), LassoPath(Design(design.abundance.T, design.variables, design.traits))
    np.testing.assert_allclose(path.interactions, mirror.interactions.transpose(0, 2, 1))
    mirror.scoring_phi, out = path.scoring_phi, np.array([2, 5])
    np.testing.assert_allclose(path.held_out_scores("species", out), mirror.held_out_scores("sites", out))


def test_false_terms_survive_validation_by_sites_but_not_by_species():
    def shares(case):
        paths = [LassoPath(Gaussian(case=case, n_traits=10).draw(seed).design()) for seed in range(50)]
        return [np.mean([path.cross_validate(by, 1).coefficients.any() for path in paths]) for by in UNITS]

    by_sites, by_species = shares("trait_random")
    assert by_sites > 0.6
    assert by_species < 0.1
    assert max(shares("both_random")) < 0.1


def test_a_real_link_survives_both():
    design = LogLinear(b_te=0.8).draw(1).design()
    assert all(cross_validated_lasso(design, by, 1).coefficients.item() > 0.3 for by in UNITS)


def test_on_aravo_only_sites_keep_the_interaction():
    result = lasso(example_survey("aravo"), traits="log_Spread", variables="Snow")
    assert 0.03 < result.selected["sites"].item() < 0.09
    assert result.selected["species"].item() == 0
    assert "by species it keeps no interaction" in result.verdict
    for by, curve in result.curves.groupby("by"):
        best = curve.loc[curve["score"].idxmax()]
        assert (
            result.chosen_penalty[by] == curve["penalty"][curve["score"] >= best["score"] - best["se"]].max()
        )


def test_order_units_and_a_factors_first_level_do_not_matter():
    survey = simulate_loglinear(n_traits=3, b_te=0.5, seed=2)
    other = twins.shuffled_in_other_units(survey)
    soil = pd.cut(survey.environment["e"], [-9, -0.5, 0.5, 9], labels=["clay", "loam", "sand"])
    first, second = (
        lasso(Survey(each.abundance, each.traits, each.environment.assign(soil=factor))).path
        for each, factor in ((survey, soil), (other, soil.cat.reorder_categories(["sand", "clay", "loam"])))
    )
    assert first.shape == (25, 12)
    np.testing.assert_allclose(first, second[first.columns], atol=1e-3)


def test_refusals_name_their_cause():
    for survey, options, message in (
        (simulate_loglinear(n_species=4, seed=1), {}, "at least 5 species"),
        (simulate_loglinear(seed=1), {"penalties": [1, 0]}, "above 0"),
        (twins.survey_of(np.ones((6, 6)), range(6), range(6)), {}, "nothing to select"),
        (twins.survey_of(np.full((6, 6), 0.5), range(6), range(6)), {}, "needs counts"),
        (twins.survey_of(np.ones((2600, 5)), range(5), range(2600)), {}, "at most 2,500"),
    ):
        with pytest.raises(InputError, match=message):
            lasso(survey, **options)


def test_reports_progress_and_can_be_cancelled_midway():
    stop = Cancellation()
    with watching(Watcher(lambda *_: stop.set(), stop)), pytest.raises(Cancelled):
        lasso(simulate_loglinear(seed=1))


@given(twins.awkward_surveys())
def test_awkward_tables_give_an_optimal_path_and_finite_curves(survey):
    try:
        design = prepare(survey, None, None).design
    except InputError:
        reject()
    assert_optimal(LassoPath(design), 0.05)
    if min(design.abundance.shape) >= 5:
        assert np.isfinite(lasso(survey).curves[["score", "se"]]).all(axis=None)
