"""One visitor's files for one kind of analysis, and what reading them gave."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pandas as pd

from traitlab.data.report import Assumption, ChoiceNeeded
from traitlab.data.upload import Upload
from traitlab.errors import InputError
from traitlab_dashboard.jobs import Job
from traitlab_dashboard.report.inputs import ROLES, Inputs, Reading
from traitlab_dashboard.report.skew import skewed_columns
from traitlab_dashboard.visitor import Visitor


@dataclass(frozen=True, eq=False)
class Attempt:
    """Inputs with their reading, or with the reason why there is none. With neither, files are lacking."""

    inputs: Inputs
    reading: Reading | None = None
    problem: str = ""
    questions: Sequence[Assumption] = ()
    previews: Mapping[str, pd.DataFrame] | None = None
    skewed: list[Assumption] = field(default_factory=list)


def _opened(role: str, name: str, data: bytes) -> Upload | str:
    """The file, if by itself it is a tree or a table; otherwise why it is not."""
    try:
        upload = Upload(name, data)
        _ = upload.trees.tree(1) if role == "tree" else upload.previews()
    except InputError as refusal:
        return str(refusal)
    return upload


def _attempt(inputs: Inputs) -> Attempt:
    attempt = Attempt(inputs)
    try:
        if not inputs.lacking:
            reading = inputs.read()
            for group in reading.report.dropped:
                _ = group.nearest  # Slow for many names, so it is done here and not in the page's thread.
            corners = reading.report.previews.items()
            titled = {f"{role.capitalize()}: the corner of the table as saved": one for role, one in corners}
            return Attempt(inputs, reading, previews=titled, skewed=skewed_columns(reading))
    except ChoiceNeeded as refusal:
        attempt = Attempt(inputs, problem=refusal.problem, questions=refusal.questions)
    except InputError as refusal:
        attempt = Attempt(inputs, problem=str(refusal))
    tables = (file for role, file in inputs.files.items() if role != "tree")
    return replace(
        attempt, previews={place: one for file in tables for place, one in file.previews().items()}
    )


def with_file(inputs: Inputs, role: str, upload: Upload | None) -> Inputs:
    """The inputs with one file added, replaced or removed.

    What was said about the layout of one file must not be applied to another, and an example's files are
    not mixed with the visitor's.
    """
    if inputs.example and upload:
        inputs = Inputs(inputs.kind)
    old, choices = inputs.files.get(role), dict(inputs.choices)
    if old:
        choices.pop("by_position", None)
    if old and (upload is None or upload.name != old.name):
        gone = [name for name, file in inputs.tables.items() if file is old]
        for name, value in inputs.choices.items():
            if isinstance(value, Mapping) and name != "transform":
                choices[name] = {table: one for table, one in value.items() if table not in gone}
            elif _BELONGS_TO.get(name, set()).intersection(gone):
                del choices[name]
    files = {name: file for name, file in {**inputs.files, role: upload}.items() if file}
    return replace(inputs, files=files, choices=choices) if files else Inputs(inputs.kind)


_BELONGS_TO = {
    "tree_number": {"tree"},
    "key_columns": {"key"},
    **{f"{name}_column": {"abundance", "communities"} for name in ("site", "species", "abundance")},
}


def _without_defaults(choices: Mapping[str, Any]) -> dict[str, Any]:
    """A choice that was undone leaves no trace, so that it cannot name a column that later goes."""
    kept = {}
    for name, value in choices.items():
        if isinstance(value, Mapping):
            undone = (None, "none") if name == "transform" else (None,)
            value = {about: one for about, one in value.items() if one not in undone}
        if value not in (None, [], {}):
            kept[name] = value
    return kept


class Shelf:
    """``attempt`` is the latest that finished. ``notice`` says why an upload or choice was not taken."""

    def __init__(self, visitor: Visitor, kind: str, changed: Callable[[], None]) -> None:
        self.inputs = Inputs(kind)
        self.attempt = Attempt(self.inputs)
        self.earlier: Inputs | None = None
        """The last inputs that worked, while later ones do not."""
        self.blocks: str | None = None
        self.notice = ""
        self._changed = changed
        self._reader = Job(visitor, partial(self._job_moved, "reader"))
        self._openers = {role: Job(visitor, partial(self._job_moved, role)) for role in ROLES[kind]}
        self._opening: dict[str, int] = {}
        self._before_choice: Inputs | None = None

    @property
    def busy(self) -> bool:
        return any(job.running for job in (self._reader, *self._openers.values()))

    @property
    def reading(self) -> Reading | None:
        """The reading of the present files and choices."""
        return None if self.busy or self.attempt.inputs is not self.inputs else self.attempt.reading

    def bytes_held(self, but: str = "") -> int:
        sizes = {role: len(file.data) for role, file in self.inputs.files.items()} | self._opening
        return sum(size for role, size in sizes.items() if role != but)

    @property
    def bytes_to_go_back(self) -> int:
        """Of the files that only ``earlier`` still holds."""
        files = self.earlier.files.values() if self.earlier else ()
        return sum(len(file.data) for file in files if file not in self.inputs.files.values())

    def receive(self, role: str, name: str, data: bytes) -> None:
        self.notice, self._opening[role] = "", len(data)
        self._openers[role].start(partial(_opened, role, name, data), partial(self._take, role))
        self._changed()

    def _take(self, role: str, upload: Upload | str) -> None:
        if isinstance(upload, str):
            self.refuse(upload)
        else:
            self._before_choice = None
            self._read(with_file(self.inputs, role, upload))

    def refuse(self, why: str) -> None:
        self.notice = f"{why} Nothing was changed."
        self._changed()

    def remove(self, role: str) -> None:
        self.use(with_file(self.inputs, role, None))
        self.earlier = None

    def use(self, inputs: Inputs) -> None:
        self.notice, self._before_choice = "", None
        self._read(inputs)

    def choose(self, assumption: Assumption, value: Any) -> None:
        self.choose_for_all([assumption], value)

    def choose_for_all(self, assumptions: Sequence[Assumption], value: Any) -> None:
        choices = self.inputs.choices
        for assumption in assumptions:
            choices = assumption.changed(choices, value)
        before = self.inputs
        self.use(replace(before, choices=_without_defaults(choices)))
        self._before_choice = before

    def stop(self) -> None:
        """Give up reading, and go back to the files and choices of the last attempt."""
        for job in (self._reader, *self._openers.values()):
            job.cancel()
        self._opening.clear()
        self.inputs, self._before_choice = self.attempt.inputs, None
        self._changed()

    def clear(self) -> None:
        self.attempt, self.earlier, self.blocks, self.notice = (
            Attempt(Inputs(self.inputs.kind)),
            None,
            None,
            "",
        )
        self.stop()

    def _read(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self._reader.start(partial(_attempt, inputs), self._finish)
        self._changed()

    def _finish(self, attempt: Attempt) -> None:
        """A refused choice is undone, unless it was about layout and a further answer would make it work."""
        before, after = self.attempt, attempt.inputs
        only_choices = before.reading is not None and before.inputs.files is after.files
        transformed = before.inputs.choices.get("transform") != after.choices.get("transform")
        if attempt.problem and only_choices and (transformed or not attempt.questions):
            self.notice = f"{attempt.problem} That choice was not applied."
            undone, self._before_choice = self._before_choice or before.inputs, None
            if undone is before.inputs:
                self.inputs = undone
            else:  # An earlier choice was still being read, and must not go with this one.
                self._read(undone)
            return
        worked = before.inputs if before.reading and not before.inputs.example else self.earlier
        self.attempt, self.earlier = attempt, worked if attempt.problem else None

    def _job_moved(self, name: str) -> None:
        job = self._openers.get(name, self._reader)
        if not job.running:
            self._opening.pop(name, None)
        if job.error and job is self._reader:
            self._finish(Attempt(self.inputs, problem=job.error))
        elif job.error:
            self.notice = job.error
        job.error = ""
        self._changed()
