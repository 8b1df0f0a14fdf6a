"""CSV, TSV and tables laid out with spaces."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from traitlab.data import limits, vocabulary
from traitlab.data.cells import Cells, check_size, collect
from traitlab.data.choices import DELIMITERS
from traitlab.errors import InputError

_EXCEL_HINT = re.compile(r'"?sep=([,;\t|])"?[,;\t|]*(?=[\r\n])', re.IGNORECASE)
_TREE = re.compile(r"\s*(#nexus\s+(\[|begin)|\([^\n;]*+;\s*\Z)", re.IGNORECASE)
_FORTRAN = re.compile(r"[^\r\n]*[\r\n]+ *\( *\d*I\d+ *,[^\r\n]*F\d+\.\d", re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"')
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")


def read_delimited(text: str, name: str, delimiter: str | None = None) -> Cells:
    """The cells of a text table. ``delimiter`` is a key of ``DELIMITERS``, or None to detect it."""
    if text.count("\x00", 0, 2000) > 50 or re.match(r"\s*(<(!doctype|html|\?xml|table)|%PDF)", text, re.I):
        raise InputError(f"{name} is not a text table or a workbook. Save it as CSV or as .xlsx.")
    if _TREE.match(text):
        raise InputError(f"{name} holds a tree, where a table is needed.")
    if _FORTRAN.match(text):
        raise InputError(f"{name} is in Canoco's Cornell format. Export it as CSV or as a workbook.")
    check_size(max(text.count("\n"), text.count("\r")), 1, name)
    hint = _EXCEL_HINT.match(text)
    if hint:
        text = text[hint.end() :]
    sign = DELIMITERS[delimiter] if delimiter else hint.group(1) if hint else _detect(text)
    word = next(word for word in DELIMITERS if DELIMITERS[word] == sign)
    if sign != " " and text.count(sign) > limits.CELLS:
        raise InputError(f"{name} has more cells than the limit of {limits.CELLS:,}.")
    return collect(_rows(text, sign, name), name, delimiter=word)


def _lines(text: str) -> io.TextIOWrapper:
    # StringIO would hold four bytes for each character.
    return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline=None)


def _detect(text: str) -> str:
    """Ask CleverCSV about a few rows from below any title. It is far too slow for a whole file."""
    from clevercsv import Detector

    lines = [line.strip(" \n") for line in islice(_lines(text[:2_000_000]), 60) if line.strip()]
    # Quoted text says nothing about the delimiter, and a long row says no more than its beginning.
    lines = [_QUOTED.sub("q", line)[:300].replace('"', "") for line in lines]
    signs = [sign for sign in "\t;|," if 2 * sum(sign in line for line in lines) > len(lines)]
    if signs == [","] and not any("," in _DECIMAL_COMMA.sub("", line) for line in lines):
        signs = [" "] if all(" " in line for line in lines[-5:]) else signs
    if not signs:
        signs = [sign for sign in "\t;|," if sum(sign in line for line in lines) > 1]
    if len(signs) > 1:
        # Decimal commas make rows look as regular as the true delimiter does.
        sample = "\n".join(_DECIMAL_COMMA.sub(".", line) for line in lines if signs[0] in line)
        dialect = Detector().detect(sample, delimiters=signs, method="consistency")
        return dialect.delimiter if dialect and dialect.delimiter in signs else signs[0]
    if signs:
        return signs[0]
    # One column of names has spaces too, but no numbers beside them.
    spaced = sum(re.search(r"\s[-+]?[\d.]|^q\s", line) is not None for line in lines)
    titles = lines[0].split() if lines else []
    titled = len(titles) > 1 and lines[0] not in vocabulary.SPECIES
    titled = titled and (titles[0] in vocabulary.SPECIES or any(title in vocabulary.SITE for title in titles))
    return " " if titled or (spaced and 2 * spaced >= len(lines) - 1) else ","


def _rows(text: str, sign: str, name: str) -> Iterator[list[str]]:
    lines = (line.replace("\t", " ").strip() + "\n" for line in _lines(text)) if sign == " " else _lines(text)
    sample, edge = text[:5000], re.escape(sign) + "\r\n"
    single = re.findall(rf"(?<![^{edge}])'[^'\r\n]+'(?![^{edge}])", sample)
    quote = "'" if '"' not in sample and len(single) > 1 and 4 * len(single) > sample.count("'") else '"'
    reader = csv.reader(_bounded(lines, sign, name), delimiter=sign, quotechar=quote, skipinitialspace=True)
    line = 0
    try:
        for row in reader:
            if reader.line_num > line + 1:
                _check_quotes(row, sign, f"{name}, line {line + 1}")
            line = reader.line_num
            yield row
    except csv.Error:
        raise InputError(
            f"{name}, line {line + 1}: a cell is too long. Is a quotation mark left open?"
        ) from None


def _bounded(lines: Iterator[str], sign: str, name: str) -> Iterator[str]:
    for line in lines:
        if len(line) > limits.COLUMNS:
            check_size(1, len(line.split(None, limits.COLUMNS)) if sign == " " else line.count(sign), name)
        yield line


def _check_quotes(row: list[str], sign: str, place: str) -> None:
    """A cell may hold line breaks, but one that holds rows of numbers has swallowed them."""
    swallowed = re.compile(rf"\n[^\n]*{re.escape(sign)}[-\d.]+({re.escape(sign)}|\n|$)|\n\Z")
    for place_in_row, cell in enumerate(row, 1):
        if sign in cell and swallowed.search(cell) and (sign != " " or place_in_row == len(row)):
            raise InputError(f"{place}, column {place_in_row}: a quotation mark is opened and never closed.")
