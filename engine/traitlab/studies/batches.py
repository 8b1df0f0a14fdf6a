"""How a sweep is cut into batches, and how they run on the shared threads."""

import time
from collections.abc import Callable, Generator, Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np

from traitlab.parallel import checkpoint, parallel_map
from traitlab.studies.schedule import Schedule
from traitlab.studies.study import Replicate

_LARGEST_BATCH = 5_000


class Batch(NamedTuple):
    """Consecutive positions of the schedule, with the trained methods that they need, by cell."""

    positions: range
    trained: dict[int, Any]


class Finished(NamedTuple):
    """A batch's records, and the processor time that they took."""

    records: np.ndarray
    seconds: float


def run_batch(schedule: Schedule, batch: Batch) -> Finished:
    spec, started = schedule.spec, time.thread_time()
    cells, numbers = schedule.locate(batch.positions)

    def replicates() -> Iterator[Replicate]:
        for cell, number in zip(cells.tolist(), numbers.tolist(), strict=True):
            checkpoint()
            yield Replicate(spec.cells[cell], number, batch.trained.get(cell))

    return Finished(spec.study.run(spec, replicates()), time.thread_time() - started)


class Pace:
    """Cuts batches that take about ``seconds`` each, by how long the latest ones took."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._size = 1
        self._recent_count = self._recent_seconds = 0.0

    def learn(self, finished: Finished) -> None:
        self._recent_count = self._recent_count / 2 + len(finished.records)
        # The cap keeps a first batch, which waits for compilation, from slowing many after it.
        self._recent_seconds = self._recent_seconds / 2 + min(finished.seconds, 8 * self._seconds)
        fitting = self._seconds * self._recent_count / max(self._recent_seconds, 1e-6)
        self._size = max(1, int(min(fitting, 8 * len(finished.records), _LARGEST_BATCH)))

    def batches(self, schedule: Schedule, start: int, train: Callable[[Hashable], Any]) -> Iterator[Batch]:
        """The batches from position ``start`` on. Each training is done when it is first needed."""
        for stage in schedule.stages:
            held: dict[Hashable, Any] = {}
            while start < stage.stop:
                positions = range(start, min(start + self._size, stage.stop))
                cells = schedule.locate(positions)[0].tolist() if schedule.needs_training else []
                for cell in cells:
                    if schedule.trainings[cell] not in held:
                        held[schedule.trainings[cell]] = train(schedule.trainings[cell])
                yield Batch(positions, {cell: held[schedule.trainings[cell]] for cell in cells})
                start = positions.stop


def run_on_threads(schedule: Schedule, start: int) -> Generator[np.ndarray, None, None]:
    """The records from position ``start`` on, in order."""
    spec = schedule.spec
    pace = Pace(spec.study.batch_seconds(spec))
    batches = pace.batches(schedule, start, lambda training: spec.study.train(spec, training))
    for finished in parallel_map(lambda batch: run_batch(schedule, batch), batches):
        pace.learn(finished)
        yield finished.records
