"""Which rearrangements a permutation test compares the survey with.

Units (sites, whole blocks or species) lie in consecutive strata and move only within their own. In an
*order*, unit i takes the values of unit ``order[i]``. Order 0 is always the survey as observed.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from traitlab.compilation import kernel
from traitlab.randomness import below, restart

Orders = Callable[[int, int], np.ndarray]
"""Gives the orders from ``start`` to ``stop``, one a row."""

_SPECIES_STREAMS = 1 << 40
_MOST_SHARED_ENTRIES = 8_000_000
_MOST_SHARED_TABLES = 4
_shared: ContextVar[dict[tuple, np.ndarray] | None] = ContextVar("shared_orders", default=None)


@kernel
def _random_orders(strata: np.ndarray, seed: int, first_stream: int, start: int, stop: int) -> np.ndarray:
    orders = np.empty((stop - start, strata[-1]), np.uint32)
    state = np.empty(1, np.uint64)
    for row in range(stop - start):
        restart(state, seed, first_stream + start + row)
        for s in range(strata.size - 1):
            low = strata[s]
            for i in range(low, strata[s + 1]):
                j = low + below(state, i - low + 1) if start + row else i
                orders[row, np.uint64(i)] = orders[row, np.uint64(j)]
                orders[row, np.uint64(j)] = i
    return orders


@kernel
def _arrangements(values: np.ndarray, strata: np.ndarray, most: int) -> tuple[int, np.ndarray]:
    """How many distinct arrangements there are, and for each unit the first of its stratum that equals it.

    Gives up, returning ``most + 1``, as soon as there are more than ``most``.
    """
    twin, copies = np.empty(strata[-1], np.int64), np.empty(strata[-1], np.int64)
    count = 1
    for s in range(strata.size - 1):
        for i in range(strata[s], strata[s + 1]):
            copies[i] = 0
            for j in range(strata[s], i + 1):
                same = True
                for a in range(values.shape[1]):
                    same = same and values[i, a] == values[j, a]
                if same:
                    twin[i] = j
                    break
            copies[twin[i]] += 1
            count = count * (i - strata[s] + 1) // copies[twin[i]]
            if count > most:
                return most + 1, twin
    return count, twin


@kernel
def _every_order(twin: np.ndarray, strata: np.ndarray, start: int, stop: int) -> np.ndarray:
    """Step through the arrangements like an odometer, each stratum in cyclic lexicographic order."""
    orders = np.empty((stop - start, twin.size), np.uint32)
    current, units = twin.copy(), np.arange(twin.size)
    for k in range(stop):
        if k >= start:
            for i in range(twin.size):
                orders[k - start, i] = units[i]
        for s in range(strata.size - 1):
            low, last = strata[s], strata[s + 1] - 1
            pivot = last - 1
            while pivot >= low and current[pivot] >= current[pivot + 1]:
                pivot -= 1
            if pivot >= low:
                j = last
                while current[j] <= current[pivot]:
                    j -= 1
                current[pivot], current[j] = current[j], current[pivot]
                units[pivot], units[j] = units[j], units[pivot]
            for i in range((last - pivot) // 2):
                left, right = pivot + 1 + i, last - i
                current[left], current[right] = current[right], current[left]
                units[left], units[right] = units[right], units[left]
            full_turn = True
            for i in range(low, last + 1):
                full_turn = full_turn and current[i] == twin[i]
            if not full_turn:
                break
    return orders


@contextmanager
def sharing_permutations() -> Iterator[None]:
    """Let the tests run in this block draw each table of permutations once. No result changes."""
    token = _shared.set({})
    try:
        yield
    finally:
        _shared.reset(token)


def choose_orders(
    values: np.ndarray, strata: np.ndarray, resamples: int, seed: int, *, species: bool
) -> tuple[Orders, int, bool]:
    """The orders, their number (the observed one included), and whether they are all that exist.

    Where the distinct arrangements are no more than the resamples asked for, each is taken once.
    ``strata`` holds the position at which each stratum starts, and then the number of units.
    """
    distinct = len(set(values[: min(strata[1], 20), 0].tolist()))
    if math.factorial(distinct) <= resamples + 1:  # usually the first few values already allow more
        count, twin = _arrangements(values, strata, resamples + 1)
        if count <= resamples + 1:
            return lambda start, stop: _every_order(twin, strata, start, stop), count, True
    first_stream = _SPECIES_STREAMS if species else 0
    tables = _shared.get()
    if tables is not None and resamples * len(values) <= _MOST_SHARED_ENTRIES:
        key = (strata.tobytes(), seed, species, resamples)
        if key not in tables and len(tables) < _MOST_SHARED_TABLES:
            tables[key] = _random_orders(strata, seed, first_stream, 0, resamples + 1)
        if key in tables:
            return lambda start, stop: tables[key][start:stop], resamples + 1, False
    return lambda start, stop: _random_orders(strata, seed, first_stream, start, stop), resamples + 1, False


def constant_within(blocks: np.ndarray, variables: np.ndarray) -> np.ndarray:
    """For each standardised column, whether it differs only between blocks."""
    first = np.unique(blocks, return_index=True)[1]
    return np.abs(variables - variables[first[blocks]]).max(axis=0) < 1e-9


def block_scheme(blocks: np.ndarray, variables: np.ndarray) -> tuple[np.ndarray, np.ndarray, str]:
    """Each site's unit, the strata, and a sentence that says how sites are permuted.

    A variable that differs only between blocks is permuted among whole blocks: each block takes another's
    value for all its sites, so sizes may differ. Any other variable is permuted within blocks.
    """
    sizes = np.bincount(blocks)
    between = constant_within(blocks, variables)
    if between.all():
        return blocks, np.array([0, sizes.size]), f"Sites were permuted as {sizes.size} whole blocks."
    units = np.argsort(np.argsort(blocks, kind="stable"))
    note = f"Sites were permuted within {sizes.size} blocks"
    if between.any():
        note += ", so the variables that differ only between blocks were held fixed; test those apart"
    return units, np.concatenate([[0], np.cumsum(sizes)]), note + "."
