"""The simulations of Ruffley et al. (2019) as sweeps."""

import math
from dataclasses import replace
from typing import NamedTuple, Self

from traitlab.randomness import child_seed
from traitlab.studies.papers.running import PAPERS_REPLICATES
from traitlab.studies.presets import preset_spec
from traitlab.studies.spec import SweepSpec

CLASSIFIERS = (
    "paper_forest",
    "paper_abc",
    "paper_forest_six",
    "paper_abc_six",
    "likelihood",
    "forest",
    "abc",
)
DISPERSION_TESTS = ("mpd_tree", "mntd_tree", "mpd_trait", "mntd_trait")
RECOVERY_SIZES = (200, 800)
_FEWEST_ACCEPTED = 10


class Effort(NamedTuple):
    """How much the methods learn from. Below the paper's number of replicates, it shrinks with them."""

    replicates: int
    trees: int

    @classmethod
    def of(cls, replicates: int) -> Self:
        return cls(min(replicates, PAPERS_REPLICATES), min(replicates // 2, 100))

    def rows(self, in_paper: int) -> int:
        return in_paper * self.replicates // PAPERS_REPLICATES


def workable(tolerance: float, rows: int) -> float:
    """The paper's tolerance, unless the table is so small that it would accept almost nothing."""
    return max(tolerance, _FEWEST_ACCEPTED / rows)


def pool_sizes() -> tuple[int, ...]:
    """The 20 sizes of Figure 2. The community is always half the pool."""
    return tuple(preset_spec("ruffley-figure-2").grid["n_regional"])


def ruffley_specs(*, replicates: int = PAPERS_REPLICATES, seed: int = 1) -> dict[str, SweepSpec]:
    """The paper's sweeps by name.

    Each size is a sweep with a seed of its own, so that their errors are independent and average out. Small
    pools get more communities, because nearly all misclassification, and so its variance, is theirs.
    """
    effort, specs = Effort.of(replicates), {}
    figure_2, figure_3 = preset_spec("ruffley-figure-2"), preset_spec("ruffley-figure-3")
    for settings, simulator in figure_2.cells:
        size = simulator.n_regional
        one_size = replace(
            figure_2, fixed=settings, grid={}, together=(), seed=child_seed(seed, "size", size)
        )
        specs[f"classifiers-{size}"] = replace(
            one_size,
            methods=CLASSIFIERS,
            replicates=3 * math.ceil(22 * replicates / math.sqrt(size)),
            options={"rows_per_model": effort.rows(2000), "trees": effort.trees},
        )
        specs[f"dispersion-{size}"] = replace(
            one_size,
            methods=DISPERSION_TESTS,
            replicates=3 * math.ceil(replicates / 5),
            resamples=399,
            grid={"trait_model": ("BM", "OU")},
        )
    rows = effort.rows(50_000)
    for size in RECOVERY_SIZES:
        for trait_model in ("BM", "OU"):
            specs[f"tau-{size}-{trait_model}"] = replace(
                figure_3,
                methods=("paper_abc",),
                replicates=max(replicates // 10, 2),
                seed=child_seed(seed, "tau", size, trait_model),
                fixed={"n_regional": size, "n_local": size // 2, "trait_model": trait_model},
                options={"rows_per_model": rows, "tolerance": workable(0.001, rows)},
            )
    return specs
