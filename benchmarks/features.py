"""Time every feature at its usual size, at ten times that and on awkward shapes: one thread, CPU time."""

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.report import machine, table_head, table_row
from benchmarks.timing import duration, use_one_thread

LEAST_SECONDS = 0.1


def _clock() -> float:
    """The CPU time of this process and of the commands that it has run."""
    spent = os.times()
    return time.process_time() + spent.children_user + spent.children_system


def cell(work: Callable[[], object]) -> str:
    """The quickest of as many runs as fill `LEAST_SECONDS`. A run that compiles a kernel does not count."""
    from numba.core.event import install_recorder

    from traitlab.errors import InputError

    times: list[float] = []
    while sum(times) < LEAST_SECONDS:
        with install_recorder("numba:compile") as compilations:
            start = _clock()
            try:
                work()
            except InputError:
                return "refused"
            if not compilations.buffer:
                times.append(_clock() - start)
    return duration(float(f"{min(times):.2g}"))


def main(arguments: list[str]) -> None:
    use_one_thread()
    from benchmarks.features_jobs import FEATURES
    from benchmarks.features_shapes import COLUMNS

    parser = argparse.ArgumentParser(prog="python -m benchmarks features", description=__doc__)
    parser.add_argument(
        "--only",
        action="append",
        choices=[feature.name for feature in FEATURES],
        help="time this feature alone; may be repeated",
    )
    only = parser.parse_args(arguments).only
    print(table_head(["Feature", *COLUMNS]))
    for feature in FEATURES:
        if only is not None and feature.name not in only:
            continue
        with TemporaryDirectory() as folder:
            feature.set_up(feature.shapes["Usual"], Path(folder))()  # Imports libraries and loads kernels.
            cells = {
                name: cell(feature.set_up(shape, Path(folder))) for name, shape in feature.shapes.items()
            }
        print(table_row([feature.name, *(cells.get(name, "") for name in COLUMNS)]), flush=True)
    print("\n" + machine())
