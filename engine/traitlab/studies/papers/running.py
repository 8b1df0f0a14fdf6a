"""Running a paper's sweeps as one job, in a folder that holds nothing else."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import copy_context
from os import PathLike
from pathlib import Path

import tomli_w

from traitlab.data.export import to_csv
from traitlab.errors import InputError, listing
from traitlab.parallel import Watcher, checkpoint, report_progress, watching
from traitlab.parameters import Number
from traitlab.studies.folder import AS_GOOD_AS_EMPTY, explaining_failure, write_into
from traitlab.studies.papers.comparison import Reproduction
from traitlab.studies.result import SweepResult
from traitlab.studies.saved import PARTIAL
from traitlab.studies.spec import SweepSpec
from traitlab.studies.sweep import sweep

FORMAT = 1
SETTINGS = "reproduction.toml"
PAPERS_REPLICATES = 1000
REPLICATES = Number(
    label="Replicates", help="Data sets a cell. Both papers had 1,000.", low=10, high=100_000, whole=True
)


def claim_folder(out: str | PathLike[str] | None, paper: str, replicates: int, seed: int) -> Path | None:
    """Mark a new or empty folder as this run's, or recognise it. Any other folder is refused untouched."""
    if out is None:
        return None
    folder = Path(out).absolute()
    settings = tomli_w.dumps(
        {"format": FORMAT, "paper": paper, "replicates": replicates, "seed": seed}
    ).encode()
    with explaining_failure(folder):
        folder.mkdir(parents=True, exist_ok=True)
        names = {entry.name for entry in folder.iterdir()} - AS_GOOD_AS_EMPTY - {SETTINGS + PARTIAL}
        if SETTINGS in names and (folder / SETTINGS).read_bytes() != settings:
            raise InputError(
                f"{folder} holds a run with another paper, seed or number of replicates: see its "
                f"{SETTINGS}. Choose a new or empty folder."
            )
    if SETTINGS not in names:
        if names:
            raise InputError(
                f"{folder} already holds {listing(sorted(names))}. Choose a new or empty folder."
            )
        write_into(folder, SETTINGS, settings)
    return folder


@contextmanager
def _as_one_part(name: str, before: int, size: int, total: int) -> Iterator[None]:
    """Report one sweep's progress as part of the whole. That of its training only lets it be cancelled."""
    caller = copy_context()

    def progress(label: str, done: int, of: int) -> None:
        caller.run(checkpoint)
        if label == "Sweeping":
            caller.run(report_progress, name, before + done * size // of, total)

    with watching(Watcher(progress)):
        yield


def run_sweeps(specs: Mapping[str, SweepSpec], folder: Path | None) -> dict[str, SweepResult]:
    """Run each sweep in turn. With a ``folder``, each is saved in, and resumed from, ``sweeps/<name>``."""
    results, done, total = {}, 0, sum(spec.total for spec in specs.values())
    for name, spec in specs.items():
        with _as_one_part(name, done, spec.total, total):
            results[name] = sweep(spec, out=folder and folder / "sweeps" / name)
        done += spec.total
    return results


def save_tables(reproduction: Reproduction, folder: Path | None) -> None:
    if folder:
        for name, table in reproduction.tables.items():
            write_into(folder, f"{name}.csv", to_csv(table.rows).encode("utf-8-sig"))
