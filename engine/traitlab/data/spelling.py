"""When two spellings are the same name, and which name is nearest to one that matches none."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import chain

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")
_SEPARATORS = re.compile(r"(?<=\d)([\s_.-]+)(?=\d)|[\s_.]+|(?<=\w)-(?=\w)")
_DISGUISED_NUMBER = re.compile(r"x?0*(\d+?)(?: 0)?")
_EXPONENT = re.compile(r"\d(\.\d+)?[eE]\+\d\d")
_BINOMIAL = re.compile(r"[A-Z][a-zë]+[ _](?!(?:spp?|spec|indet|cf|aff)(?![a-z]))[a-z][a-z-]{2,}(?=[ _]\S)")
_AUTHOR = re.compile(r"\(?(?:d'|[A-ZÀ-Þ](?!\)?$))(?:[^\W\d]|[.'’,)-])+|\(?1[789]\d\d\)?|\(?20\d\d\)?")
_BETWEEN_AUTHORS = re.compile(r"\(?(?:&|ex|et|in|al\.|f\.|fil\.|de|den|der|du|la|le|van|von)[),]*")
_WIDER = re.compile(r"(agg|aggr|auct|complex|group|type)\W*", re.IGNORECASE)
_RANKS = frozenset(["subsp", "ssp", "var", "f", "forma"])

MOST_SUGGESTIONS = 5_000


def clean(text: str) -> str:
    """The text as it looks: composed accents, single spaces and no invisible characters."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def fold(name: str) -> str:
    """The name without case, spaces, underscores, dots and hyphens. ``1.11`` and ``11.1`` stay apart."""
    if name.isascii() and name.isalnum():
        return name.lower()
    name = unicodedata.normalize("NFKC", name).casefold()
    return _SEPARATORS.sub(lambda found: " " if found.group(1) else "", name) or name


def without_authority(name: str) -> str:
    """``Poa alpina subsp. vivipara`` for ``Poa alpina L. subsp. vivipara (L.) Arcang.``

    A name is left whole if anything else follows its epithet, such as ``agg.``, ``auct.`` or ``B``.
    """
    binomial = _BINOMIAL.match(name)
    if not binomial:
        return name
    kept, words = [binomial.group()], name[binomial.end() :].replace("_", " ").split()[::-1]
    while words:
        word = words.pop()
        if word.rstrip(".") in _RANKS and words and words[-1].isalpha() and words[-1].islower():
            kept += [word, words.pop()]
        elif _WIDER.fullmatch(word) or not (_AUTHOR.fullmatch(word) or _BETWEEN_AUTHORS.fullmatch(word)):
            return name
    return " ".join(kept)


def fold_loosely(name: str) -> str:
    """What is left of a name once everything is gone that another table might write differently."""
    return fold_number(without_authority(name))


def fold_number(name: str) -> str:
    """As :func:`fold`, also undoing what programs do to numbers: ``X7``, ``007`` or ``7.0`` for 7."""
    if _EXPONENT.fullmatch(name):
        name = f"{float(name):.15g}"
    folded = fold(name)
    number = _DISGUISED_NUMBER.fullmatch(folded)
    return number.group(1) if number else folded


def nearest_names(names: Sequence[str], others: Sequence[str]) -> dict[str, str]:
    """For each of the first few thousand ``names``, the most similar of ``others``, if any is similar.

    A bare binomial is nearest to a name that begins with it. Otherwise only the few that share a name's
    rarest runs of three letters are compared with it, so the time is linear in the two lengths.
    """
    folded = [fold(other)[:80] for other in others]
    holders: dict[str, list[int]] = defaultdict(list)
    for place, other in enumerate(folded):
        for run in _runs(other):
            holders[run].append(place)
    by_binomial = {_first_words(other): other for other in reversed(others)}
    found = {}
    for name in names[:MOST_SUGGESTIONS]:
        binomial = _first_words(name)
        if (other := by_binomial.get(binomial, "")) and binomial in (fold(name), fold(other)):
            found[name] = other
            continue
        own = fold(name)[:80]
        rarest = sorted((holders[run] for run in _runs(own) if run in holders), key=len)[:10]
        shortlist = Counter(chain.from_iterable(places[:100] for places in rarest)).most_common(3)
        matcher = SequenceMatcher(b=own, autojunk=False)
        best = 0.6
        for place, _ in shortlist:
            matcher.set_seq1(folded[place])
            if matcher.quick_ratio() > best and (likeness := matcher.ratio()) > best:
                best, found[name] = likeness, others[place]
    return found


def _first_words(name: str) -> str:
    return fold(" ".join(re.split(r"[\s_.]+", name, maxsplit=2)[:2]))


def _runs(name: str) -> dict[str, None]:
    padded = f" {name} "
    return dict.fromkeys(padded[start : start + 3] for start in range(len(name)))
