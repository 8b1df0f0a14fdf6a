"""Names that a table spreads over several columns: a genus and an epithet, or a plot within its site."""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from traitlab.data import vocabulary

_EPITHET = re.compile(r"[a-z]{3,}(-[a-z]+)?( .*)?")

Column = Callable[[int], np.ndarray]


def full_names(header: Sequence[str], texts: Column) -> dict[int, np.ndarray]:
    """For each column that holds only the last part of a name, the whole name in every row."""
    return dict([*_binomials(header, texts), *_nested_sites(header, texts)])


def _binomials(header: Sequence[str], texts: Column) -> Iterator[tuple[int, np.ndarray]]:
    genera = [column for column, title in enumerate(header) if title in vocabulary.GENUS]
    for column, title in enumerate(header if genera else ()):
        if title in vocabulary.SPECIES:
            genus, epithet = texts(genera[0]), texts(column)
            sample = {pair for pair in zip(genus[:1000], epithet[:1000], strict=True) if all(pair)}
            # A code such as poaalp begins as its genus does.
            plain = sum(
                bool(_EPITHET.fullmatch(last)) and last[:2] != first[:2].lower() for first, last in sample
            )
            if 2 * plain > len(sample):
                yield column, np.where((genus != "") & (epithet != ""), genus + " " + epithet, epithet)


def _nested_sites(header: Sequence[str], texts: Column) -> Iterator[tuple[int, np.ndarray]]:
    """Plot 1 of one site is not plot 1 of another."""
    places = [column for column, title in enumerate(header) if title in vocabulary.SITE]
    outer = None
    for level in vocabulary.NESTING:
        column = next((column for column in places if header[column] in level), None)
        if column is None:
            continue
        inner = texts(column)
        if outer is not None:
            pairs = pd.DataFrame({"outer": outer, "inner": inner}, dtype=object)[
                inner != ""
            ].drop_duplicates()
            if (pairs["outer"] != "").all() and not any(pairs[part].is_unique for part in pairs):
                inner = np.where(inner != "", outer + " " + inner, "")
                yield column, inner
            elif not pairs["inner"].is_unique:
                continue
        outer = inner
