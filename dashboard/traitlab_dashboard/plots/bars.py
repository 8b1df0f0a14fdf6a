"""Named horizontal bars: rates, probabilities, importances and p-values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from bokeh.models import HBar, Range1d, Segment, Text, VSpan

from traitlab_dashboard.plots.base import Plot, name_ticks, set_range, source
from traitlab_dashboard.plots.colours import INK


@dataclass(frozen=True, kw_only=True)
class BarData:
    """``rows`` has the columns name, value, text and colour, and optionally lower and upper. First is top."""

    rows: pd.DataFrame
    axis_label: str
    largest: float | None = None
    reference: float | None = None
    """Where to draw a dashed line, such as the 5% level."""
    margin: float = 0.25
    """Room for the text beyond the largest value, as a share of it."""


class Bars(Plot[BarData]):
    def __init__(self) -> None:
        super().__init__(x_range=Range1d(0, 1), y_range=Range1d(0.5, -0.5))
        self._bars = source("y", "value", "lower", "upper", "end", "text", "colour")
        self._reference = source("x")
        self.add(self._bars, HBar(y="y", height=0.7, right="value", fill_color="colour", line_color=None))
        self.add(self._bars, Segment(x0="lower", y0="y", x1="upper", y1="y", line_color=INK, line_width=2))
        self.add(self._reference, VSpan(x="x", line_color=INK, line_dash="dashed"))
        self.add(
            self._bars,
            Text(
                x="end",
                y="y",
                text="text",
                x_offset=4,
                text_baseline="middle",
                text_font_size="12px",
                text_color=INK,
            ),
        )
        name_ticks(self.figure.yaxis[0])
        self.figure.yaxis.major_tick_out = 0
        self.figure.xaxis.ticker.desired_num_ticks = 3

    def draw(self, data: BarData) -> None:
        rows = data.rows.reindex(columns=["name", "value", "lower", "upper", "text", "colour"])
        ends = rows[["value", "upper"]].astype(float).max(axis=1).fillna(0).clip(lower=data.reference or 0)
        columns = {name: rows[name].to_numpy(float) for name in ("value", "lower", "upper")}
        self._bars.data = columns | {
            "y": np.arange(len(rows)),
            "end": ends.to_numpy(),
            "text": list(rows["text"]),
            "colour": list(rows["colour"]),
        }
        self._reference.data = {"x": [] if data.reference is None else [data.reference]}
        name_ticks(self.figure.yaxis[0], rows["name"])
        largest = data.largest or float(ends.max()) or 1.0
        set_range(self.figure.x_range, 0, (1 + data.margin) * largest)
        set_range(self.figure.y_range, len(rows) - 0.5, -0.5)
        self.figure.xaxis.bounds = (0, largest)
        self.label_axes(data.axis_label, "")

    def tabulate(self, data: BarData) -> pd.DataFrame:
        return data.rows.drop(columns=["text", "colour"]).rename(columns={"value": data.axis_label})
