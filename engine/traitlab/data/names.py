"""The lines of a table that might hold names, and how well two such lines agree."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from traitlab.data import vocabulary
from traitlab.data.matching import Key
from traitlab.data.spelling import fold, fold_loosely, without_authority
from traitlab.data.table import Table, is_identifier


@dataclass(frozen=True, eq=False, kw_only=True)
class Names:
    """A column, a header or a tree's tips, seen as names."""

    folded: frozenset[str] = frozenset()
    count: int
    """How many rows or columns the line runs along."""
    column: int | None = None
    title: str = ""
    kind: int = 0
    """1 if they look like species, -1 if like sites, 0 if there is no telling."""
    unique: bool = True
    doubtful: bool = False
    """Numbers under an ordinary header, which are measurements unless they match well."""
    presumed: bool = False
    """A header that is no list of names unless it matches."""
    row_numbers: bool = False
    """1, 2, 3 under no header, as R and pandas add them."""
    second_best: bool = False
    """Row numbers in a table that has better names."""
    authored: bool = False
    """Whether some carry an authority, which ``folded`` leaves off."""

    @property
    def evident(self) -> bool:
        """Whether these are names even if they match nothing."""
        titled = self.column is None or is_identifier(self.title) or not self.title
        return (
            bool(self.folded)
            and not (self.doubtful or self.presumed or self.row_numbers)
            and (self.unique or titled)
        )


def names_of(labels: Iterable[str], **details: object) -> Names:
    distinct = [label for label in dict.fromkeys(labels) if label]
    details = {"count": len(distinct), "kind": _kind(str(details.get("title", "")), distinct[:40])} | details
    details["authored"] = any(fold(without_authority(name)) != fold(name) for name in distinct[:1000])
    return Names(folded=frozenset(map(fold_loosely, distinct)), **details)  # type: ignore[arg-type]


def header_names(table: Table) -> Names:
    """The header, without the words that head a column of names or of totals."""
    labels = table.header
    titles = {0} if table.cells.is_word[table.body[:, 0]].mean() > 0.5 else set()
    ends = {*range(min(4, len(labels))), *range(max(len(labels) - 4, 0), len(labels))}
    for place in ends:
        if not labels[place].isdigit() and (
            is_identifier(labels[place]) or labels[place] in vocabulary.TOTAL
        ):
            titles.add(place)
    kept = [label for place, label in enumerate(labels) if place not in titles]
    return names_of(kept, count=len(kept))


def column_names(table: Table, column: int, **details: object) -> Names:
    codes = table.body[:, column]
    filled = np.count_nonzero(codes)
    if column in table.full_names:
        labels = pd.unique(table.names(column)[codes != 0])
    else:
        labels = pd.unique(table.cells.texts[pd.unique(codes[codes != 0])])
    return names_of(
        (label for label in labels if label not in vocabulary.TOTAL),
        count=len(codes),
        column=column,
        title=table.header[column],
        unique=len(labels) >= 0.8 * filled > 0.4 * len(codes),
        **details,
    )


def counts_rows(table: Table, column: int) -> bool:
    """Whether this column is 1, 2, 3 or 0, 1, 2, under no header or one that a program gave it."""
    title = table.header[column]
    if (
        title
        and fold(title) not in ("x", "x1", "unnamed:0", "index", "row", "#", "no", "nr")
        and title != "...1"
    ):
        return False
    values = table.cells.values[table.body[:, column]]
    values = values[~np.isnan(values)]
    return (
        len(values) > max(1, 0.8 * len(table.rows)) and values[0] in (0, 1) and (np.diff(values) == 1).all()
    )


def candidates(table: Table) -> list[Names]:
    """The columns that could name the rows, from left to right."""
    cells, width = table.cells, len(table.header)
    sample = table.body[:: max(1, len(table.rows) // 500)]
    wordy = cells.is_word[sample].sum(axis=0) > cells.is_number[sample].sum(axis=0)
    whole = ~(cells.values[sample] % 1 > 0).any(axis=0)
    ends = {*range(min(4, width)), *range(max(width - 3, 0), width)}
    titled = {column for column, title in enumerate(table.header) if title != "1" and is_identifier(title)}
    found, counters = [], []
    for column in sorted(ends | set(sorted(titled)[:10]) | set(np.flatnonzero(wordy)[:30].tolist())):
        if counts_rows(table, column):
            counters.append(column)
        elif wordy[column] or column in titled:
            found.append(column_names(table, column))
        elif whole[column] or column == 0:
            corner = column == 0 and table.header_row > 0 and not table.header[0]
            found.append(column_names(table, column, doubtful=not corner))
    better = any(names.evident for names in found)
    found += [column_names(table, column, row_numbers=True, second_best=better) for column in counters]
    return [names for names in found if names.folded]


def agreement(ours: Names, theirs: Names, key: Key | None = None) -> float:
    """About the share of our names that they have; 0 if what the two share looks like chance."""
    shared = len(ours.folded & theirs.folded)
    if key is not None and shared < len(ours.folded):
        shared = max(shared, key.overlap(ours.folded, theirs.folded))
    if not shared or _only_positions(ours, theirs) or _only_positions(theirs, ours):
        return 0.0
    likeness = shared / (len(ours.folded) + len(theirs.folded) - shared)
    same_title = bool(ours.title) and fold(ours.title) == fold(theirs.title)
    score = shared / len(ours.folded) + 0.1 * likeness - 0.02 * (ours.authored != theirs.authored)
    for names in (ours, theirs):
        if names.doubtful and not same_title:
            most = shared >= max(3, 0.8 * min(len(ours.folded), len(theirs.folded)))
            if not most or not (names.unique or (likeness > 0.6 and (ours.unique or theirs.unique))):
                return 0.0
            score *= 0.8
        if names.row_numbers:
            score *= 0.5 if names.second_best else 0.95
    return score


def _only_positions(one: Names, other: Names) -> bool:
    """Whether row numbers say no more than the order: their table has names, or only they start at 0."""
    from_zero = "0" in one.folded and "0" not in other.folded
    return one.row_numbers and (from_zero or (one.second_best and other.row_numbers))


def _kind(title: str, sample: list[str]) -> int:
    if title in vocabulary.SPECIES or title in vocabulary.SITE:
        return 1 if title in vocabulary.SPECIES else -1
    species = sum(
        name in vocabulary.NUMBERED_SPECIES or bool(vocabulary.BINOMIAL.match(name)) for name in sample
    )
    sites = sum(name in vocabulary.NUMBERED_SITE for name in sample)
    return (2 * species > len(sample)) - (2 * sites > len(sample))
