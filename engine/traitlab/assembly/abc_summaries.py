"""Learned summaries for ABC (Fearnhead & Prangle 2012): regress what is unknown on the statistics.

The regression's predictions replace dozens of statistics with two or so, in which near means alike.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from traitlab.parallel import checkpoint, chunks, one_blas_thread
from traitlab.randomness import shuffle, stream

_PENALTIES = np.logspace(-1, 5, 13)
_MOST_ROWS = 20_000
"""A larger table is learned from a sample of this many rows, which bounds time and memory."""
_CROSSED = 16
"""How many statistics, those that matter most to a first linear fit, are also multiplied in pairs."""
_PRODUCT_WEIGHT = 0.3
"""Products are scaled down, so that the penalty holds them back more than the statistics themselves."""


class _Ridge:
    """Ridge regressions on one set of terms, each with the penalty that predicts left-out rows best."""

    def __init__(self, terms: np.ndarray) -> None:
        self.centre = terms.mean(axis=0)
        centred = terms - self.centre
        variances, self.axes = np.linalg.eigh(centred.T @ centred)
        self.rotated = centred @ self.axes
        self.shrinkage = 1 / (variances[:, None] + _PENALTIES)
        self.leverage = np.square(self.rotated) @ self.shrinkage + 1 / len(terms)

    def fit(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The slopes, the intercepts, and each row's prediction from all the other rows."""
        mean = targets.mean(axis=0)
        slopes = self.shrinkage[:, :, None] * (self.rotated.T @ (targets - mean))[:, None, :]
        misses = (targets - mean)[:, None, :] - np.tensordot(self.rotated, slopes, 1)
        misses /= 1 - self.leverage[:, :, None]
        best = np.square(misses).sum(axis=(0, 2)).argmin()
        chosen = self.axes @ slopes[:, best]
        return chosen, mean - self.centre @ chosen, targets - misses[:, best]


def _with_products(scores: np.ndarray, crossed: np.ndarray) -> np.ndarray:
    first, second = np.triu_indices(len(crossed))
    return np.hstack((scores, _PRODUCT_WEIGHT * scores[:, crossed[first]] * scores[:, crossed[second]]))


@dataclass(frozen=True, eq=False)
class LearnedSummary:
    """A quadratic function of a community's normal scores."""

    crossed: np.ndarray
    slopes: np.ndarray
    intercepts: np.ndarray

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        values = np.empty((len(scores), len(self.intercepts)))
        for rows in chunks(len(scores), _MOST_ROWS):
            values[rows] = _with_products(scores[rows], self.crossed) @ self.slopes + self.intercepts
        return values

    @classmethod
    @one_blas_thread()
    def learn(cls, scores: np.ndarray, targets: np.ndarray, *, with_error: bool) -> tuple[Self, np.ndarray]:
        """The summary that predicts ``targets``, and its values for the table's own rows.

        ``with_error`` adds a prediction of how far off those predictions are. A row's own value is the one
        predicted without it, as an observed community's is; otherwise posteriors would be too narrow.
        Rows that recur, as in a tiny pool, keep the plain prediction, so that they stay tied.
        """
        rows = np.arange(len(scores))
        shuffle(stream(0, 0), rows)
        rows = np.sort(rows[:_MOST_ROWS])
        sample, targets = scores[rows], targets[rows]
        linear, _, _ = _Ridge(sample).fit(targets)
        crossed = np.argsort(-np.linalg.norm(linear, axis=1).round(9), kind="stable")[:_CROSSED]
        checkpoint()
        ridge = _Ridge(_with_products(sample, crossed))
        fits = [ridge.fit(targets)]
        if with_error:
            fits.append(ridge.fit(np.abs(targets - fits[0][2])))
        slopes, intercepts, left_out = (np.hstack(parts) for parts in zip(*fits, strict=True))
        summary = cls(crossed, slopes, intercepts)
        values, unique = summary(scores), ~pd.DataFrame(sample).duplicated(keep=False).to_numpy()
        values[rows[unique]] = left_out[unique]
        return summary, values
