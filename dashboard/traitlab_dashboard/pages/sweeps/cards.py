"""The plots of the Sweeps page, and the two ways of choosing a point in them."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product, starmap
from typing import Any

import panel as pn
import panel_material_ui as pmui
from bokeh.events import Tap

from traitlab.studies.spec import SweepSpec
from traitlab_dashboard.components.card import Card, card_grid, grid_style
from traitlab_dashboard.controls import with_help
from traitlab_dashboard.plots.chart import Chart
from traitlab_dashboard.plots.sweep import Panel
from traitlab_dashboard.plots.sweep_axes import NO_AXIS, axes_of
from traitlab_dashboard.plots.sweep_map import MapData


class Cards:
    """A card for each panel. ``chosen`` hears the cell of a click.

    A figure that leaves the page and comes back no longer reports clicks, so cards are made afresh then.
    """

    def __init__(self, chosen: Callable[[int], None]) -> None:
        self._chosen = chosen
        self._panels: Sequence[Panel] = ()
        self._cards: list[Card] = []
        self.grid = card_grid()

    def forget(self) -> None:
        self._cards = []

    def _card(self, position: int, panel: Panel) -> Card:
        card = Card(panel.new_plot)
        card.plot.figure.on_event(Tap, partial(self._tapped, position))
        return card

    def _tapped(self, position: int, event: Any) -> None:
        cell = self._panels[position].cell_at(event.x, event.y) if position < len(self._panels) else None
        if cell is not None:
            self._chosen(cell)

    def draw(self, panels: Sequence[Panel], caption: str) -> None:
        before, after = ([type(panel.data) for panel in each] for each in (self._panels, panels))
        self._panels, renew = panels, before != after or not self._cards
        if renew:
            self._cards = list(starmap(self._card, enumerate(panels))) or [Card(Chart, heading="Results")]
        for card, panel in zip(self._cards, panels, strict=False):
            card.plot.show(panel.data)
            card.param.update(heading=panel.title, caption=f"{panel.caption} {caption}".strip())
        if renew:
            maps = MapData in after
            height = f"clamp(250px, (100vh - 256px) / {1 if maps or len(panels) < 4 else 2} - 4px, 56vw)"
            styles = grid_style(len(self._cards), wide=maps) | {"grid-auto-rows": height}
            self.grid.param.update(objects=[card.layout for card in self._cards], styles=styles)

    def mark(self, *, outdated: bool, status: str, fraction: float) -> None:
        empty = "The plots are on their way." if status else "Choose on the left, then press Run."
        message = "" if self._panels else empty
        for card in self._cards:
            card.param.update(outdated=outdated, message=message, status=status, fraction=round(fraction, 2))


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
            steps = product(*(axis.steps for axis in axes_of(spec) or [NO_AXIS]))
            points = {"; ".join(names): cell for cell, names in enumerate(steps)}
            self._point.param.update(options=points, value=0)
        self._spec = spec
