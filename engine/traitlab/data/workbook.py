"""Excel and OpenDocument workbooks, read by calamine in a process of its own."""

import io
import marshal
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import groupby
from typing import Any

from traitlab.data import limits
from traitlab.data.cells import Cells, collect
from traitlab.errors import InputError
from traitlab.parallel import checkpoint

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def _run(command: list[str], data: bytes) -> subprocess.CompletedProcess[bytes]:
    """As `subprocess.run` with the time limit, but cancelling the work also ends the process."""
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as process,
        ThreadPoolExecutor(1) as helper,
    ):
        output = helper.submit(process.communicate, data, limits.WORKBOOK_SECONDS)
        try:
            while wait([output], timeout=0.1).not_done:
                checkpoint()
            stdout, stderr = output.result()
        finally:
            process.kill()
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def read_workbook(data: bytes, name: str) -> dict[str, tuple[Cells, bool]]:
    """Each sheet that is not empty, and whether it is visible."""
    from traitlab.data import workbook_process

    too_large = InputError(
        f"{name} unpacks to more than Traitlab reads: {limits.SHEETS} sheets, {limits.CELLS:,} cells, "
        f"{limits.UNPACKED_BYTES // limits.MEGABYTE} MB of content or "
        f"{limits.WORKBOOK_MEMORY // limits.MEGABYTE} MB of memory. Delete any stray cells far from the "
        "tables, or save the tables as CSV."
    )
    damaged = InputError(f"{name} is damaged, or is not an Excel or OpenDocument workbook.")
    if data.startswith(b"PK"):
        try:
            if _unpacked_size(data) > limits.UNPACKED_BYTES:
                raise too_large
        except InputError:
            raise
        except Exception as error:  # zipfile passes on whatever its decompressors raise.
            raise damaged from error

    caps = (limits.WORKBOOK_MEMORY, limits.UNPACKED_BYTES // 2, limits.SHEETS, limits.CELLS)
    command = [sys.executable, "-P", workbook_process.__file__, *map(str, caps)]
    try:
        done = _run(command, data)
    except subprocess.TimeoutExpired:
        raise too_large from None
    if done.returncode == workbook_process.LOCKED:
        raise InputError(f"{name} is protected by a password. Save a copy without one.")
    if done.returncode == workbook_process.TOO_LARGE or b"memory allocation" in done.stderr:
        raise too_large
    if done.returncode and b"content.xml" in data:
        # calamine reports its own limit on repeated cells as an unknown format.
        raise InputError(f"{too_large} If it is small, it is damaged.")
    if done.returncode:
        raise damaged

    sheets = {}
    for is_title, items in groupby(_items(done.stdout), key=lambda item: isinstance(item, tuple)):
        if is_title:
            *_, (title, visible) = items
        else:
            sheets[title] = collect(items, f"{name}, sheet {title!r}", sheet=title), visible
    return sheets


def _unpacked_size(data: bytes) -> int:
    """The size that the archive declares, which is checked by unpacking unless it is already too much."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size <= limits.UNPACKED_BYTES and archive.testzip():
            raise zipfile.BadZipFile
    return size


def _items(output: bytes) -> Iterator[Any]:
    stream = io.BytesIO(output)
    while size := int.from_bytes(stream.read(8)):
        yield marshal.loads(stream.read(size))
