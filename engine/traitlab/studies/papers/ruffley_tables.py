"""The tables that the sweeps of Ruffley et al. give, and those of Traitlab's own methods on the same data."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from traitlab.studies.assembly_judges import JUDGES
from traitlab.studies.papers import ruffley_published as published
from traitlab.studies.papers.comparison import Comparison, Figure, figure_of, mean_of
from traitlab.studies.papers.ruffley_specs import DISPERSION_TESTS, RECOVERY_SIZES, pool_sizes
from traitlab.studies.result import SweepResult

Sweeps = Mapping[str, SweepResult]

OWN_METHODS = {
    "likelihood": ("", 1.75),
    "forest": (published.TABLE_1["paper_forest"][-1], 2.2),
    "abc": (published.TABLE_1["paper_abc"][-1], 4.2),
}
"""Traitlab's defaults, each with the error of its counterpart in the paper and the most that it aims at."""
_COLUMNS = {
    **{model: f"misclassification_{model}" for model in published.MODELS},
    "mean": "misclassification",
}
_DISPERSION_CURVES = {
    "Tree dispersion": ("mpd_tree", "mntd_tree"),
    "Trait dispersion": ("mpd_trait", "mntd_trait"),
}


def _by_size(sweeps: Sweeps, method: str, measure: str = "", **cell: Any) -> list[Figure]:
    kind = "dispersion" if method in DISPERSION_TESTS else "classifiers"
    measure = measure or ("misclassification_six" if method in published.SIX_MODELS else "misclassification")
    return [figure_of(sweeps[f"{kind}-{size}"], method, measure, **cell) for size in pool_sizes()]


def _percent(sweeps: Sweeps, method: str, measure: str = "", **cell: Any) -> Figure:
    """A share, averaged over the sizes."""
    return mean_of(_by_size(sweeps, method, measure, **cell)).times(100)


def _of_the_same_data(figures: Sequence[Figure]) -> Figure:
    """A mean whose errors need not average out, so that its limits are the means of theirs."""
    return Figure(*np.mean(figures, axis=0))


def table_1(sweeps: Sweeps) -> Comparison:
    """The authors' script keeps the dispersion tests of OU traits only, so their figures stand by those."""
    cells = [
        *product(DISPERSION_TESTS, ("OU",)),
        ("paper_forest", ""),
        ("paper_abc", ""),
        *product(DISPERSION_TESTS, ("BM",)),
    ]
    rows = (
        (
            {"method": JUDGES[method].label, "traits": traits or "both", "true model": column},
            _percent(sweeps, method, measure, **({"trait_model": traits} if traits else {})),
            "" if traits == "BM" else paper,
        )
        for method, traits in cells
        for (column, measure), paper in zip(_COLUMNS.items(), published.TABLE_1[method], strict=True)
    )
    return Comparison.of("Table 1: % misclassified, mean of the 20 sizes", rows, across="true model")


def _curve(sweeps: Sweeps, method: str) -> list[tuple[dict[str, Any], Figure, object]]:
    theirs = published.ERROR_BY_SIZE.get(method, [""] * len(pool_sizes()))
    return [
        ({"pool": size, "method": JUDGES[method].label}, ours.times(100), paper)
        for size, ours, paper in zip(pool_sizes(), _by_size(sweeps, method), theirs, strict=True)
    ]


def figure_2(sweeps: Sweeps) -> Comparison:
    rows = [*_curve(sweeps, "paper_forest"), *_curve(sweeps, "paper_abc")]
    for name, methods in _DISPERSION_CURVES.items():
        both = zip(*(_by_size(sweeps, method, trait_model="OU") for method in methods), strict=True)
        theirs = published.PHYLOGENETIC_ERROR if "mpd_tree" in methods else {}
        rows += [
            ({"pool": size, "method": name}, _of_the_same_data(pair).times(100), theirs.get(size, ""))
            for size, pair in zip(pool_sizes(), both, strict=True)
        ]
    return Comparison.of("Figure 2: % misclassified, by the size of the pool", rows, across="method")


def six_models(sweeps: Sweeps) -> Comparison:
    rows = []
    for method, paper in published.SIX_MODELS.items():
        rows += _curve(sweeps, method)
        rows.append(({"pool": "mean", "method": JUDGES[method].label}, _percent(sweeps, method), paper))
    return Comparison.of("Six models (assembly × BM or OU): % misclassified", rows, across="method")


def _squared_errors(result: SweepResult, model: str) -> pd.DataFrame:
    """Replicates × methods. A replicate that a sweep uses at several values of τ has its mean over them."""
    rows = result.replicates[result.replicates["true_model"] == model]
    squares = (rows["tau_estimate"] - rows["true_tau"]) ** 2
    return squares.groupby([rows["replicate"], rows["method"]]).mean().unstack()


def _rmse(squares: Sequence[pd.Series]) -> Figure:
    """The root of the mean over independent sweeps, which count equally, of their mean squared errors."""
    means = [(each.mean(), stdtrit(each.count() - 1, 0.975) * each.sem()) for each in squares]
    mean = mean_of(Figure(centre, centre - reach, centre + reach) for centre, reach in means)
    return Figure(*np.sqrt(np.maximum(mean, 0)))


def rmse_reduction(ours: Sequence[pd.Series], theirs: Sequence[pd.Series]) -> Figure:
    """By what percentage one method's RMSE is below another's, from squared errors on the same communities.

    The interval is the delta method's, for the logarithm of the ratio.
    """
    top, bottom = (sum(each.mean() for each in squares) for squares in (ours, theirs))
    variance = sum((one / top - other / bottom).sem() ** 2 for one, other in zip(ours, theirs, strict=True))
    reach = ndtri(0.975) * np.sqrt(variance)
    return Figure(*100 * (1 - np.sqrt(top / bottom * np.exp([0, reach, -reach]))))


def figure_3(sweeps: Sweeps) -> Comparison:
    rows = (
        (
            {"model": model, "traits": traits, "pool": size},
            _rmse([_squared_errors(sweeps[f"tau-{size}-{traits}"], model)["paper_abc"]]),
            paper[size],
        )
        for ((model, traits), paper), size in product(published.TAU_RMSE.items(), RECOVERY_SIZES)
    )
    return Comparison.of("Figure 3: RMSE of τ by the paper's ABC, over its 13 true values", rows)


def own_methods_by_size(sweeps: Sweeps) -> Comparison:
    rows = (row for method in OWN_METHODS for row in _curve(sweeps, method))
    return Comparison.of(
        "Traitlab's own methods: % misclassified, by the size of the pool", rows, across="method"
    )


def own_methods(sweeps: Sweeps) -> Comparison:
    """Calibration error leans high by chance at every size, so averaging does not narrow its interval."""
    rows: list[tuple[dict[str, str], Figure, object]] = []

    def add(figure: str, method: str, ours: Figure, aim: str = "", paper: object = "") -> None:
        rows.append(({"figure": figure, "method": JUDGES[method].label, "aim": aim}, ours, paper))

    for method, (paper, aim) in OWN_METHODS.items():
        add("% misclassified", method, _percent(sweeps, method), f"≤ {aim}", paper)
    for model in ("filtering", "competition"):
        squares = [_squared_errors(sweeps[f"classifiers-{size}"], model) for size in pool_sizes()]
        by_method = {
            method: [each[method] for each in squares] for method in ("likelihood", "abc", "paper_abc")
        }
        for method, errors in by_method.items():
            add(f"RMSE of τ, {model}", method, _rmse(errors))
        for method in ("likelihood", "abc"):
            lower = rmse_reduction(by_method[method], by_method["paper_abc"])
            add(f"% below the paper's ABC, {model}", method, lower, "≥ 20")
    for method in ("likelihood", "abc"):
        add("% of 90% intervals that hold τ", method, _percent(sweeps, method, "tau_coverage"), "87 to 93")
    for method in OWN_METHODS:
        calibration = _of_the_same_data(_by_size(sweeps, method, "calibration_error"))
        add("Calibration error", method, calibration, "≤ 0.03")
    communities = sum(sweeps[f"classifiers-{size}"].total for size in pool_sizes())
    return Comparison.of(f"Traitlab's own methods: mean of the 20 sizes, {communities:,} communities", rows)
