"""Keep a ceiling on the scale of abundance from passing for an interaction.

Presence, cover classes and percentages cannot grow without end. If the variable makes all species commoner
and the trait makes a species commoner everywhere, then the common species have least room to respond, and
that looks like b < 0. Any such bend in the scale shows as a term δ·R_i·C_j (Tukey 1949), which is estimated
and taken out of b.
"""

from typing import NamedTuple

import numpy as np

from traitlab.compilation import inlined_kernel, kernel
from traitlab.interaction.two_way_equations import dot, solve, to_cells, to_effects
from traitlab.interaction.two_way_fit import WorkingModel

_PRIOR_SD = 0.5
"""δ lies within ±0.3 for presences from negative binomial counts, and near −0.5 for logarithmic classes."""


class Bend(NamedTuple):
    """δ is ``size``, and Tukey's term is ``rich[i]·common[j]``. All are 0 where there can be no ceiling."""

    size: float
    variance: float
    rich: np.ndarray
    common: np.ndarray
    effects: np.ndarray
    """The effects that mimic the term."""
    scores: np.ndarray
    """The model's scores once the term is fitted."""


@kernel
def _may_have_ceiling(model: WorkingModel) -> bool:
    """Whether values pile up at the largest one, or large values vary too little for a free scale."""
    largest, copies = 0.0, 0
    for amount in model.amounts.flat:
        if amount >= largest:
            largest, copies = amount, copies + 1 if amount == largest else 1
    return copies >= 3 or model.dispersion[1] > 1.0


@kernel
def _fill_levels(model: WorkingModel, rich: np.ndarray, common: np.ndarray) -> None:
    """Each site's and each species' mean predictor, centred under the weights."""
    weights, (n, m) = model.equations.weights, model.amounts.shape
    for i in range(n):
        for j in range(m):
            rich[i] += model.predictor[i, j] / m
            common[j] += model.predictor[i, j] / n
    total = mean_rich = mean_common = 0.0
    for i in range(n):
        for j in range(m):
            total += weights[i, j]
            mean_rich += weights[i, j] * rich[i]
            mean_common += weights[i, j] * common[j]
    for i in range(n):
        rich[i] -= mean_rich / total
    for j in range(m):
        common[j] -= mean_common / total


@kernel
def _own_pull(model: WorkingModel, rich: np.ndarray, common: np.ndarray) -> float:
    """The mean that δ's score has only because each cell helps to estimate its own R_i and C_j.

    It sums each cell's information (modelled and observed, averaged) times its pull on R_i·C_j.
    """
    sites, species, weights, _, inverses = model.equations
    n, m = weights.shape
    doubt, sites_start = np.empty((n, m)), len(sites) ** 2 * m
    to_cells(inverses, model.site_pairs, model.species_pairs, doubt)
    total = 0.0
    for i in range(n):
        for j in range(m):
            pull = 0.0
            for a in range(len(sites)):
                pull += rich[i] * sites[a, i] * inverses[a * m + j]
            for a in range(len(species)):
                pull += common[j] * species[a, j] * inverses[sites_start + a * n + i]
            left_over = 1.0 - min(weights[i, j] * doubt[i, j] / 2, 0.8)
            total += pull * (weights[i, j] + (model.scores[i, j] / left_over) ** 2) / 2
    return total


@inlined_kernel
def estimate_bend(model: WorkingModel) -> Bend:
    """One scoring step for δ from the fit without it."""
    sites, species, weights, _, _ = model.equations
    n, m = weights.shape
    rich, common, effects = np.zeros(n), np.zeros(m), np.zeros(model.effects.size)
    if not _may_have_ceiling(model):
        return Bend(0.0, 0.0, rich, common, effects, model.scores)
    _fill_levels(model, rich, common)
    score, information, cells = -_own_pull(model, rich, common), 0.0, np.empty((n, m))
    for i in range(n):
        score += rich[i] * dot(model.scores[i], common)
        for j in range(m):
            cells[i, j] = weights[i, j] * rich[i] * common[j]
    to_effects(cells, sites, species, effects)
    effects = solve(model.equations, effects, 1e-4)
    to_cells(effects, sites, species, cells)
    for i in range(n):
        for j in range(m):
            cells[i, j] = weights[i, j] * (rich[i] * common[j] - cells[i, j])
        information += rich[i] * dot(cells[i], common)
    variance = 1.0 / (max(information, 0.0) + _PRIOR_SD**-2)
    for i in range(n):
        for j in range(m):
            cells[i, j] = model.scores[i, j] - score * variance * cells[i, j]
    return Bend(score * variance, variance, rich, common, effects, cells)
