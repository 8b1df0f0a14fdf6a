"""The table as the permutation tests see it: one summary for the sites and one for the species.

Once each site's weight and mean trait are known, permuting the variable among sites never touches the
table again. The same holds for species, with the roles of trait and variable swapped.
"""

import math
from typing import NamedTuple

import numpy as np

from traitlab.compilation import vector_kernel
from traitlab.interaction.method import Design


class Margin(NamedTuple):
    """The sites (or the species). In the species' margin, read "trait" for "variable" and vice versa."""

    values: np.ndarray
    """sites × variables: what is permuted."""
    weights: np.ndarray
    """Each site's weight; they sum to 1."""
    sums: np.ndarray
    """traits × sites: the site's weight times its abundance-weighted mean of ``other_basis``."""
    other_weights: np.ndarray
    """Each species' weight."""
    other_basis: np.ndarray
    """traits × species: the traits, centred and orthonormal under ``other_weights``."""
    other_sd: float
    """The weighted standard deviation of the first trait."""

    def merged(self, units: np.ndarray) -> "Margin":
        """Move site i to position ``units[i]``. Sites that share one are pooled, and must share values."""
        first = np.unique(units, return_index=True)[1]
        sums = np.array([np.bincount(units, row) for row in self.sums])
        return self._replace(values=self.values[first], weights=np.bincount(units, self.weights), sums=sums)


@vector_kernel
def orthonormalise(basis: np.ndarray, weights: np.ndarray) -> float:
    """Centre the rows and make them orthonormal under the weights, in place. Returns the first row's sd."""
    first_sd = 0.0
    for a in range(basis.shape[0]):
        mean = variance = explained = 0.0
        for i in range(weights.size):
            mean += weights[i] * basis[a, i]
        for i in range(weights.size):
            basis[a, i] -= mean
            variance += weights[i] * basis[a, i] * basis[a, i]
        for b in range(a):
            overlap = variance = 0.0
            for i in range(weights.size):
                overlap += weights[i] * basis[a, i] * basis[b, i]
            for i in range(weights.size):
                basis[a, i] -= overlap * basis[b, i]
                variance += weights[i] * basis[a, i] * basis[a, i]
            explained += overlap * overlap
        scale = 1.0 / math.sqrt(variance) if variance > 1e-22 * explained + 1e-28 * mean * mean else 0.0
        for i in range(weights.size):
            basis[a, i] *= scale
        if a == 0:
            first_sd = math.sqrt(variance)
    return first_sd


@vector_kernel
def _summarise(abundance: np.ndarray, traits: np.ndarray, variables: np.ndarray, hill: bool) -> tuple:
    n, m = abundance.shape
    site_total, species_total = np.zeros(n), np.zeros(m)
    site_weights, species_weights = np.zeros(n), np.zeros(m)
    for i in range(n):
        row = 0.0
        for j in range(m):
            row += abundance[i, j]
            species_total[j] += abundance[i, j]
        site_total[i] = row
    if hill:
        for i in range(n):
            row = 0.0
            for j in range(m):
                of_site, of_species = abundance[i, j] / site_total[i], abundance[i, j] / species_total[j]
                row += of_site * of_site
                species_weights[j] += of_species * of_species
            site_weights[i] = row

    trait_basis, variable_basis = np.empty((traits.shape[1], m)), np.empty((variables.shape[1], n))
    sd, total = np.empty(2), 0.0
    sides = (
        (site_weights, site_total, variables, variable_basis),
        (species_weights, species_total, traits, trait_basis),
    )
    for side in range(2):
        weights, totals, values, basis = sides[side]
        weight = total = 0.0
        for i in range(weights.size):
            weights[i] = 1.0 / weights[i] if hill else totals[i]
            weight += weights[i]
            total += totals[i]
        for i in range(weights.size):
            weights[i] = max(weights[i] / weight, 1e-100)
            for a in range(basis.shape[0]):
                basis[a, i] = values[i, a]
        sd[side] = orthonormalise(basis, weights)

    site_sums, species_sums = np.empty((traits.shape[1], n)), np.zeros((variables.shape[1], m))
    for i in range(n):
        for c in range(traits.shape[1]):
            row = 0.0
            for j in range(m):
                row += abundance[i, j] * trait_basis[c, j]
            site_sums[c, i] = site_weights[i] * (row / site_total[i])
        for a in range(variables.shape[1]):
            for j in range(m):
                species_sums[a, j] += (
                    abundance[i, j] / species_total[j] * species_weights[j] * variable_basis[a, i]
                )
    sites = site_weights, site_sums, species_weights, trait_basis, sd[1]
    species = species_weights, species_sums, site_weights, variable_basis, sd[0]
    return sites, species, total


def margins(design: Design, *, hill: bool = False) -> tuple[Margin, Margin, float]:
    """The two margins and the table's total. Weights are totals, or with ``hill`` Hill numbers N2."""
    sites, species, total = _summarise(design.abundance, design.traits, design.variables, hill)
    return Margin(design.variables, *sites), Margin(design.traits, *species), total


@vector_kernel
def rearranged(
    values: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    order: np.ndarray,
    basis: np.ndarray,
    cross: np.ndarray,
) -> float:
    """Give site i the values of ``order[i]``: fill their weighted basis, and its products with the sums.

    Returns the weighted sd of the first variable.
    """
    for a in range(basis.shape[0]):
        for i in range(weights.size):
            basis[a, i] = values[order[i], a]
    sd = orthonormalise(basis, weights)
    for a in range(basis.shape[0]):
        for c in range(sums.shape[0]):
            product = 0.0
            for i in range(weights.size):
                product += basis[a, i] * sums[c, i]
            cross[a, c] = product
    return sd
