"""The mixed model in which species' slopes scatter around a line in the trait (ter Braak et al., Eq. 2)."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtrit

from traitlab.data.survey import Survey
from traitlab.errors import InputError, check_choice
from traitlab.interaction.design import Dropped, Names, prepare
from traitlab.interaction.method import Design, Method, Outcome
from traitlab.interaction.mixed_model_laplace import Laplace
from traitlab.interaction.negative_binomial import check_counts, fit_table, log_factorials, theta_of
from traitlab.parallel import one_blas_thread
from traitlab.results import Result

FAMILIES = ("negative_binomial", "poisson")
MOST_EFFECTS = 2_500
"""The most sites and species together: a Newton step factors a matrix with a row for each."""


@dataclass(frozen=True, eq=False)
class RandomSlopes:
    """A fit as arrays. ``covariance`` is the inverse information of the ``coefficients``, as glmmTMB's is.

    The species are the replicates. Maximum likelihood divides their scatter by m where m − q − 1 is due, so
    tests and intervals undo that and refer to F and t. With equally informative species that is exact.
    """

    coefficients: np.ndarray
    covariance: np.ndarray
    slope_sd: float
    theta: float
    log_likelihood: float
    deviations: np.ndarray

    @property
    def degrees_of_freedom(self) -> int:
        return self.deviations.size - self.coefficients.size - 1

    @property
    def _unbiased_covariance(self) -> np.ndarray:
        return self.covariance * self.deviations.size / self.degrees_of_freedom

    @property
    def statistic(self) -> float:
        """Wald's F for all coefficients together."""
        wald = self.coefficients @ np.linalg.solve(self._unbiased_covariance, self.coefficients)
        return float(wald) / self.coefficients.size

    @property
    def p_value(self) -> float:
        return float(fdtrc(self.coefficients.size, self.degrees_of_freedom, self.statistic))

    @property
    def intervals(self) -> np.ndarray:
        """95% limits, a row for each coefficient."""
        half = stdtrit(self.degrees_of_freedom, 0.975) * np.sqrt(self._unbiased_covariance.diagonal())
        return np.column_stack([self.coefficients - half, self.coefficients + half])

    @property
    def notes(self) -> tuple[str, ...]:
        notes = []
        if self.slope_sd == 0:
            notes.append("The species' slopes scatter no more than chance explains, so their sd is 0.")
        if self.p_value <= 0.05:
            notes.append(
                "This model also finds a link where the trait interacts only with an unmeasured variable. "
                "The two-way test does not."
            )
        return tuple(notes)


def _check(design: Design) -> None:
    check_counts(design.abundance, "The mixed model")
    (n, m), q, p = design.abundance.shape, design.traits.shape[1], design.variables.shape[1]
    if p > 1:
        raise InputError(
            "The mixed model gives each species one random slope, so it takes one numeric or two-level "
            f"variable, not {p} columns. Test one variable at a time, or use the two-way test."
        )
    if m - q < 2:
        raise InputError(
            f"{q} trait columns explain the slopes of {m} species exactly, which leaves the mixed model no "
            "scatter to test against. Choose fewer traits."
        )
    if n + m > MOST_EFFECTS:
        raise InputError(
            f"The mixed model takes at most {MOST_EFFECTS:,} sites and species together, not {n + m:,}. "
            "Use the two-way test."
        )


@one_blas_thread()
def fit_random_slopes(design: Design, *, poisson: bool = False, interaction: bool = True) -> RandomSlopes:
    """Maximise the Laplace likelihood. Without ``interaction`` the traits are left out."""
    _check(design)
    counts, (n, m) = design.abundance, design.abundance.shape
    traits = design.traits if interaction else np.empty((m, 0))
    fixed = fit_table(counts, theta=math.inf if poisson else None)
    coefficients = np.empty(0)
    if interaction:
        fixed = fit_table(counts, design.variables, traits, theta=math.inf if poisson else None, start=fixed)
        coefficients = fixed.coefficients(traits)[:, 0]
    if fixed.separated:
        raise InputError(
            "The trait sorts the species along the variable perfectly (separation), so the mixed model has "
            "no finite estimate. Use the two-way test or a permutation test."
        )
    root_phi = 0.0 if poisson else math.sqrt(max(fixed.phi, 0.1 / counts.max()))
    start = np.concatenate([fixed.sites, fixed.species_terms[0], coefficients, [0.4, root_phi]])
    free = np.ones(start.size, bool)
    free[n + np.count_nonzero(counts, axis=0).argmax()] = False  # Sites and species share one constant.
    free[-1] = not poisson
    best, covariance = Laplace(counts, design.variables[:, 0], traits).maximise(start, free)
    sd, phi = abs(best.parameters[-2]), best.parameters[-1] ** 2
    return RandomSlopes(
        coefficients=best.parameters[n + m : -2],
        covariance=covariance,
        slope_sd=float(sd) if sd * sd * best.weights.sum() > 1e-5 else 0.0,
        theta=theta_of(float(phi) if phi * counts.max() > 1e-6 else 0.0),
        log_likelihood=best.value - log_factorials(counts),
        deviations=best.deviations,
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MixedModelFit(Result):
    """Equation 2 of ter Braak et al. (2017), for standardised traits and variable.

    ``coefficients`` has a row for each trait column: estimate, its maximum-likelihood se, and the 95% limits
    lower and upper. The limits and ``p_value`` allow for the number of species. ``slopes`` are the species'
    predicted slopes, relative to the average species.
    """

    coefficients: pd.DataFrame
    variable: str
    family: str
    statistic: float
    degrees_of_freedom: int
    p_value: float
    slope_sd: float
    theta: float
    log_likelihood: float
    likelihood_ratio: float
    slopes: pd.Series
    dropped: Dropped
    notes: tuple[str, ...]

    @property
    def verdict(self) -> str:
        summary = (
            f"F({len(self.coefficients)}, {self.degrees_of_freedom}) = {self.statistic:.3g}, "
            f"p = {self.p_value:.3g}. Species' slopes on {self.variable} scatter with sd {self.slope_sd:.3g} "
            "around what their traits predict."
        )
        return " ".join([summary, *self.notes, str(self.dropped)]).strip()

    def to_frame(self) -> pd.DataFrame:
        return self.coefficients.reset_index()


def fit_mixed_model(
    survey: Survey, trait: Names = None, variable: Names = None, *, family: str = "negative_binomial"
) -> MixedModelFit:
    """Fit log μ = site + species + (b_te·t + u)·e to counts, with u normal and drawn once a species.

    In R this is ``glmmTMB(y ~ site + species + t:e + (0 + e | species), family = nbinom2)``. The estimates
    are the same. The p-value and interval use F and t where glmmTMB uses the normal distribution.
    """
    poisson = check_choice(family, FAMILIES, "family") == "poisson"
    prepared = prepare(survey, trait, variable)
    design = prepared.design
    fit = fit_random_slopes(design, poisson=poisson)
    null = fit_random_slopes(design, poisson=poisson, interaction=False)
    return MixedModelFit(
        coefficients=pd.DataFrame(
            np.column_stack([fit.coefficients, np.sqrt(fit.covariance.diagonal()), fit.intervals]),
            index=pd.Index(prepared.trait_columns, name="trait"),
            columns=["estimate", "se", "lower", "upper"],
        ),
        variable=prepared.variable_columns[0],
        family=family,
        statistic=fit.statistic,
        degrees_of_freedom=fit.degrees_of_freedom,
        p_value=fit.p_value,
        slope_sd=fit.slope_sd,
        theta=fit.theta,
        log_likelihood=fit.log_likelihood,
        likelihood_ratio=max(0.0, 2 * (fit.log_likelihood - null.log_likelihood)),
        slopes=pd.Series(design.traits @ fit.coefficients + fit.deviations, prepared.species, name="slope"),
        dropped=prepared.dropped,
        notes=prepared.notes + fit.notes,
    )


def mixed_model_test(design: Design, resamples: int, seed: int) -> Outcome:
    """Wald's F test of all traits together. Nothing is resampled."""
    fit = fit_random_slopes(design)
    estimate, lower, upper = map(
        float, (fit.coefficients[0], *fit.intervals[0]) if design.single else [math.nan] * 3
    )
    return Outcome(
        statistic=fit.statistic,
        p_value=fit.p_value,
        estimate=estimate,
        interval=(lower, upper),
        theta=fit.theta,
        notes=fit.notes,
    )


METHOD = Method(
    name="mixed_model",
    label="Mixed model",
    help="Gives each species its own random slope on the variable. It allows for unmeasured traits, but not "
    "for an unmeasured variable that interacts with the trait.",
    citation="Jamil et al. 2013; ter Braak, Peres-Neto & Dray 2017",
    run=mixed_model_test,
    needs_counts=True,
)
