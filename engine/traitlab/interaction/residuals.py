"""Randomised probability-integral-transform residuals, and Dunn-Smyth residuals made from them."""

import numpy as np
import pandas as pd
from scipy.special import betainc, gammainc, gammaincc, ndtri

from traitlab.compilation import kernel
from traitlab.data.survey import Survey
from traitlab.errors import InputError
from traitlab.interaction.design import Names, prepare, variable_names
from traitlab.interaction.negative_binomial import check_counts, fit_table
from traitlab.randomness import check_seed, child_seed, stream, uniform

SMALLEST_FITTED = 1e-6
"""Fitted values are reported as no less than this. Under separation they tend to 0."""


@kernel
def _uniforms(seed: int, count: int) -> np.ndarray:
    state, draws = stream(seed, np.int64(0)), np.empty(count)  # type: ignore[arg-type]
    for k in range(count):
        draws[k] = uniform(state)
    return draws


def _tail(counts: np.ndarray, means: np.ndarray, phi: float, upper: bool) -> np.ndarray:
    """P(Y < count), or P(Y ≥ count) for the ``upper`` tail."""
    tail, some = np.full(counts.shape, float(upper)), counts > 0
    counts, means = counts[some], means[some]
    if phi == 0:
        tail[some] = gammainc(counts, means) if upper else gammaincc(counts, means)
    elif upper:
        tail[some] = betainc(counts, 1 / phi, phi * means / (1 + phi * means))
    else:
        tail[some] = betainc(1 / phi, counts, 1 / (1 + phi * means))
    return tail


def probability_transform(
    counts: np.ndarray, means: np.ndarray, phi: float, seed: int, *, upper: bool = False
) -> np.ndarray:
    """u = q·F(y) + (1 − q)·F(y − 1) with q uniform; or, with ``upper``, 1 − u without its rounding."""
    share = _uniforms(child_seed(seed, "probability transform"), counts.size).reshape(counts.shape)
    return share * _tail(counts + 1, means, phi, upper) + (1 - share) * _tail(counts, means, phi, upper)


def dunn_smyth_residuals(survey: Survey, variable: Names = None, *, seed: int | None = 1) -> pd.DataFrame:
    """Residuals of the negative-binomial model site + species + species:variable (Dunn & Smyth 1996).

    They are Φ⁻¹(u), which is standard normal at every fitted value if the model suits the counts. One row a
    cell: site, species, count, fitted, residual. ``attrs`` holds θ, the seed, and what was left out.
    In R this is ``residuals`` of a ``mvabund::manyglm`` fit to the stacked table.
    """
    seed = check_seed(seed)
    variables = variable_names(survey, variable, None)
    # The model has no trait, so a stand-in keeps every species that lacks one.
    stand_in = pd.DataFrame({"position": range(len(survey.traits))}, index=survey.traits.index)
    prepared = prepare(Survey(survey.abundance, stand_in, survey.environment), None, variables)
    counts = prepared.design.abundance
    check_counts(counts, "The residual plot")
    (n, m), slopes = counts.shape, len(prepared.variable_columns)
    if slopes > n - 2:
        raise InputError(
            f"Each species would have {slopes} slopes, and {n} sites allow at most {n - 2}. "
            "Choose fewer variables, or merge levels of factors."
        )
    fit = fit_table(counts, prepared.design.variables, start=fit_table(counts))
    means = fit.means
    below, above = (probability_transform(counts, means, fit.phi, seed, upper=side) for side in (False, True))
    residuals = np.copysign(ndtri(np.maximum(np.minimum(below, above), 1e-300)), below - above)
    frame = pd.DataFrame(
        {
            "site": prepared.sites.repeat(m),
            "species": prepared.species.take(np.tile(np.arange(m), n)),
            "count": counts.ravel(),
            "fitted": np.maximum(means, SMALLEST_FITTED).ravel(),
            "residual": residuals.ravel(),
        }
    )
    frame.attrs = {"theta": fit.theta, "seed": seed, "dropped": str(prepared.dropped)}
    return frame
