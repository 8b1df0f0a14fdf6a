"""The kernels that draw a simulated survey.

Every site, species and cell has its own random stream, and counts come from inverting a distribution
function. So a seed fixes the same latent values whatever the parameters and the size of the survey,
and a small move of a parameter makes a small change in each count.
"""

import math

import numpy as np

from traitlab.compilation import kernel
from traitlab.randomness import normal, restart, uniform

LARGEST_MEAN = 1e12
"""Expected counts stop here, so that counts and their totals stay whole numbers in floating point."""

_SITE, _SPECIES, _CELL = 1 << 60, 2 << 60, 3 << 60
_EXPANSION_FROM = 64.0


@kernel
def poisson_quantile(probability: float, mean: float) -> float:
    """The smallest count whose Poisson distribution function reaches ``probability``.

    Large means use the Cornish-Fisher expansion, which costs the same for any mean and whose
    distribution function is within 1e-6 of the exact one.
    """
    if mean < _EXPANSION_FROM:
        count = 0.0
        mass = math.exp(-mean)
        left = probability - mass
        while left > 0.0 and (mass > 1e-17 or count < mean):
            count += 1.0
            mass *= mean / count
            left -= mass
        return count
    tail = min(probability, 1.0 - probability)
    w = math.sqrt(-2.0 * math.log(tail))
    w -= (2.30753 + 0.27061 * w) / (1.0 + w * (0.99229 + 0.04481 * w))  # Abramowitz & Stegun 26.2.22
    step = (0.5 * math.erfc(w / math.sqrt(2.0)) - tail) * math.sqrt(2.0 * math.pi) * math.exp(0.5 * w * w)
    w = math.copysign(w + step / (1.0 - 0.5 * w * step), probability - 0.5)
    root, square = math.sqrt(mean), w * w
    correction = (2.0 + square) / 6.0 - w * (2.0 + square) / (72.0 * root)
    correction += (-16.0 + square * (7.0 + 3.0 * square)) / (810.0 * mean)
    return float(math.floor(mean + root * w + correction))


@kernel
def _gamma(state: np.ndarray, shape: float) -> float:
    """A gamma draw for a shape of at least 1 (Marsaglia & Tsang 2000)."""
    centre = shape - 1.0 / 3.0
    spread = 1.0 / math.sqrt(9.0 * centre)
    while True:
        z = normal(state)
        u = uniform(state)
        root = 1.0 + spread * z
        cube = root * root * root
        if root > 0.0 and (
            u < 1.0 - 0.0331 * z * z * z * z
            or math.log(u) < 0.5 * z * z + centre * (1.0 - cube + math.log(cube))
        ):
            return centre * cube


@kernel
def _skewed(value: float, skew: float) -> float:
    """Turn a standard normal value into a log-normal one with mean 0 and variance 1."""
    if skew < 1e-9:
        return value
    return math.expm1(skew * value - 0.5 * skew * skew) / math.sqrt(math.expm1(skew * skew))


@kernel
def _spread(values: np.ndarray, totals: np.ndarray) -> float:
    """The standard deviation of the values whose total is above 0."""
    count = mean = squares = 0.0
    for i in range(values.size):
        if totals[i] > 0.0:
            count += 1.0
            gap = values[i] - mean
            mean += gap / count
            squares += gap * (values[i] - mean)
    return math.sqrt(squares / max(count - 1.0, 1.0))


@kernel
def draw_survey(
    seed: int,
    shape: tuple[int, int, int],
    shared: tuple[float, ...],
    linear: tuple[float, ...],
    niche: tuple[float, float, bool, bool],
    presence: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, float]:
    """Abundance, traits, e, t, x, z, and sd(e)·sd(t) over the occupied sites and species.

    The log mean is the sum of the log-linear and the Gaussian terms; each model zeroes the other's.
    """
    n_sites, n_species, n_traits = shape
    mean_abundance, species_sd, theta, noise, skew = shared
    b_te, b_ze, b_tx, b_e, b_t, site_sd, structured_noise = linear
    tolerance, tolerance_sd, follows_e, follows_t = niche
    state = np.empty(1, np.uint64)

    traits = np.empty((n_species, n_traits))
    t, z, other_z = np.empty(n_species), np.empty(n_species), np.empty(n_species)
    height, narrowness, species_total = np.empty(n_species), np.empty(n_species), np.empty(n_species)
    for j in range(n_species):
        restart(state, seed, _SPECIES + j)
        z[j], other_z[j] = normal(state), normal(state)
        height[j] = math.log(mean_abundance) + species_sd * normal(state)
        width = tolerance * math.exp(tolerance_sd * normal(state))
        narrowness[j] = 0.5 / (width * width)
        t[j] = species_total[j] = 0.0
        for k in range(n_traits):
            traits[j, k] = _skewed(normal(state), skew)
            t[j] += traits[j, k] / math.sqrt(n_traits)

    abundance = np.empty((n_sites, n_species))
    e, x, site_total = np.empty(n_sites), np.empty(n_sites), np.empty(n_sites)
    for i in range(n_sites):
        restart(state, seed, _SITE + i)
        e[i], x[i] = _skewed(normal(state), skew), normal(state)
        along_other_z = structured_noise * normal(state)
        richness = site_sd * normal(state) + b_e * e[i]
        along_t = b_t + b_te * e[i] + b_tx * x[i]
        site_total[i] = 0.0
        for j in range(n_species):
            restart(state, seed, _CELL + (i << 24) + j)
            probability, shrinkage = uniform(state), uniform(state)
            distance = (e[i] if follows_e else x[i]) - (t[j] if follows_t else z[j])
            log_mean = richness + height[j] + along_t * t[j] + b_ze * e[i] * z[j] + along_other_z * other_z[j]
            log_mean += noise * normal(state) - narrowness[j] * distance * distance
            log_mean = min(log_mean, math.log(LARGEST_MEAN))
            if theta > 1e12:
                mean = math.exp(log_mean)
            else:  # Gamma(θ) is Gamma(θ + 1)·U^(1/θ), which has no jump as θ passes 1
                mean = math.exp(log_mean + math.log(shrinkage) / theta) * _gamma(state, theta + 1.0) / theta
            count = poisson_quantile(probability, mean)
            abundance[i, j] = min(count, 1.0) if presence else count
            site_total[i] += count
            species_total[j] += count
    return abundance, traits, e, t, x, z, _spread(e, site_total) * _spread(t, species_total)
