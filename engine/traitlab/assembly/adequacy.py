"""A posterior predictive check: can any of the three models produce a community like this one?

Replicate communities are assembled from the same pool, with models and parameters drawn from their
posterior. The observed community is then ranked among them on patterns that the models do not fit.
"""

import numpy as np
import pandas as pd

from traitlab.assembly.fit import Adequacy
from traitlab.assembly.likelihood import Evidence
from traitlab.assembly.models import MODELS
from traitlab.compilation import kernel
from traitlab.data.tree import Tree
from traitlab.parallel import chunks, parallel_map
from traitlab.randomness import child_seed, random_bits, stream, uniform
from traitlab.resampling import TIE_TOLERANCE

REPLICATES = 399
_WAVES = 8
"""The trait's profile is described by cosines over its ranks, with up to this many half waves."""
_TAU_STRATA = 12
_SPECIES_PER_TASK = 500_000
_SYMPTOMS = {
    "trait profile": "the species present are spread along the trait in a way that no model gives",
    "trait clumps": "the species present come in clumps of similar trait values",
    "one clade": "one clade has more or fewer species present than their traits explain",
    "all clades": "relatives are present together more than their traits explain",
}


def check_adequacy(evidence: Evidence, tree: Tree | None) -> Adequacy:
    """Check the fitted models against the trait and, given a ``tree`` with the same tips, the phylogeny."""
    order = np.argsort(evidence.traits, kind="stable")
    present = np.empty((1 + REPLICATES, len(order)), dtype=bool)
    present[0] = evidence.present[order]
    present[1:] = _replicates(evidence, evidence.traits[order])
    discrepancies = _along_trait(present, evidence.traits[order])
    if tree is not None:
        discrepancies += _across_clades(present, order, tree.parent)
    values = np.column_stack(discrepancies)
    ranked = np.sort(values, axis=0)
    below = [np.searchsorted(ranked[:, k], column * (1 - TIE_TOLERANCE)) for k, column in enumerate(values.T)]
    p_values = 1 - np.column_stack(below) / len(values)
    spread = values.std(axis=0)
    z = (values - values.mean(axis=0)) / np.where(spread > TIE_TOLERANCE * ranked[-1], spread, np.inf)
    # Each community is scored by its most extreme check, which allows for there being several.
    least, largest = p_values.min(axis=1), z.max(axis=1)
    as_extreme = (least < least[0]) | ((least == least[0]) & (largest >= largest[0] - TIE_TOLERANCE))
    names = list(_SYMPTOMS)[: len(discrepancies)]
    columns = {"observed": values[0], "expected": values[1:].mean(axis=0), "z": z[0], "p_value": p_values[0]}
    checks = pd.DataFrame(
        {**columns, "symptom": [_SYMPTOMS[name] for name in names]}, index=pd.Index(names, name="check")
    )
    return Adequacy(
        p_value=float(as_extreme.mean()), checks=checks, replicates=REPLICATES, seed=evidence.seed
    )


@kernel
def _seeds_and_shares(seed: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    state, seeds, shares = stream(seed, 0), np.empty(count, np.int64), np.empty(count)
    for i in range(count):
        seeds[i], shares[i] = np.int64(random_bits(state) >> np.uint64(1)), uniform(state)
    return seeds, shares


def _replicates(evidence: Evidence, traits: np.ndarray) -> np.ndarray:
    """Replicates × species, with each model in proportion to its probability and τ spread evenly by rank."""
    seeds, shares = _seeds_and_shares(child_seed(evidence.seed, "adequacy"), REPLICATES)
    tau, optimum = np.ones(REPLICATES), np.zeros(REPLICATES)
    ends = np.rint(np.cumsum([0, *evidence.probabilities.values()]) * REPLICATES).astype(int)
    tasks = []
    for model, start, stop in zip(evidence.probabilities, ends[:-1], ends[1:], strict=True):
        strata = chunks(stop - start, -((start - stop) // _TAU_STRATA)) if MODELS[model].has_tau else []
        for stratum in strata:
            rows = slice(start + stratum.start, start + stratum.stop)
            tau[rows] = evidence.tau[model].quantile((stratum.start + stratum.stop) / (2 * (stop - start)))
            if MODELS[model].centre == "optimum":
                given = evidence.optimum(tau[rows.start])
                optimum[rows] = np.interp(shares[rows], given.cumulative, given.grid)
        pieces = chunks(stop - start, _SPECIES_PER_TASK // len(traits))
        tasks += [(model, slice(start + piece.start, start + piece.stop)) for piece in pieces]
    present, n_local = np.zeros((REPLICATES, len(traits)), dtype=bool), np.count_nonzero(evidence.present)

    def assemble(batch: list[tuple[str, slice]]) -> None:
        for model, rows in batch:
            entry = np.empty((rows.stop - rows.start, n_local), dtype=np.int64)
            MODELS[model].sampler(traits[None], tau[rows], optimum[rows], seeds[rows], entry)
            np.put_along_axis(present[rows], entry, True, axis=1)

    # A small pool is one task, which runs at once in this thread.
    list(parallel_map(assemble, [tasks] if present.size <= _SPECIES_PER_TASK else [[task] for task in tasks]))
    return present


def _along_trait(present: np.ndarray, traits: np.ndarray) -> list[np.ndarray]:
    """For each community, how unusual its broad profile over the ascending trait is, and how clumped."""
    _, first, tied = np.unique(traits, return_index=True, return_counts=True)
    waves = np.cos(np.pi * np.outer((first + tied / 2) / len(traits), np.arange(1, _WAVES + 1)))
    scores, neighbours = _trait_scores(present, tied, waves)
    scores -= scores.mean(axis=0)
    # The ridge, a fraction of one species, keeps a direction in which replicates never vary from dominating.
    covariance = scores.T @ scores / len(scores) + 0.1 * np.eye(_WAVES)
    return [np.sum(scores * np.linalg.solve(covariance, scores.T).T, axis=1), neighbours]


@kernel
def _trait_scores(present: np.ndarray, tied: np.ndarray, waves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each wave summed over the residents; and the resident pairs that are neighbours, ties in any order."""
    scores, neighbours = np.zeros((len(present), _WAVES)), np.zeros(len(present))
    for row in range(len(present)):
        species, previous, pairs = 0, 0.0, 0.0
        for value in range(tied.size):
            count = 0.0
            for _ in range(tied[value]):
                count += present[row, species]
                species += 1
            share = count / tied[value]
            pairs += share * (count - 1 + previous)
            previous = share
            for wave in range(_WAVES):
                scores[row, wave] += count * waves[value, wave]
        neighbours[row] = pairs
    return scores, neighbours


def _across_clades(present: np.ndarray, tips: np.ndarray, parent: np.ndarray) -> list[np.ndarray]:
    """For each community, the largest and the mean squared z-score of the clades' numbers of residents."""
    forks = np.bincount(parent[:-1], minlength=len(parent)) > 1
    return list(_clade_scores(np.ascontiguousarray(present.T), tips, parent, forks))


@kernel
def _clade_scores(
    present: np.ndarray, tips: np.ndarray, parent: np.ndarray, forks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    n_tips, rows = present.shape
    counts = np.zeros((parent.size - n_tips, rows), np.int32)
    for species in range(n_tips):
        above = parent[tips[species]] - n_tips
        for row in range(rows):
            counts[above, row] += present[species, row]
    largest, mean_square, clades = np.zeros(rows), np.zeros(rows), np.count_nonzero(forks)
    for node in range(len(counts) - 1):
        above, total, squares = parent[n_tips + node] - n_tips, 0, 0
        for row in range(rows):
            counts[above, row] += counts[node, row]
            total += counts[node, row]
            squares += int(counts[node, row]) ** 2
        if forks[n_tips + node]:
            mean = total / rows
            # Half a species is added to the variance, or one rare arrival in a small clade would stand out.
            precision = 1 / (squares / rows - mean * mean + 0.5)
            for row in range(rows):
                square = (counts[node, row] - mean) ** 2 * precision
                largest[row] = max(largest[row], square)
                mean_square[row] += square / clades
    return largest, mean_square
