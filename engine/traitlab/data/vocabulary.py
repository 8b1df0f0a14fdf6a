"""The words by which ecologists' tables explain themselves. Patterns are for names after ``fold``."""

import re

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
SPECIES = Words(f"({_SPECIES}|art){_ID}")
IDENTIFIER = Words(r"id|names?|code|label|no|nr|rownames?|unnamed:0|x1|1")
NUMBERED_SITE = Words(rf"({_SITE})\d+")
NUMBERED_SPECIES = Words(rf"({_SPECIES})\d+")
BINOMIAL = re.compile(r"[A-Za-z][a-z]{2,}[ _.][a-z]{3,}")

AMOUNT = Words(r"(abund|count(?!r|y)|cover|biomass|densit|individuals|presen|freq|quantity|amount).*|n|value")
NO_AMOUNT = Words(r"year|month|day|date|visit|rep|replicate|(lat|lon|elev|alt).*|x|y")
TRAIT_NAME = Words(r"(trait|variable|parameter|attribute)(name)?")
TRAIT_VALUE = Words(r"(trait|std)?value")

_TOTAL = "totals?|sums?|summe|gesamt|totaal|totale|suma|somme"
TOTAL = Words(
    rf"(grand|row|col|column|site|species|sub)?({_TOTAL})(abundance|cover|count|individuals|species)?:?"
    r"|mean|average|(species)?richness"
)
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
