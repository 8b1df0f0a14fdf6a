"""Where a student is in the lessons, and the settings of the lab that they see."""

from collections.abc import Mapping
from typing import Any

import param

from traitlab.errors import InputError, check_choice
from traitlab_dashboard.pages.lessons.lesson import STAGES, Lesson, LessonStep, settings_from
from traitlab_dashboard.pages.lessons.shelf import read_shelf
from traitlab_dashboard.settings import Settings

UNANSWERED, SKIPPED = "none", "skipped"


class LessonSettings(Settings):
    """A link holds the lesson, the step, the prediction, the seed and the step's own controls.

    It can set nothing else, since the step's wording relies on the rest.
    """

    lesson = param.String("", doc="Empty for the list of lessons.")
    step = param.Integer(1)
    prediction = param.String(UNANSWERED, doc="The number of the choice made, if one was.")
    lab_changes = param.Integer(
        0, doc="Counts up, so that whoever watches these settings hears of the lab's."
    )

    def __init__(self) -> None:
        super().__init__()
        self.shelf = read_shelf()
        self._labs: dict[str, Settings] = {}

    @property
    def current(self) -> Lesson:
        return self.shelf.lessons[self.lesson]

    @property
    def current_step(self) -> LessonStep:
        return self.current.steps[self.step - 1]

    @property
    def lab(self) -> Settings:
        """The settings of the current lesson's lab."""
        name = self.current.lab
        if name not in self._labs:
            self._labs[name] = lab = STAGES[name].settings()
            lab.param.watch(lambda *_: self.param.update(lab_changes=self.lab_changes + 1), lab.names())
        return self._labs[name]

    @property
    def revealed(self) -> bool:
        return self.prediction != UNANSWERED or not self.current_step.question

    def go_to(self, lesson: str, step: int = 1) -> None:
        """Start a step afresh: nothing carries over from where the student was."""
        with param.parameterized.batch_call_watchers(self):
            self.param.update(lesson=lesson, step=step, prediction=UNANSWERED)
            if lesson:
                start = settings_from(STAGES[self.current.lab], self.current_step.values)
                with param.parameterized.batch_call_watchers(self.lab):
                    self.lab.apply(start.to_mapping())  # This also gives real data their own columns.
                    self.lab.param.update({name: getattr(start, name) for name in start.names()})

    def predict(self, prediction: str) -> None:
        """A late click, made on the step before, may name a choice that is not there. It is dropped."""
        if self.lesson and prediction in (SKIPPED, *_numbers(self.current_step.choices)):
            self.prediction = prediction

    def _free(self) -> list[str]:
        return list(dict.fromkeys((*self.current_step.controls, "seed")))

    def to_mapping(self) -> dict[str, Any]:
        if not self.lesson:
            return {}
        free = {name: getattr(self.lab, name) for name in self._free() if self.lab.applies(name)}
        return {"lesson": self.lesson, "step": self.step, "prediction": self.prediction, **free}

    def apply(self, values: Mapping[str, Any]) -> list[str]:
        if not values:
            return []
        rest, problems = dict(values), []

        def take(name: str, valid: list[str]) -> str:
            try:
                return check_choice(str(rest.pop(name, valid[0])), valid, name)
            except InputError as error:
                problems.append(str(error))
                return valid[0]

        try:
            lesson = check_choice(rest.pop("lesson", self.lesson), self.shelf.lessons, "lesson")
        except InputError as error:
            return [str(error)]
        with param.parameterized.batch_call_watchers(self):
            self.go_to(lesson, int(take("step", _numbers(self.shelf.lessons[lesson].steps))))
            self.prediction = take("prediction", [UNANSWERED, SKIPPED, *_numbers(self.current_step.choices)])
            for name in list(rest):
                try:
                    check_choice(name, self._free(), "control in this step called")
                except InputError as error:
                    problems.append(str(error))
                    del rest[name]
            return problems + self.lab.apply(rest)


def _numbers(items: tuple[Any, ...]) -> list[str]:
    return [str(number) for number in range(1, len(items) + 1)]
