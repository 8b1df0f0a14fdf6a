"""The figures of the two reproduced papers."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from bokeh.plotting import figure

from traitlab.assembly.priors import PAPER_TAU, TauPrior
from traitlab.studies.papers.comparison import Comparison
from traitlab.studies.papers.ruffley_specs import RECOVERY_SIZES
from traitlab.studies.result import SweepResult
from traitlab_dashboard.plots import interaction
from traitlab_dashboard.plots.assembly import tau_posteriors
from traitlab_dashboard.plots.chart import Chart, ChartData, Series, upright
from traitlab_dashboard.plots.colours import INK, OLIVE, SERIES, SKY, Look, look
from traitlab_dashboard.plots.community_tree import CommunityTree
from traitlab_dashboard.plots.sweep import curve_panels

if TYPE_CHECKING:
    from traitlab.studies.papers.kipukas import Kipukas
    from traitlab.studies.papers.ruffley import Ruffley
    from traitlab.studies.papers.ter_braak import TerBraak

_CURVE_LOOKS = {
    "forest": look("forest"),
    "abc": look("abc"),
    "likelihood": look("likelihood"),
    "tree": Look(OLIVE, "dashdot"),
    "trait": Look(SKY),
}
"""By a word in the name of a method."""


def _figure(title: str, data: ChartData, height: int = 420) -> figure:
    drawn = Chart(legend_columns=2).show(data).standalone(title, height=height)
    drawn.yaxis.major_label_orientation = "horizontal"
    return drawn


def ter_braak_figures(result: "TerBraak") -> list[figure]:
    curves = {
        "figure-1": "Figure 1: false positives, b_tx = 0",
        "figure-1-both": "Figure 1: false positives, b_tx = b_ze",
        "figure-2": "Figure 2: the max test's power, b_tx = 0",
        "figure-2-both": "Figure 2: the max test's power, b_tx = b_ze",
    }
    charts = {
        title: next(curve_panels(result.sweeps[name], "rejection_rate")).data
        for name, title in curves.items()
    }
    for panel in curve_panels(result.sweeps["lasso"], "any_term"):
        charts[f"The lasso with ten random traits, {panel.title}"] = panel.data
    charts |= {
        "Figure S1: residuals of site + species + species × Snow in aravo": interaction.residuals(
            result.residuals
        ),
        "aravo: the lasso's path for log Spread × Snow": interaction.lasso_path(result.lasso),
        "aravo: cross-validation by sites and by species": interaction.lasso_curves(result.lasso),
    }
    return [_figure(title, data) for title, data in charts.items() if isinstance(data, ChartData)]


def _banded(name: str, x: pd.Series, rows: pd.DataFrame, style: Look) -> tuple[Series, Series]:
    """A line and a band, from three columns: the middle, the lower edge and the upper edge."""
    middle, lower, upper = rows.to_numpy(dtype=float).T
    return Series(name, x, middle, style), Series(f"_{name}, band", x, upper, style, base=lower)


def errors_by_size(table: Comparison) -> ChartData:
    """Our errors as lines with their Monte Carlo intervals, and the published ones as points."""
    lines, areas, points = [], [], []
    for name, rows in table.rows[table.rows["pool"] != "mean"].groupby("method", sort=False):
        style = next(style for word, style in _CURVE_LOOKS.items() if word in str(name).lower())
        line, band = _banded(str(name), rows["pool"], rows[["ours", "lower", "upper"]], style)
        lines.append(line)
        areas.append(band)
        if len(known := rows[rows["paper"] != ""]):
            points.append(Series(f"{name}, published", known["pool"], known["paper"].astype(float), style, 7))
    return ChartData(
        x_label="Species in the pool (the community has half)",
        y_label="Misclassified, %",
        lines=lines,
        areas=areas,
        points=points,
        y_range=(0, 1.05 * table.rows["upper"].max()),
    )


def tau_recovery(sweeps: Iterable[SweepResult], model: str) -> ChartData:
    """The median and quartiles of τ's estimates against its true value, with a curve for each sweep."""
    lines, areas = [], []
    for result, style in zip(sweeps, SERIES, strict=False):
        quartiles = result.quartiles("tau_estimate")
        rows = quartiles[quartiles["model"] == model].sort_values("tau")
        name = "{n_local} of {n_regional} species".format_map(result.spec.fixed)
        line, band = _banded(name, rows["tau"], rows[["median", "lower_quartile", "upper_quartile"]], style)
        lines.append(line)
        areas.append(band)
    truth = Series("The true τ", PAPER_TAU, PAPER_TAU, Look(INK, "dashed"))
    return ChartData(
        x_label="True τ", y_label="Estimates: median and quartiles", lines=[*lines, truth], areas=areas
    )


def _kipuka_figures(kipukas: "Kipukas") -> Iterator[figure]:
    tree = CommunityTree().show(kipukas.communities["ALL"])
    yield tree.standalone("Figure 4: the pool, and the species on the kipukas", height=640)
    for name, posteriors in kipukas.tau.items():
        chart = tau_posteriors(TauPrior(*PAPER_TAU), posteriors)
        top = np.max(chart.y_range or 0)
        median = upright("ABC's median", posteriors["abc"].median, float(top), Look(INK, "dashed"))
        title = f"Figure 4: τ under filtering, {name} ({len(kipukas.communities[name])} species)"
        yield _figure(title, replace(chart, lines=[*chart.lines, median]), height=300)


def ruffley_figures(result: "Ruffley") -> list[figure]:
    curves = {
        "figure-2": "Figure 2: three models",
        "six-models": "Figure S1: six models",
        "own-methods-by-size": "Traitlab's own methods on the same communities",
    }
    figures = [_figure(title, errors_by_size(result.tables[name]), 480) for name, title in curves.items()]
    for traits, model in product(("BM", "OU"), ("filtering", "competition")):
        sweeps = (result.sweeps[f"tau-{size}-{traits}"] for size in RECOVERY_SIZES)
        figures.append(
            _figure(f"Figure 3: the paper's ABC, {model}, {traits} traits", tau_recovery(sweeps, model))
        )
    return [*figures, *(_kipuka_figures(result.kipukas) if result.kipukas else ())]
