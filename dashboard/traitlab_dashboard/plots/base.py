"""What every plot shares: the figure's style, and the cycle of building once and swapping data."""

import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Generic, Self, TypeVar

import numpy as np
import pandas as pd
from bokeh.embed import file_html
from bokeh.models import (
    AllLabels,
    BasicTicker,
    BasicTickFormatter,
    ColumnDataSource,
    CustomJSTickFormatter,
    FixedTicker,
    Glyph,
    GlyphRenderer,
    HoverTool,
    Legend,
    LegendItem,
    NoOverlap,
    Range1d,
    Title,
)
from bokeh.plotting import figure
from bokeh.resources import INLINE

Data = TypeVar("Data")

_LETTERS_UP_A_CARD, _LETTERS_ACROSS_A_CARD = 27, 55

AXIS_STYLE = {
    "axis_label_standoff": 4,
    "axis_label_text_font_size": "12px",
    "axis_label_text_font_style": "normal",
    "axis_line_alpha": 1,
    "major_label_text_font_size": "11px",
    "major_tick_in": 0,
    "major_tick_line_alpha": 1,
    "minor_tick_line_color": None,
}
LEGEND_STYLE = {
    "background_fill_alpha": 0,
    "border_line_alpha": 0,
    "glyph_height": 12,
    "glyph_width": 20,
    "label_height": 12,
    "label_standoff": 3,
    "label_text_font_size": "11px",
    "margin": 2,
    "padding": 0,
    "spacing": 8,
}
# In an SVG figure, Bokeh measures a legend before it has sized the swatches, and leaves the frame no room.
LEGEND_CSS = f"""
svg {{ width: {LEGEND_STYLE["glyph_width"]}px; height: {LEGEND_STYLE["glyph_height"]}px; }}
.bk-label {{ color: var(--mui-palette-text-primary, #444) !important; }}
"""


class Plot(ABC, Generic[Data]):
    """A figure and its data sources. Subclasses add glyphs in ``__init__`` and fill them in `draw`."""

    def __init__(self, x_label: str = "", y_label: str = "", **options: Any) -> None:
        style = {
            "title": None,
            "tools": "",
            "toolbar_location": None,
            "sizing_mode": "stretch_both",
            "background_fill_alpha": 0,
            "border_fill_alpha": 0,
            "outline_line_color": None,
            "min_border_right": 14,
        }
        self.figure = figure(**style | options)
        self.figure.center = []  # No grid lines.
        # Upright numbers keep the axis at one width. A new width would lay out the whole page again.
        self.figure.yaxis.major_label_orientation = "parallel"
        for axis in self.figure.axis:
            axis.update(**AXIS_STYLE, major_label_policy=NoOverlap())
        self._labels = ("", "")
        self.label_axes(x_label, y_label)
        self.data: Data | None = None

    @abstractmethod
    def draw(self, data: Data) -> None:
        """Put ``data`` into the sources."""

    @abstractmethod
    def tabulate(self, data: Data) -> pd.DataFrame:
        """The numbers behind the plot, for saving as CSV."""

    def show(self, data: Data) -> Self:
        self.data = data
        self.draw(data)
        return self

    def label_axes(self, x_label: str, y_label: str) -> None:
        if (x_label, y_label) != self._labels:
            self._labels = (x_label, y_label)
            wrapped = textwrap.fill(y_label, _LETTERS_UP_A_CARD, max_lines=2, placeholder="…")
            self.figure.xaxis.axis_label, self.figure.yaxis.axis_label = _plain(x_label), _plain(wrapped)

    def add(self, data: ColumnDataSource, glyph: Glyph) -> GlyphRenderer:
        """Draw a source. Unlike the figure's own methods, this makes no spare glyphs for selections."""
        renderer = GlyphRenderer(
            data_source=data, glyph=glyph, selection_glyph=None, nonselection_glyph=None, muted_glyph=None
        )
        self.figure.renderers.append(renderer)
        return renderer

    def hover(self, renderer: Any, tooltips: Mapping[str, str]) -> None:
        self.figure.add_tools(HoverTool(renderers=[renderer], tooltips=list(tooltips.items())))

    def legend(self, entries: Mapping[str, Any]) -> Legend:
        """A legend above the frame, where it can never cover data. Entries map labels to renderers."""
        legend = Legend(
            items=[LegendItem(label={"value": label}, renderers=[drawn]) for label, drawn in entries.items()],
            orientation="horizontal",
            location="top_left",
            **LEGEND_STYLE,
            stylesheets=[LEGEND_CSS],
        )
        self.figure.add_layout(legend, "above")
        return legend

    def standalone(self, title: str = "", *, width: int = 640, height: int = 420) -> figure:
        """The figure at a fixed size and with a title, for a file, a report or a notebook."""
        self.figure.update(
            sizing_mode="fixed", width=width, height=height, border_fill_alpha=1, background_fill_alpha=1
        )
        self.figure.title = Title(text=_plain(title))
        return self.figure


def source(*columns: str) -> ColumnDataSource:
    """An empty data source with these columns."""
    return ColumnDataSource({column: [] for column in columns})


def set_range(axis_range: Range1d, start: float, end: float) -> None:
    axis_range.update(start=float(start), end=float(end))


def _plain(text: str) -> str:
    """Text that Bokeh will not read as TeX: an invisible joiner splits ``$$`` and its kin."""
    return re.sub(r"([$\\])(?=[$(\[])", "\\1\u2060", text)


def name_ticks(axis: Any, names: Iterable[str] = (), *, at: Sequence[float] | None = None) -> None:
    """Write names along a numeric axis, at 0, 1, 2 … unless told where.

    A first call in ``__init__`` makes later ones cheap. The names go to a formatter, as data, because
    Bokeh's label overrides would read them as TeX and cannot be changed in quick succession.
    """
    texts = [str(name) for name in names]
    places = list(range(len(texts)) if at is None else at)
    if not isinstance(axis.formatter, CustomJSTickFormatter):
        formatter = CustomJSTickFormatter(code="return names[places.indexOf(tick)] ?? ''")
        axis.update(
            ticker=FixedTicker(ticks=[]),
            formatter=formatter,
            major_label_orientation="horizontal",
            major_label_policy=AllLabels(),
        )
    if (wanted := {"names": texts, "places": places}) != axis.formatter.args:
        axis.ticker.ticks, axis.formatter.args = places, wanted


def number_ticks(axis: Any) -> None:
    """Undo `name_ticks` on an x axis."""
    if isinstance(axis.formatter, CustomJSTickFormatter):
        axis.update(
            ticker=BasicTicker(),
            formatter=BasicTickFormatter(),
            major_label_orientation="horizontal",
            major_label_policy=NoOverlap(),
        )


def name_columns(axis: Any, names: Sequence[str]) -> None:
    """`name_ticks` along an x axis, aslant if the names would not fit side by side."""
    name_ticks(axis, names)
    longest = max((len(line) for name in names for line in name.splitlines()), default=0)
    crowded = longest * sum(map(bool, names)) > _LETTERS_ACROSS_A_CARD
    axis.major_label_orientation = 0.6 if crowded else "horizontal"


def padded(values: Any, share: float = 0.05) -> tuple[float, float]:
    """A range that holds the finite values with a margin, and is never empty."""
    values = np.asarray(values, dtype=float)
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0.0, 1.0)
    margin = share * (high - low) or 0.5
    return low - margin, high + margin


def figures_html(figures: Iterable[figure], title: str) -> str:
    """One HTML page of `Plot.standalone` figures that needs no internet."""
    return file_html(list(figures), INLINE, title)
