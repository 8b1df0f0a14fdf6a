"""Lines, shaded areas and points on two numeric axes, with a legend above."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from bokeh.models import LegendItem, MultiLine, Patches, Range1d, Scatter
from numpy.typing import ArrayLike

from traitlab_dashboard.plots.base import Plot, name_columns, number_ticks, padded, set_range, source
from traitlab_dashboard.plots.colours import Look

_KEY_ROWS = 16
_DASHES = {"dashed": "7 4", "dotted": "2 3"}
"""In pixels. Bokeh's own are so fine that they pass for each other, or for a solid line."""


@dataclass(frozen=True)
class Series:
    """One named thing on a chart. Names that start with an underscore stay out of the legend."""

    name: str
    x: ArrayLike
    y: ArrayLike
    look: Look
    size: ArrayLike = 6
    """Of points, in pixels."""
    labels: Sequence[str] | None = None
    """Of points, shown on hovering."""
    base: ArrayLike = 0.0
    """Of an area: its lower edge."""


@dataclass(frozen=True, kw_only=True)
class ChartData:
    x_label: str
    y_label: str
    lines: Sequence[Series] = ()
    areas: Sequence[Series] = ()
    points: Sequence[Series] = ()
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    x_names: Sequence[str] = field(default=())
    """Names to write at 0, 1, 2 … where the x axis is a factor."""


def upright(name: str, x: float, top: float, look: Look, bottom: float = 0.0) -> Series:
    """A vertical line, to mark one value."""
    return Series(name, [x, x], [bottom, top], look)


def steps(name: str, edges: ArrayLike, heights: ArrayLike, look: Look) -> Series:
    """A histogram's outline."""
    return Series(name, np.repeat(edges, 2)[1:-1], np.repeat(heights, 2), look)


def _floats(values: ArrayLike) -> np.ndarray:
    return np.asarray(values, dtype=float)


class Chart(Plot[ChartData]):
    """Draws any number of series with the same renderers, so that changing them adds nothing to the page."""

    def __init__(self, *, legend_columns: int = 3, **options: Any) -> None:
        super().__init__(x_range=Range1d(0, 1), y_range=Range1d(0, 1), **options)
        self._areas = source("xs", "ys", "colour")
        self._points = source("x", "y", "size", "colour", "marker", "label")
        self._lines = source("xs", "ys", "colour", "dash")
        self._key = source(*self._points.data)
        dots = Scatter(
            x="x", y="y", size="size", marker="marker", fill_color="colour", fill_alpha=0.7, line_color=None
        )
        self._renderers = {
            "areas": self.add(
                self._areas, Patches(xs="xs", ys="ys", fill_color="colour", fill_alpha=0.45, line_color=None)
            ),
            "points": self.add(self._key, dots),
        }
        self.hover(self.add(self._points, dots), {"": "@label", "x, y": "@x{0.[000]}, @y{0.[000]}"})
        self._renderers["lines"] = self.add(
            self._lines, MultiLine(xs="xs", ys="ys", line_color="colour", line_dash="dash", line_width=2)
        )
        self._legend = self.legend({})
        self._legend.ncols = legend_columns
        self._entries: list[tuple[str, str, int, Look]] = []

    def draw(self, data: ChartData) -> None:
        self._fill(self._lines, data.lines, _line_columns)
        self._fill(self._areas, data.areas, _area_columns)
        self._fill(self._points, data.points, _point_columns)
        everything = [*data.lines, *data.areas, *data.points]
        xs = np.concatenate([[], *(_floats(series.x) for series in everything)])
        ys = np.concatenate(
            [[], *(_floats(series.y) for series in everything), *(np.ravel(area.base) for area in data.areas)]
        )
        levels = (-0.6, len(data.x_names) - 0.4) if len(data.x_names) else None
        set_range(self.figure.x_range, *(data.x_range or levels or padded(xs)))
        set_range(self.figure.y_range, *(data.y_range or padded(ys)))
        if len(data.x_names):
            name_columns(self.figure.xaxis[0], data.x_names)
        else:
            number_ticks(self.figure.xaxis[0])
        self._list_in_legend(data)
        self.label_axes(data.x_label, data.y_label)

    @staticmethod
    def _fill(target: Any, series: Sequence[Series], columns: Any) -> None:
        if series:
            target.data = columns(series)
        elif len(target.data["colour"]):
            target.data = {name: [] for name in target.data}

    def _list_in_legend(self, data: ChartData) -> None:
        """Points are listed from unseen ones: Bokeh may paint a legend before the data that it indexes."""
        entries = [
            (series.name, kind, row, series.look)
            for kind in self._renderers
            for row, series in enumerate(getattr(data, kind))
            if not series.name.startswith("_") and (kind != "points" or np.size(series.x))
        ]
        if entries != self._entries:
            self._entries = entries
            looks = [series.look for series in data.points]
            looks += looks[:1] * (_KEY_ROWS - len(looks))
            self._fill(self._key, [Series("", [np.nan], [np.nan], look) for look in looks], _point_columns)
            self._legend.items = [
                LegendItem(label={"value": name}, renderers=[self._renderers[kind]], index=row)
                for name, kind, row, _ in entries
            ]

    def tabulate(self, data: ChartData) -> pd.DataFrame:
        parts = [
            pd.DataFrame(
                {
                    "series": series.name.lstrip("_"),
                    "label": series.labels,
                    "x": _levels_at(series.x, data.x_names) if len(data.x_names) else _floats(series.x),
                    "y": _floats(series.y),
                    "lower limit": _floats(series.base) if np.ndim(series.base) else np.nan,
                }
            )
            for series in (*data.points, *data.lines, *data.areas)
        ]
        table = pd.concat(parts or [pd.DataFrame()], ignore_index=True).dropna(axis=1, how="all")
        return table.rename(columns={"x": data.x_label, "y": data.y_label})


def _levels_at(places: ArrayLike, names: Sequence[str]) -> list[str]:
    nearest = np.rint(_floats(places)).astype(int).clip(0, len(names) - 1)
    return [names[level].replace("\n", " ") for level in nearest]


def _line_columns(lines: Sequence[Series]) -> dict[str, Any]:
    return {
        "xs": [_floats(line.x) for line in lines],
        "ys": [_floats(line.y) for line in lines],
        "colour": [line.look.colour for line in lines],
        "dash": [_DASHES.get(line.look.dash, line.look.dash) for line in lines],
    }


def _area_columns(areas: Sequence[Series]) -> dict[str, Any]:
    return {
        "xs": [np.append(_floats(area.x), _floats(area.x)[::-1]) for area in areas],
        "ys": [
            np.append(_floats(area.y), np.broadcast_to(area.base, np.shape(area.y))[::-1]) for area in areas
        ],
        "colour": [area.look.colour for area in areas],
    }


def _point_columns(groups: Sequence[Series]) -> dict[str, Any]:
    sizes = [np.size(group.x) for group in groups]
    labels = (
        [group.name.lstrip("_")] * size if group.labels is None else group.labels
        for group, size in zip(groups, sizes, strict=True)
    )
    return {
        "x": np.concatenate([_floats(group.x) for group in groups]),
        "y": np.concatenate([_floats(group.y) for group in groups]),
        "size": np.concatenate([np.broadcast_to(_floats(group.size), np.shape(group.x)) for group in groups]),
        "colour": np.repeat([group.look.colour for group in groups], sizes).tolist(),
        "marker": np.repeat([group.look.marker for group in groups], sizes).tolist(),
        "label": [label for group in labels for label in group],
    }
