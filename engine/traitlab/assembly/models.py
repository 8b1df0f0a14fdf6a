"""The assembly models: who is accepted into a community, and an exact way to draw one.

In Ruffley et al. (2019), candidates arrive at random from the species not yet present and are accepted
with a probability that depends on their trait. That is successive weighted sampling without replacement,
so the samplers here need no limit on rejections and always reach the size asked for.

To add a model, write its acceptance curve and its sampler and list them in `MODELS`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from traitlab.assembly.ordering import order_of
from traitlab.compilation import kernel
from traitlab.randomness import below, exponential, restart, stream, uniform


@dataclass(frozen=True, kw_only=True)
class Model:
    """One way in which a community can form."""

    label: str
    help: str
    centre: Literal["optimum", "local mean"] | None
    """What a candidate's trait is compared with."""
    acceptance: Callable[[np.ndarray, float, float], np.ndarray]
    """``acceptance(traits, centre, tau)``: the probability that each candidate is accepted."""
    sampler: Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray], None]
    """``sampler(traits, tau, optimum, seeds, entry)`` fills each row of ``entry`` with species in order of
    entry. ``traits`` has a row for each community, or one row that all share."""

    @property
    def has_tau(self) -> bool:
        return self.centre is not None


def _neutral_acceptance(traits: np.ndarray, centre: float, tau: float) -> np.ndarray:
    return np.ones(np.shape(traits))


@kernel
def _neutral(
    traits: np.ndarray, tau: np.ndarray, optimum: np.ndarray, seeds: np.ndarray, entry: np.ndarray
) -> None:
    species = traits.shape[1]
    outside = np.empty(species, np.int64)
    for row in range(seeds.size):
        state = stream(seeds[row], species)
        for i in range(species):
            outside[i] = i
        for step in range(entry.shape[1]):
            pick = step + below(state, species - step)
            entry[row, step], outside[pick] = outside[pick], outside[step]


def _filtering_acceptance(traits: np.ndarray, centre: float, tau: float) -> np.ndarray:
    return np.exp(-np.square(traits - centre) / tau)


@kernel
def _filtering(
    traits: np.ndarray, tau: np.ndarray, optimum: np.ndarray, seeds: np.ndarray, entry: np.ndarray
) -> None:
    """Each species enters after an exponential wait at the rate of its acceptance; compare their logs."""
    species = traits.shape[1]
    log_wait = np.empty(species)
    for row in range(seeds.size):
        state, trait = stream(seeds[row], species), traits[row % traits.shape[0]]
        for i in range(species):
            log_wait[i] = math.log(exponential(state)) + (trait[i] - optimum[row]) ** 2 / tau[row]
        order = order_of(log_wait)
        for step in range(entry.shape[1]):
            entry[row, step] = order[step]


def _competition_acceptance(traits: np.ndarray, centre: float, tau: float) -> np.ndarray:
    return -np.expm1(-np.square(traits - centre) / tau)


@kernel
def _range_outside(trait: np.ndarray, inside: np.ndarray) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for i in range(trait.size):
        if not inside[i]:
            low, high = min(low, trait[i]), max(high, trait[i])
    return low, high


@kernel
def _competition(
    traits: np.ndarray, tau: np.ndarray, optimum: np.ndarray, seeds: np.ndarray, entry: np.ndarray
) -> None:
    """Rejection sampling, with every acceptance divided by a bound on the best candidate's.

    That leaves the draw as it was, but keeps it quick when a huge τ makes every acceptance tiny. Each entry
    has its own stream, so a small change of τ changes few species.
    """
    species = traits.shape[1]
    for row in range(seeds.size):
        state, trait = stream(seeds[row], species), traits[row % traits.shape[0]]
        inside = np.zeros(species, np.bool_)
        low, high = _range_outside(trait, inside)
        mean, range_shrank = 0.0, False
        for step in range(entry.shape[1]):
            restart(state, seeds[row], step)
            rejections = 0
            while True:
                pick = below(state, species)
                if inside[pick]:
                    continue
                bound = min(1.0, max(high - mean, mean - low) ** 2 / tau[row])
                distance, luck = (trait[pick] - mean) ** 2 / tau[row], uniform(state) * bound
                # d / (1 + d) <= 1 - exp(-d) <= d settles most candidates without an exponential.
                if step == 0 or luck * (1 + distance) <= distance:
                    break
                if luck < distance and luck < -math.expm1(-distance):
                    break
                rejections += 1
                if range_shrank and rejections > 16:
                    low, high = _range_outside(trait, inside)
                    range_shrank = False
            entry[row, step], inside[pick] = pick, True
            mean += (trait[pick] - mean) / (step + 1)
            range_shrank |= trait[pick] == low or trait[pick] == high


MODELS: dict[str, Model] = {
    "neutral": Model(
        label="Neutral",
        help="Every species has the same chance of entering, whatever its trait.",
        centre=None,
        acceptance=_neutral_acceptance,
        sampler=_neutral,
    ),
    "filtering": Model(
        label="Filtering",
        help="Species whose trait is near the environment's optimum enter more easily. Small τ is strong.",
        centre="optimum",
        acceptance=_filtering_acceptance,
        sampler=_filtering,
    ),
    "competition": Model(
        label="Competition",
        help="Species whose trait is far from the residents' mean enter more easily. Large τ is strong.",
        centre="local mean",
        acceptance=_competition_acceptance,
        sampler=_competition,
    ),
}
