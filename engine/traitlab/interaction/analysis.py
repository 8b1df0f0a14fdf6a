"""Test whether traits and environmental variables interact in a survey."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from traitlab.data.survey import Survey
from traitlab.errors import InputError, check_choice, listing
from traitlab.interaction.design import Blocks, Dropped, Names, Prepared, prepare
from traitlab.interaction.method import Method, Outcome
from traitlab.interaction.methods import METHODS
from traitlab.parallel import one_blas_thread
from traitlab.parameters import Number
from traitlab.randomness import check_seed
from traitlab.results import Result

LEVEL = 0.05
"""The significance level at which verdicts are worded."""

RESAMPLES = Number(
    label="Resamples",
    help="How many permutations or bootstrap samples to draw. More give a finer p-value.",
    low=1,
    high=9_999_999,
    whole=True,
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class InteractionResult(Result, Outcome):
    """An `Outcome` with its question. ``method`` answered it; ``requested_method`` was asked to.

    ``estimate`` is b_te for the standardised trait and variable (r for the fourth corner). It is NaN when
    several products are tested. ``smallest_p`` is 0 where nothing puts a floor under the p-value.
    """

    traits: tuple[str, ...]
    variables: tuple[str, ...]
    method: str
    requested_method: str
    n_sites: int
    n_species: int
    dropped: Dropped
    blocks: str | None
    resamples: int
    seed: int

    @property
    def trait(self) -> str:
        return " + ".join(self.traits)

    @property
    def variable(self) -> str:
        return " + ".join(self.variables)

    @property
    def verdict(self) -> str:
        pair = f"{_spoken(self.traits, 'traits')} and {_spoken(self.variables, 'variables')}"
        test = METHODS[self.method].label
        if self.method != self.requested_method:
            test += f" in place of the {METHODS[self.requested_method].label}"
        evidence = f"({test}, {_p(self.p_value)})"
        if self.p_value <= LEVEL:
            sign = self.estimate if math.isnan(self.direction) else self.direction
            kind = "a positive link" if sign > 0 else "a negative link" if sign < 0 else "a link"
            return f"There is evidence of {kind} between {pair} {evidence}."
        if self.smallest_p > LEVEL:
            return (
                f"This test cannot show a link between {pair} {evidence}: "
                f"it could not have given a p-value below {self.smallest_p:.3g}."
            )
        sentence = f"There is no evidence of a link between {pair} {evidence}"
        if self.p_sites <= LEVEL:
            return f"{sentence}, although a test of sites alone would claim one ({_p(self.p_sites)})."
        return f"{sentence}."

    def to_frame(self) -> pd.DataFrame:
        lower, upper = self.interval
        question = {name: getattr(self, name) for name in ("trait", "variable", "method", "estimate")}
        answer = ("statistic", "p_value", "p_sites", "p_species", "smallest_p", "n_sites", "n_species")
        row = question | {"lower": lower, "upper": upper} | {name: getattr(self, name) for name in answer}
        return pd.DataFrame([row | {"note": " ".join(self.notes)}])


def _p(value: float) -> str:
    return f"p = {value:.3g}" if value >= 0.0001 else "p < 0.0001"


def _spoken(names: tuple[str, ...], plural: str) -> str:
    if len(names) == 1:
        return names[0]
    return (
        f"the {plural} {', '.join(names)} together"
        if len(names) <= 3
        else f"the {len(names)} {plural} together"
    )


def choose_method(name: str, survey: Survey, blocks: Blocks) -> Method:
    """The method of that name, if it can analyse this survey; otherwise a refusal that names one that can."""
    method = METHODS[check_choice(name, METHODS, "method")]
    if blocks is not None and not method.handles_blocks:
        able = [other.name for other in METHODS.values() if other.handles_blocks]
        raise InputError(
            f"{name!r} treats all sites as independent. With blocks, use one of {listing(able)}."
        )
    if method.needs_counts:
        abundance = survey.abundance.to_numpy()
        fractions = np.argwhere(abundance != np.floor(abundance))
        if fractions.size:
            site, species = fractions[0]
            able = [other.name for other in METHODS.values() if not other.needs_counts]
            raise InputError(
                f"{name!r} needs counts, but {survey.abundance.columns[species]!r} has "
                f"{abundance[site, species]:.10g} at site {survey.abundance.index[site]!r}. "
                f"For cover or biomass, use one of {listing(able)}."
            )
    return method


def _smallest_p(outcome: Outcome) -> float:
    if not math.isnan(outcome.smallest_p):
        return outcome.smallest_p
    sizes = [null.size for null in (outcome.null_sites, outcome.null_species) if null.size]
    return 1 / (1 + min(sizes)) if sizes else 0.0


@one_blas_thread()
def answer(
    prepared: Prepared, method: Method, resamples: int, blocks: Blocks, seed: int
) -> InteractionResult:
    """Run a method on a prepared question, and label what it found."""
    outcome = method.run(prepared.design, resamples, seed)
    smallest_p = _smallest_p(outcome)
    notes = [*outcome.notes, *prepared.notes]
    if prepared.dropped:
        notes.append(str(prepared.dropped))
    if prepared.design.single:
        columns = prepared.trait_columns + prepared.variable_columns
        levels = [name for name in columns if name not in prepared.traits + prepared.variables]
        if levels:
            notes.append(f"The estimate counts {' and '.join(levels)} as high, the other level as low.")
    if smallest_p > max(1.5 / (resamples + 1), 0.001) or smallest_p > LEVEL:
        notes.append(f"The smallest attainable p-value is {smallest_p:.3g}.")
    return InteractionResult(
        **vars(replace(outcome, notes=tuple(notes), smallest_p=smallest_p)),
        traits=prepared.traits,
        variables=prepared.variables,
        method=outcome.used or method.name,
        requested_method=method.name,
        n_sites=len(prepared.sites),
        n_species=len(prepared.species),
        dropped=prepared.dropped,
        blocks=blocks_name(blocks),
        resamples=resamples,
        seed=seed,
    )


def blocks_name(blocks: Blocks) -> str | None:
    """What a result records of the blocks."""
    return str(blocks.name or "blocks") if isinstance(blocks, pd.Series) else blocks


def interaction_test(
    survey: Survey,
    *,
    trait: Names = None,
    variable: Names = None,
    method: str = "two_way",
    resamples: int = 999,
    blocks: Blocks = None,
    seed: int | None = 1,
) -> InteractionResult:
    """Test for b_te in log μ = site + species + b_te·trait·variable (ter Braak et al. 2017, Eq. 1).

    ``trait`` and ``variable`` each take a column's name, a list of names to test jointly, or ``None`` for
    all columns jointly. A factor is tested whole. Sites and species that lack a value are left out, and
    reported in ``dropped``. ``blocks`` groups sites that are not independent, such as plots of one meadow
    or visits to one plot: give an environment column's name, or a Series indexed by site.
    """
    resamples, seed = RESAMPLES.check("resamples", resamples), check_seed(seed)
    prepared = prepare(survey, trait, variable, blocks)
    return answer(prepared, choose_method(method, survey, blocks), resamples, blocks, seed)
