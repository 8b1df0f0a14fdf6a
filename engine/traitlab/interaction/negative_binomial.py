"""The negative-binomial fit of log μ_ij = R_i + C_j + b_te·t_j·e_i, with one θ for the whole table."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import gammaln

from traitlab.data.survey import Survey
from traitlab.errors import InputError
from traitlab.interaction.design import Dropped, Names, prepare
from traitlab.interaction.method import Design
from traitlab.interaction.negative_binomial_likelihood import tally_counts
from traitlab.interaction.negative_binomial_newton import (
    MOST_STEPS,
    NEGLIGIBLE,
    PATIENCE,
    climb,
    newton_step,
    start_from_margins,
)
from traitlab.parallel import checkpoint
from traitlab.results import Result

LARGEST_COUNT = 1e9
"""Beyond this, rounding in the log-likelihood would show in the likelihood ratio."""
MOST_CELLS = 5_000_000
MOST_SLOPES = 50
MOST_COEFFICIENTS = 500
TOLERANCE = 1e-9
FEW = 8
"""With this few sites or species, the likelihood can peak both at the Poisson limit and at a finite θ."""
SEPARATION_NOTE = (
    "The likelihood keeps rising as the interaction grows without bound (separation), and the likelihood "
    "ratio is its limit. Estimates are for the table with half a record spread over all cells: trust their "
    "signs, not their sizes."
)


def check_counts(abundance: np.ndarray, what: str) -> None:
    """Refuse a table that a count model cannot take. ``what`` names the analysis."""
    if abundance.size > MOST_CELLS:
        raise InputError(f"{what} takes at most {MOST_CELLS:,} sites × species, not {abundance.size:,}.")
    broken = abundance != np.floor(abundance)
    if broken.any():
        raise InputError(
            f"{what} needs counts, but the table has values such as {abundance[broken][0]:.10g}. "
            "For cover or biomass, use the two-way test."
        )
    if abundance.max() > LARGEST_COUNT:
        raise InputError(f"{what} takes counts up to {LARGEST_COUNT:,.0f}, not {abundance.max():.3g}.")


def log_factorials(counts: np.ndarray) -> float:
    """Σ log y!, the part of a log-likelihood that the kernels leave out."""
    return float(gammaln(counts[counts > 1] + 1).sum())


def theta_of(phi: float) -> float:
    """θ = 1/φ, which is infinite for Poisson counts."""
    return 1 / phi if phi else math.inf


def kernel_array(values: np.ndarray) -> np.ndarray:
    """The one kind of array that kernels are compiled for."""
    return np.require(values, float, ["C", "W"])


def with_ones(columns: np.ndarray) -> np.ndarray:
    """A row of ones, and then the ``columns`` as rows."""
    return kernel_array(np.vstack([np.ones(len(columns)), columns.T]))


def slope_constraint(traits: np.ndarray) -> np.ndarray:
    """The traits as the solver takes them: none where, with m − 1 of them, they leave slopes free."""
    m, q = traits.shape
    return np.empty((m, 0)) if q >= m - 1 else kernel_array(traits)


@dataclass(frozen=True, eq=False)
class TableFit:
    """A maximum-likelihood fit: log μ = sites[:, None] + covariates.T @ species_terms, and φ = 1/θ.

    ``constraint`` is the solver's traits, and ``drift`` the change of slopes that it would have made next.
    """

    covariates: np.ndarray
    sites: np.ndarray
    species_terms: np.ndarray
    phi: float
    log_likelihood: float
    constraint: np.ndarray
    drift: float

    @cached_property
    def separated(self) -> bool:
        """Whether the maximum lies at infinite slopes. The fitted means are then very near their limit.

        Either the slopes are still moving, or the likelihood has gone flat along some contrast of them,
        which then swamps the variance of an arbitrary contrast.
        """
        contrast, means = np.zeros(self.species_terms.shape), self.means
        contrast[1:] = np.cos(np.arange(contrast[1:].size) ** 2).reshape(contrast[1:].shape)
        contrast -= contrast.mean(axis=1, keepdims=True)
        weights, sites = means / (1 + self.phi * means), np.zeros(self.sites.size)
        variance = 2 * newton_step(weights, self.covariates, self.constraint, sites, contrast, 1e-14)
        return self.drift > 0.02 or variance > 1e7

    @property
    def theta(self) -> float:
        return theta_of(self.phi)

    @property
    def means(self) -> np.ndarray:
        return np.exp(self.sites[:, None] + self.covariates.T @ self.species_terms)

    def coefficients(self, traits: np.ndarray) -> np.ndarray:
        """The b_te, traits × variables, of a fit to these centred ``traits``."""
        return np.linalg.lstsq(traits, self.species_terms[1:].T)[0]


def _climb_from(
    start: TableFit | None,
    counts: np.ndarray,
    covariates: np.ndarray,
    traits: np.ndarray,
    theta: float | None,
) -> TableFit | None:
    sites, species_terms = np.empty(counts.shape[0]), np.zeros((len(covariates), counts.shape[1]))
    if start is None:
        start_from_margins(counts, sites, species_terms)
    else:
        sites[:], species_terms[: len(start.species_terms)] = start.sites, start.species_terms
    phi = 1 / theta if theta else start.phi if start else 1.0
    tally = tally_counts(counts.ravel())
    steps = min(MOST_STEPS, max(6, 30_000_000 // counts.size // len(covariates)))
    for taken in range(0, MOST_STEPS, steps):
        checkpoint()
        tolerance = TOLERANCE if taken < PATIENCE else NEGLIGIBLE
        reached, phi, drift, done = climb(
            counts, tally, covariates, traits, sites, species_terms, phi, theta is None, tolerance, steps
        )
        if done:
            log_likelihood = reached - log_factorials(counts)
            return TableFit(covariates, sites, species_terms, phi, log_likelihood, traits, drift)
    return None


def fit_table(
    counts: np.ndarray,
    variables: np.ndarray | None = None,
    traits: np.ndarray | None = None,
    *,
    theta: float | None = None,
    start: TableFit | None = None,
) -> TableFit:
    """Fit site and species effects, and species' slopes on any ``variables`` (sites × p).

    Slopes are linear in the ``traits`` (species × q), or free where none are given. ``theta`` fixes θ, and
    infinity means Poisson. ``start`` is the fit of a smaller model to the same table.
    """
    n, m = counts.shape
    counts = kernel_array(counts)
    covariates = with_ones(np.empty((n, 0)) if variables is None else variables)
    traits = slope_constraint(np.empty((m, 0)) if traits is None else traits)
    p, q = len(covariates) - 1, traits.shape[1]
    if p > MOST_SLOPES or p * q > MOST_COEFFICIENTS:
        raise InputError(
            f"The negative-binomial fit takes at most {MOST_SLOPES} variable columns and {MOST_COEFFICIENTS} "
            "trait × variable products. Choose fewer, or merge levels of factors."
        )
    fit = _climb_from(start, counts, covariates, traits, theta)
    if fit is None:
        raise InputError("The negative-binomial fit does not converge on this table. Use the two-way test.")
    if theta is None and min(n, m) <= FEW:
        rival = _climb_from(None, counts, covariates, traits, math.inf if fit.phi else None)
        if rival and rival.log_likelihood > fit.log_likelihood:
            return rival
    return fit


def fit_with_and_without(design: Design) -> tuple[TableFit, TableFit, float]:
    """The fits without and with the interaction, each with its own θ, and their likelihood ratio."""
    null = fit_table(design.abundance)
    full = fit_table(design.abundance, design.variables, design.traits, start=null)
    return null, full, max(0.0, 2 * (full.log_likelihood - null.log_likelihood))


def finite_coefficients(design: Design, fit: TableFit) -> np.ndarray:
    """The b_te of ``fit``; under separation, those at its θ once half a record is spread over the table."""
    if fit.separated:
        counts = design.abundance
        spread = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        padded = counts + spread * 0.5 / np.count_nonzero(counts)
        fit = fit_table(padded, design.variables, design.traits, theta=fit.theta)
    return fit.coefficients(design.traits)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class NegativeBinomialFit(Result):
    """Equation 1 of ter Braak et al. (2017), fitted by maximum likelihood.

    ``coefficients`` (traits × variables) are for standardised columns; see ``notes`` if ``separated``.
    θ is infinite where the counts vary no more than Poisson counts do.
    """

    coefficients: pd.DataFrame
    theta: float
    theta_null: float
    log_likelihood: float
    log_likelihood_null: float
    likelihood_ratio: float
    fitted: pd.DataFrame
    separated: bool
    dropped: Dropped
    notes: tuple[str, ...]

    @property
    def estimate(self) -> float:
        """b_te, where there is a single product."""
        return float(self.coefficients.to_numpy().item()) if self.coefficients.size == 1 else math.nan

    @property
    def verdict(self) -> str:
        summary = (
            f"θ = {self.theta:.3g} and the likelihood ratio is {self.likelihood_ratio:.4g}. This is a fit, "
            "not a test: species that differ for other reasons also give a large ratio."
        )
        return " ".join([summary, *self.notes, str(self.dropped)]).strip()

    def to_frame(self) -> pd.DataFrame:
        return self.coefficients.melt(value_name="estimate", ignore_index=False).reset_index()


def fit_negative_binomial(survey: Survey, trait: Names = None, variable: Names = None) -> NegativeBinomialFit:
    """Fit log μ = site + species + b_te·t·e to counts with variance μ + μ²/θ, with and without b_te.

    Several traits or variables (``None`` is all) are fitted together. In R this is
    ``MASS::glm.nb(y ~ site + species + t:e)``, or ``mvabund::traitglm(composition = TRUE)``, whose
    coefficient is b_te times the sd of the product column.
    """
    prepared = prepare(survey, trait, variable)
    check_counts(prepared.design.abundance, "The negative-binomial fit")
    null, full, ratio = fit_with_and_without(prepared.design)
    return NegativeBinomialFit(
        coefficients=pd.DataFrame(
            finite_coefficients(prepared.design, full),
            index=pd.Index(prepared.trait_columns, name="trait"),
            columns=pd.Index(prepared.variable_columns, name="variable"),
        ),
        theta=full.theta,
        theta_null=null.theta,
        log_likelihood=full.log_likelihood,
        log_likelihood_null=null.log_likelihood,
        likelihood_ratio=ratio,
        fitted=pd.DataFrame(full.means, index=prepared.sites, columns=prepared.species),
        separated=full.separated,
        dropped=prepared.dropped,
        notes=prepared.notes + (SEPARATION_NOTE,) * full.separated,
    )
