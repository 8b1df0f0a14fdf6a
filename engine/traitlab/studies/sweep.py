"""Running a sweep. The page, the command line, the labs' curves and the papers' studies all come here."""

import math
import time
from collections.abc import Generator
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from traitlab.errors import InputError
from traitlab.parallel import report_progress
from traitlab.studies.batches import run_on_threads
from traitlab.studies.cluster import run_on_cluster
from traitlab.studies.folder import open_folder, write_into
from traitlab.studies.replicates import Spool, Store
from traitlab.studies.result import SweepResult
from traitlab.studies.saved import SUMMARY
from traitlab.studies.schedule import Schedule
from traitlab.studies.spec import SweepSpec
from traitlab.studies.tally import Tally
from traitlab.version import __version__

_SECONDS_BETWEEN_SAVES = 1.0
_MOST_UNSAVED = 5_000


def sweep(spec: SweepSpec, *, out: str | PathLike[str] | None = None, client: Any = None) -> SweepResult:
    """Simulate every replicate in every cell, and analyse each with every method.

    With ``out``, work is saved in that folder as it is done, and the same call resumes it. With a Dask
    ``client``, it runs there instead of on this machine's threads. The result is the same either way.
    """
    *_, result = sweep_progressively(spec, out=out, client=client, every=math.inf)
    return result


def sweep_progressively(
    spec: SweepSpec, *, out: str | PathLike[str] | None = None, client: Any = None, every: float = 0.1
) -> Generator[SweepResult, None, None]:
    """Run `sweep`, yielding the result so far about ``every`` so many seconds, and at the end.

    The first comes once each cell has a replicate or, with trained methods, after the first training.
    A sweep that is cancelled or fails yields what it has before it raises.
    """
    if not isinstance(spec, SweepSpec):
        raise InputError("A sweep takes a SweepSpec. SweepSpec.from_toml(text) reads one.")
    if not isinstance(out, str | PathLike | None):
        raise InputError(f"out must be a folder's path, not {type(out).__name__}.")
    if client is not None and not hasattr(client, "submit"):
        raise InputError("client must be a Dask Client. For an address, give distributed.Client(address).")
    schedule = Schedule(spec)
    tally = Tally(schedule)
    with ExitStack() as stack:
        folder = None if out is None else stack.enter_context(open_folder(Path(out).absolute(), schedule))
        store: Store = folder or Spool(schedule)
        for records in folder.read(folder.progress.data_sets) if folder else ():
            tally.add(records)
        start = tally.done
        batches = (
            run_on_threads(schedule, start) if client is None else run_on_cluster(schedule, start, client)
        )
        yield from _gather(stack.enter_context(closing(batches)), tally, store, every)
        result = SweepResult(
            tally=tally, store=store, version=folder.progress.version if folder else __version__
        )
        if folder:
            write_into(folder.path, SUMMARY, result.summary_csv())
    yield result


def _gather(
    batches: Generator[np.ndarray, None, None], tally: Tally, store: Store, every: float
) -> Generator[SweepResult, None, None]:
    """Save and sum the batches, several at once because the other threads must wait meanwhile."""
    total, done, shown = tally.schedule.spec.total, tally.done, tally.done
    unsaved: list[np.ndarray] = []

    def save() -> None:
        if unsaved:
            records = np.concatenate(unsaved)
            unsaved.clear()
            store.append(records)
            tally.add(records)

    next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES
    next_snapshot = time.monotonic() + every / 3
    report_progress("Sweeping", done, total)
    try:
        for records in batches:
            unsaved.append(records)
            done += len(records)
            report_progress("Sweeping", done, total)
            now = time.monotonic()
            show = now >= next_snapshot and tally.schedule.first_round <= done < total
            if show or now >= next_save or done - tally.done >= _MOST_UNSAVED:
                save()
                next_save = now + _SECONDS_BETWEEN_SAVES
            if show:
                shown = done
                yield SweepResult(tally=tally.snapshot(), store=store)
                next_snapshot = time.monotonic() + every
    except Exception:
        save()
        if tally.done > shown:
            yield SweepResult(tally=tally.snapshot(), store=store)
        raise
    finally:
        save()
