"""Tables that list species by name and give no amounts: a checklist, or a list for each site."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from traitlab.data import vocabulary
from traitlab.data.arrangements import Amounts
from traitlab.data.names import Names, counts_rows
from traitlab.data.report import Assumption, ChoiceNeeded
from traitlab.data.spelling import fold_loosely
from traitlab.data.table import is_identifier
from traitlab.errors import InputError, listing

_SAMPLED = 200


def refuse_lists_by_site(way: Amounts, known: Iterable[frozenset[str]]) -> None:
    """Refuse rows that each name several of the ``known`` species, as all but one column would be lost."""
    table, cells = way.table, way.table.cells
    rows = np.arange(0, len(table.rows), max(1, len(table.rows) // _SAMPLED))
    body = table.body[rows]
    labels = cells.is_label
    worded = labels[body].sum(axis=0) > (~labels[body] & (body != 0)).sum(axis=0)
    if way.layout != "long" and (~worded & body.any(axis=0)).mean() > 0.5:
        return
    columns = [column for column in np.flatnonzero(worded)[:_SAMPLED] if _could_list(way, column)]
    listed = [
        {
            fold_loosely(name): name
            for code in codes[labels[codes]]
            for name in re.split(r" ?[,;] ?", cells.texts[code])
            if len(name) > 1
        }
        for codes in body[:, columns]
    ]
    for names in known:
        found = [[name for folded, name in row.items() if folded in names] for row in listed]
        several = [place for place, species in enumerate(found) if len(species) > 1]
        if several and 5 * len(several) >= len(rows):
            raise InputError(
                f"{table.place}, {table.row_label(rows[several[0]])} lists several species: "
                f"{listing(found[several[0]], most=3)}. Write one row for each site and species, with a "
                "column of sites and a column of species."
            )


def _could_list(way: Amounts, column: int) -> bool:
    """Beside a column headed as the species, one under another header is a host, a genus or a site."""
    title, own = way.table.header[column], way.species.column
    if own is not None and way.table.header[own] in vocabulary.SPECIES:
        return not title or title in vocabulary.SPECIES or title in vocabulary.NUMBERED_SPECIES
    return title not in vocabulary.TAXONOMY and title not in vocabulary.SITE


def as_checklist(way: Amounts) -> Amounts:
    """One community, if all that stands beside the species is text about them."""
    table = way.table
    if way.layout != "species_in_rows" or way.species.column is None:
        return way
    others = [
        column
        for column, title in enumerate(table.header)
        if column != way.species.column
        and not (title in vocabulary.TAXONOMY or title in vocabulary.SPECIES or counts_rows(table, column))
    ]
    if others and (table.cells.is_label[table.body[:, others]].mean(axis=0) <= 0.8).any():
        return way
    if others := [column for column in others if not is_identifier(table.header[column])]:
        raise ChoiceNeeded(
            f"{table.where(None, others[0])} holds text such as {max(table.texts(others[0]))!r}, and no "
            "abundances. Is the table one list of species, or does a column name the sites?",
            Assumption("Column of sites", "site_column", None, [0, *map(table.reference, others)]),
        )
    return replace(way, layout="long", sites=Names(count=1))
