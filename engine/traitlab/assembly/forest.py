"""Choosing an assembly model with a random forest trained on simulations (Ruffley et al. 2019)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from traitlab.assembly.abc import prepare_abc
from traitlab.assembly.classification import Classification, by_model
from traitlab.assembly.fit import AssemblyFit
from traitlab.assembly.forest_kernels import accuracy_lost, add_votes, bootstrap_counts
from traitlab.assembly.priors import tau_prior_for
from traitlab.assembly.reference import Observed, ReferenceTable, check_table, reference_for
from traitlab.assembly.scales import Scale
from traitlab.assembly.statistics import choose_statistics, is_paper_set, summary_statistics
from traitlab.data.pool import Community
from traitlab.errors import InputError
from traitlab.parallel import checkpoint, chunks, parallel_map
from traitlab.parameters import Number
from traitlab.randomness import check_seed, child_seed
from traitlab.results import Result

TREES = Number(label="Trees", help="How many decision trees vote.", low=1, high=10_000, whole=True)
MOST_ROWS_TIMES_TREES = 200_000_000
"""A grown tree has nodes in proportion to the table's rows, and all are kept in memory."""
_ROWS_PER_TASK = 10_000
_MOST_LEAVES = 600
"""On one pool the models often overlap, and larger leaves give probabilities nearer to the exact ones."""


class _DecisionTree(NamedTuple):
    branches: np.ndarray
    threshold: np.ndarray
    shares: np.ndarray


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Forest(Result):
    """A trained forest. It judges a community, its statistics, or a table with many communities' in rows."""

    out_of_bag: Classification
    """Each simulation of the table, judged by the trees that never saw it."""
    importance: pd.DataFrame
    """By statistic, the most important first. ``accuracy`` is the mean fall in a tree's out-of-bag accuracy
    when the statistic is shuffled; ``gini`` is its mean decrease in Gini impurity, in simulations a tree."""
    sharpness: float
    """The power to which votes are raised to make them probabilities."""
    seed: int
    scale: Scale
    grown: tuple[_DecisionTree, ...]

    @property
    def trees(self) -> int:
        return len(self.grown)

    @property
    def oob_error(self) -> float:
        return self.out_of_bag.error

    @property
    def confusion(self) -> pd.DataFrame:
        return self.out_of_bag.confusion

    def top(self, count: int = 10) -> list[str]:
        """The statistics whose loss costs most accuracy."""
        return list(self.importance.index[:count])

    def _votes(self, observed: Observed) -> np.ndarray:
        ranks = self.scale.ranks(observed)
        votes = np.zeros((len(ranks), self.out_of_bag.probabilities.shape[1]))
        for tree in self.grown:
            checkpoint()
            add_votes(*tree, ranks, votes)
        return votes / self.trees

    def votes(self, observed: Observed) -> Any:
        """Each model's share of the trees' votes, which the paper reports as its probability."""
        return by_model(self._votes(observed), self.out_of_bag.probabilities.columns, observed)

    def probabilities(self, observed: Observed) -> Any:
        """The votes, calibrated so that a model given 90% is right about nine times in ten."""
        shares = np.exp(_log_probabilities(self._votes(observed), self.trees, self.sharpness))
        return by_model(shares, self.out_of_bag.probabilities.columns, observed)

    @property
    def verdict(self) -> str:
        return f"Out of bag, {self.out_of_bag.verdict}"

    def to_frame(self) -> pd.DataFrame:
        return self.importance


def _log_probabilities(votes: np.ndarray, trees: int, sharpness: float) -> np.ndarray:
    """One more vote for every model keeps a small forest from ruling any out."""
    return log_softmax(sharpness * np.log(votes + 1 / trees), axis=1)


def _best_sharpness(votes: np.ndarray, truth: np.ndarray, trees: int) -> float:
    """Temperature scaling (Guo et al. 2017): the power that makes the true models most likely."""
    from scipy.optimize import minimize_scalar

    def surprise(sharpness: float) -> float:
        return -_log_probabilities(votes, trees, sharpness)[np.arange(len(truth)), truth].sum()

    return float(minimize_scalar(surprise, bounds=(1e-6, 4), options={"xatol": 1e-3}).x)


def _grow(
    ranks: np.ndarray, truth: np.ndarray, counts: np.ndarray, leaf: int, seed: int
) -> tuple[_DecisionTree, Any]:
    """One tree on a bootstrap sample, and its decrease in Gini impurity by statistic."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeClassifier

    learner = DecisionTreeClassifier(max_features="sqrt", min_samples_leaf=leaf, random_state=seed % 2**32)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        nodes = learner.fit(ranks, truth, sample_weight=counts, check_input=False).tree_
    branches = np.column_stack((nodes.feature, nodes.children_left, nodes.children_right))
    tree = _DecisionTree(branches.astype(np.int64), nodes.threshold.copy(), nodes.value[:, 0].copy())
    impurity = nodes.impurity * nodes.weighted_n_node_samples
    statistic, left, right = branches.T
    decrease = impurity - impurity[left] - impurity[right]
    return tree, np.bincount(statistic[left >= 0], decrease[left >= 0], minlength=ranks.shape[1])


def train_forest(
    table: ReferenceTable,
    *,
    statistics: str | Sequence[str] = "extended",
    trees: int = 300,
    six_models: bool = False,
    seed: int = 1,
) -> Forest:
    """Grow a forest that tells the table's models apart, as R's randomForest(importance = TRUE) does.

    ``statistics`` is a list of names, or one of `STATISTIC_SETS`; "paper" is the paper's 30. With
    ``six_models``, BM and OU are told apart too. The trees are scikit-learn's, grown in full on bootstrap
    samples with √p statistics tried at each split. They see each statistic as its rank among 64 quantiles
    of the table, which removes its unit and makes them quicker to grow. On a table from one pool, a leaf
    holds at least 1/600 of the rows, except under the paper's settings.
    """
    seed, trees = check_seed(seed), TREES.check("trees", trees)
    classes = check_table(table).classes(six_models=six_models)
    if len(table) * trees > MOST_ROWS_TIMES_TREES:
        raise InputError(
            f"{trees:,} trees on {len(table):,} simulations would take too much memory. "
            f"Grow at most {MOST_ROWS_TIMES_TREES // len(table):,}, or use a smaller table."
        )
    scale = Scale.of(table, choose_statistics(statistics, table.statistics.columns))
    ranks, truth = scale.ranks(table.statistics), classes.codes.astype(np.int64)
    leaf = 1 if table.pool is None or is_paper_set(statistics) else max(1, len(table) // _MOST_LEAVES)
    by_column = np.asfortranarray(ranks)
    shape = (len(table), len(classes.categories))

    def grow_some(numbers: range) -> tuple[list[_DecisionTree], np.ndarray, np.ndarray]:
        grown, votes, importance = [], np.zeros(shape), np.zeros((len(scale.names), 2))
        for number in numbers:
            counts = bootstrap_counts(child_seed(seed, "bag", number), len(table))
            tree, gini = _grow(by_column, truth, counts, leaf, child_seed(seed, "splits", number))
            out = np.flatnonzero(counts == 0)
            unseen, own_votes = ranks[out], np.zeros((len(out), shape[1]))
            add_votes(*tree, unseen, own_votes)
            votes[out] += own_votes
            importance[:, 0] += gini
            importance[:, 1] += accuracy_lost(*tree, unseen, truth[out], child_seed(seed, "shuffle", number))
            grown.append(tree)
        return grown, votes, importance

    grown, votes, importance = [], np.zeros(shape), np.zeros((len(scale.names), 2))
    for part in parallel_map(grow_some, chunks(trees, _ROWS_PER_TASK // len(table)), label="Growing trees"):
        grown += part[0]
        votes += part[1]
        importance += part[2]
    judged = votes.any(axis=1) if votes.any() else np.ones(len(table), dtype=bool)
    shares = votes[judged] / np.maximum(votes[judged].sum(axis=1, keepdims=True), 1e-9)
    sharpness = _best_sharpness(shares, truth[judged], trees)
    probabilities = np.exp(_log_probabilities(shares, trees, sharpness))
    by_statistic = pd.DataFrame(importance / trees, index=scale.names, columns=["gini", "accuracy"])
    return Forest(
        out_of_bag=Classification(
            probabilities=pd.DataFrame(
                probabilities, index=np.flatnonzero(judged), columns=classes.categories
            ),
            truth=np.asarray(classes)[judged],
        ),
        importance=by_statistic.sort_values("accuracy", ascending=False, kind="stable"),
        sharpness=sharpness,
        seed=seed,
        scale=scale,
        grown=tuple(grown),
    )


def infer_by_forest(
    community: Community,
    *,
    tau_prior: Any = None,
    seed: int = 1,
    reference: ReferenceTable | None = None,
    statistics: str | Sequence[str] = "extended",
    rows_per_model: int = 2000,
    trees: int = 300,
) -> AssemblyFit:
    """Model probabilities from a forest, and τ from ABC on the same simulations, as in the paper.

    Without a ``reference`` table, communities of this one's richness are assembled from its own pool.
    ``statistics="paper"`` selects the paper's settings: its 30 statistics, and raw votes as probabilities.
    """
    seed, trees = check_seed(seed), TREES.check("trees", trees)
    table = reference_for(community, reference, statistics, tau_prior, rows_per_model, seed)
    forest = train_forest(table, statistics=statistics, trees=trees, seed=seed)
    observed = summary_statistics(community, extended=True)
    abc = prepare_abc(table, statistics=statistics)
    return AssemblyFit(
        probabilities=forest.votes(observed) if is_paper_set(statistics) else forest.probabilities(observed),
        tau={model: abc.tau(observed, model) for model in abc.models_with_tau},
        tau_prior=table.tau_prior or tau_prior_for(community.pool, tau_prior),
        method="forest",
        seed=seed,
        forest=forest,
    )
