"""Putting summary statistics on scales that have no unit, for forests and for ABC."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from traitlab.assembly.reference import Observed, ReferenceTable, observed_values

_KNOTS = 128
_SHARES = (np.arange(_KNOTS) + 0.5) / _KNOTS
_DIGITS = 7
"""Standardised values are rounded, so that values which differ only by rounding error tie in every unit."""


@dataclass(frozen=True, eq=False)
class Scale:
    """The distribution of each statistic over a reference table.

    Statistics that never vary there, such as those of a fixed pool, are left out. If none varies, the first
    is kept and is 0 on every scale.
    """

    names: list[str]
    mean: np.ndarray
    sd: np.ndarray
    mad: np.ndarray
    """The median absolute deviation, in standard deviations; 1 where most values tie."""
    knots: np.ndarray
    """Statistics × evenly spaced quantiles of the standardised values."""

    @classmethod
    def of(cls, table: ReferenceTable, names: list[str]) -> Self:
        values = observed_values(table.statistics, names)
        sd = values.std(axis=0)
        varies = sd > 1e-12 * np.abs(values).max(axis=0)
        kept = np.flatnonzero(varies) if varies.any() else np.array([0])
        mean, sd = values.mean(axis=0)[kept], np.where(varies, sd, np.inf)[kept]
        ranked = np.sort(np.round((values[:, kept] - mean) / sd, _DIGITS).T)
        mad = np.median(np.abs(ranked - np.median(ranked, axis=1, keepdims=True)), axis=1)
        knots = ranked[:, (_SHARES * len(values)).astype(int)]
        return cls([names[i] for i in kept], mean, sd, np.where(mad > 0, mad, 1.0), knots)

    def _standardised(self, observed: Observed) -> np.ndarray:
        return np.round((observed_values(observed, self.names) - self.mean) / self.sd, _DIGITS)

    def in_mads(self, observed: Observed) -> np.ndarray:
        """Communities × statistics, in median absolute deviations, as R's abc has them."""
        return self._standardised(observed) / self.mad

    def ranks(self, observed: Observed) -> np.ndarray:
        """Communities × statistics: how many of 64 quantiles of the table lie at or below each value."""
        pairs = zip(self.knots[:, ::2], self._standardised(observed).T, strict=True)
        return np.column_stack([np.searchsorted(*pair, side="right") for pair in pairs]).astype(np.float32)

    def normal_scores(self, observed: Observed) -> np.ndarray:
        """Communities × statistics, each made standard normal over the table and held within its range."""
        scores = []
        for knots, values in zip(self.knots, self._standardised(observed).T, strict=True):
            distinct, first, count = np.unique(knots, return_index=True, return_counts=True)
            scores.append(np.interp(values, distinct, ndtri((first + count / 2) / _KNOTS)))
        return np.column_stack(scores)
