"""Seeds and random streams.

The generator is SplitMix64 (Steele, Lea & Flood 2014). Opening a stream costs nanoseconds, so every
replicate and resample gets its own and no result depends on how work is split. Unlike NumPy's
distributions, these draws do not change between library versions.
"""

import hashlib
import math
import secrets
from numbers import Integral

import numpy as np

from traitlab.compilation import kernel
from traitlab.errors import InputError

LARGEST_SEED = 2**63 - 1
_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


def check_seed(seed: object) -> int:
    """A usable seed. ``None`` draws a fresh one, which the caller records in its result."""
    if seed is None:
        return secrets.randbelow(2**31)
    if isinstance(seed, bool) or not isinstance(seed, Integral) or not 0 <= int(seed) <= LARGEST_SEED:
        raise InputError(f"The seed must be a whole number from 0 to 2**63 - 1, not {seed!r}.")
    return int(seed)


def child_seed(seed: int, *labels: object) -> int:
    """An independent seed for the part of a job that the labels name."""
    text = "\x1f".join(str(part) for part in (seed, *labels))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1


@kernel
def _mix(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def restart(state: np.ndarray, seed: int, index: int) -> None:
    """Point an existing state at the start of stream ``index`` of ``seed``."""
    state[0] = _mix(_mix(np.uint64(seed) + _GOLDEN_GAMMA) + np.uint64(index) * _GOLDEN_GAMMA)


@kernel
def stream(seed: int, index: int) -> np.ndarray:
    """The state of stream ``index`` of ``seed``, to pass to the draws below."""
    state = np.empty(1, np.uint64)
    restart(state, seed, index)
    return state


@kernel
def random_bits(state: np.ndarray) -> np.uint64:
    """64 random bits."""
    state[0] += _GOLDEN_GAMMA
    return _mix(state[0])


@kernel
def uniform(state: np.ndarray) -> float:
    """A uniform draw that is never exactly 0 or 1."""
    return (np.int64(random_bits(state) >> np.uint64(12)) + 0.5) * 2.0**-52  # type: ignore[return-value]


@kernel
def below(state: np.ndarray, bound: int) -> int:
    """A whole number from 0 to ``bound - 1``."""
    return int(uniform(state) * bound)


@kernel
def exponential(state: np.ndarray) -> float:
    """An exponential draw with mean 1."""
    return -math.log(uniform(state))


@kernel
def normal(state: np.ndarray) -> float:
    """A standard normal draw, by Leva's (1992) ratio of uniforms, which seldom needs a logarithm."""
    while True:
        u = uniform(state)
        v = 1.7156 * (uniform(state) - 0.5)
        x = u - 0.449871
        y = abs(v) + 0.386595
        quadratic = x * x + y * (0.19600 * y - 0.25472 * x)
        if quadratic < 0.27597 or (quadratic <= 0.27846 and v * v <= -4.0 * u * u * math.log(u)):
            return v / u


@kernel
def shuffle(state: np.ndarray, values: np.ndarray) -> None:
    """Put ``values`` in random order, in place."""
    for i in range(values.size - 1, 0, -1):
        j = below(state, i + 1)
        values[i], values[j] = values[j], values[i]
