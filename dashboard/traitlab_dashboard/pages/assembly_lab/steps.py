"""What the Assembly lab computes. Each step is one call of the engine."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

import traitlab as tl
from traitlab.assembly.abc import Abc, prepare_abc
from traitlab.assembly.abc_rejection import Rejection
from traitlab.assembly.dispersion import dispersion_nulls
from traitlab.assembly.fit import AssemblyFit, Posterior
from traitlab.assembly.reference import ReferenceTable
from traitlab_dashboard.flow import Given, Step, those_applying
from traitlab_dashboard.memory import size_of
from traitlab_dashboard.pages.assembly_lab.settings import MAFRAGH_SITES, SIMULATOR_SETTINGS, cached_pool
from traitlab_dashboard.plots.assembly import tau_model

if TYPE_CHECKING:
    from traitlab.assembly.forest import Forest

_REFINEMENTS = ((200, 30), (1000, 100), (3000, 200))
"""Simulations of each model and trees, from a first glance to the final answer."""
MOST_FOREST_BYTES = 20_000_000
_TRIAL_TREES = 3


class Learned(NamedTuple):
    forest: "Forest"
    abc: Abc
    simulations: int


class Judgement(NamedTuple):
    forest: pd.Series
    abc: pd.Series
    tau: Posterior
    rejection: Rejection
    tau_rejection: Rejection


def _community(given: Given) -> tl.Community:
    if given.data == "simulated":
        return tl.simulate_community(seed=given.seed, **those_applying(given, SIMULATOR_SETTINGS))
    present = MAFRAGH_SITES.loc[given.site]
    return tl.Community(cached_pool(given.data, given.trait), present.index[present], name=given.site)


def _fit(given: Given) -> AssemblyFit:
    return tl.infer_assembly(given.community, adequacy=given.data != "simulated", seed=given.seed)


def _reference(given: Given, rows: int) -> ReferenceTable:
    if given.data != "simulated":
        return tl.reference_table(
            pool=cached_pool(given.data, given.trait), n_local=given.richness, rows_per_model=rows
        )
    fixed = dict(given.reference_pools)
    return tl.reference_table(
        n_regional=given.n_regional, n_local=given.richness, rows_per_model=rows, **fixed
    )


def _trees_that_fit(table: ReferenceTable, statistics: str) -> int:
    """Trees are up to fifteen times as large where the statistics cannot tell the models apart."""
    trial = tl.train_forest(table, statistics=statistics, trees=_TRIAL_TREES)
    return _TRIAL_TREES * MOST_FOREST_BYTES // size_of(trial.grown)


def _learn(given: Given) -> Iterator[Learned]:
    for rows, trees in _REFINEMENTS:
        table = _reference(given, rows)
        if (rows, trees) == _REFINEMENTS[-1]:
            trees = min(trees, _trees_that_fit(table, given.statistics))
        forest = tl.train_forest(table, statistics=given.statistics, trees=trees)
        yield Learned(forest, prepare_abc(table, statistics=given.statistics), len(table))


def _judge(given: Given) -> Judgement:
    observed, model = tl.summary_statistics(given.community, extended=True), tau_model(given.fit)
    forest, abc, _ = given.learned
    return Judgement(
        forest.votes(observed) if given.statistics == "paper" else forest.probabilities(observed),
        abc.probabilities(observed, tolerance=given.tolerance),
        abc.tau(observed, model, tolerance=given.tolerance),
        abc.rejection(observed, tolerance=given.tolerance),
        abc.rejection(observed, model, tolerance=given.tolerance),
    )


STEPS = {
    "community": Step(_community, ("data", "site", "trait", "seed", *SIMULATOR_SETTINGS)),
    "fit": Step(_fit, ("community", "data", "seed")),
    "dispersion": Step(
        lambda given: dispersion_nulls(given.community, seed=given.seed), ("community", "seed")
    ),
    # It uses neither τ, the model, the seed nor the site, so a new community reuses the reference table.
    "learned": Step(
        _learn,
        ("data", "trait", "n_regional", "richness", "reference_pools", "statistics"),
        slow="Simulating and growing the forest…",
    ),
    "judged": Step(
        _judge, ("community", "fit", "learned", "statistics", "tolerance"), slow="Comparing with simulations…"
    ),
}
