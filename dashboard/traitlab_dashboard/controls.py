"""Widgets, derived from a page's settings."""

import json
import math
from collections.abc import Sequence
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param

from traitlab_dashboard.settings import Settings, Stops

_HELP_STYLE = """
:host::after {{
  content: {text}; display: block; margin-top: {gap}px;
  font: 11.5px/1.25 Roboto, sans-serif; color: var(--mui-palette-text-secondary);
}}
.MuiFormLabel-root:not(.MuiInputLabel-root) {{ font-size: 13.5px; color: var(--mui-palette-text-primary); }}
.MuiSlider-root {{ padding: 8px 0; }}
"""
COMPACT_TABS = {
    "minHeight": 32,
    "& .MuiTab-root": {"minHeight": 32, "padding": "4px 12px", "textTransform": "none"},
}


def literal(text: str) -> str:
    """Text in which a Material widget finds no icon: an invisible joiner splits ``:material/name:``."""
    return text.replace(":material/", ":\u2060material/")


def with_help(text: str, *, gap: int = 3) -> dict[str, Any]:
    """Options that give any widget the sidebar's width and a line of help beneath it."""
    style = _HELP_STYLE.format(text=json.dumps(text, ensure_ascii=False), gap=gap)
    return {"stylesheets": [style], "sizing_mode": "stretch_width", "margin": (7, 12)}


def _stop_options(setting: Stops, value: float) -> dict[str, float]:
    return {f"{stop:g}" if math.isfinite(stop) else "∞": stop for stop in sorted({*setting.stops, value})}


def _range_for(setting: param.Parameter, value: Any) -> dict[str, Any]:
    """What a widget must offer in order to show ``value``, which a link may put beyond the usual span."""
    if isinstance(setting, Stops):
        return {"options": _stop_options(setting, value)}
    if isinstance(setting, param.Selector):
        return {"options": {literal(label): option for label, option in setting.get_range().items()}}
    if isinstance(setting, param.Number):
        low, high = setting.softbounds or setting.bounds
        return {"start": min(low, value), "end": max(high, value)}
    return {}


def _kind_of(setting: param.Parameter) -> tuple[type, dict[str, Any]]:
    if isinstance(setting, Stops):
        return pmui.DiscreteSlider, {"size": "small"}
    if isinstance(setting, param.ListSelector):
        return pmui.MultiChoice, {}
    if isinstance(setting, param.Selector):
        return pmui.Select, {"size": "small"}
    if isinstance(setting, param.Boolean):
        return pmui.Checkbox, {"size": "small"}
    if not isinstance(setting, param.Number):
        return pmui.TextInput, {"size": "small"}
    whole = isinstance(setting, param.Integer)
    if setting.softbounds is None:
        return pmui.IntInput if whole else pmui.FloatInput, {"size": "small"}
    return pmui.IntSlider if whole else pmui.FloatSlider, {"size": "small", "step": setting.step}


def control(settings: Settings, name: str) -> pn.widgets.WidgetBase:
    """The widget for one setting, kept in step with it both ways."""
    setting, value = settings.param[name], getattr(settings, name)
    kind, options = _kind_of(setting)
    gap = -5 if "Slider" in kind.__name__ else 3
    widget = kind(
        label=setting.label,
        value=value,
        **options,
        **_range_for(setting, value),
        **with_help(setting.doc or "", gap=gap),
    )
    widget._debounce = 0  # Panel would sit on each change for 50 ms, half of a repaint's budget.

    def to_settings(event: param.parameterized.Event) -> None:
        if event.new is not None and event.new != getattr(settings, name):
            settings.apply({name: round(event.new, 10) if isinstance(event.new, float) else event.new})

    def to_widget(*_: object) -> None:
        value = getattr(settings, name)
        offered = _range_for(setting, value)
        if widget.value != value or (
            isinstance(setting, param.Selector) and widget.options != offered["options"]
        ):
            widget.param.update(**offered, value=value)

    widget.param.watch(to_settings, "value")
    settings.param.watch(to_widget, name)
    if isinstance(setting, param.Selector):
        settings.param.watch(to_widget, name, what="objects")
    return widget


class Controls(pn.viewable.Viewer):
    """The controls of the settings that apply just now. Each is built when it is first seen."""

    def __init__(self, settings: Settings, names: Sequence[str], *, folded_as: str = "") -> None:
        super().__init__()
        self._settings, self._names = settings, names
        self._widgets: dict[str, pn.widgets.WidgetBase] = {}
        self._column = pn.Column(sizing_mode="stretch_width")
        self._fold = None
        if folded_as:
            self._fold = pmui.Accordion(
                (folded_as, self._column),
                disable_gutters=True,
                elevation=0,
                sizing_mode="stretch_width",
                margin=0,
                sx={
                    "& .MuiAccordionSummary-root": {"minHeight": 40, "padding": "0 12px"},
                    "& .MuiAccordionSummary-root .MuiTypography-root": {"fontSize": 14},
                    "& .MuiAccordionDetails-root": {"padding": 0},
                },
            )
            self._fold.param.watch(self._arrange, "active")
        settings.param.watch(self._arrange, settings.names())
        self._arrange()

    def _arrange(self, *_: object) -> None:
        names = [name for name in self._names if self._settings.applies(name)]
        if self._fold is not None:
            self._fold.visible = bool(names)
            if not self._fold.active:
                return
        for name in names:
            if name not in self._widgets:
                self._widgets[name] = control(self._settings, name)
        wanted = [self._widgets[name] for name in names]
        if wanted != self._column.objects:
            self._column.objects = wanted

    def __panel__(self) -> pn.viewable.Viewable:
        return self._column if self._fold is None else self._fold


def grouped_controls(settings: Settings) -> list[Controls]:
    return [Controls(settings, names, folded_as=title) for title, names in settings.groups.items()]


def tab_menu(settings: Settings) -> pmui.TabMenu:
    """Tabs that are kept in step with the setting both ways."""
    labels, names = zip(*settings.param.tab.get_range().items(), strict=True)
    items = [{"label": label} for label in labels]
    menu = pmui.TabMenu(items=items, active=names.index(settings.tab), margin=(0, 12), sx=COMPACT_TABS)
    menu.param.watch(lambda event: settings.apply({"tab": names[event.new]}), "active")
    settings.param.watch(lambda event: menu.param.update(active=names.index(event.new)), "tab")
    return menu
