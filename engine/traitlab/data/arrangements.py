"""Which sheet holds which table, which way round it lies and where its names are: decided by matching names.

Every possible arrangement gets a score, about 1 for each side whose names all match, and a little for titles
that agree. The best is taken. If another is as good, the user is asked.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from traitlab.data import vocabulary
from traitlab.data.matching import Key
from traitlab.data.names import Names, candidates, column_names
from traitlab.data.report import Assumption, ChoiceNeeded, Notes
from traitlab.data.spelling import fold_loosely
from traitlab.data.table import Table, find_table
from traitlab.data.upload import Upload
from traitlab.errors import InputError

_TIE = 0.01
LINKED = 0.4
"""What a single matching name is worth: more than any guess."""


@dataclass(frozen=True, eq=False)
class Described:
    """A table of traits or of the environment, and where its names are."""

    table: Table
    names: Names
    across: bool = False
    score: float = 0.0
    linked: bool = False


@dataclass(frozen=True, eq=False)
class Amounts:
    """A table of abundances, where its sites and species are named, and what describes each."""

    table: Table
    layout: str
    sites: Names
    species: Names
    score: float = 0.0
    described: tuple[list[Described], ...] = ()


Arrangement = TypeVar("Arrangement", Described, Amounts)


def tables_in(upload: Upload, role: str, notes: Notes) -> list[Table]:
    """The tables of this file that could play the role."""
    choices = notes.choices
    tables, refusal = [], None
    for cells in upload.cells(choices.sheet.get(role), choices.delimiter.get(role)):
        try:
            tables.append(find_table(cells, role, choices))
        except InputError as error:
            refusal = refusal or error
    if refusal and not tables:
        raise refusal
    return tables + [
        replace(table, joins_names=False) for table in tables if table.full_names and role != "key"
    ]


def key_in(upload: Upload | None, workbook: Upload, notes: Notes) -> Key | None:
    """The key in its own file, or in the chosen sheet of the workbook that holds the other tables."""
    if upload is None and "key" in notes.choices.sheet and workbook.is_workbook:
        upload = workbook
    if upload is None:
        return None
    tables = tables_in(upload, "key", notes)
    tables = [table for table in tables if len(table.header) > 1] or tables
    if len(tables) > 1:
        raise which_sheet(tables)
    tables[0].record(notes, upload.sheet_names)
    return Key(tables[0], notes)


def row_names(table: Table, chosen: str | int | None, found: list[Names] | None = None) -> list[Names]:
    """The chosen column of names, or else every candidate and the possibility that there is none."""
    nameless = Names(count=len(table.rows))
    if chosen is None:
        return [*(candidates(table) if found is None else found), nameless]
    column = table.find(chosen)
    return [nameless if column is None else replace(column_names(table, column), title="id")]


def header_is_data(table: Table, column: int | None, ours: Names, below: Names | None, notes: Notes) -> bool:
    """Whether what heads the names is itself one of them."""
    if column is None or not table.header_row or table.role in notes.choices.header_row:
        return False
    title = table.header[column]
    if title in vocabulary.SITE or title in vocabulary.SPECIES or fold_loosely(title) not in ours.folded:
        return False
    return below is None or fold_loosely(title) not in below.folded or not below.unique


def prior_of(table: Table) -> float:
    """Up for a sheet named after this role; down for one named after another, and for names left in parts."""
    sheet, in_parts = table.cells.sheet or "", -0.3 * (not table.joins_names)
    if sheet in vocabulary.SHEETS[table.role]:
        return in_parts + 0.15
    return in_parts - 0.15 * any(sheet in words for words in vocabulary.SHEETS.values())


def rivals_of(ways: Sequence[Arrangement], by: Callable[[Arrangement], Any]) -> list[Arrangement]:
    """The ways that are as good as the first, one for each value of ``by``, if there are several."""
    tied = {by(way): way for way in ways if way.score > ways[0].score - _TIE}
    return list(tied.values()) if len(tied) > 1 else []


def which_sheet(tables: list[Table]) -> ChoiceNeeded:
    role, sheets = tables[0].role, [table.cells.sheet for table in tables]
    return ChoiceNeeded(
        f"The {role} table could be {' or '.join(table.place for table in tables[:4])}.",
        Assumption(f"Sheet of the {role} table", "sheet", None, sheets, role),
    )


def record_column(table: Table, choice: str, column: int | None, what: str, notes: Notes) -> None:
    others = [table.reference(other) for other in range(min(len(table.header), 12))]
    about = table.role if choice == "names_column" else None
    text = f"{table.place}: no column holds the {what}."
    if column is not None:
        text = f"{table.where(None, column)} holds the {what}."
    if column in table.full_names:
        example = next(filter(None, table.full_names[column]))
        text += f" Other columns complete them, as in {example!r}."
    notes.assume(text, choice, table.reference(column), [*others, 0] if about else others, about)
