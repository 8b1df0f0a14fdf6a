"""What the analyses of a survey and of a pool have in common."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from traitlab.data.spelling import fold
from traitlab_dashboard.report.exhibits import Detail, Exhibit
from traitlab_dashboard.report.inputs import Inputs, Reading

Cell = tuple[str, str]
"""One result among many: a trait and a variable, or a community and a trait."""

MOST_HIGHLIGHTS = 3


@dataclass(frozen=True, eq=False)
class Analysis(ABC):
    """``options`` are the engine's keyword arguments, and the exported script passes the same ones.

    Methods that draw import their plots when called, so a command that only prints never loads Bokeh.
    """

    inputs: Inputs
    reading: Any
    options: Mapping[str, Any]
    table: pd.DataFrame
    """Every result with every digit. The first two columns name its cell."""

    title: ClassVar[str]

    @property
    @abstractmethod
    def verdict(self) -> str: ...

    @property
    @abstractmethod
    def readable(self) -> dict[str, pd.DataFrame]:
        """The main columns of `table` under plain headings, by title, in the same order of rows."""

    @property
    @abstractmethod
    def ranked(self) -> list[Cell]:
        """The cells that have a result, the most telling first."""

    @property
    @abstractmethod
    def settings(self) -> dict[str, str]:
        """The options in plain words."""

    @abstractmethod
    def overview(self, chosen: Cell) -> Exhibit:
        """The plot of all results, as a `Choosable`."""

    @abstractmethod
    def details(self, cell: Cell) -> Iterator[Detail]:
        """Ever fuller accounts of one cell, the first of them at once."""

    @abstractmethod
    def methods(self) -> tuple[str, list[str]]:
        """A paragraph for a paper, and the works that it cites."""

    def overviews(self, chosen: Cell) -> list[Exhibit]:
        return [self.overview(chosen)]

    def detail(self, cell: Cell) -> Detail:
        return deque(self.details(cell), maxlen=1)[0]

    def highlights(self, chosen: Cell | None = None) -> Sequence[Cell]:
        """The cells that a report goes into."""
        return list(dict.fromkeys([*([chosen] if chosen else []), *self.ranked]))[:MOST_HIGHLIGHTS]

    @property
    def cells(self) -> list[Cell]:
        return list(self.table.iloc[:, :2].itertuples(index=False, name=None))

    def on_its_scale(self, column: str, table: str) -> str:
        """``log(Spread)`` for a column that was transformed: the readers leave its name as it is."""
        spellings = fold(column), fold(f"{table}:{column}")
        for made in self.reading.report.assumptions:
            if made.choice == "transform" and fold(made.about) in spellings and made.value != "none":
                return f"{made.value}({column})"
        return column

    @property
    def transformations(self) -> str:
        """A sentence, if anything was transformed."""
        done = [
            f"{made.value}({made.about or 'abundance'})"
            for made in self.reading.report.assumptions
            if made.choice in ("transform", "abundance_transform") and made.value != "none"
        ]
        return f"Transformed before the analysis: {', '.join(done)}." if done else ""


def analyse(inputs: Inputs, reading: Reading, options: Mapping[str, Any]) -> Analysis:
    """Test every pair of a survey, or judge every community of a pool."""
    if inputs.kind == "survey":
        from traitlab_dashboard.report.survey import analyse_survey

        return analyse_survey(inputs, reading, options)
    from traitlab_dashboard.report.pool import analyse_pool

    return analyse_pool(inputs, reading, options)
