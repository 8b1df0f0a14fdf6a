"""Which sheet holds which table, which way round it lies and where its names are: decided by matching names.

Every possible arrangement gets a score, about 1 for each side whose names all match, and a little for titles
that agree. The best is taken. If another is as good, the user is asked.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

from traitlab.data import vocabulary
from traitlab.data.matching import Key
from traitlab.data.names import Names, agreement, candidates, column_names, header_names
from traitlab.data.report import Assumption, ChoiceNeeded, Notes
from traitlab.data.spelling import fold, fold_loosely
from traitlab.data.table import Table, find_table
from traitlab.data.upload import Upload
from traitlab.errors import InputError, check_choice, listing

AMOUNT_LAYOUTS = ("species_in_columns", "species_in_rows", "long")
_DOWN_AND_ACROSS = {
    "traits": ("species_in_rows", "species_in_columns"),
    "environment": ("sites_in_rows", "sites_in_columns"),
}
_TIE, _IMPOSSIBLE = 0.01, -5.0
_LINKED = 0.4
"""What a single matching name is worth: more than any guess."""


@dataclass(frozen=True, eq=False)
class Described:
    """A table of traits or of the environment, and where its names are."""

    table: Table
    names: Names
    across: bool = False
    score: float = 0.0
    linked: bool = False


@dataclass(frozen=True, eq=False)
class Amounts:
    """A table of abundances, where its sites and species are named, and what describes each."""

    table: Table
    layout: str
    sites: Names
    species: Names
    score: float = 0.0
    described: tuple[list[Described], ...] = ()


Arrangement = TypeVar("Arrangement", Described, Amounts)


def tables_in(upload: Upload, role: str, notes: Notes) -> list[Table]:
    """The tables of this file that could play the role."""
    choices = notes.choices
    tables, refusal = [], None
    for cells in upload.cells(choices.sheet.get(role), choices.delimiter.get(role)):
        try:
            tables.append(find_table(cells, role, choices))
        except InputError as error:
            refusal = refusal or error
    if refusal and not tables:
        raise refusal
    return tables + [
        replace(table, joins_names=False) for table in tables if table.full_names and role != "key"
    ]


def key_in(upload: Upload | None, workbook: Upload, notes: Notes) -> Key | None:
    """The key in its own file, or in the chosen sheet of the workbook that holds the other tables."""
    if upload is None and "key" in notes.choices.sheet and workbook.is_workbook:
        upload = workbook
    if upload is None:
        return None
    tables = tables_in(upload, "key", notes)
    tables = [table for table in tables if len(table.header) > 1] or tables
    if len(tables) > 1:
        raise _which_sheet(tables)
    tables[0].record(notes, upload.sheet_names)
    return Key(tables[0], notes)


def ways_to_describe(tables: list[Table], notes: Notes) -> list[Described]:
    """Each place where these tables of traits, or of the environment, might have their names."""
    ways = []
    for table in tables:
        role = table.role
        down, across = _DOWN_AND_ACROSS[role]
        layout = notes.choices.layout.get(role)
        if layout is not None:
            check_choice(layout, (down, across, "long"), f"layout of the {role} table named")
        wanted = {
            fold(name) for name in (notes.choices.trait if role == "traits" else notes.choices.variable)
        }
        measured = table.cells.is_number[table.body[:100]].any()
        prior = _prior(table) + 0.05 * measured + 0.2 * any(fold(t) in wanted for t in table.header)
        sign = 1 if role == "traits" else -1
        if layout != across:
            for names in _row_names(table, notes.choices.names_column.get(role)):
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
        score = _LINKED + fit if fit else 0.15 * same_length + 0.05 * way.names.evident
        scored.append(replace(way, score=way.score + score, linked=fit > 0))
    return sorted(scored, key=lambda way: -way.score)


def settle(
    ways: list[Described], upload: Upload, notes: Notes, ours: Names | None
) -> tuple[Table, int | None]:
    """The best of these ranked ways as a table with a row for each name, and the column of names."""
    best = ways[0]
    table, role = best.table, best.table.role
    if rivals := _rivals(ways, lambda way: way.table.cells):
        raise _which_sheet([way.table for way in rivals])
    column = best.names.column
    if ours and column is not None and _header_is_data(table, column, ours, best.names, notes):
        table = table.without_header()
    table.record(notes, upload.sheet_names)
    layouts = _DOWN_AND_ACROSS[role]
    layout = layouts[best.across]
    notes.assume(f"{table.place}: {layout.replace('_', ' ')}.", "layout", layout, layouts, role)
    if best.across:
        titles = next((names.column for names in candidates(table) if names.evident), 0)
        return table.turn(titles), 0
    _record_column(table, "names_column", column, "names", notes)
    return table, column


def arrange_survey(
    upload: Upload, notes: Notes, key: Key | None, traits: list[Described], environment: list[Described]
) -> Amounts:
    """How the abundances lie, and which of these ways describe their species and their sites."""

    @cache
    def describing(table: Table, names: Names, as_species: bool) -> list[Described]:
        ways = traits if as_species else environment
        others = [way for way in ways if way.table.cells is not table.cells]
        return ranked(names, others or ways, key if as_species else None)

    scored = []
    for way in _ways_to_lie(tables_in(upload, "abundance", notes), notes):
        described = _on_different_sheets(
            _not_amounts(describing(way.table, way.species, True), way.sites),
            _not_amounts(describing(way.table, way.sites, False), way.species),
        )
        species, sites = described[0][0], described[1][0]
        score = species.score + sites.score + _plausibility(way, species.linked, sites.linked)
        for names, other in ((way.sites, species), (way.species, sites)):
            # The counts of one species can look like the numbers of the sites.
            score += _IMPOSSIBLE * (names.doubtful and fold_loosely(names.title) in other.names.folded)
        scored.append(replace(way, score=score, described=described))
    return _settle_amounts(scored, upload, notes, None)


def arrange_communities(
    tables: list[Table], upload: Upload, notes: Notes, key: Key | None, pool: Names
) -> Amounts:
    """How the communities lie. Only their species have names to match."""
    scored = []
    for way in _ways_to_lie(tables, notes):
        fit = agreement(way.species, pool, key)
        if way.layout == "long":
            has_sites = _could_be_records(way)
            score = 0.3 if has_sites else _IMPOSSIBLE
        else:
            has_sites = _numbers_sites(way, pool)
            score = 0.03 * has_sites
            if fit and way.sites.kind > 0:  # "Species" in the corner may head the row, and not the column.
                way = replace(way, sites=replace(way.sites, kind=0))
        score += (
            (_LINKED + fit) * (fit > 0) + 0.05 * way.sites.evident + _plausibility(way, fit > 0, has_sites)
        )
        scored.append(replace(way, score=score))
    return _settle_amounts(scored, upload, notes, pool)


def _plausibility(way: Amounts, species_linked: bool, sites_linked: bool) -> float:
    """What the table's own titles and repeats say for this arrangement."""
    score = _prior(way.table) + 0.1 * (way.species.kind - way.sites.kind)
    repeats = not (way.sites.unique and way.species.unique)
    if way.layout == "long":
        possible = (
            repeats and (species_linked or way.species.kind > 0) and (sites_linked or way.sites.kind < 0)
        )
    else:
        lines = (way.species, species_linked), (way.sites, sites_linked)
        possible = all(linked or names.evident or not names.folded for names, linked in lines)
        score += 0.02 * (way.species.evident + way.sites.evident) - 0.2 * repeats
    return score if possible else score + _IMPOSSIBLE


def _settle_amounts(ways: list[Amounts], upload: Upload, notes: Notes, pool: Names | None) -> Amounts:
    ways = sorted(ways, key=lambda way: -way.score)
    best = ways[0]
    table, role = best.table, best.table.role
    if rivals := _rivals(ways, lambda way: way.table.cells):
        raise _which_sheet([way.table for way in rivals])
    if sheets := _as_well_described(ways):
        raise _which_sheet(sheets)
    matched = best.score > 0.6
    if matched and best.described and (rivals := _rivals(ways, lambda way: way.described[0][0].table.cells)):
        raise _which_sheet([way.described[0][0].table for way in rivals])
    if matched and (rivals := _rivals(ways, lambda way: way.layout)):
        raise ChoiceNeeded(
            f"{table.place}: the names do not show whether the species are in its rows or its columns.",
            Assumption("Layout", "layout", None, [way.layout for way in rivals], role),
        )
    if best.layout == "long" and (rivals := _rivals(ways, lambda way: way.sites.column)):
        columns = [table.reference(way.sites.column) for way in rivals]
        raise ChoiceNeeded(
            f"{table.place}: any of the columns {listing(columns)} could name the sites.",
            Assumption("Column of sites", "site_column", None, columns),
        )
    if best.described and role not in notes.choices.layout:
        traits, environment = (ways[0] for ways in best.described)
        if traits.names.kind < 0 < environment.names.kind:
            raise ChoiceNeeded(
                f"{traits.table.place} seems to describe sites, and {environment.table.place} species. "
                "Were the traits and the environment swapped?",
                Assumption("They were not", "layout", None, [best.layout], role),
            )
    theirs = pool or best.described[0][0].names
    if best.layout == "long" and _header_is_data(table, best.species.column, theirs, None, notes):
        table = table.without_header()
    table.record(notes, upload.sheet_names)
    text = "one row for each site and species" if best.layout == "long" else best.layout.replace("_", " ")
    notes.assume(f"{table.place}: {text}.", "layout", best.layout, AMOUNT_LAYOUTS, role)
    if best.layout == "long":
        _record_column(table, "site_column", best.sites.column, "sites", notes)
        _record_column(table, "species_column", best.species.column, "species", notes)
    else:
        down = best.sites if best.layout == "species_in_columns" else best.species
        _record_column(table, "names_column", down.column, "names", notes)
    return replace(best, table=table)


def _as_well_described(ways: list[Amounts]) -> list[Table]:
    """The sheets, if there are several, whose sites and species both match: those of two years, say."""

    def matched(way: Amounts) -> list[object]:
        return [best.table.cells for best, *_ in way.described if best.linked and best.score > _LINKED + 0.5]

    taken, hint = matched(ways[0]), _prior(ways[0].table)
    sheets = {
        way.table.cells: way.table
        for way in (ways if len(taken) == 2 else ())
        if matched(way) == taken
        and way.table.cells not in taken
        and way.score > 0
        and _prior(way.table) >= hint
    }
    return list(sheets.values()) if len(sheets) > 1 else []


def _ways_to_lie(tables: list[Table], notes: Notes) -> list[Amounts]:
    ways = [way for table in tables for way in _layouts_of(table, notes)]
    if not ways:
        raise InputError(f"{tables[0].place} needs a column of sites and a column of species to be long.")
    return ways


def _layouts_of(table: Table, notes: Notes) -> Iterator[Amounts]:
    choices = notes.choices
    layout = choices.layout.get(table.role)
    if layout is not None:
        check_choice(layout, AMOUNT_LAYOUTS, f"layout of the {table.role} table named")
    elif choices.site_column or choices.species_column or choices.abundance_column:
        layout = "long"
    columns = candidates(table)
    if len(table.header) == 1 and table.role == "communities":  # A list of species is one community.
        yield Amounts(table, "long", Names(count=1), column_names(table, 0))
        return
    if layout != "long":
        across = header_names(table)
        for down in _row_names(table, choices.names_column.get(table.role), columns):
            if down.doubtful and not down.unique:
                continue
            if layout in (None, "species_in_columns"):
                yield Amounts(table, "species_in_columns", down, across)
            if layout in (None, "species_in_rows"):
                yield Amounts(table, "species_in_rows", across, down)
    if layout in (None, "long"):
        all_species = _row_names(table, choices.species_column, columns)
        for sites in _row_names(table, choices.site_column, columns):
            for species in all_species:
                if None not in (sites.column, species.column) and sites.column != species.column:
                    yield Amounts(table, "long", sites, species)


def _row_names(table: Table, chosen: str | int | None, found: list[Names] | None = None) -> list[Names]:
    """The chosen column of names, or else every candidate and the possibility that there is none."""
    nameless = Names(count=len(table.rows))
    if chosen is None:
        return [*(candidates(table) if found is None else found), nameless]
    column = table.find(chosen)
    return [nameless if column is None else replace(column_names(table, column), title="id")]


def _could_be_records(way: Amounts) -> bool:
    """With no table of sites to match, records show by their title or by species that come back."""
    sites = way.sites
    table, species = way.table, way.species
    if species.unique and sites.column is not None and species.column is not None:
        # A site may well be called Island, and numbers below that name are then its abundances.
        codes = table.body[:, sites.column]
        texts = set(map(str.casefold, table.cells.texts[codes[table.cells.is_word[codes]]]))
        named = bool(texts - vocabulary.PRESENCE.keys() - vocabulary.COVER_CLASSES)
        numbered = (table.cells.values[codes] > 0).all()
        has_amounts = numbered and any(title in vocabulary.AMOUNT for title in table.header)
        leads, returns = sites.column < species.column, len(species.folded) < species.count - 1
        if len(table.header) > 3:
            return sites.kind < 0 and (named or has_amounts)
        if not (named or has_amounts or leads or returns or sites.title == "id"):
            return False
    plain = not sites.doubtful or (len(way.table.header) <= 3 and sites.column == 0)
    return (
        sites.kind < 0 or sites.title == "id" or (plain and not sites.row_numbers and not way.species.unique)
    )


def _numbers_sites(way: Amounts, pool: Names) -> bool:
    """Whether the first column is site numbers under a header that is neither familiar nor a species."""
    sites = way.sites
    if sites.column != 0 or not sites.doubtful:
        return False
    return (
        len(sites.folded) == sites.count > 2
        and "0" not in sites.folded
        and fold_loosely(sites.title) not in pool.folded
    )


def _not_amounts(ways: list[Described], crossing: Names) -> list[Described]:
    """Rank a table lower if it measures the ``crossing`` names: it holds further abundances."""
    if len({way.table.cells for way in ways}) == 1:
        return ways
    scored = []
    for way in ways:
        titles = way.table.texts(0)[:20] if way.across else way.table.header[:20]
        repeats = 2 * sum(fold_loosely(title) in crossing.folded for title in titles) > len(titles)
        scored.append(replace(way, score=way.score - 0.1 * repeats))
    return sorted(scored, key=lambda way: -way.score)


def _on_different_sheets(first: list[Described], second: list[Described]) -> tuple[list[Described], ...]:
    """One sheet of a workbook does not describe both species and sites, unless it matches both."""
    if first[0].table.cells is not second[0].table.cells or (first[0].linked and second[0].linked):
        return first, second
    taken = first[0].table.cells
    if first[0].score >= second[0].score:
        return first, [way for way in second if way.table.cells is not taken] or second
    return [way for way in first if way.table.cells is not taken] or first, second


def _header_is_data(table: Table, column: int | None, ours: Names, below: Names | None, notes: Notes) -> bool:
    """Whether what heads the names is itself one of them."""
    if column is None or not table.header_row or table.role in notes.choices.header_row:
        return False
    title = table.header[column]
    if title in vocabulary.SITE or title in vocabulary.SPECIES or fold_loosely(title) not in ours.folded:
        return False
    return below is None or fold_loosely(title) not in below.folded or not below.unique


def _prior(table: Table) -> float:
    """Up for a sheet named after this role; down for one named after another, and for names left in parts."""
    sheet, in_parts = table.cells.sheet or "", -0.3 * (not table.joins_names)
    if sheet in vocabulary.SHEETS[table.role]:
        return in_parts + 0.15
    return in_parts - 0.15 * any(sheet in words for words in vocabulary.SHEETS.values())


def _rivals(ways: Sequence[Arrangement], by: Callable[[Arrangement], Any]) -> list[Arrangement]:
    """The ways that are as good as the first, one for each value of ``by``, if there are several."""
    tied = {by(way): way for way in ways if way.score > ways[0].score - _TIE}
    return list(tied.values()) if len(tied) > 1 else []


def _which_sheet(tables: list[Table]) -> ChoiceNeeded:
    role, sheets = tables[0].role, [table.cells.sheet for table in tables]
    return ChoiceNeeded(
        f"The {role} table could be {' or '.join(table.place for table in tables[:4])}.",
        Assumption(f"Sheet of the {role} table", "sheet", None, sheets, role),
    )


def _record_column(table: Table, choice: str, column: int | None, what: str, notes: Notes) -> None:
    others = [table.reference(other) for other in range(min(len(table.header), 12))]
    about = table.role if choice == "names_column" else None
    text = f"{table.place}: no column holds the {what}."
    if column is not None:
        text = f"{table.where(None, column)} holds the {what}."
    if column in table.full_names:
        example = next(filter(None, table.full_names[column]))
        text += f" Other columns complete them, as in {example!r}."
    notes.assume(text, choice, table.reference(column), [*others, 0] if about else others, about)
