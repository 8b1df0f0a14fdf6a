"""The words by which ecologists' tables explain themselves. Patterns are for names after ``fold``."""

import re
from collections.abc import Sequence

from traitlab.data.spelling import fold

_ID = r"(s|id|ids|name|names|code|codes|label|no|nr|num|number)?"


class Words:
    """``name in words`` says whether the whole name is one of them."""

    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern)

    def __contains__(self, name: str) -> bool:
        return len(name) < 200 and self._pattern.fullmatch(fold(name)) is not None


_SITE = "site|plot|sample|station|relev[eé]|quadrat|transect|community|communities|island|locality|location"
_SPECIES = "species|spp?|spec|taxon|taxa|otu|binomial|scientific|latin|genusspecies|tip|esp[eè]ces?|especies?"

SITE = Words(f"({_SITE}|stand|trap|sitio|parcela|standort){_ID}")
SPECIES = Words(f"({_SPECIES}|art|(specific|species)?epithet){_ID}")
GENUS = Words("genus(name)?")
NESTING = tuple(
    Words(f"({level}){_ID}")
    for level in (
        "island|locality|location",
        "site|stand|station|sitio|standort",
        "transect",
        "plot|parcela",
        "quadrat|trap|sample|relev[eé]",
    )
)
"""The headers of places, from the largest to the smallest."""
IDENTIFIER = Words(r"id|names?|code|label|no|nr|rownames?|unnamed:0|x1|1")
NUMBERED_SITE = Words(rf"({_SITE})\d+")
NUMBERED_SPECIES = Words(rf"({_SPECIES})\d+")
BINOMIAL = re.compile(r"[A-Za-z][a-z]{2,}[ _.][a-z]{3,}")

AMOUNT = Words(
    r"(abund|count(?!r|y)|cover|biomass|densit|individuals|presen|freq|quantity|amount|anzahl|deckung).*"
    r"|.*(abundance|count|individuals|quantity)|(percent|pct|%)cover|n|value|occurrence(status)?"
)
NO_AMOUNT = Words(r"year|month|day|date|visit|rep|replicate|(decimal)?(lat|lon|elev|alt).*|.*id")
COORDINATES = {"x", "y"}
WHERE_AND_WHEN = Words(
    r"year|month|day|date|visit|rep|replicate|lat(itude)?|lon(g|gitude)?|elev(ation)?|alt(itude)?|x|y"
    r"|easting|northing"
)
TRAIT_NAME = Words(r"(trait|variable|parameter|attribute)(name)?")
TRAIT_KEY = Words(r"name|key|traits|character|metric|measure(ment)?(type|name)?")
"""Headers that say what a row measures only where a column of values stands beside them."""
TRAIT_VALUE = Words(r"(trait|std|measurement|mean)?value|(trait)?mean")
UNIT_COLUMN = Words(r"(trait|measurement|value)?units?(name)?")

_TOTAL = "totals?|sums?|summe|gesamt|totaal|totale|suma|somme"
TOTAL = Words(
    rf"(grand|row|col|column|site|species|sub)?({_TOTAL})(abundance|cover|count|individuals|species)?:?"
    r"|(mean|average)(abundance|cover)?|(species)?richness|freq(uency)?|constancy|occurrences"
    r"|(n|no|number)(of)?(species|spp|taxa|sites|plots)"
)
_MEAN = Words("mean|average")
_EXTREME = Words("min(imum)?|max(imum)?|median")
_SPREAD = Words(r"sd|se|sem|cv|n|st(an)?d(ard)?(dev(iation)?|err(or)?)?|stdev|variance")
UNITS = Words(r"[(\[]?units?[)\]]?:?")
POOL = re.compile(r"(?<![a-z])(pool|regional)(?![a-z])", re.IGNORECASE)
EVERYWHERE = re.compile(r"(?<![a-z])(all|total|region|flora|checklist)(?![a-z])", re.IGNORECASE)

_AMOUNTS_SHEET = Words(r".*(abund|comm|compos|count|cover|veg|matrix|occur|presen).*|(.*spe|spp?|species|l)")
SHEETS = {
    "abundance": _AMOUNTS_SHEET,
    "communities": _AMOUNTS_SHEET,
    "traits": Words(r".*(trait|attrib|merkmal|rasgo).*|q"),
    "environment": Words(r".*(env|habitat|abiot|soil|umwelt|ambient).*|sites?|plots?|r"),
}

MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "n.a", "nan", "<na>", "null", "nd", "n.d.", "n/d", "?", "missing", "no data"]
) | {"#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
DASHES = frozenset(["-", "--", "–", "—", ".", "·"])
MISSING_NUMBER = MISSING | DASHES | {"none", "unknown", "nil", "*"}
"""Among numbers, these are missing too; among labels, they may be labels."""
COVER_CLASSES = frozenset(["+", "r"])
PRESENCE = dict.fromkeys(["x", "yes", "y", "true", "t", "present", "p"], 1.0) | dict.fromkeys(
    ["no", "n", "false", "f", "absent", "a"], 0.0
)


def summaries(names: Sequence[str]) -> list[bool]:
    """Which names are those of totals and statistics. ``SE`` is a site, unless it follows a mean."""
    called = [name in TOTAL for name in names]
    mean = next((place for place, name in enumerate(names) if called[place] and name in _MEAN), None)
    if mean is None:
        return called
    for place, name in enumerate(names):
        called[place] |= name in _EXTREME or (place > mean and called[place - 1] and name in _SPREAD)
    return called
