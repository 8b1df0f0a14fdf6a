"""What is shown of a result, in a form that a page, a report and a notebook can all draw."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from bokeh.plotting import figure

    from traitlab_dashboard.plots.base import Plot

MOST_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Exhibit:
    """A plot and its data. Without data it has a ``message`` that says why, or else is still to come."""

    heading: str
    plot: "Callable[[], Plot]"
    data: Any = None
    caption: str = ""
    message: str = ""
    height: int = 320
    """The least height in pixels at which it can be read."""

    def figure(self, width: int) -> "figure":
        return self.plot().show(self.data).standalone(self.heading, width=width, height=self.height)


@dataclass(frozen=True, eq=False, kw_only=True)
class Detail:
    """All that is known so far about one pair of trait and variable, or one community."""

    title: str
    verdict: str
    notes: Sequence[str] = ()
    exhibits: Sequence[Exhibit] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)


def _text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:.0f}" if 1000 <= abs(cell) < 1e9 else f"{cell:.3g}"


def as_text(title: str, table: pd.DataFrame) -> dict[str, Any]:
    """A table for reading: three significant digits, blanks for gaps, and at most `MOST_ROWS` rows."""
    shown = table.head(MOST_ROWS)
    cut = f"The first {MOST_ROWS:,} of {len(table):,} rows. The CSV file has them all."
    return {
        "title": title,
        "columns": [str(name) for name in shown.columns],
        "numeric": [dtype.kind in "fiu" for dtype in shown.dtypes],
        "rows": [list(map(_text, row)) for row in shown.astype(object).where(shown.notna(), "").to_numpy()],
        "note": cut if len(table) > len(shown) else "",
    }


def preview_as_text(title: str, corner: pd.DataFrame) -> dict[str, Any]:
    """The corner of a file, with its rows and columns numbered as in a spreadsheet."""
    return as_text(title, corner.rename_axis("").reset_index())
