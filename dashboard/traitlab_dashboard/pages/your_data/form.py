"""Controls whose labels and options may be a user's own words."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import param
from panel.custom import JSComponent


@dataclass(frozen=True)
class Field:
    """``options`` maps what is shown to what ``changed`` receives. Fields of one ``group`` are folded."""

    kind: Literal["button", "select", "ticks", "text"]
    label: str
    changed: Callable[[Any], None]
    value: Any = None
    options: Mapping[str, Any] = field(default_factory=dict)
    help: str = ""
    group: str = ""
    key: str = ""
    """What the field is known by, if its label changes with its value."""
    primary: bool = False

    def for_browser(self) -> dict[str, Any]:
        chosen = self.value if self.kind == "ticks" else [self.value]
        shown = (
            chosen if self.kind == "text" else [text for text, one in self.options.items() if one in chosen]
        )
        same = {name: getattr(self, name) for name in ("kind", "label", "help", "group", "primary")}
        return same | {"key": self.key or self.label, "options": list(self.options), "shown": shown}

    def answer(self, sent: Any) -> None:
        """Options may have changed while the answer was on its way, so unknown ones are passed over."""
        if self.kind == "ticks":
            self.changed([one for text, one in self.options.items() if text in sent])
        elif self.kind != "select":
            self.changed(sent)
        elif sent in self.options:
            self.changed(self.options[sent])


def button(label: str, action: Callable[[], None], **style: Any) -> Field:
    return Field("button", label, lambda _: action(), **style)


def named(names: Sequence[str]) -> dict[str, str]:
    return {name: name for name in names}


class Form(JSComponent):
    """The browser's own controls. Material widgets would read icon tokens and Markdown in the names."""

    fields = param.List([])
    arrangement = param.Selector(default="grid", objects=["grid", "row", "halves"])
    fraction = param.Number(None, doc="How far some work has come; None hides the progress bar.")

    _esm = "form.js"
    _stylesheets = ["plain.css", "form.css"]  # noqa: RUF012

    def __init__(self, **params: Any) -> None:
        self._fields: dict[str, Field] = {}
        super().__init__(**{"sizing_mode": "stretch_width", "margin": (4, 12)} | params)

    def show(self, fields: Sequence[Field]) -> None:
        self._fields = {one.key or one.label: one for one in fields}
        if (plain := [one.for_browser() for one in self._fields.values()]) != self.fields:
            self.fields = plain

    def undo_edits(self) -> None:
        """Put back the values last shown, after a change was refused."""
        self._send_msg({})

    def save(self, name: str, content: str) -> None:
        """Give the visitor a file."""
        self._send_msg({"name": name, "content": content})

    def _handle_msg(self, message: Any) -> None:
        if target := self._fields.get(message["key"]):
            target.answer(message["value"])
