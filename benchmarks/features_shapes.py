"""The surveys and communities that features are timed on. All but the usual are of about the tenfold size."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import traitlab as tl
from benchmarks.newick import newick
from traitlab.assembly.splits import tree_of
from traitlab.data.tree import Tree


def _ladder(tree: Tree) -> Tree:
    return tree_of(tree.labels, np.ones(tree.n_tips), np.linspace(0, 1, tree.n_tips)[:-1])


def _phylogram(tree: Tree) -> Tree:
    rates = np.random.default_rng(1).lognormal(0, 0.5, tree.length.size)
    return Tree(tree.labels, tree.parent, tree.length * rates)


def _classes(values: pd.Series, count: int) -> pd.Series:
    return "class " + pd.qcut(values, count, labels=False).astype(str)


@dataclass(frozen=True)
class SurveyShape:
    changes: dict[str, Any] = field(default_factory=dict)
    levels: tuple[int, int] | None = None
    """Cuts the trait and the variable into factors with this many levels."""
    block_size: int | None = None

    simulator = "loglinear"

    @property
    def parameters(self) -> dict[str, Any]:
        usual_noise = {"b_te": 0.2, "b_ze": 0.4, "b_tx": 0.2}
        return {"n_sites": 240, "n_species": 250} | usual_noise | self.changes

    @property
    def question(self) -> dict[str, Any]:
        return {"trait": "t", "variable": "e"} | ({"blocks": "block"} if self.block_size else {})

    @cached_property
    def survey(self) -> tl.Survey:
        survey = tl.simulate_loglinear(**self.parameters, seed=1)
        traits, environment = survey.traits.copy(), survey.environment.copy()
        if self.levels:
            traits["t"] = _classes(traits["t"], self.levels[0])
            environment["e"] = _classes(environment["e"], self.levels[1])
        if self.block_size:
            environment["block"] = [f"block {site // self.block_size}" for site in range(len(environment))]
        return tl.Survey(survey.abundance, traits, environment)

    def files(self, folder: Path) -> list[Path]:
        paths = [folder / f"{table}.csv" for table in ("abundance", "traits", "environment")]
        for path in paths:
            getattr(self.survey, path.stem).to_csv(path)
        return paths


@dataclass(frozen=True)
class CommunityShape:
    changes: dict[str, Any] = field(default_factory=dict)
    reshape_tree: Callable[[Tree], Tree] | None = None

    simulator = "assembly"

    @property
    def parameters(self) -> dict[str, Any]:
        return {"n_regional": 2000, "n_local": 1000, "model": "competition", "sigma2": 3} | self.changes

    @cached_property
    def community(self) -> tl.Community:
        community = tl.simulate_community(**self.parameters, seed=1)
        if self.reshape_tree is None:
            return community
        pool = tl.Pool(community.pool.trait, self.reshape_tree(community.pool.tree), simulated=True)
        return tl.Community(pool, community.species)

    def files(self, folder: Path) -> list[Path]:
        pool = self.community.pool
        tree, traits, sites = (folder / name for name in ("tree.nwk", "traits.csv", "communities.csv"))
        tree.write_text(newick(pool.tree))
        pool.trait.to_csv(traits)
        pd.DataFrame([self.community.present.astype(int)], ["plot"], pool.species).to_csv(sites)
        return [tree, traits, sites]


COLUMNS = (
    *("Usual", "Tenfold", "Sparse", "Long", "Wide", "Extreme"),
    *("Factors", "Blocks", "Tiny τ", "Ladder", "Phylogram"),
)
SURVEYS = {
    "Usual": SurveyShape({"n_sites": 75, "n_species": 80}),
    "Tenfold": SurveyShape(),
    "Sparse": SurveyShape({"mean_abundance": 0.02}),
    "Long": SurveyShape({"n_sites": 2400, "n_species": 25}),
    "Wide": SurveyShape({"n_sites": 25, "n_species": 2400}),
    "Extreme": SurveyShape({"b_te": 1.5}),
    "Factors": SurveyShape(levels=(5, 20)),
    "Blocks": SurveyShape(block_size=4),
}
COMMUNITIES = {
    "Usual": CommunityShape({"n_regional": 200, "n_local": 100}),
    "Tenfold": CommunityShape(),
    "Sparse": CommunityShape({"n_local": 10}),
    "Long": CommunityShape({"n_local": 1990}),
    "Extreme": CommunityShape({"tau": 1e6}),
    "Tiny τ": CommunityShape({"model": "filtering", "tau": 1e-3}),
    "Ladder": CommunityShape(reshape_tree=_ladder),
    "Phylogram": CommunityShape(reshape_tree=_phylogram),
}
