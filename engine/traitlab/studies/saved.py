"""The files of a saved sweep, which are the same in a folder and in a zip file.

``replicates.csv`` only ever grows. The progress file says how much of it is whole, with a checksum, so a
half-written tail is ignored and an edited table is noticed.
"""

import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Self

import tomli_w

from traitlab.errors import InputError
from traitlab.studies.replicates import LONGEST_LINE, ReplicateTable, Spool
from traitlab.studies.result import SweepResult
from traitlab.studies.schedule import Schedule
from traitlab.studies.spec import MOST_DATA_SETS, SweepSpec, check_format, parse_toml, toml_text
from traitlab.studies.tally import Tally

FORMAT = 1
SPEC, PROGRESS, REPLICATES, SUMMARY = "spec.toml", "sweep-progress.toml", "replicates.csv", "summary.csv"
PARTIAL = ".partial"

Place = Path | zipfile.Path


@dataclass(frozen=True, kw_only=True)
class Progress:
    """Which release ran which spec, and how far."""

    version: str
    spec_digest: str
    data_sets: int = 0
    length: int = 0
    checksum: int = 0

    def after(self, lines: bytes, data_sets: int) -> Self:
        return replace(
            self,
            data_sets=self.data_sets + data_sets,
            length=self.length + len(lines),
            checksum=zlib.crc32(lines, self.checksum),
        )

    def to_bytes(self) -> bytes:
        return tomli_w.dumps({"format": FORMAT, **asdict(self)}).encode()

    @classmethod
    def read(cls, place: Place) -> Self:
        values = parse_toml(_text(place / PROGRESS), f"file {PROGRESS}")
        check_format(values, FORMAT, "saved sweep")
        del values["format"]
        counts = [values.get(key) for key in ("data_sets", "length", "checksum")]
        if values.keys() != cls.__annotations__.keys() or any(type(n) is not int or n < 0 for n in counts):
            raise InputError(f"The sweep's {PROGRESS} is damaged.")
        return cls(**values)

    def check(self, place: Place) -> None:
        """Refuse replicates that are not as they were written."""
        left, checksum = self.length, 0
        if left and (place / REPLICATES).is_file():
            with (place / REPLICATES).open("rb") as file:
                while block := file.read(min(left, 1 << 20)):
                    left, checksum = left - len(block), zlib.crc32(block, checksum)
        if left or checksum != self.checksum:
            raise InputError(
                f"{REPLICATES} was changed or removed after the sweep wrote it, perhaps by a spreadsheet. "
                "Restore it, or run the sweep again in a new folder."
            )


def _text(path: Place) -> str:
    return toml_text(path.open("rb"))


def spec_file(spec: SweepSpec, version: str) -> bytes:
    return (tomli_w.dumps({"version": version}) + spec.to_toml()).encode()


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that takes the place of ``path`` only once it is whole and on the disk."""
    partial = path.with_name(path.name + PARTIAL)
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_sweep(result: SweepResult, file: IO[bytes]) -> None:
    """Write a result, finished or not, to an open file as a zip of its spec, summary and replicates."""
    table = ReplicateTable(result.tally.schedule)
    progress = Progress(version=result.version, spec_digest=result.spec.digest).after(table.header, 0)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(SPEC, spec_file(result.spec, result.version))
        archive.writestr(SUMMARY, result.summary_csv())
        with archive.open(REPLICATES, "w", force_zip64=result.done > 100_000) as member:
            member.write(table.header)
            for start, records in result.records():
                lines = table.lines(start, records)
                member.write(lines)
                progress = progress.after(lines, len(records))
        archive.writestr(PROGRESS, progress.to_bytes())


def save_sweep(result: SweepResult, path: str | os.PathLike[str]) -> None:
    """Save a result, finished or not, as one zip file for `load_sweep`, R or a spreadsheet."""
    try:
        with replacing(Path(path)) as file:
            write_sweep(result, file)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error


def load_sweep(source: str | os.PathLike[str] | bytes, *, most_rows: int = MOST_DATA_SETS) -> SweepResult:
    """Load a sweep's folder, or a zip file by its path or contents. The summary is made afresh.

    One with more than ``most_rows`` rows of replicates is refused before they are unpacked.
    """
    try:
        if not isinstance(source, bytes) and Path(source).is_dir():
            return _load(Path(source), most_rows)
        with zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source) as archive:
            return _load(_inside(archive), most_rows)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"That cannot be read as a saved sweep: {error}.") from error


def _inside(archive: zipfile.ZipFile) -> zipfile.Path:
    """The sweep's folder in a zip file, which may be that of a folder zipped by hand."""
    members = archive.infolist()
    # The other kinds of compression unpack without bound, however little is asked for.
    if len(members) > 100 or any(m.compress_type > zipfile.ZIP_DEFLATED for m in members):
        raise ValueError("it is not a plain zip file of one sweep")
    paths = (PurePosixPath(member.filename) for member in members)
    return zipfile.Path(archive).joinpath(*next((p.parent.parts for p in paths if p.name == PROGRESS), ()))


def _load(place: Place, most_rows: int) -> SweepResult:
    for name in (PROGRESS, SPEC):
        if not (place / name).is_file():
            raise ValueError(f"it has no {name}")
    progress, spec = Progress.read(place), SweepSpec.from_toml(_text(place / SPEC))
    if progress.spec_digest != spec.digest or progress.data_sets > spec.total:
        raise ValueError(f"its {SPEC} was changed after the sweep ran")
    rows = progress.data_sets * len(spec.methods)
    if rows > most_rows:
        raise InputError(f"That sweep has {rows:,} rows of replicates, and the limit here is {most_rows:,}.")
    if progress.length > (rows + 1) * LONGEST_LINE:
        raise ValueError(f"its {REPLICATES} is too long for its replicates")
    progress.check(place)
    schedule = Schedule(spec)
    tally, store = Tally(schedule), Spool(schedule)
    if progress.data_sets:
        with (place / REPLICATES).open("rb") as file:
            for records in ReplicateTable(schedule).parse(file, progress.data_sets):
                tally.add(records)
                store.append(records)
    return SweepResult(tally=tally, store=store, version=str(progress.version))
