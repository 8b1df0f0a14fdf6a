"""The one order in which a sweep's data sets are made, stored and summed.

Replicate 0 of every cell comes first, then replicate 1, so the whole grid fills in and then sharpens.
Where methods need training, the grid is taken in stages, so that only a few trained methods are held at
once. A sweep's progress is thus one number, however the work was cut into batches.
"""

from collections.abc import Hashable

import numpy as np

from traitlab.studies.spec import SweepSpec

TRAINING_BYTES_HELD = 150_000_000


class Schedule:
    """Maps each position, from 0 to ``spec.total``, to a cell and a replicate."""

    def __init__(self, spec: SweepSpec) -> None:
        self.spec = spec
        self.trainings: list[Hashable | None] = [spec.study.training(spec, cell) for cell in spec.cells]
        self.needs_training = any(training is not None for training in self.trainings)
        ranks = {training: rank for rank, training in enumerate(dict.fromkeys(self.trainings))}
        held = max(1, TRAINING_BYTES_HELD // spec.study.training_bytes(spec))
        stage_of_cell = np.array([ranks[training] // held for training in self.trainings])
        self._cells = np.argsort(stage_of_cell, kind="stable")
        self._widths = np.bincount(stage_of_cell)
        self._firsts = np.cumsum(self._widths) - self._widths

    @property
    def stages(self) -> list[range]:
        """The positions of each stage."""
        replicates = self.spec.replicates
        return [
            range(first * replicates, (first + width) * replicates)
            for first, width in zip(self._firsts.tolist(), self._widths.tolist(), strict=True)
        ]

    @property
    def first_round(self) -> int:
        """The position by which every cell has a replicate; where training is slow, by which one has."""
        return 1 if self.needs_training else len(self.spec.cells)

    def locate(self, positions: range) -> tuple[np.ndarray, np.ndarray]:
        """The cell and the replicate number at each position."""
        position = np.arange(positions.start, positions.stop)
        stage = np.searchsorted(self._firsts, position // self.spec.replicates, side="right") - 1
        number, offset = np.divmod(position - self._firsts[stage] * self.spec.replicates, self._widths[stage])
        return self._cells[self._firsts[stage] + offset], number
