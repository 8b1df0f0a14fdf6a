import gc
import threading
import weakref

import numpy as np
import pytest

from tests.dashboard.page_thread import PageThread
from traitlab import InputError
from traitlab.parallel import checkpoint
from traitlab_dashboard import runs
from traitlab_dashboard.jobs import Job


def test_a_late_result_never_overwrites_a_newer_one():
    page, shown, release = PageThread(), [], threading.Event()
    job = Job(page)
    job.start(lambda: release.wait() and "old", shown.append)
    job.start(lambda: shown.append("skipped work ran"), shown.append)
    job.start(lambda: "new", shown.append)
    release.set()
    page.run_until(lambda: not job.running)
    assert shown == ["new"]


def test_shared_work_runs_once_and_outlives_one_visitors_leaving():
    page, shown, calls, release = PageThread(), [], [], threading.Event()

    def work():
        calls.append(release.wait())
        checkpoint()
        return "answer"

    leaver, stayer, latecomer = Job(page), Job(page), Job(page)
    for job in (leaver, stayer):
        job.start(work, shown.append, key=work)
    leaver.cancel()
    release.set()
    page.run_until(lambda: not stayer.running)
    latecomer.start(work, shown.append, key=work)
    page.run_until(lambda: not latecomer.running)
    assert (shown, len(calls)) == (["answer", "answer"], 1)


def test_work_stops_when_its_last_visitor_leaves():
    stopped = threading.Event()

    def endless():
        try:
            while True:
                checkpoint()
        finally:
            stopped.set()

    job = Job(PageThread())
    job.start(endless, print, key=endless)
    job.cancel()
    assert stopped.wait(20)


def test_a_refusal_becomes_a_sentence():
    def refuse():
        raise InputError("Too few sites.")

    page = PageThread()
    job = Job(page)
    job.start(refuse, print)
    page.run_until(lambda: not job.running)
    assert job.error == "Too few sites."


def test_the_cache_is_bounded():
    page, calls = PageThread(), []
    job = Job(page)

    def large():
        calls.append(1)
        return np.zeros(runs.CACHE_BYTES // 3, dtype=np.uint8)

    for key in ("a", "b", "b", "c", "d", "a"):
        job.start(large, lambda _: None, key=(large, key))
        page.run_until(lambda: not job.running)
    assert len(calls) == 5


@pytest.mark.parametrize("cancel", [False, True])
def test_an_idle_job_lets_go_of_its_result_without_a_garbage_collection(cancel):
    page, made, threads, release = PageThread(), [], [], threading.Event()

    def work():
        threads.append(threading.current_thread())
        yield np.zeros(3)
        release.wait()

    job = Job(page)
    gc.disable()
    try:
        job.start(work, lambda result: made.append(weakref.ref(result)))
        page.run_until(lambda: made)
        if cancel:
            job.cancel()
        release.set()
        threads[0].join()
        page.run_until(lambda: made[0]() is None)
    finally:
        gc.enable()
