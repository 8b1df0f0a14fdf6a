"""How long a sweep will take, judged from a short rehearsal on this machine."""

import math
import time
from dataclasses import replace
from typing import Any

import numpy as np

from traitlab.parallel import run_task, thread_count
from traitlab.studies.schedule import Schedule
from traitlab.studies.spec import SweepSpec
from traitlab.studies.study import Cell, Replicate

_FEW_RESAMPLES, _SOME_RESAMPLES = 49, 99
_QUICK_SECONDS = 0.02


def _seconds_a_replicate(spec: SweepSpec, cell: Cell, trained: Any) -> float:
    """Time ever larger batches until one is long enough to trust. Six replicates meet every model."""
    count = 1
    while True:
        batch = [Replicate(cell, number, trained) for number in range(count)]
        started = time.thread_time()
        run_task(lambda replicates: spec.study.run(spec, replicates), batch)
        seconds = time.thread_time() - started
        if seconds > 10 * _QUICK_SECONDS or (seconds > _QUICK_SECONDS / 6 and count > 1):
            return seconds / count
        count *= 6


def _seconds_in_cell(spec: SweepSpec, cell: Cell, trained: Any) -> float:
    """Where the real number of resamples would be slow to rehearse, extend the line through two smaller."""
    few = replace(spec, resamples=_FEW_RESAMPLES, level=0.05)
    run_task(lambda replicate: spec.study.run(few, [replicate]), Replicate(cell, 0, trained))  # Compiles.
    with_few = _seconds_a_replicate(few, cell, trained)
    if spec.resamples <= _SOME_RESAMPLES or with_few * spec.resamples / _FEW_RESAMPLES < 5 * _QUICK_SECONDS:
        return _seconds_a_replicate(spec, cell, trained)
    with_some = _seconds_a_replicate(replace(few, resamples=_SOME_RESAMPLES), cell, trained)
    slope = max(with_some - with_few, 0.0) / (_SOME_RESAMPLES - _FEW_RESAMPLES)
    return with_few + slope * (spec.resamples - _FEW_RESAMPLES)


def estimate_seconds(spec: SweepSpec, *, threads: int | None = None) -> float:
    """Roughly how long `sweep` will take on otherwise idle threads, compilation aside.

    The smallest, middle and largest cells are rehearsed, and the others interpolated by size.
    """
    study, trainings = spec.study, Schedule(spec).trainings
    sizes = np.array([study.size(cell) for cell in spec.cells])
    ranked = np.argsort(sizes, kind="stable")
    rehearsed = {sizes[index]: index for index in ranked[[0, -1, len(ranked) // 2]]}
    known = sorted(rehearsed)
    testing, training = [], []
    for index in map(rehearsed.__getitem__, known):
        trained, seconds = run_task(lambda key: study.rehearse(spec, key), trainings[index])
        training.append(seconds)
        testing.append(_seconds_in_cell(spec, spec.cells[index], trained))
    trained_sizes = list(dict(zip(trainings, sizes, strict=True)).values())
    seconds = spec.replicates * np.interp(sizes, known, testing).sum()
    return float(seconds + np.interp(trained_sizes, known, training).sum()) / (threads or thread_count())


def duration_in_words(seconds: float) -> str:
    """Such as "about 40 seconds", to no more digits than an estimate deserves."""
    if seconds < 2:
        return "a second or two"
    units = (("days", 86_400), ("hours", 3_600), ("minutes", 60), ("seconds", 1))
    unit, length = next((unit, length) for unit, length in units if seconds >= 2 * length)
    count = seconds / length
    return f"about {round(count, -max(0, math.floor(math.log10(count / 2)))):,.0f} {unit}"
