"""Simulated communities (Ruffley et al. 2019): a pool evolves, and some of its species colonise."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from traitlab.assembly.community_checks import check_pool
from traitlab.assembly.evolution import evolve_pools
from traitlab.assembly.models import MODELS
from traitlab.assembly.priors import PAPER_TAU, TauPrior, as_tau_prior, tau_prior_for
from traitlab.assembly.splits import splits_of, tree_of
from traitlab.compilation import kernel
from traitlab.data.pool import Community, Pool
from traitlab.errors import InputError, check_choice
from traitlab.parameters import Choice, Number, Parameters, parameter
from traitlab.randomness import check_seed, child_seed, random_bits, stream, uniform

Prior = float | tuple[float, float]
LARGEST_POOL = 100_000
_SHARPEST = 1e-12
"""τ over the trait's variance, below which nothing changes except that rounding would decide between ties."""
_LARGEST_UNIT = 1e50


@dataclass(frozen=True, eq=False)
class Pools:
    """Pools as arrays, one a row, with the species in drawing order (see `traitlab.assembly.splits`).

    Without a tree, the two arrays of depths have no columns.
    """

    traits: np.ndarray
    tip_depth: np.ndarray
    split_depth: np.ndarray


def pool_arrays(pool: Pool) -> tuple[Pools, np.ndarray]:
    """One pool as arrays, and for each of their columns the species' position in ``pool``."""
    traits = pool.trait.to_numpy()
    if pool.tree is None:
        order, tip_depth, split_depth = np.argsort(traits, kind="stable"), np.empty(0), np.empty(0)
    else:
        order, tip_depth, split_depth = splits_of(pool.tree)
    for name, size in (("trait values", np.ptp(traits)), ("branch lengths", tip_depth.max(initial=0) or 1)):
        if not 1 / _LARGEST_UNIT < size < _LARGEST_UNIT:
            raise InputError(f"The {name} span {size:.3g}, too extreme to compute with. Change their unit.")
    return Pools(traits[order][None], tip_depth[None], split_depth[None]), order


@dataclass(frozen=True, eq=False)
class Draws:
    """Simulated communities as arrays, one a row. ``pools`` has as many rows, or one that all share."""

    pools: Pools
    entry: np.ndarray
    """The columns of ``pools`` that are present, in order of entry."""
    truth: Mapping[str, np.ndarray]
    """Each community's model and parameters. Those that its model does not use are NaN."""

    @property
    def present(self) -> np.ndarray:
        """Communities × species, true where the species is present."""
        present = np.zeros((len(self.entry), self.pools.traits.shape[1]), dtype=bool)
        np.put_along_axis(present, self.entry, True, axis=1)
        return present


@kernel
def _latent_draws(seed: int, first_row: int, rows: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each row, a seed of its own and ``count`` uniform draws."""
    seeds, draws = np.empty(rows, np.int64), np.empty((count, rows))
    for row in range(rows):
        state = stream(seed, first_row + row)
        seeds[row] = np.int64(random_bits(state) >> np.uint64(1))
        for i in range(count):
            draws[i, row] = uniform(state)
    return seeds, draws


def assemble(pools: Pools, *, model: str, n_local: int, tau_prior: TauPrior, seed: int, rows: range) -> Draws:
    """Assemble the communities numbered ``rows`` from ``pools``.

    τ comes from its prior, and the optimum from a normal with the pool's trait mean and variance.
    A community depends on the seed and its own number, and not on which others are drawn with it.
    """
    rule = MODELS[check_choice(model, MODELS, "assembly model")]
    _check_sizes(pools.traits.shape[1], n_local)
    seeds, (strength, position) = _latent_draws(child_seed(seed, "assembly"), rows.start, len(rows), 2)
    tau = tau_prior.quantile(strength)
    variance = pools.traits.var(axis=1, ddof=1)
    optimum = pools.traits.mean(axis=1) + np.sqrt(variance) * ndtri(position)
    entry = np.empty((len(rows), n_local), dtype=np.int64)
    rule.sampler(pools.traits, np.maximum(tau, _SHARPEST * variance), optimum, seeds, entry)
    unused = np.full(len(rows), np.nan)
    truth = {
        "model": np.full(len(rows), model),
        "tau": tau if rule.has_tau else unused,
        "optimum": optimum if rule.centre == "optimum" else unused,
    }
    return Draws(pools, entry, truth)


def _check_sizes(n_regional: int, n_local: int) -> None:
    if n_local > n_regional:
        raise InputError(
            f"A community of {n_local:,} species cannot be drawn from a pool of {n_regional:,}. "
            "Make the community smaller or the pool larger."
        )


@dataclass(frozen=True, kw_only=True)
class Assembly(Parameters):
    """The simulator's settings. A ``(low, high)`` pair is a uniform prior; the defaults are the paper's."""

    n_regional: int = parameter(
        200,
        Number(
            label="Species in the pool",
            symbol="N",
            help="How many species of the region could colonise.",
            low=3,
            high=LARGEST_POOL,
            whole=True,
        ),
    )
    n_local: int = parameter(
        100,
        Number(
            label="Species in the community",
            symbol="n",
            help="How many of the pool's species end up living here.",
            low=2,
            high=LARGEST_POOL,
            whole=True,
        ),
    )
    model: str = parameter(
        "neutral",
        Choice(
            label="Assembly model",
            help="What decides whether an arriving species stays.",
            options={name: model.label for name, model in MODELS.items()},
        ),
    )
    trait_model: str = parameter(
        "BM",
        Choice(
            label="Trait evolution",
            help="Whether the trait drifts freely (BM) or is pulled back towards a central value (OU).",
            options={"BM": "Brownian motion", "OU": "Ornstein–Uhlenbeck", "both": "Either, at random"},
        ),
    )
    sigma2: Prior = parameter(
        (1.0, 10.0),
        Number(
            label="Rate of trait evolution",
            symbol="σ²",
            help="The variance that the trait gains in one unit of time.",
            low=1e-9,
            high=1e9,
            prior=True,
        ),
    )
    alpha: Prior = parameter(
        (0.01, 0.2),
        Number(
            label="Pull to the centre",
            symbol="α",
            help="Under OU, how strongly the trait is pulled back. A strong pull makes relatives unalike.",
            low=0,
            high=1e3,
            prior=True,
        ),
    )
    speciation: Prior = parameter(
        (0.05, 2.0),
        Number(
            label="Speciation rate",
            symbol="λ",
            help="How fast lineages split. Fast splitting makes a young tree, with less time for the trait.",
            low=1e-4,
            high=1e3,
            prior=True,
        ),
    )
    extinction: Prior = parameter(
        (0.2, 0.8),
        Number(
            label="Relative extinction",
            symbol="μ/λ",
            help="Extinctions for each speciation. High values crowd the splits towards the tips.",
            low=0,
            high=0.999,
            prior=True,
        ),
    )
    tau: Prior = parameter(
        PAPER_TAU,
        Number(
            label="Width of the filter or niche",
            symbol="τ",
            help="In squared trait units. Filtering is strong when τ is small, competition when it is large.",
            low=1e-12,
            high=1e12,
            prior=True,
        ),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_sizes(self.n_regional, self.n_local)

    def draw(self, seed: int, rows: range = range(1), *, tau_prior: TauPrior | None = None) -> Draws:
        """The communities numbered ``rows``, each from a pool of its own, as arrays.

        One seed keeps the same latent draws at every setting, so a community changes smoothly with them.
        Under ``trait_model="both"``, BM and OU take turns. ``tau_prior`` replaces ``tau``.
        """
        names = ("speciation", "extinction", "sigma2", "alpha")
        pool_seed = child_seed(seed, "pool")
        seeds, shares = _latent_draws(pool_seed, rows.start, len(rows), len(names))
        drawn = {}
        for name, share in zip(names, shares, strict=True):
            low, high = np.broadcast_to(getattr(self, name), 2)
            drawn[name] = low + (high - low) * share
        turn = (np.arange(rows.start, rows.stop) + pool_seed % 2) % 2 == 1
        pulled = turn if self.trait_model == "both" else np.full(len(rows), self.trait_model == "OU")
        rates = (drawn["speciation"], drawn["extinction"], drawn["sigma2"], drawn["alpha"] * pulled)
        pools = Pools(*evolve_pools(seeds, *rates, self.n_regional))
        prior = tau_prior or as_tau_prior(self.tau)
        draws = assemble(pools, model=self.model, n_local=self.n_local, tau_prior=prior, seed=seed, rows=rows)
        drawn["alpha"] = np.where(pulled, drawn["alpha"], np.nan)
        return Draws(
            pools, draws.entry, {**draws.truth, "trait_model": np.where(pulled, "OU", "BM"), **drawn}
        )

    def community(self, seed: int | None = None) -> Community:
        """One community with its pool and tree: the first row of `draw`."""
        seed = check_seed(seed)
        draws = self.draw(seed)
        labels = [f"sp{number}" for number in range(1, self.n_regional + 1)]
        tree = tree_of(labels, draws.pools.tip_depth[0], draws.pools.split_depth[0])
        pool = Pool(pd.Series(draws.pools.traits[0], index=labels, name="trait"), tree, simulated=True)
        return _first_community(pool, draws.entry[0], draws, seed)


def _first_community(pool: Pool, entry: np.ndarray, draws: Draws, seed: int) -> Community:
    values = {name: column[0].item() for name, column in draws.truth.items()}
    truth = {name: None if pd.isna(value) else value for name, value in values.items()}
    sizes = {"n_regional": len(pool), "n_local": len(entry)}
    return Community(pool, pool.species[entry].tolist(), truth={**sizes, **truth, "seed": seed})


def settings_for_pool(pool: Pool, parameters: Mapping[str, Any]) -> tuple[Assembly, TauPrior]:
    """Check the settings for assembling from a given pool, whose tree and trait are not simulated."""
    check_pool(pool)
    for name in parameters:
        check_choice(name, ("n_local", "model", "tau"), "setting, once the pool is given, called")
    if "n_local" not in parameters:
        raise InputError("Give n_local, the number of species to draw from the pool.")
    others = {name: value for name, value in parameters.items() if name != "tau"}
    return Assembly(n_regional=len(pool), **others), tau_prior_for(pool, parameters.get("tau"))


def simulate_community(*, pool: Pool | None = None, seed: int | None = None, **parameters: Any) -> Community:
    """Simulate a regional pool and assemble a local community from it, as CAMI's SimCommunityAssembly does.

    The parameters are those of `Assembly`. With a ``pool``, only assembly is simulated, and they are
    ``n_local``, ``model`` and ``tau``. The community lists its species in order of entry. Its ``truth``
    holds the seed and the values drawn, with None for those that its models do not use.
    """
    if pool is None:
        return Assembly.from_mapping(parameters).community(seed)
    seed = check_seed(seed)
    settings, prior = settings_for_pool(pool, parameters)
    pools, order = pool_arrays(pool)
    draws = assemble(
        pools, model=settings.model, n_local=settings.n_local, tau_prior=prior, seed=seed, rows=range(1)
    )
    return _first_community(pool, order[draws.entry[0]], draws, seed)
