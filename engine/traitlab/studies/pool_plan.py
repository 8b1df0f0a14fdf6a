"""How strong filtering or competition must be before a community from a given pool shows it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from traitlab.assembly.fit import DECISIVE
from traitlab.data.pool import Pool
from traitlab.errors import InputError, check_choice
from traitlab.results import Result
from traitlab.studies.result import SweepResult
from traitlab.studies.spec import SweepSpec
from traitlab.studies.study import TARGET_POWER
from traitlab.studies.sweep import sweep

STRENGTHS = (0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0)
"""Values of τ, as multiples of the pool's trait variance."""

_PROCESSES = ("filtering", "competition")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PoolPlan(Result):
    """How often each process is detected, along its strength."""

    sweep: SweepResult
    DETECTED: ClassVar = (
        f"A process counts as detected when the likelihood gives it a probability of {DECISIVE:.0%} or more. "
        "MPD, shown for comparison, needs only a significant p-value."
    )

    def threshold(self, model: str) -> float | None:
        """The τ ÷ trait variance at which the process is detected 80% of the time; None if it never is.

        Filtering is detected up to this value, and competition from it on. It is interpolated in log τ.
        """
        process = _PROCESSES.index(check_choice(model, _PROCESSES, "process"))
        rates = self.sweep.on_grid("detection_rate").value[:, process, 0]
        weakest_first = slice(None, None, -1 if model == "filtering" else 1)
        rates, log_tau = rates[weakest_first], np.log(self.sweep.spec.grid["tau"])[weakest_first]
        if not (rates >= TARGET_POWER).any():
            return None
        first = int(np.argmax(rates >= TARGET_POWER))
        around = slice(first - (first > 0 and rates[first - 1] < TARGET_POWER), first + 1)
        return math.exp(np.interp(TARGET_POWER, rates[around], log_tau[around]))

    def _on(self, model: str) -> str:
        relative = self.threshold(model)
        if relative is None:
            return f"{model} falls short of that at every strength tried"
        weakest = (max if model == "filtering" else min)(self.sweep.spec.grid["tau"])
        if math.isclose(relative, weakest):
            return f"{model} suffices even at the weakest τ tried ({weakest:.2g} × the trait's variance)"
        tau = relative * np.var(self.sweep.spec.pool, ddof=1)
        side = "below" if model == "filtering" else "above"
        return f"{model} needs τ {side} {tau:.3g} ({relative:.2g} × the trait's variance)"

    @property
    def verdict(self) -> str:
        spec = self.sweep.spec
        return (
            f"To be detected in {TARGET_POWER:.0%} of communities with {spec.fixed['n_local']:,} of these "
            f"{len(spec.pool):,} species, {self._on('filtering')}, and {self._on('competition')}."
        )

    def to_frame(self) -> pd.DataFrame:
        """How often each method detects each process. ``tau`` is in squared trait units."""
        rows = self.sweep.summary.query("measure == 'detection_rate'").drop(columns="measure")
        rows = rows.rename(columns={"tau": "relative_tau", "value": "detection_rate"}).reset_index(drop=True)
        rows.insert(0, "tau", rows["relative_tau"] * np.var(self.sweep.spec.pool, ddof=1))
        return rows


def pool_plan_spec(
    pool: Pool, *, richness: int, strengths: Sequence[float] = STRENGTHS, replicates: int = 200, seed: int = 1
) -> SweepSpec:
    """The sweep behind `plan_pool`."""
    if not isinstance(pool, Pool):
        raise InputError(f"pool must be a Pool, as read_pool returns, not {type(pool).__name__}.")
    asked = SweepSpec(
        simulator="pool",
        methods=["likelihood", "mpd_trait"],
        replicates=replicates,
        seed=seed,
        pool=np.sort(pool.trait).tolist(),
        fixed={"n_local": richness},
        grid={"tau": strengths, "model": _PROCESSES},
    )
    if any(isinstance(tau, tuple) for tau in asked.grid["tau"]):
        raise InputError("strengths must be a list of numbers.")
    return replace(asked, grid={**asked.grid, "tau": sorted(asked.grid["tau"])})


def plan_pool(
    pool: Pool, *, richness: int, strengths: Sequence[float] = STRENGTHS, replicates: int = 200, seed: int = 1
) -> PoolPlan:
    """Assemble communities of ``richness`` species from the pool, and see how often each process shows."""
    spec = pool_plan_spec(pool, richness=richness, strengths=strengths, replicates=replicates, seed=seed)
    return PoolPlan(sweep=sweep(spec))
