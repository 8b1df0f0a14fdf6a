"""The report's figures for any result, to show in a notebook or to save."""

from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
from bokeh.plotting import figure

from traitlab.assembly.dispersion import Dispersion
from traitlab.assembly.fit import Adequacy, AssemblyFit
from traitlab.assembly.forest import Forest
from traitlab.data.pool import Community
from traitlab.data.survey import Survey
from traitlab.errors import InputError
from traitlab.interaction.analysis import InteractionResult
from traitlab.interaction.grid import GridResult
from traitlab.interaction.lasso import LassoResult
from traitlab.results import Result
from traitlab.studies.result import SweepResult
from traitlab_dashboard.plots import assembly, interaction
from traitlab_dashboard.plots.bars import Bars
from traitlab_dashboard.plots.chart import Chart
from traitlab_dashboard.plots.confusion import Confusion
from traitlab_dashboard.plots.sweep import sweep_panels
from traitlab_dashboard.report import pool_exhibits, survey_exhibits
from traitlab_dashboard.report.exhibits import Detail, Exhibit
from traitlab_dashboard.report.html import NARROW, WIDE, detail_html


@dataclass(frozen=True, eq=False, repr=False)
class Figures:
    """A result's verdict and figures. A notebook shows it with no extension and no internet."""

    detail: Detail
    width: int = NARROW

    @property
    def figures(self) -> list[figure]:
        """Fresh Bokeh figures, to restyle or to pass to ``bokeh.io.show``."""
        return [exhibit.figure(self.width) for exhibit in self.detail.exhibits]

    def to_html(self) -> str:
        return detail_html(self.detail, self.width)

    def save(self, path: str | Path) -> None:
        Path(path).write_text(self.to_html(), encoding="utf-8")

    def __repr__(self) -> str:
        return f"Figures({', '.join(exhibit.heading for exhibit in self.detail.exhibits)})"

    def _repr_html_(self) -> str:
        rows = self.detail.exhibits[:: 1 if self.width == WIDE else 2]
        height = min(1300, 130 + sum(exhibit.height + 70 for exhibit in rows) + 400 * len(self.detail.tables))
        style = f"width: 100%; height: {height}px; border: 0"
        return f'<iframe title="Traitlab figures" style="{style}" srcdoc="{escape(self.to_html())}"></iframe>'


def _of_test(result: InteractionResult, survey: Any) -> list[Exhibit]:
    pair = result.trait, result.variable
    single = isinstance(survey, Survey) and len(result.traits) == len(result.variables) == 1
    return [
        survey_exhibits.effect_exhibit([result]),
        *(survey_exhibits.profile_exhibits(survey, pair, pair) if single else []),
        survey_exhibits.comparison_exhibit([result]),
        *survey_exhibits.null_exhibits(result),
    ]


def _of_table(table: pd.DataFrame) -> list[Exhibit]:
    if "residual" in table:
        return [survey_exhibits.residual_exhibit(table)]
    if "best_model" in table:
        return [pool_exhibits.communities_exhibit(table, trait) for trait in table["trait"].unique()]
    raise InputError(
        "Of tables, only those of assembly_table and dunn_smyth_residuals can be plotted. For the dispersion "
        "tests, plot the result of traitlab.assembly.dispersion.dispersion_nulls."
    )


def _exhibits(result: Any, data: Any) -> list[Exhibit]:
    match result:
        case GridResult():
            return [survey_exhibits.grid_exhibit(result)]
        case InteractionResult():
            return _of_test(result, data)
        case LassoResult():
            path = Exhibit("Lasso path", Chart, interaction.lasso_path(result))
            return [path, Exhibit("Cross-validation", Chart, interaction.lasso_curves(result))]
        case Community():
            return [pool_exhibits.tree_exhibit(result)]
        case AssemblyFit():
            community = data if isinstance(data, Community) else None
            return [
                pool_exhibits.probability_exhibit(result.method, result.probabilities),
                *([] if community is None else [pool_exhibits.tree_exhibit(community)]),
                *pool_exhibits.fit_exhibits(result, community),
            ]
        case Adequacy():
            return [pool_exhibits.adequacy_exhibit(result)]
        case Dispersion():
            return pool_exhibits.dispersion_exhibits(result)
        case Forest():
            importance = Exhibit("Forest importance", Bars, assembly.importance(result, "accuracy"))
            return [importance, Exhibit("Confusion matrix", Confusion, result.confusion)]
        case SweepResult():
            return [
                Exhibit(": ".join(dict.fromkeys((measure.label, panel.title))), panel.new_plot, panel.data)
                for name, measure in result.measures.items()
                for panel in sweep_panels(result, name)
            ]
        case pd.DataFrame():
            return _of_table(result)
        case Result():
            return []
    raise InputError(f"Give plot a result of Traitlab, not a {type(result).__name__}.")


def figures_of(result: Any, data: Any = None) -> Figures:
    exhibits = [exhibit for exhibit in _exhibits(result, data) if exhibit.data is not None]
    detail = Detail(
        title=type(result).__name__,
        verdict=result.verdict if isinstance(result, Result) else "",
        exhibits=exhibits,
        tables={} if exhibits else {"Result": result.to_frame().reset_index()},
    )
    return Figures(detail, WIDE if isinstance(result, GridResult | pd.DataFrame | SweepResult) else NARROW)
