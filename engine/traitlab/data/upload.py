"""A user's file, held in memory."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from traitlab.data import limits
from traitlab.data.cells import Cells
from traitlab.data.delimited import read_delimited
from traitlab.data.newick import TreeFile
from traitlab.data.workbook import SIGNATURES, read_workbook
from traitlab.errors import InputError, check_choice


@dataclass(frozen=True, eq=False)
class Upload:
    """A file's name, used only in messages, and its bytes. It is parsed once, however often it is read."""

    name: str
    data: bytes = field(repr=False)
    _delimited: dict[str | None, Cells] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if len(self.data) > limits.FILE_BYTES:
            raise InputError(
                f"{self.name} is larger than the limit of {limits.FILE_BYTES // limits.MEGABYTE} MB a file."
            )
        if not self.data:
            raise InputError(f"{self.name} is empty.")

    @property
    def is_workbook(self) -> bool:
        return self.data.startswith(SIGNATURES)

    @cached_property
    def trees(self) -> TreeFile:
        return TreeFile(self._text(), self.name)

    @property
    def sheet_names(self) -> list[str]:
        return list(self._sheets) if self.is_workbook else []

    def cells(self, sheet: str | None = None, delimiter: str | None = None) -> list[Cells]:
        """The named sheet, or else every visible one, or the one table of a text file."""
        if not self.is_workbook:
            if delimiter not in self._delimited:
                self._delimited[delimiter] = read_delimited(self._text(), self.name, delimiter)
            found = [self._delimited[delimiter]]
        elif sheet is not None:
            found = [self._sheets[check_choice(sheet, self.sheet_names, f"sheet in {self.name} named")][0]]
        else:
            found = [cells for cells, visible in self._sheets.values() if visible]
        found = [cells for cells in found if cells.codes.any()]
        if not found:
            raise InputError(f"{self.name} is empty.")
        return found

    def previews(self) -> dict[str, pd.DataFrame]:
        """The top left corner of each table, by its place. This refuses a file that is no table at all."""
        return {cells.place: cells.preview() for cells in self.cells()}

    @cached_property
    def _sheets(self) -> dict[str, tuple[Cells, bool]]:
        return read_workbook(self.data, self.name)

    def _text(self) -> str:
        from charset_normalizer import from_bytes

        # Tables are so unlike prose that scoring their noise rejects good text, or takes UTF-8 for cp1252.
        # With a sample this small, the first encoding that decodes every byte wins.
        encodings = ["utf_8", "utf_16", "cp1252"]
        text = from_bytes(self.data, cp_isolation=encodings, steps=1, chunk_size=1, threshold=10).best()
        if text is None:
            raise InputError(f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
        return str(text)


Source = Upload | str | os.PathLike[str]


def opened(*sources: Source | None) -> list[Upload | None]:
    """Uploads for these sources. A path that is given twice is read once."""
    uploads: dict[Source | None, Upload | None] = {None: None}
    for source in sources:
        if not isinstance(source, Upload | str | os.PathLike | None):
            raise InputError(f"Give a file's path or an Upload, not a {type(source).__name__}.")
        if source is not None and source not in uploads:
            uploads[source] = source if isinstance(source, Upload) else _from_path(Path(source))
    return [uploads[source] for source in sources]


def _from_path(path: Path) -> Upload:
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    return Upload(path.name, data)
