"""What every test of trait-environment interaction takes and gives, as plain arrays."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Design:
    """One question, ready for the kernels. All arrays are C-ordered float64 with nothing missing.

    ``abundance`` (sites × species) has no empty site or absent species. The columns of ``traits``
    (species × q) and ``variables`` (sites × p) have mean 0 and sd 1 and are linearly independent; a factor
    has several. All q·p products are tested jointly. ``blocks`` numbers each site's block from 0.
    """

    abundance: np.ndarray
    traits: np.ndarray
    variables: np.ndarray
    blocks: np.ndarray | None = None

    @property
    def single(self) -> bool:
        """Whether one product is tested, so that there is one b_te to estimate."""
        return self.traits.shape[1] == self.variables.shape[1] == 1


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcome:
    """A test's answer. What a method does not provide stays NaN or empty.

    ``estimate`` and its 95% ``interval`` are given only where a single product is tested.
    """

    statistic: float
    p_value: float
    estimate: float = math.nan
    interval: tuple[float, float] = (math.nan, math.nan)
    p_sites: float = math.nan
    p_species: float = math.nan
    null_sites: np.ndarray = field(default_factory=lambda: np.empty(0))
    null_species: np.ndarray = field(default_factory=lambda: np.empty(0))
    theta: float = math.nan
    notes: tuple[str, ...] = ()
    statistic_sites: float = math.nan
    """The observed value that ``null_sites`` is compared with, where a test has one for each side."""
    statistic_species: float = math.nan
    smallest_p: float = math.nan
    """The smallest p-value that this test could have given, where resampling or the data set a floor."""
    direction: float = math.nan
    """The sign of the link that was tested (0 if it has none), where that may differ from the estimate's."""
    used: str = ""
    """The name of the test that answered, where the one asked for handed over to another."""


@dataclass(frozen=True, kw_only=True)
class Method:
    """A test, as the API, the pages and the sweeps know it. ``run(design, resamples, seed)``."""

    name: str
    label: str
    help: str
    citation: str
    run: Callable[[Design, int, int], Outcome]
    needs_counts: bool = False
    handles_blocks: bool = False
    estimates: str = "b_te"
    """What `Outcome.estimate` is: "b_te", or the correlation "r"."""
