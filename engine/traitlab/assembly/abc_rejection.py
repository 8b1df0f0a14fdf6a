"""The rejection step of ABC: keep the simulations that lie nearest to an observed community."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from traitlab.assembly.abc_summaries import LearnedSummary
from traitlab.assembly.reference import Observed
from traitlab.assembly.scales import Scale
from traitlab.parallel import chunks, parallel_map
from traitlab.parameters import Number
from traitlab.results import Result

TOLERANCE = Number(
    label="Tolerance",
    help="The share of simulations that are accepted: those most like the observed community.",
    low=1e-7,
    high=1,
)
_DISTANCES_PER_TASK = 1_000_000
_DIGITS = 9
"""Distances are rounded, so that equal communities tie whatever the order of the arithmetic."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Rejection(Result):
    """One community among the simulations, in two dimensions that can be drawn."""

    simulations: pd.DataFrame
    """``x``, ``y``, ``model``, ``tau``, ``distance`` and ``accepted``, with a row a simulation."""
    observed: tuple[float, float]
    axes: tuple[str, str]
    """What x and y are, in plain words."""
    radius: float
    """The largest distance accepted. With learned summaries of three models or of τ, x and y are the only
    dimensions, so the accepted simulations are those in the circle of this radius."""

    @property
    def verdict(self) -> str:
        return (
            f"{self.simulations['accepted'].sum():,} of {len(self.simulations):,} simulations are accepted."
        )

    def to_frame(self) -> pd.DataFrame:
        return self.simulations


@dataclass(frozen=True, kw_only=True, eq=False)
class Space:
    """Simulations as points, placed by their statistics or by a summary learned from those."""

    points: np.ndarray
    axes: list[str]
    parameters: pd.DataFrame
    scale: Scale
    summary: LearnedSummary | None
    tolerance: float

    def place(self, observed: Observed) -> np.ndarray:
        """Communities × coordinates."""
        if self.summary is None:
            return self.scale.in_mads(observed)
        return self.summary(self.scale.normal_scores(observed))

    def _distances(self, targets: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist

        return cdist(targets, self.points).round(_DIGITS)

    def _radius(self, distances: np.ndarray, tolerance: float | None, candidates: int) -> np.ndarray:
        """The distance of the ⌈tolerance × candidates⌉-th nearest simulation; its ties are kept too."""
        share = self.tolerance if tolerance is None else TOLERANCE.check("tolerance", tolerance)
        last = max(math.ceil(round(share * candidates, 6)), 1) - 1
        return np.partition(distances, last, axis=1)[:, [last]]

    def summarise_accepted(
        self,
        targets: np.ndarray,
        summarise: Callable[[np.ndarray], np.ndarray],
        tolerance: float | None,
        own_rows: np.ndarray | None = None,
    ) -> np.ndarray:
        """Stack ``summarise(accepted)`` over blocks of targets; ``accepted`` is targets × simulations.

        Targets that are themselves simulations give their ``own_rows``, and are not accepted for themselves.
        """

        def block(rows: range) -> np.ndarray:
            distances = self._distances(targets[rows.start : rows.stop])
            if own_rows is not None:
                distances[np.arange(len(rows)), own_rows[rows]] = np.inf
            candidates = len(self.points) - (own_rows is not None)
            return summarise(distances <= self._radius(distances, tolerance, candidates))

        blocks = chunks(len(targets), _DISTANCES_PER_TASK // len(self.points)) or [range(0)]
        return np.concatenate(list(parallel_map(block, blocks, label="Comparing with simulations")))

    def rejection(self, observed: Observed, tolerance: float | None) -> Rejection:
        """The fate of every simulation, for one community."""
        target = self.place(observed)[:1]
        distances = self._distances(target)
        radius = self._radius(distances, tolerance, len(self.points)).item()
        y = min(1, len(self.axes) - 1)
        simulations = self.parameters.reindex(columns=["model", "tau"]).assign(
            x=self.points[:, 0], y=self.points[:, y], distance=distances[0], accepted=distances[0] <= radius
        )
        return Rejection(
            simulations=simulations,
            observed=(float(target[0, 0]), float(target[0, y])),
            axes=(self.axes[0], self.axes[y]),
            radius=radius,
        )
