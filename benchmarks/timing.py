"""How a job is timed, and how the time is written."""

import os
import time
from collections.abc import Callable

THREAD_SETTINGS = ("TRAITLAB_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")


def use_one_thread() -> None:
    """Call this before NumPy is imported, which is when BLAS reads its thread count."""
    os.environ.update(dict.fromkeys(THREAD_SETTINGS, "1"))


def cpu_seconds(work: Callable[[], object]) -> float:
    """The mean CPU time of ``work``, repeated for at least a second after one run that warms it up."""
    work()
    start = time.process_time()
    runs = 0
    while time.process_time() - start < 1:
        work()
        runs += 1
    return (time.process_time() - start) / runs


def duration(seconds: float) -> str:
    """Three significant digits, in the unit that suits."""
    seconds = float(f"{seconds:.3g}")
    if seconds >= 1:
        return f"{seconds:g} s"
    return f"{seconds * 1e3:g} ms" if seconds >= 1e-3 else f"{seconds * 1e6:g} µs"
