"""Keep a ceiling on the scale of abundance from passing for an interaction.

Presence, cover classes and percentages cannot grow without end. If the variable makes all species commoner
and the trait makes a species commoner everywhere, then the common species have least room to respond, and
that looks like b < 0. Any such bend in the scale shows as a term δ·R_i·C_j (Tukey 1949), which is estimated
and taken out of b.
"""

from typing import NamedTuple

import numpy as np

from traitlab.interaction.two_way_equations import solve, to_cells, to_effects
from traitlab.interaction.two_way_fit import WorkingModel

_PRIOR_SD = 0.5
"""δ lies within ±0.3 for presences from negative binomial counts, and near −0.5 for logarithmic classes."""


class Bend(NamedTuple):
    """Tukey's ``term``, the ``effects`` that mimic it and the ``cells`` that they leave. δ is ``size``."""

    term: np.ndarray
    effects: np.ndarray
    cells: np.ndarray
    size: float
    variance: float


def may_have_ceiling(model: WorkingModel) -> bool:
    """Whether values pile up at the largest one, or large values vary too little for a free scale."""
    piled_up = np.count_nonzero(model.amounts == model.amounts.max()) >= 3
    return bool(piled_up or model.dispersion[1] > 1)


def estimate_bend(model: WorkingModel) -> Bend:
    """One scoring step for δ from the fit without it."""
    sites, species, weights, _, inverses = model.equations
    n, m = weights.shape
    rich, common = model.predictor.mean(axis=1), model.predictor.mean(axis=0)
    rich -= np.average(rich, weights=weights.sum(axis=1))
    common -= np.average(common, weights=weights.sum(axis=0))
    term = np.outer(rich, common)
    sums, cells = np.empty_like(model.effects), np.empty((n, m))
    to_effects(weights * term, sites, species, sums)
    effects = solve(model.equations, sums, 1e-4)

    # Each cell helps to estimate its own R_i and C_j, which alone would give the score a nonzero mean.
    # That mean is the cell's information (modelled and observed, averaged) times its pull on R_i·C_j.
    to_cells(inverses, model.site_pairs, model.species_pairs, cells)
    left_over = (1 - np.minimum(weights * cells / 2, 0.8)) ** 2
    information = (weights + model.scores**2 / left_over) / 2
    to_effects(information * common, sites, species, sums)
    split = len(sites) * m
    own = sums[split:] @ inverses[len(sites) * split :][: len(species) * n]
    to_effects(information * rich[:, None], sites, species, sums)
    own += sums[:split] @ inverses[:split]

    to_cells(effects, sites, species, cells)
    rest = term - cells
    variance = 1 / (max(np.sum(weights * term * rest), 0.0) + _PRIOR_SD**-2)
    return Bend(term, effects, rest, float((np.sum(model.scores * term) - own) * variance), float(variance))
