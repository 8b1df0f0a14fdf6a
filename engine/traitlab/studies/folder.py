"""A folder in which a sweep is saved as it runs, so that it can be killed at any moment and resumed."""

import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import filelock
import numpy as np

from traitlab.errors import InputError, listing
from traitlab.studies.replicates import ReplicateTable
from traitlab.studies.saved import PARTIAL, PROGRESS, REPLICATES, SPEC, Progress, replacing, spec_file
from traitlab.studies.schedule import Schedule
from traitlab.version import __version__

_LOCK = ".sweep-lock"
AS_GOOD_AS_EMPTY = {_LOCK, PROGRESS + PARTIAL, ".DS_Store", "Thumbs.db", "desktop.ini"}


@contextmanager
def explaining_failure(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = " The work saved so far is safe: make room and run the same sweep again to resume it."
        raise InputError(
            f"The sweep cannot be saved in {folder}: {error.strerror or error}.{advice if full else ''}"
        ) from error


def write_into(folder: Path, name: str, contents: bytes) -> None:
    """Put a whole file in a sweep's folder, or leave the one that is there."""
    with explaining_failure(folder), replacing(folder / name) as file:
        file.write(contents)


class Folder:
    """The store of a running sweep's replicates. `open_folder` makes one."""

    def __init__(self, path: Path, schedule: Schedule, progress: Progress) -> None:
        self.path, self.progress = path, progress
        self._table = ReplicateTable(schedule)

    def append(self, records: np.ndarray) -> None:
        header = b"" if self.progress.length else self._table.header
        lines = header + self._table.lines(self.progress.data_sets, records)
        with explaining_failure(self.path), (self.path / REPLICATES).open("ab") as file:
            file.truncate(self.progress.length)
            file.write(lines)
            file.flush()
            os.fsync(file.fileno())
        progress = self.progress.after(lines, len(records))
        write_into(self.path, PROGRESS, progress.to_bytes())
        self.progress = progress

    def read(self, count: int) -> Iterator[np.ndarray]:
        if count:
            self.progress.check(self.path)
            with (self.path / REPLICATES).open("rb") as file:
                yield from self._table.parse(file, count)


def _saved_progress(path: Path, schedule: Schedule) -> Progress | None:
    """What this sweep has saved here, if anything. A folder that is in other use is refused."""
    names = {entry.name for entry in path.iterdir()}
    if PROGRESS not in names:
        if others := sorted(names - AS_GOOD_AS_EMPTY):
            raise InputError(f"{path} already holds {listing(others)}. Choose a new or empty folder.")
        return None
    progress = Progress.read(path)
    if progress.spec_digest != schedule.spec.digest:
        raise InputError(f"{path} holds the results of another spec. Choose a new or empty folder.")
    if progress.version != __version__ and progress.data_sets < schedule.spec.total:
        raise InputError(
            f"Traitlab {progress.version} began the sweep in {path}, and {__version__} may give other "
            "numbers. Finish it with that release, or choose a new folder."
        )
    return progress


@contextmanager
def open_folder(path: Path, schedule: Schedule) -> Iterator[Folder]:
    """Hold the folder for one run. The system frees the lock if the process is killed."""
    with ExitStack() as stack:
        with explaining_failure(path):
            path.mkdir(parents=True, exist_ok=True)
            _saved_progress(path, schedule)  # A folder that is refused should not even gain a lock file.
            try:
                stack.enter_context(filelock.FileLock(path / _LOCK, timeout=0, thread_local=False))
            except filelock.Timeout:
                raise InputError(f"Another run is writing to {path}. Wait for it, or stop it.") from None
            progress = _saved_progress(path, schedule)
        if progress is None:
            progress = Progress(version=__version__, spec_digest=schedule.spec.digest)
            write_into(path, PROGRESS, progress.to_bytes())
        if not (path / SPEC).exists():
            write_into(path, SPEC, spec_file(schedule.spec, progress.version))
        yield Folder(path, schedule, progress)
