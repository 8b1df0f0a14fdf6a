"""A replay of a permutation test of sites, one shuffle at a time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from traitlab.data.survey import Survey
from traitlab.errors import InputError
from traitlab.interaction.analysis import interaction_test
from traitlab.interaction.design import Names, prepare
from traitlab.interaction.permutations import choose_orders
from traitlab.parameters import Number
from traitlab.resampling import upper_p_value
from traitlab.results import Result

_RESAMPLES = Number(label="Shuffles", help="Each one's order is kept.", low=1, high=10_000, whole=True)
_METHODS = ("poisson_lr", "fourth_corner", "n2_weighted")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Shuffles(Result):
    """The shuffles of one test, in the order in which it made them."""

    survey: Survey
    """The sites and species that were tested."""
    orders: np.ndarray
    """In row k, site i has the environment of site ``orders[k, i]``. Row 0 is the survey as observed."""
    observed: float
    statistics: np.ndarray
    method: str
    seed: int

    def __len__(self) -> int:
        return len(self.statistics)

    def survey_after(self, shuffles: int) -> Survey:
        """The survey as that shuffle left it: only the environment has moved."""
        environment = self.survey.environment
        moved = environment.iloc[self.orders[self._checked(shuffles)]].set_axis(environment.index)
        return Survey(self.survey.abundance, self.survey.traits, moved)

    def p_value_after(self, shuffles: int) -> float:
        return upper_p_value(self.observed, self.statistics[: self._checked(shuffles)])

    def as_large_after(self, shuffles: int) -> int:
        """How many of the first shuffles scored at least as high as the survey."""
        return round(self.p_value_after(shuffles) * (shuffles + 1)) - 1

    def _checked(self, shuffles: int) -> int:
        return Number(label="", help="", low=0, high=len(self), whole=True).check("shuffles", shuffles)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"shuffle": np.arange(1, len(self) + 1), "statistic": self.statistics})


def shuffle_sites(
    survey: Survey,
    *,
    trait: Names = None,
    variable: Names = None,
    method: str = "poisson_lr",
    resamples: int = 999,
    seed: int | None = 1,
) -> Shuffles:
    """The very permutations and statistics behind ``p_sites`` of `interaction_test` with these arguments.

    There are fewer than ``resamples`` where the sites cannot be arranged in that many ways.
    """
    if method not in _METHODS:
        raise InputError(f"Only a permutation test can be replayed: choose from {', '.join(_METHODS)}.")
    resamples = _RESAMPLES.check("resamples", resamples)
    test = interaction_test(
        survey, trait=trait, variable=variable, method=method, resamples=resamples, seed=seed
    )
    prepared = prepare(survey, trait, variable)
    strata = np.array([0, len(prepared.sites)])
    orders, count, _ = choose_orders(prepared.design.variables, strata, resamples, test.seed, species=False)
    return Shuffles(
        survey=Survey(
            survey.abundance.loc[prepared.sites, prepared.species], survey.traits, survey.environment
        ),
        orders=orders(0, count),
        observed=test.statistic_sites,
        statistics=test.null_sites[: count - 1],
        method=method,
        seed=test.seed,
    )
