"""What to draw for the results of trait × environment tests."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from traitlab.data.survey import Survey
from traitlab.interaction.analysis import LEVEL, InteractionResult
from traitlab.interaction.methods import METHODS
from traitlab_dashboard.plots.abundance_table import TableData
from traitlab_dashboard.plots.bars import BarData
from traitlab_dashboard.plots.base import padded
from traitlab_dashboard.plots.chart import ChartData, Series, upright
from traitlab_dashboard.plots.colours import BLUE, INK, PALE, SERIES, Look, look
from traitlab_dashboard.plots.null_histogram import NullData
from traitlab_dashboard.wording import p_text

if TYPE_CHECKING:
    from traitlab.interaction.lasso import LassoResult

_MOST_POINTS = 4000
_STATISTICS = {
    "poisson_lr": "Likelihood ratio",
    "pit_trap": "Likelihood ratio",
    "fourth_corner": "Fourth-corner statistic",
}


def _spelt_out(kind: str, name: str) -> str:
    """A lone letter, as in a simulated survey, says nothing by itself."""
    return f"{kind} {name}" if len(name) == 1 else name


def ordered_table(survey: Survey, trait: str, variable: str) -> TableData:
    sites = survey.environment[variable].dropna().sort_values(kind="stable").index
    species = survey.traits[trait].dropna().sort_values(kind="stable").index
    return TableData(
        abundance=survey.abundance.loc[sites, species],
        site_order=_spelt_out("variable", variable),
        species_order=_spelt_out("trait", trait),
    )


def _trend(x: pd.Series, y: pd.Series, weight: pd.Series, style: Look) -> list[Series]:
    """The weighted line through the points or, along a factor, their mean at each level."""
    if isinstance(x.dtype, pd.CategoricalDtype):
        place = x.cat.codes.to_numpy()
        means = (y * weight).groupby(place).sum() / weight.groupby(place).sum()
        return [Series("_mean", [at - 0.35, at + 0.35], [mean, mean], style) for at, mean in means.items()]
    line = np.polynomial.Polynomial.fit(x, y, 1, w=np.sqrt(weight))
    return [Series("_trend", line.domain, line(line.domain), style)]


def _profile(frame: pd.DataFrame, x: str, y: str, *, x_label: str, y_label: str, by: str) -> ChartData:
    """Species or sites as points, sized by abundance, with a set for each level of a factor."""
    levels = list(frame[x].cat.categories) if isinstance(frame[x].dtype, pd.CategoricalDtype) else []
    groups = list(frame.groupby("level", sort=False)) if "level" in frame else [(f"_{by}", frame)]
    points, lines = [], []
    for position, (name, part) in enumerate(groups):
        style = SERIES[position % len(SERIES)] if len(groups) > 1 else Look(look(by).colour)
        across = part[x].cat.codes + np.linspace(-0.2, 0.2, len(part)) if levels else part[x]
        size = 4 + 8 * np.sqrt(part["weight"] / part["weight"].max())
        points.append(Series(str(name), across, part[y], style, size, list(part.index)))
        lines += _trend(part[x], part[y], part["weight"], style if len(groups) > 1 else Look(INK))
    return ChartData(
        x_label=x_label, y_label=y_label, points=points, lines=lines, x_names=list(map(str, levels))
    )


def slopes(frame: pd.DataFrame, trait: str, variable: str) -> ChartData:
    """From `species_slopes`."""
    y_label = f"Slope along {_spelt_out('variable', variable)}"
    return _profile(frame, "trait", "slope", x_label=f"Trait {trait}", y_label=y_label, by="species")


def site_trend(frame: pd.DataFrame, trait: str, variable: str) -> ChartData:
    """From `site_means`."""
    y_label = f"Mean {_spelt_out('trait', trait)}"
    return _profile(
        frame, "variable", "mean_trait", x_label=f"Variable {variable}", y_label=y_label, by="sites"
    )


def null_distribution(result: InteractionResult, by: str) -> NullData:
    """``by`` is "sites" or "species"."""
    return NullData(
        null=getattr(result, f"null_{by}"),
        observed=getattr(result, f"statistic_{by}"),
        statistic=_STATISTICS.get(result.method, "Test statistic"),
        colour=look(by).colour,
    )


def p_values(results: Sequence[InteractionResult]) -> BarData:
    """Tests side by side, with the two halves of the Poisson max test. Longer bars are stronger evidence."""
    found = []
    for result in results:
        if result.method == "poisson_lr":
            found += [
                ("sites", "Shuffling sites", result.p_sites),
                ("species", "Shuffling species", result.p_species),
            ]
        found.append((result.method, METHODS[result.method].label, result.p_value))
    rows = [
        {
            "name": label,
            "value": -np.log10(max(p, 1e-4)),
            "p_value": p,
            "text": p_text(p),
            "colour": look(name).colour,
        }
        for name, label, p in found
    ]
    return BarData(
        rows=pd.DataFrame(rows),
        axis_label="Evidence, −log₁₀ p",
        largest=4,
        reference=-np.log10(LEVEL),
        margin=0.55,
    )


def residuals(frame: pd.DataFrame) -> ChartData:
    """From `dunn_smyth_residuals`. A large table is thinned evenly along the fitted values."""
    frame = frame[frame["fitted"] > 1e-6].sort_values("fitted")
    frame = frame.iloc[:: max(1, -(-len(frame) // _MOST_POINTS))]
    fitted = np.log10(frame["fitted"].to_numpy())
    labels = [f"{species} at {site}" for species, site in zip(frame["species"], frame["site"], strict=True)]
    return ChartData(
        x_label="Fitted count (log₁₀)",
        y_label="Dunn–Smyth residual",
        points=[Series("_residual", fitted, frame["residual"], Look(BLUE), 3, labels)],
        lines=[Series("_zero", padded(fitted), [0, 0], Look(INK, "dashed"))],
    )


def _chosen_penalties(result: "LassoResult", span: tuple[float, float], name: str) -> list[Series]:
    return [
        upright(name.format(by), np.log10(penalty), span[1], Look(look(by).colour, dash), span[0])
        for (by, penalty), dash in zip(result.chosen_penalty.items(), ("dashed", "dotted"), strict=False)
    ]


def lasso_path(result: "LassoResult") -> ChartData:
    x, span = np.log10(result.path.index.to_numpy()), padded(np.append(result.path.to_numpy(), 0))
    kept = result.selected["sites"].ne(0) | result.selected["species"].ne(0)
    lines = [
        Series(f"_{term}", x, path, SERIES[0] if kept.get(term, False) else Look(PALE))
        for term, path in result.path.items()
    ]
    return ChartData(
        x_label="Penalty (log₁₀)",
        y_label="Trait × variable coefficient",
        y_range=span,
        lines=[*lines, *_chosen_penalties(result, span, "Chosen by {}")],
    )


def lasso_curves(result: "LassoResult") -> ChartData:
    """Each curve is drawn as its loss against its own best, since the two hold out different cells."""
    lines, areas = [], []
    for by, curve in result.curves.groupby("by", sort=False):
        x, score = np.log10(curve["penalty"]), 100 * (curve["score"] / curve["score"].max() - 1)
        error = 100 * curve["se"] / abs(curve["score"].max())
        lines.append(
            Series(
                f"Holding out {by}",
                x,
                score,
                Look(look(str(by)).colour, "solid" if by == "sites" else "dashed"),
            )
        )
        areas.append(Series(f"_{by} standard error", x, score + error, look(str(by)), base=score - error))
    span: Any = padded(np.concatenate([np.append(area.y, area.base) for area in areas]))
    return ChartData(
        x_label="Penalty (log₁₀)",
        y_label="Prediction loss, % above best",
        y_range=span,
        lines=[*lines, *_chosen_penalties(result, span, "_chosen by {}")],
        areas=areas,
    )
