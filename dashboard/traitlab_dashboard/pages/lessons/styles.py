"""Type that can be read from the back of a room, and a screen whose parts stay where they are."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import panel as pn
import panel_material_ui as pmui
from bokeh.models import Legend, Text

from traitlab_dashboard.components.sentence import Sentence
from traitlab_dashboard.controls import literal
from traitlab_dashboard.plots.base import Plot

CSS = Path(__file__).with_name("lessons.css").read_text(encoding="utf-8")
LARGER_CONTROL = """
:host(*)::after { font-size: 13.5px; }
:host .MuiFormLabel-root:not(.MuiInputLabel-root) { font-size: 16px; white-space: nowrap; }
"""
BUTTON = {
    "textTransform": "none",
    "fontSize": "calc(0.92 * var(--type, 18px))",
    "lineHeight": 1.25,
    "minHeight": 36,
    "&.Mui-focusVisible": {"outline": "3px solid var(--mui-palette-text-primary)", "outlineOffset": "1px"},
}


def styled(*classes: str, **options: Any) -> dict[str, Any]:
    return {
        "css_classes": list(classes),
        "stylesheets": [CSS],
        "margin": 0,
        "sizing_mode": "stretch_width",
    } | options


def words(*classes: str, text: str = "", **options: Any) -> Sentence:
    return Sentence(text, **styled("large", *classes, **options))


def button(label: str, action: Callable[[], Any], **options: Any) -> pmui.Button:
    made = pmui.Button(
        label=literal(label),
        on_click=lambda _: action(),
        **{"variant": "outlined", "sx": BUTTON, "margin": 0} | options,
    )
    made._debounce = 0
    return made


def set_class(part: pn.viewable.Viewable, name: str, wanted: bool) -> None:
    if wanted != (name in part.css_classes):
        part.css_classes = (
            [*part.css_classes, name] if wanted else [old for old in part.css_classes if old != name]
        )


def larger(make_plot: Callable[[], Plot]) -> Plot:
    """The plot with larger lettering."""
    plot = make_plot()
    for axis in plot.figure.axis:
        axis.update(axis_label_text_font_size="16px", major_label_text_font_size="14px")
    for legend in plot.figure.select(Legend):
        legend.update(label_text_font_size="14px", label_height=18, glyph_height=22)
    for text in plot.figure.select(Text):
        text.text_font_size = "16px"
    return plot
