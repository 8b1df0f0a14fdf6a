"""The live half of a lesson's screen: the lab's plots, the result in words, and the step's controls."""

from dataclasses import replace
from functools import partial

import panel as pn

from traitlab_dashboard.board import Board
from traitlab_dashboard.controls import control, with_help
from traitlab_dashboard.pages.lab import draw_again_button
from traitlab_dashboard.pages.lessons.lesson import LessonStep
from traitlab_dashboard.pages.lessons.stage import Counter, Stage
from traitlab_dashboard.pages.lessons.styles import (
    BUTTON,
    CSS,
    LARGER_CONTROL,
    button,
    larger,
    set_class,
    styled,
    words,
)
from traitlab_dashboard.settings import Settings
from traitlab_dashboard.visitor import Visitor


class Workbench:
    """Plots that wait for the prediction keep their room and are computed meanwhile, to appear at once."""

    def __init__(self, visitor: Visitor, stage: Stage, settings: Settings) -> None:
        self._stage, self._settings = stage, settings
        self._step: LessonStep | None = None
        self._revealed = False
        views = {name: replace(view, plot=partial(larger, view.plot)) for name, view in stage.views.items()}
        self._board = Board(visitor, settings, stage.steps, views, self._speak)
        self._board.grid.param.update(css_classes=["plots"], stylesheets=[CSS], margin=0)
        self._result, self._invitation = words("strong", "result", lines=2), words(lines=2)
        self._widgets: dict[str, pn.viewable.Viewable] = {}
        self._controls = pn.Row(**styled("controls"))
        self.layout = pn.Column(
            self._board.grid,
            self._result,
            self._invitation,
            self._controls,
            **styled("work", sizing_mode="stretch_both"),
        )

    def show(self, step: LessonStep, *, revealed: bool) -> None:
        """Call it after every change of step, prediction or settings."""
        moved = step is not self._step or revealed != self._revealed
        self._step, self._revealed = step, revealed
        self._board.show(step.plots + step.reveal, self._stage.needed_by(step.result))
        if moved:
            for name, card in zip(step.plots + step.reveal, self._board.grid.objects, strict=True):
                set_class(card, "covered", name in step.reveal and not revealed)
            self._invitation.text = f"Try it: {step.invitation}" if step.invitation and revealed else ""
            if (widgets := [self._widget(name) for name in step.controls]) != self._controls.objects:
                self._controls.objects = widgets
            set_class(self._controls, "waiting", not revealed)
            self._speak()
        for name in step.controls:
            if isinstance(widget := self._widgets[name], pn.widgets.WidgetBase):
                widget.disabled = not self._settings.applies(name)

    def pause(self) -> None:
        self._step = None
        self._board.pause()

    def _speak(self) -> None:
        if self._step is None:
            return
        answers = map(self._board.flow.answer, self._stage.needed_by(self._step.result))
        if not self._revealed:
            self._result.param.update(text="", tone="plain")
        elif error := next((answer.error for answer in answers if answer and answer.error), ""):
            self._result.param.update(text=error, tone="problem")
        else:
            self._result.param.update(
                text=self._stage.fill(self._step.result, self._board.now()), tone="plain"
            )

    def _widget(self, name: str) -> pn.viewable.Viewable:
        if name not in self._widgets:
            if isinstance(setting := self._settings.param[name], Counter):
                widget = self._counter(setting)
            elif name == "seed":
                widget = draw_again_button(self._settings)
                widget.param.update(sx=BUTTON, css_classes=["again"])
            else:
                widget = control(self._settings, name)
            widget.param.update(stylesheets=[*widget.stylesheets, LARGER_CONTROL], margin=(8, 4, 0, 4))
            self._widgets[name] = widget
        return self._widgets[name]

    def _counter(self, setting: Counter) -> pn.Column:
        low, high = setting.bounds

        def add(count: int) -> None:
            total = getattr(self._settings, setting.name) + count
            self._settings.apply({setting.name: min(max(total, low), high)})

        first, *others = setting.adds
        labels = {f"{setting.label} {first}": setting.adds[first]} | {
            label: setting.adds[label] for label in others
        }
        buttons = [
            button(label, partial(add, count), variant="contained", sx=BUTTON | {"minWidth": 0, "px": 1.2})
            for label, count in labels.items()
        ]
        reset = button("Reset", partial(add, -high), sx=BUTTON | {"px": 1.2})
        return pn.Column(
            pn.Row(*buttons, reset, styles={"gap": "6px"}), css_classes=["counter"], **with_help(setting.doc)
        )
