"""Communities that none of the three assembly models makes, to try the adequacy check on."""

import numpy as np

from traitlab.data.pool import Community, Pool


def _weighted_draw(pool: Pool, log_weight: np.ndarray, n_local: int, rng: np.random.Generator) -> Community:
    order = np.argsort(-(log_weight + rng.gumbel(size=len(pool))))
    return Community(pool, pool.species[order[:n_local]].tolist())


def two_optima(pool: Pool, n_local: int, rng: np.random.Generator) -> Community:
    """A filter with optima at the trait's quartiles, and τ a twentieth of its variance."""
    traits = pool.trait.to_numpy()
    low, high = (
        -((traits - optimum) ** 2) / (traits.var() / 20) for optimum in np.quantile(traits, [0.25, 0.75])
    )
    return _weighted_draw(pool, np.logaddexp(low, high), n_local, rng)


def one_clade(pool: Pool, n_local: int, rng: np.random.Generator) -> Community:
    """The clade nearest in size to a quarter of the pool enters ten times as easily as the rest."""
    assert pool.tree is not None
    parent, tips = pool.tree.parent, len(pool)
    size = (np.arange(len(parent)) < tips).astype(int)
    for node, above in enumerate(parent[:-1]):
        size[above] += size[node]
    inside = np.arange(len(parent)) == np.argmin(np.abs(size - tips / 4))
    for node in range(len(parent) - 2, -1, -1):
        inside[node] |= inside[parent[node]]
    return _weighted_draw(pool, np.log(10) * inside[:tips], n_local, rng)
