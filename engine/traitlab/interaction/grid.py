"""Test every trait against every variable, and control the false discovery rate over the grid."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from traitlab.data.survey import Survey
from traitlab.errors import InputError
from traitlab.interaction.analysis import (
    LEVEL,
    RESAMPLES,
    InteractionResult,
    answer,
    blocks_name,
    choose_method,
)
from traitlab.interaction.design import Blocks, Names, block_labels, column_names, prepare, variable_names
from traitlab.interaction.permutations import sharing_permutations
from traitlab.parallel import parallel_map
from traitlab.randomness import check_seed
from traitlab.results import Result

MOST_PAIRS = 10_000
_FIRST_RESAMPLES = 999
_MOST_REFINED_RESAMPLES = 199_999
_PROMISING = 0.01

Pair = tuple[str, str]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GridResult(Result):
    """``results`` and ``p_adjusted`` by (trait, variable); ``untested`` says why a pair has none."""

    traits: tuple[str, ...]
    variables: tuple[str, ...]
    results: Mapping[Pair, InteractionResult]
    p_adjusted: Mapping[Pair, float]
    untested: Mapping[Pair, str]
    method: str
    blocks: str | None
    resamples: int | None
    seed: int

    @property
    def notes(self) -> tuple[str, ...]:
        """What limits the grid as a whole."""
        notes = []
        if self.untested:
            notes.append(f"{len(self.untested)} of the pairs could not be tested; the table says why.")
        floor = min((result.smallest_p for result in self.results.values() if _coarse(result)), default=0.0)
        if floor * len(self.results) > LEVEL and self.resamples is not None:
            notes.append(
                f"With {self.resamples:,} resamples, a lone link among {len(self.results)} pairs cannot pass "
                f"the adjustment: that takes at least {round(len(self.results) / LEVEL) - 1:,}."
            )
        return tuple(notes)

    @property
    def verdict(self) -> str:
        if not self.results:
            return f"No pair could be tested. {next(iter(self.untested.values()))}"
        found = sorted(
            (pair for pair, p in self.p_adjusted.items() if p <= LEVEL), key=self.p_adjusted.__getitem__
        )
        named = ", ".join(" × ".join(pair) for pair in found[:3])
        more = f" and {len(found) - 3} more" if len(found) > 3 else ""
        sentence = (
            f"At a false discovery rate of {LEVEL:.0%}, there is evidence of a link in "
            f"{len(found) or 'none'} of the {len(self.results)} pairs tested"
        )
        return " ".join((f"{sentence}: {named}{more}." if found else f"{sentence}.", *self.notes))

    def to_frame(self) -> pd.DataFrame:
        numbers = ["estimate", "lower", "upper", "p_value", "p_adjusted"]
        return pd.DataFrame(
            [(*pair, *self._row(pair)) for pair in itertools.product(self.traits, self.variables)],
            columns=["trait", "variable", *numbers, "method", "n_sites", "n_species", "note"],
        )

    def _row(self, pair: Pair) -> tuple:
        if pair in self.untested:
            return *[math.nan] * 5, "", 0, 0, self.untested[pair]
        result = self.results[pair]
        numbers = result.estimate, *result.interval, result.p_value, self.p_adjusted[pair]
        return *numbers, result.method, result.n_sites, result.n_species, " ".join(result.notes)


def _coarse(result: InteractionResult) -> bool:
    """Whether more resamples would lower the floor under this p-value."""
    return math.isclose(result.smallest_p, 1 / (result.resamples + 1))


def interaction_grid(
    survey: Survey,
    *,
    traits: Names = None,
    variables: Names = None,
    method: str = "two_way",
    resamples: int | None = None,
    blocks: Blocks = None,
    seed: int | None = 1,
) -> GridResult:
    """`interaction_test` for each pair, with Benjamini-Hochberg adjustment. ``None`` means all columns.

    Adjustment multiplies the smallest p-value by the number of pairs, so it needs a fine one. By default
    each pair gets 999 resamples, and those with p ≤ 0.01 are continued to 100 for each pair in the grid.
    A number for ``resamples`` is used for all pairs. A pair that cannot be tested gets a reason instead.
    """
    from scipy.stats import false_discovery_control

    variables = variable_names(survey, variables, blocks)
    traits = column_names(survey.traits, traits, "trait")
    chosen, checked_seed, labels = (
        choose_method(method, survey, blocks),
        check_seed(seed),
        block_labels(survey, blocks),
    )
    resamples = None if resamples is None else RESAMPLES.check("resamples", resamples)
    if len(traits) * len(variables) > MOST_PAIRS:
        raise InputError(
            f"{len(traits):,} traits × {len(variables):,} variables is more than {MOST_PAIRS:,} pairs."
        )
    pairs = list(itertools.product(traits, variables))
    finer = min(round(len(pairs) / _PROMISING) - 1, _MOST_REFINED_RESAMPLES)

    def test(pair: Pair) -> InteractionResult | str:
        try:
            prepared = prepare(survey, *pair, labels)
            result = answer(prepared, chosen, resamples or _FIRST_RESAMPLES, blocks, checked_seed)
            if (
                resamples is None
                and finer > result.resamples
                and result.p_value <= _PROMISING
                and _coarse(result)
            ):
                result = answer(prepared, chosen, finer, blocks, checked_seed)
        except InputError as refusal:
            return str(refusal)
        return replace(result, null_sites=np.empty(0), null_species=np.empty(0))

    with sharing_permutations():
        answers = dict(zip(pairs, parallel_map(test, pairs, label="Testing pairs"), strict=True))
    results = {pair: result for pair, result in answers.items() if not isinstance(result, str)}
    adjusted = false_discovery_control([result.p_value for result in results.values()])
    return GridResult(
        traits=traits,
        variables=variables,
        results=results,
        p_adjusted=dict(zip(results, np.atleast_1d(adjusted).tolist(), strict=True)),
        untested={pair: reason for pair, reason in answers.items() if isinstance(reason, str)},
        method=method,
        blocks=blocks_name(blocks),
        resamples=resamples,
        seed=checked_seed,
    )
