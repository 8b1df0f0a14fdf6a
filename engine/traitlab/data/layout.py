"""The arrangement of a table of abundances or of communities."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from traitlab.data import vocabulary
from traitlab.data.arrangements import (
    LINKED,
    Amounts,
    Described,
    header_is_data,
    prior_of,
    record_column,
    rivals_of,
    row_names,
    tables_in,
    which_sheet,
)
from traitlab.data.describing import ranked
from traitlab.data.matching import Key
from traitlab.data.names import Names, agreement, candidates, column_names, header_names
from traitlab.data.report import Assumption, ChoiceNeeded, Notes
from traitlab.data.species_lists import as_checklist, refuse_lists_by_site
from traitlab.data.spelling import fold_loosely
from traitlab.data.table import Table
from traitlab.data.upload import Upload
from traitlab.errors import InputError, check_choice, listing

AMOUNT_LAYOUTS = ("species_in_columns", "species_in_rows", "long")
_IMPOSSIBLE = -5.0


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
    return _settle_amounts(scored, upload, notes, key, None)


def arrange_communities(
    tables: list[Table], upload: Upload, notes: Notes, key: Key | None, pool: Names
) -> Amounts:
    """How the communities lie. Only their species have names to match."""
    scored = []
    for way in _ways_to_lie(tables, notes):
        fit = agreement(way.species, pool, key)
        if way.layout == "long":
            has_sites = notes.choices.site_column is not None or _could_be_records(way)
            score = 0.3 if has_sites else _IMPOSSIBLE
        else:
            has_sites = _numbers_sites(way, pool)
            score = 0.03 * has_sites - 0.2 * (agreement(way.sites, pool) > 0.5 and way.sites.kind > 0)
            if fit and way.sites.kind > 0:  # "Species" in the corner may head the row, and not the column.
                way = replace(way, sites=replace(way.sites, kind=0))
        score += (
            (LINKED + fit) * (fit > 0) + 0.05 * way.sites.evident + _plausibility(way, fit > 0, has_sites)
        )
        scored.append(replace(way, score=score))
    return _settle_amounts(scored, upload, notes, key, pool)


def _plausibility(way: Amounts, species_linked: bool, sites_linked: bool) -> float:
    """What the table's own titles and repeats say for this arrangement."""
    score = prior_of(way.table) + 0.1 * (way.species.kind - way.sites.kind)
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


def _settle_amounts(
    ways: list[Amounts], upload: Upload, notes: Notes, key: Key | None, pool: Names | None
) -> Amounts:
    ways = sorted(ways, key=lambda way: -way.score)
    best = ways[0]
    table, role = best.table, best.table.role
    if rivals := rivals_of(ways, lambda way: way.table.cells):
        raise which_sheet([way.table for way in rivals])
    if sheets := _as_well_described(ways):
        raise which_sheet(sheets)
    theirs = pool or best.described[0][0].names
    if notes.choices.species_column is None:
        refuse_lists_by_site(best, [theirs.folded, *(key.columns if key else ())])
    matched = best.score > 0.6
    if (
        matched
        and best.described
        and (rivals := rivals_of(ways, lambda way: way.described[0][0].table.cells))
    ):
        raise which_sheet([way.described[0][0].table for way in rivals])
    if matched and (rivals := rivals_of(ways, lambda way: way.layout)):
        raise ChoiceNeeded(
            f"{table.place}: the names do not show whether the species are in its rows or its columns.",
            Assumption("Layout", "layout", None, [way.layout for way in rivals], role),
        )
    if best.layout == "long" and (rivals := rivals_of(ways, lambda way: way.sites.column)):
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
    if pool:
        _refuse_repeated_sites(best, notes)
        best = as_checklist(best) if best.species.folded & pool.folded or key else best
    if best.layout == "long" and header_is_data(table, best.species.column, theirs, None, notes):
        table = table.without_header()
    table.record(notes, upload.sheet_names)
    text = "one row for each site and species" if best.layout == "long" else best.layout.replace("_", " ")
    notes.assume(f"{table.place}: {text}.", "layout", best.layout, AMOUNT_LAYOUTS, role)
    if best.layout == "long":
        record_column(table, "site_column", best.sites.column, "sites", notes)
        record_column(table, "species_column", best.species.column, "species", notes)
    else:
        down = best.sites if best.layout == "species_in_columns" else best.species
        record_column(table, "names_column", down.column, "names", notes)
    return replace(best, table=table)


def _refuse_repeated_sites(way: Amounts, notes: Notes) -> None:
    """Visits to one site would pass for so many sites, and lose their names."""
    table = way.table
    if way.layout != "species_in_columns" or table.role in notes.choices.names_column:
        return
    if way.sites.column is not None and not way.sites.row_numbers:
        return
    for names in candidates(table):
        if names.column is None or names.unique or names.doubtful:
            continue
        if names.kind < 0 or (names.column == 0 and names.kind == 0):
            [(name, rows)] = Counter(filter(None, table.names(names.column))).most_common(1)
            if rows > 1:
                raise ChoiceNeeded(
                    f"{table.where(None, names.column)} has {name!r} in {rows} rows. Merge them, or give "
                    "each a name of its own, such as the site and the year.",
                    Assumption(
                        "Each row is a community, by its number", "names_column", None, (0,), table.role
                    ),
                )


def _as_well_described(ways: list[Amounts]) -> list[Table]:
    """The sheets, if there are several, whose sites and species both match: those of two years, say."""

    def matched(way: Amounts) -> list[object]:
        return [best.table.cells for best, *_ in way.described if best.linked and best.score > LINKED + 0.5]

    taken, hint = matched(ways[0]), prior_of(ways[0].table)
    sheets = {
        way.table.cells: way.table
        for way in (ways if len(taken) == 2 else ())
        if matched(way) == taken
        and way.table.cells not in taken
        and way.score > 0
        and prior_of(way.table) >= hint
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
    if table.role == "communities" and (len(table.header) == 1 or str(choices.site_column) == "0"):
        for species in row_names(table, choices.species_column, columns or [column_names(table, 0)]):
            if species.column is not None:  # A list of species is one community.
                yield Amounts(table, "long", Names(count=1), species)
        return
    if layout != "long":
        across = header_names(table)
        for down in row_names(table, choices.names_column.get(table.role), columns):
            if down.doubtful and not down.unique:
                continue
            if layout in (None, "species_in_columns"):
                yield Amounts(table, "species_in_columns", down, across)
            if layout in (None, "species_in_rows"):
                yield Amounts(table, "species_in_rows", across, down)
    if layout in (None, "long"):
        all_species = row_names(table, choices.species_column, columns)
        for sites in row_names(table, choices.site_column, columns):
            for species in all_species:
                if None not in (sites.column, species.column) and sites.column != species.column:
                    yield Amounts(table, "long", sites, species)


def _could_be_records(way: Amounts) -> bool:
    """With no table of sites to match, records show by their title or by species that come back."""
    sites = way.sites
    table, species = way.table, way.species
    if species.unique and sites.column is not None and species.column is not None:
        # A site may well be called Island, and numbers below that name are then its abundances.
        codes = table.body[:, sites.column]
        named = bool(table.cells.is_label[codes].any())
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
    """Whether the sites are numbered by their rows, or under a header that is no species."""
    sites = way.sites
    if sites.column != 0 or not sites.doubtful:
        return sites.row_numbers and not sites.second_best
    return (
        len(sites.folded) == sites.count > 2
        and ("0" not in sites.folded or sites.folded == set(map(str, range(sites.count))))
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
