"""The controls that change how files are read, made from the reader's own assumptions and questions."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from traitlab.data.choices import DELIMITERS, DOWN_AND_ACROSS, Choices
from traitlab.data.layout import AMOUNT_LAYOUTS
from traitlab.data.report import Assumption
from traitlab_dashboard.pages.your_data.form import Field, button
from traitlab_dashboard.report.inputs import Inputs

Choose = Callable[[Assumption, Any], None]

TRANSFORMATIONS = ("transform", "abundance_transform")
_MOST_BUTTONS = 8
_OPEN = "Work it out"
_WORDS: dict[str, dict[Any, str]] = {
    "decimal": {".": "Point", ",": "Comma"},
    "header_row": {0: "No header"},
    "names_column": {0: "No column"},
    "site_column": {0: "One community"},
    "abundance_column": {0: "Count the records"},
    "missing_abundance": {"absent": "Absent", "drop_sites": "Leave those sites out"},
}
_NUMBERED = {"header_row": "Row", "tree_number": "Tree"}
_LAYOUTS = {**DOWN_AND_ACROSS, "abundance": AMOUNT_LAYOUTS, "communities": AMOUNT_LAYOUTS}
_IN_SHORT = {
    "sheet": "sheet {!r}",
    "delimiter": "split at each {}",
    "header_row": "header in row {}",
    "layout": "",
    "decimal": "decimals as in 1{}5",
}
_TICKING = {
    "ignore": "Tick to leave out.",
    "factors": "Tick those that are codes for classes.",
    "numbers": "Tick those that hold numbers.",
    "keep": "Tick to keep.",
    "labels": "Tick those that are real labels.",
    "missing": "Tick the codes that mean missing.",
}


def in_words(choice: str, value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: _OPEN, True: "Yes", False: "No"}[value]
    if isinstance(value, tuple):
        return " → ".join(in_words(choice, one) for one in value)
    if value in _WORDS.get(choice, {}):
        return _WORDS[choice][value]
    if isinstance(value, int):
        return f"{_NUMBERED.get(choice, 'Column')} {value}"
    return value.replace("_", " ").capitalize() if choice in ("layout", "delimiter") else str(value)


def _field(made: Assumption, choose: Choose, **style: Any) -> Field:
    ticks = isinstance(made.value, list)
    offered = [None, *made.alternatives] if made.value is None else made.alternatives
    options = {in_words(made.choice, one): one for one in offered}
    label = style.pop("label", f"{made.text} {_TICKING.get(made.choice, '')}".strip())
    key = f"{made.choice} {made.about}"
    return Field(
        "ticks" if ticks else "select", label, partial(choose, made), made.value, options, key=key, **style
    )


def _missing_codes(inputs: Inputs, choose: Choose) -> Field:
    def declare(text: str) -> None:
        choose(Assumption("", "missing", [], ()), [code.strip() for code in text.split(";") if code.strip()])

    codes = "; ".join(map(str, inputs.choices.get("missing", ())))
    return Field("text", "Missing-value codes, such as 9999; -1", declare, codes)


def _in_short(table: str, assumptions: list[Assumption]) -> str:
    """The title of a table's fold, which says the main things that were assumed."""
    values = {made.choice: made.value for made in assumptions if made.about == table}
    said = [
        phrase.format(values[choice]) if phrase else in_words(choice, values[choice]).lower()
        for choice, phrase in _IN_SHORT.items()
        if values.get(choice)
    ]
    return f"How the {table} table is read: {', '.join(said) or 'say so here'}"


def reading_fields(inputs: Inputs, assumptions: list[Assumption], choose: Choose) -> Iterator[Field]:
    """What concerns the meaning of the data is in view. The layout of each table is folded."""
    for made in assumptions:
        if made.alternatives and made.choice not in TRANSFORMATIONS:
            yield _field(made, choose, group=_in_short(made.about, assumptions) if made.about else "")
    yield _missing_codes(inputs, choose)


def transformation_fields(assumptions: list[Assumption], choose: Choose) -> Iterator[Field]:
    wanted = [made for made in assumptions if made.choice in TRANSFORMATIONS]
    for made in sorted(wanted, key=lambda made: made.about is not None):
        yield _field(made, choose, label=made.about or "Abundances", group="Transformations")


def open_assumptions(inputs: Inputs) -> list[Assumption]:
    """What can be said about files that could not be read, and so have no match report."""
    made, given = [], Choices.checked(inputs.choices)
    for role, file in inputs.tables.items():
        if role not in _LAYOUTS:
            continue
        first = (
            ("Sheet", "sheet", file.sheet_names)
            if file.is_workbook
            else ("Separator", "delimiter", DELIMITERS)
        )
        questions: list[Any] = [
            first,
            ("Header", "header_row", range(11)),
            ("Layout", "layout", _LAYOUTS[role]),
        ]
        for text, choice, values in [*questions, ("Column of names", "names_column", range(11))]:
            made.append(Assumption(text, choice, getattr(given, choice).get(role), [None, *values], role))
    return made


def answer_fields(questions: list[Assumption], choose: Choose) -> Iterator[Field]:
    """A button for each answer that would lift a refusal, or a list if there are many."""
    for question in questions:
        if len(question.offers) > _MOST_BUTTONS:
            yield _field(question, choose)
            continue
        for offer in question.offers:
            answer = in_words(question.choice, offer[-1] if isinstance(offer, list) else offer)
            label = question.text.rstrip(".")
            plain = offer is True and len(question.offers) == 1
            yield button(
                label if plain else f"{label}: {answer}", partial(choose, question, offer), primary=True
            )
