"""The prior of τ, the strength of filtering or competition, in squared trait units."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from traitlab.data.pool import Pool
from traitlab.errors import InputError, check_flag

PAPER_TAU = (1.0, 60.0)
"""The ends of the uniform prior of Ruffley et al. (2019)."""
RELATIVE_TAU = (0.1, 50.0)
"""The ends of the log-uniform prior for real data, as multiples of the pool's trait variance."""


@dataclass(frozen=True)
class TauPrior:
    """Uniform from ``low`` to ``high``, in τ or (with ``log``) in its logarithm. Equal ends fix τ."""

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        for name in ("low", "high"):
            end = getattr(self, name)
            if not isinstance(end, Real) or isinstance(end, bool) or not 0 < float(end) < math.inf:
                raise InputError(f"Both ends of the prior of tau must be numbers above 0, not {end!r}.")
            object.__setattr__(self, name, float(end))
        object.__setattr__(self, "log", check_flag(self.log, "log"))
        if self.low > self.high:
            raise InputError(f"The prior of tau runs from {self.low:g} down to {self.high:g}; swap its ends.")

    def __str__(self) -> str:
        if self.fixed:
            return f"fixed at {self.low:.3g}"
        return f"{'log-uniform' if self.log else 'uniform'} from {self.low:.3g} to {self.high:.3g}"

    @property
    def fixed(self) -> bool:
        return self.low == self.high

    def density(self, tau: ArrayLike) -> np.ndarray:
        """The density per unit of τ; for a fixed τ, 1 at that value."""
        tau = np.asarray(tau, dtype=float)
        inside = np.clip(tau, self.low, self.high)
        width = inside * math.log(self.high / self.low) if self.log else self.high - self.low
        return np.where(np.isclose(tau, inside, rtol=1e-12, atol=0), 1.0 if self.fixed else 1 / width, 0.0)

    def share_below(self, tau: ArrayLike) -> np.ndarray:
        """The inverse of `quantile`, for a prior that is not fixed."""
        tau = np.clip(tau, self.low, self.high)
        if self.log:
            return np.log(tau / self.low) / math.log(self.high / self.low)
        return (tau - self.low) / (self.high - self.low)

    def quantile(self, u: ArrayLike) -> np.ndarray:
        """The τ below which the share ``u`` of the prior lies."""
        u = np.asarray(u, dtype=float)
        tau = self.low * (self.high / self.low) ** u if self.log else self.low + (self.high - self.low) * u
        return np.clip(tau, self.low, self.high)


def as_tau_prior(given: Any) -> TauPrior:
    """A `TauPrior` from itself, from a ``(low, high)`` pair (uniform), or from one number (fixed)."""
    if isinstance(given, TauPrior):
        return given
    if isinstance(given, Real):
        return TauPrior(given, given)  # type: ignore[arg-type]
    if isinstance(given, tuple | list) and len(given) == 2:
        return TauPrior(*given)
    raise InputError(f"The prior of tau must be a (low, high) pair or a TauPrior, not {given!r}.")


def tau_prior_for(pool: Pool, tau_prior: Any = None) -> TauPrior:
    """The prior that was given, or else the default for this pool.

    A simulated pool gets the paper's prior. A real one gets a prior that follows its trait's variance,
    so that the answer does not depend on the trait's unit.
    """
    if tau_prior is not None:
        return as_tau_prior(tau_prior)
    if pool.simulated:
        return TauPrior(*PAPER_TAU)
    variance = float(pool.trait.var())
    return TauPrior(RELATIVE_TAU[0] * variance, RELATIVE_TAU[1] * variance, log=True)
