"""The Poisson likelihood ratio against a slow GLM with a full design matrix."""

import numpy as np
import pytest
from scipy.special import xlogy

from traitlab.interaction.design import make_design
from traitlab.interaction.margins import margins
from traitlab.interaction.permutations import choose_orders
from traitlab.interaction.poisson_lr import SEPARATED, poisson_lr
from traitlab.interaction.poisson_lr_newton import exact_gains
from traitlab.interaction.poisson_lr_series import series_gains
from traitlab.interaction.simulate import Gaussian, LogLinear


def slow_glm(table, traits, variables):
    """The drop in deviance and the last coefficient, by iteratively reweighted least squares."""
    n, m = table.shape
    y = table.ravel()
    x = np.hstack(
        [np.kron(np.eye(n), np.ones((m, 1))), np.tile(np.eye(m)[:, 1:], (n, 1)), np.kron(variables, traits)]
    )
    independent = np.outer(table.sum(axis=1), table.sum(axis=0)).ravel() / y.sum()

    def drop(beta):
        eta = np.minimum(x @ beta, 600)
        return 2 * np.sum(y * eta - xlogy(y, independent) - np.exp(eta) + independent)

    beta = np.linalg.lstsq(x, np.log(independent))[0]
    for _ in range(300):
        mean = np.exp(x @ beta)
        step = np.linalg.lstsq(x.T @ (mean[:, None] * x), x.T @ (y - mean), rcond=1e-15)[0]
        while drop(beta + step) < drop(beta) and np.abs(step).max() > 1e-12:
            step /= 2
        beta += step
        if drop(beta) - drop(beta - step) < 1e-13 * drop(beta):
            break
    return drop(beta), beta[-1]


def orders_of(values, count, species=False):
    orders, count, _ = choose_orders(values, np.array([0, len(values)]), count, 1, species=species)
    return orders(0, count)


SMALL = {"n_sites": 11, "n_species": 9}
MODELS = {
    "usual": LogLinear(b_te=0.2, b_ze=0.4, **SMALL),
    "strong": LogLinear(b_te=-2, b_ze=1, b_tx=1, **SMALL),
    "sparse": LogLinear(mean_abundance=0.3, b_te=0.5, b_e=0.7, b_t=0.7, **SMALL),
    "skewed": LogLinear(skew=1.5, b_te=0.5, theta=0.3, **SMALL),
    "dominant species": LogLinear(species_sd=3, site_sd=2, b_te=0.3, **SMALL),
    "huge counts": LogLinear(mean_abundance=1e9, **SMALL),
    "presence": LogLinear(mean_abundance=1, response="presence", **SMALL),
    "narrow niches": Gaussian(case="associated", tolerance=0.25, **SMALL),
    "many traits": Gaussian(n_traits=4, **SMALL),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("seed", [1, 2])
def test_observed_and_permuted_ratios_match_the_slow_fit(name, seed):
    design = MODELS[name].draw(seed).design()
    y, t, e = design.abundance, design.traits, design.variables
    outcome = poisson_lr(design, 9, 1)
    ratio, coefficient = slow_glm(y, t, e)
    assert outcome.statistic == pytest.approx(ratio, rel=2e-8)
    if design.single and not outcome.notes:
        assert outcome.estimate == pytest.approx(coefficient, rel=1e-5)
    by_sites = [slow_glm(y, t, e[order])[0] for order in orders_of(e, 9)[1:]]
    by_species = [slow_glm(y, t[order], e)[0] for order in orders_of(t, 9, species=True)[1:]]
    assert outcome.null_sites == pytest.approx(by_sites, rel=2e-8, abs=1e-13 * y.sum())
    assert outcome.null_species == pytest.approx(by_species, rel=2e-8, abs=1e-13 * y.sum())


@pytest.mark.parametrize(("q", "p"), [(3, 2), (1, 4), (8, 10)])
def test_joint_ratio_with_several_columns_on_each_side(q, p):
    rng = np.random.default_rng(1)
    table = LogLinear(**SMALL).draw(1).abundance
    design = make_design(table, rng.normal(size=(9, q)), rng.normal(size=(11, p)))
    expected = slow_glm(design.abundance, design.traits, design.variables)[0]
    assert poisson_lr(design, 9, 1).statistic == pytest.approx(expected, rel=2e-8)


@pytest.mark.parametrize(
    ("model", "least_share"),
    [
        (LogLinear(b_ze=0.4), 1.0),
        (Gaussian(n_sites=45, n_species=21), 1.0),
        (LogLinear(b_te=0.8, b_ze=0.8, b_tx=0.8), 0.7),
        (LogLinear(b_te=0.3, skew=1.5), 0.5),
        (LogLinear(b_te=3), 0.0),
    ],
)
def test_the_series_is_right_wherever_it_answers(model, least_share):
    answered = []
    for seed in range(5):
        for margin in margins(model.draw(seed).design())[:2]:
            orders = orders_of(margin.values, 150)
            quick, exact = series_gains(*margin[:5], orders), exact_gains(*margin[:5], orders)[0]
            given = ~np.isnan(quick)
            assert quick[given] == pytest.approx(exact[given], rel=2e-8, abs=2e-14)
            answered.append(given[1:].mean())
    assert np.mean(answered) >= least_share


@pytest.mark.parametrize("sign", [1, -1])
def test_separation_gives_the_limit_of_the_ratio_and_a_finite_estimate(sign):
    table = np.diag([5.0, 1, 9, 2, 7, 3, 4, 4])
    table[0, 1] = 2
    gradient = np.array([[0.0], [1], [1.5], [4], [5], [7], [7.2], [9]])
    outcome = poisson_lr(make_design(table, sign * gradient**2, gradient), 99, 1)
    independent = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    assert outcome.statistic == pytest.approx(2 * xlogy(table, table / independent).sum(), rel=1e-8)
    assert 1 < sign * outcome.estimate < 100
    assert SEPARATED in outcome.notes
    assert outcome.p_value == 0.01


def test_separation_is_followed_to_its_limit_past_nearly_tied_values():
    table = np.diag([5.0, 1, 9, 2, 7])
    gradient = np.array([[0.0], [1], [1.01], [2], [3]])
    limit = -2 * xlogy(table, table / table.sum()).sum()
    assert poisson_lr(make_design(table, gradient, gradient), 1, 1).statistic == pytest.approx(
        limit, rel=1e-8
    )
