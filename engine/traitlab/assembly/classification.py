"""How well a method tells the models apart: what forests and ABC both report."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from traitlab.assembly.reference import Observed
from traitlab.results import Result


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Classification(Result):
    """Model probabilities for simulated communities, beside the models that made them."""

    probabilities: pd.DataFrame
    """Communities × models."""
    truth: np.ndarray
    """Each community's model, by name."""

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """Counts, with the true model down the side and the most probable one across."""
        models = self.probabilities.columns
        cell = models.get_indexer(self.truth) * len(models) + self.probabilities.to_numpy().argmax(axis=1)
        counts = np.bincount(cell, minlength=len(models) ** 2).reshape(len(models), -1)
        return pd.DataFrame(counts, index=models.rename("true"), columns=models.rename("chosen"))

    @property
    def error(self) -> float:
        """The share of communities whose most probable model is not their own."""
        return float(1 - np.trace(self.confusion) / len(self.truth))

    @property
    def calibration_error(self) -> float:
        """The mean gap between the top probability and how often that model is right, in ten equal bins."""
        top = self.probabilities.max(axis=1).to_numpy()
        right = self.probabilities.idxmax(axis=1).to_numpy() == self.truth
        gaps = np.bincount(np.minimum(top * 10, 9).astype(int), weights=top - right)
        return float(np.abs(gaps).sum() / len(top))

    @property
    def verdict(self) -> str:
        return f"{self.error:.1%} of {len(self.truth):,} simulated communities are given the wrong model."

    def to_frame(self) -> pd.DataFrame:
        return self.confusion.assign(error=1 - np.diag(self.confusion) / self.confusion.sum(axis=1))


def by_model(shares: np.ndarray, models: pd.Index, observed: Observed) -> pd.Series | pd.DataFrame:
    """Label communities × models: a Series for one community, and a DataFrame for a table of them."""
    if isinstance(observed, pd.DataFrame):
        return pd.DataFrame(shares, index=observed.index, columns=models)
    return pd.Series(shares[0], index=models)
