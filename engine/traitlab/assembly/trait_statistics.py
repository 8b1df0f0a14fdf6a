"""Kernels for the paper's statistics that need only the trait."""

import math

import numpy as np

from traitlab.assembly.ordering import in_order
from traitlab.compilation import kernel

TRAIT_STATISTICS = (
    *("Mean.Tr", "Var.Tr", "MnRegTr", "VrRegTr", "MnTrDif", "VrTrDif", "Skw", "Krts", "BiCoef"),
    *("Amp1", "Amp2", "BiRatio", "Mode1", "Mode2"),
)
_COLUMNS = len(TRAIT_STATISTICS)

# The density is evaluated three times a bandwidth. Spreading each species over its three nearest grid
# points adds a quarter of a squared step to the variance, which the Gaussian therefore leaves out.
_STEPS = 3
_REACH = 14
_VARIANCE = _STEPS**2 - 0.25
_GAUSSIAN = np.array([math.exp(-k * k / (2 * _VARIANCE)) for k in range(-_REACH, _REACH + 1)])
_GAUSSIAN /= math.sqrt(2 * math.pi * _VARIANCE)


@kernel
def mean_and_variance(values: np.ndarray) -> tuple[float, float]:
    """Exactly the value and 0 when all are equal."""
    total = squares = 0.0
    for i in range(values.size):
        total += values[i] - values[0]
    mean = values[0] + total / values.size
    for i in range(values.size):
        squares += (values[i] - mean) ** 2
    return mean, squares / max(values.size - 1, 1)


@kernel
def local_values(values: np.ndarray, present: np.ndarray) -> np.ndarray:
    """``values[present]``."""
    local, count = np.empty(values.size), 0
    for i in range(values.size):
        local[count] = values[i]
        count += present[i]
    return local[:count]


@kernel
def _shape(values: np.ndarray, mean: float, variance: float) -> tuple[float, float, float]:
    """Bias-corrected skewness and excess kurtosis (0 where undefined), and Sarle's bimodality coefficient."""
    n = float(values.size)
    if variance == 0 or n < 3:
        return 0.0, 0.0, 1 / 3
    third = fourth = 0.0
    per_sd = 1 / math.sqrt(variance * (n - 1) / n)
    for i in range(values.size):
        z = (values[i] - mean) * per_sd
        third += z * z * z
        fourth += z * z * z * z
    skewness = third / n * math.sqrt(n * (n - 1)) / (n - 2)
    if n < 4:
        return skewness, 0.0, (skewness * skewness + 1) / 3
    correction = (n - 1) / ((n - 2) * (n - 3))
    kurtosis = correction * ((n + 1) * (fourth / n - 3) + 6)
    return skewness, kurtosis, (skewness * skewness + 1) / (kurtosis + 3 * (n - 1) * correction)


@kernel
def _quantile(ranked: np.ndarray, share: float) -> float:
    place = share * (ranked.size - 1)
    left = int(place)
    return ranked[left] + (place - left) * (ranked[left + 1] - ranked[left])


@kernel
def _density_on_grid(ranked: np.ndarray, step: float) -> np.ndarray:
    """The Gaussian density, in species a step, at points of which number ``_REACH + 1`` is ``ranked[0]``."""
    mass = np.zeros(int((ranked[-1] - ranked[0]) / step + 0.5) + 3)
    for i in range(ranked.size):
        place = (ranked[i] - ranked[0]) / step
        nearest = int(place + 0.5)
        offset = place - nearest
        mass[nearest] += 0.5 * (0.5 - offset) ** 2
        mass[nearest + 1] += 0.75 - offset * offset
        mass[nearest + 2] += 0.5 * (0.5 + offset) ** 2
    density = np.zeros(mass.size + 2 * _REACH)
    for lag in range(_GAUSSIAN.size):
        shifted = density[lag:]
        for i in range(mass.size):
            shifted[i] += _GAUSSIAN[lag] * mass[i]
    return density


@kernel
def _peaks(ranked: np.ndarray, bandwidth: float) -> tuple[float, float, float]:
    """The place and height of the density's highest peak, and the second highest's share of that height.

    Groups of species that lie far apart get a grid each, so an outlier costs neither time nor resolution.
    """
    step = bandwidth / _STEPS
    place = highest = second = 0.0
    first = 0
    for last in range(ranked.size):
        if last + 1 < ranked.size and ranked[last + 1] - ranked[last] <= 2 * _REACH * step:
            continue
        density = _density_on_grid(ranked[first : last + 1], step)
        for i in range(_REACH - 1, density.size - _REACH + 1):
            left, middle, right = density[i - 1], density[i], density[i + 1]
            if left < middle >= right and min(left, right) > 0:
                rise, fall = math.log(middle / left), math.log(middle / right)
                offset = 0.5 * (rise - fall) / max(rise + fall, 1e-300)
                height = middle * math.exp(0.25 * (rise - fall) * offset)
                second = max(second, min(height, highest))
                if height > highest * (1 + 1e-9):  # of equal peaks, the leftmost
                    place, highest = ranked[first] + (i + offset - _REACH - 1) * step, height
        first = last + 1
    return place, highest / (step * ranked.size), second / highest


@kernel
def _commonest_whole_number(ranked: np.ndarray) -> tuple[float, float]:
    mode, most, run = 0.0, 0, 0
    for i in range(ranked.size):
        run = run + 1 if i > 0 and np.trunc(ranked[i]) == np.trunc(ranked[i - 1]) else 1
        if run > most:
            mode, most = np.trunc(ranked[i]), run
    return mode, float(most)


@kernel
def trait_statistics(traits: np.ndarray, present: np.ndarray) -> np.ndarray:
    """`TRAIT_STATISTICS` for each row of ``present``. ``traits`` has as many rows, or one."""
    table = np.empty((present.shape[0], _COLUMNS))
    pool_mean = pool_variance = 0.0
    for row in range(present.shape[0]):
        trait, out = traits[row % traits.shape[0]], table[row]
        if row < traits.shape[0]:
            pool_mean, pool_variance = mean_and_variance(trait)
        local = local_values(trait, present[row])
        mean, variance = mean_and_variance(local)
        out[0], out[1], out[2], out[3] = mean, variance, pool_mean, pool_variance
        out[4], out[5] = pool_mean - mean, pool_variance - variance
        out[6], out[7], out[8] = _shape(local, mean, variance)
        ranked = in_order(local)
        sd = math.sqrt(variance or pool_variance or 1.0)
        middle = (_quantile(ranked, 0.75) - _quantile(ranked, 0.25)) / 1.34
        spread = min(sd, middle) if middle > 1e-12 * sd else sd
        out[9], out[10], out[11] = _peaks(ranked, 0.9 * spread * ranked.size**-0.2)
        out[12], out[13] = _commonest_whole_number(ranked)
    return table
