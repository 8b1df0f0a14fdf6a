"""The three permutation tests against R, against slow regressions, and on surveys with a known truth."""

import itertools
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from traitlab.data.examples import example_survey
from traitlab.data.survey import Survey
from traitlab.interaction.analysis import interaction_test
from traitlab.interaction.design import make_design, prepare
from traitlab.interaction.grid import interaction_grid
from traitlab.interaction.methods import METHODS
from traitlab.interaction.permutations import choose_orders
from traitlab.interaction.simulate import Gaussian, LogLinear

MAX_TESTS = ["poisson_lr", "fourth_corner", "n2_weighted"]

# R 4.2.2: glm's b_te, LR and Rao score; ade4's r; the r² test's p-values from 49,999 permutations.
FROM_R = {
    "aravo": ("log_Spread", "Snow", 0.120448052, 17.5227202, 17.28324, 0.0943625489, 0.00002, 0.36168),
    "spider": ("length", "soil.dry", -0.341145717, 150.655567, 150.52948, -0.2123890916, 0.00134, 0.327),
    "dune": ("SLA", "Manure", 0.301664367, 35.4477458, 34.55853, 0.2349581063, 0.00222, 0.01724),
}


def monte_carlo_error(p, resamples=9999, centred=False):
    """Four standard errors of the difference between two such p-values. Centring adds the mean's error."""
    from_mean = (2 * stats.norm.pdf(stats.norm.isf(p / 2))) ** 2 if centred else 0
    return 4 * math.sqrt(2 * (max(p, 2 / resamples) * (1 - p) + from_mean) / resamples)


@pytest.fixture(scope="module")
def aravo():
    return example_survey("aravo")


@pytest.mark.parametrize("name", FROM_R)
def test_estimates_and_statistics_match_r(name, request, aravo):
    survey = aravo
    if name != "aravo":
        folder = request.getfixturevalue("shared_data") / name
        survey = Survey(
            *(pd.read_csv(folder / f"{t}.csv", index_col=0) for t in ("abundance", "traits", "env"))
        )
    trait, variable, b_te, ratio, score, r, p_sites, p_species = FROM_R[name]
    poisson = interaction_test(survey, trait=trait, variable=variable, method="poisson_lr")
    assert (poisson.estimate, poisson.statistic) == pytest.approx((b_te, ratio), rel=1e-6)
    corner = interaction_test(survey, trait=trait, variable=variable, method="fourth_corner", resamples=9999)
    assert corner.estimate == pytest.approx(r, rel=1e-8)
    assert corner.statistic == pytest.approx(score, rel=1e-4)  # glm stops its null fit early
    assert corner.p_sites == pytest.approx(p_sites, abs=monte_carlo_error(p_sites))
    assert corner.p_species == pytest.approx(p_species, abs=monte_carlo_error(p_species))


@pytest.mark.parametrize("method", ["poisson_lr", "fourth_corner"])
def test_the_case_study_finds_a_link_by_sites_only(aravo, method):
    result = interaction_test(aravo, trait="log_Spread", variable="Snow", method=method, resamples=9999)
    assert result.p_sites <= 0.003
    assert 0.33 < result.p_species == result.p_value < 0.40
    assert result.verdict.startswith("There is no evidence of a link between log_Spread and Snow")
    assert "sites alone" in result.verdict


def centred_p_value(design, result):
    """ade4 measures r from the mean of its null, not from 0. So does this, on the same permutations."""
    y, t, e = design.abundance / design.abundance.sum(), design.traits[:, 0], design.variables[:, 0]
    p_values = []
    for table, fixed, moved, species in (y, t, e, False), (y.T, e, t, True):
        x = moved[
            choose_orders(moved[:, None].copy(), np.array([0, moved.size]), 9999, 1, species=species)[0](
                0, 10_000
            )
        ]
        weights, other = table.sum(axis=1), table.sum(axis=0)
        centred = fixed - other @ fixed
        r = x @ (table @ centred) / np.sqrt((other @ centred**2) * (x**2 @ weights - (x @ weights) ** 2))
        assert np.mean(r**2 >= r[0] ** 2) == pytest.approx(result.p_species if species else result.p_sites)
        p_values.append(np.mean(np.abs(r - r[1:].mean()) >= abs(r[0] - r[1:].mean())))
    return max(p_values)


def test_all_aravo_pairs_match_ade4(aravo):
    pairs = pd.read_csv(Path(__file__).with_name("aravo_fourth_corner.csv"))  # fourthcorner(modeltype = 6)
    results = interaction_grid(aravo, method="fourth_corner", resamples=9999).results
    total = aravo.abundance.to_numpy().sum()
    assert len(pairs) == 48
    for row in pairs.itertuples():
        variable, trait = row.pair.split(" / ")
        result = results[trait, variable]
        found, p_value = result.estimate, result.p_value
        if row.stat == "F":
            levels = aravo.environment[variable].nunique()
            found = result.statistic / (levels - 1) / ((total - result.statistic) / (total - levels))
        else:
            p_value = centred_p_value(prepare(aravo, trait, variable).design, result)
        assert found == pytest.approx(row.obs, rel=1e-9), row.pair
        error = monte_carlo_error(row.p_model6, centred=row.stat == "r")
        assert p_value == pytest.approx(row.p_model6, abs=error), row.pair


@pytest.mark.parametrize(
    ("trait", "variable", "statistics", "p_values"),
    [  # TraitEnvMLMWA 0.9001, WA_p_max(nrepet = 4999)
        ("log_Spread", "Snow", (0.00640715300404, 0.00518873426435), (0.0006, 0.4374)),
        (["Height", "Seed"], ["Form", "Slope"], (0.0361245024161, 0.0304751436079), (0.0044, 0.0850)),
    ],
)
def test_the_n2_test_matches_its_authors_package(aravo, trait, variable, statistics, p_values):
    result = interaction_test(aravo, trait=trait, variable=variable, method="n2_weighted", resamples=4999)
    assert (result.statistic_sites, result.statistic_species) == pytest.approx(statistics, rel=1e-9)
    for found, p in zip((result.p_sites, result.p_species), p_values, strict=True):
        assert found == pytest.approx(p, abs=monte_carlo_error(p, 4999))


def slow_explained(table, traits, variables, hill):
    def weights(rows):
        weight = rows.sum(axis=1) ** 2 / (rows**2).sum(axis=1) if hill else rows.sum(axis=1)
        return weight / weight.sum()

    def covariance(columns, weight):
        return np.atleast_2d(np.cov(columns.T, aweights=weight, ddof=0))

    means = table @ traits / table.sum(axis=1, keepdims=True)
    x, root = np.column_stack([np.ones(len(table)), variables]), np.sqrt(weights(table))[:, None]
    fitted = x @ np.linalg.lstsq(root * x, root * means)[0]
    return np.trace(np.linalg.solve(covariance(traits, weights(table.T)), covariance(fitted, weights(table))))


@pytest.mark.parametrize("method", ["fourth_corner", "n2_weighted"])
@pytest.mark.parametrize("n_traits", [1, 3])
@pytest.mark.parametrize("kind", ["number", "factor", "numbers"])
def test_permuted_statistics_match_weighted_regressions(method, n_traits, kind):
    draw = LogLinear(n_sites=16, n_species=13, n_traits=n_traits, b_ze=1.5, site_sd=3).draw(1)
    variables = {
        "number": draw.variable[:, None],
        "factor": np.eye(3)[np.arange(16) % 3],
        "numbers": np.column_stack([draw.variable, draw.hidden_variable]),
    }[kind]
    design = make_design(draw.abundance, draw.traits, variables)
    y, t, e = design.abundance, design.traits, design.variables
    outcome = METHODS[method].run(design, 9, 1)
    hill = method == "n2_weighted"
    sides = (outcome.null_sites, y, t, e, False), (outcome.null_species, y.T, e, t, True)
    for null, table, fixed, moved, species in sides:
        orders = choose_orders(moved, np.array([0, len(moved)]), 9, 1, species=species)[0](1, 10)
        expected = [slow_explained(table, fixed, moved[order], hill) for order in orders]
        assert null / (1 if hill else y.sum()) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("method", MAX_TESTS)
@pytest.mark.parametrize("whole", [True, False])
def test_blocked_p_values_match_rearranging_the_survey_itself(method, whole):
    blocks = np.array([0, 1, 2, 0, 3, 2, 0, 1])
    draw = LogLinear(n_sites=8, n_species=10, b_te=0.3).draw(1)
    values = draw.variable
    if whole:
        arrangements = [np.array(order)[blocks] for order in itertools.permutations(values[:4])]
    else:
        orders = (np.array(order) for order in itertools.permutations(range(8)))
        arrangements = [values[order] for order in orders if (blocks[order] == blocks).all()]
    designs = [make_design(draw.abundance, draw.traits, e[:, None].copy()) for e in arrangements]
    statistics = np.array([METHODS[method].run(design, 1, 1).statistic_sites for design in designs])
    outcome = METHODS[method].run(replace(designs[0], blocks=blocks), 999, 1)
    assert np.sort(outcome.null_sites) == pytest.approx(np.sort(statistics[1:]), rel=1e-7)
    assert outcome.p_sites == pytest.approx(np.mean(statistics >= statistics[0]))
    assert outcome.smallest_p == pytest.approx(1 / 24)


def rejection_rates(method, designs):
    outcomes = [METHODS[method].run(design, 39, seed) for seed, design in enumerate(designs)]
    return np.mean([[o.p_sites <= 0.05, o.p_species <= 0.05, o.p_value <= 0.05] for o in outcomes], axis=0)


@pytest.mark.parametrize("model", [LogLinear(b_ze=0.8), Gaussian(case="trait_random")])
def test_an_unmeasured_trait_fools_the_sites_test_but_not_the_max_test(model):
    sites, species, both = rejection_rates("poisson_lr", [model.draw(seed).design() for seed in range(3000)])
    assert sites > 0.40
    assert species == pytest.approx(0.05, abs=0.012)
    assert both <= 0.06


@pytest.mark.parametrize("method", MAX_TESTS)
def test_a_true_link_is_found(method):
    assert rejection_rates(method, [LogLinear(b_te=0.4).draw(seed).design() for seed in range(100)])[2] > 0.9


@pytest.mark.parametrize("method", MAX_TESTS)
def test_unequal_blocks_keep_the_level_that_ignoring_them_loses(method):
    blocks = np.repeat(np.arange(10), [1, 2, 2, 3, 3, 4, 5, 6, 8, 10])
    rng = np.random.default_rng(1)
    designs = []
    for seed in range(600):
        meadows = LogLinear(n_sites=10, n_species=20, b_tx=0.6, theta=5).draw(seed)
        plots = rng.poisson(meadows.abundance[blocks] + 0.5).astype(float)
        designs.append(make_design(plots, meadows.traits, meadows.variable[blocks, None]))
    assert rejection_rates(method, designs[:200])[2] > 0.2
    sites, _, both = rejection_rates(method, [replace(design, blocks=blocks) for design in designs])
    assert sites == pytest.approx(0.05, abs=0.027)
    assert both <= sites
