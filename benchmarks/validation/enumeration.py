"""The exact probability of a community, by summing over every order of entry. For small pools only.

Nothing here is shared with the engine's likelihood: it follows the definition of the process.
"""

import numpy as np
from scipy.special import logsumexp

from traitlab.assembly.priors import TauPrior


def log_probability(
    traits: np.ndarray, present: np.ndarray, tau: np.ndarray, optimum: np.ndarray | None = None
) -> np.ndarray:
    """log P(community) for each τ: under filtering with the matching ``optimum``, else under competition.

    What happens next depends only on who is in, so the sum runs over subsets. Tied species are counted and
    not told apart, which brings large communities with few distinct traits within reach.
    """
    values, kind = np.unique(traits, return_inverse=True)
    in_pool, wanted = np.bincount(kind), np.bincount(kind[present], minlength=len(values))
    states, log_chance = np.zeros((1, len(values)), dtype=np.int64), np.zeros((1, len(tau)))
    place = np.cumprod([1, *(wanted[:-1] + 1)])
    with np.errstate(divide="ignore", invalid="ignore"):
        for entered in range(present.sum()):
            if optimum is not None:
                log_weight = -((values[None, :, None] - optimum) ** 2) / tau
            elif entered:
                distance = values - (states @ values / entered)[:, None]
                log_weight = np.log(-np.expm1(-(distance[:, :, None] ** 2) / tau))
            else:
                log_weight = np.zeros((1, len(values), len(tau)))
            total = logsumexp(log_weight + np.log(in_pool - states)[:, :, None], axis=1, keepdims=True)
            steps = log_chance[:, None] + log_weight - total
            state, entrant = np.nonzero(states < wanted)
            arrivals = steps[state, entrant] + np.log((wanted - states)[state, entrant])[:, None]
            codes, target = np.unique(states[state] @ place + place[entrant], return_inverse=True)
            states, log_chance = (
                codes[:, None] // place % (wanted + 1),
                np.full((len(codes), len(tau)), -np.inf),
            )
            for each in np.flatnonzero(wanted):
                rows = target[entrant == each]
                log_chance[rows] = np.logaddexp(log_chance[rows], arrivals[entrant == each])
    return log_chance[0]


def tau_rule(prior: TauPrior, nodes: int = 16) -> tuple[np.ndarray, np.ndarray]:
    """Values of τ and their shares of the prior, by Gauss–Legendre quadrature in log τ."""
    if prior.fixed:
        return np.array([prior.low]), np.ones(1)
    position, weight = np.polynomial.legendre.leggauss(nodes)
    tau = prior.low * (prior.high / prior.low) ** ((1 + position) / 2)
    weight = weight * tau * prior.density(tau)
    return tau, weight / weight.sum()


def log_competition_evidence(
    traits: np.ndarray, present: np.ndarray, prior: TauPrior, nodes: int = 16
) -> float:
    tau, share = tau_rule(prior, nodes)
    return float(logsumexp(log_probability(traits, present, tau), b=share))


def filtering_posterior(
    traits: np.ndarray, present: np.ndarray, prior: TauPrior, optima: int = 301
) -> tuple[float, float, float]:
    """The log evidence of filtering, and the posterior means of τ and of the optimum."""
    tau, share = tau_rule(prior)
    scores = np.linspace(-5, 5, optima)
    mass = np.outer(np.exp(-(scores**2) / 2), share).ravel()
    tau, optimum = (grid.ravel() for grid in np.meshgrid(tau, traits.mean() + traits.std(ddof=1) * scores))
    log_joint = log_probability(traits, present, tau, optimum) + np.log(mass / mass.sum())
    evidence = float(logsumexp(log_joint))
    posterior = np.exp(log_joint - evidence)
    return evidence, float(posterior @ tau), float(posterior @ optimum)
