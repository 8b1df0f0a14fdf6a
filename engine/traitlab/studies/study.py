"""What a sweep needs to know about a simulator and the methods that analyse its data."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from traitlab.errors import check_choice
from traitlab.parameters import Parameters
from traitlab.studies.measures import Measure, Share

if TYPE_CHECKING:
    from traitlab.studies.spec import SweepSpec

SIMULATORS = {
    "loglinear": "traitlab.studies.interaction_study",
    "gaussian": "traitlab.studies.interaction_study",
    "assembly": "traitlab.studies.assembly_study",
    "pool": "traitlab.studies.pool_study",
}
"""The module whose ``STUDIES`` holds each simulator. Only the one in use is imported."""

TARGET_POWER = 0.8

FAILURES = ("none", "empty table", "refused by the method")
ANALYSED, EMPTY_TABLE, REFUSED = range(3)
NOT_ANALYSED = Share(
    "not_analysed", "Share that could not be analysed", lambda records: records["failure"] != ANALYSED
)


@dataclass(frozen=True, kw_only=True)
class NoOptions(Parameters):
    """For methods that have no settings beyond the spec's ``resamples`` and ``level``."""


class Cell(NamedTuple):
    """One point of the grid: the values that the spec gives it, and the simulator with those values."""

    settings: Mapping[str, Any]
    simulator: Any


class Replicate(NamedTuple):
    """One data set to simulate and analyse. ``trained`` is what `Study.train` made for its cell."""

    cell: Cell
    number: int
    trained: Any


@dataclass(frozen=True, kw_only=True)
class Study(ABC):
    """A simulator, the methods that can be compared on it, and what is recorded and measured."""

    label: str
    parameters: type[Parameters]
    options: ClassVar[type[Parameters]] = NoOptions
    takes_pool: ClassVar[bool] = False
    columns: ClassVar[Mapping[str, Sequence[str] | None]]
    """What a method records of a replicate: a number (``None``), or the position of one of a few words."""
    p_values: ClassVar[Mapping[str, str]] = {}
    """The columns whose histograms are kept, by the name of their test."""

    @property
    @abstractmethod
    def methods(self) -> Mapping[str, str]:
        """The plain name of each method."""

    @abstractmethod
    def measures(self, spec: "SweepSpec") -> Sequence[Measure]:
        """What the summary reports, most important first."""

    @abstractmethod
    def check(self, spec: "SweepSpec") -> None:
        """Refuse a spec whose parts are valid but make no sense together."""

    @abstractmethod
    def size(self, cell: Cell) -> int:
        """How many numbers one data set holds: a guide to its time and memory."""

    @abstractmethod
    def run(self, spec: "SweepSpec", replicates: Iterable[Replicate]) -> np.ndarray:
        """Records as replicates × methods × columns. None may depend on the others in the batch."""

    def training(self, spec: "SweepSpec", cell: Cell) -> Hashable | None:
        """What the methods must be trained for, if anything. Cells with equal answers share the training."""
        return None

    def training_bytes(self, spec: "SweepSpec") -> int:
        """Roughly the memory of one training. It orders the saved rows, so it is part of their format."""
        return 1

    def batch_seconds(self, spec: "SweepSpec") -> float:
        """How long a batch should be: short, so that others get their turn, but long beside its overhead."""
        return 0.025

    def train(self, spec: "SweepSpec", training: Any) -> Any:
        """Train the methods on simulations that are independent of the replicates."""
        return None

    def rehearse(self, spec: "SweepSpec", training: Any) -> tuple[Any, float]:
        """A quick, rough training, and the processor seconds that the real one should take."""
        return None, 0.0


def study_of(simulator: object) -> Study:
    """The study of the simulator with this name."""
    name = check_choice(simulator, SIMULATORS, "simulator")
    return import_module(SIMULATORS[name]).STUDIES[name]
