"""The lessons on offer: those bundled, and those in the teacher's own folder."""

import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from traitlab.assets import asset_path
from traitlab.errors import InputError
from traitlab_dashboard.pages.lessons.lesson import Lesson, parse_lesson

FOLDER_VARIABLE = "TRAITLAB_LESSONS"
MOST_BYTES = 200_000
_ENDINGS = (".toml", ".toml.txt")  # Notepad adds the .txt unasked.

_parsed = lru_cache(maxsize=128)(parse_lesson)


class Shelf(NamedTuple):
    lessons: Mapping[str, Lesson]
    """By file name without its ending, the bundled ones first."""
    faults: tuple[str, ...]
    """One message for each file that cannot be used. Students see these too, so they hold no paths."""


def read_shelf() -> Shelf:
    """Read the folders afresh. A teacher's file takes the place of a bundled one of the same name."""
    folders = [asset_path("lessons")]
    if own := os.environ.get(FOLDER_VARIABLE):
        folders.append(Path(own).expanduser())
    lessons, faults = {}, []
    for folder in folders:
        try:
            paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        except OSError as error:
            faults.append(f"The lesson folder {folder.name!r} cannot be read: {error.strerror}.")
            continue
        for path in paths:
            if path.name.lower().endswith(_ENDINGS):
                try:
                    lessons[path.name[: path.name.lower().rindex(".toml")]] = _read(path)
                except InputError as error:
                    faults.append(f"{path.name} was left out. {error}")
    return Shelf(lessons, tuple(faults))


def _read(path: Path) -> Lesson:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"A lesson may be up to {MOST_BYTES // 1000} kB.")
        return _parsed(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("It is not in UTF-8, as TOML must be. Save it again with that encoding.") from None
    except OSError as error:
        raise InputError(f"It cannot be read: {error.strerror}.") from None
