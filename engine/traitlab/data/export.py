"""Tables as CSV that is safe to open in a spreadsheet."""

import csv
import re
from pathlib import Path

import pandas as pd

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


def to_csv(table: pd.DataFrame, path: str | Path | None = None, *, index: bool | None = None) -> str:
    """The table as CSV text, also written to ``path`` if one is given.

    Text that a spreadsheet would run as a formula (``=1+1``) gets a leading apostrophe, in cells and labels
    alike. All text is quoted, so that a semicolon in a name starts no new cell. Numbers keep every digit.
    The index is written unless it merely counts the rows.
    """
    if index is None:
        index = table.index.name is not None or not pd.api.types.is_integer_dtype(table.index)
    inert = table.copy()
    for place, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            inert.isetitem(place, table.iloc[:, place].astype(object).map(_inert))
    for axis, labels in enumerate(table.axes):
        inert = inert.rename(_inert, axis=axis).rename_axis(
            [_inert(name) for name in labels.names], axis=axis
        )
    text = inert.to_csv(index=index, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    if path is not None:
        # Without the byte-order mark, Excel misreads accents and Greek letters.
        Path(path).write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")
    return text


def _inert(value: object) -> object:
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return "'" + value
    return value
