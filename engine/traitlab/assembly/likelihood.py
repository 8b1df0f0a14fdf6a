"""Model probabilities and posteriors from the likelihood of the community, given its pool's traits.

The priors are the simulator's: the models are equally probable, τ follows a `TauPrior`, and the optimum is
normal with the pool's mean and sd. The tree adds nothing once the traits are known, so it is not used.
"""

import math

import numpy as np
import pandas as pd

from traitlab.assembly.community_checks import check_richness
from traitlab.assembly.fit import AssemblyFit, Posterior
from traitlab.assembly.likelihood_competition import competition_tau
from traitlab.assembly.likelihood_filtering import filtering_optimum, filtering_tau, optimum_given_tau
from traitlab.assembly.likelihood_grid import fine_curve, integrate
from traitlab.assembly.models import MODELS
from traitlab.assembly.priors import TauPrior, tau_prior_for
from traitlab.data.pool import Community
from traitlab.parameters import Number

PARTICLES = Number(
    label="Particles",
    help="How many orders of entry estimate the likelihood of competition.",
    low=8,
    high=100_000,
    whole=True,
)


def default_particles(n_local: int) -> int:
    """A number of particles that keeps the time about level from small communities to large ones."""
    return 32 * min(max(400 // n_local, 2), 16)


class Evidence:
    """The likelihood analysis of one community, from the pool's ``traits`` and which are ``present``.

    This is the entry point for sweeps: it needs no labels, and spends nearly all its time without the GIL.
    """

    def __init__(
        self,
        traits: np.ndarray,
        present: np.ndarray,
        prior: TauPrior,
        *,
        seed: int = 1,
        particles: int | None = None,
    ) -> None:
        n_local, n_regional = int(np.count_nonzero(present)), len(traits)
        check_richness(n_local, n_regional)
        self.traits, self.present, self.prior, self.seed = traits, present, prior, seed
        self._mean, self._sd = float(traits.mean()), float(traits.std(ddof=1))
        standardised = (traits - self._mean) / self._sd
        self._species = np.sort(standardised[present]), np.sort(standardised[~present])
        low, high = self._log_tau(prior.low), self._log_tau(prior.high)
        self._prior = (low, high if high - low > 1e-9 else low, 0.0 if prior.log else 1.0)
        prior_area = _log_prior_area(*self._prior)

        neutral = (
            math.lgamma(n_local + 1) + math.lgamma(n_regional - n_local + 1) - math.lgamma(n_regional + 1)
        )
        curve, count, centre, spread = filtering_tau(*self._species, self._prior)
        self._optimum_guess = centre, spread
        filtering = integrate(curve, count)[0] - prior_area
        curves = {
            "filtering": (curve, count),
            "competition": competition_tau(
                *self._species,
                self._prior,
                rival=max(neutral, filtering) + prior_area,
                particles=particles or default_particles(n_local),
                seed=seed,
            ),
        }
        competition = integrate(*curves["competition"])[0] - prior_area

        self.log_evidence = {"neutral": neutral, "filtering": filtering, "competition": competition}
        """For each model, the log of the probability that it gives exactly this community."""
        top = max(self.log_evidence.values())
        odds = {model: math.exp(self.log_evidence.get(model, -math.inf) - top) for model in MODELS}
        self.probabilities = {model: value / sum(odds.values()) for model, value in odds.items()}
        self.tau = {model: self._tau_posterior(*fine_curve(*curve)) for model, curve in curves.items()}

    def optimum(self, tau: float | None = None) -> Posterior:
        """The posterior of the optimum under filtering: at one ``tau``, or averaged over τ's posterior."""
        if tau is None:
            grid, height = fine_curve(*filtering_optimum(*self._species, self._prior, *self._optimum_guess))
        else:
            grid, height = optimum_given_tau(*self._species, self._log_tau(tau), *self._optimum_guess)
        return Posterior.from_grid(self._mean + self._sd * grid, height)

    def _log_tau(self, tau: float) -> float:
        """On the scale of the standardised trait."""
        return math.log(tau) - 2 * math.log(self._sd)

    def _tau_posterior(self, log_tau: np.ndarray, height: np.ndarray) -> Posterior:
        tau = np.exp(log_tau + 2 * math.log(self._sd)).clip(self.prior.low, self.prior.high)
        return Posterior.from_grid(tau, height * (tau[0] / tau))


def _log_prior_area(low: float, high: float, power: float) -> float:
    if low == high:
        return power * low
    return high + math.log(-math.expm1(low - high)) if power else math.log(high - low)


def infer_by_likelihood(
    community: Community, *, tau_prior: object = None, seed: int = 1, particles: int | None = None
) -> AssemblyFit:
    """Weigh the models by their likelihoods. More ``particles`` make that of competition more precise."""
    prior = tau_prior_for(community.pool, tau_prior)
    particles = None if particles is None else PARTICLES.check("particles", particles)
    evidence = Evidence(
        community.pool.trait.to_numpy(), community.present, prior, seed=seed, particles=particles
    )
    return AssemblyFit(
        probabilities=pd.Series(evidence.probabilities, name="probability"),
        tau=evidence.tau,
        optimum=evidence.optimum(),
        tau_prior=prior,
        method="likelihood",
        seed=seed,
        evidence=evidence,
        notes=tuple(
            f"The model {name!r} has no likelihood, so only the forest and ABC can choose it."
            for name in MODELS
            if name not in evidence.log_evidence
        ),
    )
