"""The Start page: what this is, and three ways in."""

import panel as pn
import panel_material_ui as pmui

from traitlab_dashboard.pages.base import PAGES, Page
from traitlab_dashboard.settings import Settings
from traitlab_dashboard.visitor import Visitor

_WAYS_IN = {
    "Learn": (
        "Six short lessons, from what a permutation test is to what a random forest learns. "
        "Predict first, then try it.",
        ("lessons",),
    ),
    "Explore": (
        "Simulate data whose truth you know, move a slider, and see which methods find that truth. "
        "Or sweep a whole range and plan a study.",
        ("interaction", "assembly", "sweeps"),
    ),
    "Analyse my data": (
        "Upload a survey, or a tree with traits, and get a verdict, a report and a script that repeats it. "
        "Your files are never stored.",
        ("data",),
    ),
}
_SOURCES = (
    "The methods come from ter Braak, Peres-Neto & Dray (2017), who showed that tests which resample only "
    "sites find trait–environment links that are not there, and from Ruffley et al. (2019), who told "
    "neutral, filtering and competitive assembly apart by simulation."
)


class StartPage(Page):
    def __init__(self, visitor: Visitor, settings: Settings) -> None:
        super().__init__(visitor, settings)
        ways = (self._way_in(title, text, pages) for title, (text, pages) in _WAYS_IN.items())
        self.main = pn.Column(
            pmui.Typography(
                "Do traits decide which species live where?", variant="h4", margin=(40, 12, 4, 12)
            ),
            pmui.Typography(
                "Two questions of trait-based ecology, with answers that follow your sliders.",
                margin=(0, 12, 20, 12),
            ),
            pn.FlexBox(*ways, gap="16px", sizing_mode="stretch_width", margin=12),
            pmui.Typography(_SOURCES, variant="body2", margin=(20, 12)),
            max_width=1100,
            sizing_mode="stretch_width",
            styles={"margin": "0 auto"},
        )

    def _way_in(self, title: str, text: str, pages: tuple[str, ...]) -> pmui.Paper:
        buttons = [
            pmui.Button(
                label=PAGES[page].title,
                sizing_mode="stretch_width",
                on_click=lambda _, page=page: self.visitor.open_page(page, {}),
            )
            for page in pages
        ]
        return pmui.Paper(
            pmui.Typography(title, variant="h5"),
            pmui.Typography(text, min_height=100),
            *buttons,
            variant="outlined",
            margin=0,
            styles={"flex": "1 1 220px"},
            sx={"padding": "12px"},
        )
