"""A header and the rows below it, found among titles, notes and empty lines."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from traitlab.data import vocabulary
from traitlab.data.cells import Cells
from traitlab.data.choices import DELIMITERS, Choices
from traitlab.data.report import Assumption, ChoiceNeeded, Notes
from traitlab.data.spelling import fold
from traitlab.data.split_names import full_names
from traitlab.errors import InputError, listing

_SEARCHED = 100


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """``rows`` and ``columns`` give the place in ``cells`` of each row and column of ``body``."""

    role: str
    cells: Cells
    head: np.ndarray
    body: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    header_row: int
    """Counting from 1; 0 for none."""
    short_header: bool | None = False
    """None while it is in doubt."""
    turned: bool = False
    """Whether the rows of ``body`` are columns in the file."""
    joins_names: bool = True
    """False takes each column for a whole name, as ``perch`` is beside the genus ``Perca``."""

    @cached_property
    def header(self) -> list[str]:
        return self.cells.texts[self.head].tolist()

    @property
    def place(self) -> str:
        return self.cells.place

    def texts(self, column: int) -> np.ndarray:
        return self.cells.texts[self.body[:, column]]

    @cached_property
    def full_names(self) -> dict[int, np.ndarray]:
        return full_names(self.header, self.texts) if self.joins_names and not self.turned else {}

    def names(self, column: int) -> np.ndarray:
        """The column as names: an epithet with its genus, and a plot with its site where it needs it."""
        return self.full_names[column] if column in self.full_names else self.texts(column)

    def varies_within(self, groups: np.ndarray, column: int) -> bool:
        """Whether two rows of one group differ in this column. The group -1 holds no rows."""
        groups, codes = groups[groups >= 0], self.body[groups >= 0, column]
        last = np.zeros(groups.max(initial=0) + 1, dtype=codes.dtype)
        last[groups] = codes
        return bool((last[groups] != codes).any())

    def row_label(self, row: int) -> str:
        return f"{'column' if self.turned else 'row'} {self.rows[row] + 1}"

    def column_label(self, column: int) -> str:
        return f"{'row' if self.turned else 'column'} {self.columns[column] + 1}"

    def column_name(self, column: int) -> str:
        return self.header[column] or self.column_label(column)

    def where(self, row: int | None, column: int) -> str:
        """A cell, or a whole column, as a message names it."""
        parts = [] if row is None else [self.row_label(row)]
        named = self.column_label(column) + (f" ({self.header[column]!r})" if self.header[column] else "")
        parts.insert(0 if self.turned else 1, named)
        return ", ".join([self.place, *parts])

    def reference(self, column: int | None) -> str | int:
        """How a choice names this column: by its header if that is enough, or else by its number."""
        if column is None:
            return 0
        name = self.header[column]
        return name if name and self.header.count(name) == 1 else int(self.columns[column]) + 1

    def find(self, reference: str | int) -> int | None:
        """The column that a choice names; None for 0."""
        for column, name in enumerate(self.header):
            if isinstance(reference, str) and fold(name) == fold(reference):
                return column
        if str(reference) == "0":
            return None
        for column, number in enumerate(self.columns + 1):
            if str(number) == str(reference):
                return column
        raise InputError(f"{self.place} has no column {reference!r}. It has {listing(self.header, most=8)}.")

    def turn(self, names: int | None) -> "Table":
        """The transposed table, headed by the column ``names``. The old header becomes column 0."""
        others = [column for column in range(len(self.columns)) if column != names]
        return replace(
            self,
            head=np.append(0, np.zeros_like(self.rows) if names is None else self.body[:, names]),
            body=np.column_stack([self.head[others], self.body.T[others]]),
            rows=self.columns[others],
            columns=np.append(self.header_row - 1, self.rows),
            turned=True,
        )

    def without_header(self) -> "Table":
        """The table whose first row turned out to hold data."""
        return _table(self.cells, self.role, np.append(self.header_row - 1, self.rows), None, False)

    def record(self, notes: Notes, sheets: Iterable[str]) -> None:
        """Report how this table was found, once it is chosen."""
        role, cells, number = self.role, self.cells, self.header_row
        if self.short_header is None:
            raise ChoiceNeeded(
                f"{self.place}, row {number}: the last column has no header. Either it has lost its name, or "
                "every name stands one column too far left, as R writes them.",
                Assumption("Move the header one column right", "short_header", None, (True, False), role),
            )
        self._refuse_second_table(chosen=role in notes.choices.header_row)
        notes.previews[role] = cells.preview()
        if cells.sheet is not None:
            notes.assume(f"The {role} table is {self.place}.", "sheet", cells.sheet, sheets, role)
        else:
            text = f"{self.place}: cells are separated by {cells.delimiter}s."
            notes.assume(text, "delimiter", cells.delimiter, DELIMITERS, role)
        text = f"the header is row {number}" if number else "there is no header"
        rows = range(min(len(cells.codes), max(number, 10)) + 1)
        notes.assume(f"{self.place}: {text}.", "header_row", number, rows, role)
        if self.short_header:
            text = f"{self.place}: the header is one field short, as R writes it."
            notes.assume(text, "short_header", True, (True, False), role)

    def _refuse_second_table(self, chosen: bool) -> None:
        """Rows under another header would be lost, or read in the wrong columns."""
        if not self.header_row or self.role == "key":
            return
        header = self.header_row - 1
        for row in _other_headers(self.cells, header, int(self.columns[0])):
            if row > header or not chosen:
                upper, lower = sorted((row + 1, header + 1))
                raise ChoiceNeeded(
                    f"{self.place} holds two tables with different headers, in row {upper} and row {lower}. "
                    "Join them under one header, or put each in a file or sheet of its own.",
                    Assumption("Read only the lower table", "header_row", None, (lower,), self.role),
                )

    def check_lengths(self, rows: np.ndarray, columns: np.ndarray, notes: Notes) -> None:
        """Refuse a line of a text file, among those in use, whose cells may have slipped sideways."""
        if self.cells.delimiter is None:
            return
        codes, fields = self.cells.codes, self.cells.fields
        lines = self.columns[columns] if self.turned else self.rows[rows]
        if not len(lines):
            return
        width = int(fields[self.header_row - 1] + self.short_header if self.header_row else fields[lines[0]])
        if self.header_row:  # Separators after the last name promise no further cells.
            least = int(np.flatnonzero(codes[self.header_row - 1])[-1]) + 1 + bool(self.short_header)
        else:
            least = width

        def uneven(line: int) -> str:
            return (
                f"{self.place}, row {line + 1} has {fields[line]} cells, but the table has {least} columns."
            )

        long = lines[codes[lines, width:].any(axis=1)]
        if len(long):
            raise InputError(
                f"{uneven(long[0])} Put quotation marks around a cell that holds a {self.cells.delimiter}."
            )
        short = lines[(fields[lines] < least) & (fields[lines] > 1)]
        if not len(short):
            return
        full = codes[lines[fields[lines] >= least], :least]
        # A program that leaves off blank cells at the end does so in every row.
        trimmed = full[:, -1].all() and (len(short) > 1 or not full.all()) and self.cells.delimiter != "space"
        if not (trimmed or notes.choices.short_rows):
            raise ChoiceNeeded(
                f"{uneven(short[0])} Which cell is missing?",
                Assumption("The last cells of a short row are blank", "short_rows", False, (True,)),
            )
        notes.remarks.append(f"{self.place}: cells missing from the end of a row were read as blank.")


def is_identifier(header: str) -> bool:
    return header in vocabulary.SITE or header in vocabulary.SPECIES or header in vocabulary.IDENTIFIER


def find_table(cells: Cells, role: str, choices: Choices) -> Table:
    """The table in these cells, without its empty rows and columns."""
    rows = np.flatnonzero(cells.codes.any(axis=1))
    chosen = choices.header_row.get(role)
    if chosen == 0:
        return _table(cells, role, rows, None, False)
    if chosen is not None and chosen - 1 not in rows:
        raise InputError(f"{cells.place}, row {chosen} is empty, so it cannot be the header.")
    header = rows[_header(cells, rows[:_SEARCHED])] if chosen is None else chosen - 1
    if chosen is None and _holds_data(cells, header):
        return _table(cells, role, rows[rows >= header], None, False)
    rows = rows[rows > header]
    if not len(rows):
        raise InputError(f"{cells.place} has no rows of data below its header, row {header + 1}.")
    short = choices.short_header.get(role, _is_short(cells, header, rows[:_SEARCHED]))
    return _table(cells, role, rows, int(header), short)


def _table(cells: Cells, role: str, rows: np.ndarray, header: int | None, short: bool | None) -> Table:
    head = np.zeros_like(cells.codes[0]) if header is None else cells.codes[header]
    head = np.append(0, head[:-1]) if short else head
    body = cells.codes[rows]
    columns = np.flatnonzero(body.any(axis=0) | (head != 0))
    number = 0 if header is None else header + 1
    return Table(role, cells, head[columns], body[:, columns], rows, columns, number, short)


def _header(cells: Cells, rows: np.ndarray) -> int:
    """The first of these rows that is as wide as the table and has no better header just below it."""
    codes = cells.codes[rows]
    filled = codes != 0
    lower = codes[len(rows) // 2 :]
    numeric = cells.is_number[lower].sum(axis=0) > cells.is_word[lower].sum(axis=0)
    first = int((lower != 0).any(axis=0).argmax())
    corner = ~filled[:, first]
    width = filled.sum(axis=1) + corner
    variety = np.array([len(set(row.tolist()) - {0}) for row in codes]) + corner
    wordy = 2 * cells.is_word[codes[:, numeric]].sum(axis=1) >= numeric.sum()
    wordy &= numeric.any() | ~cells.is_number[codes].any(axis=1)
    openings = cells.texts[codes[np.arange(len(rows)), filled.argmax(axis=1)]]
    titled = [opening in vocabulary.SITE or opening in vocabulary.SPECIES for opening in openings]
    after_gap = np.diff(rows, prepend=rows[0]) > 1

    def outdoes(later: int, row: int) -> bool:
        if not wordy[later] or (codes[later] == codes[row]).all():
            return False
        if numeric.any():
            return variety[later] + (after_gap[later] or titled[later] > titled[row]) > variety[row]
        return (after_gap[later] and width[later] > width[row]) or titled[later] > titled[row]

    for row in range(len(rows) - 1):
        opening = openings[row]
        remark = opening.endswith(":") or (opening.startswith("#") and width[row] < width.max())
        if remark or width[row] < 0.6 * np.quantile(width, 0.8, method="higher"):
            continue
        if not any(outdoes(later, row) for later in range(row + 1, min(row + 12, len(rows) - 1))):
            # R's header for a single column is one word, like a title.
            lone = row > 0 and cells.fields[rows[row - 1]] == 1 and cells.fields[rows[row]] == 2
            return row - bool(lone and not wordy[row] and not after_gap[row] and not is_identifier(opening))
    return 0


def _other_headers(cells: Cells, header: int, first: int) -> Iterator[int]:
    """Rows that open as the header does but go on differently, where each of the two has numbers below it."""
    codes, title = cells.codes, cells.texts[cells.codes[header, first]]
    rows = np.flatnonzero((cells.texts[codes[:, first]] == title) & (codes != codes[header]).any(axis=1))
    widths = np.count_nonzero(codes[rows, first + 1 :], axis=1)
    alike = widths >= 2
    if not is_identifier(title):
        alike &= ~cells.is_number[codes[rows]].any(axis=1) & (widths >= 0.6 * np.count_nonzero(codes[header]))
    if not alike.any():
        return
    filled, numbers = np.flatnonzero(codes.any(axis=1)), cells.is_number[codes].any(axis=1)
    for row in rows[alike][:_SEARCHED].tolist():
        upper, lower = sorted((row, header))
        names = cells.texts[codes[row][codes[row] != 0]]
        if (
            len(set(names)) == len(names)
            and list(map(fold, cells.texts[codes[row]])) != list(map(fold, cells.texts[codes[header]]))
            and numbers[upper + 1 : lower].any()
            and codes[upper + 1 : lower, min(np.flatnonzero(codes[upper])[-1], first + 2) :].any()
            and numbers[filled[filled > lower][:1]].any()
        ):
            yield row


def _holds_data(cells: Cells, row: int) -> bool:
    """Names may be numbers, but they do not repeat as counts do, nor follow a species as its traits do."""
    codes = cells.codes[row][cells.codes[row] != 0]
    values = cells.values[codes[1:]]
    opening = cells.texts[codes[0]]
    if vocabulary.BINOMIAL.match(opening) and not is_identifier(opening) and (values % 1 > 0).any():
        return True
    if not len(values) or cells.is_word[codes[1:]].any() or is_identifier(opening):
        return False
    return cells.codes[row, 0] != 0 and len(set(values.tolist())) <= 0.75 * len(values)


def _is_short(cells: Cells, header: int, rows: np.ndarray) -> bool | None:
    """Whether the header lacks a field for the row names; None if the file does not show."""
    named = np.flatnonzero(cells.codes[header])
    first, beyond = named[0], named[-1] + 1
    body = cells.codes[rows]
    if beyond == body.shape[1] or body[:, :first].any() or not body[:, beyond].any():
        return False
    if is_identifier(cells.texts[cells.codes[header, first]]) and not body[:, beyond + 1 :].any():
        numbered = (cells.values[body[:, first]] == np.arange(1, len(rows) + 1)).all()
        words_follow = cells.is_word[body[:, first + 1]].mean() > 0.5
        if not (numbered or words_follow):
            return False
    if cells.delimiter and np.median(cells.fields[rows]) == cells.fields[header] + 1:
        return True
    padded = np.median(cells.fields[rows]) == cells.fields[header]
    complete = (body[:, beyond] != 0).mean() > 0.9 and not body[:, beyond + 1 :].any()
    names = body[:, first]
    complete = complete and names.all() and len(set(names.tolist())) == len(names)
    return (
        None if padded and complete and not is_identifier(cells.texts[cells.codes[header, first]]) else False
    )
