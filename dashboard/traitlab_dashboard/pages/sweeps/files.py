"""Saving a sweep's spec and results, and loading them again."""

import asyncio
import io
from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui

from traitlab.errors import InputError
from traitlab.studies.result import SweepResult
from traitlab.studies.saved import load_sweep, write_sweep
from traitlab.studies.spec import SweepSpec, toml_text
from traitlab_dashboard.controls import with_help
from traitlab_dashboard.pages.sweeps.limits import MOST_CELLS, MOST_FILE_BYTES, MOST_ROWS


def read_file(name: str, contents: bytes) -> SweepSpec | SweepResult:
    if len(contents) > MOST_FILE_BYTES:
        raise InputError(f"That file is larger than the limit of {MOST_FILE_BYTES // 10**6} MB.")
    if not name.lower().endswith(".zip"):
        return SweepSpec.from_toml(toml_text(io.BytesIO(contents)))
    result = load_sweep(contents, most_rows=MOST_ROWS)
    if not result.done:
        raise InputError("That sweep was stopped before it had any results.")
    if len(result.spec.cells) > MOST_CELLS:
        raise InputError(
            f"That sweep has {len(result.spec.cells):,} points, and this page shows {MOST_CELLS}."
        )
    return result


class Files:
    """The two download buttons, and the one that loads a file. ``loaded`` gets its name and contents."""

    def __init__(self, loaded: Callable[[str, bytes], None]) -> None:
        self._spec: SweepSpec | None = None
        self._result: SweepResult | None = None
        self._loaded = loaded
        button = {"variant": "outlined", "size": "small", "disabled": True}
        self._spec_button = pmui.FileDownload(
            label="Download the spec",
            filename="sweep.toml",
            callback=lambda: io.StringIO(self._spec.to_toml() if self._spec else ""),
            **button,
            **with_help("The settings, for this page or the command traitlab sweep."),
        )
        self._results_button = pmui.FileDownload(
            label="Download the results",
            filename="sweep.zip",
            callback=self._zipped,
            **button,
            **with_help("The spec, the summary and every replicate, as far as they are done."),
        )
        self._upload = pmui.FileInput(
            label="Load a spec or results",
            uploaded_label="Load another file",  # By default it shows the name, icon tokens and all.
            accept=".toml,.zip",
            max_file_size=MOST_FILE_BYTES,
            variant="outlined",
            size="small",
            **with_help(f"A .toml or .zip file of up to {MOST_FILE_BYTES // 10**6} MB."),
        )
        self._upload.param.watch(self._uploaded, "value")
        self.column = pn.Column(
            self._spec_button, self._results_button, self._upload, sizing_mode="stretch_width"
        )

    def offer(self, spec: SweepSpec | None, result: SweepResult | None) -> None:
        self._spec, self._result = spec, result
        self._spec_button.disabled, self._results_button.disabled = spec is None, result is None

    async def _zipped(self) -> io.BytesIO:
        file = io.BytesIO()
        if self._result is not None:
            await asyncio.to_thread(write_sweep, self._result, file)
        file.seek(0)
        return file

    def _uploaded(self, event: Any) -> None:
        if event.new is not None:
            self._loaded(self._upload.filename, event.new)
            self._upload.clear()
