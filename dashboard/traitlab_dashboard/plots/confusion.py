"""A classifier's confusion matrix."""

import numpy as np
import pandas as pd
from bokeh.models import Range1d, Rect, Text
from bokeh.palettes import Blues256

from traitlab_dashboard.plots.base import Plot, name_ticks, set_range, source


class Confusion(Plot[pd.DataFrame]):
    """Takes counts with the true models in rows and the classifier's choices in columns."""

    def __init__(self) -> None:
        super().__init__("The forest's choice", "True model", x_range=Range1d(0, 1), y_range=Range1d(1, 0))
        self._cells = source("x", "y", "text", "fill", "ink")
        self.add(self._cells, Rect(x="x", y="y", width=0.97, height=0.97, fill_color="fill", line_color=None))
        style = {"text_align": "center", "text_baseline": "middle", "text_font_size": "13px"}
        self.add(self._cells, Text(x="x", y="y", text="text", text_color="ink", **style))
        for axis in self.figure.axis:
            name_ticks(axis)
        self.figure.axis.axis_line_alpha = self.figure.axis.major_tick_line_alpha = 0

    def draw(self, data: pd.DataFrame) -> None:
        shares = data.div(data.sum(axis=1), axis=0).to_numpy().ravel()
        rows, columns = np.indices(data.shape).reshape(2, -1)
        self._cells.data = {
            "x": columns,
            "y": rows,
            "text": [f"{share:.1%}" for share in shares],
            "fill": [Blues256[round(240 - 220 * share)] for share in shares],
            "ink": ["white" if share > 0.55 else "black" for share in shares],
        }
        name_ticks(self.figure.xaxis[0], data.columns)
        name_ticks(self.figure.yaxis[0], data.index)
        set_range(self.figure.x_range, -0.5, data.shape[1] - 0.5)
        set_range(self.figure.y_range, data.shape[0] - 0.5, -0.5)

    def tabulate(self, data: pd.DataFrame) -> pd.DataFrame:
        return data.rename_axis("true model")
