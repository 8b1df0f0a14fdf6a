"""The figures of a survey's results."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from traitlab.data.survey import Survey
from traitlab.interaction.analysis import InteractionResult
from traitlab.interaction.grid import GridResult, Pair
from traitlab.interaction.methods import METHODS
from traitlab.interaction.profiles import site_means, species_slopes
from traitlab_dashboard.plots import interaction
from traitlab_dashboard.plots.bars import Bars
from traitlab_dashboard.plots.chart import Chart, ChartData, Series
from traitlab_dashboard.plots.choosable import shortened
from traitlab_dashboard.plots.effects import Effects
from traitlab_dashboard.plots.grid_map import GridData, GridMap
from traitlab_dashboard.plots.null_histogram import NullHistogram
from traitlab_dashboard.report.exhibits import Exhibit
from traitlab_dashboard.wording import p_text

MOST_POINTS = 4000
MOST_LEVELS = 9
_MOST_NAMED = 16


def grid_exhibit(grid: GridResult, chosen: Pair | None = None) -> Exhibit:
    data = GridData(grid, chosen)
    caption = "Adjusted p-values. Links: ▲ positive, ▼ negative, ◆ among several classes."
    caption += " A dash is not tested." if grid.untested else ""
    if (len(data.traits), len(data.variables)) != (len(grid.traits), len(grid.variables)):
        caption += (
            f" The {len(data.traits)} of {len(grid.traits):,} traits and {len(data.variables)} of "
            f"{len(grid.variables):,} variables with most evidence."
        )
    height = max(360, 180 + 17 * len(data.traits))
    return Exhibit("Traits × variables", GridMap, data, caption, height=height)


def effect_exhibit(results: Sequence[InteractionResult]) -> Exhibit:
    """The first result's estimate, with those of the others that have an interval on the same scale."""
    main, exhibit = results[0], Exhibit("Effect", Effects)
    scale = METHODS[main.method].estimates
    if math.isnan(main.estimate):
        why = "several traits, variables or classes are tested together, or the link has no finite size"
        return replace(exhibit, message=f"There is no single estimate: {why}.")
    others = [
        other
        for other in results[1:]
        if METHODS[other.method].estimates == scale and np.isfinite(other.interval).all()
    ]
    interval = "95% interval {:.3g} to {:.3g}".format(*main.interval)
    caption = (
        f"{scale} = {main.estimate:.3g} ({interval if np.isfinite(main.interval).all() else 'no interval'}), "
        f"from {main.n_sites:,} sites and {main.n_species:,} species. The dashed line is no link."
    )
    return replace(exhibit, data=[main, *others], caption=caption)


def _thinned(points: Series, every: int) -> Series:
    x, y, size = (np.asarray(part)[::every] for part in (points.x, points.y, points.size))
    name = points.name if points.name.startswith("_") else shortened(points.name, 12)
    return replace(points, name=name, x=x, y=y, size=size, labels=(points.labels or [])[::every])


def _profile_exhibit(heading: str, chart: ChartData, caption: str) -> Exhibit:
    if len(chart.points) > MOST_LEVELS:
        return Exhibit(heading, Chart, message=f"{len(chart.points):,} classes are too many to draw.")
    every = -(-sum(np.size(points.x) for points in chart.points) // MOST_POINTS)
    named = len(chart.x_names) <= _MOST_NAMED
    names = [shortened(name, 16) if named else "" for name in chart.x_names]
    chart = replace(chart, points=[_thinned(points, every) for points in chart.points], x_names=names)
    return Exhibit(
        heading, Chart, chart, caption if every == 1 else f"One dot in {every} is drawn. {caption}"
    )


def profile_exhibits(survey: Survey, pair: Pair, names: Pair) -> list[Exhibit]:
    """The link as sites and as species show it. ``names`` are for the axes."""
    trait, variable = map(shortened, names)
    means, slopes = site_means(survey, *pair), species_slopes(survey, *pair)
    by_site = interaction.site_trend(means, trait, variable)
    by_species = interaction.slopes(slopes, trait, variable)
    if "level" in means:
        levels = means["level"].unique()
        by_site = replace(
            by_site, y_label=f"Share of {shortened(levels[0]) if len(levels) == 1 else 'each class'}"
        )
    if "level" in slopes:
        levels = slopes["level"].unique()
        liked = shortened(levels[0]) if len(levels) == 1 else "each class"
        by_species = replace(by_species, y_label=f"Preference for {liked}")
    return [
        _profile_exhibit("Sites' mean trait", by_site, "Each dot is a site, sized by its abundance."),
        _profile_exhibit("Species' slopes", by_species, "Each dot is a species, sized by its abundance."),
    ]


def comparison_exhibit(results: Sequence[InteractionResult]) -> Exhibit:
    """The first result is the one that counts."""
    caption = (
        f"Unadjusted; the dashed line is 5%. The verdict rests on the {METHODS[results[0].method].label}."
    )
    return Exhibit("Tests side by side", Bars, interaction.p_values(results), caption)


def null_exhibits(result: InteractionResult | str | None) -> list[Exhibit]:
    """From a test that resamples, or the reason why there is none, or None while it runs."""
    exhibits = []
    for by in ("sites", "species"):
        exhibit = Exhibit(
            f"Resampling {by}", NullHistogram, message=result if isinstance(result, str) else ""
        )
        if isinstance(result, InteractionResult):
            null, label = interaction.null_distribution(result, by), METHODS[result.method].label
            if null.null.size:
                observed = result.statistic if math.isnan(null.observed) else null.observed
                p = p_text(getattr(result, f"p_{by}"))
                caption = f"{label}: {p} from {null.null.size:,} resamples of the {by}."
                exhibit = replace(exhibit, data=replace(null, observed=observed), caption=caption)
            else:
                exhibit = replace(exhibit, message=f"The {label} did not resample the {by}.")
        exhibits.append(exhibit)
    return exhibits


def residual_exhibit(residuals: pd.DataFrame | str | None) -> Exhibit:
    """From `dunn_smyth_residuals`, or the reason why there are none, or None while they are computed."""
    if not isinstance(residuals, pd.DataFrame):
        return Exhibit("Residuals", Chart, message=residuals or "")
    chart = interaction.residuals(residuals)
    drawn = np.size(chart.points[0].x)
    sample = f" {drawn:,} of {len(residuals):,} cells are drawn." if drawn < len(residuals) else ""
    return Exhibit(
        "Residuals", Chart, chart, f"A negative binomial suits the counts if the band is even.{sample}"
    )
