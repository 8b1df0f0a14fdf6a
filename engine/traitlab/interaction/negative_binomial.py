"""The negative-binomial fit of log μ_ij = R_i + C_j + b_te·t_j·e_i, with one θ for the whole table."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from traitlab.errors import InputError
from traitlab.interaction.negative_binomial_likelihood import tally_counts
from traitlab.interaction.negative_binomial_newton import climb, start_from_margins
from traitlab.parallel import checkpoint

_TOLERANCE = 1e-9
_MOST_STEPS = 300


@dataclass(frozen=True, eq=False)
class TableFit:
    """A maximum-likelihood fit: log μ = sites[:, None] + covariates.T @ species_terms."""

    covariates: np.ndarray
    sites: np.ndarray
    species_terms: np.ndarray
    phi: float
    log_likelihood: float
    separated: bool

    @property
    def theta(self) -> float:
        return 1 / self.phi if self.phi else math.inf

    @property
    def means(self) -> np.ndarray:
        return np.exp(self.sites[:, None] + self.covariates.T @ self.species_terms)


def fit_table(
    counts: np.ndarray,
    variables: np.ndarray | None = None,
    traits: np.ndarray | None = None,
    *,
    theta: float | None = None,
    start: TableFit | None = None,
) -> TableFit:
    """Fit site and species effects, and species' slopes on any ``variables``."""
    n, m = counts.shape
    counts = np.require(counts, float, ["C", "W"])
    covariates = np.vstack([np.ones(n), *([] if variables is None else variables.T)])
    traits = np.empty((m, 0)) if traits is None else np.require(traits, float, ["C", "W"])
    sites, species_terms = np.empty(n), np.zeros((len(covariates), m))
    if start is None:
        start_from_margins(counts, sites, species_terms)
    else:
        sites[:], species_terms[: len(start.species_terms)] = start.sites, start.species_terms
    phi = 1 / theta if theta else start.phi if start else 1.0
    tally = tally_counts(counts.ravel())
    steps = min(_MOST_STEPS, max(3, 3_000_000 // species_terms.size // n))
    for _ in range(_MOST_STEPS // steps):
        checkpoint()
        reached, phi, drift, done = climb(
            counts, tally, covariates, traits, sites, species_terms, phi, theta is None, _TOLERANCE, steps
        )
        if done:
            break
    else:
        raise InputError("The negative-binomial fit did not converge.")
    constant = gammaln(counts[counts > 1] + 1).sum()
    return TableFit(covariates, sites, species_terms, phi, reached - constant, drift > 0.02)
