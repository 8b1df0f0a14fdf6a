"""A sweep's result as panels of curves with bands, or of heat maps, for the page, a file or a notebook."""

import itertools
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from bokeh.plotting import figure

from traitlab.studies.measures import Estimate
from traitlab.studies.result import SweepResult
from traitlab.studies.study import NOT_ANALYSED, TARGET_POWER
from traitlab_dashboard.plots.base import Plot, padded
from traitlab_dashboard.plots.chart import Chart, ChartData, Series
from traitlab_dashboard.plots.colours import BLUE, INK, OLIVE, ORANGE, SERIES, SKY, Look, look
from traitlab_dashboard.plots.sweep_axes import NO_AXIS, Axis, axes_of
from traitlab_dashboard.plots.sweep_map import MapData, SweepMap

MOST_PANELS_A_MEASURE = 24
_HALVES = {"rejection_rate_sites": "sites", "rejection_rate_species": "species"}
_AIMS = {"coverage": 0.95, "tau_coverage": 0.9, "power": TARGET_POWER, "detection_rate": TARGET_POWER}
_MOST_CURVE_PANELS = 4
_LOOKS = {
    "paper_forest": Look(ORANGE, "dotdash", "inverted_triangle"),
    "paper_abc": Look(SKY, "dashed", "hex"),
    "mpd_trait": Look(BLUE, "dashdot", "diamond"),
    "mntd_trait": Look(BLUE, "dotted", "square"),
    "mpd_tree": Look(OLIVE, "dotted", "star"),
    "mntd_tree": Look(OLIVE, "dashed", "triangle"),
}
"""Of the methods that only sweeps have."""


@dataclass(frozen=True)
class Panel:
    """One plot of a sweep. ``marks`` lists the x, y and cell of everything drawn."""

    title: str
    data: ChartData | MapData
    marks: np.ndarray
    caption: str = ""

    def new_plot(self) -> Plot:
        if isinstance(self.data, MapData):
            return SweepMap()
        plot = Chart()
        plot.figure.yaxis.major_label_orientation = "horizontal"
        plot.figure.legend.label_text_color = INK  # Filled before it is shown, it misses the theme.
        return plot

    def cell_at(self, x: float, y: float) -> int | None:
        """The cell that a click was meant for: of the marks nearest in x, the one nearest in y."""
        marks = self.marks[~np.isnan(self.marks[:, 1])]
        order = np.lexsort((np.abs(marks[:, 1] - y), np.abs(marks[:, 0] - x)))
        return int(marks[order[0], 2]) if order.size else None


class _Curve(NamedTuple):
    name: str
    look: Look
    estimate: Estimate
    cells: np.ndarray


def _part(estimate: Estimate, index: tuple[Any, ...]) -> Estimate:
    return Estimate(*(np.atleast_1d(part[index]) for part in estimate))


def _scale(values: Sequence[np.ndarray], is_share: bool) -> tuple[float, float]:
    """Shares get a round top, so that the axis holds still while the curves sharpen."""
    everything = np.concatenate([np.ravel(each) for each in values])
    if not is_share:
        return padded(np.append(everything, 0.0))
    highest = np.nanmax(everything, initial=0.0)
    return 0.0, next((top for top in (0.1, 0.25, 0.5) if highest < 0.9 * top), 1.0)


def _aim(result: SweepResult, measure: str) -> tuple[str, float] | None:
    """The value that a sound method has, where there is one."""
    if measure.startswith("rejection_rate"):
        return f"Level of {result.spec.level:g}", result.spec.level
    if measure in _AIMS:
        return f"Aim of {_AIMS[measure]:.0%}", _AIMS[measure]
    return ("No bias", 0.0) if measure.endswith("bias") else None


def _places(axis: Axis, position: int, count: int) -> np.ndarray:
    """Where one of ``count`` curves lies along the axis. Over named cases they stand side by side."""
    if axis.numbers is not None:
        return axis.numbers
    return np.arange(len(axis.names)) + (0.0 if axis.ordered else 0.6 * ((position + 0.5) / count - 0.5))


def _chart(axis: Axis, curves: Sequence[_Curve], aim: tuple[str, float] | None, **frame: Any) -> ChartData:
    """Lines with bands along numbers; points with bars over named cases."""
    lines, areas, points = [], [], []
    faint = "80" if len(curves) <= 3 else "50"  # The bands' opacity, in hexadecimal.
    for position, (name, style, estimate, _) in enumerate(curves):
        places = _places(axis, position, len(curves))
        known = np.argsort(places)[estimate.replicates[np.argsort(places)] > 0]
        x, value, lower, upper, count = (part[known] for part in (places, *estimate))
        labels = [
            f"{name}: {a:.3g} to {b:.3g}, {n:,.0f} replicates"
            for a, b, n in zip(lower, upper, count, strict=True)
        ]
        points.append(Series("_" * axis.ordered + name, x, value, style, size=9, labels=labels))
        if axis.ordered:
            band = ~np.isnan(lower)
            lines.append(Series(name, x, value, style))
            areas.append(
                Series(
                    f"_{name}, upper limit",
                    x[band],
                    upper[band],
                    Look(style.colour + faint),
                    base=lower[band],
                )
            )
        else:
            bars = np.column_stack((lower, upper, np.full_like(lower, np.nan))).ravel()
            lines.append(Series(f"_{name}, interval", np.repeat(x, 3), bars, Look(style.colour)))
    if aim:
        ends = (
            (-0.6, len(axis.names) - 0.4) if axis.numbers is None else (min(axis.numbers), max(axis.numbers))
        )
        lines.append(Series(aim[0], ends, [aim[1]] * 2, Look(INK, "dotted")))
    names = [textwrap.fill(name, 18) for name in axis.names] if axis.numbers is None else ()
    return ChartData(x_label=axis.label, lines=lines, areas=areas, points=points, x_names=names, **frame)


def _look(method: str, position: int) -> Look:
    """A six-model method has its relative's colour."""
    name = method.removesuffix("_six")
    style = _LOOKS.get(name) or look(name.removeprefix("lasso_"), position)
    return style if name == method else Look(style.colour, "dashdot", "plus")


def _curves_at(
    result: SweepResult, measure: str, by_step: Axis | None, rest: tuple[int, ...]
) -> list[_Curve]:
    """A curve a method, with the halves of a max test if there is room; or one for each step of an axis."""
    spec, estimate = result.spec, result.on_grid(measure)
    cells: Any = np.arange(len(spec.cells)).reshape(spec.shape)
    along = (slice(None), *rest) if spec.axes else ()
    if by_step:
        return [
            _Curve(by_step.steps[step], SERIES[step], _part(estimate, (*index, 0)), cells[index])
            for step in range(len(by_step.names))
            for index in [(slice(None), step, *rest)]
        ]
    curves = []
    for k, name in enumerate(spec.methods):
        index = (*along, k)
        curves.append(_Curve(spec.study.methods[name], _look(name, k), _part(estimate, index), cells[along]))
        if (measure, name) == ("rejection_rate", "poisson_lr") and len(spec.methods) <= 2:
            curves += [
                _Curve(f"Its {half} half", look(half), _part(result.on_grid(rate), index), cells[along])
                for rate, half in _HALVES.items()
            ]
    return [curve for curve in curves if curve.estimate.replicates.any()]


def _title(axes: Sequence[Axis], steps: Sequence[int]) -> str:
    return "; ".join(axis.titles[step] for axis, step in zip(axes, steps, strict=True))


def _combinations(axes: Sequence[Axis]) -> Iterator[tuple[int, ...]]:
    return itertools.product(*(range(len(axis.names)) for axis in axes))


def curve_panels(result: SweepResult, measure: str) -> Iterator[Panel]:
    """Curves along the first axis. Further axes give further panels or, with one method, further curves."""
    first, *others = axes_of(result.spec) or [NO_AXIS]
    one_method = len(result.spec.methods) == 1
    by_step = others.pop(0) if one_method and others and len(others[0].names) <= len(SERIES) else None
    described, aim = result.measures[measure], _aim(result, measure)
    combinations = itertools.islice(_combinations(others), MOST_PANELS_A_MEASURE)
    drawn = {rest: _curves_at(result, measure, by_step, rest) for rest in combinations}
    estimates = [curve.estimate for curves in drawn.values() for curve in curves]
    values = [part for each in estimates for part in (each.value, each.lower, each.upper)]
    low, high = _scale([*values, np.array([aim[1] if aim else 0.0])], described.is_share)
    margin = 0.02 * (high - low)
    caption = f"{'Bands' if first.ordered else 'Bars'} are 95% Monte Carlo intervals."
    if by_step and by_step.ordered:
        caption = f"A curve for each value of {by_step.label}. {caption}"
    for rest, curves in drawn.items():
        chart = _chart(first, curves, aim, y_label=described.label, y_range=(low - margin, high + margin))
        if (
            measure == "tau_estimate"
            and result.spec.axes[:1] == (("tau",),)
            and (x := first.numbers) is not None
        ):
            chart = replace(
                chart, lines=[*chart.lines, Series("The true τ", x, x, Look(INK, "dotted"))], y_range=None
            )
        marks = [
            np.column_stack((_places(first, k, len(curves)), curve.estimate.value, np.ravel(curve.cells)))
            for k, curve in enumerate(curves)
        ]
        title = _title(others, rest) or (result.spec.study.methods[result.spec.methods[0]] if by_step else "")
        yield Panel(title or described.label, chart, np.concatenate([np.empty((0, 3)), *marks]), caption)


def map_panels(result: SweepResult, measure: str) -> Iterator[Panel]:
    """A heat map over the first two axes for each method, and for each step of further axes."""
    spec, estimate, is_share = result.spec, result.on_grid(measure), result.measures[measure].is_share
    across, up, *others = axes_of(spec)
    cells: Any = np.arange(len(spec.cells)).reshape(spec.shape)
    for rest in _combinations(others):
        for k, method in enumerate(spec.methods):
            if not estimate.replicates[..., k].any():
                continue
            data = MapData(
                x_label=across.label,
                y_label=up.label,
                measure=result.measures[measure].label,
                x_names=across.names,
                y_names=up.names,
                estimate=_part(estimate, (..., *rest, k)),
                scale=_scale([estimate.value], is_share),
                is_share=is_share,
            )
            marks = np.column_stack((*np.indices(spec.shape[:2]).reshape(2, -1), cells[(..., *rest)].ravel()))
            yield Panel(
                "; ".join(filter(None, (spec.study.methods[method], _title(others, rest)))), data, marks
            )


def sweep_panels(result: SweepResult, measure: str, style: str = "best") -> Iterator[Panel]:
    """Panels in the ``style`` "curves" or "map"; "best" takes a map where curves would be too many."""
    shape = result.spec.shape
    most = len(SERIES) - 2 if len(result.spec.methods) == 1 else _MOST_CURVE_PANELS
    as_map = len(shape) > 1 and (style == "map" or (style == "best" and shape[1] > most))
    return map_panels(result, measure) if as_map else curve_panels(result, measure)


def sweep_figures(result: SweepResult) -> list[figure]:
    """The figures of every measure, each in at most `MOST_PANELS_A_MEASURE` panels."""
    figures = []
    for name, measure in result.measures.items():
        if name == NOT_ANALYSED.name and not np.nansum(result.on_grid(name).value):
            continue
        for panel in itertools.islice(sweep_panels(result, name), MOST_PANELS_A_MEASURE):
            title = ": ".join(dict.fromkeys((measure.label, panel.title)))
            figures.append(panel.new_plot().show(panel.data).standalone(title))
    return figures
