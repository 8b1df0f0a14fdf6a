"""How many sites and species a survey needs, judged from the noise of a pilot survey."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from traitlab.data.survey import Survey
from traitlab.errors import InputError, check_choice
from traitlab.interaction.methods import METHODS
from traitlab.interaction.noise import estimate_noise
from traitlab.results import Result
from traitlab.studies.result import SweepResult
from traitlab.studies.spec import SweepSpec
from traitlab.studies.study import TARGET_POWER
from traitlab.studies.sweep import sweep

SIZES = (10, 20, 30, 50, 75, 100, 150)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SurveyPlan(Result):
    """Power against the numbers of sites and species. ``sweep.spec.fixed`` holds the estimated noise."""

    sweep: SweepResult

    def to_frame(self) -> pd.DataFrame:
        rows = self.sweep.summary.query("measure == 'power'").drop(columns=["method", "measure"])
        return rows.rename(columns={"value": "power"}).reset_index(drop=True)

    @property
    def smallest_design(self) -> tuple[int, int] | None:
        """The sites and species of the smallest table with 80% power; of two as small, the more powerful."""
        power, grid = self.sweep.on_grid("power").value[..., 0], self.sweep.spec.grid
        enough = [
            (
                grid["n_sites"][i] * grid["n_species"][j],
                -power[i, j],
                grid["n_sites"][i],
                grid["n_species"][j],
            )
            for i, j in np.argwhere(power >= TARGET_POWER)
        ]
        return min(enough)[2:] if enough else None

    @property
    def verdict(self) -> str:
        spec, design = self.sweep.spec, self.smallest_design
        aim = f"{TARGET_POWER:.0%} power to detect a link of {spec.fixed['b_te']:g}"
        rows = self.to_frame().set_index(["n_sites", "n_species"])
        sites, species = design or rows["power"].iloc[::-1].idxmax()
        power, lower, upper = rows.loc[(sites, species), ["power", "lower", "upper"]]
        found = f"{sites:,} sites × {species:,} species, with {power:.0%} ({lower:.0%} to {upper:.0%})"
        if design is None:
            return f"No design tried has {aim}. The best is {found}."
        return f"The smallest design with {aim} is {found}."

    @property
    def assumptions(self) -> str:
        """The estimated noise, in words."""
        noise = self.sweep.spec.cells[0].simulator
        return (
            f"Noise of the pilot survey: unmeasured trait {noise.b_ze:.2f}, unmeasured gradient "
            f"{noise.b_tx:.2f}, dispersion {noise.theta:.3g}, typical count {noise.mean_abundance:.3g}. "
            "A small pilot gives these only roughly, so leave a margin."
        )


def survey_plan_spec(
    survey: Survey,
    *,
    effect: float,
    trait: str | None = None,
    variable: str | None = None,
    sites: Sequence[int] = SIZES,
    species: Sequence[int] = SIZES,
    method: str = "two_way",
    replicates: int = 200,
    seed: int = 1,
) -> SweepSpec:
    """The log-linear sweep whose noise is that of ``survey``, for `plan_survey` or the command line.

    ``effect`` is the b_te to detect: the change in a species' slope on the variable for each sd of the
    trait, with abundance on the log scale and the variable in sd.
    """
    asked = SweepSpec(
        simulator="loglinear",
        methods=[check_choice(method, METHODS, "test")],
        replicates=replicates,
        seed=seed,
        fixed={"b_te": effect},
        grid={"n_sites": sites, "n_species": species},
    )
    if not effect:
        raise InputError("The link to detect must not be 0.")
    noise = asdict(estimate_noise(survey, trait, variable))
    return replace(
        asked,
        fixed={name: value for name, value in noise.items() if name not in asked.grid} | dict(asked.fixed),
        grid={name: sorted(values) for name, values in asked.grid.items()},
    )


def plan_survey(survey: Survey, **question: Any) -> SurveyPlan:
    """Simulate surveys of many sizes with this one's noise, and test each. See `survey_plan_spec`."""
    if "effect" not in question:
        raise InputError("Give the weakest link worth detecting, as in effect=0.3.")
    return SurveyPlan(sweep=sweep(survey_plan_spec(survey, **question)))
