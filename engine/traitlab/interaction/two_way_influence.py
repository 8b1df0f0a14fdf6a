"""How far each species, site and cell moves the two-way test's estimate."""

import numpy as np

from traitlab.compilation import kernel
from traitlab.interaction.two_way_equations import Equations, dot, orthonormal

_MOST_LEVERAGE = 0.999


@kernel
def pulls(
    equations: Equations,
    cells: np.ndarray,
    scores: np.ndarray,
    deviations: np.ndarray,
    blocks: np.ndarray,
    by_species: np.ndarray,
    by_block: np.ndarray,
) -> tuple[float, float]:
    """Add up one estimate's errors by species and by block; give its observed and modelled cell variance.

    The estimate changes by ``cells[i, j]`` for each unit of ``scores[i, j]``. A species' error holds its
    cells' residuals and its own ``deviations`` from what its traits predict; likewise a site's.
    ``blocks`` numbers each site's block.
    """
    sites, species, weights, _, _ = equations
    n, m = cells.shape
    crossed, weighted = np.zeros((by_block.size, m)), np.zeros(m)
    modelled = 0.0
    for i in range(n):
        block = blocks[i]
        for j in range(m):
            weighted[j] = cells[i, j] * weights[i, j]
            crossed[block, j] += cells[i, j] * scores[i, j]
            by_species[j] += cells[i, j] * scores[i, j]
        modelled += dot(weighted, cells[i])
        by_block[block] += dot(cells[i], scores[i])
        for a in range(len(sites)):
            for j in range(m):
                by_species[j] += weighted[j] * sites[a, i] * deviations[a * m + j]
        for a in range(len(species)):
            by_block[block] += dot(weighted, species[a]) * deviations[len(sites) * m + a * n + i]
    observed = 0.0
    for block in range(by_block.size):
        observed += dot(crossed[block], crossed[block])
    return observed, modelled


@kernel
def leverages(basis: np.ndarray, precision: np.ndarray, groups: np.ndarray, count: int) -> tuple:
    """Each group's leverage in a weighted regression on ``basis``, and the sandwich's degrees of freedom.

    These are the corrections of Bell & McCaffrey (2002), with one number for each of the ``count`` groups.
    """
    rows = orthonormal(basis, precision)
    order, units = rows.shape
    members = np.zeros((count, order - 1, order))
    for u in range(units):
        for a in range(1, order):
            for b in range(order):
                members[groups[u], a - 1, b] += rows[a, u] * rows[b, u]
    leverage, shared = np.zeros(count), np.zeros((order, order))
    spread = 0.0
    for group in range(count):
        part = members[group]
        share = squares = inner = overlap = 0.0
        for a in range(order - 1):
            share += part[a, a + 1]
            squares += dot(part[a], part[a])
            for b in range(order - 1):
                inner += part[a, b + 1] ** 2
                overlap += part[a, b + 1] * dot(part[a], part[b])
        leverage[group] = min(squares / max(share, 1e-300), _MOST_LEVERAGE)
        boost = 1.0 / (1.0 - leverage[group])
        spread += boost * boost * (inner - 2.0 * overlap)
        for a in range(order - 1):
            for b in range(order):
                for c in range(order):
                    shared[b, c] += boost * part[a, b] * part[a, c]
    for b in range(order):
        spread += dot(shared[b], shared[b])
    return leverage, (order - 1) ** 2 / spread
