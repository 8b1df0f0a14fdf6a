"""The written half of a lesson's screen: the idea, the question, and what to make of each answer."""

from collections.abc import Callable
from functools import partial

import panel as pn

from traitlab_dashboard.controls import literal
from traitlab_dashboard.pages.lessons.lesson import MOST_CHOICES, LessonStep
from traitlab_dashboard.pages.lessons.settings import SKIPPED, UNANSWERED
from traitlab_dashboard.pages.lessons.styles import BUTTON, button, styled, words


def feedback(step: LessonStep, prediction: str) -> str:
    if prediction == UNANSWERED or not step.choices:
        return ""
    if prediction == SKIPPED:
        return next(choice.feedback for choice in step.choices if choice.right)
    choice = step.choices[int(prediction) - 1]
    return f"{'Right' if choice.right else 'Not quite'}. {choice.feedback}"


def _marked(mark: str) -> dict[str, object]:
    """The mark has a place of its own, so that a label wraps the same way with and without it."""
    place = {"content": f'"{mark}"', "flex": "0 0 1.4em", "fontWeight": 700}
    return BUTTON | {"justifyContent": "flex-start", "textAlign": "left", "px": 1.2, "&::before": place}


class Story:
    """Its buttons are made once and relabelled, so that the keyboard's focus survives every click."""

    def __init__(self, predict: Callable[[str], None]) -> None:
        self._title, self._text, self._question = (
            words("title"),
            words(),
            words("strong", margin=(4, 0, 0, 0)),
        )
        self._choices = [
            button("", partial(predict, str(number)), sizing_mode="stretch_width")
            for number in range(1, MOST_CHOICES + 1)
        ]
        self._skip = button("Skip the question", partial(predict, SKIPPED), variant="text")
        self._feedback = words("feedback")
        self.layout = pn.Column(
            self._title,
            self._text,
            self._question,
            *self._choices,
            self._skip,
            self._feedback,
            **styled("story"),
        )

    def show(self, step: LessonStep, prediction: str) -> None:
        self._title.text, self._text.text = step.title, step.text
        self._question.text = f"Predict: {step.question}" if step.question else ""
        self._feedback.text = feedback(step, prediction)
        self._skip.visible = bool(step.question)
        for unused in self._choices[len(step.choices) :]:
            unused.visible = False
        for number, (choice, shown) in enumerate(zip(step.choices, self._choices, strict=False), start=1):
            chosen = prediction == str(number)
            mark = "✓" if choice.right and prediction != UNANSWERED else "✗" if chosen else "○"
            shown.param.update(
                label=literal(choice.text),
                visible=True,
                variant="contained" if chosen else "outlined",
                sx=_marked(mark),
            )
