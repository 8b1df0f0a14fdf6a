"""What the two labs share: controls on the left, a verdict on top, tabs of plots beneath."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import panel as pn
import panel_material_ui as pmui

from traitlab_dashboard.board import Board, View
from traitlab_dashboard.components.sentence import Sentence
from traitlab_dashboard.controls import grouped_controls, tab_menu, with_help
from traitlab_dashboard.flow import Given, Step
from traitlab_dashboard.pages.base import Page
from traitlab_dashboard.settings import Settings
from traitlab_dashboard.visitor import Visitor


def draw_again_button(settings: Settings) -> pmui.Button:
    return pmui.Button(
        label="Draw again",
        variant="outlined",
        size="small",
        on_click=lambda _: settings.apply({"seed": secrets.randbelow(100_000)}),
        **with_help("New random numbers under the same settings."),
    )


class Lab(Page):
    """A lab declares its steps and views. Its settings include ``seed`` and ``tab``."""

    steps: ClassVar[Mapping[str, Step]]
    views: ClassVar[Mapping[str, View]]

    def __init__(self, visitor: Visitor, settings: Settings) -> None:
        super().__init__(visitor, settings)
        self._on_screen = False
        self._board = Board(visitor, settings, self.steps, self.views, self._speak)
        self._verdict = Sentence(tone="verdict", lines=2, margin=(8, 12, 0, 12))
        first, *folded = grouped_controls(settings)
        self.sidebar = pn.Column(first, draw_again_button(settings), *folded, sizing_mode="stretch_width")
        self.main = pn.Column(self._verdict, tab_menu(settings), self._board.grid, sizing_mode="stretch_both")
        settings.param.watch(self._update, settings.names())

    @staticmethod
    def views_for(settings: Any) -> Sequence[str]:
        """The views on the present tab."""
        raise NotImplementedError

    @staticmethod
    def verdict_steps(settings: Any) -> Sequence[str]:
        """What the verdict is made from. It waits for the first; a refusal by any takes its place."""
        raise NotImplementedError

    @staticmethod
    def verdict(now: Given) -> str:
        raise NotImplementedError

    def enter(self) -> None:
        self._on_screen = True
        self._update()

    def leave(self) -> None:
        self._on_screen = False
        self._board.pause()

    def _update(self, *_: object) -> None:
        if self._on_screen:
            self._board.show(self.views_for(self.settings), self.verdict_steps(self.settings))

    def _speak(self) -> None:
        flow, steps = self._board.flow, self.verdict_steps(self.settings)
        answers = [flow.answer(step) for step in steps]
        if error := next((answer.error for answer in answers if answer and answer.error), ""):
            self._verdict.param.update(text=error, tone="problem")
        elif answers[0] is not None:
            self._verdict.param.update(text=self.verdict(self._board.now()), tone="verdict")
        elif self._on_screen and (status := flow.activity(steps[0])[0]):
            self._verdict.param.update(text=status, tone="verdict")
