"""The frame around every plot on a page."""

import json
import re
from collections.abc import Callable
from typing import Any

import panel as pn
import param
from bokeh.embed import json_item
from panel.custom import Child, JSComponent

from traitlab.data.export import to_csv
from traitlab_dashboard.plots.base import Plot


class Card(JSComponent):
    """A plot with its heading, a caption, the state of its work, and buttons that save it."""

    heading = param.String("")
    caption = param.String("")
    outdated = param.Boolean(False, doc="The plot shows earlier settings, and is faded.")
    message = param.String("", doc="Shown in place of the plot: why there is none.")
    status = param.String("", doc="What is being worked on; empty when nothing is.")
    fraction = param.Number(0.0)
    figure = Child()

    _esm = "card.js"
    _stylesheets = ["card.css"]  # noqa: RUF012

    def __init__(self, make_plot: Callable[[], Plot], **params: Any) -> None:
        self._make_plot = make_plot
        self.plot = make_plot()
        figure = pn.pane.Bokeh(self.plot.figure, sizing_mode="stretch_both", margin=0)
        super().__init__(figure=figure, **{"sizing_mode": "stretch_both", "margin": 0} | params)

    def _handle_msg(self, kind: Any) -> None:
        """Answer a save button. Pictures are drawn afresh, on white and at one size whatever the screen."""
        if self.plot.data is None or kind not in ("csv", "svg", "png"):
            return
        if kind == "csv":
            content = to_csv(self.plot.tabulate(self.plot.data))
        else:
            figure = self._make_plot().show(self.plot.data).standalone(self.heading)
            figure.output_backend = "svg"
            content = json_item(figure)
        name = "-".join(re.findall(r"\w+", self.heading.lower())) or "plot"
        self._send_msg({"kind": kind, "name": f"{name}.{kind}", "content": json.dumps(content)})


def grid_style(count: int) -> dict[str, str]:
    """Up to three columns (two for four cards), fewer on a narrow screen, sharing the height that is left."""
    narrowest = "45%" if count == 4 else "30%"
    return {
        "display": "grid",
        "grid-template-columns": f"repeat(auto-fit, minmax(max(300px, {narrowest}), 1fr))",
        "grid-auto-rows": "minmax(270px, 1fr)",
        "gap": "8px",
    }


def card_grid(*cards: Card) -> pn.Column:
    return pn.Column(*cards, styles=grid_style(len(cards)), sizing_mode="stretch_both", margin=(4, 12, 8, 12))
