"""The two-way test's estimates of b, and how they respond to each cell."""

import math
from typing import NamedTuple

import numpy as np

from traitlab.compilation import inlined_kernel, kernel
from traitlab.interaction.two_way_ceiling import Bend
from traitlab.interaction.two_way_equations import Equations, add_multiple, dot, solve

_SEPARATED = 1.0
"""A variance of b, given the sites and species, that only a table with next to no information reaches."""


class Estimates(NamedTuple):
    """Combinations of the b that are uncorrelated, with variance 1, under the working model."""

    values: np.ndarray
    responses: np.ndarray
    """For each, effects whose cell values say how far it follows each cell's score."""
    mimicked: np.ndarray
    """How far Tukey's term would move each."""
    squared_scale: float
    """The sum of the squared weights of the b in them."""
    bounded: bool
    """Whether the table says anything about every combination."""


@kernel
def interactions(effects: np.ndarray, equations: Equations) -> np.ndarray:
    """Each b: the trend of species' slopes along a trait, plus that of sites' slopes along a variable."""
    sites, species, (n, m) = equations.sites, equations.species, equations.weights.shape
    p, q = len(sites) - 1, len(species) - 1
    b = np.empty(p * q)
    for k in range(b.size):
        variable, trait = 1 + k // q, 1 + k % q
        b[k] = dot(species[trait], effects[variable * m :]) / m
        b[k] += dot(sites[variable], effects[len(sites) * m + trait * n :]) / n
    return b


@inlined_kernel
def _response(equations: Equations, product: int) -> np.ndarray:
    """Solve the equations for the contrast that `interactions` takes for one b."""
    sites, species, (n, m) = equations.sites, equations.species, equations.weights.shape
    variable, trait = 1 + product // (len(species) - 1), 1 + product % (len(species) - 1)
    contrast = np.zeros(len(sites) * m + len(species) * n)
    add_multiple(contrast[variable * m :][:m], 1.0 / m, species[trait])
    add_multiple(contrast[len(sites) * m + trait * n :][:n], 1.0 / n, sites[variable])
    return solve(equations, contrast, 1e-4)


@kernel
def _extend_cholesky(factor: np.ndarray, k: int, row: np.ndarray, sign: float, diagonal: float) -> bool:
    """Fill row k of the factor of ``sign``·matrix + ``diagonal``·I. False if that is not positive."""
    for c in range(k):
        factor[k, c] = (sign * row[c] - dot(factor[k, :c], factor[c])) / factor[c, c]
    factor[k, k] = math.sqrt(sign * row[k] + diagonal - dot(factor[k, :k], factor[k]))
    return factor[k, k] > 0.0


@inlined_kernel
def estimate(
    equations: Equations, effects: np.ndarray, bend: Bend, sampling: float, stop: np.ndarray
) -> Estimates:
    """Take the b in turn, and remove from each what those before it predict.

    ``sampling`` is the variance that each b has from the choice of sites and species.
    """
    values, mimicked = interactions(effects, equations), interactions(bend.effects, equations)
    add_multiple(values, -bend.size, mimicked)
    count, bounded, squared_scale = values.size, True, 0.0
    responses, moved = np.zeros((count, effects.size)), np.zeros(count)
    factor, slack, weights = np.zeros((count, count)), np.zeros((count, count)), np.zeros((count, count))
    for k in range(count):
        if stop[0] or not bounded:
            break
        response = _response(equations, k)
        add_multiple(response, bend.variance * mimicked[k], bend.effects)
        covariances = interactions(response, equations)
        bounded = _extend_cholesky(factor, k, covariances, 1.0, sampling)
        bounded &= _extend_cholesky(slack, k, covariances, -1.0, _SEPARATED)

        scale = 1.0 / factor[k, k]
        values[k] = scale * (values[k] - dot(factor[k, :k], values))
        moved[k] = scale * (mimicked[k] - dot(factor[k, :k], moved))
        weights[k, k] = scale
        add_multiple(responses[k], scale, response)
        for c in range(k):
            add_multiple(responses[k], -scale * factor[k, c], responses[c])
            add_multiple(weights[k], -scale * factor[k, c], weights[c])
        squared_scale += dot(weights[k], weights[k])
    return Estimates(values, responses, moved, squared_scale, bounded)
