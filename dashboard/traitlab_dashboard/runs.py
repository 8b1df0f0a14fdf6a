"""Computations in threads of their own, shared between visitors who ask for the same one."""

import logging
import threading
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from cachetools import LRUCache

from traitlab.errors import InputError
from traitlab.parallel import Cancellation, Cancelled, Watcher, checkpoint, watching
from traitlab_dashboard.memory import size_of

CACHE_BYTES = 200_000_000
_BYTES_A_RUN = 20_000
NOTHING: Any = object()

Work = Callable[[], Any]
"""Returns a result, or an iterator of ever better results."""

_log = logging.getLogger("traitlab")


def explain(error: Exception) -> str:
    """The sentence that a visitor reads in place of a result. Call it while handling ``error``."""
    if isinstance(error, InputError):
        return str(error)
    _log.exception("A computation failed")
    return f"Traitlab failed here ({type(error).__name__}). The fault is ours; the terminal has the details."


class Run:
    """One computation. It tells its listeners of each change, and stops when the last one leaves."""

    def __init__(self, work: Work, key: Hashable | None) -> None:
        self.latest: Any = NOTHING
        self.error = ""
        self.fraction = 0.0
        self.finished = False
        self.size = 0
        self._key = key
        self._listeners: list[Callable[[], None]] = []
        self._cancelled = Cancellation()
        self._thread = threading.Thread(target=self._execute, args=(work,), daemon=True)

    @classmethod
    def join(cls, work: Work, key: Hashable | None, listener: Callable[[], None]) -> "Run":
        """Listen to the run with this key, starting it if need be. With no key, the run is private."""
        with _lock:
            run = _finished.get(key) or _running.get(key)
            if run is None:
                run = cls(work, key)
                if key is not None:
                    _running[key] = run
                run._thread.start()
            if not run.finished:
                run._listeners.append(listener)
            return run

    def leave(self, listener: Callable[[], None]) -> bool:
        """Stop listening. Returns whether that cancelled the run, in which case its end is still told."""
        with _lock:
            if self.finished:
                return False
            if len(self._listeners) > 1:
                self._listeners.remove(listener)
                return False
            self._cancelled.set()
            _running.pop(self._key, None)
            return True

    def _advance(self, label: str, done: int, total: int) -> None:
        self.fraction = done / total

    def _tell(self) -> None:
        with _lock:
            listeners = list(self._listeners)
            if self.finished:
                self._listeners.clear()
        for listener in listeners:
            listener()

    def _execute(self, work: Work) -> None:
        size = None
        try:
            # A run that kept its watcher would be in a cycle, and hold its result until a full collection.
            with watching(Watcher(self._advance, self._cancelled)):
                result = work()
                for self.latest in result if isinstance(result, Iterator) else [result]:
                    self._tell()
                    checkpoint()
            size = None if self._key is None else _BYTES_A_RUN + size_of(self.latest)
        except Cancelled:
            pass
        except Exception as error:
            self.error = explain(error)
        with _lock:
            self.finished = True
            if _running.get(self._key) is self:
                del _running[self._key]
            if size is not None and size <= CACHE_BYTES:
                self.size = size
                _finished[self._key] = self
        self._tell()


def runs_under_way() -> int:
    """How many shared computations are running, for all visitors together."""
    return len(_running)


_lock = threading.Lock()
_running: dict[Hashable | None, Run] = {}
_finished: LRUCache[Hashable | None, Run] = LRUCache(CACHE_BYTES, getsizeof=lambda run: run.size)
