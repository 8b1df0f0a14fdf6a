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
_PLOT = "parcela|parcelle|placette|aufnahme|probefläche|provyta|koeala"
_SPECIES = "species|spp?|spec|taxon|taxa|otu|binomial|scientific|latin|genusspecies|tip|esp[eè]ces?|especies?"

SITE = Words(f"({_SITE}|stand|trap|sitio|standort|{_PLOT}){_ID}")
SPECIES = Words(f"({_SPECIES}|art|laji|(specific|species)?epithet){_ID}")
GENUS = Words("genus(name)?|gattung|genre|g[eé]nero|släkte")
TAXONOMY = Words(
    r"(kingdom|phylum|class|order|(sub|super)?famil(y|i[ae]|le)|tribe|genus|gattung|genre|g[eé]nero)(name)?"
    r"|(scientificname)?aut(h?or|eur)(s|ity|ship)?|(common|english|vernacular)(name)?"
)
NESTING = tuple(
    Words(f"({level}){_ID}")
    for level in (
        "island|locality|location",
        "site|stand|station|sitio|standort",
        "transect",
        f"plot|{_PLOT}",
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
    r"|abondance|recouvrement|effectif|cobertura|antal+|täckning|dekning|peittävyys"
    r"|.*(abundance|count|individuals|quantity)|(percent|pct|%)cover|n|value|occurrence(status)?"
)
_WHEN = "year|jahr|année|año|år|vuosi|month|day|date|visit|rep|replicate"
LAYER = Words("layer|stratum|strate|schicht|estrato")
NO_AMOUNT = Words(f"{_WHEN}|layer")
HARDLY_AMOUNT = Words(r"(decimal)?(lat|lon|elev|alt).*|.*id")
"""Coordinates and identifiers, but also ``aphid`` and ``Altvögel``."""
COORDINATES = {"x", "y"}
WHERE_AND_WHEN = Words(f"{_WHEN}|lat(itude)?|lon(g|gitude)?|elev(ation)?|alt(itude)?|x|y|easting|northing")
TRAIT_NAME = Words(r"(trait|variable|parameter|attribute)(name)?|merkmal|rasgo|caract[eè]re|egenskap")
TRAIT_KEY = Words(r"name|key|traits|character|metric|measure(ment)?(type|name)?")
"""Headers that say what a row measures only where a column of values stands beside them."""
TRAIT_VALUE = Words(r"(trait|std|measurement|mean)?value|(trait)?mean|wert|valeur|valor|värde")
REPEAT = Words(r"sex|individual|specimen|source|reference|dataset|observer|population|notes?|comments?")
"""Headers that tell apart repeated measurements of one thing."""
UNIT_COLUMN = Words(r"(trait|measurement|value)?units?(name)?")

_TOTAL = "totals?|sums?|summe|gesamt(ergebnis)?|totaal|totale|total(t|g[eé]n[eé]ral)|summ?a|somme|yhteensä"
_AVERAGE = "mean|average|mittelwert|moyenne|promedio|medelvärde"
TOTAL = Words(
    rf"(grand|row|col|column|site|species|sub)?({_TOTAL})(abundance|cover|count|individuals|species)?:?"
    rf"|({_AVERAGE})(abundance|cover)?|(species)?richness|freq(uency)?|constancy|stetigkeit|occurrences"
    r"|(n|no|number)(of)?(species|spp|taxa|sites|plots)"
)
_MEAN = Words(_AVERAGE)
_EXTREME = Words("min(imum)?|max(imum)?|median")
_SPREAD = Words(r"sd|se|sem|cv|n|st(an)?d(ard)?(dev(iation)?|err(or)?)?|stdev|variance")
UNITS = Words(r"[(\[]?(units?|einheit(en)?|unités?|unidad(es)?|enhet|yksikkö)[)\]]?:?")
POOL = re.compile(r"(?<![a-z])(pool|regional)(?![a-z])", re.IGNORECASE)
EVERYWHERE = re.compile(r"(?<![a-z])(all|total|region|flora|checklist)(?![a-z])", re.IGNORECASE)

_AMOUNTS_SHEET = Words(r".*(abund|comm|compos|count|cover|veg|matrix|occur|presen).*|(.*spe|spp?|species|l)")
SHEETS = {
    "abundance": _AMOUNTS_SHEET,
    "communities": _AMOUNTS_SHEET,
    "traits": Words(r".*(trait|attrib|merkmal|rasgo).*|q"),
    "environment": Words(r".*(env|habitat|abiot|soil|umwelt|ambient).*|sites?|plots?|r"),
}

_SPREADSHEET_ERRORS = (
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#error!"),
    *("#nv", "#wert!", "#bezug!", "#zahl!", "#valeur!", "#nombre!", "#nom?"),
    *("#n/d", "#¡div/0!", "#¡valor!", "#¡ref!", "#¡num!", "#¿nombre?"),
    *("#saknas!", "#division/0!", "#värdefel!", "#i/t", "#verdi!", "#værdi!", "#puuttuu!", "#arvo!"),
)
MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "n.a", "nan", "<na>", "null", "nd", "n.d.", "n/d", "?", "missing", "no data"]
).union(_SPREADSHEET_ERRORS)
DASHES = frozenset(["-", "--", "–", "—", ".", "·"])
MISSING_NUMBER = MISSING | DASHES | {"none", "unknown", "nil", "*"}
"""Among numbers, these are missing too; among labels, they may be labels."""
COVER_CLASS = re.compile(r"[+r]([.,][1-5])?|2[abm]|[<>≤≥] ?\d[\d.,]* ?%?", re.IGNORECASE)
"""Braun-Blanquet's classes, with or without sociability, and limits such as ``<1``."""
TICKS = frozenset(["✓", "✔", "✔\ufe0f", "√", "☑", "✅"])
CROSSES = frozenset(["x", "×", "✗", "✘", "❌"])
"""Present, unless there are ticks too."""
_YES = ("yes", "y", "true", "t", "present", "p", "*", "•", "●", "ja", "oui", "sí", "si")
_NO = ("no", "n", "false", "f", "absent", "a", "☐", "nein", "nej", "nei", "non")
_TRUE = ("wahr", "vrai", "verdadero", "sant", "sann", "tosi")
_FALSE = ("falsch", "faux", "falso", "falskt", "usann", "epätosi")
PRESENCE = dict.fromkeys([*_YES, *_TRUE, *TICKS, *CROSSES], 1.0) | dict.fromkeys([*_NO, *_FALSE], 0.0)
QUANTITY = re.compile(
    r"[<>≤≥~]? ?-?\d[\d.,]* ?((±|\+/-|°).*|[kcmµμ]?[mgl][²³23]?|ha|ppm|%)|[<>≤≥~] ?-?\d[\d.,]*"
)
"""A measurement with its unit, its error or its limit."""
DAY_AND_MONTH = re.compile(r"\d\d?(\. ?|-)[^\W\d]{3,4}\.?|[^\W\d]{3}[- ]\d\d")
"""What a spreadsheet makes of ``4.5`` where the decimal mark is a comma."""


def summaries(names: Sequence[str]) -> list[bool]:
    """Which names are those of totals and statistics. ``SE`` and ``Max`` are sites, unless beside a mean."""
    called = [name in TOTAL for name in names]
    mean = next((place for place, name in enumerate(names) if called[place] and name in _MEAN), None)
    if mean is None:
        return called
    for place in range(mean + 1, len(names)):
        called[place] |= called[place - 1] and (names[place] in _EXTREME or names[place] in _SPREAD)
    for place in reversed(range(mean)):
        called[place] |= called[place + 1] and names[place] in _EXTREME
    return called
