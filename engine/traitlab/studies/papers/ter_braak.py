"""The studies of ter Braak, Peres-Neto & Dray (2017, PeerJ 5:e2885), and the figures in their text."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from os import PathLike

import pandas as pd

from traitlab.data.examples import example_survey
from traitlab.interaction.analysis import interaction_test
from traitlab.interaction.lasso import LassoResult, lasso
from traitlab.interaction.residuals import dunn_smyth_residuals
from traitlab.interaction.simulate import Gaussian
from traitlab.randomness import check_seed
from traitlab.studies.papers.comparison import Comparison, Figure, Reproduction, figure_of
from traitlab.studies.papers.running import (
    PAPERS_REPLICATES,
    REPLICATES,
    claim_folder,
    run_sweeps,
    save_tables,
)
from traitlab.studies.presets import preset_spec
from traitlab.studies.result import SweepResult
from traitlab.studies.spec import SweepSpec

PAPER = "ter Braak et al. (2017)"
NICHE_WIDTHS = (Gaussian().tolerance, 1.5)
"""The simulator's default and a broad niche. The paper's own is in an appendix that was not available."""

_TESTS = {
    "PIT-trap": ("pit_trap", "rejection_rate"),
    "by sites": ("poisson_lr", "rejection_rate_sites"),
    "by species": ("poisson_lr", "rejection_rate_species"),
    "max": ("poisson_lr", "rejection_rate"),
}
_MANY_TRAITS = {6: ((5, 10), "> 0.75"), 20: ((10, 20, 30), "> 0.90")}
"""By number of species: the numbers of traits, and the paper's error rate for PIT-trap."""
_LASSO_COUNTS = {
    "any, by sites": ("lasso_sites", "any_term", {30: 851, 10: 855}),
    "over 0.1": ("lasso_sites", "term_above_0.1", {30: 463, 10: 710}),
    "over 0.3": ("lasso_sites", "term_above_0.3", {10: 403}),
    "any, by species": ("lasso_species", "any_term", {30: 2, 10: 10}),
}
_B_TX = {"": "0", "-both": "b_ze"}
"""The ending of a sweep's name, and what b_tx equals in it."""
_TRAIT, _VARIABLE = "log_Spread", "Snow"

Sweeps = Mapping[str, SweepResult]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TerBraak(Reproduction):
    """``lasso`` and ``residuals`` (the paper's Figure S1) are those of the aravo case study."""

    lasso: LassoResult
    residuals: pd.DataFrame


def ter_braak_specs(*, replicates: int = PAPERS_REPLICATES, seed: int = 1) -> dict[str, SweepSpec]:
    """The paper's sweeps by name. Those of the Gaussian model are run at more than one niche width."""
    table, selection = preset_spec("ter-braak-table-1"), preset_spec("ter-braak-lasso")
    narrow, broad = NICHE_WIDTHS
    specs = {"table-1": replace(table, grid={**table.grid, "tolerance": NICHE_WIDTHS})}
    for n_species, (n_traits, _) in _MANY_TRAITS.items():
        specs[f"many-traits-{n_species}"] = replace(
            table,
            fixed={"case": "trait_random", "n_species": n_species},
            grid={"n_traits": n_traits, "tolerance": NICHE_WIDTHS},
        )
    for figure, ending in product(("figure-1", "figure-2"), _B_TX):
        specs[figure + ending] = preset_spec(f"ter-braak-{figure}{ending}")
    specs["lasso"] = replace(selection, grid={"tolerance": (narrow, 1.0, broad), **selection.grid})
    specs["lasso-control"] = replace(selection, fixed={**selection.fixed, "case": "both_random"})
    return {name: replace(spec, replicates=replicates, seed=seed) for name, spec in specs.items()}


def _table_1(result: SweepResult) -> Comparison:
    def paper(case: str, test: str) -> str:
        return "> 0.40" if (case, test) == ("trait_random", "PIT-trap") else ""

    rows = (
        (
            {"niche width": width, "case": case.replace("_", " "), "test": test},
            figure_of(result, *_TESTS[test], case=case, tolerance=width),
            paper(case, test),
        )
        for width, case, test in product(NICHE_WIDTHS, result.spec.grid["case"], _TESTS)
    )
    return Comparison.of("Table 1: false-positive rates under Gaussian niches", rows, across="test")


def _many_traits(sweeps: Sweeps) -> Comparison:
    rows = (
        (
            {"niche width": width, "species": n_species, "traits": n_traits, "test": test},
            figure_of(sweeps[f"many-traits-{n_species}"], *_TESTS[test], n_traits=n_traits, tolerance=width),
            paper if test == "PIT-trap" else "",
        )
        for width in NICHE_WIDTHS
        for n_species, (counts, paper) in _MANY_TRAITS.items()
        for n_traits, test in product(counts, _TESTS)
    )
    return Comparison.of("False-positive rates with many random traits", rows, across="test")


def _figure_1(sweeps: Sweeps) -> Comparison:
    rows = (
        ({"b_tx": b_tx, "b_ze": b_ze, "test": test}, figure_of(result, *_TESTS[test], b_ze=b_ze), "")
        for ending, b_tx in _B_TX.items()
        for result in [sweeps[f"figure-1{ending}"]]
        for b_ze, test in product(result.spec.grid["b_ze"], _TESTS)
    )
    return Comparison.of("Figure 1: false-positive rates in the log-linear model", rows, across="test")


def _figure_1_peaks(curves: pd.DataFrame) -> Comparison:
    published = {
        ("0", "PIT-trap"): "about 0.50",
        ("0", "by sites"): "about 0.50",
        ("0", "max"): "about 0.05 or less",
        ("b_ze", "max"): "0.08",
    }
    peaks = curves.loc[curves.groupby(["b_tx", "test"], sort=False)["ours"].idxmax()]
    paper = [published.get(curve, "") for curve in zip(peaks["b_tx"], peaks["test"], strict=True)]
    return Comparison(
        "Figure 1: the highest rate on each curve", peaks.assign(paper=paper).reset_index(drop=True)
    )


def _figure_2(sweeps: Sweeps) -> Comparison:
    rows = (
        (
            {"b_tx": b_tx, "b_ze": b_ze, "b_te": f"b_te = {b_te:g}"},
            figure_of(result, *_TESTS["max"], b_ze=b_ze, b_te=b_te),
            "",
        )
        for ending, b_tx in _B_TX.items()
        for result in [sweeps[f"figure-2{ending}"]]
        for b_ze, b_te in product(result.spec.grid["b_ze"], result.spec.grid["b_te"])
    )
    return Comparison.of("Figure 2: the max test's power", rows, across="b_te")


def _lasso(sweeps: Sweeps) -> Comparison:
    rows = []
    for name, case in (("lasso", "trait random"), ("lasso-control", "control")):
        result = sweeps[name]
        for (settings, simulator), (count, (method, measure, published)) in product(
            result.spec.cells, _LASSO_COUNTS.items()
        ):
            cell = {parameter: settings[parameter] for parameter in result.spec.grid}
            if case == "control":
                published = {30: "< 20"} if count == "any, by sites" else {}
            labels = {"case": case, "niche width": simulator.tolerance, "species": simulator.n_species}
            ours = figure_of(result, method, measure, **cell).times(1000)
            rows.append((labels | {"term": count}, ours, published.get(simulator.n_species, "")))
    return Comparison.of("The lasso: data sets in 1,000 with a false term", rows, across="term")


def _aravo(selection: LassoResult, seed: int) -> Comparison:
    survey = example_survey("aravo")
    corner, poisson, pit_trap = (
        interaction_test(survey, trait=_TRAIT, variable=_VARIABLE, method=method, resamples=999, seed=seed)
        for method in ("fourth_corner", "poisson_lr", "pit_trap")
    )
    found = {
        "Fourth corner, p by sites": (corner.p_sites, 0.002),
        "Fourth corner, p by species": (corner.p_species, 0.361),
        "Fourth corner, max p": (corner.p_value, 0.361),
        "PIT-trap, p": (pit_trap.p_value, 0.001),
        "Poisson LR, p by sites": (poisson.p_sites, 0.001),
        "Poisson LR, p by species": (poisson.p_species, 0.376),
        "Poisson LR, max p": (poisson.p_value, 0.376),
        "Lasso coefficient, by sites": (selection.selected["sites"].item(), 0.066),
        "Lasso coefficient, by species": (selection.selected["species"].item(), 0),
    }
    rows = (({"figure": name}, Figure(ours), paper) for name, (ours, paper) in found.items())
    return Comparison.of("Case study: log Spread × Snow in aravo, 999 resamples", rows)


def reproduce_ter_braak(
    *, replicates: int = PAPERS_REPLICATES, seed: int = 1, out: str | PathLike[str] | None = None
) -> TerBraak:
    """Run the paper's simulations with ``replicates`` data sets a cell, and its case study.

    With ``out``, the sweeps and a CSV file of each table are saved there, and the same call resumes them.
    """
    replicates, seed = REPLICATES.check("replicates", replicates), check_seed(seed)
    folder = claim_folder(out, PAPER, replicates, seed)
    sweeps = run_sweeps(ter_braak_specs(replicates=replicates, seed=seed), folder)
    aravo, curves = example_survey("aravo"), _figure_1(sweeps)
    selection = lasso(aravo, traits=_TRAIT, variables=_VARIABLE, seed=seed)
    result = TerBraak(
        paper=PAPER,
        tables={
            "table-1": _table_1(sweeps["table-1"]),
            "many-traits": _many_traits(sweeps),
            "figure-1": curves,
            "figure-1-peaks": _figure_1_peaks(curves.rows),
            "figure-2": _figure_2(sweeps),
            "lasso": _lasso(sweeps),
            "aravo": _aravo(selection, seed),
        },
        sweeps=sweeps,
        replicates=replicates,
        seed=seed,
        lasso=selection,
        residuals=dunn_smyth_residuals(aravo, _VARIABLE, seed=seed),
    )
    save_tables(result, folder)
    return result
