"""The two-way test's working model, in which every species and every site has slopes of its own.

    η_ij = R_i + C_j + b·e_i·t_j + u_j·e_i + v_i·t_j

is fitted by penalised quasi-likelihood (Breslow & Clayton 1993), with R, C, u and v random. For amounts,
η = log μ and the variance is φ·μ·(1 + μ/κ). Both φ and κ are estimated, so the unit of abundance does not
matter and nothing asks whether the values are whole. For presence/absence, η is the logit. The two share
one score: that of y/φ successes and κ/φ (or 1 − y) failures at odds exp(η)/κ.
"""

import math
from typing import NamedTuple

import numpy as np

from traitlab.compilation import inlined_kernel, kernel
from traitlab.interaction.two_way_equations import (
    RIDGE,
    Equations,
    add_multiple,
    add_penalty,
    dot,
    invert_blocks,
    orthonormal,
    reliabilities,
    solve,
    to_cells,
    to_effects,
)

_TUNING_ROUNDS = 12
_MOST_ROUNDS = 40
_SETTLED = 0.05
"""The change in the log of any variance, and the gain in deviance, at which fitting stops."""

_PRESENCE_PRIOR = 2.0
"""A prior that rises as this power of the slopes' sd. A few absences would often put that sd at 0."""


class WorkingModel(NamedTuple):
    """A fit. ``amounts`` are in units of the geometric mean of the positive ones, and so are φ and κ."""

    equations: Equations
    amounts: np.ndarray
    presence: bool
    effects: np.ndarray
    predictor: np.ndarray
    scores: np.ndarray
    dispersion: np.ndarray
    """φ and κ."""
    site_pairs: np.ndarray
    """The products of all pairs of rows of ``equations.sites``."""
    species_pairs: np.ndarray


@kernel
def _odds(predictor: float) -> float:
    return math.exp(min(max(predictor, -60.0), 60.0))


@kernel
def _gradient(model: WorkingModel) -> np.ndarray:
    """Bring the predictor, scores and weights up to date with the effects; give the penalised score."""
    sites, species, weights, penalties, _ = model.equations
    amounts, predictor, scores = model.amounts, model.predictor, model.scores
    phi, kappa = model.dispersion[0], model.dispersion[1]
    to_cells(model.effects, sites, species, predictor)
    for i in range(amounts.shape[0]):
        for j in range(amounts.shape[1]):
            odds = _odds(predictor[i, j]) / kappa
            failures = 1.0 - amounts[i, j] if model.presence else kappa
            miss = 1.0 / (1.0 + odds)
            scores[i, j] = (amounts[i, j] - failures * odds) * miss / phi
            weights[i, j] = (amounts[i, j] + failures) * odds * miss * miss / phi
    gradient, pull = np.zeros(model.effects.size), np.zeros(model.effects.size)
    to_effects(scores, sites, species, gradient)
    add_penalty(model.effects, sites, species, penalties, RIDGE, pull)
    add_multiple(gradient, -1.0, pull)
    return gradient


@inlined_kernel
def _linearise(model: WorkingModel) -> np.ndarray:
    """As `_gradient`, and renew the inverted blocks too."""
    gradient = _gradient(model)
    sites, species, weights, penalties, inverses = model.equations
    n, m = weights.shape
    to_effects(weights, model.site_pairs, model.species_pairs, inverses)
    split = len(sites) ** 2 * m
    invert_blocks(inverses[:split].reshape(len(sites), len(sites), m), penalties[: len(sites)])
    invert_blocks(inverses[split:].reshape(len(species), len(species), n), penalties[len(sites) :])
    return gradient


@inlined_kernel
def _newton_step(model: WorkingModel, gradient: np.ndarray) -> float:
    """Improve the effects, drawing back from a step that overshoots. Gives the expected gain in deviance."""
    step = solve(model.equations, gradient, 0.05)
    gain, length, taken = dot(step, gradient), 1.0, 0.0
    for _ in range(8):
        add_multiple(model.effects, length - taken, step)
        taken, slope = length, dot(step, _gradient(model))
        if slope >= -0.5 * gain:
            break
        length *= max(gain / (gain - slope), 0.2)
    return gain


@kernel
def _tune_penalties(model: WorkingModel) -> float:
    """One Fisher-scoring step for the variances of C, u, R and v. Gives the largest change that matters."""
    sites, species, _, penalties, _ = model.equations
    largest, start, shares = 0.0, 0, reliabilities(model.equations)
    for basis, order, first in ((species, len(sites), 0), (sites, len(species), len(sites))):
        units = basis.shape[1]
        for low, high in ((0, 1), (1, order)):
            penalty = penalties[first + low]
            squares = reliability = information = 0.0
            for a in range(low, high):
                values = model.effects[start + a * units : start + (a + 1) * units]
                squares += dot(values, values)
                for b in range(len(basis)):
                    squares -= dot(values, basis[b]) ** 2 / units
                for own in shares[start + a * units : start + (a + 1) * units]:
                    reliability += own
                    information += own * own
            excess = penalty * squares * units / (units - len(basis)) - reliability
            doubt = _PRESENCE_PRIOR if model.presence and low == 1 else 0.0
            growth = 1.0 + (excess + doubt) / (information + doubt)
            tuned = min(max(penalty / min(max(growth, 0.25), 4.0), 0.02), 400.0)
            largest = max(largest, abs(math.log(tuned / penalty)) * reliability / (units * (high - low)))
            for a in range(low, high):
                penalties[first + a] = tuned
        start += order * units
    return largest


@kernel
def _tune_dispersion(model: WorkingModel) -> float:
    """Regress the squared residuals on μ and μ², weighting as for a negative binomial. Gives the change.

    A rare species is either absent or has at least the smallest amount seen, so φ is no less than that
    amount, unless the table varies too little even for that.
    """
    amounts, phi, kappa = model.amounts, model.dispersion[0], model.dispersion[1]
    doubt = np.empty(amounts.shape)
    to_cells(model.equations.inverses, model.site_pairs, model.species_pairs, doubt)
    linear = mixed = quadratic = on_linear = on_quadratic = 0.0
    smallest, zeros = math.inf, False
    for i in range(amounts.shape[0]):
        for j in range(amounts.shape[1]):
            mean = _odds(model.predictor[i, j])
            variance = phi * mean * (1.0 + mean / kappa)
            term = mean * (1.0 - min(0.5 * doubt[i, j] * mean * mean / variance, 0.8)) ** 2
            weighted = term / (variance * (variance * (2.0 + 6.0 * phi / kappa) + phi * phi))
            square = (amounts[i, j] - mean) ** 2
            if amounts[i, j] > 0.0:
                smallest = min(smallest, amounts[i, j])
            else:
                zeros = True
            linear += weighted * term
            mixed += weighted * term * mean
            quadratic += weighted * term * mean * mean
            on_linear += weighted * square
            on_quadratic += weighted * square * mean
    scale = (quadratic * on_linear - mixed * on_quadratic) / max(linear * quadratic - mixed * mixed, 1e-300)
    scale = max(scale, smallest if zeros else 0.0)
    curve = (on_quadratic - scale * mixed) / quadratic
    bend = scale / curve if curve > 0.0 else math.inf
    bend = min(max(bend, kappa / 4.0, 0.02), kappa * 4.0, 1e3)
    scale = max((on_linear + on_quadratic / bend) / (linear + (2.0 * mixed + quadratic / bend) / bend), 1e-6)
    model.dispersion[0], model.dispersion[1] = scale, bend
    return abs(math.log(scale * (1.0 + 1.0 / bend) / (phi * (1.0 + 1.0 / kappa))))


@kernel
def _start(abundance: np.ndarray, sites: np.ndarray, species: np.ndarray) -> tuple:
    """The rescaled amounts, whether they are presences, and effects that match the table's margins."""
    n, m = abundance.shape
    effects = np.zeros(len(sites) * m + len(species) * n)
    logs = positives = total = largest = 0.0
    smallest = math.inf
    for i in range(n):
        for j in range(m):
            if abundance[i, j] > 0.0:
                logs += math.log(abundance[i, j])
                positives += 1.0
                smallest, largest = min(smallest, abundance[i, j]), max(largest, abundance[i, j])
    presence = smallest == largest
    unit = largest if presence else math.exp(logs / positives)
    amounts = np.zeros((n, m))
    for i in range(n):
        for j in range(m):
            if abundance[i, j] > 0.0:  # rounded, so that every unit gives the very same bits
                amounts[i, j] = np.float32(min(max(abundance[i, j] / unit, 1e-30), 1e30))
            total += amounts[i, j]
    if not presence:
        sums = np.zeros(effects.size)
        to_effects(amounts, sites, species, sums)
        for j in range(m):
            effects[j] = math.log(sums[j] / n)
        for i in range(len(sites) * m, len(sites) * m + n):
            effects[i] = math.log(sums[i] * n / total)
    return amounts, presence, effects


@kernel
def _basis(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A row of ones and the columns, made orthogonal with mean square 1; and all products of two."""
    units, order = columns.shape[0], columns.shape[1] + 1
    rows, even = np.empty((order, units)), np.empty(units)
    for u in range(units):
        rows[0, u] = even[u] = 1.0
        for a in range(1, order):
            rows[a, u] = columns[u, a - 1]
    rows = orthonormal(rows, even)
    pairs = np.empty((order * order, units))
    for u in range(units):
        for a in range(order):
            rows[a, u] *= math.sqrt(units)
        for a in range(order * order):
            pairs[a, u] = rows[a // order, u] * rows[a % order, u]
    return rows, pairs


@inlined_kernel
def fit_working_model(
    abundance: np.ndarray, traits: np.ndarray, variables: np.ndarray, stop: np.ndarray
) -> tuple[WorkingModel, bool]:
    """The fit, and whether it settled. The variances need only be roughly right: they set the weights."""
    (sites, site_pairs), (species, species_pairs) = _basis(variables), _basis(traits)
    amounts, presence, effects = _start(abundance, sites, species)
    n, m = amounts.shape
    penalties, dispersion = np.empty(len(sites) + len(species)), np.empty(2)
    for row in range(penalties.size):
        penalties[row] = 1.0 if row == 0 or row == len(sites) else 4.0
    dispersion[0] = dispersion[1] = 1.0
    inverses = np.empty(len(site_pairs) * m + len(species_pairs) * n)
    weights, predictor, scores = np.empty((n, m)), np.empty((n, m)), np.empty((n, m))
    equations = Equations(sites, species, weights, penalties, inverses)
    model = WorkingModel(
        equations, amounts, presence, effects, predictor, scores, dispersion, site_pairs, species_pairs
    )
    change, settled = math.inf, False
    for step in range(_MOST_ROUNDS + 1):
        gradient = _linearise(model)
        if settled or step == _MOST_ROUNDS or stop[0]:
            break
        gain = _newton_step(model, gradient)
        tuning = step < 3 or (change > _SETTLED and step < _TUNING_ROUNDS)
        if tuning:
            change = max(_tune_penalties(model), 0.0 if presence else _tune_dispersion(model))
        settled = not tuning and gain < _SETTLED
    return model, settled
