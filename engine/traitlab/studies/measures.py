"""What a sweep measures, each with its 95% Monte Carlo interval.

A measure turns every replicate into a few terms and needs only their sums, so memory does not grow
with the number of replicates. Records are arrays of replicates × methods, by column name.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.special import stdtrit

Records = Mapping[str, np.ndarray]

_Z = 1.959963984540054
_CONFIDENCE_BINS = 10


class Estimate(NamedTuple):
    value: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    replicates: np.ndarray


def where_known(outcome: np.ndarray, known: np.ndarray) -> np.ndarray:
    """``outcome`` as numbers, and NaN wherever ``known`` is NaN."""
    return np.where(np.isnan(known), np.nan, outcome)


def bin_members(values: np.ndarray, bins: int) -> np.ndarray:
    """Mark, along a new last axis, which of equal right-closed bins on 0-1 holds each value."""
    position = np.maximum(np.ceil(values * bins - 1e-9), 1)
    return position[..., None] == np.arange(1, bins + 1)


@dataclass(frozen=True)
class Measure(ABC):
    """``observe`` gives one number for each replicate and method, or NaN where the measure does not apply."""

    name: str
    label: str
    observe: Callable[[Records], np.ndarray]
    is_share: ClassVar[bool] = False

    def terms(self, records: Records) -> np.ndarray:
        """What each replicate adds to the sums, along a new last axis."""
        observed = self.observe(records)
        known = np.isfinite(observed)
        observed = np.where(known, observed, 0.0)
        return np.stack([known, observed, observed * observed], axis=-1)

    @abstractmethod
    def estimate(self, sums: np.ndarray) -> Estimate:
        """The measure and its interval, from the sums of the terms."""


class Share(Measure):
    """How often something happens, with Wilson's interval."""

    is_share = True

    def estimate(self, sums: np.ndarray) -> Estimate:
        count, hits = sums[..., 0], sums[..., 1]
        share = hits / count
        centre = (hits + _Z**2 / 2) / (count + _Z**2)
        reach = _Z * np.sqrt(hits * (1 - share) + _Z**2 / 4) / (count + _Z**2)
        lower = np.where(hits == 0, 0.0, centre - reach)
        return Estimate(share, lower, np.where(hits == count, 1.0, centre + reach), count)


class Mean(Measure):
    """An average, with Student's interval. One replicate gives no interval."""

    def estimate(self, sums: np.ndarray) -> Estimate:
        count, total, squares = np.moveaxis(sums, -1, 0)
        mean = total / count
        variance = np.maximum(squares - total * mean, 0.0) / (count - 1)
        reach = stdtrit(count - 1, 0.975) * np.sqrt(variance / count)
        return Estimate(mean, mean - reach, mean + reach, count)


class RootMean(Mean):
    """The root of an average of squares, with the roots of that average's interval."""

    def estimate(self, sums: np.ndarray) -> Estimate:
        mean, lower, upper, count = super().estimate(sums)
        return Estimate(np.sqrt(mean), np.sqrt(np.maximum(lower, 0.0)), np.sqrt(upper), count)


@dataclass(frozen=True)
class Calibration(Measure):
    """Expected calibration error: the mean gap between confidence and accuracy, in ten bins of confidence.

    ``observe`` gives the probability of the chosen model. Chance alone opens gaps, so the value leans
    high in a small sweep. The lower limit takes off all that chance is likely to have added.
    """

    correct: Callable[[Records], np.ndarray]

    def terms(self, records: Records) -> np.ndarray:
        confidence = self.observe(records)
        member = bin_members(confidence, _CONFIDENCE_BINS)
        gap = np.where(member, (confidence - self.correct(records))[..., None], 0.0)
        spread = np.where(member, (confidence * (1 - confidence))[..., None], 0.0)
        return np.concatenate([member, gap, np.maximum(spread, 0.0), gap * gap], axis=-1)

    def estimate(self, sums: np.ndarray) -> Estimate:
        counts, gaps, expected_variance, observed_variance = np.split(sums, 4, axis=-1)
        count, gap = counts.sum(axis=-1), np.abs(gaps).sum(axis=-1)
        variances = np.maximum(expected_variance, observed_variance)
        reach = _Z * np.sqrt(variances.sum(axis=-1))
        by_chance = np.sqrt(2 / np.pi * variances).sum(axis=-1) + np.sqrt(1 - 2 / np.pi) * reach
        lower, upper = np.maximum(gap - by_chance, 0.0), np.minimum(gap + reach, count)
        return Estimate(gap / count, lower / count, upper / count, count)
