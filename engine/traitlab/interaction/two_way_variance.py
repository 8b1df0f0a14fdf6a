"""The variance of the two-way test's estimates by species, by sites and by cells.

With several products, each variance is the total over the uncorrelated estimates.
"""

import math
from typing import NamedTuple

import numpy as np

from traitlab.compilation import inlined_kernel, kernel
from traitlab.interaction.two_way_ceiling import Bend, estimate_bend
from traitlab.interaction.two_way_equations import (
    RIDGE,
    Equations,
    add_multiple,
    add_penalty,
    dot,
    reliabilities,
    to_cells,
)
from traitlab.interaction.two_way_estimates import estimate
from traitlab.interaction.two_way_fit import WorkingModel
from traitlab.interaction.two_way_influence import leverages, pulls

PRIOR_DF = 20.0
"""How many degrees of freedom the working model's variance is worth, when mixed with the sandwich's."""


class Side(NamedTuple):
    """What the species, or the sites or blocks, say about the estimates' variance."""

    variance: float
    df: float
    trust: float
    """The sandwich's weight against the working model."""
    errors: np.ndarray
    """Products × units, corrected for leverage."""
    slopes: int
    """How many slopes each unit has."""
    lopsided: bool
    """Whether one or two units carry the estimates on their own."""


class Evidence(NamedTuple):
    squares: float
    """The sum of the squared estimates."""
    first: float
    unit: float
    """What 1 of the ``first`` estimate is worth as b, where there is no other."""
    species: Side
    sites: Side
    cell_variance: float
    bounded: bool
    """If false, the table puts no bound on some b, and the rest means nothing."""
    may_have_ceiling: bool
    bend_shift: float
    """How far allowing for a ceiling moved the estimates."""


@kernel
def _deviations(model: WorkingModel, bend: Bend) -> tuple[np.ndarray, np.ndarray]:
    """The effects less what the traits and variables predict of them; and what b owes to their slopes.

    That is the variance of the species' slopes over their number, and the same for sites.
    """
    sites, species, weights, penalties, _ = model.equations
    n, m = weights.shape
    even, sampling = np.empty(penalties.size), np.empty(2)
    for row in range(even.size):
        even[row] = 1.0
    deviations, mimicked = np.zeros(model.effects.size), np.zeros(model.effects.size)
    add_penalty(model.effects, sites, species, even, 0.0, deviations)
    add_penalty(bend.effects, sites, species, even, 0.0, mimicked)
    cut = len(sites) * m
    slopes = (m, m, cut, penalties[1]), (n, cut + n, deviations.size, penalties[-1])
    for side in range(2):
        units, start, end, penalty = slopes[side]
        old, shift = deviations[start:end], mimicked[start:end]
        growth = bend.size * (bend.size * dot(shift, shift) - 2.0 * dot(old, shift)) / old.size
        sampling[side] = max(1.0 / penalty + growth, 0.25 / penalty) / units
    add_multiple(deviations, -bend.size, mimicked)
    return deviations, sampling


@kernel
def _summed_reliabilities(equations: Equations) -> tuple[np.ndarray, np.ndarray, float]:
    """Their sums over each species' slopes, over each site's slopes, and over all effects."""
    n, m = equations.weights.shape
    of_species, of_sites, shares = np.zeros(m), np.zeros(n), reliabilities(equations)
    cut, total = len(equations.sites) * m, 0.0
    for a in range(1, len(equations.sites)):
        add_multiple(of_species, 1.0, shares[a * m :])
    for a in range(1, len(equations.species)):
        add_multiple(of_sites, 1.0, shares[cut + a * n :])
    for share in shares:
        total += share
    return of_species, of_sites, total


@kernel
def _side(
    errors: np.ndarray,
    modelled: float,
    basis: np.ndarray,
    precision: np.ndarray,
    groups: np.ndarray,
    slopes: int,
) -> Side:
    """The sandwich, raised towards the working model's variance; that model knows nothing of blocks."""
    count = errors.shape[1]
    leverage, sandwich_df = leverages(basis, precision, groups, count)
    sandwich = first = second = mean = 0.0
    for u in range(count):
        first, second = max(first, leverage[u]), max(second, min(first, leverage[u]))
        mean += leverage[u] / count
        for k in range(len(errors)):
            errors[k, u] /= math.sqrt(1.0 - leverage[u])
            sandwich += errors[k, u] ** 2
    lopsided = first >= 0.99 or first + second >= max(0.99, 4.0 * mean)
    if count < groups.size:
        return Side(sandwich, sandwich_df * slopes, 1.0, errors, slopes, lopsided)
    trust = sandwich_df / (sandwich_df + PRIOR_DF)
    pooled_df = dot(precision, basis[0]) ** 2 / dot(precision, precision) * (1.0 - len(basis) / count)
    df = 1.0 / (1.0 / pooled_df + trust**2 * max(1.0 / sandwich_df - 1.0 / pooled_df, 0.0))
    variance = sandwich + (1.0 - trust) * max(modelled - sandwich, 0.0)
    return Side(variance, df * slopes, trust, errors, slopes, lopsided)


@inlined_kernel
def weigh_evidence(model: WorkingModel, blocks: np.ndarray, stop: np.ndarray) -> Evidence:
    """Estimate every b, and follow the errors of species, ``blocks`` of sites and cells into them."""
    equations, (n, m) = model.equations, model.amounts.shape
    sites, species, _, penalties, _ = equations
    bend = estimate_bend(model)
    deviations, sampling = _deviations(model, bend)
    found = estimate(equations, model.effects, bend, sampling[0] + sampling[1], stop)

    count, block_count, cut = found.values.size, 0, len(sites) * m
    for i in range(n):
        block_count = max(block_count, blocks[i] + 1)
    by_species, by_block, cells = np.zeros((count, m)), np.zeros((count, block_count)), np.empty((n, m))
    of_species, of_sites = sampling[0] * found.squared_scale, sampling[1] * found.squared_scale
    observed_cells = modelled_cells = 0.0
    for k in range(count):
        if stop[0] or not found.bounded:
            break
        response, uneven = found.responses[k], np.zeros(model.effects.size)
        to_cells(response, sites, species, cells)
        for i in range(n):
            add_multiple(cells[i], -bend.variance * found.mimicked[k] * bend.rich[i], bend.common)
        pulled = pulls(equations, cells, bend.scores, deviations, blocks, by_species[k], by_block[k])
        observed_cells, modelled_cells = observed_cells + pulled[0], modelled_cells + pulled[1]
        add_penalty(response, sites, species, penalties, RIDGE, uneven)
        of_species += dot(uneven[:cut], response)
        of_sites += dot(uneven[cut:], response[cut:])

    species_shares, site_shares, fitted = _summed_reliabilities(equations)
    observed_cells /= max(1.0 - fitted / (n * m), 0.25)
    p, q = len(sites) - 1, len(species) - 1
    species_side = _side(by_species, of_species + modelled_cells, species, species_shares, np.arange(m), p)
    site_side = _side(by_block, of_sites + modelled_cells, sites, site_shares, blocks, q)
    trust = 1.0 if block_count < n else (species_side.trust + site_side.trust) / 2
    return Evidence(
        dot(found.values, found.values),
        found.values[0],
        1.0 / math.sqrt(found.squared_scale),
        species_side,
        site_side,
        trust * observed_cells + (1.0 - trust) * modelled_cells,
        found.bounded,
        bend.variance > 0.0,
        abs(bend.size) * math.sqrt(dot(found.mimicked, found.mimicked)),
    )
