"""Tables whose every cell is plain text."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd
import param
from panel.custom import JSComponent

from traitlab.data.export import to_csv
from traitlab_dashboard.report.exhibits import as_text, preview_as_text


class Tables(JSComponent):
    """``save`` gets a file's name and text. With ``choose``, a row can be chosen by click or by keyboard."""

    tables = param.List([])
    outdated = param.Boolean(False)
    choosable = param.Boolean(False)
    current = param.Integer(-1, doc="The chosen row.")

    _esm = "tables.js"
    _stylesheets = ["plain.css", "tables.css"]  # noqa: RUF012

    def __init__(
        self, save: Callable[[str, str], None], choose: Callable[[int], None] | None = None, **params: Any
    ) -> None:
        self._save, self._choose = save, choose
        self._whole: list[tuple[str, pd.DataFrame]] = []
        layout = {"sizing_mode": "stretch_width", "margin": (4, 12)}
        super().__init__(choosable=choose is not None, **layout | params)

    def show(self, tables: Mapping[str, pd.DataFrame], whole: Sequence[pd.DataFrame] = ()) -> None:
        """``whole`` has what to save in place of each table, if that is more than is shown."""
        self._whole = list(zip(tables, whole or tables.values(), strict=False))
        self.tables = [as_text(title, table) | {"savable": True} for title, table in tables.items()]

    def show_previews(self, corners: Mapping[str, pd.DataFrame]) -> None:
        self.tables = [preview_as_text(title, corner) for title, corner in corners.items()]

    def _handle_msg(self, message: Any) -> None:
        if self._choose and "row" in message:
            self._choose(message["row"])
        elif message.get("save") in range(len(self._whole)):
            title, table = self._whole[message["save"]]
            self._save(
                "-".join(re.findall(r"\w+", re.split("[(,]", title)[0].lower())) + ".csv", to_csv(table)
            )
