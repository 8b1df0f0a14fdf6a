"""Approximate Bayesian computation: the assembly model and τ, from the simulations most like a community."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from traitlab.assembly.abc_rejection import TOLERANCE, Rejection, Space
from traitlab.assembly.abc_summaries import LearnedSummary
from traitlab.assembly.classification import Classification, by_model
from traitlab.assembly.fit import SHARE, AssemblyFit, Posterior
from traitlab.assembly.models import MODELS
from traitlab.assembly.priors import TauPrior, tau_prior_for
from traitlab.assembly.reference import ROWS_PER_MODEL, Observed, ReferenceTable, check_table, reference_for
from traitlab.assembly.scales import Scale
from traitlab.assembly.statistics import STATISTIC_LABELS, choose_statistics, is_paper_set, summary_statistics
from traitlab.data.pool import Community
from traitlab.errors import InputError, check_choice, check_flag
from traitlab.randomness import check_seed, child_seed, shuffle, stream

PAPER_EIGHT = ("VrTrDif", "Krts", "Var.Tr", "Msig", "Svar", "Shgt", "VrRegTr", "MnTrDif")
"""The statistics with which Ruffley et al. estimated τ, and chose the kipukas' models."""
PAPER_TEN = (*PAPER_EIGHT, "nLTT", "BiCoef")
"""Those of their power analysis: the ten that their forest found most important."""
PAPER_TOLERANCE = 0.01


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Abc:
    """A reference table made ready for ABC by `prepare_abc`.

    It judges a community, its statistics, or a table with many communities' statistics in rows. Every
    method takes a ``tolerance``, the share of simulations to accept; changing it costs nothing.
    """

    table: ReferenceTable
    model_statistics: list[str]
    tau_statistics: list[str]
    learn: bool
    six_models: bool
    tolerance: float | None
    """The default; None accepts 2√rows simulations for the model, and 3√rows for τ."""
    _spaces: dict[str | None, Space] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        return f"Abc({len(self.table):,} simulations, {'learned summaries' if self.learn else 'rejection'})"

    @cached_property
    def _classes(self) -> pd.Categorical:
        return self.table.classes(six_models=self.six_models)

    @cached_property
    def models_with_tau(self) -> list[str]:
        if "tau" not in self.table.parameters:
            return []
        complete = (self.table.parameters["tau"] > 0).groupby(self.table.model, sort=False).all()
        return [str(name) for name in complete.index[complete] if name not in MODELS or MODELS[name].has_tau]

    def _space(self, model: str | None) -> Space:
        """Where models are compared or, under one ``model``, values of τ."""
        if model is not None:
            check_choice(model, self.models_with_tau, "model with a tau called")
        if model not in self._spaces:
            self._spaces[model] = self._new_space(model)
        return self._spaces[model]

    def _new_space(self, model: str | None) -> Space:
        table = self.table if model is None else self.table.rows(self.table.model == model)
        scale = Scale.of(table, self.model_statistics if model is None else self.tau_statistics)
        if not self.learn:
            summary, points = None, scale.in_mads(table.statistics)
            axes = [f"{STATISTIC_LABELS.get(name, name)} (scaled)" for name in scale.names]
        else:
            if model is None:
                models = self._classes.categories
                first = int(len(models) > 1)  # the first model's score is implied by the others
                targets = np.eye(len(models))[self._classes.codes, first:]
                axes = [f"Likeness to {name}" for name in models[first:]]
            else:
                targets = _evenly_scaled(table.parameters["tau"])
                axes = ["Predicted τ (scaled)", "Expected error of the prediction"]
            scores = scale.normal_scores(table.statistics)
            summary, points = LearnedSummary.learn(scores, targets, with_error=model is not None)
        tolerance = self.tolerance or min((2 if model is None else 3) / len(table) ** 0.5, 1.0)
        return Space(
            points=points,
            axes=axes,
            parameters=table.parameters,
            scale=scale,
            summary=summary,
            tolerance=tolerance,
        )

    def _model_shares(self, accepted: np.ndarray) -> np.ndarray:
        """Each model's acceptance rate, normalised: the models are equally likely beforehand."""
        members = [self._classes.codes == code for code in range(len(self._classes.categories))]
        rates = np.column_stack([np.count_nonzero(accepted & rows, axis=1) / rows.sum() for rows in members])
        return rates / rates.sum(axis=1, keepdims=True)

    def probabilities(self, observed: Observed, *, tolerance: float | None = None) -> Any:
        """Each model's share of the accepted simulations, as R's postpr(method = "rejection") gives."""
        space = self._space(None)
        shares = space.summarise_accepted(space.place(observed), self._model_shares, tolerance)
        return by_model(shares, self._classes.categories, observed)

    def rejection(
        self, observed: Observed, model: str | None = None, *, tolerance: float | None = None
    ) -> Rejection:
        """The simulations accepted for one community: to choose the model or, given one, for its τ."""
        if isinstance(observed, pd.DataFrame) and len(observed) != 1:
            raise InputError(
                "Give one community here. For a table of many, use probabilities or tau_estimates."
            )
        return self._space(model).rejection(observed, tolerance)

    def tau(self, observed: Observed, model: str, *, tolerance: float | None = None) -> Posterior:
        """The posterior of τ for one community, if ``model`` made it."""
        return _tau_posterior(self.rejection(observed, model, tolerance=tolerance), self.table.tau_prior)

    def tau_estimates(
        self, observed: Observed, model: str, *, level: float = 0.9, tolerance: float | None = None
    ) -> pd.DataFrame:
        """The ``mean``, ``median`` and central interval (``lower``, ``upper``) of τ; a row a community."""
        space, tail = self._space(model), (1 - SHARE.check("level", level)) / 2
        order = np.argsort(space.parameters["tau"].to_numpy())
        ranked, shares = space.parameters["tau"].to_numpy(dtype=float)[order], np.array([0.5, tail, 1 - tail])

        def estimates(accepted: np.ndarray) -> np.ndarray:
            kept = (ranked[row] for row in accepted[:, order])
            rows = [
                (tau.mean(), *np.interp(shares * len(tau) - 0.5, np.arange(len(tau)), tau)) for tau in kept
            ]
            return np.reshape(rows, (-1, 4))

        return pd.DataFrame(
            space.summarise_accepted(space.place(observed), estimates, tolerance),
            index=observed.index if isinstance(observed, pd.DataFrame) else None,
            columns=["mean", "median", "lower", "upper"],
        )

    def cross_validate(
        self, *, rows_per_model: int = 500, tolerance: float | None = None, seed: int = 1
    ) -> Classification:
        """Judge a random sample of each model's simulations by all the others, as R's cv4postpr does."""
        wanted, space = ROWS_PER_MODEL.check("rows_per_model", rows_per_model), self._space(None)
        order = np.arange(len(self.table))
        shuffle(stream(child_seed(check_seed(seed), "cross-validation"), 0), order)
        rows = np.sort(pd.Series(order).groupby(self._classes.codes[order]).head(wanted))
        shares = space.summarise_accepted(space.points[rows], self._model_shares, tolerance, rows)
        return Classification(
            probabilities=pd.DataFrame(shares, index=rows, columns=self._classes.categories),
            truth=np.asarray(self._classes)[rows],
        )


def _evenly_scaled(tau: pd.Series) -> np.ndarray:
    """The mean of τ's standardised rank and logarithm, so that both ends of any prior are resolved."""
    both = np.column_stack((tau.rank(), np.log(tau)))
    return ((both - both.mean(axis=0)) / np.maximum(both.std(axis=0), 1e-9)).mean(axis=1, keepdims=True)


def _tau_posterior(rejection: Rejection, prior: TauPrior | None) -> Posterior:
    tau = rejection.simulations["tau"].astype(float)
    accepted = tau[rejection.simulations["accepted"]].to_numpy()
    return Posterior.from_samples(accepted, prior or TauPrior(tau.min(), tau.max()))


def prepare_abc(
    table: ReferenceTable,
    *,
    statistics: str | Sequence[str] = "extended",
    learn: bool | None = None,
    six_models: bool = False,
) -> Abc:
    """Make a reference table ready to judge any number of communities.

    By default, communities are compared by summaries learned from the extended statistics.
    ``statistics="paper"`` selects the paper's settings: plain rejection on `PAPER_TEN` for the model and
    `PAPER_EIGHT` for τ, at tolerance 0.01. A list of names, such as ``forest.top(10)``, also means plain
    rejection, by Euclidean distance in median absolute deviations. ``learn`` overrides that choice.
    """
    names = choose_statistics(statistics, check_table(table).statistics.columns)
    as_paper = is_paper_set(statistics)
    for_model = [name for name in PAPER_TEN if as_paper and name in names]
    for_tau = [name for name in PAPER_EIGHT if as_paper and name in names]
    return Abc(
        table=table,
        model_statistics=for_model or names,
        tau_statistics=for_tau or names,
        learn=(isinstance(statistics, str) and not as_paper) if learn is None else check_flag(learn, "learn"),
        six_models=check_flag(six_models, "six_models"),
        tolerance=PAPER_TOLERANCE if as_paper else None,
    )


@dataclass(frozen=True, eq=False)
class AbcSteps:
    """What lies behind an ABC fit: the prepared table, and the simulations accepted at each step."""

    prepared: Abc
    model: Rejection
    tau: Mapping[str, Rejection]


def infer_by_abc(
    community: Community,
    *,
    tau_prior: Any = None,
    seed: int = 1,
    reference: ReferenceTable | None = None,
    statistics: str | Sequence[str] = "extended",
    rows_per_model: int = 5000,
    tolerance: float | None = None,
    tau_tolerance: float | None = None,
) -> AssemblyFit:
    """Model probabilities and the posteriors of τ by ABC. See `prepare_abc` for ``statistics``.

    Without a ``reference`` table, communities of this one's richness are assembled from its own pool.
    ``tolerance`` is the share of simulations accepted; ``tau_tolerance`` sets it apart for τ.
    """
    seed = check_seed(seed)
    for name, share in (("tolerance", tolerance), ("tau_tolerance", tau_tolerance)):
        if share is not None:
            TOLERANCE.check(name, share)
    table = reference_for(community, reference, statistics, tau_prior, rows_per_model, seed)
    abc, observed = prepare_abc(table, statistics=statistics), summary_statistics(community, extended=True)
    for_tau = {
        model: abc.rejection(observed, model, tolerance=tau_tolerance or tolerance)
        for model in abc.models_with_tau
    }
    return AssemblyFit(
        probabilities=abc.probabilities(observed, tolerance=tolerance),
        tau={model: _tau_posterior(rejection, table.tau_prior) for model, rejection in for_tau.items()},
        tau_prior=table.tau_prior or tau_prior_for(community.pool, tau_prior),
        method="abc",
        seed=seed,
        abc=AbcSteps(abc, abc.rejection(observed, tolerance=tolerance), for_tau),
    )
