"""Whether the power that a pilot survey predicts is the power that new surveys have.

python -m benchmarks.validation.planning
"""

import argparse
from typing import Any, NamedTuple

import numpy as np

from benchmarks.report import table_head, table_row
from traitlab.interaction.simulate import simulate_loglinear
from traitlab.randomness import child_seed
from traitlab.studies.spec import SweepSpec
from traitlab.studies.survey_plan import plan_survey
from traitlab.studies.sweep import sweep

SIZES = (20, 30, 45, 70)
WORLDS: dict[str, dict[str, Any]] = {
    "Counts, little unmeasured": {"b_te": 0.12, "b_ze": 0.1, "b_tx": 0.1},
    "Counts, unmeasured trait": {"b_te": 0.25, "b_ze": 0.5},
    "Counts, both unmeasured": {"b_te": 0.3, "b_ze": 0.4, "b_tx": 0.4},
    "Sparse, clumped counts": {
        "b_te": 0.3,
        "b_ze": 0.4,
        "mean_abundance": 0.4,
        "theta": 0.5,
        "species_sd": 1,
    },
    "Presence/absence": {
        "b_te": 0.3,
        "b_ze": 0.3,
        "b_tx": 0.2,
        "mean_abundance": 0.7,
        "response": "presence",
    },
}


class Comparison(NamedTuple):
    actual: np.ndarray
    """Power by sites and species."""
    predicted: np.ndarray
    """The same, as each pilot predicts it."""
    delivered: list[float]
    """The actual power of the design that each pilot recommends, where it recommends one."""


def compare(
    world: dict[str, Any], *, pilots: int, pilot_size: int, sizes: tuple[int, ...], replicates: int, seed: int
) -> Comparison:
    """A pilot simulates ``replicates`` surveys a design; the actual power comes from ten times that."""
    grid = {"n_sites": sizes, "n_species": sizes}
    truth = SweepSpec(
        simulator="loglinear",
        methods=["two_way"],
        replicates=10 * replicates,
        seed=seed,
        fixed=world,
        grid=grid,
    )
    actual = sweep(truth).on_grid("power").value[..., 0]
    predicted, delivered = [], []
    for number in range(pilots):
        own_seed = child_seed(seed, "pilot", number)
        pilot = simulate_loglinear(**world, n_sites=pilot_size, n_species=pilot_size, seed=own_seed)
        plan = plan_survey(
            pilot, effect=world["b_te"], sites=sizes, species=sizes, replicates=replicates, seed=own_seed
        )
        predicted.append(plan.sweep.on_grid("power").value[..., 0])
        if design := plan.smallest_design:
            delivered.append(actual[sizes.index(design[0]), sizes.index(design[1])])
    return Comparison(actual, np.array(predicted), delivered)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pilots", type=int, default=20)
    parser.add_argument("--pilot-size", type=int, default=50)
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = vars(parser.parse_args())
    titles = [
        "Actual power",
        "Mean error",
        "Worst design",
        "One pilot's error",
        "Power of the design advised",
    ]
    print(table_head(["World", *titles]))
    for name, world in WORLDS.items():
        actual, predicted, delivered = compare(world, sizes=SIZES, **options)
        errors = predicted - actual
        by_design, by_pilot = errors.mean(axis=0), errors.mean(axis=(1, 2))
        cells = [
            f"{actual.min():.2f} to {actual.max():.2f}",
            f"{errors.mean():+.3f} ± {by_pilot.std(ddof=1) / len(by_pilot) ** 0.5:.3f}",
            f"{max(by_design.ravel(), key=abs):+.3f}",
            f"{np.abs(errors).mean():.3f}",
            f"{np.mean(delivered):.2f} (least {min(delivered):.2f}; {len(delivered)} pilots)"
            if delivered
            else "none",
        ]
        print(table_row([name, *cells]), flush=True)


if __name__ == "__main__":
    main()
