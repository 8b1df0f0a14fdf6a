"""Cells to numbers: the decimal mark, and codes for missing values."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from traitlab.data.cells import Cells
from traitlab.data.numerals import COMMA, POINT, read_number
from traitlab.data.report import Assumption, ChoiceNeeded, Notes
from traitlab.data.table import Table
from traitlab.errors import InputError

_SIGNS = {POINT: ".", COMMA: ","}
_USUAL_CODES = (9999, -9999, -999, 99999, -99999)


def declared_missing(cells: Cells, notes: Notes) -> np.ndarray:
    """For each code, whether the user declared it missing. 9999 also means ``9999.0``."""
    declared = [str(code).strip() for code in notes.choices.missing]
    numbers = [read_number(code)[0] for code in declared]
    return cells.spelt(code.casefold() for code in declared) | np.isin(cells.values, numbers)


def offer_missing(notes: Notes, values: np.ndarray, place: str) -> None:
    """Report the codes for a missing value, and those among these ``values`` that look like one."""
    codes = "".join(f", {code}" for code in notes.choices.missing)
    notes.offer(f"Missing values are blank, NA and its usual spellings{codes}.", "missing", [])
    for code in map("{:.0f}".format, np.unique(values[np.isin(values, _USUAL_CODES)])):
        notes.offer(f"{code} in {place} is read as a number, but may be a code.", "missing", [code])


def refuse_mixed_shares(cells: Cells, codes: np.ndarray, where: Callable[[int], str]) -> None:
    """``5%`` counts as 5, which would be a hundred times too much beside shares such as ``0.05``."""
    percent = cells.is_percentage[codes]
    if not percent.any():
        return
    plain = np.where(percent, 0, np.nan_to_num(cells.values[codes]))
    if 0 < plain.max() <= 1 and np.count_nonzero(plain) > percent.sum() and (plain % 1).any():
        place = int(percent.argmax())
        raise InputError(
            f"{where(place)} holds {cells.texts[codes.flat[place]]!r} among shares of 1, such as "
            f"{plain.max():g}. Write all as percentages, or none."
        )


def numbers_by_code(table: Table, codes: np.ndarray, where: Callable[[int], str], notes: Notes) -> np.ndarray:
    """The value of every code, under the decimal mark that these cells show. ``where`` takes a flat index."""
    cells, role = table.cells, table.role
    marks = cells.marks[codes].ravel()
    if not marks.any():
        return cells.values
    first = {mark: int((marks == mark).argmax()) for mark in (POINT, COMMA, -POINT, -COMMA) if mark in marks}

    def cell(mark: int) -> str:
        return f"{where(first[mark])} holds {cells.texts[codes.flat[first[mark]]]!r}"

    question = Assumption(f"Decimal mark of {table.place}", "decimal", None, (".", ","), role)
    if role in notes.choices.decimal:
        decimal = POINT if notes.choices.decimal[role] == "." else COMMA
        if POINT + COMMA - decimal in first:
            raise ChoiceNeeded(
                f"{cell(POINT + COMMA - decimal)}, but its decimal mark was set to {_SIGNS[decimal]!r}.",
                replace(question, value=_SIGNS[decimal]),
            )
    elif POINT in first and COMMA in first:
        raise ChoiceNeeded(f"{cell(COMMA)}, but {cell(POINT)}. Use one decimal mark throughout.", question)
    elif POINT in first or COMMA in first:
        decimal = POINT if POINT in first else COMMA
    elif -COMMA not in first and _point_is_usual(cells, codes):
        decimal = POINT
    else:
        doubted = cell(-COMMA if -COMMA in first else -POINT)
        raise ChoiceNeeded(f"{doubted}, whose mark could set off either decimals or thousands.", question)
    other = POINT + COMMA - decimal
    if -other in first and role not in notes.choices.decimal and _has_plain_thousands(cells, codes):
        raise ChoiceNeeded(
            f"{cell(-other)}, whose mark could set off either decimals or thousands.", question
        )
    text = f"{table.place}: the decimal mark is a {'point' if decimal == POINT else 'comma'}."
    notes.assume(text, "decimal", _SIGNS[decimal], (".", ","), role)
    values = cells.values.copy()
    thousands = cells.marks == -other
    values[thousands] = np.round(values[thousands] * 1000)
    return values


def _point_is_usual(cells: Cells, codes: np.ndarray) -> bool:
    """``1.234`` is a decimal where commas separate the cells, or where no whole number stands beside it."""
    if cells.delimiter == "semicolon":
        return False
    whole = (cells.marks[codes] == 0) & (cells.values[codes] >= 10)
    return cells.delimiter == "comma" or not whole.any()


def _has_plain_thousands(cells: Cells, codes: np.ndarray) -> bool:
    """A table that sets off its thousands does so in all of them."""
    texts = cells.texts[np.unique(codes[np.abs(cells.values[codes]) >= 1000])]
    return any(text.lstrip("+-")[:4].isdigit() for text in texts) and cells.delimiter is not None
