"""A null distribution, with the observed value."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from bokeh.models import Quad, Range1d, Text, VSpan

from traitlab_dashboard.plots.base import Plot, padded, set_range, source
from traitlab_dashboard.plots.colours import INK

_BINS = 36


@dataclass(frozen=True, kw_only=True)
class NullData:
    null: np.ndarray
    observed: float
    statistic: str
    colour: str
    draws: str = "Shuffles"


class NullHistogram(Plot[NullData]):
    def __init__(self) -> None:
        super().__init__(x_range=Range1d(0, 1), y_range=Range1d(0, 1))
        self._bars = source("left", "right", "count", "colour")
        self._observed = source("x", "top", "align", "offset")
        self.add(
            self._bars,
            Quad(left="left", right="right", top="count", bottom=0, fill_color="colour", line_color=None),
        )
        self.add(self._observed, VSpan(x="x", line_color=INK, line_width=2.5))
        style = {"text_baseline": "top", "text_font_size": "12px", "text_color": INK}
        self.add(
            self._observed,
            Text(x="x", y="top", text={"value": "observed"}, x_offset="offset", text_align="align", **style),
        )

    def draw(self, data: NullData) -> None:
        null = data.null[np.isfinite(data.null)]
        low, high = padded(np.append(null, data.observed), 0.03)
        edges = np.linspace(low, high, _BINS + 1)
        counts = np.histogram(null, edges)[0]
        top = 1.15 * max(counts.max(), 1)
        self._bars.data = {
            "left": edges[:-1],
            "right": edges[1:],
            "count": counts,
            "colour": [data.colour] * _BINS,
        }
        on_right = data.observed > (low + high) / 2
        self._observed.data = {
            "x": [data.observed],
            "top": [top],
            "align": ["right" if on_right else "left"],
            "offset": [-5 if on_right else 5],
        }
        set_range(self.figure.x_range, low, high)
        set_range(self.figure.y_range, 0, top)
        self.label_axes(data.statistic, data.draws)

    def tabulate(self, data: NullData) -> pd.DataFrame:
        kinds = ["observed", *["null"] * len(data.null)]
        return pd.DataFrame({"kind": kinds, data.statistic: np.append(data.observed, data.null)})
