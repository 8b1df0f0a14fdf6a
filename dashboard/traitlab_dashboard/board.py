"""A lab's plots: which step feeds each, and the cards that show them."""

import operator
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import panel as pn

from traitlab_dashboard.components.card import Card, card_grid, grid_style
from traitlab_dashboard.flow import Flow, Given, Step
from traitlab_dashboard.plots.base import Plot
from traitlab_dashboard.settings import Settings
from traitlab_dashboard.visitor import Visitor


@dataclass(frozen=True, kw_only=True)
class View:
    """One plot. It waits for the steps that it ``needs``; its ``extras`` are None until they are ready."""

    heading: str
    plot: Callable[[], Plot]
    needs: tuple[str, ...]
    extras: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    """Settings that change the drawing although no step uses them."""
    data: Callable[[Given], Any]
    caption: Callable[[Given], str]


class Board:
    """Shows any of a lab's views, and keeps them true to the settings. Labs and lessons both use it."""

    def __init__(
        self,
        visitor: Visitor,
        settings: Settings,
        steps: Mapping[str, Step],
        views: Mapping[str, View],
        changed: Callable[[], None],
    ) -> None:
        self.flow = Flow(visitor, settings, steps, self._refresh)
        self.grid = card_grid()
        self._steps, self._views, self._changed = steps, views, changed
        self._cards: dict[str, Card] = {}
        self._shown: Sequence[str] = ()
        self._drawn_from: dict[str, list[Any]] = {}

    def show(self, names: Sequence[str], also_compute: Sequence[str] = ()) -> None:
        """Put these views on screen and bring them up to date. Call it after every change of settings."""
        for name in names:
            if name not in self._cards:
                self._cards[name] = Card(
                    self._views[name].plot,
                    heading=self._views[name].heading,
                    outdated=True,
                    status="Working…",
                )
        self._shown = names
        # A hidden card must not keep the results that it was drawn from, such as an earlier forest.
        self._drawn_from = {name: inputs for name, inputs in self._drawn_from.items() if name in names}
        if (cards := [self._cards[name].layout for name in names]) != self.grid.objects:
            self.grid.param.update(objects=cards, styles=grid_style(len(cards)))
        views = [self._views[name] for name in names]
        self.flow.want([*also_compute, *(step for view in views for step in view.needs + view.extras)])

    def pause(self) -> None:
        """Stop all work until `show` is called again. Finished results are kept."""
        self._shown = ()
        self.flow.want(())

    def now(self) -> Given:
        """The settings, and each step's result for them (None while there is none)."""
        answers = {name: self.flow.answer(name) for name in self._steps}
        results = {name: answer and answer.value for name, answer in answers.items()}
        return Given(**self.flow.values(), **results)

    def _refresh(self) -> None:
        now = self.now()
        # A first drawing adds legend entries. Bokeh searches the whole page after each, unless told to wait.
        first = [
            name
            for name in self._shown
            if name not in self._drawn_from and all(map(self.flow.answer, self._views[name].needs))
        ]
        with pn.state.curdoc.models.freeze() if len(first) > 1 else nullcontext():
            for name in self._shown:
                self._refresh_card(name, now)
        self._changed()

    def _refresh_card(self, name: str, now: Given) -> None:
        view, card = self._views[name], self._cards[name]
        steps = view.needs + view.extras
        answers = [self.flow.answer(step) for step in steps]
        needed = answers[: len(view.needs)]
        message = next((answer.error for answer in needed if answer and answer.error), "")
        status, fraction = next(
            filter(lambda activity: activity[0], map(self.flow.activity, steps)), ("", 0.0)
        )
        state = {"message": message, "status": "" if message else status, "fraction": round(fraction, 2)}
        state["outdated"] = not message and not all(needed) and bool(status or card.outdated)
        inputs = [*answers, *(getattr(now, setting) for setting in view.settings)]
        is_drawn = name in self._drawn_from and all(map(operator.is_, self._drawn_from[name], inputs))
        if all(needed) and not message and not is_drawn:
            self._drawn_from[name] = inputs
            card.plot.show(view.data(now))
            lacking = (answer.error for answer in answers if answer and answer.error)
            state["caption"] = next(lacking, "") or view.caption(now)
        card.param.update(**{key: value for key, value in state.items() if getattr(card, key) != value})
