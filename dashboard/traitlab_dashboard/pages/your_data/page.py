"""The Your data page: files on the left; their reading, and then their results, on the right."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from traitlab.data.examples import CREDITS
from traitlab.data.export import to_csv
from traitlab.data.pool_files import PoolReading
from traitlab.data.survey_files import SurveyReading
from traitlab_dashboard.components.sentence import Sentence
from traitlab_dashboard.controls import COMPACT_TABS, Controls
from traitlab_dashboard.jobs import Job
from traitlab_dashboard.pages.base import Page
from traitlab_dashboard.pages.your_data.assumptions import transformation_fields
from traitlab_dashboard.pages.your_data.check import Check
from traitlab_dashboard.pages.your_data.form import Field, Form, button, named
from traitlab_dashboard.pages.your_data.layout import scroller
from traitlab_dashboard.pages.your_data.picker import Picker, Receiver
from traitlab_dashboard.pages.your_data.results import Results
from traitlab_dashboard.pages.your_data.settings import YourDataSettings
from traitlab_dashboard.pages.your_data.shelf import Shelf
from traitlab_dashboard.pages.your_data.shelves import Shelves
from traitlab_dashboard.report.analysis import Analysis, Cell
from traitlab_dashboard.report.html import report_html
from traitlab_dashboard.report.inputs import ROLES
from traitlab_dashboard.report.script import script_text
from traitlab_dashboard.visitor import Visitor

_CHECK, _PLOTS, _TABLE = range(3)
_SLOTS = {
    "abundance": ("Abundances", "Sites and species, or a whole workbook."),
    "traits": ("Traits", "A row for each species."),
    "environment": ("Environment", "A row for each site."),
    "communities": ("Communities", "The species at each site."),
    "tree": ("Tree (optional)", "Newick or NEXUS."),
    "key": ("Key (optional)", "Translates codes into names."),
}
_DOWNLOADS: dict[str, tuple[str, str, Callable[[Analysis, Cell], str]]] = {
    "Save report": ("traitlab-report.html", "Figures, tables and methods in one file.", report_html),
    "Save CSV": (
        "traitlab-results.csv",
        "Every result, with every digit.",
        lambda done, _: to_csv(done.table),
    ),
    "Save script": ("traitlab_analysis.py", "Python that gives the same numbers.", script_text),
}


class YourDataPage(Page):
    settings_class = YourDataSettings
    settings: YourDataSettings

    def __init__(self, visitor: Visitor, settings: YourDataSettings) -> None:
        super().__init__(visitor, settings)
        self._shelves = Shelves(visitor, self._update)
        self._tab, self._files_seen, self._notice = _CHECK, self._shelf.inputs.files, ""
        self._due = False
        self._download = Job(visitor, self._update)
        self._actions = Form(arrangement="row", sizing_mode=None, margin=(2, 12))
        self._check = Check(self._actions.save)
        self._results = Results(visitor, self._update, self._actions.save, partial(self._open, _PLOTS))
        self._verdict = Sentence(tone="verdict", lines=2, margin=(8, 12, 0, 12))
        self._refusal = Sentence(tone="problem", visible=False)
        self._tabs = pmui.TabMenu(
            items=[{"label": label} for label in ("Check the reading", "Results", "Table")],
            active=_CHECK,
            margin=(0, 12),
            sx=COMPACT_TABS,
        )
        self._tabs.param.watch(self._tab_clicked, "active")
        wrapping = {"flex-wrap": "wrap", "justify-content": "space-between"}
        self._bar = pn.Row(self._tabs, self._actions, sizing_mode="stretch_width", styles=wrapping)
        self._body = scroller()
        self.main = pn.Column(self._refusal, self._verdict, self._bar, self._body, sizing_mode="stretch_both")

        receiver = Receiver(self._shelves.bytes_held, self._shelves.receive)
        self._picker = Picker(visitor, receiver, self._shelves.remove, self._refuse)
        self._columns, self._afresh = Form(), Form(arrangement="row")
        self.sidebar = pn.Column(
            Controls(settings, ["kind"]),
            self._picker,
            Controls(settings, ["method"]),
            self._columns,
            Controls(
                settings,
                ["resamples", "prior", "tau_low", "tau_high", "runs", "seed"],
                folded_as="More settings",
            ),
            self._afresh,
            sizing_mode="stretch_width",
        )
        settings.param.watch(lambda *_: self._update(), settings.names())
        self._draw()

    def enter(self) -> None:
        self._results.came_back()

    @property
    def _shelf(self) -> Shelf:
        return self._shelves[self.settings.kind]

    def _refuse(self, why: str) -> None:
        self._shelf.refuse(why)

    def _tab_clicked(self, event: Any) -> None:
        if event.new != self._tab:
            self._open(event.new)

    def _open(self, tab: int) -> None:
        self._tab = tab
        self._results.retry()
        self._update()

    def _stop(self) -> None:
        self._results.stop()
        self._download.cancel()
        self._shelf.stop()
        self._undo_edits()

    def _undo_edits(self) -> None:
        self._columns.undo_edits()
        self._check.undo_edits()

    def _set_blocks(self, column: str | None) -> None:
        self._shelf.blocks = column
        self._update()

    def _save(self, name: str, make: Callable[[Analysis, Cell], str]) -> None:
        if self._results.fresh and (analysis := self._results.analysis):
            self._download.start(
                partial(make, analysis, self._results.chosen), partial(self._actions.save, name)
            )
            self._update()

    def _update(self) -> None:
        """Redraw soon, and once however many things have changed."""
        if not self._due:
            self._due = True
            self.visitor.call_soon(self._draw)

    def _draw(self) -> None:
        """Bring everything on the page into line with the files, the settings and the work in hand."""
        self._due, shelf, results = False, self._shelf, self._results
        # New files are checked before they are analysed, and the old ones' results go with them.
        if shelf.inputs.files is not self._files_seen:
            self._files_seen, self._tab = shelf.inputs.files, _CHECK
            results.forget()
        if not self._can_analyse:
            self._tab = _CHECK
        results.ask(shelf.inputs, shelf.reading, self.settings.options(shelf.blocks), run=self._tab != _CHECK)
        if not (results.fresh or shelf.busy):
            self._download.cancel()
        self._check.show(shelf)
        self._show_sidebar(shelf)
        self._show_top(shelf)
        parts = (self._check.main, results.plots, results.table)
        body = [parts[self._tab]] if self._tab == _CHECK or results.analysis else []
        if body != self._body.objects:
            if body == [results.plots]:
                results.came_back()
            self._body.objects = body
        self._share()

    @property
    def _can_analyse(self) -> bool:
        """It stays true while the same files are read again, so that Analyse can follow a choice at once."""
        attempt = self._shelf.attempt
        reading = attempt.reading if attempt.inputs.files is self._shelf.inputs.files else None
        return isinstance(reading, SurveyReading) or (reading is not None and reading.communities is not None)

    def _share(self) -> None:
        """Offer the data to the Sweeps page. Of several pools, it gets the one whose results are in view."""
        survey, pool = (self._shelves[kind].attempt.reading for kind in ("survey", "pool"))
        self.visitor.survey = survey.survey if isinstance(survey, SurveyReading) else None
        pools = pool.pools if isinstance(pool, PoolReading) else {}
        self.visitor.pool = pools.get(self._results.chosen[1]) or next(iter(pools.values()), None)

    def _show_sidebar(self, shelf: Shelf) -> None:
        kind, files, reading = shelf.inputs.kind, shelf.inputs.files, shelf.attempt.reading
        slots = [
            {
                "key": f"{kind} {role}",
                "label": label,
                "help": about,
                "file": files[role].name if role in files else "",
            }
            for role, (label, about) in _SLOTS.items()
            if role in ROLES[kind]
        ]
        if slots != self._picker.slots:
            self._picker.slots = slots
        fields = (
            list(transformation_fields(list(reading.report.assumptions), shelf.choose)) if reading else []
        )
        if isinstance(reading, SurveyReading):
            columns = named([*reading.survey.environment, *filter(None, [shelf.blocks])])
            about = "A column that groups sites, such as plots of one meadow. It is not itself tested."
            fields.insert(
                0,
                Field("select", "Blocks", self._set_blocks, shelf.blocks, {"(none)": None, **columns}, about),
            )
        self._columns.show(fields)
        self._afresh.show(
            [button("Start afresh", shelf.clear, help="Forget these files and choices.")] if files else []
        )
        if shelf.notice and shelf.notice != self._notice:
            self._undo_edits()
        self._notice = shelf.notice

    def _show_top(self, shelf: Shelf) -> None:
        results, download = self._results, self._download
        notice = shelf.notice or download.error
        self._refusal.param.update(text=notice, visible=bool(notice))
        text, tone = self._headline(shelf)
        self._verdict.param.update(text=text, tone=tone)
        working = next((job for job in (results.job, download) if job.running), None)
        self._actions.fraction = round(working.fraction, 2) if working else 0.0 if shelf.busy else None
        ready = self._can_analyse
        actions = [button("Stop", self._stop)] if working or shelf.busy else []
        if self._tab != _CHECK and results.fresh:
            actions += [
                button(
                    label,
                    partial(self._save, name, make),
                    help=about,
                )
                for label, (name, about, make) in _DOWNLOADS.items()
            ]
        elif ready and (self._tab == _CHECK or not (working or shelf.busy)):
            actions.append(button("Analyse", partial(self._open, self._tab or _PLOTS), primary=True))
        self._actions.show(actions)
        self._tabs.param.update(active=self._tab, visible=ready)

    def _headline(self, shelf: Shelf) -> tuple[str, str]:
        results, attempt = self._results, shelf.attempt
        if shelf.busy:
            return "Reading…", "verdict"
        if attempt.problem:
            return attempt.problem, "problem"
        if attempt.reading is None:
            return _invitation(shelf), "verdict"
        if self._tab == _CHECK:
            then = (
                "Check the reading, then press Analyse." if self._can_analyse else "Now add the communities."
            )
            credit = CREDITS.get(shelf.inputs.example, "")
            return " ".join(filter(None, (credit, attempt.reading.report.summary, then))), "verdict"
        if results.fresh and results.analysis:
            return results.analysis.verdict, "verdict"
        if results.job.error:
            return results.job.error, "problem"
        if results.job.running:
            return results.job.status or "Analysing…", "verdict"
        return "Stopped. Press Analyse to start again.", "verdict"


def _invitation(shelf: Shelf) -> str:
    if shelf.inputs.files:
        return f"Now add the {' and the '.join(_SLOTS[role][0].lower() for role in shelf.inputs.lacking)}."
    whose = {
        "survey": "a survey to test which traits go with which environment",
        "pool": "a species pool to see how its communities assembled",
    }
    return f"Add the files of {whose[shelf.inputs.kind]}. Choose them on the left, or drop each on its box."
