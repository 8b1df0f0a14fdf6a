"""Running a sweep's batches on Dask distributed.

Every task can be made again from its arguments, so Dask simply repeats what a lost worker held.
"""

import math
import time
from collections import deque
from collections.abc import Generator, Hashable
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from traitlab.errors import InputError
from traitlab.parallel import checkpoint, run_task
from traitlab.studies.batches import Batch, Finished, Pace, run_batch
from traitlab.studies.schedule import Schedule
from traitlab.studies.spec import SweepSpec
from traitlab.version import __version__

_SECONDS_A_BATCH = 1.0
_SECONDS_BETWEEN_CHECKS = 0.5


def connect(address: str) -> Any:
    """A Dask client of the scheduler at ``address``."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("Running on a cluster needs Dask: pip install 'traitlab[dask]'.") from error
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address!r}: {error}") from error


def _check_release(version: str) -> None:
    if version != __version__:
        raise InputError(f"A worker has Traitlab {__version__}, and the sweep runs on {version}.")


def _schedule(toml: str) -> Schedule:
    return Schedule(SweepSpec.from_toml(toml))


def _train(version: str, schedule: Schedule, training: Hashable) -> Any:
    _check_release(version)
    return run_task(partial(schedule.spec.study.train, schedule.spec), training)


def _run(version: str, schedule: Schedule, start: int, stop: int, trained: dict[int, Any]) -> Finished:
    _check_release(version)
    return run_task(partial(run_batch, schedule), Batch(range(start, stop), trained))


def _result(future: Any) -> Finished:
    while True:
        checkpoint()
        with suppress(TimeoutError):
            return future.result(timeout=_SECONDS_BETWEEN_CHECKS)


def run_on_cluster(schedule: Schedule, start: int, client: Any) -> Generator[np.ndarray, None, None]:
    """The records from position ``start`` on, in order. Workers may come and go meanwhile."""
    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    submit = partial(client.submit, pure=False)
    shared = submit(_schedule, schedule.spec.to_toml())
    pace = Pace(_SECONDS_A_BATCH)
    batches = pace.batches(schedule, start, lambda training: submit(_train, __version__, shared, training))
    pending: deque[Any] = deque()
    threads, counted = 1, -math.inf
    try:
        while True:
            if time.monotonic() > counted + _SECONDS_BETWEEN_CHECKS:
                threads, counted = max(1, sum(client.nthreads().values())), time.monotonic()
            while len(pending) < 3 * threads and (batch := next(batches, None)):
                positions = batch.positions
                pending.append(
                    submit(_run, __version__, shared, positions.start, positions.stop, batch.trained)
                )
            if not pending:
                return
            finished = _result(pending[0])
            pending.popleft()
            pace.learn(finished)
            yield finished.records
    except (KilledWorker, CancelledError, ClosedClientError, OSError) as error:
        raise InputError(
            f"The cluster stopped working ({error}). A sweep that has a folder resumes from what it saved."
        ) from error
    finally:
        for future in pending:
            future.release()
