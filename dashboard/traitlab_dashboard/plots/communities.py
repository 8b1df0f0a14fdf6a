"""The model probabilities of many communities, as one stacked bar each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from bokeh.models import Range1d

from traitlab.assembly.models import MODELS
from traitlab_dashboard.plots.base import name_ticks, set_range, source
from traitlab_dashboard.plots.choosable import Choosable, shortened
from traitlab_dashboard.plots.colours import INK, PALE, look
from traitlab_dashboard.wording import percent

MOST_COMMUNITIES = 200
_MOST_NAMED = 30
_STACK = sorted(MODELS, key=lambda name: {"filtering": 0, "neutral": 1}.get(name, 2))
_HATCHES = (" ", " ", "/", "x", ".")


@dataclass(frozen=True, eq=False)
class CommunitiesData:
    """One trait's rows of an `assembly_table`, and the community to frame."""

    table: pd.DataFrame
    trait: str
    chosen: str | None = None

    @cached_property
    def analysed(self) -> pd.DataFrame:
        rows = self.table[(self.table["trait"] == self.trait) & (self.table["reason"] == "")]
        return rows.iloc[np.argsort((rows[_STACK[-1]] - rows[_STACK[0]]).to_numpy(), kind="stable")]

    @cached_property
    def shown(self) -> pd.DataFrame:
        """An even sample of too many, with the chosen one."""
        every = max(1, -(-len(self.analysed) // MOST_COMMUNITIES))
        sampled = np.arange(len(self.analysed)) % every == 0
        return self.analysed[sampled | (self.analysed["community"] == self.chosen)]


class Communities(Choosable[CommunitiesData]):
    def __init__(self) -> None:
        super().__init__(x_range=Range1d(0, 1), y_range=Range1d(-0.01, 1.06))
        self._bars = {model: source("x", "bottom", "top", "community", "detail") for model in _STACK}
        self._misfits = source("x")
        drawn = {
            model.capitalize(): self.figure.vbar(
                "x",
                0.9,
                "top",
                "bottom",
                fill_color=PALE if model == "neutral" else look(model).colour,
                hatch_pattern=hatch,
                hatch_scale=6,
                hatch_alpha=0.5,
                line_color=None,
                source=bars,
            )
            for (model, bars), hatch in zip(self._bars.items(), _HATCHES, strict=False)
        }
        misfits = self.figure.scatter(
            "x", 1.035, 7, marker="x", color=INK, line_width=2, source=self._misfits
        )
        self.add_frame()
        self.hover(drawn["Neutral"], {"Community": "@community", "Probabilities": "@detail"})
        self.figure.hover.renderers = list(drawn.values())
        self._misfit_entry = self.legend(drawn | {"No model fits": misfits}).items[-1]
        self.figure.xaxis.major_label_text_font_size = "10px"

    def draw(self, data: CommunitiesData) -> None:
        rows = data.shown
        names, shares = rows["community"].astype(str).tolist(), rows[_STACK].to_numpy(float)
        x, tops = np.arange(len(rows)), shares.cumsum(axis=1)
        detail = [", ".join(map("{} {}".format, _STACK, map(percent, row))) for row in shares]
        for k, bars in enumerate(self._bars.values()):
            heights = {"bottom": tops[:, k] - shares[:, k], "top": tops[:, k]}
            bars.data = {"x": x, "community": names, "detail": detail, **heights}
        adequate = rows["adequate"].to_numpy(bool) if "adequate" in rows else np.ones(len(rows), bool)
        self._misfits.data = {"x": x[~adequate]}
        self._misfit_entry.visible = not adequate.all()
        self.frame((names.index(data.chosen), 0.5) if data.chosen in names else None)
        named = len(names) <= _MOST_NAMED
        name_ticks(self.figure.xaxis[0], [shortened(name, 16) for name in names] if named else [""])
        self.figure.xaxis.update(major_tick_out=3 if named else 0, major_label_orientation=1.1)
        spare = max(0, 6 - len(rows)) / 2 + 0.6 + len(rows) / 100
        set_range(self.figure.x_range, -spare, len(rows) - 1 + spare)
        self.label_axes(
            "Communities, from filtering to competition", f"Probability, by {shortened(data.trait)}"
        )

    def at(self, data: CommunitiesData, x: float, y: float) -> tuple[str, str] | None:
        inside = 0 <= round(x) < len(data.shown)
        return (data.shown["community"].iloc[round(x)], data.trait) if inside else None

    def tabulate(self, data: CommunitiesData) -> pd.DataFrame:
        return data.analysed[["community", "trait", *_STACK]]
