"""Races in the trait-environment analysis. Our side includes the work of preparing the tables."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

import traitlab
from benchmarks.peers.race import Race
from traitlab.interaction.design import prepare
from traitlab.interaction.lasso_validation import cross_validated_lasso
from traitlab.interaction.mixed_model import fit_mixed_model

PERMUTATIONS = 9_999
RESAMPLES = 999


def _simulated(n_traits: int = 1) -> traitlab.Survey:
    return traitlab.simulate_loglinear(seed=1, n_sites=30, n_species=30, n_traits=n_traits, b_ze=0.4)


def _aravo_pair() -> traitlab.Survey:
    aravo = traitlab.example_survey("aravo")
    return traitlab.Survey(aravo.abundance, aravo.traits[["log_Spread"]], aravo.environment[["Snow"]])


def _export(survey: traitlab.Survey, folder: Path) -> None:
    """Write the three tables. Levels get a prefix, so that R does not take a factor for numbers."""
    for name in ("abundance", "traits", "environment"):
        table: pd.DataFrame = getattr(survey, name)
        factors = {column: "level" + table[column].astype(str) for column in table.select_dtypes("category")}
        table.assign(**factors).to_csv(folder / f"{name}.csv")


def _test(make: Callable[[], traitlab.Survey], method: str, resamples: int, folder: Path) -> Callable:
    survey = make()
    _export(survey, folder)
    return partial(traitlab.interaction_test, survey, method=method, resamples=resamples)


def _one_pair(folder: Path) -> Callable:
    return _test(_aravo_pair, "fourth_corner", PERMUTATIONS, folder)


def _all_pairs(folder: Path) -> Callable:
    aravo = traitlab.example_survey("aravo")
    survey = traitlab.Survey(aravo.abundance, aravo.traits.drop(columns="log_Spread"), aravo.environment)
    _export(survey, folder)
    return partial(traitlab.interaction_grid, survey, method="fourth_corner", resamples=PERMUTATIONS)


def _mixed_model(folder: Path) -> Callable:
    survey = _aravo_pair()
    _export(survey, folder)
    return partial(fit_mixed_model, survey, family="poisson")


def _lasso(folder: Path) -> Callable:
    """By sites alone, which is all that the peer does."""
    survey = _simulated(n_traits=10)
    _export(survey, folder)
    return lambda: cross_validated_lasso(prepare(survey, None, None, keep_redundant=True).design, "sites", 1)


RACES = [
    *(
        Race(
            name="poisson_lr",
            job=f"One Poisson LR permutation, {label}",
            peer="stats",
            target=target,
            set_up=partial(_test, make, "poisson_lr", PERMUTATIONS),
            batch=2 * PERMUTATIONS,  # of sites and of species
        )
        for label, make, target in [("30 × 30", _simulated, 3_000), ("aravo", _aravo_pair, 30_000)]
    ),
    *(
        Race(
            name="fourth_corner",
            job=f"Fourth corner, {PERMUTATIONS:,} permutations each way, aravo, {label}",
            peer="ade4",
            target=300,
            set_up=set_up,
            settings={"resamples": PERMUTATIONS},
        )
        for label, set_up in [
            ("one pair", _one_pair),
            ("all 48 pairs", _all_pairs),
        ]
    ),
    *(
        Race(
            name="pit_trap",
            job=f"One PIT-trap bootstrap, {label}",
            peer="mvabund",
            target=target,
            set_up=partial(_test, make, "pit_trap", RESAMPLES),
            settings={"resamples": peer_resamples},
            batch=RESAMPLES,
        )
        for label, make, target, peer_resamples in [
            ("30 × 30", _simulated, 100, 100),
            ("aravo", _aravo_pair, 500, 20),
        ]
    ),
    Race(
        name="n2_weighted",
        job=f"N2-weighted max test, {RESAMPLES} permutations each way, aravo",
        peer="TraitEnvMLMWA",
        target=100,
        set_up=partial(_test, _aravo_pair, "n2_weighted", RESAMPLES),
        settings={"resamples": RESAMPLES},
    ),
    Race(
        name="mixed_model",
        job="Poisson mixed model with random species slopes, aravo",
        peer="glmmTMB",
        target=10,
        set_up=_mixed_model,
    ),
    Race(
        name="lasso",
        job="Lasso cross-validated by sites, 30 × 30, 10 traits",
        peer="mvabund",
        target=100,
        set_up=_lasso,
    ),
]
