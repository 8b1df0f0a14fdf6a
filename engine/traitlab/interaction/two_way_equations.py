"""The linear algebra of the two-way test's working model, which never builds a design matrix.

``sites`` (1 + p, n) holds a row of ones and the variables, ``species`` (1 + q, m) a row of ones and the
traits; the rows of each are orthogonal, with mean square 1. Every species has an intercept and a slope on
each variable, and every site an intercept and a slope on each trait. These *effects* travel as one
vector: the species' (1 + p, m), then the sites' (1 + q, n). ``penalties`` has one number for each of those
rows. It acts only on what the traits (or variables) leave unexplained, so the interaction itself is free.

The test's arithmetic is strict: conjugate gradients would magnify a change of rounding to the fourth digit.
"""

from typing import NamedTuple

import numpy as np

from traitlab.compilation import kernel

RIDGE = 0.08
"""A slight penalty on what the traits and variables do explain, which keeps a separated table finite."""

_MOST_STEPS = 300


class Equations(NamedTuple):
    """Penalised weighted least squares for the effects.

    ``inverses`` holds the inverse of each species' and each site's own block of the equations, laid out
    like the effects but with a row for each pair of rows.
    """

    sites: np.ndarray
    species: np.ndarray
    weights: np.ndarray
    penalties: np.ndarray
    inverses: np.ndarray


@kernel
def dot(left: np.ndarray, right: np.ndarray) -> float:
    """Over the length of ``left``."""
    total = 0.0
    for k in range(left.size):
        total += left[k] * right[k]
    return total


@kernel
def add_multiple(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for k in range(target.size):
        target[k] += factor * source[k]


@kernel
def to_cells(effects: np.ndarray, sites: np.ndarray, species: np.ndarray, cells: np.ndarray) -> None:
    """Fill ``cells`` (n, m) with the sum of the effects that bear on each."""
    n, m = cells.shape
    for i in range(n):
        for j in range(m):
            cells[i, j] = 0.0
        for a in range(len(sites)):
            value, start = sites[a, i], np.uint64(a * m)
            for j in range(m):
                cells[i, j] += value * effects[start + np.uint64(j)]
        for a in range(len(species)):
            value = effects[len(sites) * m + a * n + i]
            for j in range(m):
                cells[i, j] += value * species[a, j]


@kernel
def to_effects(cells: np.ndarray, sites: np.ndarray, species: np.ndarray, effects: np.ndarray) -> None:
    """The transpose of `to_cells`: fill ``effects`` with the sums of ``cells`` that each bears on."""
    n, m = cells.shape
    for k in range(effects.size):
        effects[k] = 0.0
    for i in range(n):
        for a in range(len(sites)):
            value, start = sites[a, i], np.uint64(a * m)
            for j in range(m):
                effects[start + np.uint64(j)] += value * cells[i, j]
        for a in range(len(species)):
            total = 0.0
            for j in range(m):
                total += cells[i, j] * species[a, j]
            effects[len(sites) * m + a * n + i] = total


@kernel
def add_penalty(
    effects: np.ndarray,
    sites: np.ndarray,
    species: np.ndarray,
    penalties: np.ndarray,
    ridge: float,
    target: np.ndarray,
) -> None:
    """Add the gradient of the penalty at ``effects`` to ``target``."""
    start = 0
    for row in range(penalties.size):
        basis = species if row < len(sites) else sites
        size = basis.shape[1]
        values, out = effects[start : start + size], target[start : start + size]
        add_multiple(out, penalties[row], values)
        for a in range(len(basis)):
            add_multiple(out, (ridge / size - penalties[row]) * dot(basis[a], values) / size, basis[a])
        start += size


@kernel
def invert_blocks(blocks: np.ndarray, penalties: np.ndarray) -> None:
    """Add ``penalties`` to the diagonal of each ``blocks[:, :, unit]`` and invert it in place."""
    order, _, units = blocks.shape
    for k in range(order):
        for u in range(units):
            blocks[k, k, u] += penalties[k]
    for u in range(units):
        for k in range(order):
            pivot = 1.0 / blocks[k, k, u]
            blocks[k, k, u] = 1.0
            for b in range(order):
                blocks[k, b, u] *= pivot
            for a in range(order):
                if a != k:
                    factor = blocks[a, k, u]
                    blocks[a, k, u] = 0.0
                    for b in range(order):
                        blocks[a, b, u] -= factor * blocks[k, b, u]


@kernel
def reliabilities(equations: Equations) -> np.ndarray:
    """For each effect, the share of it that comes from its own species' or site's data."""
    sites, species, weights, penalties, inverses = equations
    n, m = weights.shape
    shares = np.empty(len(sites) * m + len(species) * n)
    start = at = row = 0
    for order, units in ((len(sites), m), (len(species), n)):
        for a in range(order):
            for u in range(units):
                doubt = inverses[at + a * (order + 1) * units + u]
                shares[start + a * units + u] = max(1.0 - penalties[row + a] * doubt, 1e-9)
        start += order * units
        at += order * order * units
        row += order
    return shares


@kernel
def _apply_inverses(equations: Equations, vector: np.ndarray, out: np.ndarray) -> None:
    n, m = equations.weights.shape
    inverses = equations.inverses
    start = at = 0
    for order, units in ((len(equations.sites), m), (len(equations.species), n)):
        for a in range(order):
            for u in range(units):
                total = 0.0
                for b in range(order):
                    k = b * units + u
                    total += inverses[np.uint64(at + k)] * vector[np.uint64(start + k)]
                out[start + a * units + u] = total
            at += order * units
        start += order * units


@kernel
def solve(equations: Equations, right: np.ndarray, tolerance: float) -> np.ndarray:
    """Solve by conjugate gradients, until the residual has shrunk by the factor ``tolerance``."""
    sites, species, weights = equations.sites, equations.species, equations.weights
    n, m = weights.shape
    cells = np.empty((n, m))
    solution, residual, direction = np.zeros(right.size), np.zeros(right.size), np.zeros(right.size)
    image, scaled = np.zeros(right.size), np.zeros(right.size)
    add_multiple(residual, 1.0, right)
    first = size = 0.0
    for step in range(_MOST_STEPS):
        _apply_inverses(equations, residual, scaled)
        before, size = size, dot(residual, scaled)
        if step == 0:
            first = before = size
        if not size > tolerance**2 * first:
            break
        for k in range(right.size):
            direction[k] = scaled[k] + size / before * direction[k]
        to_cells(direction, sites, species, cells)
        for i in range(n):
            for j in range(m):
                cells[i, j] *= weights[i, j]
        to_effects(cells, sites, species, image)
        add_penalty(direction, sites, species, equations.penalties, RIDGE, image)
        length = size / dot(direction, image)
        add_multiple(solution, length, direction)
        add_multiple(residual, -length, image)
    return solution


@kernel
def orthonormal(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Gram-Schmidt on the ``rows``, each first multiplied by √weights. The result's rows have length 1."""
    result = np.empty(rows.shape)
    for a in range(len(rows)):
        row = result[a]
        for u in range(row.size):
            row[u] = rows[a, u] * np.sqrt(weights[u])
        for b in range(a):
            add_multiple(row, -dot(row, result[b]), result[b])
        length = np.sqrt(dot(row, row))
        for u in range(row.size):
            row[u] /= length
    return result
