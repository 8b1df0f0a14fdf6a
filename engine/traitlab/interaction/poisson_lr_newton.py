"""The Poisson model with site effects, species effects and trait × variable products, fitted exactly.

The table is scaled to total 1, with margins r and k. Site effects are profiled out, leaving

    gain(β, B) = Σ k_j·β_j + Σ B∘S − Σ r_i·log Σ_j k_j·exp(β_j + e_iᵀ·B·t_j),    S = Σ y_ij·e_i·t_jᵀ,

which is concave, 0 without the products, and LR/(2·total) at its top. Newton steps are found by
conjugate gradients, so a step costs a few passes over the table however many species there are. With e
and t orthonormal under the margins, the curvature at the start is diag(k, 1): the preconditioner.
A parameter vector holds β and then B by rows.
"""

import math

import numpy as np

from traitlab.compilation import vector_kernel
from traitlab.interaction.margins import rearranged

NO_GAIN = 1e-14
"""Gains below this are rounding, and count as 0."""


@vector_kernel
def _species_curves(parameters: np.ndarray, traits: np.ndarray, curves: np.ndarray) -> None:
    """Each species' intercept (row 0) and its slope along each variable."""
    q, m = traits.shape
    for a in range(curves.shape[0]):
        for j in range(m):
            curves[a, j] = 0.0 if a else parameters[j]
        for c in range(q if a else 0):
            coefficient = parameters[m + (a - 1) * q + c]
            for j in range(m):
                curves[a, j] += coefficient * traits[c, j]


@vector_kernel
def _sweep(
    parameters: np.ndarray, model: tuple, refit: np.bool_, moments: np.ndarray, scratch: tuple
) -> tuple[float, float]:
    """One pass over the table, which leaves a derivative of the log-partition term in ``moments``.

    With ``refit``, the shares of species at each site are recomputed and that is the gradient. Without,
    it is the curvature times ``parameters``. Returns the term, and the largest linear predictor in size.
    """
    site_weights, variables, species_weights, traits, shares = model
    curves, sums, row = scratch
    q, m = traits.shape
    _species_curves(parameters, traits, curves)
    for a in range(sums.shape[0]):
        for j in range(m):
            sums[a, j] = 0.0
    partition = reach = 0.0
    for i in range(site_weights.size):
        for j in range(m):
            row[j] = curves[0, j] + variables[0, i] * curves[1, j]
        for a in range(1, variables.shape[0]):
            for j in range(m):
                row[j] += variables[a, i] * curves[a + 1, j]
        total = 0.0
        if refit:
            top = -math.inf
            for j in range(m):
                top = max(top, row[j])
                reach = max(reach, abs(row[j]))
            for j in range(m):
                row[j] = species_weights[j] * math.exp(max(row[j] - top, -300.0))
                total += row[j]
            partition += site_weights[i] * (top + math.log(total))
            scale = 1.0 / total
            for j in range(m):
                shares[i, j] = row[j] * scale
                row[j] *= scale * site_weights[i]
        else:
            for j in range(m):
                total += shares[i, j] * row[j]
            for j in range(m):
                row[j] = site_weights[i] * shares[i, j] * (row[j] - total)
        for a in range(sums.shape[0]):
            value = variables[a - 1, i] if a else 1.0
            for j in range(m):
                sums[a, j] += value * row[j]
    for j in range(m):
        moments[j] = sums[0, j]
    for a in range(variables.shape[0]):
        for c in range(q):
            total = 0.0
            for j in range(m):
                total += sums[a + 1, j] * traits[c, j]
            moments[m + a * q + c] = total
    return partition, reach


@vector_kernel
def _maximise(model: tuple, cross: np.ndarray, scratch: tuple) -> tuple[float, float]:
    """The largest gain, and the first coefficient there."""
    species_weights = model[2]
    m = species_weights.size
    size = m + cross.size
    work = np.zeros((9, size))
    target, scale, parameters, trial, fitted = work[0], work[1], work[2], work[3], work[4]
    step, residual, search, curved = work[5], work[6], work[7], work[8]
    decrement = 0.0
    for s in range(size):
        target[s] = (
            species_weights[s] if s < m else cross[(s - m) // cross.shape[1], (s - m) % cross.shape[1]]
        )
        scale[s] = target[s] if s < m else 1.0
        step[s] = 0.0 if s < m else target[s]
        decrement += step[s] * step[s]
    gain = reach = 0.0
    refit, keep = np.bool_(True), np.bool_(False)  # literals would each compile their own sweep

    for steps in range(300):
        # Slow progress means near separation, where a small Newton step can hide a long gentle slope.
        slow = steps > 8
        if not decrement > (1e-13 if slow else 1e-9) * gain + 0.1 * NO_GAIN:
            return gain + 0.5 * decrement, parameters[m] + step[m]

        # Backtrack. A step may not carry any cell far beyond where the fit already reaches, because a
        # rare species can overshoot unnoticed by the gain. One that is off its total is put back on it.
        length, accepted = 1.0, False
        for s in range(size):
            trial[s] = parameters[s] + step[s]
        for _ in range(60):
            partition, trial_reach = _sweep(trial, model, refit, fitted, scratch)
            trial_gain = -partition
            for s in range(size):
                trial_gain += target[s] * trial[s]
            allowed = 30.0 + 4.0 * reach
            if accepted or (trial_reach <= allowed and trial_gain >= gain + 1e-4 * length * decrement):
                adrift = False
                for j in range(0 if accepted else m):
                    adrift = adrift or not 0.25 * target[j] < fitted[j] < 4.0 * target[j]
                accepted = True
                if not adrift:
                    break
                for j in range(m):
                    trial[j] += math.log(target[j] / max(fitted[j], 1e-300))
            else:
                length *= min(0.5, allowed / trial_reach)
                if length * decrement < 1e-16 * gain:
                    break
                for s in range(size):
                    trial[s] = parameters[s] + length * step[s]
        if not accepted:
            break
        gain, reach = trial_gain, trial_reach

        norm = 0.0
        for s in range(size):
            parameters[s], step[s] = trial[s], 0.0
            residual[s] = target[s] - fitted[s]
            search[s] = residual[s] / scale[s]
            norm += residual[s] * search[s]
        enough = max((1e-8 if slow else 1e-4) * norm, 1e-30)
        decrement = 0.0
        for _ in range(4 * size):
            if not norm > enough:
                break
            _sweep(search, model, keep, curved, scratch)
            curvature = 0.0
            for s in range(size):
                curved[s] += 1e-20 * scale[s] * search[s]
                curvature += search[s] * curved[s]
            if not curvature > 0.0:
                break
            length, previous = norm / curvature, norm
            decrement += length * norm
            norm = 0.0
            for s in range(size):
                step[s] += length * search[s]
                residual[s] -= length * curved[s]
                norm += residual[s] * residual[s] / scale[s]
            for s in range(size):
                search[s] = residual[s] / scale[s] + norm / previous * search[s]
    return gain, parameters[m]


@vector_kernel
def exact_gains(
    values: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    other_weights: np.ndarray,
    other_basis: np.ndarray,
    orders: np.ndarray,
) -> tuple[np.ndarray, float]:
    """The gain for each order of a margin, and the last one's first coefficient, for ``other_basis``."""
    p, q = values.shape[1], sums.shape[0]
    basis, cross, turned = np.empty((p, weights.size)), np.empty((p, q)), np.empty((q, p))
    # A pass costs in proportion to the columns of the side that is profiled out: take the narrower.
    if p <= q:
        rows, row_basis, columns, column_basis, target = weights, basis, other_weights, other_basis, cross
    else:
        rows, row_basis, columns, column_basis, target = other_weights, other_basis, weights, basis, turned
    model = rows, row_basis, columns, column_basis, np.empty((rows.size, columns.size))
    shape = min(p, q) + 1, columns.size
    scratch = np.empty(shape), np.empty(shape), np.empty(columns.size)
    gains, coefficient = np.empty(orders.shape[0]), 0.0
    for k in range(gains.size):
        sd = rearranged(values, weights, sums, orders[k], basis, cross)
        for a in range(p):
            for c in range(q):
                turned[c, a] = cross[a, c]
        gain, coefficient = _maximise(model, target, scratch)
        gains[k] = gain if gain > NO_GAIN else 0.0
        coefficient = coefficient / sd if coefficient else 0.0
    return gains, coefficient
