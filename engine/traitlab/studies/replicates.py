"""A sweep's replicates: kept out of memory while it runs, and written and read as a tidy table."""

import csv
import io
import itertools
import tempfile
import threading
import weakref
from collections.abc import Iterator
from typing import IO, Any, Protocol

import numpy as np
import pandas as pd

from traitlab.errors import InputError
from traitlab.parallel import checkpoint, chunks
from traitlab.studies.schedule import Schedule
from traitlab.studies.tally import grid_columns

_ROWS_AT_A_TIME = 5_000
_BYTES_IN_MEMORY = 2_000_000
LONGEST_LINE = 1_000


class Store(Protocol):
    """Where records go, in the schedule's order."""

    def append(self, records: np.ndarray) -> None: ...

    def read(self, count: int) -> Iterator[np.ndarray]:
        """The first ``count`` records, a few at a time."""


def _pieces(schedule: Schedule, count: int) -> list[range]:
    return chunks(count, _ROWS_AT_A_TIME // len(schedule.spec.methods))


class Spool:
    """Holds records in memory while they are few, and then in a nameless temporary file."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            self._file.seek(0)
            return Spool, (self._schedule,), np.frombuffer(self._file.read())

    def __setstate__(self, records: np.ndarray) -> None:
        self.append(records)

    def append(self, records: np.ndarray) -> None:
        try:
            with self._lock:
                self._file.seek(0, io.SEEK_END)
                self._file.write(records.tobytes())
                self._file.flush()
        except OSError as error:
            raise InputError(
                f"The replicates cannot be kept in the temporary folder: {error.strerror}. "
                "Give the sweep a folder of its own, on a disk with room."
            ) from error

    def read(self, count: int) -> Iterator[np.ndarray]:
        methods, columns = len(self._schedule.spec.methods), len(self._schedule.spec.study.columns)
        record_bytes = 8 * methods * columns
        for piece in _pieces(self._schedule, count):
            with self._lock:
                self._file.seek(piece.start * record_bytes)
                data = self._file.read(len(piece) * record_bytes)
            yield np.frombuffer(data).reshape(-1, methods, columns)


class ReplicateTable:
    """Turns records into rows, one a replicate and method, and back without losing a bit."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule, self._spec = schedule, schedule.spec
        self._recorded = self._spec.study.columns
        self._grid = grid_columns(self._spec)
        self.names = [*self._grid, "replicate", "seed", "method", *self._recorded]
        self.header = (",".join(self.names) + "\n").encode()

    def _labels(self, start: int, count: int) -> list[np.ndarray]:
        cells, numbers = self._schedule.locate(range(start, start + count))
        by_replicate = [
            *(values[cells] for values in self._grid.values()),
            numbers,
            self._spec.replicate_seed(numbers),
        ]
        methods = self._spec.methods
        return [*(np.repeat(column, len(methods)) for column in by_replicate), np.tile(methods, count)]

    def frame(self, start: int, records: np.ndarray) -> pd.DataFrame:
        columns: list = self._labels(start, len(records))
        for words, values in zip(self._recorded.values(), self._by_column(records), strict=True):
            columns.append(values if words is None else pd.Categorical.from_codes(_codes(values), words))
        return pd.DataFrame(dict(zip(self.names, columns, strict=True)))

    def _by_column(self, records: np.ndarray) -> np.ndarray:
        return records.reshape(-1, len(self._recorded)).T

    def lines(self, start: int, records: np.ndarray) -> bytes:
        """The rows as CSV. pandas takes several times as long, during which the other threads would wait."""
        columns = self._labels(start, len(records))
        for words, values in zip(self._recorded.values(), self._by_column(records), strict=True):
            missing = np.isnan(values)
            cells = values.astype(object) if words is None else np.array(words, dtype=object)[_codes(values)]
            cells[missing] = "NA"
            columns.append(cells)
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(zip(*(c.tolist() for c in columns), strict=True))
        return text.getvalue().encode()

    def parse(self, file: IO[bytes], count: int) -> Iterator[np.ndarray]:
        """The first ``count`` records of a CSV file. Raises ValueError unless they follow the schedule."""
        lines = iter(lambda: file.readline(LONGEST_LINE), b"")
        if next(lines, b"") != self.header:
            raise ValueError("its columns are not those of the spec")
        methods = len(self._spec.methods)
        as_text = dict.fromkeys(self._recorded, object)  # Before 3.1, pandas rounds the last bit of numbers.
        for piece in _pieces(self._schedule, count):
            checkpoint()
            text = self.header + b"".join(itertools.islice(lines, len(piece) * methods))
            rows = pd.read_csv(io.BytesIO(text), dtype=as_text)
            *_, seeds, names = self._labels(piece.start, len(piece))
            if not (np.array_equal(rows["seed"], seeds) and np.array_equal(rows["method"], names)):
                raise ValueError("its rows are not those of the spec")
            for name, words in self._recorded.items():
                if words is not None:
                    rows[name] = rows[name].map({word: code for code, word in enumerate(words)})
            records = np.ascontiguousarray(rows[list(self._recorded)].to_numpy(dtype=float))
            yield records.reshape(len(piece), methods, -1)


def _codes(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num(values, nan=-1).astype(int)
