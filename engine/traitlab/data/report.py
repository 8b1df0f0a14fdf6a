"""The match report: what reading assumed and what it left out, and the refusals that a choice would lift."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from traitlab.data.choices import Choices
from traitlab.data.spelling import fold, nearest_names
from traitlab.errors import InputError, listing, nearest
from traitlab.results import Result


@dataclass(frozen=True)
class Assumption:
    """One decision, and the keyword argument ``choice`` that changes it.

    ``about`` is the table or column, for a choice that is given by table or by column. If ``value`` is a
    list, any of the ``alternatives`` may be in it. Otherwise it is one of them, or None in an open question.
    """

    text: str
    choice: str
    value: Any
    alternatives: Sequence[Any]
    about: str | None = None

    def __post_init__(self) -> None:
        current = self.value if isinstance(self.value, list) else [] if self.value is None else [self.value]
        object.__setattr__(self, "alternatives", tuple(dict.fromkeys([*self.alternatives, *current])))

    def changed(self, choices: Mapping[str, Any], value: Any) -> dict[str, Any]:
        """``choices`` with this one set to ``value``."""
        if self.about is not None:
            value = {**getattr(Choices.checked(choices), self.choice), self.about: value}
        return {**choices, self.choice: value}

    @property
    def offers(self) -> list[Any]:
        """The values that differ from the current one by a single step."""
        if isinstance(self.value, list):
            return [[*self.value, one] for one in self.alternatives if one not in self.value]
        return [one for one in self.alternatives if one != self.value]


class ChoiceNeeded(InputError):
    """A refusal that an answer to any one of ``questions`` would lift. ``problem`` has no Python in it."""

    def __init__(self, problem: str, *questions: Assumption) -> None:
        self.problem, self.questions = problem, questions
        ways = [
            f"{question.choice}={question.changed({}, offer)[question.choice]!r}"
            for question in questions
            for offer in question.offers[:4]
        ]
        super().__init__(f"{problem} Choose {' or '.join(ways)}." if ways else problem)


@dataclass(frozen=True, eq=False)
class Dropped:
    """Species, sites, columns or rows (``what``) that were left out for one reason."""

    table: str
    what: str
    names: tuple[str, ...]
    reason: str
    share: float | None = None
    """Their share of all abundance, from 0 to 1; None for what holds no abundance."""
    unmatched: tuple[str, ...] | None = field(default=None, repr=False)
    """For names that found no match, the other side's names that found none either."""

    @cached_property
    def nearest(self) -> dict[str, str]:
        """For each name that has one, the unmatched name on the other side that is most like it."""
        return nearest_names(self.names, self.unmatched or ())

    @property
    def text(self) -> str:
        what = self.what if len(self.names) > 1 or self.what == "species" else self.what[:-1]
        share = f" ({self.share:.1%} of the abundance)" if self.share else ""
        return f"Left out {len(self.names):,} {what}{share}, {self.reason}: {listing(self.names)}."


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MatchReport(Result):
    """Every text in it may hold the user's own words, and must be escaped before it goes into a page."""

    summary: str
    assumptions: tuple[Assumption, ...]
    dropped: tuple[Dropped, ...]
    remarks: tuple[str, ...]
    """What was done that needed no decision, such as averaging records or matching other spellings."""
    previews: Mapping[str, pd.DataFrame]
    """The top left corner of each table as it stands in its file."""

    @property
    def verdict(self) -> str:
        return self.summary

    def to_frame(self) -> pd.DataFrame:
        """One row for each name that was left out."""
        rows = [
            (group.table, group.what, name, group.reason, group.nearest.get(name, ""))
            for group in self.dropped
            for name in group.names
        ]
        return pd.DataFrame(rows, columns=["table", "what", "name", "reason", "nearest"])

    def warn_of_mismatches(self) -> None:
        """For the readers that return no report. A tree may well have more tips than are needed."""
        lost = [
            g.text for g in self.dropped if g.unmatched is not None and g.table != "tree" and g.share != 0
        ]
        if lost:
            warnings.warn(" ".join(lost), stacklevel=3)

    def __repr__(self) -> str:
        lines = [self.summary, *(assumption.text for assumption in self.assumptions), *self.remarks]
        for group in self.dropped:
            lines.append(group.text)
            lines += [f"  {name!r} is nearest to {near!r}." for name, near in list(group.nearest.items())[:5]]
        return "\n".join(lines)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class Notes:
    """One reading in progress: the user's choices, and the report so far."""

    def __init__(self, choices: Mapping[str, Any]) -> None:
        self.choices = Choices.checked(choices)
        self.dropped: list[Dropped] = []
        self.remarks: list[str] = []
        self.previews: dict[str, pd.DataFrame] = {}
        self._assumptions: dict[tuple[str, str | None], Assumption] = {}
        self._lists = {
            choice: {fold(str(name)): name for name in getattr(self.choices, choice)}
            for choice in ("factors", "numbers", "ignore", "keep", "transform")
        }
        self.headers: dict[str, set[str]] = {}
        """By table. An entry that is spelt exactly as one of them means no other: ``N`` is not ``n``."""
        self._exact = {choice: set(getattr(self.choices, choice)) for choice in self._lists}
        self._asked: dict[str, set[str]] = {choice: set() for choice in self._lists}

    def assume(
        self, text: str, choice: str, value: Any, alternatives: Iterable[Any], about: str | None = None
    ) -> None:
        self._assumptions[choice, about] = Assumption(text, choice, value, tuple(alternatives), about)

    def question(self, text: str, choice: str, additions: Iterable[Any]) -> Assumption:
        """The offer to add something to a choice that is a list."""
        return Assumption(text, choice, list(getattr(self.choices, choice)), tuple(additions))

    def offer(self, text: str, choice: str, additions: Iterable[Any]) -> None:
        """Report a choice that is a list. Several tables may add to it."""
        before = self._assumptions.get((choice, None))
        if before:
            text = before.text if text in before.text else f"{before.text} {text}"
            additions = [*before.alternatives, *additions]
        self._assumptions[choice, None] = self.question(text, choice, additions)

    def drop(self, table: str, what: str, names: Iterable[str], reason: str, **details: Any) -> None:
        if names := tuple(names):
            self.dropped.append(Dropped(table, what, names, reason, **details))

    def drop_gaps(
        self, table: str, what: str, names: Iterable[str], column: str, share: float | None
    ) -> None:
        self.drop(table, what, names, f"only from analyses of {column!r}, which is missing", share=share)

    def listed(self, choice: str, name: str, table: str) -> str | None:
        """The entry of this choice that means ``name``, if there is one."""
        entries = self._lists[choice]
        if not entries:
            return None
        self._asked[choice].update((name, f"{table}:{name}"))
        for spelling in (f"{table}:{name}", name):
            if spelling in self._exact[choice]:
                return spelling
            entry = entries.get(fold(spelling))
            if entry and str(entry).removeprefix(f"{table}:") not in self.headers.get(table, set()) - {name}:
                return entry
        return None

    def check_listed(self, *choices: str) -> None:
        """Refuse an entry that meant nothing, since a misspelt choice would silently change the result."""
        for choice in choices:
            asked = self._asked[choice]
            for unknown in sorted(self._lists[choice].keys() - set(map(fold, asked))):
                name = self._lists[choice][unknown]
                guess = nearest(name, asked)
                hint = f" Did you mean {guess!r}?" if guess else ""
                raise InputError(f"The choice {choice} names {name!r}, which is not in the tables.{hint}")

    def report(self, summary: str) -> MatchReport:
        self.check_listed("factors", "numbers", "ignore", "transform")
        return MatchReport(
            summary=summary,
            assumptions=tuple(self._assumptions.values()),
            dropped=tuple(self.dropped),
            remarks=tuple(dict.fromkeys(self.remarks)),
            previews=self.previews,
        )
