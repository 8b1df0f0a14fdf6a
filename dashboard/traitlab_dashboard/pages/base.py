"""What the frame needs from a page, and the list of pages."""

from importlib import import_module
from typing import ClassVar, NamedTuple

import panel as pn

# Pages are imported when first opened, but a browser must know every kind of component from the start.
from traitlab_dashboard.pages.your_data import form, picker, tables  # noqa: F401
from traitlab_dashboard.settings import Settings
from traitlab_dashboard.visitor import Visitor


class Page:
    """Built when a visitor first opens it, and kept while they look at other pages."""

    settings_class: ClassVar[type[Settings]] = Settings
    main: pn.viewable.Viewable
    sidebar: pn.viewable.Viewable | None = None

    def __init__(self, visitor: Visitor, settings: Settings) -> None:
        self.visitor = visitor
        self.settings = settings

    def enter(self) -> None:
        """The page has come on screen."""

    def leave(self) -> None:
        """The page has gone off screen."""


class Entry(NamedTuple):
    title: str
    module: str
    name: str

    def load(self) -> type[Page]:
        return getattr(import_module(f"traitlab_dashboard.pages.{self.module}"), self.name)


PAGES = {
    "start": Entry("Start", "start", "StartPage"),
    "interaction": Entry("Trait × environment lab", "interaction_lab.page", "InteractionLab"),
    "assembly": Entry("Assembly lab", "assembly_lab.page", "AssemblyLab"),
    "data": Entry("Your data", "your_data.page", "YourDataPage"),
    "sweeps": Entry("Sweeps", "sweeps.page", "SweepsPage"),
    "lessons": Entry("Lessons", "lessons.page", "LessonsPage"),
}
