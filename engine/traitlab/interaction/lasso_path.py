"""The negative-binomial lasso along a path of penalties, by proximal Newton steps.

The terms are the n site indicators, the m species indicators, and products: product k is
``by_site[pairs[k, 0]] ⊗ by_species[pairs[k, 1]]``. Row 0 of both is all ones, so the intercept (product 0)
and the main effects are products too. No design matrix is built.
"""

import numpy as np

from traitlab.compilation import vector_kernel
from traitlab.interaction.lasso_quadratic import RIDGE, factor_afresh, solve_quadratic
from traitlab.interaction.negative_binomial_likelihood import (
    best_dispersion,
    dispersion_terms,
    set_means,
    set_scores,
)
from traitlab.interaction.negative_binomial_newton import (
    ATTEMPTS,
    MOST_STEPS,
    NEGLIGIBLE,
    PATIENCE,
    ROUNDING,
    multiply,
    safe_length,
    set_log_means,
)

_STALE = 0.25
"""How far coefficients may move before the curvature is worked out again."""


@vector_kernel
def _set_log_means(
    by_site: np.ndarray, by_species: np.ndarray, pairs: np.ndarray, coefficients: np.ndarray, out: np.ndarray
) -> None:
    n, m = out.shape
    slopes = np.zeros((by_site.shape[0], m))
    for k in range(pairs.shape[0]):
        size, a, b = coefficients[n + m + k], pairs[k, 0], pairs[k, 1]
        for j in range(m if size != 0.0 else 0):
            slopes[a, j] += size * by_species[b, j]
    for j in range(m):
        slopes[0, j] += coefficients[n + j]
    set_log_means(coefficients, by_site, slopes, out)


@vector_kernel
def _sum_over_terms(
    table: np.ndarray, by_site: np.ndarray, by_species: np.ndarray, pairs: np.ndarray, out: np.ndarray
) -> np.ndarray:
    """Each term's column times the flattened ``table``. Returns by_site · table."""
    n, m = table.shape
    sums = np.empty((by_site.shape[0], m))
    multiply(by_site, table, sums)
    for i in range(n):
        total = 0.0
        for j in range(m):
            total += table[i, j]
        out[i] = total
    for j in range(m):
        out[n + j] = sums[0, j]
    for k in range(pairs.shape[0]):
        total, a, b = 0.0, pairs[k, 0], pairs[k, 1]
        for j in range(m):
            total += sums[a, j] * by_species[b, j]
        out[n + m + k] = total
    return sums


@vector_kernel
def _set_curvature(
    weights: np.ndarray, by_site: np.ndarray, by_species: np.ndarray, pairs: np.ndarray, out: np.ndarray
) -> None:
    """X'WX, with a slight ridge. Entries that are always 0 are left alone."""
    (n, m), rows, products = weights.shape, by_site.shape[0], pairs.shape[0]
    sums = _sum_over_terms(weights, by_site, by_species, pairs, out[n + m])
    for term in range(n + m):
        out[term, term] = out[n + m, term]
    transposed, across = np.empty((m, n)), np.empty((by_species.shape[0], n))
    for i in range(n):
        for j in range(m):
            out[i, n + j] = out[n + j, i] = transposed[j, i] = weights[i, j]
    multiply(by_species, transposed, across)
    scaled, moments, weighted = np.empty((rows, n)), np.empty((rows, m)), np.empty((rows, m))
    for k in range(products):
        term, a, b = n + m + k, pairs[k, 0], pairs[k, 1]
        for i in range(n):
            out[term, i] = out[i, term] = by_site[a, i] * across[b, i]
        for j in range(m):
            out[term, n + j] = out[n + j, term] = sums[a, j] * by_species[b, j]
        if k == 0 or a != pairs[k - 1, 0]:
            for other in range(rows):
                for i in range(n):
                    scaled[other, i] = by_site[a, i] * by_site[other, i]
            multiply(scaled, weights, moments)
        for other in range(rows):
            for j in range(m):
                weighted[other, j] = moments[other, j] * by_species[b, j]
        for earlier in range(k + 1):
            total, c, d = 0.0, pairs[earlier, 0], pairs[earlier, 1]
            for j in range(m):
                total += weighted[c, j] * by_species[d, j]
            out[term, n + m + earlier] = out[n + m + earlier, term] = total
    for term in range(n + m + products):
        out[term, term] += RIDGE * (out[term, term] + 1e-3)


@vector_kernel
def follow_path(
    counts: np.ndarray,
    tally: np.ndarray,
    by_site: np.ndarray,
    by_species: np.ndarray,
    pairs: np.ndarray,
    spreads: np.ndarray,
    penalties: np.ndarray,
    tolerance: float,
    path: np.ndarray,
    phis: np.ndarray,
    squares: np.ndarray,
) -> bool:
    """Maximise log-likelihood − penalty·Σ spreads·|coefficients|, and φ with it, at each penalty.

    Row 0 of ``path`` and ``phis`` is the starting point, and row k + 1 receives the fit at penalty k.
    ``squares`` is room for two matrices of terms × terms: zeros, or as an earlier call on this table left it.
    Returns whether all converged.
    """
    (n, m), terms = counts.shape, spreads.size
    cells = np.empty((5, n * m))
    flat, log_means, changes, means = counts.reshape(n * m), cells[0], cells[1], cells[2]
    scores, weights = cells[3], cells[4]
    curvature, factor = squares[0], squares[1]
    gradient, costs, step, signs = np.empty(terms), np.empty(terms), np.empty(terms), np.empty(terms)
    active = np.empty(terms, np.int64)
    lead = size = int(np.int64(0))  # A literal would have the solver compiled a second time.
    moved = np.inf
    _set_log_means(by_site, by_species, pairs, path[0], log_means.reshape((n, m)))
    linear = set_means(flat, log_means, means)
    phi, rest = best_dispersion(flat, means, tally, phis[0], tolerance)
    for k in range(penalties.size):
        now = path[k + 1]
        for term in range(terms):
            now[term], costs[term] = path[k, term], penalties[k] * spreads[term]
        for steps in range(MOST_STEPS + 1):
            if steps == MOST_STEPS:
                return False
            set_scores(flat, means, phi, scores, weights)
            _sum_over_terms(scores.reshape((n, m)), by_site, by_species, pairs, gradient)
            fresh = moved > _STALE or steps % 4 == 3
            if fresh:
                _set_curvature(weights.reshape((n, m)), by_site, by_species, pairs, curvature)
                for term in range(terms):
                    signs[term] = 1.0 if now[term] > 0.0 or term == n + m else -1.0 * (now[term] < 0.0)
                lead, size = factor_afresh(curvature, factor, active, signs, n)
                moved = 0.0
            lead, size = solve_quadratic(
                curvature, gradient, costs, now, step, signs, factor, active, lead, size, n
            )
            _set_log_means(by_site, by_species, pairs, step, changes.reshape((n, m)))
            before, noise = linear + rest, ROUNDING * abs(linear) + 1e-11
            move = length = safe_length(flat, changes)
            for attempt in range(ATTEMPTS + 1):
                for cell in range(n * m):
                    log_means[cell] += move * changes[cell]
                linear = set_means(flat, log_means, means)
                new_phi, rest = best_dispersion(flat, means, tally, phi, tolerance)
                gain = linear + rest - before
                for term in range(terms):
                    gain -= costs[term] * (abs(now[term] + length * step[term]) - abs(now[term]))
                if gain >= -noise or attempt == ATTEMPTS:
                    break
                move, length = -0.6 * length, 0.4 * length
            longest, phi = 0.0, new_phi
            for term in range(terms):
                now[term] += length * step[term]
                longest = max(longest, abs(step[term]))
            moved += longest if length == 1.0 else np.inf
            wanted = tolerance if longest < _STALE else 1e-9
            if (length == 1.0 or fresh) and gain < noise + (wanted if steps < PATIENCE else NEGLIGIBLE):
                break
        phis[k + 1] = phi
    return True


@vector_kernel
def path_likelihoods(
    counts: np.ndarray,
    tally: np.ndarray,
    by_site: np.ndarray,
    by_species: np.ndarray,
    pairs: np.ndarray,
    path: np.ndarray,
    phis: np.ndarray,
) -> np.ndarray:
    """The log-likelihood, without Σ log y!, under each row of ``path``."""
    flat, log_means, means = counts.reshape(counts.size), np.empty(counts.shape), np.empty(counts.size)
    values = np.empty(phis.size)
    for k in range(phis.size):
        _set_log_means(by_site, by_species, pairs, path[k], log_means)
        values[k] = set_means(flat, log_means.reshape(counts.size), means)
        values[k] += dispersion_terms(flat, means, tally, phis[k])[0]
    return values
