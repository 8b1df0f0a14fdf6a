"""The PIT-trap site bootstrap of the negative-binomial likelihood ratio: mvabund's ``anova.traitglm``.

Each count becomes its probability u under the null fit. A bootstrap gives every site the u of a site drawn
with replacement, turns them back into counts under its own fitted distributions, and refits both models.
Species are never resampled, which is why the test finds links that are not there (ter Braak et al. 2017).
"""

import math

import numpy as np

from traitlab.compilation import kernel, vector_kernel
from traitlab.interaction.method import Design, Method, Outcome
from traitlab.interaction.negative_binomial import (
    FEW,
    SEPARATION_NOTE,
    TOLERANCE,
    TableFit,
    check_counts,
    finite_coefficients,
    fit_with_and_without,
    slope_constraint,
)
from traitlab.interaction.negative_binomial_likelihood import tally_counts
from traitlab.interaction.negative_binomial_newton import MOST_STEPS, climb, start_from_margins
from traitlab.interaction.residuals import probability_transform
from traitlab.parallel import checkpoint, chunks
from traitlab.randomness import below, child_seed, stream
from traitlab.resampling import draw_null, upper_p_value

_LONGEST_WALK = 1 << 15
"""Quantiles up to this come from summing probabilities, and larger ones from SciPy."""
_EDGE = 1e-10
_QUICK_TOLERANCE = 1e-3
_NEAR_TIE = 0.05


@kernel
def _quantile_tables(
    levels: np.ndarray, means: np.ndarray, phi: float, seed: int, start: int, stop: int
) -> np.ndarray:
    """Bootstrap tables ``start`` to ``stop``. A cell whose quantile is out of reach holds minus its level."""
    (n, m), count = means.shape, stop - start
    drawn, tables = np.empty((n, count), np.int64), np.empty((count, n, m))
    for k in range(count):
        state = stream(seed, start + k)
        for i in range(n):
            drawn[i, k] = below(state, n)
    cumulative = np.empty(_LONGEST_WALK)
    for i in range(n):
        for j in range(m):
            mean, highest = means[i, j], 0.0
            for k in range(count):
                highest = max(highest, levels[drawn[i, k], j])
            mass = total = math.exp(-math.log1p(phi * mean) / phi if phi > 0.0 else -mean)
            ratio, last = mean / (1.0 + phi * mean), 0
            reach = _LONGEST_WALK - 1 if mass > 1e-290 and mean < _LONGEST_WALK else 0
            cumulative[0] = total
            while total < highest and last < reach:
                mass *= ratio * (1.0 + phi * last) / (last + 1)
                total += mass
                last += 1
                cumulative[last] = total
            for k in range(count):
                level, found, span = levels[drawn[i, k], j], 0, last + 1
                while span > 1:  # Bisection with no branch to mispredict.
                    half = span >> 1
                    found += half * (cumulative[np.uint64(found + half - 1)] < level)
                    span -= half
                tables[k, i, j] = found if level <= total else -level
    return tables


def bootstrap_tables(levels: np.ndarray, null: TableFit, seed: int, start: int, stop: int) -> np.ndarray:
    """The counts of bootstraps ``start`` to ``stop``, from the observed cells' probability ``levels``."""
    means = null.means
    tables = _quantile_tables(levels, means, null.phi, seed, start, stop)
    if tables.min() < 0:
        from scipy.stats import nbinom, poisson

        for table in tables:
            checkpoint()
            far = table < 0
            level, mean = -table[far], means[far]
            if null.phi:
                table[far] = nbinom.ppf(level, null.theta, 1 / (1 + null.phi * mean))
            else:
                table[far] = poisson.ppf(level, mean)
    return tables


@vector_kernel
def likelihood_ratios(
    tables: np.ndarray, covariates: np.ndarray, traits: np.ndarray, observed: float
) -> np.ndarray:
    """Each table's likelihood ratio, or NaN where a fit fails, which then counts against significance.

    A quick fit is good to about 0.001. Small tables, and ratios near the ``observed`` one, get a full fit.
    """
    count, n, m = tables.shape
    ratios, sites, species_terms = np.zeros(count), np.empty(n), np.empty((covariates.shape[0], m))
    small, best = min(n, m) <= FEW, np.empty(2)
    steps = int(np.int64(MOST_STEPS))  # A literal would have climb compiled a second time.
    for k in range(count):
        counts = tables[k]
        tally = tally_counts(counts.reshape(n * m))
        tolerance = TOLERANCE if small else _QUICK_TOLERANCE
        while tally[0] > 0.0:
            for attempt in range(1 + small):
                phi, free = 1.0 - attempt, attempt == 0
                start_from_margins(counts, sites, species_terms)
                for model in range(2):
                    rows = covariates.shape[0] if model else 1
                    used, terms = covariates[:rows], species_terms[:rows]
                    reached, phi, _, done = climb(
                        counts, tally, used, traits, sites, terms, phi, free, tolerance, steps
                    )
                    if free or reached > best[model]:
                        best[model] = reached if done else np.nan
            ratio = 2.0 * (best[1] - best[0])
            ratios[k] = 0.0 if ratio < 0.0 else ratio
            if tolerance == TOLERANCE or abs(ratio - observed) > _NEAR_TIE:
                break
            tolerance = TOLERANCE
    return ratios


def pit_trap_test(design: Design, resamples: int, seed: int) -> Outcome:
    """Test all trait × variable products jointly, by bootstrapping sites."""
    counts = design.abundance
    check_counts(counts, "The PIT-trap test")
    null, full, observed = fit_with_and_without(design)
    levels = np.clip(probability_transform(counts, null.means, null.phi, seed), _EDGE, 1 - _EDGE)
    traits, site_seed = slope_constraint(design.traits), child_seed(seed, "PIT-trap")
    products = traits.shape[1] * design.variables.shape[1]
    cost = 15 * counts.size * len(full.covariates) + products**2 * (products + 3 * len(traits))

    def ratios(start: int, stop: int) -> np.ndarray:
        found = []
        for piece in chunks(stop - start, 100_000_000 // cost):  # Large tables are not all held at once.
            checkpoint()
            tables = bootstrap_tables(levels, null, site_seed, start + piece.start, start + piece.stop)
            found.append(likelihood_ratios(tables, full.covariates, traits, observed))
        return np.concatenate(found)

    drawn = draw_null(ratios, resamples, cost=4 * cost)
    failed = np.isnan(drawn)
    p_value = upper_p_value(observed - 10 * TOLERANCE, drawn)
    estimate = finite_coefficients(design, full).item() if design.single else math.nan
    notes = [SEPARATION_NOTE] * full.separated
    if p_value <= 0.05:
        notes.append(
            "This test resamples sites only, so it also finds a link where species differ in their response "
            "for reasons other than the trait. The two-way test does not."
        )
    if failed.any():
        notes.append(f"{failed.sum()} bootstrap fits did not converge; they count against significance.")
    return Outcome(
        statistic=observed,
        statistic_sites=observed,
        p_value=p_value,
        p_sites=p_value,
        smallest_p=1 / (1 + resamples),
        null_sites=drawn[~failed],
        estimate=estimate,
        theta=full.theta,
        notes=tuple(notes),
    )


METHOD = Method(
    name="pit_trap",
    label="PIT-trap site bootstrap",
    help="The negative-binomial test of mvabund's anova.traitglm. It resamples sites only, so it often finds "
    "a link where species merely differ in their response to the environment.",
    citation="Warton, Shipley & Hastie 2015",
    run=pit_trap_test,
    needs_counts=True,
)
