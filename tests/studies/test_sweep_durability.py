import io
import re
import resource
import subprocess
import sys
import time
import zipfile
from dataclasses import replace
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

from traitlab.errors import InputError
from traitlab.studies import folder
from traitlab.studies import sweep as sweeping
from traitlab.studies.saved import load_sweep, save_sweep
from traitlab.studies.spec import SweepSpec
from traitlab.studies.sweep import sweep, sweep_progressively

SPEC = SweepSpec(
    simulator="loglinear",
    methods=["poisson_lr", "fourth_corner"],
    replicates=30,
    resamples=19,
    fixed={"n_sites": 8, "n_species": 8},
    grid={"mean_abundance": [0.08, 10.0], "response": ["counts", "presence"]},
)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    out = tmp_path_factory.mktemp("whole")
    sweep(SPEC, out=out)
    return out


def contents(out):
    return {path.name: path.read_bytes() for path in out.iterdir() if path.name != ".sweep-lock"}


def begin(out):
    snapshots = sweep_progressively(SPEC, out=out, every=0)
    next(snapshots)
    return snapshots


def test_a_folder_holds_what_memory_would(whole):
    in_memory, loaded = sweep(SPEC), load_sweep(whole)
    assert (whole / "summary.csv").read_bytes() == in_memory.summary_csv()
    pd.testing.assert_frame_equal(loaded.summary, in_memory.summary, check_exact=True)
    pd.testing.assert_frame_equal(loaded.replicates, in_memory.replicates, check_exact=True)
    assert pd.read_csv(whole / "replicates.csv")["p_value"].mean() == pytest.approx(
        in_memory.replicates["p_value"].mean()
    )
    assert SweepSpec.from_toml((whole / "spec.toml").read_text()) == SPEC
    assert f'version = "{in_memory.version}"' in (whole / "spec.toml").read_text()


def test_stopping_at_any_write_loses_nothing(whole, tmp_path, monkeypatch):
    """Each run stops dead one write later than the last, leaving torn files as a kill would."""
    monkeypatch.setattr(sweeping, "_MOST_UNSAVED", 30)
    for last_write in count():
        out, writes = tmp_path / str(last_write), count()

        def fsync(descriptor, writes=writes, last_write=last_write):
            if next(writes) >= last_write:
                folder.os.ftruncate(descriptor, folder.os.fstat(descriptor).st_size - 7)
                raise SystemExit

        with monkeypatch.context() as patch:
            patch.setattr(folder.os, "fsync", fsync)
            patch.setattr(Path, "unlink", lambda *_, **__: None)
            try:
                sweep(SPEC, out=out)
                break
            except SystemExit:
                pass
        sweep(SPEC, out=out)
        assert contents(out) == contents(whole)
    assert last_write >= 5


def test_the_command_resumes_after_a_kill(tmp_path):
    spec = replace(SPEC, methods=["fourth_corner"], replicates=2000)
    (tmp_path / "spec.toml").write_text(spec.to_toml())
    start = "from traitlab_dashboard.cli import main; main()"
    command = [sys.executable, "-c", start, "sweep", "spec.toml", "--out", "out"]
    progress = tmp_path / "out" / "sweep-progress.toml"
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not (
            progress.exists() and "data_sets = 0" not in progress.read_text()
        ):
            time.sleep(0.01)
        process.kill()
    assert not (tmp_path / "out" / "summary.csv").exists()
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (tmp_path / "out" / "summary.csv").read_bytes() == sweep(spec).summary_csv()
    assert "All 8,000 data sets are done" in finished.stdout
    figures = (tmp_path / "out" / "figures.html").read_text()
    assert "Rejection rate" in figures
    assert not re.search(r"<(script|link)[^>]{0,80} (src|href)=", figures)


def test_a_disk_that_fills_up_is_named_and_the_saved_work_is_kept(whole, tmp_path):
    begin(tmp_path).close()
    saved = load_sweep(tmp_path).done
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    room = (tmp_path / "replicates.csv").stat().st_size + 500
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(InputError, match=r"cannot be saved.*make room"):
            sweep(SPEC, out=tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert load_sweep(tmp_path).done >= saved > 0
    sweep(SPEC, out=tmp_path)
    assert contents(tmp_path) == contents(whole)


def test_a_finished_sweep_is_not_run_again(whole, monkeypatch):
    monkeypatch.setattr(type(SPEC.study), "run", None)
    assert sweep(SPEC, out=whole).finished


def test_another_specs_folder_is_refused_untouched(whole):
    before = contents(whole)
    with pytest.raises(InputError, match="another spec"):
        sweep(replace(SPEC, seed=2), out=whole)
    assert contents(whole) == before


@pytest.mark.parametrize("name", ["thesis.docx", "spec.toml", "summary.csv"])
def test_a_folder_in_other_use_is_refused_untouched(tmp_path, name):
    (tmp_path / name).write_text(SPEC.to_toml())
    with pytest.raises(InputError, match=f"already holds '{name}'"):
        sweep(SPEC, out=tmp_path)
    with pytest.raises(InputError, match="cannot be saved"):
        sweep(SPEC, out=tmp_path / name)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, SPEC.to_toml())]


def test_a_second_run_is_refused_while_the_first_goes_on(whole, tmp_path):
    first = begin(tmp_path)
    with pytest.raises(InputError, match="Another run"):
        sweep(SPEC, out=tmp_path)
    list(first)
    assert contents(tmp_path) == contents(whole)


def test_another_release_does_not_mix_its_numbers_in(tmp_path, monkeypatch):
    begin(tmp_path).close()
    monkeypatch.setattr(folder, "__version__", "99.0")
    with pytest.raises(InputError, match="Finish it with that release"):
        sweep(SPEC, out=tmp_path)


def test_edited_replicates_are_noticed(tmp_path):
    begin(tmp_path).close()
    path = tmp_path / "replicates.csv"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    for call in (lambda: sweep(SPEC, out=tmp_path), lambda: load_sweep(tmp_path)):
        with pytest.raises(InputError, match="was changed or removed"):
            call()


def test_a_partial_result_is_saved_and_loaded(tmp_path):
    partial = next(sweep_progressively(SPEC, every=0))
    save_sweep(partial, tmp_path / "mine.zip")
    loaded = load_sweep(tmp_path / "mine.zip")
    assert (loaded.spec, loaded.done, loaded.finished) == (SPEC, partial.done, False)
    pd.testing.assert_frame_equal(loaded.summary, partial.summary, check_exact=True)


def test_results_of_format_1_still_load():
    path = Path(__file__).parent / "fixtures" / "results-format-1.zip"
    loaded = load_sweep(path)
    assert (loaded.version, loaded.done, loaded.total) == ("0.1.0", 24, 24)
    assert loaded.summary_csv() == zipfile.Path(path, "summary.csv").read_bytes()


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def test_a_folder_zipped_by_hand_loads(whole):
    assert load_sweep(zipped({f"my sweep/{name}": data for name, data in contents(whole).items()})).finished


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("sweep-progress.toml", b"format = 1", b"format = 2", "has format 2"),
        ("sweep-progress.toml", b"data_sets = 120", b'data_sets = "all"', "damaged"),
        ("sweep-progress.toml", b"length = ", b"length = 999999", "too long"),
        ("spec.toml", b"seed = 1", b"seed = 2", "spec.toml was changed"),
        ("spec.toml", b"[grid]", b"#" * 2_000_000, "longer than"),
        ("replicates.csv", b"poisson_lr", b"poisson_LR", "was changed"),
    ],
    ids=range(6),
)
def test_a_damaged_file_is_refused(whole, name, old, new, message):
    files = contents(whole)
    with pytest.raises(InputError, match=message):
        load_sweep(zipped(files | {name: files[name].replace(old, new)}))


def test_what_is_no_sweep_or_too_large_is_refused(whole, tmp_path):
    good = zipped(contents(whole))
    others = (b"", good[:-40], zipped({"a.txt": "a"}), zipped(contents(whole), zipfile.ZIP_BZIP2))
    for source in (*others, tmp_path, tmp_path / "absent.zip"):
        with pytest.raises(InputError, match="cannot be read as a saved sweep"):
            load_sweep(source)
    with pytest.raises(InputError, match="240 rows of replicates, and the limit here is 100"):
        load_sweep(good, most_rows=100)
