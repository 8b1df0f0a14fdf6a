"""Which process assembled a community: the one call, and the registration of its methods."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

from traitlab.assembly.adequacy import check_adequacy
from traitlab.assembly.community_checks import check_community
from traitlab.assembly.fit import AssemblyFit
from traitlab.assembly.likelihood import Evidence
from traitlab.assembly.phylogram import phylogram_notes
from traitlab.data.pool import Community
from traitlab.errors import check_choice, check_flag
from traitlab.randomness import check_seed


@dataclass(frozen=True, kw_only=True)
class Method:
    """One way of weighing the assembly models."""

    label: str
    help: str
    function: str
    """``module:name``, imported on first use so that the likelihood does not wait for scikit-learn."""

    @property
    def infer(self) -> Callable[..., AssemblyFit]:
        return resolve_name(self.function)


METHODS: dict[str, Method] = {
    "likelihood": Method(
        label="Likelihood",
        help="Works out how probable this very community is under each model. The most accurate.",
        function="traitlab.assembly.likelihood:infer_by_likelihood",
    ),
    "forest": Method(
        label="Random forest",
        help="Decision trees, trained on the statistics of simulated communities, vote for a model.",
        function="traitlab.assembly.forest:infer_by_forest",
    ),
    "abc": Method(
        label="ABC",
        help="Keeps the simulated communities that are most like this one, and counts their models.",
        function="traitlab.assembly.abc:infer_by_abc",
    ),
}


def infer_assembly(
    community: Community,
    *,
    method: str = "likelihood",
    tau_prior: Any = None,
    adequacy: bool = True,
    seed: int | None = 1,
    **options: Any,
) -> AssemblyFit:
    """How probable neutral assembly, filtering and competition are for this community, and how strong.

    ``tau_prior`` is a ``(low, high)`` pair for a uniform prior, one number for a known τ, or a `TauPrior`.
    By default a simulated pool gets the paper's prior, and a real one a prior scaled to its trait's variance.
    ``adequacy=False`` skips the check that any of the three models fits. Other options go to the method.
    """
    infer = METHODS[check_choice(method, METHODS, "assembly method")].infer
    check_community(community)
    _check_options(infer, method, options)
    seed, adequacy = check_seed(seed), check_flag(adequacy, "adequacy")
    pool = community.pool
    fit = infer(community, tau_prior=tau_prior, seed=seed, **options)
    fit = replace(fit, notes=(*fit.notes, *phylogram_notes(pool.tree)))
    if not adequacy:
        return fit
    evidence = fit.evidence or Evidence(pool.trait.to_numpy(), community.present, fit.tau_prior, seed=seed)
    return replace(fit, adequacy=check_adequacy(evidence, pool.tree))


def _check_options(infer: Callable[..., AssemblyFit], method: str, options: dict[str, Any]) -> None:
    parameters = inspect.signature(infer).parameters.values()
    if options and all(each.kind is not each.VAR_KEYWORD for each in parameters):
        known = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
        for name in options:
            check_choice(name, known, f"option of the method {method!r} called")
