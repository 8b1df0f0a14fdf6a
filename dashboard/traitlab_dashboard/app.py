"""The frame around the pages: navigation, and the link in the address bar."""

from collections.abc import Mapping
from typing import Any

import panel as pn
import panel_material_ui as pmui
from bokeh.themes import Theme

from traitlab.errors import InputError, check_choice
from traitlab_dashboard.components.sentence import Sentence
from traitlab_dashboard.links import Link
from traitlab_dashboard.pages.base import PAGES, Page
from traitlab_dashboard.plots.base import AXIS_STYLE, LEGEND_STYLE
from traitlab_dashboard.visitor import Pause, Visitor

_THEME = {
    "light": {"palette": {"primary": {"main": "#00598c"}}},
    "dark": {"palette": {"primary": {"main": "#56b4e9"}}},
}
# The frame restyles plots in the browser, and reports each change back, unless a theme claims that style.
# Ours take their light or dark colours from the variables on their card.
_SELF_STYLED = Theme(
    json={"attrs": {"Axis": AXIS_STYLE, "Legend": LEGEND_STYLE, "Title": {}, "ColorBar": {}}}
)

# Panel handles a click that comes with a change, as on any tab, without the page's lock. Plots need it.
pn.reactive.Syncable._event_coroutine.lock = True


class App:
    """One visitor's dashboard."""

    def __init__(self) -> None:
        self._visitor = Visitor(self.open)
        self._pages: dict[str, Page] = {}
        self._current = ""
        self._link_pause = Pause(self._visitor, self._write_link, seconds=0.5)
        self._problems = Sentence(tone="problem", visible=False)
        self._tabs = pmui.TabMenu(
            items=[{"label": entry.title} for entry in PAGES.values()],
            sizing_mode="stretch_width",
            margin=(0, 0, 0, 8),
            sx={
                "& .MuiTab-root, & .MuiTab-root.Mui-selected": {
                    "color": "#fff",
                    "textTransform": "none",
                    "fontSize": {"xs": 14, "md": 15},
                    "minWidth": 0,
                    "px": {"xs": 0.9, "md": 2},
                },
                "& .MuiTabs-indicator": {"backgroundColor": "#fff", "height": 3},
            },
        )
        self._main = pn.Column(sizing_mode="stretch_both", margin=0, styles={"overflow-y": "auto"})
        self._sidebar = pn.Column(sizing_mode="stretch_width", margin=(6, 0))
        self.frame = pmui.Page(
            title="Traitlab",
            header=[self._tabs],
            sidebar=[self._sidebar],
            main=[self._main],
            sidebar_width=300,
            sidebar_resizable=False,
            busy_indicator=None,
            theme_config=_THEME,
            sx={"& .MuiAppBar-root": {"backgroundColor": "#00466e", "color": "#fff"}},
        )
        pn.state.curdoc.theme = _SELF_STYLED
        # The frame would follow one busy flag for the whole server, and so redo every page at every click.
        with pn.util.edit_readonly(self.frame):
            self.frame.busy = False
        arguments = pn.state.session_args
        link = Link.from_query(
            {name: values[-1].decode(errors="replace") for name, values in arguments.items()}
        )
        self.open(link.page, link.values, link.problems)
        self._tabs.param.watch(self._tab_clicked, "active")

    def open(self, name: str, values: Mapping[str, Any], problems: tuple[str, ...] = ()) -> None:
        """Show a page with these settings. Those that cannot be used are named; the others apply."""
        try:
            check_choice(name, PAGES, "page")
        except InputError as error:
            name, values, problems = "start", {}, (*problems, str(error))
        if self._current:
            self._pages[self._current].leave()
        if name in self._pages:
            problems += tuple(self._pages[name].settings.apply(values))
        else:
            kind = PAGES[name].load()
            settings = kind.settings_class()
            problems += tuple(settings.apply(values))
            self._pages[name] = kind(self._visitor, settings)
            if settings.names():
                settings.param.watch(self._settings_changed, settings.names())
        self._current, page = name, self._pages[name]
        page.enter()
        with pn.io.hold():
            said = " ".join(problem[:300] for problem in problems[:5])
            self._problems.param.update(text=f"Part of that link was left out. {said}", visible=bool(said))
            self._tabs.active = list(PAGES).index(name)
            self._main.objects = [self._problems, page.main]
            self._sidebar.objects = [] if page.sidebar is None else [page.sidebar]
            self.frame.sidebar_open = page.sidebar is not None
        self._link_pause.restart()

    def _tab_clicked(self, event: Any) -> None:
        if (name := list(PAGES)[event.new]) != self._current:
            self.open(name, {})

    def _settings_changed(self, *_: object) -> None:
        self._problems.visible = False
        self._link_pause.restart()

    def _write_link(self) -> None:
        pn.state.location.search = Link(
            self._current, self._pages[self._current].settings.to_mapping()
        ).to_query()


def create_app() -> pmui.Page:
    """Build the dashboard for the visitor whose session is being made."""
    pn.extension(notifications=False)
    return App().frame
