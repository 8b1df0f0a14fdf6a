"""The two-way test's estimates, and their variance by species, by sites and by cells.

With several products, the estimates are first made uncorrelated with variance 1 under the working model,
and each variance below is the total over them.
"""

from typing import NamedTuple

import numpy as np

from traitlab.interaction.two_way_ceiling import estimate_bend, may_have_ceiling
from traitlab.interaction.two_way_equations import RIDGE, add_penalty, solve, to_cells
from traitlab.interaction.two_way_fit import WorkingModel
from traitlab.interaction.two_way_influence import leverages, pulls
from traitlab.parallel import checkpoint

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
    leverage: np.ndarray


class Evidence(NamedTuple):
    estimates: np.ndarray
    unit: float
    """What 1 among the ``estimates`` is worth as b, where there is only one."""
    species: Side
    sites: Side
    cell_variance: float
    least_known: float
    """The largest variance of any b that would remain with these very sites and species."""
    bend_shift: float
    """How far allowing for a ceiling moved the ``estimates``."""

    @property
    def squares(self) -> float:
        return float(self.estimates @ self.estimates)


def split_effects(vectors: np.ndarray, model: WorkingModel) -> tuple[np.ndarray, np.ndarray]:
    """Views of the species' part (..., 1 + p, m) and the sites' part (..., 1 + q, n) of effects."""
    n, m = model.amounts.shape
    cut, lead = len(model.equations.sites) * m, vectors.shape[:-1]
    return vectors[..., :cut].reshape(*lead, -1, m), vectors[..., cut:].reshape(*lead, -1, n)


def interactions(vectors: np.ndarray, model: WorkingModel) -> np.ndarray:
    """Each b: the trend of species' slopes along a trait, plus that of sites' slopes along a variable."""
    n, m = model.amounts.shape
    of_species, of_sites = split_effects(vectors, model)
    along_traits = of_species[..., 1:, :] @ model.equations.species[1:].T / m
    along_variables = of_sites[..., 1:, :] @ model.equations.sites[1:].T / n
    return (along_traits + along_variables.swapaxes(-1, -2)).reshape(*vectors.shape[:-1], -1)


def _deviations(effects: np.ndarray, model: WorkingModel) -> np.ndarray:
    """The effects less what the traits and variables predict of them."""
    sites, species, _, penalties, _ = model.equations
    deviations = np.zeros(effects.size)
    add_penalty(effects, sites, species, np.ones(penalties.size), 0.0, deviations)
    return deviations


def _responses(model: WorkingModel) -> np.ndarray:
    """For each b, effects whose cell values say how far that b follows each cell's score."""
    sites, species, weights, _, _ = model.equations
    n, m = weights.shape
    responses = np.zeros(((len(sites) - 1) * (len(species) - 1), model.effects.size))
    for k, response in enumerate(responses):
        checkpoint()
        variable, trait = divmod(k, len(species) - 1)
        of_species, of_sites = split_effects(response, model)
        of_species[1 + variable], of_sites[1 + trait] = species[1 + trait] / m, sites[1 + variable] / n
        response[:] = solve(model.equations, response, 1e-4)
    return responses


def reliabilities(model: WorkingModel) -> tuple[np.ndarray, np.ndarray]:
    """The share of each species' and each site's effects that comes from its own data."""
    sites, species, weights, penalties, inverses = model.equations
    n, m = weights.shape
    cut = len(sites) ** 2 * m
    of_species = inverses[:cut].reshape(-1, m)[:: len(sites) + 1] * penalties[: len(sites), None]
    of_sites = inverses[cut:].reshape(-1, n)[:: len(species) + 1] * penalties[len(sites) :, None]
    return np.maximum(1 - of_species, 1e-9), np.maximum(1 - of_sites, 1e-9)


def _side(
    errors: np.ndarray, modelled: float, basis: np.ndarray, reliability: np.ndarray, groups: np.ndarray
) -> Side:
    """The sandwich, raised towards the working model's variance; that model knows nothing of blocks."""
    count, slopes = errors.shape[1], len(reliability) - 1
    precision = reliability[1:].sum(axis=0)
    leverage, sandwich_df = leverages(basis, precision, groups, count)
    errors = errors / np.sqrt(1 - leverage)
    sandwich = float(np.vdot(errors, errors))
    if count < groups.size:
        return Side(sandwich, sandwich_df * slopes, 1.0, errors, slopes, leverage)
    trust = sandwich_df / (sandwich_df + PRIOR_DF)
    pooled_df = precision.sum() ** 2 / (precision @ precision) * (1 - len(basis) / count)
    df = 1 / (1 / pooled_df + trust**2 * max(1 / sandwich_df - 1 / pooled_df, 0.0))
    return Side(
        sandwich + (1 - trust) * max(modelled - sandwich, 0.0), df * slopes, trust, errors, slopes, leverage
    )


def weigh_evidence(model: WorkingModel, blocks: np.ndarray | None) -> Evidence:
    """Estimate every b, and follow the errors of species, sites (or ``blocks``) and cells into them."""
    sites, species, weights, penalties, _ = model.equations
    n, m = weights.shape
    blocks = np.arange(n) if blocks is None else blocks
    responses, scores = _responses(model), model.scores
    estimates, covariance = interactions(model.effects, model), interactions(responses, model)
    deviations = _deviations(model.effects, model)
    slope_variances = [1 / penalties[1], 1 / penalties[-1]]
    mimicked = np.zeros(estimates.size)
    bend = estimate_bend(model) if may_have_ceiling(model) else None
    if bend is not None:
        mimicked = interactions(bend.effects, model)
        estimates = estimates - bend.size * mimicked
        covariance += bend.variance * np.outer(mimicked, mimicked)
        responses += bend.variance * np.outer(mimicked, bend.effects)
        scores = scores - bend.size * weights * bend.cells
        before = split_effects(deviations, model)
        deviations = deviations - bend.size * _deviations(bend.effects, model)
        for side, (old, new) in enumerate(zip(before, split_effects(deviations, model), strict=True)):
            slope_variances[side] = max(
                slope_variances[side] + float(np.mean(new[1:] ** 2 - old[1:] ** 2)), slope_variances[side] / 4
            )

    sampling = np.array([slope_variances[0] / m, slope_variances[1] / n])
    variances, axes = np.linalg.eigh(covariance)
    whitening = (axes / np.sqrt(np.maximum(variances, 0) + sampling.sum())).T
    responses, mimicked = whitening @ responses, whitening @ mimicked
    by_species, by_block = np.zeros((len(responses), m)), np.zeros((len(responses), blocks.max() + 1))
    cells, cell_variances = np.empty((n, m)), np.zeros(2)
    modelled = sampling * np.vdot(whitening, whitening)
    for k, response in enumerate(responses):
        checkpoint()
        to_cells(response, sites, species, cells)
        if bend is not None:
            cells -= bend.variance * mimicked[k] * bend.term
        cell_variances += pulls(
            model.equations, cells, scores, deviations, blocks, by_species[k], by_block[k]
        )
        uneven = np.zeros(response.size)
        add_penalty(response, sites, species, penalties, RIDGE, uneven)
        modelled += np.add.reduceat(uneven * response, [0, len(sites) * m])

    observed_cells, modelled_cells = cell_variances
    of_species, of_sites = reliabilities(model)
    observed_cells /= max(1 - (of_species.sum() + of_sites.sum()) / (n * m), 0.25)
    species_side = _side(by_species, modelled[0] + modelled_cells, species, of_species, np.arange(m))
    site_side = _side(by_block, modelled[1] + modelled_cells, sites, of_sites, blocks)
    trust = 1.0 if site_side.trust == 1 else (species_side.trust + site_side.trust) / 2
    return Evidence(
        estimates=whitening @ estimates,
        unit=float(1 / whitening[0, 0]) if estimates.size == 1 else np.nan,
        species=species_side,
        sites=site_side,
        cell_variance=float(trust * observed_cells + (1 - trust) * modelled_cells),
        least_known=float(variances[-1]),
        bend_shift=0.0 if bend is None else float(abs(bend.size) * np.linalg.norm(mimicked)),
    )
