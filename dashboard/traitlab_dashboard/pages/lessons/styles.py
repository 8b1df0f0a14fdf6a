"""Type that can be read from the back of a room, and a screen whose parts stay where they are."""

from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui
from bokeh.models import Legend, Text

from traitlab_dashboard.components.sentence import Sentence
from traitlab_dashboard.plots.base import Plot

CSS = """
:host(.screen) {
  --type: clamp(17px, min(1.32vw, 2.35vh), 26px);
  display: grid !important; grid-template: auto minmax(0, 1fr) / 25em minmax(0, 1fr); gap: 0.3em 1.1em;
  font-size: var(--type); height: calc(100vh - 96px) !important; min-height: 640px;
}
:host(.bar) { grid-column: 1 / -1; align-items: center; gap: 8px; }
:host(.story) { gap: 0.35em; }
:host(.work) { gap: 0.3em; min-width: 0; min-height: 0; }
:host(.plots) { min-height: 270px !important; --card-heading: 16px; --card-caption: 13.5px; }
:host(.controls) { gap: 1em; height: 92px !important; align-items: flex-start; }
:host(.controls) > div { flex: 1 1 0; max-width: 380px; min-width: 0; }
:host(.shelf) { --type: 18px; display: grid !important; grid-template-columns: repeat(auto-fill, minmax(340px, 1fr)); gap: 14px; }
:host(.entry) { gap: 8px; padding: 14px; border: 1px solid var(--mui-palette-divider); border-radius: 6px; height: auto !important; }
@media (max-width: 1099px) {
  :host(.screen) { grid-template: auto auto auto / minmax(0, 1fr); height: auto !important; }
  :host(.story) { min-height: 25em !important; }
  :host(.plots) { min-height: 340px !important; }
}
:host(.large) p { font-size: var(--type, 18px); }
:host(.title) p { font-size: calc(1.35 * var(--type, 18px)); font-weight: 500; line-height: 1.2; }
:host(.strong) p { font-weight: 500; }
:host(.quiet) p { color: var(--mui-palette-text-secondary); }
:host(.feedback) p:not(:empty) { padding-left: 0.6em; border-left: 4px solid var(--mui-palette-primary-main); }
:host(.waiting), .covered { visibility: hidden; }
.covered::after {
  content: "Predict first, and this plot appears."; visibility: visible; position: absolute; inset: 0;
  display: grid; place-items: center; border: 1px dashed var(--mui-palette-text-disabled); border-radius: 6px;
  font: var(--type) Roboto, sans-serif; color: var(--mui-palette-text-secondary);
}
"""
LARGER_CONTROL = """
:host(*)::after { font-size: 13.5px; }
:host .MuiFormLabel-root:not(.MuiInputLabel-root) { font-size: 16px; }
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
        label=label,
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
        legend.update(label_text_font_size="14px", label_height=18, glyph_height=18)
    for text in plot.figure.select(Text):
        text.text_font_size = "16px"
    return plot
