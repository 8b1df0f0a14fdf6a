"""What a community must be like before anything can be said about its assembly."""

import numpy as np

from traitlab.data.pool import Community, Pool
from traitlab.errors import InputError, check_type


def check_richness(n_local: int, n_regional: int, *, whole_pool: bool = False) -> None:
    """Refuse a community whose composition cannot say anything about assembly.

    ``whole_pool`` lets through one that holds every species, which can still be summarised.
    """
    if n_local < 2:
        raise InputError(f"The community has {n_local} of the pool's species; at least 2 are needed.")
    if n_local == n_regional and not whole_pool:
        raise InputError(
            f"The community holds all {n_regional:,} species of its pool, which all models explain alike. "
            "Assembly shows in who is left out, so give a wider pool."
        )


def check_pool(pool: Pool) -> None:
    """Refuse what is not a pool, or has a trait whose square a float cannot hold."""
    check_type(pool, Pool, "pool", "call read_pool")
    size = float(np.abs(pool.trait.to_numpy()).max())
    if not 1e-100 < size < 1e100:
        raise InputError(f"The trait's values are of the order of {size:.0e}. Give it in another unit.")


def check_community(community: Community, *, whole_pool: bool = False) -> None:
    """Refuse what is not a community, or fails `check_pool` or `check_richness`."""
    check_type(community, Community, "community", "call Community(pool, species)")
    check_pool(community.pool)
    check_richness(len(community), len(community.pool), whole_pool=whole_pool)
