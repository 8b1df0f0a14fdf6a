"""The cells of a text file or of one sheet, held so that each distinct cell is interpreted only once."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
import pandas as pd

from traitlab.data import limits
from traitlab.data.numerals import PLAIN, read_number
from traitlab.data.spelling import clean
from traitlab.data.vocabulary import COVER_CLASS, MISSING_NUMBER, PRESENCE
from traitlab.errors import InputError

_REMEMBERED = 200_000


@dataclass(frozen=True, eq=False, repr=False)
class Cells:
    """``codes[row, column]`` is a place in ``texts``, ``values`` and ``marks``. Code 0 is the blank cell."""

    place: str
    """The file and sheet, as messages name them."""
    codes: np.ndarray
    texts: np.ndarray
    values: np.ndarray
    marks: np.ndarray
    fields: np.ndarray
    """How many cells each row had in the file."""
    sheet: str | None = None
    delimiter: str | None = None

    @cached_property
    def is_number(self) -> np.ndarray:
        return ~np.isnan(self.values)

    @cached_property
    def is_word(self) -> np.ndarray:
        """Neither a number nor a spelling of missing."""
        return ~self.is_number & ~self.spelt(MISSING_NUMBER)

    @cached_property
    def is_cover_class(self) -> np.ndarray:
        found = self.is_word.copy()
        found[found] = [COVER_CLASS.fullmatch(text) is not None for text in self.texts[found]]
        return found

    @cached_property
    def is_label(self) -> np.ndarray:
        """A word that cannot be an abundance."""
        return self.is_word & ~self.spelt(PRESENCE) & ~self.is_cover_class

    @cached_property
    def is_percentage(self) -> np.ndarray:
        return self.is_number & np.array([text[-1:] == "%" for text in self.texts])

    def spelt(self, spellings: Iterable[str]) -> np.ndarray:
        """For each code, whether it is one of these lower-case words."""
        words = np.flatnonzero(~self.is_number)
        wanted = set(spellings)
        found = np.zeros(len(self.texts), dtype=bool)
        found[words] = [text.casefold() in wanted for text in self.texts[words]]
        return found

    def same_as(self, other: "Cells") -> bool:
        """Whether both hold one table, as when a file is uploaded twice."""
        return np.array_equal(self.codes, other.codes) and np.array_equal(self.texts, other.texts)

    def preview(self, rows: int = 12, columns: int = 12) -> pd.DataFrame:
        """The top left corner as text, with rows and columns numbered as in messages and choices."""
        corner = self.texts[self.codes[:rows, :columns]]
        return pd.DataFrame(
            corner, index=range(1, len(corner) + 1), columns=[str(n + 1) for n in range(corner.shape[1])]
        )


def check_size(rows: int, columns: int, place: str) -> None:
    if rows > limits.ROWS or columns > limits.COLUMNS or rows * columns > limits.CELLS:
        raise InputError(
            f"{place} reaches {rows:,} rows by {columns:,} columns. The limits are {limits.CELLS:,} cells, "
            f"{limits.ROWS:,} rows and {limits.COLUMNS:,} columns."
        )


def collect(
    rows: Iterable[Sequence[str | float]],
    place: str,
    *,
    sheet: str | None = None,
    delimiter: str | None = None,
) -> Cells:
    """Cells from rows of any length. A float is a spreadsheet's number, with no decimal mark to doubt."""
    distinct: list[str | float] = [""]
    known: dict[str | float, int] = defaultdict(count(1).__next__)
    flat, lengths, width, room = array("i"), array("i"), 1, limits.ROWS
    for row in rows:
        lengths.append(len(row))
        if len(row) > width or len(lengths) > room:
            width = max(width, len(row))
            room = min(limits.ROWS, limits.CELLS // width)
            check_size(len(lengths), width, place)
        flat.extend(map(known.__getitem__, row))
        if len(known) > _REMEMBERED:  # Measurements rarely repeat, and the index would outweigh them.
            distinct.extend(known)
            known.clear()
    distinct.extend(known)

    texts = np.empty(len(distinct), dtype=object)
    values, marks = np.empty(len(distinct)), np.empty(len(distinct), dtype=np.int8)
    for code, cell in enumerate(distinct):
        if isinstance(cell, str):
            text = cell if cell.isascii() and cell.isprintable() and " " not in cell else clean(cell)
            texts[code] = text
            values[code], marks[code] = read_number(text)
        else:
            texts[code], values[code], marks[code] = f"{cell:.15g}", cell, PLAIN
    values[np.isinf(values)] = np.nan

    fields = np.array(lengths, dtype=np.int32)
    codes = np.zeros((len(fields), width), dtype=np.int32)
    blank_as_zero = np.where(texts == "", 0, np.arange(len(texts))).astype(np.int32)
    codes[np.arange(width) < fields[:, None]] = blank_as_zero[np.frombuffer(flat, dtype=np.int32)]
    return Cells(place, codes, texts, values, marks, fields, sheet, delimiter)
