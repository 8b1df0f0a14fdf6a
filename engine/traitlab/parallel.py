"""The shared thread pool, and how long work is watched and cancelled.

Long work is cut into short tasks and given to `parallel_map`. A job keeps only a few tasks queued, so
jobs that run at the same time take turns. Progress and cancellation travel in a context variable:
wrap any call in `watching`, and no function between there and the pool needs to pass them on.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import cache
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from traitlab.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


class Cancelled(Exception):
    """The work was stopped through its `Watcher`."""


class Cancellation:
    """A request to stop. It is kept in an array, so that a kernel can see it without the GIL."""

    def __init__(self) -> None:
        self.flag = np.zeros(1, bool)

    def set(self) -> None:
        self.flag[0] = True


@dataclass(frozen=True)
class Watcher:
    """Hears ``progress(label, done, total)``, and stops the work once ``cancelled`` is set."""

    progress: Callable[[str, int, int], None] | None = None
    cancelled: Cancellation = field(default_factory=Cancellation)


_NOBODY = Watcher()
_watcher: ContextVar[Watcher] = ContextVar("watcher", default=_NOBODY)
_inside_task: ContextVar[bool] = ContextVar("inside_task", default=False)
_limiting_blas = threading.Lock()


@contextmanager
def watching(watcher: Watcher) -> Iterator[Watcher]:
    """Report the work done in this block to ``watcher``."""
    token = _watcher.set(watcher)
    try:
        yield watcher
    finally:
        _watcher.reset(token)


def stop_flag() -> np.ndarray:
    """For a long kernel, which returns early once ``stop[0]`` is true. Call `checkpoint` after it."""
    return _watcher.get().cancelled.flag


def checkpoint() -> None:
    """Raise `Cancelled` if the watcher has asked to stop."""
    if stop_flag()[0]:
        raise Cancelled


def report_progress(label: str, done: int, total: int) -> None:
    """Tell the watcher how far the outermost loop has come."""
    watcher = _watcher.get()
    if watcher.progress is not None and not _inside_task.get():
        watcher.progress(label, done, total)


@cache
def thread_count() -> int:
    """The size of the pool: ``TRAITLAB_THREADS``, or else the cores that this process may use."""
    wanted = os.environ.get("TRAITLAB_THREADS")
    if wanted is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not wanted.isdecimal() or int(wanted) < 1:
        raise InputError(f"TRAITLAB_THREADS must be a whole number of at least 1, not {wanted!r}.")
    return int(wanted)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), thread_name_prefix="traitlab")


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  SciPy brings a BLAS of its own, which must be loaded to be found.

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep NumPy's linear algebra to one thread: on busy cores its threads can be 50 times slower.

    The limit is the whole process's, and only the thread that set it can lift it. So the first caller does
    both, and those that overlap with it leave the limit alone.
    """
    if not _limiting_blas.acquire(blocking=False):
        yield
        return
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _limiting_blas.release()


@one_blas_thread()
def run_task(function: Callable[[Item], Result], item: Item) -> Result:
    """Run one task in this thread, together with any `parallel_map` inside it."""
    checkpoint()
    token = _inside_task.set(True)
    try:
        return function(item)
    finally:
        _inside_task.reset(token)


def _on_pool(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(_pool().submit(copy_context().run, run_task, function, item))
            if len(pending) >= 2 * thread_count():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], *, label: str = ""
) -> Iterator[Result]:
    """Yield ``function(item)`` in order. With a ``label``, progress through sized items is reported.

    A single item runs in the calling thread, so a quick job never queues behind a long one.
    """
    total = len(items) if isinstance(items, Sized) else 0
    if total == 1 or _inside_task.get():
        for item in items:
            checkpoint()
            yield function(item)
        return
    with one_blas_thread():
        for done, result in enumerate(_on_pool(function, items), start=1):
            if label and total:
                report_progress(label, done, total)
            yield result


def chunks(count: int, size: int) -> list[range]:
    """Cut ``range(count)`` into consecutive pieces of at most ``size``."""
    size = max(1, size)
    return [range(start, min(start + size, count)) for start in range(0, count, size)]
