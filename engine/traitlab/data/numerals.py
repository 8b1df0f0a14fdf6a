"""Numbers as people write them, with either decimal mark and with thousands set apart."""

import math
import re
import unicodedata

PLAIN, POINT, COMMA = 0, 1, 2
"""Which decimal mark a number proves. The negatives stand for ``1.234`` and ``1,234``, which prove none."""

_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,.' ’])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?")
_DASHES = str.maketrans("−–", "--")


def read_number(text: str) -> tuple[float, int]:
    """The value of a cell, NaN if it is no finite number, and the decimal mark that it shows."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_DASHES)
    text = text.removesuffix("%").strip()
    mark = COMMA if "," in text else POINT if "." in text else PLAIN
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        grouped = _GROUPED.fullmatch(text)
        if not grouped:
            return math.nan, PLAIN
        thousands, decimal = grouped.groups()
        mark = COMMA if decimal == "," or thousands == "." else POINT if mark else PLAIN
        value = float(text.replace(thousands, "").replace(",", "."))
    # +.2 is a class of cover with its sociability.
    if "_" in text or text.startswith(("+.", "+,")) or not math.isfinite(value):
        return math.nan, PLAIN
    return value, -mark if mark and text[-4:-3] in ".," and _EITHER.fullmatch(text) else mark
