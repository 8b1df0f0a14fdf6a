"""A page's handle on background work: progress, cancellation and errors, handled in one place."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

from traitlab.compilation import is_compiling
from traitlab_dashboard.runs import NOTHING, Run, Work, runs_under_way

if TYPE_CHECKING:
    from traitlab_dashboard.visitor import Visitor

COMPILING = "Compiling for this computer. This happens only once…"
_POLL_SECONDS = 0.3


def _ignore(result: object) -> None:
    """What an idle job does with a result."""


class Job:
    """A slot that runs one piece of work at a time. Starting new work cancels the old.

    Only the current run is ever read, so a late result cannot overwrite a newer one. ``changed`` is
    called, in the page's own thread, whenever ``running``, ``fraction``, ``status`` or ``error`` moves.
    An idle job holds neither its work nor its result.
    """

    def __init__(self, visitor: "Visitor", changed: Callable[[], None] = lambda: None) -> None:
        self.running = False
        self.fraction = 0.0
        self.status = ""
        self.error = ""
        self._visitor = visitor
        self._changed = changed
        self._show: Callable[[Any], None] = _ignore
        self._shown: Any = NOTHING
        self._waiting: tuple[Work, Hashable | None] | None = None
        self._run: Run | None = None
        self._stopping: Run | None = None
        self._polling = False
        visitor.jobs.add(self)

    def start(self, work: Work, show: Callable[[Any], None], *, key: Hashable | None = None) -> None:
        """Run ``work`` and pass each result to ``show``.

        Work with a ``key`` is shared with all visitors and cached, so never key a visitor's own data.
        """
        self.cancel()
        self._waiting, self._show = (work, key), show
        self.running, self.fraction, self.error = True, 0.0, ""
        self._begin()
        self._poll_later()

    def cancel(self) -> None:
        if self._run is not None and self._run.leave(self._heard):
            self._stopping = self._run
        self._run = self._waiting = None
        self._show, self._shown = _ignore, NOTHING
        self.running, self.status = False, ""

    def _begin(self) -> None:
        """Start the waiting work once the cancelled run has ended, so that threads never pile up."""
        if self._stopping is not None and self._stopping.finished:
            self._stopping = None
        if self._waiting is None or self._stopping is not None:
            return
        (work, key), self._waiting = self._waiting, None
        self._run = Run.join(work, key, self._heard)
        if self._run.latest is not NOTHING:
            self._visitor.call_soon(self._deliver)

    def _heard(self) -> None:
        """Called in the run's thread. An end is passed on at once; refinements wait for the next poll."""
        run = self._stopping or self._run
        if run is None or run.finished:
            self._visitor.call_soon(self._deliver)

    def _deliver(self) -> None:
        self._begin()
        if not self.running:
            return
        if (run := self._run) is not None:
            finished, latest = run.finished, run.latest
            self.running, self.fraction, self.error = not finished, run.fraction, run.error
            show, is_new = self._show, latest is not self._shown
            self._shown = latest
            if finished:
                self._run, self._show, self._shown = None, _ignore, NOTHING
            if is_new:
                show(latest)
        self.status = COMPILING if self.running and is_compiling() else ""
        self._changed()

    def _poll_later(self) -> None:
        """On a busy server refinements are drawn less often, which leaves time for the sliders."""
        if self.running and not self._polling:
            self._polling = True
            self._visitor.call_soon(self._poll, after=_POLL_SECONDS * max(1, runs_under_way() / 3))

    def _poll(self) -> None:
        self._polling = False
        self._deliver()
        self._poll_later()
