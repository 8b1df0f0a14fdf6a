"""The columns of a table of traits or of the environment, as numbers and factors."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from traitlab.data import vocabulary
from traitlab.data.choices import TRANSFORMS
from traitlab.data.long_measurements import long_columns
from traitlab.data.matching import grouped
from traitlab.data.names import counts_rows
from traitlab.data.records import Records
from traitlab.data.report import Assumption, ChoiceNeeded, Notes
from traitlab.data.spelling import fold
from traitlab.data.table import Table, is_identifier
from traitlab.data.values import declared_missing, numbers_by_code, offer_missing, refuse_mixed_shares
from traitlab.errors import InputError, listing, nearest

_MOST_COLUMNS = 2_000
_WITH_UNIT = re.compile(r"-?[\d.,]+ ?([^\d\s-][^\s-]*)")


@dataclass(frozen=True, eq=False)
class _Column:
    """One trait or variable: these ``rows`` of one ``column``, each measured on the name at ``owner``."""

    table: Table
    name: str
    column: int
    rows: np.ndarray
    owner: np.ndarray
    wanted: bool

    @property
    def codes(self) -> np.ndarray:
        return self.table.body[self.rows, self.column]

    def where(self, place: int) -> str:
        return self.table.where(int(self.rows[place]), self.column)


def _are_measurements(numbers: set[str], words: set[str]) -> bool:
    """Whether a column of mostly text holds quantities all the same, such as ``<0.1`` or ``120 m``."""
    if len(numbers) > len(words) or (numbers and all(map(vocabulary.DAY_AND_MONTH.fullmatch, words))):
        return True
    units = {found.group(1) if (found := _WITH_UNIT.fullmatch(word)) else None for word in words}
    one_unit = len(units) == 1 and None not in units
    return len(words) > 5 and (one_unit or all(map(vocabulary.QUANTITY.fullmatch, words)))


class Measurements:
    """Reads one table. ``shared`` has the headers of the other, whose names then need qualifying."""

    def __init__(self, records: Records, notes: Notes, shared: Iterable[str] = ()) -> None:
        self.records, self.notes, self.table = records, notes, records.table
        self.role, self.cells = self.table.role, self.table.cells
        self._shared = set(map(fold, shared))
        self._selection = "trait" if self.role == "traits" else "variable"
        self._missing = declared_missing(self.cells, notes)
        self._dropped: dict[str, list[str]] = {}

    def read(self, names: list[str], *, pool: bool = False) -> pd.DataFrame:
        """A row for each of these names, as this table spells them. A ``pool`` has no use for factors."""
        notes, table = self.notes, self.table
        owner = self.records.places_among(names)
        columns = list(self._columns(owner))
        used = np.array(sorted({column.column for column in columns}), dtype=int)
        table.check_lengths(np.flatnonzero(owner >= 0), used, notes)
        numeric = [column for column in columns if self._is_numeric(column)]
        read = self._numbers(numeric, names, pool)
        for column in columns:
            if column.name in read:
                continue
            entry = notes.listed("transform", column.name, self.role)
            if entry and notes.choices.transform[entry] != "none":
                raise ChoiceNeeded(
                    f"{table.where(None, column.column)} is a factor, and cannot be transformed.",
                    Assumption("Transformation", "transform", None, ("none",), entry),
                )
            if not pool:
                read[column.name] = self._factor(column, names)
            elif column.wanted:
                raise InputError(
                    f"{table.where(None, column.column)} holds labels, and a pool needs numbers."
                )
            else:
                self._dropped.setdefault("not numbers", []).append(column.name)
        self._report_repeats(owner, names)
        kept = {column.name: read[column.name] for column in columns if self._varies(column, read)}
        for reason, dropped in self._dropped.items():
            notes.drop(self.role, "columns", dropped, reason)
        if not kept:
            why = "; ".join(f"{listing(dropped)}: {reason}" for reason, dropped in self._dropped.items())
            raise InputError(f"{table.place} has no column to analyse ({why or 'it holds only names'}).")
        notes.offer("Any column can be left out.", "ignore", map(self._title, kept))
        if not pool:
            coded = [self._title(column.name) for column in numeric if column.name in kept]
            notes.offer("Columns of numbers are quantities, unless marked as factors.", "factors", coded)
        else:
            offered = [
                name
                for name, column, rows in self._places(np.flatnonzero(owner >= 0))
                if self.cells.is_number[table.body[rows, column]].any()
            ]
            notes.assume(f"The traits are {listing(kept)}.", "trait", list(kept), offered)
        for column in numeric:
            if column.name in kept:
                kept[column.name] = self._transformed(column, kept[column.name], names)
        return pd.DataFrame(kept).set_axis(names)

    def _title(self, name: str) -> str:
        return f"{self.role}:{name}" if fold(name) in self._shared else name

    def _columns(self, owner: np.ndarray) -> Iterator[_Column]:
        table, notes = self.table, self.notes
        found = self._places(np.flatnonzero(owner >= 0))
        if len(found) > _MOST_COLUMNS:
            raise InputError(f"{table.place} has {len(found):,} columns, and the limit is {_MOST_COLUMNS:,}.")
        selected = getattr(notes.choices, self._selection)
        titles = [name for name, _, _ in found]
        notes.headers[self.role] = set(titles)
        for name in selected:
            if fold(name) not in map(fold, titles):
                guess = nearest(name, titles)
                raise ChoiceNeeded(
                    f"{table.place} has no column {name!r}.{f' Did you mean {guess!r}?' if guess else ''}",
                    Assumption("Column to analyse", self._selection, None, titles),
                )
        seen: dict[str, int] = {}
        for name, column, rows in found:
            listed = {
                c: notes.listed(c, name, self.role) for c in ("ignore", "factors", "numbers", "transform")
            }
            wanted = name in selected or (fold(name) in map(fold, set(selected) - set(titles)))
            if selected and not wanted:
                continue
            if listed["ignore"]:
                self._dropped.setdefault("as chosen", []).append(name)
            elif counts_rows(table, column) and not wanted:
                self._dropped.setdefault("row numbers", []).append(name)
            elif table.header_row and not table.header[column] and not wanted:
                self._dropped.setdefault("without a header", []).append(name)
            elif seen.setdefault(name, column) != column:
                raise InputError(
                    f"{table.where(None, column)} has the same name as {table.column_label(seen[name])}."
                )
            else:
                yield _Column(table, name, column, rows, owner[rows], wanted)

    def _places(self, rows: np.ndarray) -> list[tuple[str, int, np.ndarray]]:
        """Each measurement's name, column and rows. A long table has them all in one column."""
        table = self.table
        long = long_columns(self.records, self.notes)
        if long is None:
            return [(table.column_name(column), column, rows) for column in self.records.others]
        groups = pd.Series(rows).groupby(table.texts(long.kinds)[rows], sort=False)
        return [(str(name), long.values, group.to_numpy()) for name, group in groups if name]

    def _is_numeric(self, column: _Column) -> bool:
        notes, cells, title = self.notes, self.cells, self._title(column.name)
        if notes.listed("factors", column.name, self.role):
            return False
        if notes.listed("numbers", column.name, self.role):
            return True
        codes = column.codes[~self._missing[column.codes]]
        numbers = codes[cells.is_number[codes]]
        words = cells.texts[codes[cells.is_word[codes]]]
        if not len(numbers) or len(numbers) < len(words):
            return _are_measurements(set(cells.texts[numbers]), set(words))
        whole = numbers[cells.marks[numbers] == 0]
        if len(whole) == len(numbers) and any(
            re.fullmatch(r"0\d+", text) for text in set(cells.texts[whole])
        ):
            notes.offer(f"{column.name!r} has leading zeros, so it is read as a factor.", "numbers", [title])
            return False
        if is_identifier(column.name) and fold(column.name) not in ("no", "x1", "1") and not column.wanted:
            notes.offer(f"{column.name!r} is read as labels, by its header.", "numbers", [title])
            return False
        return True

    def _numbers(self, columns: list[_Column], names: list[str], pool: bool) -> dict[str, pd.Series]:
        if not columns:
            return {}
        cells, notes = self.cells, self.notes
        ends = np.cumsum([len(column.rows) for column in columns])

        def where(place: int) -> str:
            which = int(np.searchsorted(ends, place, side="right"))
            return columns[which].where(place - ends[which])

        codes = np.concatenate([column.codes for column in columns])
        by_code = numbers_by_code(self.table, np.where(self._missing[codes], 0, codes), where, notes)
        by_code = np.where(self._missing, np.nan, by_code)
        offer_missing(notes, by_code[codes], self.table.place)
        unreadable = cells.is_word & ~self._missing
        read = {}
        for column in columns:
            codes = column.codes
            if unreadable[codes].any() and not notes.listed("numbers", column.name, self.role):
                place = int(unreadable[codes].argmax())
                text, title = cells.texts[codes[place]], self._title(column.name)
                raise ChoiceNeeded(
                    f"{column.where(place)} holds {text!r}, which is not a plain number, in a column of "
                    "measurements. Correct it, or say what it is.",
                    notes.question("It is a code for a missing value", "missing", [text]),
                    *([] if pool else [notes.question("The column is a factor", "factors", [title])]),
                    notes.question("Leave the column out", "ignore", [title]),
                )
            self._refuse_mixed_units(column)
            refuse_mixed_shares(cells, codes, column.where)
            values = pd.Series(by_code[codes])
            if self.role == "environment":
                self._refuse_disagreement(column, values, names)
            read[column.name] = values.groupby(column.owner).mean().reindex(range(len(names)))
        return read

    def _refuse_mixed_units(self, column: _Column) -> None:
        """A long table may have its column of units anywhere; a wide one has it beside the trait."""
        table, is_long = self.table, column.name != self.table.column_name(column.column)
        beside = [column.column + 1] if self.role == "traits" else []
        for other in range(len(table.header)) if is_long else beside:
            title = fold(table.header[other]) if other < len(table.header) else ""
            if title.removeprefix(fold(column.name)) in vocabulary.UNIT_COLUMN:
                codes = table.body[column.rows[self.cells.is_number[column.codes]], other]
                units = sorted(
                    map(min, grouped(set(self.cells.texts[codes[self.cells.is_word[codes]]])).values())
                )
                if len(units) > 1:
                    raise InputError(
                        f"{table.where(None, other)} gives {column.name!r} in the units {listing(units)}. "
                        "Convert the values to one unit."
                    )

    def _factor(self, column: _Column, names: list[str]) -> pd.Series:
        notes = self.notes
        texts = pd.Series(self.cells.texts[column.codes], dtype=object).mask(self._missing[column.codes], "")
        counts = texts.value_counts()
        levels = sorted(
            filter(None, counts.index), key=lambda level: (-counts[level], len(level), level.swapcase())
        )
        doubtful = [level for level in levels if level.casefold() in vocabulary.MISSING | vocabulary.DASHES]
        real = [level for level in levels if level not in doubtful]
        # NA among EU and SA is North America, and a dash beside a plus is its opposite.
        coded = len(real) > 1 and all(re.fullmatch("[A-Z]{2}", level) for level in real)
        for level in doubtful:
            if (coded and re.fullmatch("[A-Z]{2}", level)) or (level == "-" and "+" in real):
                notes.offer(f"{level!r} in {column.name!r} is read as a label.", "missing", [level])
            elif level not in notes.choices.labels:
                notes.offer(f"{level!r} in {column.name!r} is read as missing.", "labels", [level])
                continue
            real.append(level)
        spelling = {level: level for level in real}
        for folded, (usual, *others) in grouped(
            level for level in real if level not in notes.choices.labels
        ).items():
            if others and (len(folded) > 2 or folded == "no"):  # Case tells short codes apart: Aa, AA.
                spelling |= dict.fromkeys(others, usual)
                notes.offer(f"{listing(others)} in {column.name!r} is read as {usual!r}.", "labels", others)
        values = texts.map(spelling)
        if self.role == "environment":
            self._refuse_disagreement(column, values, names)
        by_name = values.groupby(column.owner)
        disputed = by_name.nunique() > 1
        if disputed.any():
            whose = listing(names[place] for place in disputed.index[disputed])
            notes.remarks.append(
                f"The records of {whose} disagree on {column.name!r}, so it is missing there."
            )
        return by_name.first().mask(disputed).reindex(range(len(names))).astype("category")

    def _refuse_disagreement(self, column: _Column, values: pd.Series, names: list[str]) -> None:
        """A site may be listed again, as in a table of records, but only with the same values."""
        differs = values.notna() & (values != values.groupby(column.owner).transform("first"))
        if differs.any():
            place = int(differs.argmax())
            name = names[column.owner[place]]
            raise ChoiceNeeded(
                f"{column.where(place)}: the site {name!r} is also in "
                f"{self.table.row_label(self.records.first_row[name])}, with another value.",
                self.notes.question("Leave the column out", "ignore", [self._title(column.name)]),
            )

    def _report_repeats(self, owner: np.ndarray, names: list[str]) -> None:
        repeated = np.flatnonzero(np.bincount(owner[owner >= 0], minlength=len(names)) > 1)
        if len(repeated) and self.role == "traits":
            self.notes.remarks.append(
                f"{self.table.place} has several records for {len(repeated):,} species "
                f"({listing((names[place] for place in repeated), most=3)}). Their numbers were averaged."
            )

    def _varies(self, column: _Column, read: dict[str, pd.Series]) -> bool:
        """Whether the column can explain anything. A constant trait, and what was asked for, are refused."""
        if column.name not in read:
            return False
        values = read[column.name].dropna()
        is_factor = isinstance(values.dtype, pd.CategoricalDtype)
        asked = column.wanted or self.notes.listed("factors", column.name, self.role)
        if is_factor and values.is_unique and len(values) > 2 and not asked:
            self._dropped.setdefault("a different label in every row", []).append(column.name)
            return False
        # Means of equal records can differ in the last digit.
        if values.nunique() > 1 and (is_factor or np.ptp(values / values.abs().max()) > 1e-14):
            return True
        in_file = self.cells.values[self.table.body[self.records.owner >= 0, column.column]]
        constant_trait = self.role == "traits" and len(values) > 1 and not is_factor
        if column.wanted or (constant_trait and np.nanmin(in_file) == np.nanmax(in_file)):
            rows = f"{self.table.row_label(column.rows[0])} to {self.table.row_label(column.rows[-1])}"
            what = f"is constant: {values.iloc[0]}" if len(values) else "has no values"
            raise ChoiceNeeded(
                f"{self.table.where(None, column.column)} {what} from {rows}, so it can explain nothing.",
                self.notes.question(
                    "Leave it out", "ignore", [] if column.wanted else [self._title(column.name)]
                ),
            )
        self._dropped.setdefault("the same in every row" if len(values) else "empty", []).append(column.name)
        return False

    def _transformed(self, column: _Column, values: pd.Series, names: list[str]) -> pd.Series:
        choices, title = self.notes.choices, self._title(column.name)
        entry = self.notes.listed("transform", column.name, self.role)
        how = (
            choices.transform[entry] if entry else "log" if choices.log and self.role == "traits" else "none"
        )
        text = f"{column.name!r} is {'used as it is' if how == 'none' else f'transformed by {how}'}."
        about = title if title != column.name else entry or title
        with np.errstate(divide="ignore", invalid="ignore"):
            transformed = TRANSFORMS[how](values)
            undefined = np.flatnonzero(values.notna() & ~np.isfinite(transformed))
            possible = [
                name for name, apply in TRANSFORMS.items() if np.isfinite(apply(values.dropna())).all()
            ]
        if len(undefined):
            records = np.flatnonzero(column.owner == undefined[0])
            place = records[np.nanargmin(self.cells.values[column.codes[records]])]
            raise ChoiceNeeded(
                f"{column.where(place)}: {column.name!r} is {values[undefined[0]]:g} for "
                f"{names[undefined[0]]!r}, and its {how} is undefined.",
                Assumption("Transformation", "transform", None, possible, about),
            )
        self.notes.assume(text, "transform", how, TRANSFORMS, about)
        return transformed
