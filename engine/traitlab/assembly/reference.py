"""Reference tables: many simulated communities, each with what made it and its summary statistics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from traitlab.assembly.community_checks import check_community
from traitlab.assembly.models import MODELS
from traitlab.assembly.priors import TauPrior, as_tau_prior, tau_prior_for
from traitlab.assembly.simulate import Assembly, Draws, assemble, pool_arrays, settings_for_pool
from traitlab.assembly.statistics import is_paper_set, statistics_of, summary_statistics
from traitlab.data.pool import Community, Pool
from traitlab.errors import InputError, check_choices, check_flag, listing
from traitlab.parallel import chunks, parallel_map
from traitlab.parameters import Number
from traitlab.randomness import check_seed, child_seed
from traitlab.results import Result

ROWS_PER_MODEL = Number(
    label="Simulations a model",
    help="How many communities are simulated under each assembly model.",
    low=10,
    high=200_000,
    whole=True,
)
_SPECIES_PER_TASK = 100_000


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ReferenceTable(Result):
    """Simulated communities, one a row. Simulations made elsewhere need only the first two fields."""

    statistics: pd.DataFrame
    parameters: pd.DataFrame
    """``model`` and ``tau``; also ``optimum``, ``trait_model`` and the pool's rates, where simulated."""
    settings: Assembly | None = None
    tau_prior: TauPrior | None = None
    pool: Pool | None = None
    """The pool from which all were assembled, or None if each has its own."""
    seed: int | None = None

    def __post_init__(self) -> None:
        if "model" not in self.parameters or self.parameters["model"].isna().any():
            raise InputError("A reference table's parameters need a column 'model', with no blanks.")
        if len(self.statistics) != len(self.parameters) or len(self.statistics) < 2:
            raise InputError(
                "A reference table needs several rows, and as many of parameters as of statistics."
            )
        for name in ("statistics", "parameters"):
            object.__setattr__(self, name, getattr(self, name).reset_index(drop=True))

    def __len__(self) -> int:
        return len(self.statistics)

    @property
    def model(self) -> pd.Series:
        return self.parameters["model"]

    def classes(self, *, six_models: bool = False) -> pd.Categorical:
        """What a classifier learns: the assembly model or, for six models, a name such as "OU filtering"."""
        names = self.model.astype(str)
        if check_flag(six_models, "six_models"):
            if "trait_model" not in self.parameters or self.parameters["trait_model"].nunique() < 2:
                raise InputError("Six models need simulated pools of both kinds: use trait_model='both'.")
            names = self.parameters["trait_model"].astype(str) + " " + names
        order = sorted(names.unique(), key=lambda name: name.split()[0]) if six_models else names.unique()
        return pd.Categorical(names, categories=order)

    def rows(self, keep: np.ndarray | pd.Series) -> Self:
        """The table of the rows where ``keep`` is true."""
        keep = np.asarray(keep)
        return replace(self, statistics=self.statistics[keep], parameters=self.parameters[keep])

    def to_frame(self) -> pd.DataFrame:
        return pd.concat([self.parameters, self.statistics], axis=1)


def reference_table(
    *,
    pool: Pool | None = None,
    rows_per_model: int = 1000,
    models: tuple[str, ...] | None = None,
    extended: bool = True,
    seed: int = 1,
    **parameters: Any,
) -> ReferenceTable:
    """Simulate ``rows_per_model`` communities under each assembly model (or each of ``models``).

    The parameters are those of `Assembly`, each fixed or a ``(low, high)`` prior; ``tau`` may also be a
    `TauPrior`. ``trait_model`` is "both" unless given, as in the paper: BM and OU take turns. With a
    ``pool``, every community is assembled from it, and the parameters are ``n_local`` and ``tau``.
    A model's rows are the first rows of that model in any larger table with the same seed.
    """
    seed, rows_per_model = check_seed(seed), ROWS_PER_MODEL.check("rows_per_model", rows_per_model)
    extended = check_flag(extended, "extended")
    if "model" in parameters:
        raise InputError("A reference table holds every assembly model. To choose some, give models=[...].")
    names = check_choices(MODELS if models is None else models, MODELS, "assembly model")
    if pool is None:
        tau = parameters.pop("tau", None)
        settings = Assembly.from_mapping({"trait_model": "both", **parameters})
        prior = as_tau_prior(settings.tau if tau is None else tau)
    else:
        settings, prior = settings_for_pool(pool, parameters)
        pools, _ = pool_arrays(pool)

    def simulate(task: tuple[str, range]) -> tuple[pd.DataFrame, Mapping[str, np.ndarray]]:
        model, rows = task
        own_seed = child_seed(seed, "reference", model)
        draws: Draws
        if pool is None:
            draws = replace(settings, model=model).draw(own_seed, rows, tau_prior=prior)
        else:
            draws = assemble(
                pools, model=model, n_local=settings.n_local, tau_prior=prior, seed=own_seed, rows=rows
            )
        return statistics_of(draws.pools, draws.present, extended=extended), draws.truth

    pieces = chunks(rows_per_model, _SPECIES_PER_TASK // settings.n_regional)
    tasks = [(model, rows) for model in names for rows in pieces]
    statistics, truths = zip(*parallel_map(simulate, tasks, label="Simulating communities"), strict=True)
    return ReferenceTable(
        statistics=pd.concat(statistics),
        parameters=pd.DataFrame(
            {name: np.concatenate([part[name] for part in truths]) for name in truths[0]}
        ),
        settings=settings,
        tau_prior=prior,
        pool=pool,
        seed=seed,
    )


def check_table(table: ReferenceTable) -> ReferenceTable:
    """Refuse anything else, saying how to make one."""
    if not isinstance(table, ReferenceTable):
        raise InputError(
            f"Give a reference table, not {type(table).__name__}: call reference_table, or wrap your own "
            "simulations in ReferenceTable(statistics=..., parameters=...)."
        )
    return table


def reference_for(
    community: Community,
    reference: ReferenceTable | None,
    statistics: str | Sequence[str],
    tau_prior: Any,
    rows_per_model: int,
    seed: int,
) -> ReferenceTable:
    """The table to judge a community by: the one given, if it fits, or one from its pool at its richness.

    Only under the paper's settings may the table's sizes differ from the community's, as the paper's did.
    """
    check_community(community, whole_pool=True)
    if reference is None:
        prior = tau_prior_for(community.pool, tau_prior)
        return reference_table(
            pool=community.pool, n_local=len(community), tau=prior, rows_per_model=rows_per_model, seed=seed
        )
    check_table(reference)
    if tau_prior is not None and reference.tau_prior not in (None, as_tau_prior(tau_prior)):
        raise InputError(
            f"The reference table's prior of tau is {reference.tau_prior}, not {as_tau_prior(tau_prior)}. "
            "Give its own prior as tau_prior, or simulate another table."
        )
    pool, settings = reference.pool, reference.settings
    if pool is not None and not pool.trait.sort_index().equals(community.pool.trait.sort_index()):
        raise InputError("The reference table was assembled from another pool than this community's.")
    sizes = len(community), len(community.pool)
    if settings and (settings.n_local, settings.n_regional) != sizes and not is_paper_set(statistics):
        raise InputError(
            f"The reference table's communities have {settings.n_local} of {settings.n_regional} species, "
            f"but this one has {sizes[0]} of {sizes[1]}. Leave the table out, or simulate one of these sizes."
        )
    return reference


Observed: TypeAlias = Community | pd.Series | pd.DataFrame
"""A community, its statistics, or the statistics of many communities, one a row."""


def observed_values(observed: Observed, names: list[str]) -> np.ndarray:
    """Communities × the named statistics."""
    if isinstance(observed, Community):
        observed = summary_statistics(observed, extended=True)
    if isinstance(observed, pd.Series):
        observed = observed.to_frame().T
    if not isinstance(observed, pd.DataFrame):
        raise InputError(f"Give a Community or its statistics, not {type(observed).__name__}.")
    if missing := [name for name in names if name not in observed]:
        raise InputError(f"The statistics {listing(missing)} are missing. Those of the tree need a tree.")
    try:
        values = observed[names].to_numpy(dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError("Summary statistics must be numbers.") from error
    if not (finite := np.isfinite(values).all(axis=0)).all():
        raise InputError(f"The statistics {listing(np.array(names)[~finite])} have missing values.")
    return values
