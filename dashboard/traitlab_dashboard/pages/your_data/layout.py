"""Layouts as tall as their contents, in a part of the page that scrolls."""

from typing import Any

import panel as pn

_NATURAL_HEIGHT = {"flex": "none", "height": "auto", "min-height": "0", "max-height": "none"}


def _column(parts: tuple[Any, ...], styles: dict[str, str], **options: Any) -> pn.Column:
    # Without a height of its own, Panel would stretch a column of plots over the window. Its scroll
    # button, although unseen, would take a cell of a grid.
    hidden = [".scroll-button { display: none; }"]
    return pn.Column(
        *parts, styles=styles, stylesheets=hidden, height=1, sizing_mode="stretch_width", **options
    )


def stack(*parts: Any) -> pn.Column:
    return _column(parts, _NATURAL_HEIGHT)


def grid(narrowest: str, row_height: str, *parts: Any) -> pn.Column:
    columns = f"repeat(auto-fill, minmax(min(100%, {narrowest}), 1fr))"
    styles = {"display": "grid", "grid-template-columns": columns, "grid-auto-rows": row_height, "gap": "8px"}
    return _column(parts, _NATURAL_HEIGHT | styles, margin=(4, 12))


def scroller() -> pn.Column:
    """Takes the height that is left."""
    return _column((), {"flex": "1 1 0", "min-height": "0", "overflow-y": "auto"})
