"""The analysis of a survey: every pair of trait and variable, and then any one pair in depth."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from traitlab.errors import InputError
from traitlab.interaction.analysis import LEVEL, InteractionResult, interaction_test
from traitlab.interaction.grid import GridResult, interaction_grid
from traitlab.interaction.methods import METHODS
from traitlab.interaction.residuals import dunn_smyth_residuals
from traitlab.parallel import checkpoint
from traitlab.version import __version__
from traitlab_dashboard.report.analysis import Analysis, Cell
from traitlab_dashboard.report.exhibits import Detail, Exhibit
from traitlab_dashboard.report.inputs import Inputs
from traitlab_dashboard.report.references import cited_in
from traitlab_dashboard.wording import p_text

SHUFFLING = "poisson_lr"
"""The test whose null distributions are shown when the chosen one has none."""
MOST_CELLS_FOR_FITS = 250_000
"""In a larger table, the tests that fit a negative binomial are run only if chosen."""
_TOO_LARGE = f"the table has more than {MOST_CELLS_FOR_FITS:,} cells"


@dataclass(frozen=True, eq=False)
class SurveyAnalysis(Analysis):
    grid: GridResult

    title = "Traits and environment"

    @property
    def verdict(self) -> str:
        if len(self.cells) == 1:
            return self.grid.results[self.cells[0]].verdict
        return self.grid.verdict

    @property
    def readable(self) -> dict[str, pd.DataFrame]:
        headings = {
            "trait": "Trait",
            "variable": "Variable",
            "estimate": METHODS[self.grid.method].estimates,
            "lower": "2.5%",
            "upper": "97.5%",
            "p_value": "p",
            "p_adjusted": "Adjusted p",
        }
        shown = self.table[list(headings)].rename(columns=headings)
        shown["Finding"] = [self._finding(cell) for cell in self.cells]
        return {"Every pair": shown}

    def _finding(self, cell: Cell) -> str:
        if cell in self.grid.untested:
            return "not tested"
        used = self.grid.results[cell].method
        finding = "link" if self.grid.p_adjusted[cell] <= LEVEL else "no evidence"
        return finding if used == self.grid.method else f"{finding} ({METHODS[used].label})"

    @property
    def ranked(self) -> list[Cell]:
        """Links that have an estimate to show come first; otherwise, the smallest p-value."""

        def place(cell: Cell) -> tuple[bool, float]:
            result = self.grid.results[cell]
            return self.grid.p_adjusted[cell] > LEVEL or math.isnan(result.estimate), result.p_value

        return sorted(self.grid.results, key=place)

    @property
    def settings(self) -> dict[str, str]:
        resamples = self.grid.resamples
        return {
            "Test": METHODS[self.grid.method].label,
            "Blocks": self.grid.blocks or "none",
            "Resamples": f"{resamples:,}" if resamples else "999, and more where p ≤ 0.01",
            "Seed": str(self.grid.seed),
        }

    def overview(self, chosen: Cell) -> Exhibit:
        from traitlab_dashboard.report.survey_exhibits import grid_exhibit

        return grid_exhibit(self.grid, chosen)

    def test_arguments(self, cell: Cell, method: str) -> dict[str, Any]:
        """The call of `interaction_test` for one pair. For the chosen test, it repeats the grid's answer."""
        resamples = self.grid.resamples or 999
        if method == self.grid.method:
            resamples = self.grid.results[cell].resamples
        shared = {"resamples": resamples, "blocks": self.grid.blocks, "seed": self.grid.seed}
        return {"trait": cell[0], "variable": cell[1], "method": method, **shared}

    @property
    def is_large(self) -> bool:
        return self.reading.survey.abundance.size > MOST_CELLS_FOR_FITS

    @property
    def compared(self) -> list[str]:
        """The tests to set side by side: the chosen one, the one that shuffles, then the quick ones."""
        others = sorted(METHODS, key=lambda name: METHODS[name].needs_counts)
        affordable = [name for name in others if not (self.is_large and METHODS[name].needs_counts)]
        return list(dict.fromkeys([self.grid.method, SHUFFLING, *affordable]))

    def details(self, cell: Cell) -> Iterator[Detail]:
        from traitlab_dashboard.report import survey_exhibits as draw

        survey, title = self.reading.survey, " × ".join(cell)
        if cell in self.grid.untested:
            yield Detail(title=title, verdict=f"This pair could not be tested. {self.grid.untested[cell]}")
            return
        main = self.grid.results[cell]
        names = self.on_its_scale(cell[0], "traits"), self.on_its_scale(cell[1], "environment")
        profiles = draw.profile_exhibits(survey, cell, names)
        tests: dict[str, InteractionResult | str] = {}
        residuals: pd.DataFrame | str | None = f"Left out because {_TOO_LARGE}." if self.is_large else None
        skipped = {name: f"Not run because {_TOO_LARGE}." for name in METHODS if name not in self.compared}

        def so_far() -> Detail:
            results = [main, *_answered(tests, but=main.method)]
            finished = len(tests) == len(self.compared)
            return Detail(
                title=title,
                verdict=self._pair_verdict(cell),
                notes=[*main.notes, *filter(None, [self.transformations])],
                exhibits=[
                    draw.effect_exhibit(results),
                    *profiles,
                    draw.comparison_exhibit(results),
                    *draw.null_exhibits(_with_nulls(tests, self.grid.method)),
                    draw.residual_exhibit(residuals),
                ],
                tables={"Tests side by side": _side_by_side(tests | skipped)} if finished else {},
            )

        for method in self.compared:
            yield so_far()
            tests[method] = _or_refusal(interaction_test, survey, **self.test_arguments(cell, method))
        if residuals is None:
            yield so_far()
            residuals = _or_refusal(dunn_smyth_residuals, survey, cell[1], seed=self.grid.seed)
        yield so_far()

    def _pair_verdict(self, cell: Cell) -> str:
        """The adjusted p-value has the last word, since the pair was picked from many."""
        result, adjusted, count = self.grid.results[cell], self.grid.p_adjusted[cell], len(self.grid.results)
        if count == 1 or result.p_value > LEVEL:
            return result.verdict
        if adjusted <= LEVEL:
            return (
                f"{result.verdict} It holds after allowing for {count:,} pairs (adjusted {p_text(adjusted)})."
            )
        return (
            f"Among {count:,} pairs, the link between {cell[0]} and {cell[1]} could be chance "
            f"(adjusted {p_text(adjusted)}), although alone it would be significant "
            f"({METHODS[result.method].label}, {p_text(result.p_value)})."
        )

    def methods(self) -> tuple[str, list[str]]:
        grid, (sites, species) = self.grid, self.reading.survey.abundance.shape
        method, results = METHODS[grid.method], grid.results.values()
        sentences = [
            f"We tested for trait–environment interaction in a survey of {sites:,} sites and {species:,} "
            f"species with Traitlab {__version__}. The interaction is the coefficient b_te of the product of "
            "a standardised trait and variable in a log-linear model with main effects of sites and species "
            "(ter Braak, Peres-Neto & Dray 2017).",
            self.transformations,
            f"The test was the {method.label} ({_cited(method.citation)}).",
        ]
        for name in sorted({result.method for result in results} - {grid.method}):
            count, other = sum(result.method == name for result in results), METHODS[name]
            sentences.append(
                f"Where the data were too few for it ({count} of the pairs), the {other.label} "
                f"({_cited(other.citation)}) answered instead."
            )
        if drawn := sorted({result.resamples for result in results if result.smallest_p > 0}):
            sentences.append(
                f"Resampling tests drew at most {drawn[-1]:,} resamples a pair, with seed {grid.seed}."
            )
        if grid.blocks:
            sentences.append(f"Sites with the same {grid.blocks} were treated as one block.")
        if len(results) > 1:
            sentences.append(
                f"P-values were adjusted over the {len(results):,} pairs of trait and variable to control "
                f"the false discovery rate at {LEVEL:.0%} (Benjamini & Hochberg 1995)."
            )
        sentences.append("A site or species that lacked a value was left out of the pairs that need it.")
        paragraph = " ".join(filter(None, sentences))
        return paragraph, cited_in(paragraph)


def _cited(citation: str) -> str:
    return citation.replace("(", "").replace(")", "")


def _or_refusal(function: Any, *arguments: Any, **options: Any) -> Any:
    checkpoint()
    try:
        return function(*arguments, **options)
    except InputError as refusal:
        return str(refusal)


def _answered(tests: Mapping[str, InteractionResult | str], but: str) -> list[InteractionResult]:
    """The tests that gave an answer of their own."""
    return [
        result
        for name, result in tests.items()
        if not isinstance(result, str) and result.method == name != but
    ]


def _with_nulls(tests: Mapping[str, InteractionResult | str], chosen: str) -> InteractionResult | str | None:
    own = tests.get(chosen)
    if isinstance(own, InteractionResult) and own.null_sites.size and own.null_species.size:
        return own
    return tests.get(SHUFFLING)


def _side_by_side(tests: Mapping[str, InteractionResult | str]) -> pd.DataFrame:
    rows = []
    for name, result in tests.items():
        row: dict[str, Any] = {"Test": METHODS[name].label}
        if isinstance(result, str):
            row["Note"] = result
        else:
            row |= {"Estimate of": METHODS[result.method].estimates, "Estimate": result.estimate}
            row |= dict(zip(("2.5%", "97.5%"), result.interval, strict=True))
            row |= {"p": result.p_value, "p, sites": result.p_sites, "p, species": result.p_species}
            row["Note"] = " ".join(result.notes)
        rows.append(row)
    return pd.DataFrame(rows)


def analyse_survey(inputs: Inputs, reading: Any, options: Mapping[str, Any]) -> SurveyAnalysis:
    grid = interaction_grid(reading.survey, **options)
    if not grid.results:
        raise InputError(grid.verdict)
    return SurveyAnalysis(inputs, reading, options, grid.to_frame(), grid)
