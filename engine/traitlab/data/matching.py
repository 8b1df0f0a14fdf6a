"""Joining two lists of names, directly or through a key table."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations

from traitlab.data.report import Assumption, ChoiceNeeded, Notes
from traitlab.data.spelling import fold, fold_loosely, fold_number, nearest_names, without_authority
from traitlab.data.table import Table
from traitlab.errors import InputError, listing


@dataclass(frozen=True)
class Side:
    """The names on one side of a join, in their order, each with a way to say where it stands."""

    place: str
    names: Sequence[str]
    where: Callable[[str], str] | None = None

    def collision(self, spellings: Sequence[str], other: str = "") -> InputError:
        both = " and ".join(f"{n!r} ({self.where(n)})" if self.where else repr(n) for n in spellings[:2])
        why = f"both stand for {other!r}" if other else "differ only in case, spaces or punctuation"
        return InputError(f"{self.place}: {both} {why}. Give them one spelling, or clearly different names.")

    def refuse_collisions(self) -> None:
        """For names that are joined to no others."""
        for spellings in grouped(self.names).values():
            if len(spellings) > 1:
                raise self.collision(spellings)


class Key:
    """A table in which each row gives several names of one species. The columns are found by matching."""

    def __init__(self, table: Table, notes: Notes) -> None:
        self.table, self._notes, self._used = table, notes, False
        chosen = [table.find(reference) for reference in notes.choices.key_columns]
        columns = [column for column in chosen or range(min(len(table.header), 30)) if column is not None]
        # The header is kept as a row, since a key often has none.
        self._texts = {column: [table.header[column], *table.names(column)] for column in columns}
        self._sets = {
            column: frozenset(fold_loosely(t) for t in set(texts) if t)
            for column, texts in self._texts.items()
        }
        if len(columns) < 2:
            raise InputError(f"{table.place} needs two columns to be a key: one for each set of names.")

    @property
    def names(self) -> list[str]:
        return [text for texts in self._texts.values() for text in texts if text]

    @property
    def columns(self) -> list[frozenset[str]]:
        """The loosely folded names of each column."""
        return list(self._sets.values())

    def overlap(self, ours: frozenset[str], theirs: frozenset[str]) -> int:
        """Roughly how many of these loosely folded names the key could join."""
        here, there = ({c: len(names & own) for c, own in self._sets.items()} for names in (ours, theirs))
        return max(min(here[a], there[b]) for a, b in permutations(self._sets, 2))

    def translate(self, ours: Side, theirs: Side, direct: dict[str, str]) -> dict[str, str]:
        """The pairs that the key makes, or none if it joins no more names than ``direct`` does."""
        found = [
            {column: _species_pairs(side, self._side(column), strict=False) for column in self._texts}
            for side in (ours, theirs)
        ]
        names = [[{spelt: name for name, spelt in side[c].items()} for c in self._texts] for side in found]
        best: tuple[int, int, int, set[tuple[str, str]]] = (0, 0, 0, set())
        for (i, a), (j, b) in permutations(enumerate(self._texts), 2):
            here, there = names[0][i], names[1][j]
            if here and there:
                rows = zip(self._texts[a], self._texts[b], strict=True)
                links = {(here[x], there[y]) for x, y in rows if x in here and y in there}
                reach = len({y for _, y in links} | {y for x, y in direct.items() if x not in here})
                best = max(best, (reach, a, b, links), key=lambda entry: (entry[0], len(entry[3])))
        reach, a, b, links = best
        columns = [self.table.reference(a), self.table.reference(b)]
        if links <= set(direct.items()):
            return {}
        if reach <= len(direct) and not self._notes.choices.key_columns:
            if reach == len(direct) == len(links):
                raise ChoiceNeeded(
                    f"{ours.place} and {theirs.place} share their names, yet {self.table.place} pairs them "
                    "differently. Leave the key out, or name its columns, with the first table's first.",
                    Assumption(
                        "Columns of the key", "key_columns", None, (tuple(columns), tuple(columns[::-1]))
                    ),
                )
            if {x for x, _ in links} <= direct.keys():
                return {}
        pairs: dict[str, str] = {}
        for name, other in sorted(links):
            if pairs.setdefault(name, other) != other:
                raise InputError(
                    f"{self.table.place} gives {name!r} two names: {pairs[name]!r} and {other!r}."
                )
        self._used = True
        self._notes.assume(
            f"{self.table.place} translates {len(pairs):,} names between {ours.place} and {theirs.place}, "
            f"from column {columns[0]!r} to column {columns[1]!r}.",
            "key_columns",
            columns,
            map(self.table.reference, range(len(self.table.header))),
        )
        return pairs

    def note_if_idle(self) -> None:
        if not self._used:
            self._notes.remarks.append(f"{self.table.place} joins no further names, and was not used.")

    def _side(self, column: int) -> Side:
        return Side(self.table.place, [text for text in dict.fromkeys(self._texts[column]) if text])


def match(ours: Side, theirs: Side, what: str, notes: Notes, key: Key | None = None) -> dict[str, str]:
    """For each of our names that has one, the name that it has on their side."""
    pairs = _species_pairs(ours, theirs) if what == "species" else _pairs(ours, theirs)
    respelt = [f"{name} = {other}" for name, other in pairs.items() if name != other]
    if respelt:
        notes.remarks.append(
            f"{len(respelt):,} names of {what} are spelt differently in {ours.place} and {theirs.place}, and "
            f"were matched: {listing(respelt, most=3)}."
        )
    if key is not None:
        pairs |= key.translate(ours, theirs, pairs)
        for other, names in grouped(pairs, pairs.__getitem__).items():
            if len(names) > 1:
                raise ours.collision(names, other)
    if not pairs:
        helper = f" {key.table.place} does not link them." if key else " A key table can translate codes."
        near = [
            f" {a!r} is nearest to {b!r}." for a, b in nearest_names(ours.names[:20], theirs.names).items()
        ]
        raise InputError(
            f"No {what} in {ours.place} match those in {theirs.place}. The first has "
            f"{listing(ours.names, most=4)}; the second has {listing(theirs.names, most=4)}."
            + ("".join(near[:1]) + helper if what == "species" else "")
        )
    return pairs


def grouped(names: Iterable[str], by: Callable[[str], str] = fold) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[by(name)].append(name)
    return groups


def _species_pairs(ours: Side, theirs: Side, *, strict: bool = True) -> dict[str, str]:
    """``Poa alpina L.`` is ``Poa alpina``, if neither side has that name a second time, by another author."""
    found = _pairs(ours, theirs, strict=strict)
    if len(found) == min(len(ours.names), len(theirs.names)):
        return found
    here, there = (grouped(side.names, lambda name: fold(without_authority(name))) for side in (ours, theirs))
    return {
        names[0]: others[0]
        for bare, names in here.items()
        if len(names) == len(others := there.get(bare, [])) == 1 and bare in (fold(names[0]), fold(others[0]))
    } | found


def _pairs(ours: Side, theirs: Side, *, strict: bool = True) -> dict[str, str]:
    here, there = grouped(ours.names), grouped(theirs.names)
    pairs = {}
    for folded, names in here.items():
        others = there.get(folded, [])
        if len(names) == len(others) == 1:
            pairs[names[0]] = others[0]
        elif others and (not strict or (len(names) > 1 and set(names) <= set(others))):
            pairs |= {name: name for name in set(names) & set(others)}  # Both sides tell them apart.
        elif others:
            raise ours.collision(names) if len(names) > 1 else theirs.collision(others)
    if len(pairs) < min(len(ours.names), len(theirs.names)):
        here, there = grouped(ours.names, fold_number), grouped(theirs.names, fold_number)
        # Where either side has both 1 and 01, zeros mean something, and no number is taken for another.
        if all(
            len(set(map(fold, names))) == 1 for names in [*here.values(), *there.values()] if len(names) > 1
        ):
            for number in here.keys() & there.keys():
                if len(here[number]) == len(there[number]) == 1:
                    pairs[here[number][0]] = there[number][0]
    return {name: pairs[name] for name in ours.names if name in pairs}
