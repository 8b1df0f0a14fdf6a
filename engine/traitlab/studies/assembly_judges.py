"""The assembly methods as a sweep runs them: each judges a batch of simulated communities."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from traitlab.assembly.abc import prepare_abc
from traitlab.assembly.dispersion import INDICES, dispersion_draws, lower_tail, trait_paths, tree_paths
from traitlab.assembly.forest import train_forest
from traitlab.assembly.likelihood import Evidence
from traitlab.assembly.models import MODELS
from traitlab.assembly.priors import TauPrior
from traitlab.assembly.reference import ReferenceTable
from traitlab.assembly.simulate import Pools
from traitlab.assembly.splits import nodes_of
from traitlab.assembly.statistics import statistics_of
from traitlab.parallel import checkpoint

TRAIT_MODELS = ("BM", "OU")
ANSWERS = ("chosen_model", "chosen_trait_model", "confidence", "tau_estimate", "tau_lower", "tau_upper")
"""What a judge says of a community. τ is estimated under the true model, as in Ruffley et al. (2019)."""


class Analysis(NamedTuple):
    """The settings that the methods share."""

    resamples: int
    level: float
    trees: int
    tolerance: float | None
    seed: int


@dataclass
class Communities:
    """Communities of one size, one a row, with what several methods would otherwise each work out."""

    pools: Pools
    present: np.ndarray
    models: np.ndarray
    seeds: list[int]
    prior: TauPrior
    _statistics: pd.DataFrame | None = None
    _tails: dict[str, np.ndarray] = field(default_factory=dict)

    def statistics(self) -> pd.DataFrame:
        if self._statistics is None:
            self._statistics = statistics_of(self.pools, self.present)
        return self._statistics

    def lower_tails(self, distance: str, runs: int) -> np.ndarray:
        """The p-values of MPD and MNTD, as two columns."""
        if distance not in self._tails:
            self._tails[distance] = np.array(
                [
                    lower_tail(dispersion_draws(self._paths(distance, row), present, runs=runs, seed=seed))
                    for row, (present, seed) in enumerate(zip(self.present, self.seeds, strict=True))
                ]
            )
        return self._tails[distance]

    def _paths(self, distance: str, row: int) -> Any:
        if distance == "trait":
            return trait_paths(self.pools.traits[row])
        parent, depth = nodes_of(self.pools.tip_depth[row], self.pools.split_depth[row])
        return tree_paths(parent, depth - depth[parent])


@dataclass(frozen=True)
class Judge(ABC):
    label: str

    @abstractmethod
    def answer(self, communities: Communities, trained: Any, analysis: Analysis) -> np.ndarray:
        """Communities × `ANSWERS`, with NaN for what the method does not say."""


def _blank(communities: Communities) -> np.ndarray:
    return np.full((len(communities.seeds), len(ANSWERS)), np.nan)


class ByLikelihood(Judge):
    def answer(self, communities: Communities, trained: Any, analysis: Analysis) -> np.ndarray:
        answers = _blank(communities)
        for row, (model, seed) in enumerate(zip(communities.models, communities.seeds, strict=True)):
            checkpoint()
            traits, present = communities.pools.traits[row], communities.present[row]
            evidence = Evidence(traits, present, communities.prior, seed=seed)
            probabilities = [evidence.probabilities[name] for name in MODELS]
            answers[row, 0], answers[row, 2] = np.argmax(probabilities), max(probabilities)
            if model in evidence.tau:
                answers[row, 3:] = evidence.tau[model].median, *evidence.tau[model].interval(0.9)
        return answers


@dataclass(frozen=True)
class ByDispersion(Judge):
    """The paper's rule: clustering means filtering and overdispersion competition, each at half the level."""

    distance: str
    metric: str

    def answer(self, communities: Communities, trained: Any, analysis: Analysis) -> np.ndarray:
        p = communities.lower_tails(self.distance, analysis.resamples)[:, list(INDICES).index(self.metric)]
        neutral, filtering, competition = map(list(MODELS).index, ("neutral", "filtering", "competition"))
        answers, tail = _blank(communities), analysis.level / 2
        answers[:, 0] = np.select([p < tail, p > 1 - tail], [filtering, competition], neutral)
        return answers


@dataclass(frozen=True)
class Trained(Judge):
    """A method that first learns from a reference table."""

    statistics: str
    six_models: bool = False

    @abstractmethod
    def train(self, table: ReferenceTable, analysis: Analysis) -> Any: ...

    def _choices(self, communities: Communities, probabilities: pd.DataFrame) -> np.ndarray:
        classes = [str(name).split() for name in probabilities.columns]
        answers, shares = _blank(communities), probabilities.to_numpy()
        best = shares.argmax(axis=1)
        answers[:, 0] = np.array([list(MODELS).index(words[-1]) for words in classes])[best]
        if self.six_models:
            answers[:, 1] = np.array([TRAIT_MODELS.index(words[0]) for words in classes])[best]
        answers[:, 2] = shares.max(axis=1)
        return answers


class ByForest(Trained):
    def train(self, table: ReferenceTable, analysis: Analysis) -> Any:
        return train_forest(
            table,
            statistics=self.statistics,
            trees=analysis.trees,
            six_models=self.six_models,
            seed=analysis.seed,
        )

    def answer(self, communities: Communities, trained: Any, analysis: Analysis) -> np.ndarray:
        judge = trained.votes if self.statistics == "paper" else trained.probabilities
        return self._choices(communities, judge(communities.statistics()))


class ByAbc(Trained):
    def train(self, table: ReferenceTable, analysis: Analysis) -> Any:
        abc = prepare_abc(table, statistics=self.statistics, six_models=self.six_models)
        # It learns its summaries on first use, which should be here and not in several batches at once.
        one = table.statistics.head(1)
        abc.probabilities(one)
        for model in () if self.six_models else abc.models_with_tau:
            abc.tau_estimates(one, model)
        return abc

    def answer(self, communities: Communities, trained: Any, analysis: Analysis) -> np.ndarray:
        statistics, tolerance = communities.statistics(), analysis.tolerance
        answers = self._choices(communities, trained.probabilities(statistics, tolerance=tolerance))
        for model in () if self.six_models else trained.models_with_tau:
            if (rows := communities.models == model).any():
                estimates = trained.tau_estimates(statistics[rows], model, tolerance=tolerance)
                answers[rows, 3:] = np.column_stack([estimates[end] for end in ("median", "lower", "upper")])
        return answers


JUDGES: dict[str, Judge] = {
    "likelihood": ByLikelihood("Likelihood"),
    "forest": ByForest("Random forest", "extended"),
    "abc": ByAbc("ABC", "extended"),
    "paper_forest": ByForest("The paper's forest", "paper"),
    "paper_abc": ByAbc("The paper's ABC", "paper"),
    "mpd_tree": ByDispersion("MPD on the tree", "tree", "mpd"),
    "mntd_tree": ByDispersion("MNTD on the tree", "tree", "mntd"),
    "mpd_trait": ByDispersion("MPD on the trait", "trait", "mpd"),
    "mntd_trait": ByDispersion("MNTD on the trait", "trait", "mntd"),
    "forest_six": ByForest("Random forest, six models", "extended", six_models=True),
    "abc_six": ByAbc("ABC, six models", "extended", six_models=True),
    "paper_forest_six": ByForest("The paper's forest, six models", "paper", six_models=True),
    "paper_abc_six": ByAbc("The paper's ABC, six models", "paper", six_models=True),
}
