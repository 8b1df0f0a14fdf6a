"""One browser tab: its jobs, its own data, and the only safe way for other threads to reach its page."""

import asyncio
import threading
import time
import weakref
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import panel as pn
import param

if TYPE_CHECKING:
    from traitlab_dashboard.jobs import Job


class Visitor(param.Parameterized):
    """Nothing here is shared with any other tab."""

    survey = param.Parameter(None, doc="The survey loaded on the Your data page.")
    pool = param.Parameter(None, doc="The pool loaded on the Your data page.")

    def __init__(self, open_page: Callable[[str, Mapping[str, Any]], None]) -> None:
        super().__init__()
        self.open_page = open_page
        self.jobs: weakref.WeakSet[Job] = weakref.WeakSet()
        self._document = pn.state.curdoc
        self._loop: asyncio.AbstractEventLoop | None = None
        self._before_load: list[Callable[[], None]] = []
        self._lock = threading.Lock()
        self._closed = self._flush_due = False
        pn.state.onload(self._loaded)
        pn.state.on_session_destroyed(self._close)

    def call_soon(self, callback: Callable[[], None], *, after: float = 0.0) -> None:
        """From any thread: run ``callback`` in the page's thread, and send its changes as one message."""
        with self._lock:
            if self._loop is None:
                self._before_load.append(callback)
            elif not self._closed:
                self._loop.call_soon_threadsafe(self._loop.call_later, after, self._with_document, callback)

    def _with_document(self, callback: Callable[[], None]) -> None:
        if not self._closed:
            self._document.add_next_tick_callback(partial(self._batched, callback))

    def _batched(self, callback: Callable[[], None]) -> None:
        with pn.io.hold(self._document):
            callback()
        if not self._flush_due and callback != self._flush:
            self._flush_due = True
            self.call_soon(self._flush, after=2)

    def _flush(self) -> None:
        """On a busy server Panel 1.9 can keep a message queued until another follows. So one always does."""
        self._flush_due = False
        self._document.roots[0].tags = [time.monotonic()]

    async def _loaded(self) -> None:
        with self._lock:
            self._loop = asyncio.get_running_loop()
        for callback in self._before_load:
            self.call_soon(callback)
        self._before_load.clear()

    def _close(self, _: object) -> None:
        self._closed = True
        for job in list(self.jobs):
            job.cancel()
        self._before_load.clear()
        with param.discard_events(self):
            self.survey = self.pool = None


class Pause:
    """Calls back once the visitor has left things alone for a moment, as on letting go of a slider."""

    def __init__(self, visitor: Visitor, callback: Callable[[], None], *, seconds: float) -> None:
        self.waiting = False
        self._visitor, self._callback, self._seconds = visitor, callback, seconds
        self._due = 0.0

    def restart(self, *_: object) -> None:
        self._due = time.monotonic() + self._seconds
        if not self.waiting:
            self.waiting = True
            self._visitor.call_soon(self._check, after=self._seconds)

    def _check(self) -> None:
        if (left := self._due - time.monotonic()) > 0:
            self._visitor.call_soon(self._check, after=left)
        else:
            self.waiting = False
            self._callback()
