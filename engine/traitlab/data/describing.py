"""The arrangement of a table of traits or of the environment."""

from dataclasses import replace

from traitlab.data.arrangements import (
    LINKED,
    Described,
    header_is_data,
    prior_of,
    record_column,
    rivals_of,
    row_names,
    which_sheet,
)
from traitlab.data.choices import DOWN_AND_ACROSS
from traitlab.data.matching import Key
from traitlab.data.names import Names, agreement, candidates, header_names
from traitlab.data.report import Notes
from traitlab.data.spelling import fold
from traitlab.data.table import Table
from traitlab.data.upload import Upload
from traitlab.errors import check_choice


def ways_to_describe(tables: list[Table], notes: Notes) -> list[Described]:
    """Each place where these tables of traits, or of the environment, might have their names."""
    ways = []
    for table in tables:
        role = table.role
        down, across = DOWN_AND_ACROSS[role]
        layout = notes.choices.layout.get(role)
        if layout is not None:
            check_choice(layout, (down, across, "long"), f"layout of the {role} table named")
        wanted = {
            fold(name) for name in (notes.choices.trait if role == "traits" else notes.choices.variable)
        }
        measured = table.cells.is_number[table.body[:100]].any()
        prior = prior_of(table) + 0.05 * measured + 0.2 * any(fold(t) in wanted for t in table.header)
        sign = 1 if role == "traits" else -1
        if layout != across:
            for names in row_names(table, notes.choices.names_column.get(role)):
                if role == "traits" or names.unique or not names.doubtful:
                    ways.append(Described(table, names, False, prior + 0.1 * sign * names.kind))
        if layout == across or (layout is None and role not in notes.choices.names_column):
            # A header is taken for the names only if it matches, looks like them, or was chosen.
            names = header_names(table)
            names = replace(names, presumed=layout is None and names.kind != sign)
            ways.append(Described(table, names, True, prior + 0.1 * sign * names.kind - 0.03))
    return ways


def ranked(ours: Names | None, ways: list[Described], key: Key | None) -> list[Described]:
    """The ways in which a table could describe ``ours``, the best first."""
    scored = []
    for way in ways:
        fit = agreement(ours, way.names, key) if ours else 0.0
        if not fit and way.names.folded and not way.names.evident:
            continue
        same_length = ours is not None and way.names.count == ours.count and not way.across
        score = LINKED + fit if fit else 0.15 * same_length + 0.05 * way.names.evident
        scored.append(replace(way, score=way.score + score, linked=fit > 0))
    return sorted(scored, key=lambda way: -way.score)


def settle(
    ways: list[Described], upload: Upload, notes: Notes, ours: Names | None
) -> tuple[Table, int | None]:
    """The best of these ranked ways as a table with a row for each name, and the column of names."""
    best = ways[0]
    table, role = best.table, best.table.role
    if rivals := rivals_of(ways, lambda way: way.table.cells):
        raise which_sheet([way.table for way in rivals])
    column = best.names.column
    if ours and column is not None and header_is_data(table, column, ours, best.names, notes):
        table = table.without_header()
    table.record(notes, upload.sheet_names)
    layouts = DOWN_AND_ACROSS[role]
    layout = layouts[best.across]
    notes.assume(f"{table.place}: {layout.replace('_', ' ')}.", "layout", layout, layouts, role)
    if best.across:
        titles = next((names.column for names in candidates(table) if names.evident), 0)
        return table.turn(titles), 0
    record_column(table, "names_column", column, "names", notes)
    return table, column
