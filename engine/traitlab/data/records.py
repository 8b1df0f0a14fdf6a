"""The names down a column, where one name may have several rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from traitlab.data import vocabulary
from traitlab.data.matching import Side
from traitlab.data.report import Assumption, ChoiceNeeded, Notes
from traitlab.data.table import Table


@dataclass(frozen=True, eq=False)
class Records:
    """Row ``r`` of the table belongs to ``names[owner[r]]``, or to no name if ``owner[r]`` is -1."""

    table: Table
    column: int | None
    names: list[str]
    owner: np.ndarray
    foreign: frozenset[str] = frozenset()
    """The headers of the columns that belong to another role, where one table plays several."""

    @cached_property
    def first_row(self) -> dict[str, int]:
        owners, rows = np.unique(self.owner, return_index=True)
        return {self.names[owner]: int(row) for owner, row in zip(owners, rows, strict=True) if owner >= 0}

    @property
    def titles(self) -> list[str]:
        """The headers of the other columns."""
        return [title for column in self.others if (title := self.table.header[column])]

    @property
    def others(self) -> list[int]:
        """The columns that describe the names."""
        header = self.table.header
        return [
            column
            for column, title in enumerate(header)
            if column != self.column and title not in self.foreign
        ]

    @property
    def side(self) -> Side:
        return Side(self.table.place, self.names, lambda name: self.table.row_label(self.first_row[name]))

    def places_among(self, names: list[str]) -> np.ndarray:
        """For each row, the place of its name in ``names``, or -1."""
        return np.append(pd.Index(names, dtype=object).get_indexer(self.names), -1)[self.owner]


def _holds_units(table: Table, rows: np.ndarray) -> bool:
    """Whether these rows have fewer numbers than most. ``UNIT`` can also be the code of a species."""
    numbers = table.cells.is_number[table.body].sum(axis=1)
    return bool(numbers[rows].max() < max(np.median(numbers), 1))


def records_in(
    table: Table, column: int | None, notes: Notes, *, with_data: np.ndarray | None = None
) -> Records:
    """The rows by name. ``with_data`` marks those that need one: by default, the rows with a number."""
    if column is None:
        return Records(
            table, None, [str(row + 1) for row in range(len(table.rows))], np.arange(len(table.rows))
        )
    codes = table.body[:, column]
    if with_data is None:
        with_data = table.cells.is_number[table.body].any(axis=1)
    named = np.flatnonzero(codes)
    gaps = np.flatnonzero((codes == 0) & with_data)
    gaps = gaps[gaps > named[0]] if len(named) else gaps[:0]
    fill = notes.choices.fill_down
    if len(gaps) and fill is None and (len(gaps) > 1 or gaps[0] < len(codes) - 1):
        raise ChoiceNeeded(
            f"{table.where(int(gaps[0]), column)} has no name. Does it belong to the name above?",
            Assumption("A blank name repeats the one above", "fill_down", None, (True, False)),
        )
    labels = table.names(column).copy()
    if len(gaps) and fill:
        labels[gaps] = labels[named[np.searchsorted(named, gaps) - 1]]
    if len(gaps):
        text = "belongs to the name above" if fill else "is left out"
        notes.assume(f"A row without a name {text}.", "fill_down", bool(fill), (True, False))
    inverse, texts = pd.factorize(labels)
    texts[
        [not text or (text in vocabulary.UNITS and _holds_units(table, labels == text)) for text in texts]
    ] = None
    owner, names = pd.factorize(texts)
    return Records(table, column, list(names), owner[inverse])
