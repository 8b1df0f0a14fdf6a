"""Whether a table of traits or of the environment has a row for each measurement."""

from typing import NamedTuple

from traitlab.data import vocabulary
from traitlab.data.choices import DOWN_AND_ACROSS
from traitlab.data.names import counts_rows
from traitlab.data.records import Records
from traitlab.data.report import Assumption, ChoiceNeeded, Notes
from traitlab.data.table import is_identifier
from traitlab.errors import InputError


class LongColumns(NamedTuple):
    kinds: int
    values: int


def long_columns(records: Records, notes: Notes) -> LongColumns | None:
    """The columns that say what each row measures and hold its value; None if the table is wide.

    Read as wide, a long table would have its traits averaged together, so any doubt is a question.
    """
    table, role, others = records.table, records.table.role, records.others
    layout, header = notes.choices.layout.get(role), table.header
    if layout not in (None, "long") or table.turned:
        return None
    layouts = (DOWN_AND_ACROSS[role][0], "long")
    kinds = [column for column in others if header[column] in vocabulary.TRAIT_NAME]
    values = [column for column in others if header[column] in vocabulary.TRAIT_VALUE]
    kinds = [column for column in kinds if layout or table.cells.is_word[table.body[:, column]].any()]
    sure = bool(kinds and values)
    if sure:
        codes = table.body[records.owner >= 0, kinds[0]]
        sure = table.varies_within(records.owner, kinds[0]) or len(set(codes[codes != 0].tolist())) == 1
    else:
        varying = [
            column
            for column in others
            if table.varies_within(records.owner, column) and header[column] not in vocabulary.UNIT_COLUMN
        ]
        labels = [column for column in varying if table.cells.is_word[table.body[:, column]].mean() > 0.8]
        if values:
            keys = [column for column in labels if header[column] in vocabulary.TRAIT_KEY]
            kinds, sure = keys or labels, bool(keys)
        elif not kinds:
            kinds, values = _under_other_headers(records, varying, labels)
        elif kinds[0] in varying:
            values = [c for c in varying if c not in labels + kinds and not is_identifier(header[c])]
            sure = len(values) == 1
    if layout == "long" and not (kinds and values):
        if len(others) != 2:
            what = "trait" if role == "traits" else "variable"
            raise InputError(f"To be long, {table.place} needs columns headed {what} and value.")
        kinds, values = others[:1], others[1:]
    if not (kinds and values):
        return None
    reading = f"says what each row measures, and {table.column_name(values[0])!r} holds the value"
    if layout is None and not sure:
        raise ChoiceNeeded(
            f"{table.where(None, kinds[0])}: either it {reading}, or it is an ordinary column, and "
            "any repeated rows are to be averaged.",
            Assumption("Layout", "layout", None, layouts, role),
        )
    notes.assume(f"{table.where(None, kinds[0])} {reading}.", "layout", "long", layouts, role)
    return LongColumns(kinds[0], values[0])


def _under_other_headers(
    records: Records, varying: list[int], labels: list[int]
) -> tuple[list[int], list[int]]:
    """Labels of which most names have several, and the one column of numbers, if no header explains them."""
    table, header = records.table, records.table.header
    repeats = vocabulary.SITE, vocabulary.REPEAT, vocabulary.WHERE_AND_WHEN
    unexplained = [column for column in varying if not any(header[column] in words for words in repeats)]
    values = [
        column
        for column in unexplained
        if table.cells.is_number[table.body[:, column]].mean() > 0.2
        and not (is_identifier(header[column]) or counts_rows(table, column))
    ]
    kinds = [
        column
        for column in unexplained
        if column in labels
        and len(set(zip(records.owner, table.body[:, column], strict=True))) > 1.5 * len(records.names)
    ]
    return (kinds, values) if len(values) == 1 else ([], [])
