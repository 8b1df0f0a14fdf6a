"""Sweeps that assemble every community from one given pool, to see what a study of it could detect."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from traitlab.assembly.community_checks import check_richness
from traitlab.assembly.priors import RELATIVE_TAU, TauPrior, as_tau_prior
from traitlab.assembly.simulate import Assembly, Draws, Pools, Prior, assemble
from traitlab.errors import InputError
from traitlab.parameters import Parameters, parameter
from traitlab.studies.assembly_judges import JUDGES
from traitlab.studies.community_study import CommunityStudy
from traitlab.studies.measures import Measure
from traitlab.studies.spec import SweepSpec
from traitlab.studies.study import Cell

_DESCRIBED = Assembly.descriptions()
_PRIOR = TauPrior(*RELATIVE_TAU, log=True)


@dataclass(frozen=True, kw_only=True)
class FromPool(Parameters):
    """τ is a multiple of the pool's trait variance. Unless it is set, it is drawn from the methods' prior."""

    n_local: int = parameter(20, _DESCRIBED["n_local"])
    model: str = parameter("neutral", _DESCRIBED["model"])
    tau: Prior = parameter(
        RELATIVE_TAU,
        replace(
            _DESCRIBED["tau"],
            symbol="τ ÷ trait variance",
            help="Filtering is strong when it is small, competition when it is large.",
        ),
    )


class PoolStudy(CommunityStudy):
    """The methods are those that need no training, with the prior of τ that real data get by default."""

    takes_pool: ClassVar = True

    @property
    def methods(self) -> Mapping[str, str]:
        return {name: JUDGES[name].label for name in ("likelihood", "mpd_trait", "mntd_trait")}

    def measures(self, spec: SweepSpec) -> Sequence[Measure]:
        return sorted(super().measures(spec), key=lambda measure: measure.name != "detection_rate")

    def check(self, spec: SweepSpec) -> None:
        super().check(spec)
        if len(spec.pool) < 3 or not np.std(spec.pool) > 0:
            raise InputError(
                "The spec needs 'pool = [...]': the trait values of 3 or more species, not all equal."
            )
        for cell in spec.cells:
            Assembly(n_regional=len(spec.pool), n_local=cell.simulator.n_local)
            check_richness(cell.simulator.n_local, len(spec.pool))

    def size(self, cell: Cell) -> int:
        return cell.simulator.n_local

    def draw(self, spec: SweepSpec, cell: Cell, model: str, seed: int) -> Draws:
        traits, no_tree = np.sort(spec.pool), np.empty((1, 0))
        pools = Pools(((traits - traits.mean()) / traits.std(ddof=1))[None], no_tree, no_tree)
        tau = as_tau_prior(cell.settings.get("tau", _PRIOR))
        return assemble(
            pools, model=model, n_local=cell.simulator.n_local, tau_prior=tau, seed=seed, rows=range(1)
        )

    def prior(self, spec: SweepSpec, cell: Cell) -> TauPrior:
        return _PRIOR


STUDIES = {"pool": PoolStudy(label="Assembly from a given pool", parameters=FromPool)}
