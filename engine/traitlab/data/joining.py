"""Which rows and columns of an abundance table are real sites and species, and who they are elsewhere."""

from collections.abc import Iterable
from itertools import compress

import numpy as np
import pandas as pd

from traitlab.data import vocabulary
from traitlab.data.amounts import Matrix
from traitlab.data.choices import ABUNDANCE_TRANSFORMS
from traitlab.data.matching import Key, Side, match
from traitlab.data.records import Records
from traitlab.data.report import Assumption, ChoiceNeeded, Notes
from traitlab.data.spelling import fold, fold_loosely
from traitlab.errors import InputError, listing

SITES, SPECIES = 0, 1


class Join:
    """Narrows a matrix, one reason at a time, and reports the share of the abundance that each costs.

    ``known`` has, for sites and for species, the names that the other tables give; ``measured`` has the
    headers of those tables, which a table of abundances sometimes repeats.
    """

    def __init__(
        self,
        matrix: Matrix,
        notes: Notes,
        known: tuple[Iterable[str], Iterable[str]],
        measured: Iterable[str] = (),
    ) -> None:
        self.matrix, self.notes, self.role = matrix, notes, matrix.table.role
        self._margins = matrix.sites, matrix.species
        self.kept = [np.arange(size) for size in matrix.rough.shape]
        self.names = [
            [str(place + 1) for place in kept] if margin.names is None else list(margin.names)
            for margin, kept in zip(self._margins, self.kept, strict=True)
        ]
        self._values, self._total = matrix.rough, 0.0
        folded = [{fold_loosely(name) for name in names} for names in known]
        strange = [
            np.array([fold_loosely(name) not in theirs for name in ours], dtype=bool)
            for ours, theirs in zip(self.names, folded, strict=True)
        ]
        headers = {fold(header) for header in measured}
        for axis, margin in enumerate(self._margins):
            repeated = np.array([fold(name) in headers for name in self.names[axis]], dtype=bool)
            repeated &= margin.names is not None
            self.drop(axis, strange[axis] & (margin.notes_only | repeated), "holding no abundances")
        for axis in (SITES, SPECIES):
            self._drop_totals(axis, strange[axis])
        self._total = float(self._block().sum())
        for axis in (SITES, SPECIES):
            self.drop(axis, [not name for name in self.labels(axis)], "without a name", ())
            ignored = [bool(notes.listed("ignore", name, self.role)) for name in self.labels(axis)]
            self.drop(axis, ignored, "as chosen")
            if not len(self.kept[axis]):
                last = listing(dict.fromkeys(filter(None, matrix.table.texts(-1))), most=2) or "nothing"
                raise InputError(
                    f"{matrix.table.place} holds no abundances, which are numbers or marks such as x. "
                    f"Its last column holds {last}. Is it the right file?"
                )

    def labels(self, axis: int) -> list[str]:
        return [self.names[axis][place] for place in self.kept[axis]]

    def drop(
        self, axis: int, which: Iterable[bool], reason: str, unmatched: Iterable[str] | None = None
    ) -> None:
        mask = np.fromiter(which, dtype=bool)
        if not mask.any():
            return
        places, margin = self.kept[axis][mask], self._margins[axis]
        share = float(np.nansum(self._block().compress(mask, axis))) / self._total if self._total else None
        self.notes.drop(
            self.role,
            margin.what
            if self._total
            else ("rows" if margin.where(places[0]).startswith("row") else "columns"),
            [self.names[axis][place] or margin.where(place) for place in places],
            reason,
            share=share,
            unmatched=None if unmatched is None else tuple(unmatched),
        )
        self.kept[axis] = self.kept[axis][~mask]

    def drop_pool(self, whole_pool: bool) -> None:
        """Drop a site that lists the pool: it has every other site's species, and says or shows as much."""
        present = self._block() > 0
        richness = present.sum(axis=1)
        covers = (richness == present.any(axis=0).sum()) & (len(present) > 1)
        full = richness == present.shape[1]
        says_pool, says_all = (
            np.array([bool(words.search(name)) for name in self.labels(SITES)])
            for words in (vocabulary.POOL, vocabulary.EVERYWHERE)
        )
        shows = whole_pool and full.sum() == 1 and len(full) > 2
        pools = covers & (says_pool | (full & (says_all | shows)))
        self._drop_unless_kept(SITES, pools, "the species pool and not a site")

    def by_name(self, axis: int, theirs: Side, key: Key | None) -> dict[str, str]:
        """Match one margin, drop what has no match, and return the pairs."""
        margin, labels = self._margins[axis], self.labels(axis)
        place_of = dict(zip(labels, self.kept[axis].tolist(), strict=True))
        ours = Side(self.matrix.table.place, list(place_of), lambda name: margin.where(place_of[name]))
        pairs = match(ours, theirs, margin.what, self.notes, key)
        found = set(pairs.values())
        spare = [name for name in theirs.names if name not in found]
        self.drop(axis, [name not in pairs for name in labels], f"not in {theirs.place}", spare)
        return pairs

    def to_records(self, axis: int, records: Records, key: Key | None) -> dict[str, str]:
        """Join one margin to the table that describes it: by name, or by position if either has no names."""
        margin, notes, table = self._margins[axis], self.notes, records.table
        if margin.names is not None and records.column is not None:
            pairs = self.by_name(axis, records.side, key)
            used = set(pairs.values())
            spare = [name for name in records.names if name not in used]
            spare = [name for name in spare if not notes.listed("ignore", name, table.role)]
            notes.drop(table.role, margin.what, spare, f"not in {self.matrix.table.place}")
            return pairs
        nameless, other = (table, self.matrix.table) if records.column is None else (self.matrix.table, table)
        problem = f"{nameless.place} has no names for its {margin.what}"
        theirs = list(compress(records.names, np.logical_not(vocabulary.summaries(records.names))))
        # What the user left out still takes up its place.
        places = [
            place
            for place, name in enumerate(self.names[axis])
            if place in self.kept[axis] or notes.listed("ignore", name, self.role)
        ]
        if len(places) != len(theirs):
            raise InputError(
                f"{problem}, and cannot be joined by position: {self.matrix.table.place} has {len(places):,} "
                f"{margin.what}, and {table.place} has {len(theirs):,} rows. Add a column of names."
            )
        if not notes.choices.by_position:
            raise ChoiceNeeded(
                f"{problem}. It has as many as {other.place} ({len(theirs):,}), so the two can be joined by "
                "position if they are in the same order.",
                Assumption("The tables are in the same order", "by_position", False, (True,)),
            )
        notes.assume("Tables without names are joined by position.", "by_position", True, (True, False))
        if margin.names is None:
            for place, name in zip(places, theirs, strict=True):
                self.names[axis][place] = name
        return {self.names[axis][place]: name for place, name in zip(places, theirs, strict=True)}

    def read(self) -> None:
        """Check every cell that is still in, and drop the sites that are left with nothing."""
        for axis, margin in enumerate(self._margins):
            first: dict[str, int] = {}
            for name, place in zip(self.labels(axis), self.kept[axis].tolist(), strict=True):
                if first.setdefault(name, place) != place:
                    raise InputError(
                        f"{self.matrix.table.place} has {name!r} twice, in {margin.where(first[name])} and "
                        f"{margin.where(place)}. Merge the two, or give them different names."
                    )
        exact = self.matrix.exact(*self.kept)
        self._total += float(np.nansum(exact) - self._block().sum())
        self._values[np.ix_(*self.kept)] = exact
        self.drop(SITES, np.isnan(exact).any(axis=1), "with a missing abundance")
        self.drop_empty(SITES, "with no species")
        if not len(self.kept[SITES]):
            raise InputError(f"{self.matrix.table.place} has no site with any of the matched species.")

    def drop_empty(self, axis: int, reason: str) -> None:
        self.drop(axis, self._block().sum(axis=1 - axis) == 0, reason)

    def share(self, axis: int, which: np.ndarray) -> float:
        return float(self._block().compress(which, axis).sum()) / self._total

    @property
    def share_kept(self) -> float:
        return float(self._block().sum()) / self._total

    def frame(self) -> pd.DataFrame:
        how = self.notes.choices.abundance_transform
        text = "are used as they are" if how == "none" else f"are transformed to {how}"
        self.notes.assume(f"Abundances {text}.", "abundance_transform", how, ABUNDANCE_TRANSFORMS)
        values = ABUNDANCE_TRANSFORMS[how](self._block())
        return pd.DataFrame(values, index=self.labels(SITES), columns=self.labels(SPECIES), copy=False)

    def _block(self) -> np.ndarray:
        whole = self._values.shape == tuple(map(len, self.kept))
        return self._values if whole else self._values[np.ix_(*self.kept)]

    def _drop_totals(self, axis: int, strange: np.ndarray) -> None:
        """A total is called one or adds up, and must do both if another table knows its name."""
        lines = np.moveaxis(self._block(), axis, 0)
        called = np.array(vocabulary.summaries(self.labels(axis)), dtype=bool)
        unknown = strange[self.kept[axis]]
        whole = lines[~called].sum(axis=0)
        adds_up = np.zeros(len(lines), dtype=bool)
        for place in {0, len(lines) - 1, *np.flatnonzero(called)} if len(lines) > 3 else ():
            rest = whole if called[place] else whole - lines[place]
            adds_up[place] = lines[place].max(initial=0) > 1 and np.allclose(lines[place], rest, rtol=0.005)
        if self._margins[axis].names is None:
            adds_up[0:1] = False
        self._drop_unless_kept(axis, (called | adds_up) & unknown | (called & adds_up), "a total")

    def _drop_unless_kept(self, axis: int, which: np.ndarray, reason: str) -> None:
        labels = self.labels(axis)
        for place in np.flatnonzero(which):
            name = labels[place]
            which[place] = not self.notes.listed("keep", name, self.role)
            if name:
                self.notes.offer(
                    f"{name!r} looks like {reason}{'' if which[place] else ', but is kept'}.", "keep", [name]
                )
        total, self._total = self._total, 0.0
        lost = float(self._block().compress(which, axis).sum()) if total else 0.0
        self.drop(axis, which, reason)
        self._total = total - lost
