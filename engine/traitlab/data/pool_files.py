"""Pools and communities from a user's files. The keyword arguments are those of ``Choices``."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import pandas as pd

from traitlab.data import vocabulary
from traitlab.data.amounts import Matrix, matrix_of
from traitlab.data.arrangements import key_in, tables_in
from traitlab.data.describing import ranked, settle, ways_to_describe
from traitlab.data.joining import SPECIES, Join
from traitlab.data.layout import arrange_communities
from traitlab.data.matching import Key, Side, match
from traitlab.data.measurements import Measurements
from traitlab.data.names import Names, candidates, header_names, names_of
from traitlab.data.one_table import own_part
from traitlab.data.pool import Pool
from traitlab.data.records import Records, records_in
from traitlab.data.report import Assumption, ChoiceNeeded, MatchReport, Notes, counted
from traitlab.data.spelling import fold
from traitlab.data.table import Table
from traitlab.data.tree import Tree
from traitlab.data.upload import Source, Upload, opened
from traitlab.errors import InputError, check_type, listing


@dataclass(frozen=True, eq=False)
class PoolReading:
    pools: Mapping[str, Pool]
    """One for each trait, of the species that have a value."""
    communities: pd.DataFrame | None
    """Sites × the species that are in any of the pools."""
    report: MatchReport


def read_pool(
    tree: Source | None,
    traits: Source,
    *,
    trait: str | None = None,
    log: bool = False,
    key: Source | None = None,
    **choices: Any,
) -> Pool:
    """The species that have this trait and, unless ``tree`` is None, a tip in the tree.

    ``trait`` may be left out if the table has only one. :func:`pool_reading` reads several, with a report.
    """
    reading = pool_reading(tree, traits, trait=trait, log=log, key=key, **choices)
    if len(reading.pools) > 1:
        raise ChoiceNeeded(
            f"The table has the traits {listing(reading.pools, most=8)}, and a pool has one.",
            Assumption("Trait", "trait", None, list(reading.pools)),
        )
    reading.report.warn_of_mismatches()
    return next(iter(reading.pools.values()))


def read_communities(
    communities: Source, pool: Pool | Iterable[Pool], *, key: Source | None = None, **choices: Any
) -> pd.DataFrame:
    """Sites × the species of ``pool``, or of several pools, spelt as they are there."""
    notes = Notes(choices)
    file, key_file = opened(communities, key)
    if file is None:
        raise InputError("Give the file that holds the communities.")
    pools = list(pool) if isinstance(pool, Iterable) else [pool]
    for one in pools:
        check_type(one, Pool, "pool", "call read_pool")
    species = list(dict.fromkeys(name for one in pools for name in one.species))
    tables, translator = tables_in(file, "communities", notes), key_in(key_file, file, notes)
    matrix = _matrix(tables, file, species, translator, notes)
    join, pairs = _join(matrix, Side("the pool", species), species, translator, notes)
    table = _communities(join, pairs, species)
    notes.report("").warn_of_mismatches()
    return table


def pool_reading(
    tree: Source | None,
    traits: Source,
    communities: Source | None = None,
    *,
    key: Source | None = None,
    **choices: Any,
) -> PoolReading:
    """A pool for each ``trait`` (by default, each numeric column), the communities and the match report.

    Species are spelt as in ``traits``.
    """
    notes = Notes(choices)
    tree_file, traits_file, sites_file, key_file = opened(tree, traits, communities, key)
    if traits_file is None:
        raise InputError("A pool needs a table of traits.")
    translator = key_in(key_file, traits_file, notes)
    phylogeny = _chosen_tree(tree_file, notes) if tree_file else None
    tables = tables_in(sites_file, "communities", notes) if sites_file else []
    records = _trait_records(traits_file, phylogeny, tables, translator, notes)

    listed = replace(records.side, names=_listed_species(records, phylogeny, notes))
    if phylogeny and tree_file:
        phylogeny = _renamed(phylogeny, tree_file.name, listed, translator, notes)
    else:
        listed.refuse_collisions()
    matrix = None
    if sites_file:
        tables = [one for one in tables if one.cells is not records.table.cells] or tables
        matrix = _matrix(tables, sites_file, records.names, translator, notes)
        records = own_part(records, matrix, notes, None)
    values = Measurements(records, notes).read(
        list(phylogeny.labels if phylogeny else listed.names), pool=True
    )
    pools = {str(name): Pool(column.dropna(), phylogeny) for name, column in values.items()}
    species = list(values.dropna(how="all").index)
    summary = (
        f"Read a pool of {len(species):,} species with {counted(len(pools), 'trait')} and "
        f"{'a' if phylogeny else 'no'} tree."
    )

    table, shares = None, {}
    if matrix:
        join, pairs = _join(matrix, records.side, species, translator, notes, records.titles)
        for kept, reason in (
            (set(listed.names), f"left out of {listed.place}"),
            (set(values.index), "not in the tree"),
            (set(species), "with no value of any trait"),
        ):
            join.drop(SPECIES, [pairs[name] not in kept for name in join.labels(SPECIES)], reason)
        table = _communities(join, pairs, species)
        gaps = values.loc[[pairs[name] for name in join.labels(SPECIES)]].isna()
        shares = {name: join.share(SPECIES, column.to_numpy()) for name, column in gaps.items()}
        summary += (
            f" Its species hold {join.share_kept:.1%} of the abundance at {counted(len(table), 'site')}."
        )
    notes.drop("traits", "species", values.index[values.isna().all(axis=1)], "with no value of any trait")
    for name, column in values.loc[species].items():
        notes.drop_gaps("traits", "species", column.index[column.isna()], str(name), shares.get(name))
    if translator:
        translator.note_if_idle()
    return PoolReading(pools, table, notes.report(summary))


def _chosen_tree(file: Upload, notes: Notes) -> Tree:
    trees, number = file.trees, notes.choices.tree_number
    tree = trees.tree(number)
    if len(trees) > 1:
        text = f"{file.name} holds {len(trees):,} trees, and number {number} is used."
        notes.assume(text, "tree_number", number, range(1, min(len(trees), 1000) + 1))
    return tree


def _trait_records(
    file: Upload, tree: Tree | None, tables: list[Table], key: Key | None, notes: Notes
) -> Records:
    """The rows of traits, named by the line that matches the tips or, with no tree, the communities."""
    ours = names_of(tree.labels) if tree else None
    own = tables_in(file, "traits", notes)
    # A table that holds both would match itself whichever way it lies.
    if ours is None and not all(one.cells.same_as(other.cells) for one in tables for other in own):
        lines = [names for table in tables for names in (header_names(table), *candidates(table))]
        ours = Names(count=0, folded=frozenset().union(*(line.folded for line in lines if line.kind >= 0)))
    ways = ranked(ours, ways_to_describe(own, notes), key)
    table, column = settle(ways, file, notes, ours)
    if column is None:
        raise ChoiceNeeded(
            f"{table.place} has no column of species names. Its columns are {listing(table.header)}.",
            Assumption("Column of names", "names_column", None, [table.reference(0)], "traits"),
        )
    return records_in(table, column, notes)


def _listed_species(records: Records, tree: Tree | None, notes: Notes) -> list[str]:
    """The names in a table of traits, without its totals and what the user leaves out."""
    totals = list(compress(records.names, vocabulary.summaries(records.names)))
    if totals and tree:  # MEAN is also the code of Mercurialis annua.
        tips = set(map(fold, tree.labels))
        totals = [name for name in totals if fold(name) not in tips]
    for name in totals:
        notes.offer(f"{name!r} in {records.table.place} looks like a total.", "keep", [name])
    totals = [name for name in totals if not notes.listed("keep", name, "traits")]
    ignored = [name for name in records.names if notes.listed("ignore", name, "traits")]
    notes.drop("traits", "rows", totals, "a total")
    notes.drop("traits", "species", ignored, "as chosen")
    gone = {*totals, *ignored}
    return [name for name in records.names if name not in gone]


def _renamed(tree: Tree, place: str, species: Side, key: Key | None, notes: Notes) -> Tree:
    """The tree of these species, with their spelling at its tips."""
    pairs = match(Side(place, tree.labels), species, "species", notes, key)
    found = set(pairs.values())
    tips = tuple(label for label in tree.labels if label not in pairs)
    rows = tuple(name for name in species.names if name not in found)
    notes.drop("traits", "species", rows, f"not in {place}", unmatched=tips)
    notes.drop("tree", "species", tips, f"not in {species.place}", unmatched=rows)
    if len(pairs) < 2:
        raise InputError(
            f"Only {listing(pairs)} is in both {place} and {species.place}. The first also has "
            f"{listing(tips) or 'nothing'}; the second has {listing(rows) or 'nothing'}."
        )
    tree = tree.prune(pairs) if tips else tree
    return replace(tree, labels=tuple(pairs[label] for label in tree.labels))


def _matrix(tables: list[Table], file: Upload, species: list[str], key: Key | None, notes: Notes) -> Matrix:
    return matrix_of(arrange_communities(tables, file, notes, key, names_of(species)), notes)


def _join(
    matrix: Matrix,
    known: Side,
    pool: list[str],
    key: Key | None,
    notes: Notes,
    titles: Sequence[str] = (),
) -> tuple[Join, dict[str, str]]:
    join = Join(matrix, notes, ((), [*known.names, *(key.names if key else ())]), titles)
    if join.matrix.species.names is None:
        raise InputError(
            f"{matrix.table.place} has no names of species, such as {listing(known.names, most=3)}."
        )
    pairs = join.by_name(SPECIES, known, key)
    join.drop_pool(set(pairs.values()) >= set(pool))
    return join, pairs


def _communities(join: Join, pairs: dict[str, str], species: list[str]) -> pd.DataFrame:
    join.read()
    return join.frame().rename(columns=pairs).reindex(columns=species, fill_value=0.0)
