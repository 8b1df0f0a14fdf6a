import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from scipy import stats

from traitlab.parallel import Cancelled, Watcher, chunks, parallel_map, watching
from traitlab.randomness import child_seed, exponential, normal, random_bits, shuffle, stream, uniform
from traitlab.resampling import upper_p_value


def python(code, **options):
    command = [sys.executable, "-B", "-c", textwrap.dedent(code)]
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout.strip()


def test_the_generator_is_splitmix64():
    state = np.array([1234567], dtype=np.uint64)
    assert [random_bits(state) for _ in range(2)] == [6457827717110365317, 3203168211198807973]


@pytest.mark.parametrize(("draw", "law"), [(uniform, "uniform"), (normal, "norm"), (exponential, "expon")])
def test_draws_follow_their_law_within_and_across_streams(draw, law):
    state = stream(child_seed(1, law), 0)
    assert stats.kstest([draw(state) for _ in range(20_000)], law).pvalue > 0.001
    assert stats.kstest([draw(stream(1, index)) for index in range(20_000)], law).pvalue > 0.001


def test_every_order_is_equally_likely():
    orders = np.tile(np.arange(4), (12_000, 1))
    for index, order in enumerate(orders):
        shuffle(stream(1, index), order)
    counts = np.unique(orders, axis=0, return_counts=True)[1]
    assert len(counts) == 24
    assert stats.chisquare(counts).pvalue > 0.001


def test_ties_and_failed_resamples_count_against_significance():
    assert upper_p_value(2.0, np.array([1.0, 2.0 - 1e-12, 3.0, np.nan])) == 4 / 5


def test_nested_work_keeps_its_order_and_reports_the_outer_loop():
    heard = []
    with watching(Watcher(lambda *progress: heard.append(progress))):
        sums = list(
            parallel_map(
                lambda piece: sum(parallel_map(abs, piece, label="inner")), chunks(10, 4), label="outer"
            )
        )
    assert sums == [6, 22, 17]
    assert heard == [("outer", done, 3) for done in (1, 2, 3)]


def test_cancelling_stops_the_queue():
    watcher, started = Watcher(), []
    with watching(watcher), pytest.raises(Cancelled):
        list(parallel_map(lambda item: (started.append(item), watcher.cancelled.set()), range(100_000)))
    assert len(started) < 1000


def test_blas_has_one_thread_during_work_and_the_users_number_after_overlapping_work():
    code = """
        import threading, threadpoolctl, scipy.linalg
        from traitlab.parallel import one_blas_thread, parallel_map
        def threads(_=None):
            return max(library["num_threads"] for library in threadpoolctl.threadpool_info())
        def outlast():
            with one_blas_thread():
                started.set(), first_ended.wait()
        started, first_ended, second = threading.Event(), threading.Event(), threading.Thread(target=outlast)
        before = threads()
        during = max(parallel_map(threads, range(4)))
        with one_blas_thread():
            second.start(), started.wait()
        first_ended.set(), second.join()
        print(during, threads() == before)
    """
    assert python(code, env=os.environ | {"OPENBLAS_NUM_THREADS": "2"}) == "1 True"


def test_a_cached_kernel_is_renewed_when_one_that_it_calls_changes(tmp_path):
    head = "from traitlab.compilation import kernel\n"
    (tmp_path / "outer.py").write_text(
        f"{head}from inner import inner\n@kernel\ndef outer():\n    return inner()\n"
    )
    code = "from outer import outer; print(outer(), sum(outer.stats.cache_hits.values()))"
    answers = []
    for value in (1, None, 2):
        if value:
            (tmp_path / "inner.py").write_text(f"{head}@kernel\ndef inner():\n    return {value}\n")
        answers.append(python(code, cwd=tmp_path, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}))
    assert answers == ["1 0", "1 1", "2 0"]


def test_the_engine_imports_no_user_interface():
    code = """
        import importlib, pkgutil, sys, traitlab
        for module in pkgutil.walk_packages(traitlab.__path__, "traitlab."):
            importlib.import_module(module.name)
        [getattr(traitlab, name) for name in traitlab.__all__]
        print({"panel", "bokeh", "holoviews", "traitlab_dashboard"} & set(sys.modules))
    """
    assert python(code) == "set()"


def test_help_does_not_load_the_engine():
    assert (
        python("import sys, traitlab_dashboard.cli; print({'numpy', 'numba', 'panel'} & set(sys.modules))")
        == "set()"
    )
