"""The two-way test's kernels against dense linear algebra."""

import numpy as np
import pytest
from scipy.linalg import block_diag

from traitlab.interaction.simulate import LogLinear
from traitlab.interaction.two_way_ceiling import estimate_bend
from traitlab.interaction.two_way_equations import RIDGE, solve
from traitlab.interaction.two_way_estimates import estimate, interactions
from traitlab.interaction.two_way_fit import fit_working_model
from traitlab.interaction.two_way_influence import leverages
from traitlab.interaction.two_way_variance import weigh_evidence
from traitlab.parallel import stop_flag


def fit(simulator):
    design = simulator.draw(1).design()
    model, settled = fit_working_model(design.abundance, design.traits, design.variables, stop_flag())
    assert settled
    return model


def fitted(**settings):
    settings = {"n_sites": 14, "n_species": 17, "b_te": 0.3, "b_ze": 0.5, "b_tx": 0.4} | settings
    return fit(LogLinear(**settings))


def dense(model):
    """The design matrix of the effects, and their penalty matrix."""
    sites, species, weights, penalties, _ = model.equations
    n, m = weights.shape
    columns = [np.kron(row[:, None], np.eye(m)) for row in sites]
    columns += [np.kron(np.eye(n), row[:, None]) for row in species]
    blocks = []
    for penalty, basis in zip(penalties, [species] * len(sites) + [sites] * len(species), strict=True):
        hat = np.linalg.pinv(basis) @ basis
        blocks.append(penalty * (np.eye(len(hat)) - hat) + RIDGE / len(hat) * hat)
    return np.hstack(columns), block_diag(*blocks)


def contrasts(model):
    """The matrix that takes the effects to each b."""
    sites, species, weights, _, _ = model.equations
    n, m = weights.shape
    rows = []
    for a, c in np.ndindex(len(sites) - 1, len(species) - 1):
        of_species, of_sites = np.zeros((len(sites), m)), np.zeros((len(species), n))
        of_species[1 + a], of_sites[1 + c] = species[1 + c] / m, sites[1 + a] / n
        rows.append(np.append(of_species, of_sites))
    return np.array(rows)


@pytest.mark.parametrize("n_traits", [1, 3])
def test_conjugate_gradients_solve_the_dense_equations(n_traits):
    model = fitted(n_traits=n_traits)
    matrix, penalty = dense(model)
    right = matrix.T @ np.random.default_rng(1).normal(size=len(matrix))
    expected = np.linalg.solve(matrix.T * model.equations.weights.ravel() @ matrix + penalty, right)
    assert solve(model.equations, right, 1e-10) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("response", ["counts", "presence"])
def test_the_fit_maximises_the_penalised_quasi_likelihood(response):
    model = fitted(response=response, mean_abundance=2)
    matrix, penalty = dense(model)
    (phi, kappa), y, effects = model.dispersion, model.amounts.ravel(), model.effects.copy()
    for _ in range(60):
        mean = np.exp(matrix @ effects)
        if response == "presence":
            mean = mean / (1 + mean)
            scores, weights = y - mean, mean * (1 - mean)
        else:
            scores, weights = np.array([y - mean, mean]) / (phi * (1 + mean / kappa))
        effects += np.linalg.solve(
            matrix.T * weights @ matrix + penalty, matrix.T @ scores - penalty @ effects
        )
    assert interactions(model.effects, model.equations) == pytest.approx(contrasts(model) @ effects, abs=1e-3)


def test_the_variance_function_is_recovered():
    model = fit(LogLinear(n_sites=100, n_species=100, theta=2, mean_abundance=2, noise=0, structured_noise=0))
    phi, kappa = model.dispersion
    assert phi / model.amounts[model.amounts > 0].min() == pytest.approx(1, abs=0.1)
    assert kappa / phi == pytest.approx(2, rel=0.2)


def test_errors_by_species_and_site_match_generalised_least_squares():
    model = fitted()
    sites, species, weights, penalties, _ = model.equations
    (n, m), (matrix, penalty) = weights.shape, dense(model)
    response = np.linalg.solve(matrix.T * weights.ravel() @ matrix + penalty, contrasts(model)[0])
    influence = (matrix @ response).reshape(n, m)
    of_species, of_sites = model.effects[: 2 * m].reshape(2, m), model.effects[2 * m :].reshape(2, n)
    species_part = sites.T @ (of_species - of_species @ np.linalg.pinv(species) @ species)
    site_part = (of_sites - of_sites @ np.linalg.pinv(sites) @ sites).T @ species

    evidence = weigh_evidence(model, np.arange(n), stop_flag())
    assert evidence.bend_shift == 0
    own = 1 - model.equations.inverses[np.r_[3 * m : 4 * m, -n:0]] * penalties[[1] * m + [3] * n]
    for side, part, axis, basis, precision in (
        (evidence.species, species_part, 0, species, own[:m]),
        (evidence.sites, site_part, 1, sites, own[m:]),
    ):
        weighted = basis * np.sqrt(precision)
        leverage = (np.linalg.pinv(weighted) @ weighted).diagonal()
        expected = (influence * (model.scores + weights * part)).sum(axis=axis) / np.sqrt(1 - leverage)
        assert side.errors[0] * evidence.unit == pytest.approx(expected, abs=1e-4)


def test_several_estimates_are_made_uncorrelated():
    model = fitted(n_traits=3)
    (matrix, penalty), contrast = dense(model), contrasts(model)
    responses = np.linalg.solve(matrix.T * model.equations.weights.ravel() @ matrix + penalty, contrast.T).T
    whitening = np.linalg.inv(np.linalg.cholesky(responses @ contrast.T + 0.01 * np.eye(3)))

    found = estimate(model.equations, model.effects, estimate_bend(model), 0.01, stop_flag())
    assert found.bounded
    assert found.values == pytest.approx(whitening @ contrast @ model.effects, abs=1e-3)
    assert found.responses @ matrix.T == pytest.approx(whitening @ responses @ matrix.T, abs=1e-3)
    assert found.squared_scale == pytest.approx(np.sum(whitening**2), rel=1e-3)


def test_the_bend_is_a_scoring_step_for_tukeys_term():
    model = fitted(response="presence", mean_abundance=1, b_e=0.7, b_t=0.7)
    (matrix, penalty), weights = dense(model), model.equations.weights
    rich, common = model.predictor.mean(axis=1), model.predictor.mean(axis=0)
    rich -= np.average(rich, weights=weights.sum(axis=1))
    common -= np.average(common, weights=weights.sum(axis=0))
    term, weights = np.outer(rich, common).ravel(), weights.ravel()
    effects = np.linalg.solve(matrix.T * weights @ matrix + penalty, matrix.T @ (weights * term))
    rest = term - matrix @ effects

    bend = estimate_bend(model)
    assert abs(bend.size) > 0.01
    assert matrix @ bend.effects == pytest.approx(matrix @ effects, abs=1e-3)
    assert 1 / bend.variance == pytest.approx(weights * term @ rest + 0.5**-2, rel=1e-3)
    assert bend.scores.ravel() == pytest.approx(model.scores.ravel() - bend.size * weights * rest, abs=1e-4)


@pytest.mark.parametrize("size", [1, 3])
def test_leverages_and_degrees_of_freedom_are_bell_and_mccaffreys(size):
    random = np.random.default_rng(1)
    values, precision = random.exponential(size=12), random.uniform(0.3, 1, 12)
    groups = np.repeat(np.arange(12), size)
    leverage, df = leverages(np.vstack([np.ones(12 * size), values[groups]]), precision[groups], groups, 12)

    matrix = np.column_stack([np.ones(12), values]) * np.sqrt(precision)[:, None]
    hat = matrix @ np.linalg.pinv(matrix)
    residual = (np.eye(12) - hat) * np.linalg.pinv(matrix)[1] / np.sqrt(1 - hat.diagonal())
    eigenvalues = np.linalg.eigvalsh(residual.T @ residual)
    assert leverage == pytest.approx(hat.diagonal())
    assert df == pytest.approx(eigenvalues.sum() ** 2 / (eigenvalues**2).sum())
