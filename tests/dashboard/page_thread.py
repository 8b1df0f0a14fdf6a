import queue
import threading


class PageThread:
    """Stands in for a visitor: callbacks queue up, and the test runs them."""

    def __init__(self):
        self.jobs, self._callbacks = set(), queue.Queue()

    def call_soon(self, callback, after=0.0):
        threading.Timer(min(after, 0.01), self._callbacks.put, [callback]).start()

    def run_until(self, condition):
        while not condition():
            self._callbacks.get(timeout=20)()
