"""From a labelled survey to the arrays of one question: what is dropped, and how columns are coded."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from traitlab.compilation import brief_kernel, kernel
from traitlab.data.survey import Survey
from traitlab.errors import InputError, check_choice, check_choices, check_type, listing
from traitlab.interaction.method import Design

FEWEST = 3
"""The fewest occupied sites, and the fewest species, with which a question can be asked."""

MOST_PRODUCTS = 2_000
"""The most trait × variable products in one question. A factor counts its levels less one."""

Names = str | Sequence[str] | None
Blocks: TypeAlias = str | pd.Series | None


@dataclass(frozen=True, kw_only=True)
class Dropped:
    """The sites and species that one question had to leave out, by cause."""

    sites_missing_value: tuple[str, ...] = ()
    species_missing_value: tuple[str, ...] = ()
    empty_sites: tuple[str, ...] = ()
    absent_species: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def __str__(self) -> str:
        causes = (
            (self.sites_missing_value, "site", "sites", "with a missing value"),
            (self.species_missing_value, "species", "species", "with a missing value"),
            (self.empty_sites, "site", "sites", "with no species"),
            (self.absent_species, "species", "species", "found at no site"),
        )
        parts = [
            f"{len(labels)} {one if len(labels) == 1 else many} {cause} ({listing(labels, most=3)})"
            for labels, one, many, cause in causes
            if labels
        ]
        return f"Left out: {'; '.join(parts)}." if parts else ""


@dataclass(frozen=True, kw_only=True, eq=False)
class Prepared:
    """A `Design` with its labels. A factor's columns are named ``"Form=2"``; its first level has none."""

    design: Design
    sites: pd.Index
    species: pd.Index
    traits: tuple[str, ...]
    variables: tuple[str, ...]
    trait_columns: tuple[str, ...]
    variable_columns: tuple[str, ...]
    dropped: Dropped
    notes: tuple[str, ...]


@kernel
def _occupied(abundance: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The table without its empty rows and columns, and the positions of those that remain."""
    sites, species = np.empty(abundance.shape[0], np.int64), np.empty(abundance.shape[1], np.int64)
    largest = np.zeros(abundance.shape[1])
    n = m = 0
    for i in range(sites.size):
        found = 0
        for j in range(species.size):
            found += abundance[i, j] > 0.0
            largest[j] = max(largest[j], abundance[i, j])
        sites[n] = i
        n += found > 0
    for j in range(species.size):
        species[m] = j
        m += largest[j] > 0.0
    table = np.empty((n, m))
    for i in range(n):
        for j in range(m):
            table[i, j] = abundance[sites[i], species[j]]
    return table, sites[:n], species[:m]


@kernel
def _standardised(
    values: np.ndarray, rows: np.ndarray, keep_redundant: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The given rows with mean 0 and sd 1, and which columns add something to those before them."""
    n, width = rows.size, values.shape[1]
    scores, basis = np.empty((width, n)), np.empty((width, n))
    columns = np.empty(width, np.int64)
    kept = 0
    for column in range(width):
        size = mean = squares = 0.0
        for i in range(n):
            size = max(size, abs(values[rows[i], column]))
        for i in range(n):
            scores[kept, i] = values[rows[i], column] / size - values[rows[0], column] / size
            mean += scores[kept, i] / n
        for i in range(n):
            squares += (scores[kept, i] - mean) * (scores[kept, i] - mean)
        sd = math.sqrt(squares / (n - 1))
        if not sd > 1e-14:
            continue
        for i in range(n):
            scores[kept, i] = basis[kept, i] = (scores[kept, i] - mean) / sd
        if not keep_redundant:
            for earlier in range(kept + 1):
                overlap = 0.0
                for i in range(n):
                    overlap += basis[earlier, i] * basis[kept, i]
                for i in range(n):
                    if earlier < kept:
                        basis[kept, i] -= overlap * basis[earlier, i]
                    else:
                        basis[kept, i] /= math.sqrt(overlap)
            if kept == n - 1 or not overlap > 1e-12 * n:
                continue
        columns[kept] = column
        kept += 1
    result = np.empty((n, kept))
    for i in range(n):
        for column in range(kept):
            result[i, column] = scores[column, i]
    return result, columns[:kept]


@brief_kernel
def _cleaned(
    abundance: np.ndarray, traits: np.ndarray, variables: np.ndarray, keep_redundant: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The steps above in one call, which takes a thirtieth of the time that drawing the table did."""
    table, sites, species = _occupied(abundance)
    if min(table.shape) >= FEWEST:
        traits = _standardised(traits, species, keep_redundant)[0]
        variables = _standardised(variables, sites, keep_redundant)[0]
    return table, traits, variables


def _check_size(table: np.ndarray, left_out: object = "") -> None:
    if min(table.shape) < FEWEST:
        raise InputError(
            f"The table is too empty: it has {table.shape[1]} species at {table.shape[0]} sites, and at "
            f"least {FEWEST} of each are needed. {left_out}".strip()
        )


def make_design(
    abundance: np.ndarray, traits: np.ndarray, variables: np.ndarray, *, keep_redundant: bool = False
) -> Design:
    """A `Design` from complete C-ordered float arrays: empty rows and columns go, the rest is standardised.

    A column that is a linear combination of earlier ones is dropped, which changes no joint test.
    ``keep_redundant`` keeps it, for penalised fits.
    """
    table, traits, variables = _cleaned(abundance, traits, variables, keep_redundant)
    _check_size(table)
    if not (traits.size and variables.size):
        raise InputError("The trait or the variable has only one value, so there is nothing to test.")
    return Design(table, traits, variables)


def column_names(table: pd.DataFrame, names: Names, what: str) -> tuple[str, ...]:
    """The columns that a user named, checked and without repeats. ``None`` means all of them."""
    valid = table.columns.tolist()
    return tuple(valid) if names is None else check_choices(names, valid, what)


def variable_names(survey: Survey, names: Names, blocks: Blocks) -> tuple[str, ...]:
    """As `column_names`, but "all variables" leaves out the column that names the blocks."""
    check_type(survey, Survey, "survey", "call read_survey, or Survey(abundance, traits, environment)")
    column = blocks.name if isinstance(blocks, pd.Series) else blocks
    if names is None and isinstance(column, str):
        names = [name for name in survey.environment.columns if name != column]
    return column_names(survey.environment, names, "environmental variable")


def block_labels(survey: Survey, blocks: Blocks) -> pd.Series | None:
    """Each site's block, in the survey's order."""
    if blocks is None:
        return None
    if isinstance(blocks, str):
        return survey.environment[check_choice(blocks, survey.environment.columns.tolist(), "block column")]
    if not isinstance(blocks, pd.Series):
        raise InputError("blocks must be the name of an environment column, or a Series indexed by site.")
    labels = pd.Series(blocks).rename(index=str)
    if labels.index.has_duplicates:
        raise InputError(f"blocks has the sites {listing(labels.index[labels.index.duplicated()])} twice.")
    absent = survey.abundance.index.difference(labels.index, sort=False)
    if len(absent):
        raise InputError(f"blocks has no entry for the sites {listing(absent)}. Index it by site.")
    return labels.loc[survey.abundance.index]


def _coded(
    columns: list[pd.Series], rows: np.ndarray, unit: str, keep_redundant: bool
) -> tuple[np.ndarray, tuple[str, ...], list[str]]:
    """Standardised numbers and factor indicators, their names, and notes on what added nothing."""
    numbers: list[np.ndarray] = []
    names: list[str] = []
    sources = []
    for column in columns:
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes = column.cat.codes.to_numpy()[rows]
            levels = np.unique(codes)
            if levels.size == rows.size or levels.size > MOST_PRODUCTS:
                raise InputError(
                    f"{column.name!r} is text with {levels.size:,} different values for {rows.size:,} "
                    f"{unit}, so it names them rather than groups them. Leave it out, or make it numeric."
                )
            parts = {f"{column.name}={column.cat.categories[level]}": codes == level for level in levels[1:]}
        else:
            parts = {str(column.name): column.to_numpy()[rows]}
        numbers += parts.values()
        names += parts
        sources += [column.name] * len(parts)
    stacked = np.array(numbers, dtype=float).reshape(-1, rows.size).T.copy()
    values, kept = _standardised(stacked, np.arange(rows.size), keep_redundant)
    used = {sources[k] for k in kept}
    idle = listing(column.name for column in columns if column.name not in used)
    if not used:
        raise InputError(f"All {rows.size:,} {unit} have the same value of {idle}: there is nothing to test.")
    notes = [f"Constant over the {unit}, or determined by the other columns: {idle}."] if idle else []
    return values, tuple(names[k] for k in kept), notes


def _complete(columns: list[pd.Series]) -> np.ndarray:
    return ~np.any([pd.isna(column.array) for column in columns], axis=0)


def _labels_except(labels: pd.Index, candidates: np.ndarray, kept: np.ndarray) -> tuple[str, ...]:
    return () if candidates.size == kept.size else tuple(labels[np.setdiff1d(candidates, kept)])


def prepare(
    survey: Survey, trait: Names, variable: Names, blocks: Blocks = None, *, keep_redundant: bool = False
) -> Prepared:
    """The question whether these traits interact with these variables; ``None`` means all of them.

    Sites and species that lack one of the values asked for are dropped, and then the sites and species
    with no abundance left. Columns are standardised over what remains (sd with n − 1).
    """
    variables = variable_names(survey, variable, blocks)
    traits = column_names(survey.traits, trait, "trait")
    block = block_labels(survey, blocks)
    by_species = [survey.traits[name] for name in traits]
    by_site = [survey.environment[name] for name in variables]
    rows = np.flatnonzero(_complete(by_site if block is None else [*by_site, block]))
    columns = np.flatnonzero(_complete(by_species))

    site_labels, species_labels = survey.abundance.axes
    table = np.array(survey.abundance.to_numpy(), order="C")
    if table.size > rows.size * columns.size:
        table = table.take(rows, axis=0).take(columns, axis=1)
    table, sites, species = _occupied(table)
    sites, species = rows[sites], columns[species]
    dropped = Dropped(
        sites_missing_value=_labels_except(site_labels, np.arange(len(site_labels)), rows),
        species_missing_value=_labels_except(species_labels, np.arange(len(species_labels)), columns),
        empty_sites=_labels_except(site_labels, rows, sites),
        absent_species=_labels_except(species_labels, columns, species),
    )
    _check_size(table, dropped)
    if not 1e-100 < table.max() < 1e100:
        raise InputError(f"The largest abundance is {table.max():g}. Express abundances in a handier unit.")

    trait_values, trait_columns, trait_notes = _coded(by_species, species, "species", keep_redundant)
    variable_values, variable_columns, variable_notes = _coded(by_site, sites, "sites", keep_redundant)
    if len(trait_columns) * len(variable_columns) > MOST_PRODUCTS:
        raise InputError(
            f"{len(trait_columns)} trait columns × {len(variable_columns)} variable columns is more than the "
            f"{MOST_PRODUCTS:,} products that one analysis takes. Choose fewer, or merge levels of factors."
        )
    codes = None if block is None else pd.factorize(block.iloc[sites])[0].astype(np.int64)
    return Prepared(
        design=Design(table, trait_values, variable_values, codes),
        sites=site_labels[sites] if dropped else site_labels,
        species=species_labels[species] if dropped else species_labels,
        traits=traits,
        variables=variables,
        trait_columns=trait_columns,
        variable_columns=variable_columns,
        dropped=dropped,
        notes=(*trait_notes, *variable_notes),
    )
