"""Newton's method for log μ_ij = R_i + C_j + Σ_k e_ik·s_kj, without a design matrix.

``covariates`` is (1 + p) × sites: a row of ones, then the variables. ``species_terms`` is (1 + p) × species:
the C_j, then the slopes s. The slopes are linear in the ``traits`` (species × q), or free where there are no
traits. Given the sites' effects, the species' side of a Newton step is solved exactly; conjugate gradients
find the sites' side. So a step costs a few passes over the table, whatever its shape.
"""

import math

import numpy as np

from traitlab.compilation import vector_kernel
from traitlab.interaction.negative_binomial_likelihood import best_dispersion, set_means, set_scores

_RIDGE = 1e-13
"""Added to curvatures, relative to their size, so that empty rows and aliased terms stay where they are."""
_LONGEST_STEP = 4.0
MOST_STEPS = 300
PATIENCE = 60
NEGLIGIBLE = 1e-5
"""A gain in log-likelihood that is given up after PATIENCE steps: under separation progress can crawl."""
ATTEMPTS = 40
"""How often a step is shortened."""
ROUNDING = 4e-15
"""The log-likelihood's rounding error, relative to Σ y·η."""


@vector_kernel
def multiply(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """out = left · right, four rows of ``right`` at a time."""
    inner, width = right.shape
    whole = inner - inner % 4
    for k in range(out.shape[0]):
        for j in range(width):
            out[k, j] = 0.0
        for i in range(0, whole, 4):
            a, b, c, d = left[k, i], left[k, i + 1], left[k, i + 2], left[k, i + 3]
            first, second, third, fourth = right[i], right[i + 1], right[i + 2], right[i + 3]
            for j in range(width):
                out[k, j] += a * first[j] + b * second[j] + c * third[j] + d * fourth[j]
        for i in range(whole, inner):
            a, first = left[k, i], right[i]
            for j in range(width):
                out[k, j] += a * first[j]


@vector_kernel
def _sum_over_species(
    table: np.ndarray, covariates: np.ndarray, species_terms: np.ndarray, out: np.ndarray
) -> None:
    """out_i = Σ_j table_ij · Σ_k covariates_ki · species_terms_kj."""
    for i in range(table.shape[0]):
        out[i] = 0.0
        for k in range(species_terms.shape[0]):
            total = 0.0
            for j in range(table.shape[1]):
                total += table[i, j] * species_terms[k, j]
            out[i] += total * covariates[k, i]


@vector_kernel
def _factor_species(
    weights: np.ndarray, covariates: np.ndarray, traits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each species' total weight and mean variables, and Cholesky factors of the slopes' curvature.

    There is one factor for all trait × variable products, or one a species where slopes are free.
    """
    (n, m), p, q = weights.shape, covariates.shape[0] - 1, traits.shape[1]
    pairs = np.empty(((p + 1) * (p + 2) // 2, n))
    row = 0
    for a in range(p + 1):
        for b in range(a, p + 1):
            for i in range(n):
                pairs[row, i] = covariates[a, i] * covariates[b, i]
            row += 1
    moments = np.empty((row, m))
    multiply(pairs, weights, moments)
    for j in range(m):
        moments[0, j] += _RIDGE
        for a in range(p):
            moments[1 + a, j] /= moments[0, j]
    width = max(q, 1)
    size = p * width
    factors = np.zeros((1 if q else m, size, size))
    row = p + 1
    for a in range(p):
        for b in range(a, p):
            for j in range(m):
                spread = moments[row, j] - moments[0, j] * moments[1 + a, j] * moments[1 + b, j]
                if a == b:
                    spread += _RIDGE * (1.0 + moments[row, j])
                if q == 0:
                    factors[j, b, a] = spread
                for u in range(q):
                    scaled, target = spread * traits[j, u], factors[0, b * q + u, a * q :]
                    for v in range(q):
                        target[v] += scaled * traits[j, v]
            row += 1
    for block in range(factors.shape[0]):
        for a in range(size):
            for b in range(a + 1):
                rest = factors[block, a, b]
                for k in range(b):
                    rest -= factors[block, a, k] * factors[block, b, k]
                if b < a:
                    factors[block, a, b] = rest * factors[block, b, b]
                else:  # The diagonal holds reciprocals.
                    factors[block, a, a] = 1.0 / math.sqrt(max(rest, _RIDGE * factors[block, a, a]))
    return moments, factors


@vector_kernel
def _solve_species(
    moments: np.ndarray, factors: np.ndarray, traits: np.ndarray, terms: np.ndarray, work: np.ndarray
) -> None:
    """Turn a gradient in the species' ``terms`` into their Newton step, with the sites held still."""
    p, (m, q), size = terms.shape[0] - 1, traits.shape, factors.shape[1]
    for a in range(p):
        for j in range(m):
            terms[1 + a, j] -= moments[1 + a, j] * terms[0, j]
    for block in range(factors.shape[0] if p else 0):
        for a in range(size):
            if q:
                rest, variable, trait = 0.0, 1 + a // q, a % q
                for j in range(m):
                    rest += terms[variable, j] * traits[j, trait]
            else:
                rest = terms[1 + a, block]
            for k in range(a):
                rest -= factors[block, a, k] * work[k]
            work[a] = rest * factors[block, a, a]
        for a in range(size - 1, -1, -1):
            solved = work[a] = work[a] * factors[block, a, a]
            for k in range(a):
                work[k] -= solved * factors[block, a, k]
        for a in range(p):
            if q == 0:
                terms[1 + a, block] = work[a]
                continue
            coefficients = work[a * q :]
            for j in range(m):
                slope = 0.0
                for u in range(q):
                    slope += traits[j, u] * coefficients[u]
                terms[1 + a, j] = slope
    for j in range(m):
        terms[0, j] /= moments[0, j]
    for a in range(p):
        for j in range(m):
            terms[0, j] -= moments[1 + a, j] * terms[1 + a, j]


@vector_kernel
def newton_step(
    weights: np.ndarray,
    covariates: np.ndarray,
    traits: np.ndarray,
    sites: np.ndarray,
    species_terms: np.ndarray,
    precision: float,
) -> float:
    """Turn the gradient in ``sites`` and ``species_terms`` into the Newton step; return its gain.

    Conjugate gradients stop when what is left is about ``precision`` times the gain so far.
    """
    (n, m), rows = weights.shape, covariates.shape[0]
    moments, factors = _factor_species(weights, covariates, traits)
    work, echo, scaled = np.empty(factors.shape[1]), np.empty((rows, m)), np.empty((rows, n))
    totals, residual, direction, image = np.empty(n), np.empty(n), np.zeros(n), np.empty(n)
    for k in range(rows):
        for j in range(m):
            echo[k, j] = species_terms[k, j]
    _solve_species(moments, factors, traits, species_terms, work)
    gain = 0.0
    for k in range(rows):
        for j in range(m):
            gain += 0.5 * echo[k, j] * species_terms[k, j]
    _sum_over_species(weights, covariates, species_terms, image)
    for i in range(n):
        total = _RIDGE
        for j in range(m):
            total += weights[i, j]
        totals[i], residual[i], sites[i] = total, sites[i] - image[i], 0.0
    previous = 1.0
    for _ in range(min(n + 10, 200)):
        left = 0.0
        for i in range(n):
            left += residual[i] * residual[i] / totals[i]
        if not left > precision * gain + 1e-20:
            break
        for i in range(n):
            direction[i] = residual[i] / totals[i] + left / previous * direction[i]
        for k in range(rows):
            for i in range(n):
                scaled[k, i] = covariates[k, i] * direction[i]
        multiply(scaled, weights, echo)
        _solve_species(moments, factors, traits, echo, work)
        _sum_over_species(weights, covariates, echo, image)
        curvature = 0.0
        for i in range(n):
            image[i] = totals[i] * direction[i] * (1.0 + _RIDGE) - image[i]
            curvature += direction[i] * image[i]
        if not curvature > 0.0:
            break
        length = left / curvature
        for i in range(n):
            sites[i] += length * direction[i]
            residual[i] -= length * image[i]
        for k in range(rows):
            for j in range(m):
                species_terms[k, j] -= length * echo[k, j]
        gain, previous = gain + 0.5 * length * left, left
    return gain


@vector_kernel
def set_log_means(
    sites: np.ndarray, covariates: np.ndarray, species_terms: np.ndarray, out: np.ndarray
) -> None:
    """out_ij = sites_i + Σ_k covariates_ki · species_terms_kj."""
    for i in range(out.shape[0]):
        site = sites[i]
        for j in range(out.shape[1]):
            out[i, j] = site + species_terms[0, j]
        for k in range(1, species_terms.shape[0]):
            value = covariates[k, i]
            for j in range(out.shape[1]):
                out[i, j] += value * species_terms[k, j]


@vector_kernel
def safe_length(counts: np.ndarray, changes: np.ndarray) -> float:
    """How much of a step in log μ to try first. Far from its peak the likelihood is nearly straight."""
    wild = 0
    for cell in range(counts.size):
        wild += (counts[cell] > 0.0) & (abs(changes[cell]) > _LONGEST_STEP)
    longest = _LONGEST_STEP
    for cell in range(counts.size if wild else 0):
        longest = max(longest, abs(changes[cell]) * (counts[cell] > 0.0))
    return _LONGEST_STEP / longest


@vector_kernel
def start_from_margins(counts: np.ndarray, sites: np.ndarray, species_terms: np.ndarray) -> None:
    """The Poisson fit without interaction. An empty row or column gets means that are as good as 0."""
    n, m = counts.shape
    for k in range(species_terms.shape[0]):
        for j in range(m):
            species_terms[k, j] = 0.0
    total = 0.0
    for i in range(n):
        row = 0.0
        for j in range(m):
            row += counts[i, j]
            species_terms[0, j] += counts[i, j]
        sites[i] = math.log(row) if row > 0.0 else -1e3
        total += row
    for j in range(m):
        species_terms[0, j] = math.log(species_terms[0, j] / total) if species_terms[0, j] > 0.0 else -1e3


@vector_kernel
def climb(
    counts: np.ndarray,
    tally: np.ndarray,
    covariates: np.ndarray,
    traits: np.ndarray,
    sites: np.ndarray,
    species_terms: np.ndarray,
    phi: float,
    fit_phi: bool,
    tolerance: float,
    steps: int,
) -> tuple[float, float, float, bool]:
    """Improve ``sites`` and ``species_terms`` in place until a step gains less than ``tolerance``.

    Returns the log-likelihood (without Σ log y!), φ, the last step's largest change of a slope, which
    stays large only if the maximum lies at infinity, and whether the climb ended within ``steps``.
    """
    (n, m), rows = counts.shape, covariates.shape[0]
    cells = np.zeros((4, n * m))
    flat, log_means, means, scores, weights = counts.reshape(n * m), cells[0], cells[1], cells[2], cells[3]
    table, weight_table = scores.reshape((n, m)), weights.reshape((n, m))
    site_step, species_step = np.empty(n), np.empty((rows, m))
    for i in range(n):  # The first step leads from zero to the starting point.
        site_step[i], sites[i] = sites[i], 0.0
    for k in range(rows):
        for j in range(m):
            species_step[k, j], species_terms[k, j] = species_terms[k, j], 0.0
    reached, gain, drift, settled = -np.inf, np.inf, 0.0, False
    for step in range(steps):
        set_log_means(site_step, covariates, species_step, table)
        move = length = safe_length(flat, scores) if step else 1.0
        # φ waits for the means to settle: those of the margins can lead it to a lower peak at φ = 0.
        settled = settled or gain < 0.05 * (n + m) or step == 4
        enough = max(0.1 * tolerance, min(1e-3 * gain * gain, 0.5)) if fit_phi and settled else np.inf
        for attempt in range(ATTEMPTS + 1):
            for cell in range(n * m):
                log_means[cell] += move * scores[cell]
            linear = set_means(flat, log_means, means)
            noise = ROUNDING * abs(linear) + 1e-11
            new_phi, rest = best_dispersion(flat, means, tally, phi, enough)
            if linear + rest >= reached - noise:
                break
            if attempt == ATTEMPTS:
                return reached, phi, drift, gain < NEGLIGIBLE + 100.0 * noise
            move, length = -0.6 * length, 0.4 * length
        reached, phi = linear + rest, new_phi
        set_scores(flat, means, phi, scores, weights)
        for k in range(rows):
            for j in range(m):
                species_terms[k, j] += length * species_step[k, j]
        multiply(covariates, table, species_step)
        for i in range(n):
            total = 0.0
            for j in range(m):
                total += table[i, j]
            sites[i], site_step[i] = sites[i] + length * site_step[i], total
        gain = newton_step(weight_table, covariates, traits, site_step, species_step, tolerance)
        drift = 0.0
        for k in range(1, rows):
            for j in range(m):
                drift = max(drift, abs(species_step[k, j]))
        wanted = tolerance if step < PATIENCE else max(tolerance, NEGLIGIBLE)
        if gain < wanted + noise and (enough <= wanted or not fit_phi):
            return reached + gain, phi, drift, True
    return reached, phi, drift, False
