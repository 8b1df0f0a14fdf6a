"""Our figures beside a paper's."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from traitlab.results import Result
from traitlab.studies.result import SweepResult


class Figure(NamedTuple):
    """A number of ours, with its 95% Monte Carlo interval if it has one."""

    ours: float
    lower: float = np.nan
    upper: float = np.nan

    def times(self, factor: float) -> Self:
        return type(self)(*(factor * part for part in self))


def figure_of(result: SweepResult, method: str, measure: str, **cell: Any) -> Figure:
    """A measure in the cell with these values of the grid; NaN if no replicate could be analysed."""
    summary = result.summary
    wanted = {"method": method, "measure": measure, **cell}
    rows = np.flatnonzero(np.all([summary[name].to_numpy() == value for name, value in wanted.items()], 0))
    if not rows.size:
        return Figure(np.nan)
    return Figure(*(summary[name].iloc[rows.item()] for name in ("value", "lower", "upper")))


def mean_of(figures: Iterable[Figure]) -> Figure:
    """The mean of independent figures. Their distances to each limit add in squares (Newcombe's method)."""
    ours, lower, upper = np.array(list(figures)).T
    below, above = (float(np.linalg.norm(limit - ours)) / ours.size for limit in (lower, upper))
    return Figure(ours.mean(), ours.mean() - below, ours.mean() + above)


def _in_figures(value: float) -> str:
    """Three significant digits, never with an exponent."""
    return "" if np.isnan(value) else np.format_float_positional(value, 3, fractional=False, trim="-")


@dataclass(frozen=True, eq=False)
class Comparison:
    """One table. Its ``rows`` have some labels, then a `Figure`, then what the paper says, as text."""

    title: str
    rows: pd.DataFrame
    across: str = ""
    """The label whose values head the columns when the table is shown."""

    @classmethod
    def of(
        cls, title: str, rows: Iterable[tuple[Mapping[str, Any], Figure, object]], *, across: str = ""
    ) -> Self:
        records = [{**labels, **ours._asdict(), "paper": str(paper)} for labels, ours, paper in rows]
        return cls(title, pd.DataFrame(records), across)

    @property
    def labels(self) -> list[str]:
        return list(self.rows.columns[: -len(Figure._fields) - 1])

    def shown(self) -> pd.DataFrame:
        """The table as text. One laid out ``across`` has "ours [paper]" in each cell, and no intervals."""
        rows = self.rows
        ours, lower, upper = (rows[name].map(_in_figures) for name in Figure._fields)
        if not self.across:
            interval = (lower + " to " + upper).where(lower != "", "")
            table = rows[self.labels].assign(ours=ours, interval=interval, paper=rows["paper"])
            return table.loc[:, (table != "").any()]
        cells = ours + rows["paper"].map(lambda text: text and f" [{text}]")
        down = [label for label in self.labels if label != self.across]
        wide = rows.assign(cell=cells).pivot_table("cell", down, self.across, "first", sort=False)
        return wide.fillna("").rename_axis(columns=None).reset_index()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Reproduction(Result):
    """A paper's studies run again: its ``tables`` and the ``sweeps`` behind them, each by its file name."""

    paper: str
    tables: Mapping[str, Comparison]
    sweeps: Mapping[str, SweepResult]
    replicates: int
    seed: int
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> str:
        total = sum(result.total for result in self.sweeps.values())
        return " ".join([f"{self.paper}, run again on {total:,} simulated data sets.", *self.notes])

    def to_frame(self) -> pd.DataFrame:
        """Every table's rows, with their labels joined in the column ``row``."""
        parts = []
        for name, table in self.tables.items():
            labels = table.rows[table.labels].to_dict("records")
            joined = ["; ".join(f"{key} = {value}" for key, value in row.items()) for row in labels]
            parts.append(
                pd.DataFrame({"table": name, "row": joined}).join(table.rows.drop(columns=table.labels))
            )
        return pd.concat(parts, ignore_index=True)

    def __repr__(self) -> str:
        tables = (f"{each.title}\n{each.shown().to_string(index=False)}" for each in self.tables.values())
        return "\n\n".join([self.verdict, *tables])

    def _repr_html_(self) -> str:
        tables = (
            f"<h4>{escape(each.title)}</h4>{each.shown().to_html(index=False)}"
            for each in self.tables.values()
        )
        return f"<p>{escape(self.verdict)}</p>{''.join(tables)}"
