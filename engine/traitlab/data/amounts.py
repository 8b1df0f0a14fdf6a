"""A table of abundances, wide or long, as sites × species."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from traitlab.data import vocabulary
from traitlab.data.arrangements import Amounts
from traitlab.data.cells import check_size
from traitlab.data.names import counts_rows
from traitlab.data.records import Records, records_in
from traitlab.data.report import Assumption, ChoiceNeeded, Notes
from traitlab.data.spelling import fold
from traitlab.data.table import Table, is_identifier
from traitlab.data.values import declared_missing, numbers_by_code, offer_missing, refuse_mixed_shares
from traitlab.errors import InputError, listing

_LARGEST = 1e100


@dataclass(frozen=True, eq=False)
class Margin:
    """The sites, or the species, as the file lists them: totals, notes and repeats included."""

    what: str
    names: list[str] | None
    where: Callable[[int], str]
    notes_only: np.ndarray
    """Which of them hold no amounts, but text or row numbers."""


class Matrix(ABC):
    """``rough`` takes every cell that is no amount as 0. It serves to find totals and to weigh losses."""

    sites: Margin
    species: Margin
    rough: np.ndarray

    def __init__(self, table: Table, notes: Notes) -> None:
        self.table, self.notes, cells = table, notes, table.cells
        self._declared = declared_missing(cells, notes)
        self._marks = np.full(len(cells.texts), np.nan)
        for value in (0.0, 1.0):
            self._marks[cells.spelt(mark for mark, v in vocabulary.PRESENCE.items() if v == value)] = value
        self._cover = cells.is_cover_class
        self._marks[self._cover] = 1.0
        known = np.where(cells.is_number, cells.values, self._marks)
        self._rough_by_code = np.where((known > 0) & (known < _LARGEST) & ~self._declared, known, 0.0)
        self._is_amount = ~np.isnan(known)

    @abstractmethod
    def exact(self, sites: np.ndarray, species: np.ndarray) -> np.ndarray:
        """These rows and columns, every cell checked. NaN is a missing value whose site must be dropped."""

    def _amounts(
        self, codes: np.ndarray, where: Callable[[int], str], *, every_pair: bool = True
    ) -> np.ndarray:
        """Unless ``every_pair`` of site and species is listed, a blank is a record without its amount."""
        cells, notes = self.table.cells, self.notes
        by_code = numbers_by_code(self.table, np.where(self._declared[codes], 0, codes), where, notes).copy()
        by_code[self._declared] = np.nan
        used = np.zeros(len(by_code), dtype=bool)
        used[codes] = True
        offer_missing(notes, by_code[used], self.table.place)
        refuse_mixed_shares(cells, codes, where)

        def first(chosen: np.ndarray) -> tuple[str, str]:
            place = int(chosen[codes].argmax())
            return where(place), cells.texts[codes.flat[place]]

        if (used & (by_code < 0)).any():
            place, text = first(by_code < 0)
            raise ChoiceNeeded(
                f"{place} holds {text}, and an abundance cannot be negative.",
                notes.question("It is a code for a missing value", "missing", [text]),
            )
        if (used & (by_code >= _LARGEST)).any():
            raise InputError(
                "{} holds {}, which is too large for an abundance.".format(*first(by_code >= _LARGEST))
            )
        has_zeros = (used & ((by_code == 0) | (self._marks == 0))).any()
        by_code = self._with_marks(by_code, used & ~self._declared)
        unreadable = np.isnan(by_code) & cells.is_word & ~self._declared
        if (used & unreadable & self._cover).any():
            place, text = first(unreadable & self._cover)
            raise ChoiceNeeded(
                f"{place} holds {text!r}, which is a cover class and not a number. Write every class as a "
                "number, such as its mid-point in per cent, or analyse presence alone.",
                Assumption("Abundances", "abundance_transform", None, ("presence",)),
            )
        if (used & unreadable).any():
            place, text = first(unreadable)
            raise ChoiceNeeded(
                f"{place} holds {text!r}, which is not a number. Write cover classes as numbers too.",
                notes.question("It is a code for a missing value", "missing", [text]),
            )
        blank = cells.spelt(vocabulary.DASHES | {""} if every_pair else vocabulary.DASHES) & ~self._declared
        if (used & blank).any():
            notes.remarks.append(
                f"{self.table.place}: blank cells and dashes mean that the species is absent."
            )
        by_code[blank] = 0.0
        missing = used & np.isnan(by_code)
        if missing.any():
            choice, options = notes.choices.missing_abundance, ("absent", "drop_sites")
            # In a wide table that has no other way to say absent, NA is how absence was written.
            has_other_way = has_zeros or (used & blank).any() or codes.ndim == 1
            if choice is None and (has_other_way or (missing & ~cells.spelt(["na", "nan"])).any()):
                place, text = first(missing)
                cell = f"holds {text!r}" if text else "is blank"
                raise ChoiceNeeded(
                    f"{place} {cell}. Was the species absent, or was it not recorded at that site?",
                    Assumption("A missing abundance", "missing_abundance", None, options),
                )
            text = "drops its site" if choice == "drop_sites" else "means that the species is absent"
            notes.assume(f"A missing abundance {text}.", "missing_abundance", choice or "absent", options)
            by_code[missing] = np.nan if choice == "drop_sites" else 0.0
        return by_code[codes]

    def _with_marks(self, by_code: np.ndarray, used: np.ndarray) -> np.ndarray:
        """Marks can stand beside 0 and 1, but a + beside a 1 or an r is one class of cover among several."""
        cells, marks = self.table.cells, self._marks.copy()
        if (used & cells.spelt(vocabulary.TICKS)).any():
            marks[cells.spelt(vocabulary.CROSSES)] = 0.0
        present = used & ((by_code > 0) | (marks > 0))
        graded = (
            len(set(map(str.casefold, cells.texts[present & ~cells.is_number]))) + (by_code[used] > 0).any()
            > 1
        )
        if graded:  # Beside other signs of presence, a star is a footnote.
            marks[cells.spelt(["*"])] = np.nan
        is_plain = np.isin(by_code[used & cells.is_number], (0, 1)).all()
        if not is_plain or (graded and (used & self._cover).any()):
            alone = self.notes.choices.abundance_transform == "presence"
            marks[~(self._cover & alone)] = np.nan
        return np.where(cells.is_number | self._declared, by_code, marks)


class Wide(Matrix):
    def __init__(self, found: Amounts, notes: Notes) -> None:
        super().__init__(found.table, notes)
        table = found.table
        self._turned = found.layout == "species_in_rows"
        names = (found.species if self._turned else found.sites).column
        self._columns = np.array([c for c in range(len(table.header)) if c != names], dtype=int)
        if not len(self._columns):
            raise InputError(
                f"{table.place} has one column, which holds {listing(table.texts(0), most=2)}. It needs "
                "a column for each site or species, or else one of sites and one of species."
            )
        body = table.body[:, self._columns]
        amounts, words = self._is_amount[body], table.cells.is_word[body] & ~self._is_amount[body]
        text_columns = words.sum(axis=0) > amounts.sum(axis=0)
        counts = (table.cells.is_number | self._cover)[body].any(axis=0)
        if counts.mean() > 0.5:  # Among counts, a column of yes and no describes the species.
            text_columns |= ~counts & amounts.any(axis=0)
        worded = words[:, ~text_columns].any(axis=1) & ~amounts.any(axis=1)
        has_data = amounts.any(axis=1)
        second_header = (np.cumsum(has_data) == 0) & (
            2 * words[:, ~text_columns].sum(axis=1) > (~text_columns).sum()
        )
        below_data = np.cumsum(has_data[::-1])[::-1] == 0
        labels = None if names is None else table.names(names).tolist()
        units = [not label or label in vocabulary.UNITS for label in labels] if labels else False
        text_columns |= [counts_rows(table, column) or self._identifies(column) for column in self._columns]
        down = Margin(
            "species" if self._turned else "sites",
            labels,
            table.row_label,
            worded & (second_header | below_data | units),
        )
        across = Margin(
            "sites" if self._turned else "species",
            [table.header[column] for column in self._columns] if table.header_row else None,
            lambda place: table.column_label(self._columns[place]),
            text_columns,
        )
        rough = self._rough_by_code[body]
        self.sites, self.species, self.rough = (
            (across, down, rough.T) if self._turned else (down, across, rough)
        )

    def _identifies(self, column: int) -> bool:
        """Whether the column says which row this is, or where and when it was recorded."""
        table, title = self.table, self.table.header[column]
        if not self._turned and (title in vocabulary.SITE or title in vocabulary.WHERE_AND_WHEN):
            return True
        if self._turned and title in vocabulary.LAYER:
            return True
        if not (
            title in vocabulary.SPECIES
            or fold(title) in ("id", "no", "nr", "code")
            or (not title and column == 0)
        ):
            return False
        values = table.cells.values[table.body[:, column]]
        values = values[~np.isnan(values)]
        return (
            bool(table.header_row) and len(set(values.tolist())) == len(values) > 3 and not (values % 1).any()
        )

    def exact(self, sites: np.ndarray, species: np.ndarray) -> np.ndarray:
        rows, places = (species, sites) if self._turned else (sites, species)
        table, columns = self.table, self._columns[places]
        table.check_lengths(rows, columns, self.notes)
        values = self._amounts(
            table.body[np.ix_(rows, columns)],
            lambda place: table.where(rows[place // len(columns)], columns[place % len(columns)]),
        )
        return values.T if self._turned else values


class Long(Matrix):
    def __init__(self, found: Amounts, notes: Notes) -> None:
        super().__init__(found.table, notes)
        table, site_column, species_column = found.table, found.sites.column, found.species.column
        has_species = table.body[:, species_column] != 0
        if site_column is None:
            sites, has_site = Records(table, None, [table.place], np.zeros_like(table.rows)), has_species
        else:
            sites = records_in(table, site_column, notes, with_data=has_species)
            has_site = table.body[:, site_column] != 0
        self._column = column = self._amount_column(sites, species_column)
        counted = has_species * 1.0 if column is None else self._rough_by_code[table.body[:, column]]
        species = records_in(table, species_column, notes, with_data=has_site & (counted > 0))
        check_size(len(sites.names), len(species.names), f"As sites × species, {table.place}")
        if table.role == "communities":
            sites.side.refuse_collisions()
        named = (sites.owner >= 0) & (species.owner >= 0)
        unnamed = np.flatnonzero((counted > 0) & ~named).tolist()
        notes.drop(table.role, "rows", map(table.row_label, unnamed), "without a site or a species")
        self._owners, self._rows = (sites.owner, species.owner), np.flatnonzero(named)
        self._shape = len(sites.names), len(species.names)
        self.sites, self.species = _margin("sites", sites), _margin("species", species)
        self.rough = self._summed(self._rows, counted[self._rows])

    def exact(self, sites: np.ndarray, species: np.ndarray) -> np.ndarray:
        table, column, rows = self.table, self._column, self._rows
        rows = rows[np.isin(self._owners[0][rows], sites) & np.isin(self._owners[1][rows], species)]
        table.check_lengths(rows, rows[:0], self.notes)
        counts = self._summed(rows, np.ones(len(rows)))
        if column is not None and (repeats := int((counts > 1).sum())):
            self.notes.remarks.append(
                f"{table.place} repeats {repeats:,} pairs of site and species. Their records were added up."
            )
        if column is not None:
            values = self._amounts(
                table.body[rows, column],
                lambda place: table.where(rows[place], column),
                every_pair=int(np.count_nonzero(counts)) >= 0.9 * len(sites) * len(species),
            )
            counts = self._summed(rows, values)
        return counts[np.ix_(sites, species)]

    def titles_not_about(self, *, species: bool) -> list[str]:
        """The headers of the abundance and of what describes the sites, or else the species."""
        table = self.table
        others, own = self._owners if species else self._owners[::-1]
        return [
            title
            for column, title in enumerate(table.header)
            if column == self._column
            or (table.varies_within(own, column) and not table.varies_within(others, column))
        ]

    def _summed(self, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        places = self._owners[0][rows] * self._shape[1] + self._owners[1][rows]
        return np.bincount(places, values, self._shape[0] * self._shape[1]).reshape(self._shape)

    def _amount_column(self, sites: Records, species_column: int | None) -> int | None:
        table, chosen = self.table, self.notes.choices.abundance_column
        others = [column for column in sites.others if column != species_column]
        if chosen is None:
            found = self._possible_amounts(others, sites)
            if len(found) > 1 or (found and not self._is_plain(found[0], sites, species_column)):
                columns = [table.reference(column) for column in found]
                problem = f"{table.place}: any of the columns {listing(columns)} could hold the abundance."
                if len(found) == 1:
                    place = table.where(None, found[0])
                    problem = f"{place}: is this the abundance, or does each record count once?"
                raise ChoiceNeeded(
                    problem, Assumption("Column of abundances", "abundance_column", None, [*columns, 0])
                )
            column = found[0] if found else None
        else:
            column = table.find(chosen)
        text = f"{table.place} has no column of abundances, so each record counts once."
        if column is not None:
            text = f"{table.where(None, column)} holds the abundance."
        options = [*map(table.reference, others[:30]), 0]
        self.notes.assume(text, "abundance_column", table.reference(column), options)
        return column

    def _possible_amounts(self, others: list[int], sites: Records) -> list[int]:
        """The columns headed as amounts and, if those could describe the sites, the others that hold any."""
        table, header = self.table, self.table.header
        share = self._is_amount[table.body[:1000]].mean(axis=0)
        titled = [column for column in others if header[column] in vocabulary.AMOUNT]
        usable = [column for column in titled if share[column] > 0]
        if any(table.varies_within(sites.owner, column) for column in usable):
            return usable
        is_map = set(map(fold, header)) >= vocabulary.COORDINATES

        def could_be(column: int) -> bool:
            title = header[column]
            if column in titled or share[column] <= 0.5 or counts_rows(table, column):
                return False
            if not title:
                return column > 0 or not table.header_row
            if fold(title) in vocabulary.COORDINATES:
                return not is_map
            if title in vocabulary.HARDLY_AMOUNT and not is_identifier(title):
                return not usable and self._varies_as_counts(column, sites)
            return fold(title) in ("no", "nr") or not (title in vocabulary.NO_AMOUNT or is_identifier(title))

        untitled = [c for c in others if could_be(c) and (not usable or table.varies_within(sites.owner, c))]
        return sorted(usable + untitled) or titled

    def _varies_as_counts(self, column: int, sites: Records) -> bool:
        """Whole numbers that differ within a site, and of which the smallest are the commonest."""
        values = pd.Series(self.table.cells.values[self.table.body[:, column]]).dropna()
        small = not (values % 1).any() and not values.is_unique and values.mode()[0] <= 10
        return small and self.table.varies_within(sites.owner, column)

    def _is_plain(self, column: int, sites: Records, species_column: int | None) -> bool:
        """Whether the one possible column is surely no tag, no size of a stem and no property of the site."""
        table = self.table
        codes = table.body[:, column]
        values = table.cells.values[codes[table.cells.is_number[codes]]]
        if table.header[column] in vocabulary.AMOUNT or species_column is None or set(values[:1000]) == {1}:
            return True
        if table.header[column] in vocabulary.HARDLY_AMOUNT:
            return False
        pairs = pd.DataFrame({"site": sites.owner, "species": table.names(species_column)}, dtype=object)
        tags = len(values) > 20 and not (values % 1).any() and len(np.unique(values)) == len(values)
        of_site = len(values) > 2 * len(sites.names) and not table.varies_within(sites.owner, column)
        return len(values) > 0 and not (tags or of_site or pairs[sites.owner >= 0].duplicated().mean() > 0.1)


def _margin(what: str, records: Records) -> Margin:
    def where(place: int) -> str:
        return records.table.row_label(records.first_row[records.names[place]])

    return Margin(what, records.names, where, np.zeros(len(records.names), dtype=bool))


def matrix_of(found: Amounts, notes: Notes) -> Matrix:
    return Long(found, notes) if found.layout == "long" else Wide(found, notes)
