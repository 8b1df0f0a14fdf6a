"""The program that opens a workbook: bytes on standard input, marshalled sheets on standard output.

A few kilobytes of workbook can make calamine ask for any amount of memory, by a distant cell, a repeat count
or a shared string, and an allocation that fails there ends the process. So it runs apart, under a cap.
It imports nothing of Traitlab, in order to start quickly.
"""

import contextlib
import datetime
import io
import marshal
import sys
from collections.abc import Iterator
from typing import Any

import python_calamine

TOO_LARGE, LOCKED, DAMAGED = 3, 4, 5


def _plain(cell: Any) -> str | float:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, int):
        return float(cell)
    if isinstance(cell, datetime.date):
        return cell.isoformat().removesuffix("T00:00:00")
    return str(getattr(cell, "value", cell))


def _sheets(data: bytes, most_sheets: int, most_cells: int) -> Iterator[Any]:
    """For each sheet, its name and whether it shows, and then its rows from cell A1."""
    workbook = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    if len(workbook.sheet_names) > most_sheets:
        raise MemoryError
    errors: dict[str, Any] = {"preserve_errors": True} if hasattr(python_calamine, "CellError") else {}
    for about in workbook.sheets_metadata:
        if about.typ != python_calamine.SheetTypeEnum.WorkSheet:
            continue
        sheet = workbook.get_sheet_by_name(about.name)
        if sheet.end is None:
            continue
        height, width = sheet.end[0] + 1, sheet.end[1] + 1
        most_cells -= height * width
        if most_cells < 0:
            raise MemoryError
        yield about.name, about.visible == python_calamine.SheetVisibleEnum.Visible
        for row in sheet.iter_rows(**errors):
            if row.count("") == len(row):
                yield []
                continue
            margin: list[str | float] = [""] * (width - len(row))
            yield margin + [cell if type(cell) in (float, str) else _plain(cell) for cell in row]


def main(memory: int, most_bytes: int, most_sheets: int, most_cells: int) -> int:
    if sys.platform != "win32":
        import resource

        for limit, value in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, memory)):
            with contextlib.suppress(ValueError, OSError):  # A lower cap is already in force.
                resource.setrlimit(limit, (value, value))
    try:
        for item in _sheets(sys.stdin.buffer.read(), most_sheets, most_cells):
            packed = marshal.dumps(item)
            most_bytes -= sys.stdout.buffer.write(len(packed).to_bytes(8) + packed)
            if most_bytes < 0:
                return TOO_LARGE
    except MemoryError:
        return TOO_LARGE
    except python_calamine.PasswordError:
        return LOCKED
    except python_calamine.CalamineError as error:
        return TOO_LARGE if "limit" in str(error).lower() else DAMAGED
    return 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
