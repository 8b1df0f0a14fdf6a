"""Every trait against every variable, as a heat map of adjusted p-values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from bokeh.colors import RGB
from bokeh.models import Range1d

from traitlab.interaction.analysis import LEVEL
from traitlab.interaction.grid import GridResult, Pair
from traitlab_dashboard.plots.base import name_columns, name_ticks, set_range, source
from traitlab_dashboard.plots.choosable import Choosable, shortened
from traitlab_dashboard.plots.colours import BLUE, GREEN, VERMILION
from traitlab_dashboard.wording import p_text

MOST_TRAITS, MOST_VARIABLES = 30, 12
_KINDS = {1: ("▲", BLUE), -1: ("▼", VERMILION), 0: ("◆", GREEN)}
_NO_EVIDENCE = "#DDE1E6"


@dataclass(frozen=True, eq=False)
class GridData:
    """Of a grid too large to read, the chosen pair and the rows and columns with the most evidence."""

    grid: GridResult
    chosen: Pair | None = None

    @cached_property
    def traits(self) -> list[str]:
        return self._shown(self.grid.traits, 0, MOST_TRAITS)

    @cached_property
    def variables(self) -> list[str]:
        return self._shown(self.grid.variables, 1, MOST_VARIABLES)

    def _shown(self, names: Sequence[str], side: int, most: int) -> list[str]:
        least = dict.fromkeys(names, math.inf)
        for pair, result in self.grid.results.items():
            least[pair[side]] = min(least[pair[side]], result.p_value)
        kept = sorted(names, key=least.__getitem__)[:most]
        if self.chosen and self.chosen[side] not in kept:
            kept[-1] = self.chosen[side]
        return [name for name in names if name in kept]


def _cell(grid: GridResult, pair: Pair) -> tuple[str, str, str]:
    """A cell's text, its colour, and what hovering says."""
    if pair in grid.untested:
        return "–", _NO_EVIDENCE, grid.untested[pair]
    result, p = grid.results[pair], grid.p_adjusted[pair]
    number = "<.001" if p < 0.001 else f"{p:.{3 if p < 0.1 else 2}f}".removeprefix("0")
    detail = f"{p_text(result.p_value)}; adjusted {p_text(p)}"
    if p > LEVEL:
        return number, _NO_EVIDENCE, detail
    sign = result.estimate if math.isnan(result.direction) else result.direction
    mark, colour = _KINDS[int(np.sign(np.nan_to_num(sign)))]
    strength = np.interp(-math.log10(max(p, 1e-9)), (1.3, 3), (0.35, 0.65))
    full = RGB.from_hex_string(colour)
    tint = RGB(*(round(255 - strength * (255 - part)) for part in (full.r, full.g, full.b)))
    return mark + number, tint.to_hex(), detail


class GridMap(Choosable[GridData]):
    def __init__(self) -> None:
        super().__init__("Variable", "Trait", x_range=Range1d(0, 1), y_range=Range1d(1, 0))
        self._cells = source("x", "y", "pair", "text", "colour", "detail")
        cells = self.figure.rect(
            "x", "y", 0.96, 0.94, fill_color="colour", line_color=None, source=self._cells
        )
        centred = {"text_align": "center", "text_baseline": "middle", "text_font_size": "11px"}
        self.figure.text("x", "y", "text", text_color="black", source=self._cells, **centred)
        self.add_frame()
        self.hover(cells, {"Pair": "@pair", "Result": "@detail"})
        for axis in self.figure.axis:
            axis.update(axis_line_alpha=0, major_tick_out=0)

    def draw(self, data: GridData) -> None:
        traits, variables = data.traits, data.variables
        pairs = [(trait, variable) for trait in traits for variable in variables]
        text, colour, detail = map(list, zip(*(_cell(data.grid, pair) for pair in pairs), strict=True))
        y, x = np.divmod(np.arange(len(pairs)), len(variables))
        names = [" × ".join(pair) for pair in pairs]
        self._cells.data = {"x": x, "y": y, "pair": names, "text": text, "colour": colour, "detail": detail}
        self.frame(data.chosen and (variables.index(data.chosen[1]), traits.index(data.chosen[0])))
        name_columns(self.figure.xaxis[0], [shortened(name) for name in variables])
        name_ticks(self.figure.yaxis[0], map(shortened, traits))
        set_range(self.figure.x_range, -0.52, len(variables) - 0.48)
        set_range(self.figure.y_range, len(traits) - 0.45, -0.55)

    def at(self, data: GridData, x: float, y: float) -> Pair | None:
        row, column = round(y), round(x)
        inside = 0 <= row < len(data.traits) and 0 <= column < len(data.variables)
        return (data.traits[row], data.variables[column]) if inside else None

    def tabulate(self, data: GridData) -> pd.DataFrame:
        return data.grid.to_frame()
