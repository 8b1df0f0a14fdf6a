"""A heat map of one measure over two axes of a sweep."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from bokeh.models import ColorBar, LinearColorMapper, Range1d, Title
from bokeh.palettes import Viridis256

from traitlab.studies.measures import Estimate
from traitlab_dashboard.plots.base import Plot, name_columns, name_ticks, set_range, source
from traitlab_dashboard.plots.colours import INK, VERMILION

_MOST_NAMED = 12
"""Along an axis with more steps than this, cells carry no numbers and some names are left out."""
_MOST_DIGITS_A_ROW = 56


@dataclass(frozen=True, kw_only=True)
class MapData:
    """``estimate`` has the x axis first. ``marked`` cells get a frame."""

    x_label: str
    y_label: str
    measure: str
    x_names: Sequence[str]
    y_names: Sequence[str]
    estimate: Estimate
    scale: tuple[float, float]
    is_share: bool
    marked: Sequence[tuple[int, int]] = ()


def _thinned(names: Sequence[str]) -> list[str]:
    every = -(-len(names) // _MOST_NAMED)
    return ["" if position % every else name for position, name in enumerate(names)]


def _cell_numbers(values: np.ndarray, data: MapData) -> list[str]:
    """Numbers with the same decimals, so that all are short; or blanks, where they would run together."""
    largest = max(map(abs, data.scale))
    decimals = 2 if data.is_share else max(0, 1 - math.floor(math.log10(largest)))
    texts = [re.sub(r"^(-?)0\.", r"\1.", f"{value:z.{decimals}f}") for value in values]
    width, height = data.estimate.value.shape
    longest = max(map(len, texts), default=0)
    fits = max(width, height) <= _MOST_NAMED and width * longest <= _MOST_DIGITS_A_ROW
    return texts if fits else [""] * len(texts)


class SweepMap(Plot[MapData]):
    def __init__(self) -> None:
        super().__init__(x_range=Range1d(0, 1), y_range=Range1d(0, 1))
        self._colours = LinearColorMapper(Viridis256, low=0, high=1)
        self._cells = source("x", "y", "value", "text", "ink", "detail")
        self._marked = source("x", "y")
        fill = {"field": "value", "transform": self._colours}
        cells = self.figure.rect("x", "y", 1, 1, fill_color=fill, line_color=fill, source=self._cells)
        self.figure.rect(
            "x", "y", 0.94, 0.94, fill_color=None, line_color=VERMILION, line_width=4, source=self._marked
        )
        centred = {"text_align": "center", "text_baseline": "middle", "text_font_size": "11px"}
        self.figure.text("x", "y", "text", text_color="ink", source=self._cells, **centred)
        self.hover(cells, {"": "@detail"})
        bar = ColorBar(
            color_mapper=self._colours,
            width=8,
            padding=4,
            background_fill_alpha=0,
            major_label_text_color=INK,
        )
        self.figure.add_layout(bar, "right")
        self._measure = Title(
            align="center", text_color=INK, text_font_size="12px", text_font_style="normal", standoff=0
        )
        self.figure.add_layout(self._measure, "right")

    def draw(self, data: MapData) -> None:
        x, y = known = np.nonzero(data.estimate.replicates)
        value, lower, upper, count = (part[known] for part in data.estimate)
        (low, high), (width, height) = data.scale, data.estimate.value.shape
        self._cells.data = {
            "x": x,
            "y": y,
            "value": value,
            "text": _cell_numbers(value, data),
            "ink": np.where(value > (low + high) / 2, "black", "white").tolist(),
            "detail": [
                "{:.3g} ({:.3g} to {:.3g}), {:,.0f} replicates".format(*row)
                for row in zip(value, lower, upper, count, strict=True)
            ],
        }
        self._marked.data = {"x": [x for x, _ in data.marked], "y": [y for _, y in data.marked]}
        self._colours.update(low=low, high=high)
        self._measure.text = data.measure
        name_columns(self.figure.xaxis[0], _thinned(data.x_names))
        name_ticks(self.figure.yaxis[0], _thinned(data.y_names))
        set_range(self.figure.x_range, -0.5, width - 0.5)
        set_range(self.figure.y_range, -0.5, height - 0.5)
        self.label_axes(data.x_label, data.y_label)

    def tabulate(self, data: MapData) -> pd.DataFrame:
        cells = pd.MultiIndex.from_product([data.x_names, data.y_names], names=[data.x_label, data.y_label])
        parts = {name: part.ravel() for name, part in data.estimate._asdict().items()}
        return pd.DataFrame(parts, index=cells).reset_index()
