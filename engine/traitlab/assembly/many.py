"""Many communities and several traits in one call, as one tidy table."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from traitlab.assembly.community_checks import check_pool, check_richness
from traitlab.assembly.dispersion import INDICES, RUNS, dispersion_nulls
from traitlab.assembly.fit import AssemblyFit, Posterior
from traitlab.assembly.inference import METHODS, infer_assembly
from traitlab.assembly.models import MODELS
from traitlab.data.pool import Community, Pool
from traitlab.errors import InputError, check_choice, check_flag, listing
from traitlab.parallel import parallel_map
from traitlab.randomness import check_seed
from traitlab.version import __version__

_ENDS = ("", "_lower", "_upper")


def assembly_table(
    pools: Pool | Iterable[Pool] | Mapping[str, Pool],
    communities: pd.DataFrame,
    *,
    method: str = "likelihood",
    tau_prior: Any = None,
    adequacy: bool = True,
    runs: int = 999,
    seed: int | None = 1,
    **options: Any,
) -> pd.DataFrame:
    """`infer_assembly` and `dispersion_tests` for every community and trait, one row each.

    ``pools`` has one pool for each trait. ``communities`` is a table of sites × species in which a number
    above zero means present. A species that is not in a pool is left out for that trait, and counted in
    ``n_dropped``. A row has the numbers of the single calls with the same seed, whatever the other rows are;
    where those would refuse the community, it has a ``reason`` instead. τ and the optimum are those of the
    best model, with 90% intervals. The p-values are picante's: near 0 is clustered, near 1 overdispersed.
    """
    by_trait, present = _by_trait(pools), _presence(communities)
    method, seed = check_choice(method, METHODS, "assembly method"), check_seed(seed)
    runs, adequacy = RUNS.check("runs", runs), check_flag(adequacy, "adequacy")
    species = communities.columns.map(str)
    in_pool = {trait: species.isin(pool.species) for trait, pool in by_trait.items()}
    for trait, pool in by_trait.items():
        if not in_pool[trait].any():
            raise InputError(
                f"No column of the communities ({listing(species, most=3)}) is a species of the pool "
                f"({listing(pool.species, most=3)}). Sites go in rows and species in columns."
            )

    def row(job: tuple[int, str]) -> dict[str, Any]:
        site, trait = job
        community = Community(by_trait[trait], species[present[site] & in_pool[trait]].tolist())
        sizes = {"n_local": len(community), "n_regional": len(community.pool)}
        known = {"community": communities.index[site], "trait": trait, **sizes}
        known["n_dropped"] = int(present[site].sum()) - len(community)
        try:
            check_richness(len(community), len(community.pool))
        except InputError as refusal:
            return {**known, "reason": str(refusal)}
        fit = infer_assembly(
            community, method=method, tau_prior=tau_prior, adequacy=adequacy, seed=seed, **options
        )
        return {**known, **_fit_columns(fit), **_dispersion_columns(community, runs, seed)}

    jobs = [(site, trait) for site in range(len(communities)) for trait in by_trait]
    rows = list(parallel_map(row, jobs, label="Communities"))
    types = _column_types(any(pool.tree for pool in by_trait.values()), adequacy)
    blank = {name: "" for name, kind in types.items() if kind is str}
    table = pd.DataFrame([blank | each for each in rows], columns=["community", "trait", *types]).astype(
        types
    )
    table.attrs = {"method": method, "runs": runs, "seed": seed, "version": __version__}
    return table


def _by_trait(pools: Any) -> dict[str, Pool]:
    if isinstance(pools, Mapping):
        names, pools = list(pools), list(pools.values())
    else:
        names, pools = [], list(pools) if isinstance(pools, Iterable) else [pools]
    if not pools:
        raise InputError("Give at least one pool.")
    for pool in pools:
        check_pool(pool)
    names = names or ["trait" if pool.trait.name is None else pool.trait.name for pool in pools]
    traits = pd.Index([str(name) for name in names])
    if traits.has_duplicates:
        twice = listing(traits[traits.duplicated()].unique())
        raise InputError(f"Several pools have the trait {twice}. Name them by giving a dict of pools.")
    return dict(zip(traits, pools, strict=True))


def _presence(communities: pd.DataFrame) -> np.ndarray:
    """Sites × species, true where present. A blank is absent."""
    if not isinstance(communities, pd.DataFrame) or communities.empty:
        raise InputError(
            "communities must be a table with a row for each site and a column for each species."
        )
    for what, labels in (("site", communities.index), ("species", communities.columns.map(str))):
        if labels.has_duplicates:
            raise InputError(f"The communities list the {what} {listing(labels[labels.duplicated()])} twice.")
    cells = communities.to_numpy().ravel()
    numbers = pd.to_numeric(np.where(pd.isna(cells), 0, cells), errors="coerce").astype(float)
    numbers = numbers.reshape(communities.shape)
    for site, species in np.argwhere(~(numbers >= 0))[:1]:
        raise InputError(
            f"The communities have {str(communities.iat[site, species])!r} for species "
            f"{str(communities.columns[species])!r} at site {str(communities.index[site])!r}. "
            "Each cell must be a number, 0 or more."
        )
    return numbers > 0


def _column_types(with_tree: bool, with_adequacy: bool) -> dict[str, Any]:
    distances = ("phylogeny", "trait") if with_tree else ("trait",)
    tests = [
        f"{by}_{index.lower()}{end}" for by in distances for index in INDICES.values() for end in ("", "_p")
    ]
    return {
        **dict.fromkeys(("n_local", "n_regional", "n_dropped"), int),
        **dict.fromkeys(MODELS, float),
        "best_model": str,
        **dict.fromkeys([name + end for name in ("tau", "optimum") for end in _ENDS], float),
        "tau_is_prior": "boolean",
        "tau_at_edge": str,
        **dict.fromkeys(tests, float),
        **({"adequacy_p": float, "adequate": "boolean"} if with_adequacy else {}),
        **dict.fromkeys(("verdict", "note", "reason"), str),
    }


def _summary(name: str, posterior: Posterior) -> dict[str, float]:
    return {
        name + end: value for end, value in zip(_ENDS, (posterior.median, *posterior.interval()), strict=True)
    }


def _fit_columns(fit: AssemblyFit) -> dict[str, Any]:
    best = fit.best_model
    columns = {**fit.probabilities, "best_model": best, "verdict": fit.verdict, "note": " ".join(fit.notes)}
    if best in fit.tau:
        columns |= _summary("tau", fit.tau[best])
        columns |= {"tau_is_prior": fit.tau_is_prior(best), "tau_at_edge": fit.tau_at_edge(best)}
    if fit.optimum is not None and MODELS[best].centre == "optimum":
        columns |= _summary("optimum", fit.optimum)
    if fit.adequacy is not None:
        columns |= {"adequacy_p": fit.adequacy.p_value, "adequate": fit.adequacy.adequate}
    return columns


def _dispersion_columns(community: Community, runs: int, seed: int) -> dict[str, float]:
    tests = dispersion_nulls(community, runs=runs, seed=seed).tests
    columns: dict[str, float] = {}
    for i, (distance, index) in enumerate(zip(tests["distance"], tests["index"], strict=True)):
        name = f"{distance}_{index.lower()}"
        columns |= {name: tests["value"][i], f"{name}_p": tests["p_value"][i]}
    return columns
