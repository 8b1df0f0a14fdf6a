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
from traitlab.interaction.negative_binomial_newton import ROUNDING, multiply

_STALE = 0.25
"""How far coefficients may move before the curvature is worked out again."""
_LONGEST_STEP = 4.0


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
    for i in range(n):
        site = coefficients[i]
        for j in range(m):
            out[i, j] = site + slopes[0, j]
        for a in range(1, by_site.shape[0]):
            for j in range(m):
                out[i, j] += by_site[a, i] * slopes[a, j]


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
) -> bool:
    """Maximise log-likelihood − penalty·Σ spreads·|coefficients|, and φ with it, at each penalty.

    Row 0 of ``path`` and ``phis`` is the starting point, and row k + 1 receives the fit at penalty k.
    Returns whether all converged.
    """
    (n, m), terms = counts.shape, spreads.size
    cells = np.empty((3, n * m))
    flat, means, scores, weights = counts.reshape(n * m), cells[0], cells[1], cells[2]
    score_table, weight_table = scores.reshape((n, m)), weights.reshape((n, m))
    curvature, factor = np.zeros((terms, terms)), np.empty((terms, terms))
    gradient, costs, step, signs = np.empty(terms), np.empty(terms), np.zeros(terms), np.empty(terms)
    active = np.empty(terms, np.int64)
    lead = size = np.int64(0)
    phi, moved = phis[0], np.inf
    for k in range(penalties.size):
        now = path[k + 1]
        for term in range(terms):
            now[term], costs[term] = path[k, term], penalties[k] * spreads[term]
        reached, gain, length = -np.inf, np.inf, 1.0
        for steps in range(201):
            while True:
                _set_log_means(by_site, by_species, pairs, now, score_table)
                value = set_means(flat, scores, means)
                noise = ROUNDING * abs(value) + 1e-11
                new_phi, rest = best_dispersion(flat, means, tally, phi, tolerance)
                for term in range(terms):
                    value -= costs[term] * abs(now[term])
                if value + rest >= reached - noise or length < 1e-9:
                    break
                length, moved = 0.5 * length, np.inf
                for term in range(terms):
                    now[term] -= length * step[term]
            if length < 1e-9:
                break
            if steps == 200:
                return False
            reached, phi = value + rest, new_phi
            set_scores(flat, means, phi, scores, weights)
            _sum_over_terms(score_table, by_site, by_species, pairs, gradient)
            if moved > _STALE or steps % 4 == 3:
                _set_curvature(weight_table, by_site, by_species, pairs, curvature)
                for term in range(terms):
                    signs[term] = 1.0 if now[term] > 0.0 or term == n + m else -1.0 * (now[term] < 0.0)
                lead, size = factor_afresh(curvature, factor, active, signs, n)
                moved = 0.0
            lead, size = solve_quadratic(
                curvature, gradient, costs, now, step, signs, factor, active, lead, size, n
            )
            gain = longest = 0.0
            for term in range(terms):
                gain += gradient[term] * step[term]
                gain -= costs[term] * (abs(now[term] + step[term]) - abs(now[term]))
                longest = max(longest, abs(step[term]))
            length = min(1.0, _LONGEST_STEP / longest)
            for term in range(terms):
                now[term] += length * step[term]
            moved += longest
            if gain < 2.0 * tolerance + noise and longest < _STALE or gain < 1e-9:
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
