"""How sweeps scale with cores and with replicates: ``python -m benchmarks sweeps``, on a quiet machine.

Each figure comes from a process of its own, with its kernels already loaded.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from benchmarks.report import machine, table_head, table_row
from traitlab.studies.presets import preset_spec
from traitlab.studies.spec import SweepSpec
from traitlab.studies.sweep import sweep


class Cost(NamedTuple):
    seconds: float
    peak_megabytes: float


def _run(spec: SweepSpec, cores: range, in_folder: bool) -> Cost:
    os.environ["TRAITLAB_THREADS"] = str(len(cores))
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[cores.start : cores.stop])
    sweep(replace(spec, replicates=3))
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        sweep(spec, out=folder if in_folder else None)
        seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Cost(seconds, peak / (1e6 if sys.platform == "darwin" else 1e3))


def cost(spec: SweepSpec, *, threads: int = 2, in_folder: bool = True) -> Cost:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_run, spec, range(threads), in_folder).result()


def seconds_side_by_side(spec: SweepSpec) -> float:
    """Half the sweep in each of two processes: what two cores give where no interpreter is shared."""
    half = replace(spec, replicates=-(-spec.replicates // 2))
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        costs = processes.map(_run, [half] * 2, [range(1), range(1, 2)], [True] * 2)
        return max(each.seconds for each in costs)


def cores(share: float) -> None:
    grid = preset_spec("where-the-max-test-leaks")
    sweeps = {
        "11 × 11 grid, Poisson max test, 39 permutations": grid,
        "the same, 199 permutations": replace(grid, resamples=199, replicates=150),
        "the same, two-way test": replace(grid, methods=["two_way"], replicates=200),
        "the same, PIT-trap, 39 bootstraps": replace(grid, methods=["pit_trap"], replicates=40),
        "assembly at 200/100, likelihood": SweepSpec(
            simulator="assembly", methods=["likelihood"], replicates=5000
        ),
    }
    print(table_head(["Sweep", "Data sets", "One core", "Two cores", "Ratio", "Ratio of two processes"]))
    for name, spec in sweeps.items():
        spec = replace(spec, replicates=max(1, round(share * spec.replicates)))
        one, two = (cost(spec, threads=threads).seconds for threads in (1, 2))
        ratios = (f"{one / seconds:.2f}" for seconds in (two, seconds_side_by_side(spec)))
        print(table_row([name, f"{spec.total:,}", f"{one:.1f} s", f"{two:.1f} s", *ratios]), flush=True)


def memory(share: float) -> None:
    counts = [round(share * count) for count in (100_000, 1_000_000)]
    small = {"n_sites": 10, "n_species": 10}
    spec = SweepSpec(simulator="loglinear", methods=["fourth_corner"], resamples=19, fixed=small)
    print(table_head(["Peak memory", *(f"{count:,} replicates" for count in counts)]))
    for name, in_folder in (("with a folder", True), ("without", False)):
        costs = (cost(replace(spec, replicates=count), threads=1, in_folder=in_folder) for count in counts)
        print(table_row([name, *(f"{each.peak_megabytes:.0f} MB" for each in costs)]), flush=True)


def main(arguments: Sequence[str] | None = None) -> None:
    parts = {"cores": cores, "memory": memory}
    parser = argparse.ArgumentParser(prog="python -m benchmarks sweeps", description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--share", type=float, default=1.0, help="run this share of the replicates")
    options = parser.parse_args(arguments)
    cost(SweepSpec(simulator="loglinear", methods=["fourth_corner"], replicates=1))  # Compiling takes memory.
    for name, part in parts.items():
        if options.only in (None, name):
            part(options.share)
            print()
    print(machine())


if __name__ == "__main__":
    main()
