"""Sweeps of the assembly methods, on communities that each come from a simulated pool of their own."""

import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar

from traitlab.assembly.abc_rejection import TOLERANCE
from traitlab.assembly.community_checks import check_richness
from traitlab.assembly.forest import TREES
from traitlab.assembly.priors import PAPER_TAU, TauPrior, as_tau_prior
from traitlab.assembly.reference import ROWS_PER_MODEL, reference_table
from traitlab.assembly.simulate import Assembly, Draws, Prior
from traitlab.errors import InputError
from traitlab.parameters import Number, Parameters, parameter
from traitlab.studies.assembly_judges import JUDGES, Analysis, ByForest, Trained
from traitlab.studies.community_study import CommunityStudy
from traitlab.studies.spec import SweepSpec
from traitlab.studies.study import Cell

MOST_TRAINING_BYTES = 4_000_000_000
_REHEARSED_ROWS, _REHEARSED_TREES, _REHEARSED_SPECIES = 500, 10, 500_000


@dataclass(frozen=True, kw_only=True)
class AssemblyOptions(Parameters):
    """A spec's ``options``."""

    tau_prior: Prior = parameter(
        PAPER_TAU,
        Number(
            label="Prior of τ",
            help="What the methods assume of τ. Unless it is set, they know the range that τ is drawn from.",
            low=1e-12,
            high=1e12,
            prior=True,
        ),
    )
    rows_per_model: int = parameter(2000, ROWS_PER_MODEL)
    trees: int = parameter(300, TREES)
    tolerance: float = parameter(
        0.0, replace(TOLERANCE, low=0, help=f"{TOLERANCE.help} 0 leaves it to each kind of ABC.")
    )


def _trained(spec: SweepSpec) -> dict[str, Trained]:
    return {name: judge for name in spec.methods if isinstance(judge := JUDGES[name], Trained)}


class AssemblyStudy(CommunityStudy):
    """Unless the spec sets ``trait_model``, each pool evolves by BM or OU at random, as in the paper.

    Forests and ABC are trained on the cell's own settings, except that they know neither model nor τ.
    """

    options: ClassVar = AssemblyOptions

    @property
    def methods(self) -> Mapping[str, str]:
        return {name: judge.label for name, judge in JUDGES.items()}

    def check(self, spec: SweepSpec) -> None:
        super().check(spec)
        six_models = [name for name, judge in _trained(spec).items() if judge.six_models]
        for settings, simulator in spec.cells:
            check_richness(simulator.n_local, simulator.n_regional)
            if six_models and settings.get("trait_model", "both") != "both":
                raise InputError(f"{six_models[0]!r} tells BM from OU, so leave trait_model unset.")
        if (needed := self.training_bytes(spec)) > MOST_TRAINING_BYTES:
            raise InputError(
                f"The training would take about {needed / 1e9:,.0f} GB of memory, and the limit is "
                f"{MOST_TRAINING_BYTES / 1e9:g} GB. Lower rows_per_model or trees."
            )

    def size(self, cell: Cell) -> int:
        return cell.simulator.n_regional

    def draw(self, spec: SweepSpec, cell: Cell, model: str, seed: int) -> Draws:
        return Assembly(**{"trait_model": "both", **cell.settings, "model": model}).draw(seed)

    def prior(self, spec: SweepSpec, cell: Cell) -> TauPrior:
        drawn_from = cell.simulator.tau if isinstance(cell.simulator.tau, tuple) else PAPER_TAU
        return as_tau_prior(spec.options.get("tau_prior", drawn_from))

    def analysis(self, spec: SweepSpec) -> Analysis:
        options = AssemblyOptions(**spec.options)
        return super().analysis(spec)._replace(trees=options.trees, tolerance=options.tolerance or None)

    def training(self, spec: SweepSpec, cell: Cell) -> Assembly | None:
        if not _trained(spec):
            return None
        prior = self.prior(spec, cell)
        unknown = {"model": "neutral", "tau": (prior.low, prior.high)}
        return Assembly(**{"trait_model": "both", **cell.settings, **unknown})

    def training_bytes(self, spec: SweepSpec) -> int:
        options, judges = AssemblyOptions(**spec.options), _trained(spec).values()
        a_tree = sum(80 if judge.six_models else 16 for judge in judges if isinstance(judge, ByForest))
        return options.rows_per_model * (4000 + options.trees * a_tree) if judges else 1

    def batch_seconds(self, spec: SweepSpec) -> float:
        return 0.04 * (1 + len(_trained(spec)))

    def _table(self, spec: SweepSpec, training: Assembly) -> Any:
        settings = {name: value for name, value in asdict(training).items() if name != "model"}
        rows = AssemblyOptions(**spec.options).rows_per_model
        return reference_table(rows_per_model=rows, seed=self.analysis(spec).seed, **settings)

    def train(self, spec: SweepSpec, training: Assembly) -> dict[str, Any]:
        table = self._table(spec, training)
        return {name: judge.train(table, self.analysis(spec)) for name, judge in _trained(spec).items()}

    def rehearse(self, spec: SweepSpec, training: Assembly | None) -> tuple[Any, float]:
        if training is None:
            return None, 0.0
        real = AssemblyOptions(**spec.options)
        rows = min(real.rows_per_model, _REHEARSED_ROWS, max(10, _REHEARSED_SPECIES // training.n_regional))
        small = replace(spec, options={**spec.options, "trees": _REHEARSED_TREES, "rows_per_model": rows})
        trained = self.train(small, training)  # Also compiles.
        started = time.thread_time()
        table = self._table(small, training)
        simulated = time.thread_time()
        for judge in _trained(spec).values():
            if isinstance(judge, ByForest):
                judge.train(table, self.analysis(small))
        growing = (time.thread_time() - simulated) * real.trees / _REHEARSED_TREES
        return trained, (simulated - started + growing) * real.rows_per_model / rows


STUDIES = {"assembly": AssemblyStudy(label="Community assembly", parameters=Assembly)}
