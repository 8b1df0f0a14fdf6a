"""The Sweeps page: set a question, see what it will cost, run it, and watch the answer sharpen."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import panel as pn
import panel_material_ui as pmui

from traitlab.errors import InputError
from traitlab.studies.duration import duration_in_words, estimate_seconds
from traitlab.studies.result import SweepResult
from traitlab.studies.spec import SweepSpec
from traitlab_dashboard.components.sentence import Sentence
from traitlab_dashboard.controls import grouped_controls, tab_menu
from traitlab_dashboard.jobs import Job
from traitlab_dashboard.pages.base import Page
from traitlab_dashboard.pages.sweeps.cards import Cards, PointChooser
from traitlab_dashboard.pages.sweeps.files import Files, read_file
from traitlab_dashboard.pages.sweeps.form import to_form
from traitlab_dashboard.pages.sweeps.limits import check_limits
from traitlab_dashboard.pages.sweeps.questions import Question, display, invitation, lab_link, shown_measure
from traitlab_dashboard.pages.sweeps.settings import YOURS, SweepSettings
from traitlab_dashboard.visitor import Pause, Visitor


class Answer(NamedTuple):
    question: Question
    result: SweepResult


class Costing(NamedTuple):
    spec: SweepSpec | None = None
    words: str = "Estimating the time…"


def _costings(question: Question) -> Iterator[Costing]:
    """The spec comes first, so that one too large for this page can still be downloaded."""
    spec = question.spec()
    yield Costing(spec)
    yield Costing(
        spec, f"{spec.total:,} data sets: {duration_in_words(estimate_seconds(check_limits(spec)))}."
    )


class SweepsPage(Page):
    """A visitor runs one sweep at a time. Each tab keeps its last answer."""

    settings_class = SweepSettings
    settings: SweepSettings

    def __init__(self, visitor: Visitor, settings: SweepSettings) -> None:
        super().__init__(visitor, settings)
        self._answers: dict[str, Answer] = {}
        self._asked: Question | None = None
        self._costed: Question | None = None
        self._costing = Costing()
        self._drawn: tuple[Any, ...] = ()
        self._file_problem = ""
        self._own_pool = None
        self._sweeping, self._estimating, self._loading = (Job(visitor, self._refresh) for _ in range(3))
        self._rest = Pause(visitor, self._estimate, seconds=0.3)

        self._verdict = Sentence(tone="verdict", lines=2, margin=(8, 12, 0, 12))
        self._note = Sentence(tone="note", lines=2, margin=(0, 12))
        self._cost = Sentence(align="center", styles={"flex": "1 1 250px"})
        self._run = pmui.Button(label="Run", width=100, margin=(4, 0), align="center", on_click=self._pressed)
        small = {"size": "small", "margin": (8, 12, 4, 0), "align": "center", "visible": False}
        self._measure = pmui.Select(label="Measure", width=290, **small)
        self._style = pmui.Select(
            label="Draw as", width=130, options=dict(settings.param.style.get_range()), **small
        )
        for name, widget in (("measure", self._measure), ("style", self._style)):
            widget.param.watch(partial(self._viewing, name), "value")
        self._cards, self._chooser = Cards(self._open_lab), PointChooser(self._open_lab)
        self._files = Files(self._load)
        bar = pn.FlexBox(
            self._run,
            self._cost,
            self._measure,
            self._style,
            align_items="center",
            sizing_mode="stretch_width",
            styles={"flex": "none", "min-height": "54px", "padding-left": "12px"},
        )
        self.main = pn.Column(
            self._verdict, tab_menu(settings), bar, self._note, self._cards.grid, sizing_mode="stretch_both"
        )
        self.sidebar = pn.Column(
            *grouped_controls(settings), self._files.column, self._chooser.column, sizing_mode="stretch_width"
        )
        settings.param.watch(self._changed, settings.names())

    def enter(self) -> None:
        """Take up whatever was loaded on the page Your data in the meantime."""
        settings, visitor = self.settings, self.visitor
        if visitor.survey is not settings.own_survey:
            settings.own_survey = visitor.survey
            settings.apply({"survey": "aravo" if visitor.survey is None else YOURS})
        if visitor.pool is not self._own_pool:
            self._own_pool = visitor.pool
            settings.apply({"pool": "mafragh" if visitor.pool is None else YOURS})
        self._cards.forget()
        self._drawn = ()
        self._changed()

    def _question(self) -> Question:
        tab = self.settings.tab
        own = getattr(self.visitor, tab) if tab != "sweep" and getattr(self.settings, tab) == YOURS else None
        return Question(self.settings.question(), own)

    def _changed(self, *_: object) -> None:
        if self._costed != (question := self._question()):
            self._costed, self._costing, self._file_problem = question, Costing(), ""
            self._estimating.cancel()
            self._estimating.error = self._sweeping.error = self._loading.error = ""
            self._rest.restart()
        self._refresh()

    def _estimate(self) -> None:
        question = self._question()
        self._estimating.start(partial(_costings, question), partial(setattr, self, "_costing"))

    def _pressed(self, _: object) -> None:
        if self._sweeping.running:
            self._sweeping.cancel()
        else:
            self._asked = question = self._question()
            self._file_problem = self._loading.error = ""
            self._sweeping.start(question.run, partial(self._keep, question), key=question.key)
        self._refresh()

    def _keep(self, question: Question, result: SweepResult) -> None:
        self._answers[question.settings["tab"]] = Answer(question, result)

    def _viewing(self, name: str, event: Any) -> None:
        if event.new is not None:
            self.settings.apply({name: event.new})

    def _load(self, name: str, contents: bytes) -> None:
        self._loading.start(partial(read_file, name, contents), self._loaded)

    def _loaded(self, loaded: SweepSpec | SweepResult) -> None:
        """Results are shown even if the controls cannot hold their spec."""
        self._sweeping.cancel()
        spec = loaded.spec if isinstance(loaded, SweepResult) else loaded
        try:
            problems = self.settings.apply({"tab": "sweep", **to_form(spec)})
        except InputError as error:
            problems = [*self.settings.apply({"tab": "sweep", "preset": ""}), str(error)]
        self._changed()
        self._file_problem = " ".join(problems)
        if isinstance(loaded, SweepResult):
            self._keep(self._question(), loaded)
            if problems:
                self._file_problem = (
                    f"The plots show the file's settings, not all of the controls'. {self._file_problem}"
                )

    def _open_lab(self, cell: int) -> None:
        if (answer := self._answers.get(self.settings.tab)) and (link := lab_link(answer.result.spec, cell)):
            self.visitor.open_page(*link)

    def _refresh(self) -> None:
        settings, sweeping = self.settings, self._sweeping
        answer = self._answers.get(settings.tab)
        result = answer.result if answer else None
        outdated = answer is not None and answer.question != self._costed
        if (
            drawn := (result, outdated, settings.tab, settings.measure, settings.style, settings.preset)
        ) != self._drawn:
            self._drawn = drawn
            self._draw(result, outdated)
        here = sweeping.running and self._asked is not None and self._asked.settings["tab"] == settings.tab
        status = (sweeping.status or "Sweeping…") if here else ""
        fraction = result.done / result.total if result and not outdated else 0.0
        self._cards.mark(outdated=outdated, status=status, fraction=fraction)
        self._run.param.update(
            label="Cancel" if sweeping.running else "Run",
            variant="outlined" if sweeping.running else "contained",
        )
        problem = self._loading.error or self._file_problem or sweeping.error or self._estimating.error
        words = "Loading…" if self._loading.running else self._estimating.status or self._costing.words
        self._cost.param.update(text=problem or words, tone="problem" if problem else "plain")
        self._files.offer(result.spec if result and not outdated else self._costing.spec, result)

    def _draw(self, result: SweepResult | None, outdated: bool) -> None:
        settings = self.settings
        shown = invitation(settings) if result is None else display(settings, result)
        said = invitation(settings) if outdated else shown
        self._verdict.text = said.verdict + " The plots are for earlier settings: press Run." * outdated
        self._note.text = said.note
        self._cards.draw(shown.panels, shown.caption)
        self._chooser.offer(result.spec if result and result.spec.simulator != "pool" else None)
        self._measure.visible = viewable = result is not None and settings.tab == "sweep"
        self._style.visible = viewable and result is not None and len(result.spec.axes) > 1
        if viewable and result is not None:
            options = {measure.label: name for name, measure in result.measures.items()}
            self._measure.param.update(options=options, value=shown_measure(result, settings.measure))
            self._style.value = settings.style
