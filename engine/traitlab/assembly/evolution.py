"""Regional pools: birth-death trees, and a trait that evolves along them."""

import math

import numpy as np

from traitlab.assembly.splits import nodes_of
from traitlab.compilation import kernel
from traitlab.randomness import normal, stream, uniform


@kernel
def _grow_tree(
    state: np.ndarray, speciation: float, extinction: float, tip_depth: np.ndarray, split_depth: np.ndarray
) -> None:
    """A birth-death tree of living species, given their number, with a flat prior on its time of origin.

    Given the origin, the ages of the splits between neighbouring tips are independent (Gernhard 2008).
    """
    origin = uniform(state) ** (1 / tip_depth.size)
    net = 1 - extinction
    crown = 0.0
    for i in range(split_depth.size):
        u = origin * uniform(state)
        split_depth[i] = math.log(1 + net * u / (1 - u)) / (speciation * net)
        crown = max(crown, split_depth[i])
    for i in range(split_depth.size):
        split_depth[i] = crown - split_depth[i]
    for i in range(tip_depth.size):
        tip_depth[i] = crown


@kernel
def _evolve_trait(
    state: np.ndarray, parent: np.ndarray, depth: np.ndarray, sigma2: float, alpha: float
) -> np.ndarray:
    """The trait at every node, from 0 at the root, by exact OU transitions; ``alpha`` 0 is Brownian."""
    value = np.zeros(parent.size)
    for node in range(parent.size - 2, -1, -1):
        time = depth[node] - depth[parent[node]]
        pull = alpha * time
        kept = math.exp(-pull) if alpha > 0 else 1.0
        variance = (1 - kept * kept) / (2 * alpha) if pull > 1e-6 else time * (1 - pull)
        value[node] = kept * value[parent[node]] + math.sqrt(sigma2 * variance) * normal(state)
    return value


@kernel
def evolve_pools(
    seeds: np.ndarray,
    speciation: np.ndarray,
    extinction: np.ndarray,
    sigma2: np.ndarray,
    alpha: np.ndarray,
    species: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One pool a row: traits, tip depths and split depths. ``extinction`` is μ/λ."""
    traits, tip_depth = np.empty((seeds.size, species)), np.empty((seeds.size, species))
    split_depth = np.empty((seeds.size, species - 1))
    for row in range(seeds.size):
        state = stream(seeds[row], species)
        _grow_tree(state, speciation[row], extinction[row], tip_depth[row], split_depth[row])
        parent, depth = nodes_of(tip_depth[row], split_depth[row])
        value = _evolve_trait(state, parent, depth, sigma2[row], alpha[row])
        for tip in range(species):
            traits[row, tip] = value[tip]
    return traits, tip_depth, split_depth
