"""Plain text that changes often."""

import param
from panel.custom import JSComponent


class Sentence(JSComponent):
    """Text that is never read as markup, is announced to screen readers, and costs no new page layout.

    Changing one of Panel's own text panes makes the browser measure every plot again.
    """

    text = param.String("")
    tone = param.Selector(default="plain", objects=["plain", "verdict", "note", "problem"])
    lines = param.Integer(0, doc="Lines of room to keep, so that what lies beneath does not jump.")

    _esm = "sentence.js"
    _stylesheets = ["sentence.css"]  # noqa: RUF012

    def __init__(self, text: str = "", **params: object) -> None:
        super().__init__(text=text, **{"sizing_mode": "stretch_width", "margin": (4, 12)} | params)
