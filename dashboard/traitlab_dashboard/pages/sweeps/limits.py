"""What one visitor's sweep may ask of a server that others share. The command line has no such limits."""

from traitlab.errors import InputError
from traitlab.studies.spec import SweepSpec

MOST_ROWS = 300_000
"""Data sets × methods."""
MOST_CELLS = 400
MOST_FILE_BYTES = 40_000_000
_LARGEST_SURVEY = 50_000
_LARGEST_POOL = 2_000
_MOST_TRAITS = 30
_MOST_TRAINING_BYTES = 150_000_000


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
        if asked > most:
            raise InputError(
                f"That is {asked:,} {what}, and this page takes {most:,}. "
                "Ask for less, or download the spec and run it with the command traitlab sweep."
            )
    return spec
