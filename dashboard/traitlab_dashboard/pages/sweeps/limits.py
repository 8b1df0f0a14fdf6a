"""What one visitor's sweep may ask of a server that others share. The command line has no such limits."""

import math
from dataclasses import asdict, replace

import numpy as np

from traitlab.errors import InputError
from traitlab.studies.assembly_judges import JUDGES, ByForest
from traitlab.studies.schedule import Schedule
from traitlab.studies.spec import SweepSpec
from traitlab_dashboard.memory import size_of

MOST_ROWS = 300_000
"""Data sets × methods."""
MOST_CELLS = 400
MOST_FILE_BYTES = 40_000_000
_LARGEST_SURVEY = 50_000
_LARGEST_POOL = 2_000
_MOST_TRAITS = 30
_MOST_TRAINING_BYTES = 150_000_000
_MOST_FOREST_BYTES = 250_000_000
_TRIAL = {"rows_per_model": 200, "trees": 3}


def _check(asked: int, most: int, what: str) -> None:
    if asked > most:
        raise InputError(
            f"That is {asked:,} {what}, and this page takes {most:,}. "
            "Ask for less, or download the spec and run it with the command traitlab sweep."
        )


def check_limits(spec: SweepSpec) -> SweepSpec:
    simulators = [cell.simulator for cell in spec.cells]

    def largest(name: str) -> int:
        return max(getattr(simulator, name, 0) for simulator in simulators)

    survey = max(getattr(each, "n_sites", 0) * getattr(each, "n_species", 0) for each in simulators)
    for asked, most, what in (
        (len(spec.cells), MOST_CELLS, "points on the grid"),
        (spec.total * len(spec.methods), MOST_ROWS, "analyses (points × replicates × methods)"),
        (survey, _LARGEST_SURVEY, "sites × species"),
        (largest("n_traits"), _MOST_TRAITS, "traits"),
        (max(largest("n_regional"), len(spec.pool)), _LARGEST_POOL, "species in the pool"),
        (spec.study.training_bytes(spec) // 10**6, _MOST_TRAINING_BYTES // 10**6, "MB for forests and ABC"),
    ):
        _check(asked, most, what)
    return spec


def check_forests(spec: SweepSpec) -> SweepSpec:
    """Refuse a sweep whose forests, of all the points that run together, would take too much memory.

    Where the models are hard to tell apart, trees are many times their usual size. Small trials measure it.
    """
    forests = [name for name in spec.methods if isinstance(JUDGES.get(name), ByForest)]
    if not forests:
        return spec
    schedule, options = Schedule(spec), asdict(spec.study.options(**spec.options))
    trial = replace(spec, methods=forests, options={**spec.options, **_TRIAL})
    times_larger = math.prod(options[name] / small for name, small in _TRIAL.items())
    for stage in schedule.stages:
        trainings = {schedule.trainings[cell] for cell in np.unique(schedule.locate(stage)[0])}
        grown = [forest.grown for each in trainings for forest in spec.study.train(trial, each).values()]
        _check(
            int(times_larger * size_of(grown)) // 10**6, _MOST_FOREST_BYTES // 10**6, "MB of forests at once"
        )
    return spec
