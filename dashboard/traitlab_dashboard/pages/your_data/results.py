"""The second step: the plot of all results, and any one of them in depth."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import panel as pn

from traitlab_dashboard.components.card import Card
from traitlab_dashboard.components.sentence import Sentence
from traitlab_dashboard.jobs import Job
from traitlab_dashboard.pages.your_data.form import Field, Form, named
from traitlab_dashboard.pages.your_data.layout import grid, stack
from traitlab_dashboard.pages.your_data.tables import Tables
from traitlab_dashboard.report.analysis import Analysis, Cell, analyse
from traitlab_dashboard.report.exhibits import Detail, Exhibit
from traitlab_dashboard.report.inputs import Inputs, Reading
from traitlab_dashboard.visitor import Visitor

_CARD_FRAME = 70
"""The pixels that a card's heading and caption take."""


def _update(target: Any, **values: Any) -> None:
    target.param.update(**{name: value for name, value in values.items() if getattr(target, name) != value})


class Results:
    """Runs the analysis that was last asked for. Until that is done, an earlier one is shown faded."""

    def __init__(
        self,
        visitor: Visitor,
        changed: Callable[[], None],
        save: Callable[[str, str], None],
        open_plots: Callable[[], None],
    ) -> None:
        self.analysis: Analysis | None = None
        self.chosen: Cell = ("", "")
        self.fresh = False
        self.job = Job(visitor, changed)
        self._visitor, self._changed, self._open_plots = visitor, changed, open_plots
        self._asked: tuple[Reading, Mapping[str, Any]] | None = None
        self._detail: Detail | None = None
        self._detail_job = Job(visitor, self._refresh)
        self._cards: dict[str, Card] = {}
        self._overview_shown: Exhibit | None = None
        self._overview, self._first = (pn.Column(sizing_mode="stretch_both") for _ in range(2))
        self._choosers = Form(arrangement="halves", margin=(0, 4))
        self._verdict, self._notes = Sentence(lines=3, margin=4), Sentence(tone="note", margin=(0, 4, 4, 4))
        beside = pn.Column(
            self._choosers, self._verdict, self._notes, self._first, sizing_mode="stretch_both"
        )
        top = grid("max(440px, 45%)", "minmax(440px, auto)", self._overview, beside)
        self._others = grid("max(300px, 30%)", "300px")
        self._tables = Tables(save)
        self.plots = stack(top, self._others, self._tables)
        self.table = Tables(save, self._choose_row, styles={"--tallest": "calc(100vh - 240px)"})

    def ask(self, inputs: Inputs, reading: Reading | None, options: Mapping[str, Any], *, run: bool) -> None:
        """Outdate what answers another question and, with ``run``, start on this one if it is new."""
        if self._asked and not (self._asked[0] is reading and self._asked[1] == options):
            self.stop()
            self._asked, self.job.error = None, ""
        shown = self.analysis
        was_fresh, self.fresh = (
            self.fresh,
            bool(shown and shown.reading is reading and shown.options == options),
        )
        if self.fresh and not was_fresh:
            self._choose(self.chosen)
        elif run and reading and not self.fresh and not self._asked:
            self._asked = (reading, options)
            self.job.start(partial(analyse, inputs, reading, options), self._take)
        if not self.fresh:
            self._detail_job.cancel()
        self._refresh()

    def stop(self) -> None:
        self.job.cancel()

    def retry(self) -> None:
        """Allow a question that was stopped or refused to be run again."""
        if not self.job.running:
            self._asked = None

    def forget(self) -> None:
        """Let go of the results, and with them of the files that they came from."""
        self.stop()
        self._detail_job.cancel()
        self.analysis = self._asked = self._detail = self._overview_shown = None
        self.fresh, self.chosen, self.job.error = False, ("", ""), ""
        self._cards.clear()
        self._verdict.text = self._notes.text = ""
        self._choosers.show([])
        self._tables.show({})
        self.table.show({})
        for column in (self._overview, self._first, self._others):
            _update(column, objects=[])

    def _take(self, analysis: Analysis) -> None:
        self.analysis, self.fresh = analysis, False
        if self.chosen not in analysis.cells:
            self.chosen = analysis.ranked[0]
        title, table = next(iter(analysis.readable.items()))
        self.table.show({f"{title} (choose a row to see its plots)": table}, [analysis.table])

    def _choose_row(self, row: int) -> None:
        if self.analysis and self.fresh and row in range(len(self.analysis.cells)):
            self._choose_soon(self.analysis.cells[row])
            self._open_plots()

    def _tapped(self, card: Card, event: Any) -> None:
        if cell := card.plot.at(card.plot.data, event.x, event.y):  # type: ignore[attr-defined]
            self._choose_soon(cell)

    def _choose_soon(self, cell: Cell) -> None:
        self._visitor.call_soon(partial(self._choose, cell))

    def _choose(self, cell: Cell) -> None:
        analysis = self.analysis
        if analysis is None or not self.fresh or cell not in analysis.cells:
            return
        self.chosen, self._detail = cell, None
        self._detail_job.start(partial(analysis.details, cell), self._show_detail)
        self._show_overview(analysis.overview(cell))
        self.table.current = analysis.cells.index(cell)
        self._choosers.show([self._chooser(analysis, side) for side in (0, 1)])
        self._changed()

    def _show_overview(self, overview: Exhibit) -> None:
        self._overview_shown = overview
        if overview.heading not in self._cards:
            card = self._card(overview)
            card.plot.figure.on_event("tap", partial(self._tapped, card))
            self._overview.objects = [card.layout]
        self._draw(overview)
        self._overview.min_height = overview.height + _CARD_FRAME

    def came_back(self) -> None:
        """A figure that has been off the page reports no more clicks, so the overview is built anew."""
        if overview := self._overview_shown:
            del self._cards[overview.heading]
            self._show_overview(overview)
            self._refresh()

    def _chooser(self, analysis: Analysis, side: int) -> Field:
        def choose(name: str) -> None:
            self._choose((self.chosen[0], name) if side else (name, self.chosen[1]))

        def choose_soon(name: str) -> None:
            self._visitor.call_soon(partial(choose, name))

        names = analysis.table.iloc[:, side]
        return Field(
            "select", str(names.name).capitalize(), choose_soon, self.chosen[side], named(names.unique())
        )

    def _card(self, exhibit: Exhibit, **layout: Any) -> Card:
        if exhibit.heading not in self._cards:
            self._cards[exhibit.heading] = Card(exhibit.plot, heading=exhibit.heading, **layout)
        return self._cards[exhibit.heading]

    def _draw(self, exhibit: Exhibit) -> None:
        card = self._card(exhibit)
        if exhibit.data is not None and exhibit.data is not card.plot.data:
            card.plot.show(exhibit.data)
        _update(card, caption="" if exhibit.data is None else exhibit.caption, message=exhibit.message)

    def _show_detail(self, detail: Detail) -> None:
        self._detail = detail
        self._verdict.text, self._notes.text = detail.verdict, " ".join(detail.notes)
        cards = [self._card(exhibit, min_height=220).layout for exhibit in detail.exhibits]
        _update(self._first, objects=cards[:1])
        _update(self._others, objects=cards[1:])
        for exhibit in detail.exhibits:
            self._draw(exhibit)
        self._tables.show(detail.tables)

    def _refresh(self) -> None:
        """Fade whatever does not answer the present question, and say what is being worked on."""
        job, detail = self._detail_job, self._detail
        exhibits = [*filter(None, [self._overview_shown]), *(detail.exhibits if detail else ())]
        ready = {one.heading for one in exhibits if one.data is not None or one.message}

        working = job.status or "Working…" if job.running else ""
        last = exhibits[-1].heading if exhibits else ""
        for heading, card in self._cards.items():
            done = self.fresh and heading in ready
            status = "" if done and heading != last else working
            _update(card, outdated=not done, status=status, fraction=job.fraction if status else 0.0)
        if job.error and self.fresh:
            self._notes.text = job.error
        current = self.fresh and (detail is not None or bool(job.error))
        for sentence in (self._verdict, self._notes):
            _update(sentence, styles={"opacity": "1" if current else "0.35"})
        self._tables.outdated, self.table.outdated = not current, not self.fresh
