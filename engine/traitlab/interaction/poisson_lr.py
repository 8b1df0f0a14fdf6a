"""The Poisson likelihood-ratio test by sites, by species and max (ter Braak, Peres-Neto & Dray 2017).

The statistic is the drop in deviance between ``glm(y ~ site + species, poisson)`` and the same model
with all trait × variable products. Permutation takes care of overdispersion, so abundances need not be
counts, and the p-values do not depend on their unit.
"""

import math

import numpy as np

from traitlab.compilation import kernel
from traitlab.interaction.margins import Margin, margins
from traitlab.interaction.max_test import max_test
from traitlab.interaction.method import Design, Method, Outcome
from traitlab.interaction.poisson_lr_newton import exact_gains
from traitlab.interaction.poisson_lr_series import series_gains
from traitlab.resampling import draw_null

SEPARATED = (
    "The species replace each other along the variable strictly in the order of the trait, so the best "
    "fit has an infinite b_te. The estimate is for the table with half a record spread over all cells: "
    "trust its sign, not its size."
)


@kernel
def _perfectly_sorted(abundance: np.ndarray, traits: np.ndarray, variables: np.ndarray) -> bool:
    """Whether no two records go against a rise of t with e, or none against a fall."""
    n, m = abundance.shape
    low, high = np.empty(n), np.empty(n)
    rising = falling = True
    for i in range(n):
        low[i], high[i] = math.inf, -math.inf
        for j in range(m):
            if abundance[i, j] > 0.0:
                low[i], high[i] = min(low[i], traits[j, 0]), max(high[i], traits[j, 0])
        for k in range(i):
            if variables[i, 0] != variables[k, 0]:
                first, second = (i, k) if variables[i, 0] < variables[k, 0] else (k, i)
                rising = rising and high[first] <= low[second]
                falling = falling and low[first] >= high[second]
        if not (rising or falling):
            return False
    return True


def _fit(sites: Margin) -> tuple[float, float]:
    """The gain of the survey as observed, and its first coefficient."""
    observed = np.arange(sites.weights.size, dtype=np.uint32).reshape(1, -1)
    gains, coefficient = exact_gains(*sites[:5], observed)
    return float(gains[0]), coefficient / sites.other_sd if coefficient else 0.0


def _estimate(design: Design, sites: Margin, fitted: float) -> tuple[float, tuple[str, ...]]:
    if not _perfectly_sorted(design.abundance, design.traits, design.variables):
        return fitted, ()
    records = np.count_nonzero(design.abundance)
    return _fit(sites._replace(sums=sites.sums * records / (records + 0.5)))[1], (SEPARATED,)


def poisson_estimate(design: Design) -> tuple[float, tuple[str, ...]]:
    """The Poisson estimate of b_te for one trait and one variable, with a note if they are separated."""
    sites = margins(design)[0]
    return _estimate(design, sites, _fit(sites)[1])


def _exact(margin: Margin, orders: np.ndarray) -> np.ndarray:
    cells = margin.weights.size * margin.other_weights.size
    cost = 50.0 * cells * (1 + min(margin.values.shape[1], len(margin.sums)))
    return draw_null(
        lambda start, stop: exact_gains(*margin[:5], orders[start:stop])[0], len(orders), cost=cost
    )


def _by_series(margin: Margin, orders: np.ndarray) -> np.ndarray:
    gains = series_gains(*margin[:5], orders)
    failed = np.isnan(gains).nonzero()[0]
    if failed.size:
        gains[failed] = _exact(margin, orders[failed])
    return gains


def poisson_lr(design: Design, resamples: int, seed: int) -> Outcome:
    """Permute the variables among sites, and the traits among species, refitting the model each time."""
    sites, species, total = margins(design)
    gain, coefficient = _fit(sites)
    n, m = design.abundance.shape
    narrow, wide = sorted((design.traits.shape[1], design.variables.shape[1]))
    estimate, notes = _estimate(design, sites, coefficient) if wide == 1 else (math.nan, ())
    gains, cost = (_by_series, 50.0 * (n + m)) if wide == 1 else (_exact, 50.0 * n * m * (1 + narrow))
    return max_test(
        lambda margin, orders: 2 * total * gains(margin, orders),
        design,
        (sites, species),
        resamples,
        seed,
        cost=cost,
        observed=2 * total * gain,
        estimate=estimate,
        notes=notes,
    )


METHOD = Method(
    name="poisson_lr",
    label="Poisson max test",
    help="Fits the log-linear model, permutes sites and then species, and takes the larger p-value.",
    citation="ter Braak, Peres-Neto & Dray (2017)",
    run=poisson_lr,
    handles_blocks=True,
)
