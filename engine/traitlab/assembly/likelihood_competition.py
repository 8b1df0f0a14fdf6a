"""The likelihood of competition, on a trait standardised over the pool.

A candidate's weight 1 − exp(−(z − local mean)²/τ) follows the running mean, so the chance of a set is a
sum over its n! orders of entry. Sequential Monte Carlo estimates that sum. Each particle is one order,
built from the residents alone and weighted by how likely the true process was to follow it; so the
particles go wherever the running mean can settle, in one place or several.

Two things keep the estimate precise. A resident that would struggle to get in later is proposed sooner,
by the chance that Wallenius' distribution gives it of entering in the time that is left; and the same
chances decide which particles are resampled. Two things keep it linear in the species: neighbours in
trait are grouped once there are many, and late in assembly, when an entrant hardly moves the mean, the
weights are renewed only every few entrants. Particles lie along the last axis, so that loops vectorise.
"""

import math

import numpy as np

from traitlab.assembly.likelihood_decay import rise
from traitlab.assembly.likelihood_grid import MOST_NODES, across, add_node, integrate, next_node
from traitlab.compilation import kernel, vector_kernel
from traitlab.parallel import checkpoint
from traitlab.randomness import stream, uniform

RESIDENT_GROUPS = 48
ABSENT_GROUPS = 24
_RENEWAL = 24
"""Weights are renewed when the community has grown by one part in this many; sooner with many particles."""
_LEAST_WEIGHT = 1e-60
"""Keeps logarithms finite when a species is tied with the local mean."""
_HOPELESS = 12.0
"""So far below the best model in log evidence, competition needs no precise figure."""
_PEAK = 8.0
"""The peak of a curve is the part within this of its greatest log height."""
_TRAIT, _VARIANCE, _SIZE = range(3)


@kernel
def group_species(traits: np.ndarray, centre: float, most: int) -> np.ndarray:
    """Mean, variance and size of at most ``most`` groups of the ascending traits, finest near ``centre``."""
    scale = abs(traits[traits.size // 2] - centre) + traits[3 * traits.size // 4] - traits[traits.size // 4]
    scale = max(scale / 6, 1e-9)
    place = np.empty(traits.size)
    for j in range(traits.size):
        place[j] = math.asinh((traits[j] - centre) / scale)
    groups, width = np.zeros((traits.size, 3)), 1e-9
    while True:
        count, opened = 0, -math.inf
        for j in range(traits.size):
            if place[j] - opened > width:
                opened = place[j]
                groups[count, _TRAIT] = groups[count, _VARIANCE] = groups[count, _SIZE] = 0.0
                count += 1
            g = count - 1
            groups[g, _SIZE] += 1
            gap, share = traits[j] - groups[g, _TRAIT], 1 / groups[g, _SIZE]
            groups[g, _TRAIT] += gap * share
            groups[g, _VARIANCE] = (1 - share) * (groups[g, _VARIANCE] + gap * gap * share)
        if count <= most:
            return groups[:count]
        width = max(width * max(1.1, count / most), 0.01)


@kernel
def _blurred(tau: float, variance: float) -> tuple[float, float]:
    """The mean weight over normal scatter is floor + (1 − floor)·(1 − exp(−sharpness·distance²))."""
    root = math.sqrt(1 + 2 * variance / tau)
    return 2 * variance / (tau * root * (1 + root)) + _LEAST_WEIGHT, 1 / (tau + 2 * variance)


@vector_kernel
def _repelled(x: float) -> float:
    """1 − exp(−x) to within 1e-4, which is quicker than `rise` and enough beside the Monte Carlo error."""
    y = min(x, 40.0) / 4
    excess = y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120)))))
    excess *= 2 + excess
    excess *= 2 + excess
    return excess / (1 + excess)


@vector_kernel
def _weigh(
    groups: np.ndarray, kinds: int, tau: float, mean: np.ndarray, weight: np.ndarray, outside: np.ndarray
) -> None:
    """For each particle, the weight of each group of residents and the total weight of the absent."""
    for p in range(mean.size):
        outside[p] = 0.0
    for g in range(len(groups)):
        trait, size = groups[g, _TRAIT], groups[g, _SIZE]
        floor, sharpness = _blurred(tau, groups[g, _VARIANCE])
        if g < kinds:
            for p in range(mean.size):
                weight[g, p] = floor + (1 - floor) * _repelled((trait - mean[p]) ** 2 * sharpness)
        else:
            for p in range(mean.size):
                outside[p] += size * (floor + (1 - floor) * _repelled((trait - mean[p]) ** 2 * sharpness))


@vector_kernel
def _look_ahead(
    groups: np.ndarray,
    waiting: np.ndarray,
    tau: float,
    centre: float,
    scatter: float,
    urgency: np.ndarray,
) -> None:
    """One over each group's chance of entering in time, if the mean were to scatter about ``centre``."""
    kinds, particles = waiting.shape
    ahead, left, outside, total = np.empty(kinds), np.empty(kinds), 0.0, 0.0
    for g in range(len(groups)):
        floor, sharpness = _blurred(tau, groups[g, _VARIANCE] + scatter)
        weight = floor + (1 - floor) * rise((groups[g, _TRAIT] - centre) ** 2 * sharpness)
        if g < kinds:
            count = 0.0
            for p in range(particles):
                count += waiting[g, p]
            ahead[g], left[g] = weight, count / particles
            total += left[g]
        else:
            outside += weight * groups[g, _SIZE]
    # The time left is the peak of Wallenius' integrand, to which Newton's steps descend from above.
    time = total / outside
    for _ in range(30):
        expected = slope = 0.0
        for g in range(kinds):
            x = min(time * ahead[g], 40.0)
            share = x / rise(x) - x
            expected += left[g] * share
            slope += left[g] * share * (1 - share - x)
        step = math.log((0.5 + expected) / (time * outside)) / (1 - slope / (0.5 + expected))
        time *= math.exp(min(max(step, -1.0), 1.0))
        if abs(step) < 0.02:
            break
    for g in range(kinds):
        urgency[g] = 1 / rise(time * ahead[g])


@vector_kernel
def _resample(
    waiting: np.ndarray, total: np.ndarray, log_weight: np.ndarray, urgency: np.ndarray, state: np.ndarray
) -> None:
    """If few particles hold most of the promise, replace the others by copies of those, systematically."""
    kinds, particles = waiting.shape
    outlook, share = np.zeros(particles), np.empty(particles)
    for g in range(kinds):
        log_chance = -math.log(urgency[g])
        for p in range(particles):
            outlook[p] += waiting[g, p] * log_chance
    top, mass, square = -math.inf, 0.0, 0.0
    for p in range(particles):
        top = max(top, log_weight[p] + outlook[p])
    for p in range(particles):
        share[p] = math.exp(log_weight[p] + outlook[p] - top)
        mass += share[p]
        square += share[p] ** 2
    offset = uniform(state)
    if mass * mass > 0.8 * particles * square:
        return
    parent, source, reached = np.empty(particles, np.uint64), 0, share[0]
    for p in range(particles):
        while reached < (p + offset) * mass / particles and source < particles - 1:
            source += 1
            reached += share[source]
        parent[p] = source
        log_weight[p] = top + math.log(mass / particles) - outlook[source]
    for g in range(kinds + 1):
        row = waiting[g] if g < kinds else total
        for p in range(particles):
            share[p] = row[parent[p]]
        for p in range(particles):
            row[p] = share[p]


@vector_kernel
def log_competition(
    groups: np.ndarray, kinds: int, log_tau: float, particles: int, renewal: int, seed: int
) -> float:
    """An estimate of log P(S | τ). The first ``kinds`` groups are the residents, the rest are absent.

    The weights are renewed whenever the community has grown by one part in ``renewal``.
    """
    tau = math.exp(min(max(log_tau, -36.0), 36.0))
    waiting, weight = np.empty((kinds, particles)), np.ones((kinds, particles))
    running, urgency = np.zeros((kinds + 1, particles)), np.ones(kinds)
    total, mean, log_weight = np.zeros(particles), np.empty(particles), np.zeros(particles)
    factor, outside, everyone = np.ones(particles), np.zeros(particles), np.empty(particles)
    target, chosen = np.empty(particles), np.empty(particles, np.int64)
    size = final = spread = 0.0
    for g in range(len(groups)):
        for p in range(particles):
            if g < kinds:
                waiting[g, p] = groups[g, _SIZE]
            else:
                outside[p] += groups[g, _SIZE]
    for g in range(kinds):
        size += groups[g, _SIZE]
        final += groups[g, _SIZE] * groups[g, _TRAIT]
    final /= size
    for g in range(kinds):
        spread += groups[g, _SIZE] * ((groups[g, _TRAIT] - final) ** 2 + groups[g, _VARIANCE]) / size
    state, renew_at, look_at = stream(seed, 0), 1, 0
    for entered in range(int(size)):
        if entered >= look_at:
            # A guess at where the mean will be from here on. It affects the precision, not the expectation.
            left = size - entered
            drift = 0.0
            for p in range(particles):
                log_weight[p] += math.log(factor[p])
                factor[p] = 1.0
                drift += (total[p] - entered * final) / (particles * (entered + 0.3 * left))
            scatter = 0.4 * spread * left / (size * (entered + 0.3 * left)) + drift * drift / 12
            _look_ahead(groups, waiting, tau, final + 0.75 * drift, scatter, urgency)
            if entered > 0:
                _resample(waiting, total, log_weight, urgency, state)
                renew_at = entered
            look_at = entered + 1 + int(min(entered + 4, left) / 4)
        if entered >= renew_at:
            for p in range(particles):
                mean[p] = total[p] / entered
            _weigh(groups, kinds, tau, mean, weight, outside)
            renew_at = entered + 1 + entered // renewal
        for p in range(particles):
            everyone[p] = outside[p]
        for g in range(kinds):
            boost = urgency[g]
            for p in range(particles):
                rate = waiting[g, p] * weight[g, p]
                everyone[p] += rate
                running[g + 1, p] = running[g, p] + rate * boost
        for p in range(particles):
            target[p] = uniform(state) * running[kinds, p]
            chosen[p] = 0
        for g in range(1, kinds):
            for p in range(particles):
                chosen[p] += running[g, p] < target[p]
        for p in range(particles):
            g = chosen[p]
            waiting[g, p] -= 1
            total[p] += groups[g, _TRAIT]
            factor[p] *= running[kinds, p] / (urgency[g] * everyone[p])
            if not 1e-100 < factor[p] < 1e100:
                log_weight[p] += math.log(factor[p])
                factor[p] = 1.0
    top, mass = -math.inf, 0.0
    for p in range(particles):
        log_weight[p] += math.log(factor[p])
        top = max(top, log_weight[p])
    for p in range(particles):
        mass += math.exp(log_weight[p] - top)
    return top + math.log(mass / particles)


def grouped(residents: np.ndarray, absent: np.ndarray) -> tuple[np.ndarray, int]:
    """The groups of residents followed by those of absent species, and how many the former are."""
    centre = float(residents.mean())
    inside = group_species(residents, centre, RESIDENT_GROUPS)
    return np.concatenate((inside, group_species(absent, centre, ABSENT_GROUPS))), len(inside)


def competition_tau(
    residents: np.ndarray,
    absent: np.ndarray,
    prior: tuple[float, float, float],
    *,
    rival: float,
    particles: int,
    seed: int,
) -> tuple[np.ndarray, int]:
    """The curve of likelihood × prior over log τ.

    A few particles sketch it. All of them then go over its peak, unless the area under it is too far below
    ``rival``, the log area of the best other model, to matter.
    """
    low, high, power = prior
    groups, kinds = grouped(residents, absent)
    # Nodes much closer than the narrowest possible posterior would only trace Monte Carlo noise.
    finest, few = 6 / math.sqrt(residents.size), min(particles, max(32, particles // 8))

    def height(log_tau: float, particles: int) -> float:
        checkpoint()
        renewal = max(_RENEWAL, particles // 4)
        return log_competition(groups, kinds, log_tau, particles, renewal, seed) + power * log_tau

    curve, count, start = np.empty((2, MOST_NODES)), 0, across(low, high)
    while not math.isnan(log_tau := next_node(curve, count, start, (low, high), 0.05, finest)):
        count = add_node(curve, count, log_tau, height(log_tau, few))
    if few < particles and integrate(curve, count)[0] > rival - _HOPELESS:
        for node in np.flatnonzero(curve[1, :count] > curve[1, :count].max() - _PEAK):
            curve[1, node] = height(curve[0, node], particles)
    return curve, count
