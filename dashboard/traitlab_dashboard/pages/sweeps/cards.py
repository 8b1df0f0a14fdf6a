"""The plots of the Sweeps page, and the two ways of choosing a point in them."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

import panel as pn
import panel_material_ui as pmui
from bokeh.events import Tap

from traitlab.studies.spec import SweepSpec
from traitlab_dashboard.components.card import Card, card_grid, grid_style
from traitlab_dashboard.controls import with_help
from traitlab_dashboard.plots.chart import Chart
from traitlab_dashboard.plots.sweep import Panel, axes_of


class Cards:
    """A card for each panel, made once and then reused. ``chosen`` hears the cell of a click."""

    def __init__(self, chosen: Callable[[int], None]) -> None:
        self._chosen = chosen
        self._panels: Sequence[Panel] = ()
        self._cards: dict[tuple[type, int], Card] = {}
        self._empty = Card(Chart, heading="Results")
        self._shown: list[Card] = []
        self.grid = card_grid()

    def _card(self, position: int, panel: Panel) -> Card:
        key = type(panel.data), position
        if key not in self._cards:
            self._cards[key] = card = Card(panel.new_plot)
            card.plot.figure.on_event(Tap, partial(self._tapped, position))
        return self._cards[key]

    def _tapped(self, position: int, event: Any) -> None:
        if (
            position < len(self._panels)
            and (cell := self._panels[position].cell_at(event.x, event.y)) is not None
        ):
            self._chosen(cell)

    def draw(self, panels: Sequence[Panel], caption: str) -> None:
        self._panels = panels
        cards = [self._card(position, panel) for position, panel in enumerate(panels)]
        for card, panel in zip(cards, panels, strict=True):
            card.plot.show(panel.data)
            card.param.update(heading=panel.title, caption=f"{panel.caption} {caption}".strip())
        if (cards := cards or [self._empty]) != self._shown:
            self._shown = cards
            styles = grid_style(len(cards)) | {"min-height": "calc(100vh - 268px)"}
            self.grid.param.update(objects=[card.layout for card in cards], styles=styles)

    def mark(self, *, outdated: bool, status: str, fraction: float) -> None:
        self._empty.message = (
            "The plots are on their way." if status else "Choose on the left, then press Run."
        )
        for card in self._shown:
            card.param.update(outdated=outdated, status=status, fraction=round(fraction, 2))


class PointChooser:
    """Opens a point in the lab without a mouse."""

    def __init__(self, chosen: Callable[[int], None]) -> None:
        self._spec: SweepSpec | None = None
        self._point = pmui.Select(
            label="Point", size="small", **with_help("The same as clicking it in a plot.")
        )
        button = pmui.Button(
            label="Open in the lab",
            variant="outlined",
            size="small",
            on_click=lambda _: chosen(self._point.value),
            sizing_mode="stretch_width",
            margin=(0, 12, 12, 12),
        )
        self.column = pn.Column(self._point, button, sizing_mode="stretch_width", visible=False)

    def offer(self, spec: SweepSpec | None) -> None:
        self.column.visible = spec is not None
        if spec is not None and spec is not self._spec:
            steps = ([axis.step(k) for k in range(len(axis.names))] for axis in axes_of(spec))
            points = {
                "; ".join(names) or "The one setting": cell for cell, names in enumerate(product(*steps))
            }
            self._point.param.update(options=points, value=0)
        self._spec = spec
