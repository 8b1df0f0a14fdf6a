"""Estimates of a link with their intervals, one test above the other."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from bokeh.models import Range1d

from traitlab.interaction.analysis import InteractionResult
from traitlab.interaction.methods import METHODS
from traitlab_dashboard.plots.base import Plot, name_ticks, padded, set_range, source
from traitlab_dashboard.plots.colours import INK, look

_SCALES = {"b_te": "Link, b_te (standardised)", "r": "Fourth-corner correlation, r"}


class Effects(Plot[Sequence[InteractionResult]]):
    """The results must all estimate the same thing."""

    def __init__(self) -> None:
        super().__init__(x_range=Range1d(0, 1), y_range=Range1d(1, 0))
        self._rows = source("y", "estimate", "lower", "upper", "colour")
        self.figure.vspan([0], line_color=INK, line_dash="dashed")
        self.figure.segment("lower", "y", "upper", "y", color="colour", line_width=3, source=self._rows)
        points = self.figure.scatter("estimate", "y", 11, color="colour", source=self._rows)
        self.hover(points, {"Estimate": "@estimate{0.000}"})
        self.figure.yaxis.major_tick_out = 0
        self.figure.xaxis.ticker.desired_num_ticks = 4

    def draw(self, data: Sequence[InteractionResult]) -> None:
        table = self.tabulate(data)
        numbers = {name: table[name].to_numpy(float) for name in ("estimate", "lower", "upper")}
        colours = [look(result.method).colour for result in data]
        self._rows.data = {"y": np.arange(len(data)), "colour": colours, **numbers}
        name_ticks(self.figure.yaxis[0], table["test"])
        set_range(self.figure.x_range, *padded(np.concatenate([[0.0], *numbers.values()]), 0.1))
        set_range(self.figure.y_range, len(data) - 0.5, -0.5)
        self.label_axes(_SCALES[METHODS[data[0].method].estimates], "")

    def tabulate(self, data: Sequence[InteractionResult]) -> pd.DataFrame:
        rows = [(METHODS[result.method].label, result.estimate, *result.interval) for result in data]
        return pd.DataFrame(rows, columns=["test", "estimate", "lower", "upper"])
