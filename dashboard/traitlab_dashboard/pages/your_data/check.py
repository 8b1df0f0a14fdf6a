"""The first step: previews of the files, the match report, and every assumption as a control."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd

from traitlab.data.limits import FILE_BYTES, MEGABYTE
from traitlab.data.report import Assumption, MatchReport
from traitlab_dashboard.components.sentence import Sentence
from traitlab_dashboard.pages.your_data.assumptions import answer_fields, open_assumptions, reading_fields
from traitlab_dashboard.pages.your_data.form import Field, Form, button
from traitlab_dashboard.pages.your_data.layout import stack
from traitlab_dashboard.pages.your_data.shelf import Attempt, Shelf
from traitlab_dashboard.pages.your_data.tables import Tables
from traitlab_dashboard.report.inputs import Inputs
from traitlab_dashboard.report.skew import skew_remark
from traitlab_dashboard.wording import percent

_WHAT_TO_ADD = {
    "survey": (
        "Abundances: a row for each site and a column for each species, or the other way round, or a long "
        "list of site, species and abundance.\n"
        "Traits: a row for each species.\nEnvironment: a row for each site.\n\n"
        "One workbook with the three tables as sheets goes under Abundances."
    ),
    "pool": (
        "Traits: a row for each species of the regional pool.\n"
        "Communities: which species live at each site, as a table either way round or as a long list.\n"
        "Tree: a Newick or NEXUS file. Without one, only the traits are used."
    ),
}
_PROMISE = (
    f"Use the files as you saved them: CSV, text, Excel or ODS, up to {FILE_BYTES // MEGABYTE} MB each. "
    "You will see how they were read before anything is analysed. They are kept only in memory, until you "
    "close the tab."
)


def _account(report: MatchReport, skewed: list[Assumption]) -> str:
    lines = ["" if report.dropped else "Nothing was left out.", *report.remarks, skew_remark(skewed)]
    return "\n".join(filter(None, lines))


def _left_out(report: MatchReport) -> dict[str, pd.DataFrame]:
    if not report.dropped:
        return {}
    groups = [
        (group.table, group.what, len(group.names), percent(group.share) if group.share else "", group.reason)
        for group in report.dropped
    ]
    names = report.to_frame().rename(columns=str.capitalize)
    return {
        "Left out": pd.DataFrame(groups, columns=["Table", "What", "How many", "Share of abundance", "Why"]),
        "Their names, and the nearest that found no match": names.sort_values(
            "Nearest", key=lambda near: near == "", kind="stable", ignore_index=True
        ),
    }


def _ways_on(shelf: Shelf) -> list[Field]:
    inputs = shelf.inputs
    if not inputs.files:
        example = {"survey": "Alpine plants of Aravo.", "pool": "Wetland plants of the Mafragh plain."}
        load = partial(shelf.use, Inputs.of_example(inputs.kind))
        return [button("Try an example", load, help=example[inputs.kind], primary=True)]
    ways = list(answer_fields(list(shelf.attempt.questions), shelf.choose))
    if skewed := shelf.attempt.skewed:
        label = "Take its logarithm" if len(skewed) == 1 else "Take their logarithms"
        ways.append(button(label, partial(shelf.choose_for_all, skewed, "log")))
    if shelf.earlier:
        ways.append(button("Go back to what last worked", partial(shelf.use, shelf.earlier)))
    if shelf.attempt.problem and inputs.choices:
        ways.append(button("Forget my reading choices", partial(shelf.use, replace(inputs, choices={}))))
    return ways


class Check:
    def __init__(self, save: Callable[[str, str], None]) -> None:
        self._account = Sentence()
        self._ways = Form(arrangement="row")
        self._assumptions = Form(margin=(8, 12))
        self._dropped, self._previews = Tables(save, styles={"--tallest": "170px"}), Tables(save)
        self._drawn: Attempt | None = None
        parts = (self._account, self._ways, self._dropped, self._assumptions, self._previews)
        self.main = stack(*parts)

    def show(self, shelf: Shelf) -> None:
        self._dropped.outdated = self._previews.outdated = shelf.busy
        attempt, inputs = shelf.attempt, shelf.attempt.inputs
        if shelf.busy:
            self._ways.show([])
            return
        self._ways.show(_ways_on(shelf))
        if attempt is self._drawn:
            return
        self._drawn = attempt
        self._previews.show_previews(attempt.previews or {})
        if attempt.reading:
            report = attempt.reading.report
            self._account.text, assumptions = _account(report, attempt.skewed), list(report.assumptions)
            self._dropped.show(_left_out(report))
        else:
            self._account.text = "" if attempt.problem else f"{_WHAT_TO_ADD[inputs.kind]}\n\n{_PROMISE}"
            assumptions = open_assumptions(inputs) if attempt.problem else []
            self._dropped.show({})
        self._assumptions.show(list(reading_fields(inputs, assumptions, shelf.choose)) if assumptions else [])

    def undo_edits(self) -> None:
        self._assumptions.undo_edits()
