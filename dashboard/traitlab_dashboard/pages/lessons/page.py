"""The Lessons page: the list of lessons, and one step of one at a time."""

from functools import cached_property, partial

import panel as pn

from traitlab_dashboard.components.sentence import Sentence
from traitlab_dashboard.pages.base import Page
from traitlab_dashboard.pages.lessons.lesson import STAGES, Lesson
from traitlab_dashboard.pages.lessons.settings import LessonSettings
from traitlab_dashboard.pages.lessons.story import Story
from traitlab_dashboard.pages.lessons.styles import button, styled, words
from traitlab_dashboard.pages.lessons.workbench import Workbench
from traitlab_dashboard.visitor import Visitor


class LessonsPage(Page):
    settings_class = LessonSettings
    settings: LessonSettings

    def __init__(self, visitor: Visitor, settings: LessonSettings) -> None:
        super().__init__(visitor, settings)
        self._on_screen = False
        self._benches: dict[str, Workbench] = {}
        self._shown: tuple[str, int, str] | None = None
        self._story = Story(settings.predict)
        self._place = words("quiet")
        self._next = button("Next", partial(self._move, 1), variant="contained", width=110)
        self._bar = pn.Row(
            self._place,
            button("All lessons", partial(settings.go_to, ""), variant="text"),
            button("Open in the lab", self._open_lab, variant="text"),
            button("Back", partial(self._move, -1), width=110),
            self._next,
            **styled("bar"),
        )
        self._screen = pn.Column(**styled("screen", sizing_mode="stretch_both", margin=(8, 12, 0, 12)))
        self.main = pn.Column(sizing_mode="stretch_both")
        settings.param.watch(self._update, settings.names())

    def enter(self) -> None:
        self._on_screen = True
        self._update()

    def leave(self) -> None:
        self._on_screen = False
        for bench in self._benches.values():
            bench.pause()

    @cached_property
    def _contents(self) -> pn.Column:
        lessons, faults = self.settings.shelf
        return pn.Column(
            words("title", text="Lessons"),
            words("quiet", text="One idea a screen: read it, predict what will happen, then try it."),
            *(Sentence(fault, tone="problem", margin=0) for fault in faults),
            pn.Column(*(self._entry(name, lesson) for name, lesson in lessons.items()), **styled("shelf")),
            **styled(margin=(20, 12), styles={"gap": "12px"}),
        )

    def _entry(self, name: str, lesson: Lesson) -> pn.Column:
        length = f"{len(lesson.steps)} step{'s' * (len(lesson.steps) > 1)}"
        return pn.Column(
            button(
                self._numbered(name),
                partial(self.settings.go_to, name),
                variant="contained",
                sizing_mode="stretch_width",
                height=52,
            ),
            words(text=lesson.aim),
            words("quiet", text=f"{length}, about {lesson.minutes} minutes" if lesson.minutes else length),
            **styled("entry"),
        )

    def _numbered(self, name: str) -> str:
        lessons = self.settings.shelf.lessons
        return f"{list(lessons).index(name) + 1}. {lessons[name].title}"

    def _move(self, by: int) -> None:
        """Past either end of a lesson lies the list."""
        settings = self.settings
        if settings.lesson and 1 <= settings.step + by <= len(settings.current.steps):
            settings.go_to(settings.lesson, settings.step + by)
        else:
            settings.go_to("")

    def _open_lab(self) -> None:
        if self.settings.lesson:
            lab = self.settings.current.lab
            own = STAGES[lab].lab_settings.names()
            values = {name: value for name, value in self.settings.lab.to_mapping().items() if name in own}
            self.visitor.open_page(lab, values)

    def _update(self, *_: object) -> None:
        if not self._on_screen:
            return
        settings = self.settings
        place = settings.lesson, settings.step, settings.prediction
        with pn.io.hold():
            if place != self._shown:
                self._shown = place
                self._arrange()
            if settings.lesson:
                self._benches[settings.current.lab].show(settings.current_step, revealed=settings.revealed)

    def _arrange(self) -> None:
        settings = self.settings
        lab = settings.current.lab if settings.lesson else None
        for name, bench in self._benches.items():
            if name != lab:
                bench.pause()
        if lab is None:
            self.main.objects = [self._contents]
            return
        if lab not in self._benches:
            self._benches[lab] = Workbench(self.visitor, STAGES[lab], settings.lab)
        steps = len(settings.current.steps)
        self._place.text = f"{self._numbered(settings.lesson)} · step {settings.step} of {steps}"
        self._next.label = "Next" if settings.step < steps else "Finish"
        self._story.show(settings.current_step, settings.prediction)
        if self._screen not in self.main.objects or self._benches[lab].layout not in self._screen.objects:
            self._screen.objects = [self._bar, self._story.layout, self._benches[lab].layout]
            self.main.objects = [self._screen]
