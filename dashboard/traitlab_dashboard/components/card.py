"""The frame around every plot on a page."""

import json
import re
from collections.abc import Callable
from typing import Any

import panel as pn
import param
from bokeh.embed import json_item
from panel.custom import JSComponent

from traitlab.data.export import to_csv
from traitlab_dashboard.plots.base import Plot

# Bokeh reads its colours from these, so that axes and legends follow the light or dark theme.
_THEME_COLOURS = {
    f"--bk-{part}-color": f"var(--mui-palette-text-{shade})"
    for shade, parts in {
        "primary": ("axis-label-text", "label-text", "title-text"),
        "secondary": ("major-label-text", "axis-line", "major-tick-line"),
    }.items()
    for part in parts
}


class CardFace(JSComponent):
    """Lies over the plot instead of holding it, because Panel walks a component's contents at each change."""

    state = param.Dict({})
    save = param.Callable(precedence=-1)

    _esm = "card.js"
    _stylesheets = ["card.css"]  # noqa: RUF012
    _rename = {"save": None}  # noqa: RUF012

    def _handle_msg(self, kind: Any) -> None:
        if kind in ("csv", "svg", "png") and (file := self.save(kind)):
            self._send_msg(file)


class Card(pn.viewable.Viewer):
    """A plot with its heading, a caption, the state of its work, and buttons that save it."""

    heading = param.String("")
    caption = param.String("")
    outdated = param.Boolean(False, doc="The plot shows earlier settings, and is faded.")
    message = param.String("", doc="Shown in place of the plot: why there is none.")
    status = param.String("", doc="What is being worked on; empty when nothing is.")
    fraction = param.Number(0.0)

    def __init__(self, make_plot: Callable[[], Plot], **options: Any) -> None:
        """Options that are not the card's own parameters go to its layout."""
        super().__init__(**{name: options.pop(name) for name in list(options) if name in self.param})
        self._make_plot = make_plot
        self.plot = make_plot()
        self._face = CardFace(state=self.param.values(), save=self._file, margin=0)
        figure = pn.pane.Bokeh(self.plot.figure, sizing_mode="stretch_both", margin=0)
        styles = (
            _THEME_COLOURS
            | {"position": "relative", "min-width": "0", "padding": "58px 6px 4px"}
            | options.pop("styles", {})
        )
        self.layout = pn.Column(
            figure, self._face, styles=styles, **{"sizing_mode": "stretch_both", "margin": 0} | options
        )
        self.param.watch(lambda *_: self._face.param.update(state=self.param.values()), list(self.param))

    def __panel__(self) -> pn.Column:
        return self.layout

    def _file(self, kind: str) -> dict[str, str] | None:
        """Pictures are drawn afresh, on white and at one size whatever the screen."""
        if self.plot.data is None:
            return None
        if kind == "csv":
            content = to_csv(self.plot.tabulate(self.plot.data))
        else:
            figure = self._make_plot().show(self.plot.data).standalone(self.heading)
            figure.output_backend = "svg"
            content = json_item(figure)
        name = "-".join(re.findall(r"\w+", self.heading.lower())) or "plot"
        return {"kind": kind, "name": f"{name}.{kind}", "content": json.dumps(content)}


def grid_style(count: int, *, wide: bool = False) -> dict[str, str]:
    """Up to three columns, or two for four or ``wide`` cards, sharing the height that is left."""
    narrowest = "45%" if wide or count == 4 else "30%"
    return {
        "display": "grid",
        "grid-template-columns": f"repeat(auto-fit, minmax(max(300px, {narrowest}), 1fr))",
        "grid-auto-rows": f"clamp(270px, (100vh - 172px) / {1 if count < 4 else 2} - 4px, 40vw)",
        "gap": "8px",
    }


def card_grid(*cards: Card) -> pn.Column:
    return pn.Column(
        *cards,
        styles=grid_style(len(cards)),
        stylesheets=[".scroll-button { display: none; }"],  # It would take a cell of the grid.
        sizing_mode="stretch_both",
        margin=(4, 12, 8, 12),
    )
