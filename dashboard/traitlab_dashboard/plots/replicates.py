"""What to draw for many simulated surveys: how often each test rejects, and its p-values."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from traitlab.interaction.analysis import LEVEL
from traitlab.interaction.methods import METHODS
from traitlab.studies.result import SweepResult
from traitlab_dashboard.plots.bars import BarData
from traitlab_dashboard.plots.chart import ChartData, Series, steps
from traitlab_dashboard.plots.colours import INK, Look, look
from traitlab_dashboard.wording import percent


class _Test(NamedTuple):
    label: str
    look: Look
    method: str
    half: str

    @property
    def measure(self) -> str:
        return "rejection_rate" if self.half == "overall" else f"rejection_rate_{self.half}"


def _tests(result: SweepResult, *, with_species: bool = True) -> list[_Test]:
    """The sweep's tests, preceded by the halves of the first, where that is a max test."""
    first = result.spec.methods[0]
    halves = ("sites", "species") if with_species else ("sites",)
    is_max = len(_where(result.summary, method=first, measure="rejection_rate_species")) > 0
    return [
        *(_Test(f"{half.capitalize()} test", look(half), first, half) for half in halves if is_max),
        *(_Test(METHODS[name].label, look(name), name, "overall") for name in result.spec.methods),
    ]


def _rows(result: SweepResult, test: _Test) -> pd.DataFrame:
    return _where(result.summary, method=test.method, measure=test.measure)


def _where(table: pd.DataFrame, **wanted: str) -> pd.DataFrame:
    return table[np.all([table[column].to_numpy() == value for column, value in wanted.items()], axis=0)]


def rate(result: SweepResult, method: str, half: str = "overall") -> float:
    """How often a test, or its "sites" or "species" half, rejected in a sweep of one cell."""
    return float(_rows(result, _Test("", Look(""), method, half))["value"].mean())


def rejection_rates(result: SweepResult) -> BarData:
    rows = [
        {"name": test.label, "value": 100 * row.value, "lower": 100 * row.lower, "upper": 100 * row.upper}
        | {"text": percent(row.value), "colour": test.look.colour}
        for test in _tests(result)
        for row in _rows(result, test).itertuples()
    ]
    return BarData(
        rows=pd.DataFrame(rows), axis_label="Surveys with p ≤ 0.05 (%)", largest=100, reference=100 * LEVEL
    )


def p_value_histograms(result: SweepResult) -> ChartData:
    counts, lines = result.p_value_counts, []
    for test in _tests(result):
        own = _where(counts, method=test.method, test=test.half)
        if own["count"].sum():
            lines.append(
                steps(
                    test.label, np.append(0, own["bin"]), 100 * own["count"] / own["count"].sum(), test.look
                )
            )
    top = max([20, *(1.05 * np.max(line.y) for line in lines)])
    return ChartData(
        x_label="p-value", y_label="Surveys (%)", lines=lines, x_range=(-0.01, 1.01), y_range=(0, top)
    )


def rate_curves(result: SweepResult, x_label: str) -> ChartData:
    """Rejection rates along the sweep's one axis, with their Monte Carlo bands."""
    axis, lines, areas = next(iter(result.spec.grid)), [], []
    for test in _tests(result, with_species=False):
        rows = _rows(result, test)
        lines.append(Series(test.label, rows[axis], 100 * rows["value"], test.look))
        areas.append(
            Series(
                f"_{test.label}, upper limit",
                rows[axis],
                100 * rows["upper"],
                test.look,
                base=100 * rows["lower"],
            )
        )
    ends = result.spec.grid[axis][0], result.spec.grid[axis][-1]
    level = Series("_5% level", ends, [100 * LEVEL] * 2, Look(INK, "dashed"))
    top = max([12, *(1.05 * np.nanmax(np.asarray(area.y), initial=0) for area in areas)])
    return ChartData(
        x_label=x_label,
        y_label="Surveys with p ≤ 0.05 (%)",
        lines=[*lines, level],
        areas=areas,
        y_range=(0, top),
    )
