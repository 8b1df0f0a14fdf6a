"""Races in community assembly."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import pandas as pd

import traitlab
from benchmarks.newick import newick
from benchmarks.peers.race import Race
from traitlab.assembly.abc import PAPER_TEN, PAPER_TOLERANCE, prepare_abc
from traitlab.assembly.models import MODELS
from traitlab.assembly.reference import ReferenceTable
from traitlab.assembly.statistics import PAPER_STATISTICS

ROWS_PER_MODEL = 1_000
RUNS = 999
TREES = 500
TARGETS_PER_MODEL = 100


def _communities(n_regional: int, n_local: int, folder: Path) -> Callable:
    """Each side simulates its own, from the same priors, and computes the paper's 30 statistics."""
    return partial(
        traitlab.reference_table,
        rows_per_model=ROWS_PER_MODEL,
        n_regional=n_regional,
        n_local=n_local,
        trait_model="BM",
        extended=False,
    )


def _dispersion(folder: Path) -> Callable:
    """Two communities the size of the kipukas', since picante needs more than one."""
    pool = traitlab.simulate_community(seed=1, n_regional=113, n_local=63).pool
    communities = [traitlab.simulate_community(pool=pool, n_local=63, seed=seed) for seed in (1, 2)]
    assert pool.tree is not None
    (folder / "tree.nwk").write_text(newick(pool.tree))
    pool.trait.to_csv(folder / "trait.csv")
    presence = pd.DataFrame([community.present for community in communities], columns=pool.species)
    presence.astype(int).to_csv(folder / "communities.csv")
    return lambda: [traitlab.dispersion_tests(community, runs=RUNS) for community in communities]


@cache
def _table() -> ReferenceTable:
    return traitlab.reference_table(rows_per_model=2_000, extended=False)


def _export(statistics: tuple[str, ...], folder: Path) -> None:
    _table().statistics[list(statistics)].to_csv(folder / "statistics.csv")
    _table().model.to_csv(folder / "model.csv")


def _forest(folder: Path) -> Callable:
    _export(PAPER_STATISTICS, folder)
    return partial(traitlab.train_forest, _table(), statistics="paper", trees=TREES)


def _abc(folder: Path) -> Callable:
    _export(PAPER_TEN, folder)
    return lambda: prepare_abc(_table(), statistics="paper").cross_validate(rows_per_model=TARGETS_PER_MODEL)


RACES = [
    *(
        Race(
            name="communities",
            job=f"One community with its statistics, {n_regional}/{n_local}",
            peer="CAMI",
            target=target,
            set_up=partial(_communities, n_regional, n_local),
            settings={"n_regional": n_regional, "n_local": n_local, "rows_per_model": peer_rows},
            batch=ROWS_PER_MODEL * len(MODELS),
        )
        for n_regional, n_local, target, peer_rows in [(200, 100, 1_500, 20), (800, 400, 2_000, 8)]
    ),
    Race(
        name="dispersion",
        job=f"MPD and MNTD of tree and trait, {RUNS} runs, two communities of 63 from 113",
        peer="picante",
        target=200,
        set_up=_dispersion,
        settings={"runs": RUNS},
    ),
    Race(
        name="forest",
        job=f"Forest of {TREES} trees on 6,000 × 30",
        peer="randomForest",
        target=1,
        set_up=_forest,
        settings={"trees": TREES},
    ),
    Race(
        name="abc_cross_validation",
        job=f"ABC cross-validation, {TARGETS_PER_MODEL * len(MODELS)} targets on 6,000 × 10",
        peer="abc",
        target=None,
        set_up=_abc,
        settings={"targets_per_model": TARGETS_PER_MODEL, "tolerance": PAPER_TOLERANCE},
    ),
]
