"""A lesson, and how it is read from its TOML text. Everything is checked before a student sees it."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from traitlab.errors import InputError, check_choice
from traitlab.parameters import Number
from traitlab_dashboard.pages.lessons import assembly, interaction
from traitlab_dashboard.pages.lessons.stage import PLACEHOLDER, Stage
from traitlab_dashboard.settings import Settings

STAGES = {"interaction": interaction.STAGE, "assembly": assembly.STAGE}
MOST_PLOTS, MOST_CONTROLS, MOST_CHOICES = 2, 3, 4

_MINUTES = Number(label="Minutes", help="How long it takes.", low=0, high=600, whole=True)
_LESSON_KEYS = {"title": str, "aim": str, "minutes": int, "lab": str, "set": dict, "step": list}
_STEP_KEYS = {
    **dict.fromkeys(("title", "text", "question", "result", "try"), str),
    **dict.fromkeys(("plots", "reveal", "controls", "choice"), list),
    "set": dict,
}
_CHOICE_KEYS = {"text": str, "feedback": str, "right": bool}
_KINDS = {
    str: "text in quotes",
    int: "a whole number",
    bool: "true or false",
    dict: "a table such as { seed = 2 }",
    list: "a list",
}


@dataclass(frozen=True)
class Prediction:
    text: str
    feedback: str
    right: bool


@dataclass(frozen=True, kw_only=True)
class LessonStep:
    """One screen. All but ``title``, ``text``, ``question`` and ``plots`` waits for the prediction."""

    title: str
    text: str
    values: Mapping[str, Any]
    """The settings that differ from the lab's defaults."""
    plots: tuple[str, ...]
    question: str
    choices: tuple[Prediction, ...]
    reveal: tuple[str, ...]
    result: str
    invitation: str
    controls: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Lesson:
    title: str
    aim: str
    minutes: int
    lab: str
    steps: tuple[LessonStep, ...]


def parse_lesson(text: str) -> Lesson:
    """Raises InputError, naming the step and the nearest valid name, if anything cannot be used."""
    try:
        loaded = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"It is not valid TOML: {error}.") from None
    table = _checked(loaded, _LESSON_KEYS, required=("title", "lab", "step"))
    stage = STAGES[check_choice(table["lab"], STAGES, "lab")]
    shared = table.get("set", {})
    settings_from(stage, shared)
    steps = []
    for number, step in enumerate(table["step"], start=1):
        with _within(f"Step {number}"):
            steps.append(_step(_checked(step, _STEP_KEYS, required=("title", "text")), stage, shared))
    return Lesson(
        title=_prose(table, "title"),
        aim=_prose(table, "aim"),
        minutes=_MINUTES.check("minutes", table.get("minutes", 0)),
        lab=table["lab"],
        steps=tuple(steps),
    )


def settings_from(stage: Stage, values: Mapping[str, Any]) -> Settings:
    """The lab's defaults with these values in place."""
    settings = stage.settings()
    as_in_a_link = {
        name: ",".join(map(str, value)) if isinstance(value, list) else str(value)
        for name, value in values.items()
    }
    if problems := settings.apply(as_in_a_link):
        raise InputError(problems[0])
    return settings


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _checked(table: Any, kinds: Mapping[str, type], *, required: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError(f"It must be a table with {' and '.join(required)}.")
    for key, value in table.items():
        if type(value) is not (kind := kinds[check_choice(key, kinds, "key")]):
            heading = {"step": "[[step]]", "choice": "[[step.choice]]"}.get(key)
            raise InputError(
                f"Start each {key} with {heading}." if heading else f"{key} must be {_KINDS[kind]}."
            )
    for key in required:
        if not table.get(key) or str(table[key]).isspace():
            raise InputError(f"It has no {key}.")
    return table


def _prose(table: Mapping[str, Any], key: str) -> str:
    """Lines are joined, and a blank line starts a paragraph."""
    text = "\n\n".join(" ".join(part.split()) for part in re.split(r"\n\s*\n", table.get(key, "").strip()))
    if key != "result" and (found := PLACEHOLDER.search(text)):
        raise InputError(f"{key} has {found[0]}, but live figures belong in result.")
    return text


def _names(table: Mapping[str, Any], key: str, valid: Any, what: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(check_choice(name, valid, what) for name in table.get(key, ())))


def _choices(table: Mapping[str, Any]) -> tuple[Prediction, ...]:
    choices = []
    for number, choice in enumerate(table.get("choice", ()), start=1):
        with _within(f"Choice {number}"):
            _checked(choice, _CHOICE_KEYS, required=("text", "feedback"))
            choices.append(
                Prediction(_prose(choice, "text"), _prose(choice, "feedback"), choice.get("right", False))
            )
    if not _prose(table, "question"):
        if choices or table.get("reveal"):
            raise InputError("It has a choice or a plot to reveal, but no question.")
    elif not 2 <= len(choices) <= MOST_CHOICES or sum(choice.right for choice in choices) != 1:
        raise InputError(f"A question needs 2 to {MOST_CHOICES} choices, exactly one with right = true.")
    return tuple(choices)


def _step(table: Mapping[str, Any], stage: Stage, shared: Mapping[str, Any]) -> LessonStep:
    values = {**shared, **table.get("set", {})}
    settings_from(stage, values)
    plots, reveal = (_names(table, key, stage.views, "plot") for key in ("plots", "reveal"))
    if not 1 <= len({*plots, *reveal}) == len(plots + reveal) <= MOST_PLOTS:
        raise InputError(f"plots and reveal together must name 1 to {MOST_PLOTS} different plots.")
    controls = _names(
        table, "controls", [name for name in stage.settings.names() if name != "tab"], "control"
    )
    if len(controls) > MOST_CONTROLS:
        raise InputError(f"A screen has room for {MOST_CONTROLS} controls, not {len(controls)}.")
    result = _prose(table, "result")
    for name in PLACEHOLDER.findall(result):
        check_choice(name, stage.placeholders, "figure")
    return LessonStep(
        title=_prose(table, "title"),
        text=_prose(table, "text"),
        values=values,
        plots=plots,
        question=_prose(table, "question"),
        choices=_choices(table),
        reveal=reveal,
        result=result,
        invitation=_prose(table, "try"),
        controls=controls,
    )
