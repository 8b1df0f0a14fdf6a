"""Keeps a lab's results in step with its settings, recomputing only what a change touches."""

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

from traitlab.parallel import Cancelled
from traitlab_dashboard.jobs import Job
from traitlab_dashboard.runs import explain
from traitlab_dashboard.settings import Settings
from traitlab_dashboard.visitor import Pause, Visitor

Given = SimpleNamespace
"""Settings and the results of steps, by name."""


def those_applying(given: Given, names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(given, name)) is not None}


@dataclass(frozen=True)
class Step:
    """One computation. ``run`` is given only the settings (or their properties) and steps that it ``uses``.

    A quick step follows the slider. A ``slow`` one starts when the slider rests and the quick ones are done.
    It may yield ever better results, says what it is doing in ``slow``, and is shared between visitors.
    """

    run: Callable[[Given], Any]
    uses: tuple[str, ...]
    slow: str = ""


class Answer(NamedTuple):
    """A step's result, or why it has none, and the settings that it belongs to."""

    key: Hashable
    value: Any = None
    error: str = ""


class Flow:
    """Runs the wanted steps, and calls ``changed`` whenever there is something new to show."""

    def __init__(
        self, visitor: Visitor, settings: Settings, steps: Mapping[str, Step], changed: Callable[[], None]
    ) -> None:
        """``steps`` lists each step after those that it uses. Quick steps use no slow ones."""
        self._settings, self._steps, self._changed = settings, steps, changed
        self._wanted: list[str] = []
        self._keys: dict[str, Hashable] = {}
        self._answers: dict[str, Answer] = {}
        self._quick = Job(visitor, self._advance)
        self._slow = {name: Job(visitor, self._advance) for name, step in steps.items() if step.slow}
        self._started_from: dict[str, list[Answer]] = {}
        self._rest = Pause(visitor, self._advance, seconds=0.2)

    def want(self, names: Iterable[str]) -> None:
        """Bring these steps up to date with the settings, and stop all other work."""
        wanted = set(names)
        for name in reversed(list(self._steps)):
            if name in wanted:
                wanted.update(self._earlier(name))
        self._wanted = [name for name in self._steps if name in wanted]
        old_keys, self._keys = self._keys, {}
        for name in self._wanted:
            parts = (
                self._keys[used] if used in self._steps else self._setting(used)
                for used in self._steps[name].uses
            )
            self._keys[name] = (self._steps[name].run, *parts)
        for name, job in self._slow.items():
            if self._keys.get(name) != old_keys.get(name):
                if job.running:
                    self._answers.pop(name, None)  # It was never finished.
                job.cancel()
                job.error = ""
                self._started_from.pop(name, None)
        self._rest.restart()
        self._start_quick()

    def answer(self, name: str) -> Answer | None:
        """The step's answer, if it belongs to the present settings."""
        answer = self._answers.get(name)
        return answer if answer is not None and answer.key == self._keys.get(name) else None

    def activity(self, name: str) -> tuple[str, float]:
        """What is being done for a step and how far it has come; empty text once it is final."""
        job = self._slow.get(name)
        if job is None:
            waiting = self.answer(name) is None and (self._quick.status or not self._rest.waiting)
            return (self._quick.status or "Working…") if waiting else "", 0.0
        if job.running:
            return job.status or self._steps[name].slow, job.fraction
        for earlier in self._earlier(name):
            if earlier in self._slow and (activity := self.activity(earlier))[0]:
                return activity
        return "" if self.answer(name) else self._quick.status or self._steps[name].slow, 0.0

    def _earlier(self, name: str) -> list[str]:
        return [used for used in self._steps[name].uses if used in self._steps]

    def _setting(self, name: str) -> Hashable:
        value = getattr(self._settings, name) if self._settings.applies(name) else None
        return tuple(value) if isinstance(value, list) else value

    def _given(self, name: str, values: Mapping[str, Any], answers: Mapping[str, Answer]) -> Given:
        uses = self._steps[name].uses
        return Given(**{used: answers[used].value if used in self._steps else values[used] for used in uses})

    def values(self) -> dict[str, Any]:
        """The settings as steps see them: None for one that does not apply."""
        used = {name for step in self._steps.values() for name in step.uses if name not in self._steps}
        return {name: self._setting(name) for name in used.union(self._settings.names())}

    def _start_quick(self) -> None:
        due = {
            name: self._keys[name]
            for name in self._wanted
            if name not in self._slow and not self.answer(name)
        }
        if due:
            self._quick.start(
                partial(self._run_quick, due, self.values(), dict(self._answers)), self._answers.update
            )
        else:
            self._quick.cancel()
            self._changed()

    def _run_quick(
        self, due: Mapping[str, Hashable], values: Mapping[str, Any], answers: dict[str, Answer]
    ) -> Iterator[dict[str, Answer]]:
        """All quick steps share one thread, so that their plots repaint together."""
        fresh: dict[str, Answer] = {}
        for name, key in due.items():
            error = next(filter(None, (answers[used].error for used in self._earlier(name))), "")
            try:
                value = None if error else self._steps[name].run(self._given(name, values, answers))
            except Cancelled:
                raise
            except Exception as failure:
                value, error = None, explain(failure)
            answers[name] = fresh[name] = Answer(key, value, error)
            yield dict(fresh)

    def _advance(self) -> None:
        for name, job in self._slow.items():
            if job.error and name in self._keys:
                self._answers[name], job.error = Answer(self._keys[name], error=job.error), ""
            if name in self._keys and not (job.running or self._quick.running or self._rest.waiting):
                self._start_slow(name, job)
        self._changed()

    def _start_slow(self, name: str, job: Job) -> None:
        """Start a slow step if it has not yet been run on the latest results of the steps that it uses."""
        earlier = {used: self.answer(used) for used in self._earlier(name)}
        inputs = [answer for answer in earlier.values() if answer is not None]
        before = self._started_from.get(name)
        if len(inputs) < len(earlier) or (before is not None and all(map(operator.is_, before, inputs))):
            return
        self._started_from[name], key = inputs, self._keys[name]
        if error := next(filter(None, (answer.error for answer in inputs)), ""):
            self._answers[name] = Answer(key, error=error)
            return
        final_inputs = not any(used in self._slow and self.activity(used)[0] for used in earlier)
        job.start(
            partial(self._steps[name].run, self._given(name, self.values(), self._answers)),
            lambda value: self._answers.update({name: Answer(key, value)}),
            key=key if final_inputs else None,
        )
