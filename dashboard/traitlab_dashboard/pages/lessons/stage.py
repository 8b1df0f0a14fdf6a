"""What a lesson can use of a lab: its settings, its plots, and the figures that text can quote."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import param

from traitlab_dashboard.board import View
from traitlab_dashboard.flow import Given, Step
from traitlab_dashboard.settings import Settings

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
NOT_YET = "…"


class Counter(param.Integer):
    """A count that is raised with buttons. ``adds`` maps each button's label to what it adds."""

    __slots__ = ["adds"]

    def __init__(self, default: int, *, adds: Mapping[str, int], **options: Any) -> None:
        super().__init__(default, **options)
        self.adds = dict(adds)


@dataclass(frozen=True)
class Figure:
    """A live figure: the steps that it waits for, and how it is written."""

    needs: tuple[str, ...]
    write: Callable[[Given], str]


@dataclass(frozen=True, kw_only=True)
class Stage:
    """A lab as lessons see it: all that the lab has, and a little more."""

    lab_settings: type[Settings]
    settings: type[Settings]
    steps: Mapping[str, Step]
    views: Mapping[str, View]
    figures: Mapping[str, Figure]

    @property
    def placeholders(self) -> list[str]:
        return [*self.figures, *self.settings.names()]

    def needed_by(self, text: str) -> Sequence[str]:
        """The steps whose results the text quotes."""
        quoted = (self.figures[name] for name in PLACEHOLDER.findall(text) if name in self.figures)
        return list(dict.fromkeys(step for figure in quoted for step in figure.needs))

    def fill(self, text: str, now: Given) -> str:
        """The text with each placeholder looked up by name. Nothing in it is evaluated."""
        return PLACEHOLDER.sub(lambda found: self._write(found[1], now), text)

    def _write(self, name: str, now: Given) -> str:
        if (figure := self.figures.get(name)) is not None:
            ready = all(getattr(now, step) is not None for step in figure.needs)
            return figure.write(now) if ready else NOT_YET
        value = getattr(now, name)
        if value is None:
            return "not used"
        if isinstance(value, tuple):
            return ", ".join(value)
        return f"{value:g}" if isinstance(value, float) else str(value)
