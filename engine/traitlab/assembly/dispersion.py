"""Dispersion tests: are the residents closer to each other than a random draw from the pool would be?

These are picante's ``ses.mpd`` and ``ses.mntd`` with the null model "taxa.labels", on the tree and on the
trait. No matrix of distances is made. The species sorted by trait form a tree too, a chain, and both
metrics come from one pass up a tree and one pass down, for many random communities side by side.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from traitlab.assembly.community_checks import check_community
from traitlab.assembly.phylogram import phylogram_notes
from traitlab.compilation import kernel
from traitlab.data.pool import Community
from traitlab.data.tree import Tree
from traitlab.parameters import Number
from traitlab.randomness import below, check_seed, restart, stream
from traitlab.resampling import TIE_TOLERANCE, draw_null, upper_p_value
from traitlab.results import Result

RUNS = Number(
    label="Random communities",
    help="How many random draws from the pool make up the null distribution.",
    low=2,
    high=10_000_000,
    whole=True,
)
INDICES = {"mpd": "NRI", "mntd": "NTI"}
LEVEL = 0.05
"""The two-sided level at which a pattern is named."""
_LANES = 64


class Paths(NamedTuple):
    """A tree whose first nodes are the species; ``order`` puts children before parents, and the root last."""

    order: np.ndarray
    parent: np.ndarray
    length: np.ndarray


def tree_paths(parent: np.ndarray, length: np.ndarray) -> Paths:
    """Distances along a phylogeny, from the arrays of a `Tree`."""
    return Paths(np.arange(len(parent)), parent, length)


def trait_paths(traits: np.ndarray) -> Paths:
    """Differences in a trait, as distances along the chain from its least value to its greatest."""
    order = np.argsort(traits, kind="stable")
    parent, length = np.full(len(traits), -1), np.zeros(len(traits))
    parent[order[:-1]], length[order[:-1]] = order[1:], np.diff(traits[order])
    return Paths(order, parent, length)


@kernel
def _draw(member: np.ndarray, size: int, seed: int, first_run: int) -> None:
    """A random community in each column, by Floyd's sampling of the residents or the absent if fewer."""
    species, lanes = member.shape
    mark, picks = (1, size) if 2 * size <= species else (0, species - size)
    member.fill(1 - mark)
    state = stream(seed, 0)
    for lane in range(lanes):
        restart(state, seed, first_run + lane)
        for last in range(species - picks, species):
            pick = np.uint64(below(state, last + 1))
            # If the pick is already marked, this marks the newest species in its place.
            member[np.uint64(last), lane] = member[pick, lane]
            member[pick, lane] = mark


@kernel
def _measure(member: np.ndarray, size: int, paths: Paths, work: np.ndarray, out: np.ndarray) -> None:
    """MPD and MNTD of each column's community, into the two rows of ``out``.

    Each node keeps the distances to its nearest resident, and to the nearest in any other direction. A
    resident's nearest is itself, so its second is its nearest neighbour.
    """
    species, lanes = member.shape
    order, parent, length = paths
    count, first, second = work[0], work[1], work[2]
    out.fill(0.0)
    for node in range(order.size):
        for lane in range(lanes):
            here = node < species and member[node, lane] != 0
            count[node, lane] = 1.0 if here else 0.0
            first[node, lane] = 0.0 if here else np.inf
            second[node, lane] = np.inf
    for i in range(order.size - 1):
        node = order[i]
        above, branch = parent[node], length[node]
        for lane in range(lanes):
            residents = count[node, lane]
            out[0, lane] += branch * residents * (size - residents)
            count[above, lane] += residents
        for lane in range(lanes):
            reach, best = first[node, lane] + branch, first[above, lane]
            second[above, lane] = min(second[above, lane], max(best, reach))
            first[above, lane] = min(best, reach)
    for i in range(order.size - 1, -1, -1):
        node = order[i]
        above, branch = parent[node], length[node]
        for lane in range(lanes if above >= 0 else 0):
            best, nearest, other = first[node, lane], first[above, lane], second[above, lane]
            reach = (other if best + branch == nearest else nearest) + branch
            second[node, lane] = min(second[node, lane], max(best, reach))
            first[node, lane] = min(best, reach)
        for lane in range(lanes if node < species else 0):
            distance = second[node, lane]
            out[1, lane] += distance if member[node, lane] else 0.0
    for lane in range(lanes):
        out[0, lane] *= 2 / (size * (size - 1))
        out[1, lane] /= size


@kernel
def _metrics(present: np.ndarray, paths: Paths, seed: int, start: int, stop: int) -> np.ndarray:
    """MPD and MNTD of runs ``start`` to ``stop``. Run 0 is the observed community."""
    size = int(present.sum())
    member, work = np.empty((present.size, _LANES), np.uint8), np.empty((3, paths.order.size, _LANES))
    metrics, out = np.empty((stop - start, 2)), np.empty((2, _LANES))
    for first_run in range(start, stop, _LANES):
        _draw(member, size, seed, first_run)
        for species in range(present.size if first_run == 0 else 0):
            member[species, 0] = present[species]
        _measure(member, size, paths, work, out)
        for lane in range(min(_LANES, stop - first_run)):
            metrics[first_run - start + lane, 0] = out[0, lane]
            metrics[first_run - start + lane, 1] = out[1, lane]
    return metrics


def dispersion_draws(paths: Paths, present: np.ndarray, *, runs: int, seed: int) -> np.ndarray:
    """MPD and MNTD as two rows, of the observed community and then of ``runs`` random ones.

    With `lower_tail`, this is the entry point for sweeps.
    """

    def blocks(start: int, stop: int) -> np.ndarray:
        return _metrics(present, paths, seed, start * _LANES, min(stop * _LANES, runs + 1))

    return draw_null(blocks, runs // _LANES + 1, cost=_LANES * 2 * len(paths.order)).T


def lower_tail(draws: np.ndarray) -> np.ndarray:
    """picante's p-value for each row: the rank of its first value, ties averaged, over the row's length."""
    observed = draws[:, :1]
    margin = TIE_TOLERANCE * observed
    smaller, at_most = (draws < observed - margin).sum(axis=1), (draws <= observed + margin).sum(axis=1)
    return (smaller + 1 + at_most) / (2 * draws.shape[1])


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Dispersion(Result):
    """The dispersion tests of one community, with their null distributions."""

    tests: Mapping[str, Any]
    """The columns of `to_frame`."""
    nulls: Mapping[tuple[str, str], np.ndarray]
    """The random communities' values, by distance ("phylogeny", "trait") and metric ("mpd", "mntd")."""
    runs: int
    seed: int
    notes: tuple[str, ...] = ()

    def to_frame(self) -> pd.DataFrame:
        table = pd.DataFrame(self.tests)
        table.attrs = {"runs": self.runs, "seed": self.seed, "notes": self.notes}
        return table

    @property
    def verdict(self) -> str:
        columns = (self.tests[name] for name in ("pattern", "distance", "index"))
        found = [f"{pattern} by {by} ({index})" for pattern, by, index in zip(*columns, strict=True)]
        found = [text for text in found if not text.startswith("random")]
        if not found:
            return "The species are neither closer together nor further apart than a random draw."
        return f"The species are {', '.join(found)}."


def _distances(traits: np.ndarray, tree: Tree | None) -> dict[str, Paths]:
    by_tree = {} if tree is None else {"phylogeny": tree_paths(tree.parent, tree.length)}
    return {**by_tree, "trait": trait_paths(traits)}


def dispersion_nulls(community: Community, *, runs: int = 999, seed: int | None = 1) -> Dispersion:
    """`dispersion_tests`, together with the null draws."""
    check_community(community)
    pool, runs, seed = community.pool, RUNS.check("runs", runs), check_seed(seed)
    distances = _distances(pool.trait.to_numpy(), pool.tree)
    draws = np.vstack(
        [dispersion_draws(paths, community.present, runs=runs, seed=seed) for paths in distances.values()]
    )
    keys = [(distance, metric) for distance in distances for metric in INDICES]
    observed, nulls = draws[:, 0], draws[:, 1:]
    mean, sd = nulls.mean(axis=1), nulls.std(axis=1, ddof=1)
    z = (observed - mean) / np.where(sd > TIE_TOLERANCE * mean, sd, np.inf)
    # The two-sided p-value counts ties against the pattern, so that tied traits cannot fake one.
    upper = [upper_p_value(sign * row[0], sign * row[1:]) for row in draws for sign in (-1, 1)]
    tails = np.reshape(upper, (-1, 2))
    two_sided = np.minimum(1.0, 2 * tails.min(axis=1))
    side = np.where(tails[:, 0] < tails[:, 1], "clustered", "overdispersed")
    tests = {
        "distance": [distance for distance, _ in keys],
        "metric": [metric for _, metric in keys],
        "observed": observed,
        "null_mean": mean,
        "null_sd": sd,
        "z": z,
        "index": [INDICES[metric] for _, metric in keys],
        "value": 0.0 - z,
        "p_value": lower_tail(draws),
        "p_two_sided": two_sided,
        "pattern": np.where(two_sided <= LEVEL, side, "random").tolist(),
    }
    named = dict(zip(keys, nulls, strict=True))
    return Dispersion(tests=tests, nulls=named, runs=runs, seed=seed, notes=phylogram_notes(pool.tree))


def dispersion_tests(community: Community, *, runs: int = 999, seed: int | None = 1) -> pd.DataFrame:
    """Mean pairwise distance (MPD) and mean nearest-taxon distance (MNTD) against random communities.

    There is a row for each metric on the phylogeny, if the pool has one, and on the trait. ``z`` and
    ``p_value`` are picante's: a p near 0 means clustered and near 1 overdispersed. ``value`` is the
    ``index`` NRI or NTI, which is −z.
    """
    return dispersion_nulls(community, runs=runs, seed=seed).to_frame()
