"""The max test: permute sites, permute species, and believe the larger p-value."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from traitlab.interaction.margins import Margin
from traitlab.interaction.method import Design, Outcome
from traitlab.interaction.permutations import block_scheme, choose_orders
from traitlab.resampling import TIE_TOLERANCE, draw_null, upper_p_value

Statistic = Callable[[Margin, np.ndarray], np.ndarray]
"""Gives the test statistic for each row of a table of orders."""


class _Half(NamedTuple):
    observed: float
    null: np.ndarray
    p_value: float
    smallest_p: float
    notes: tuple[str, ...]


def _half(
    statistic: Statistic,
    margin: Margin,
    blocks: np.ndarray | None,
    units: str,
    resamples: int,
    seed: int,
    cost: float,
    observed: float | None,
) -> _Half:
    notes: tuple[str, ...] = ()
    if blocks is None:
        strata = np.array((0, margin.weights.size))
    else:
        positions, strata, note = block_scheme(blocks, margin.values)
        margin, notes = margin.merged(positions), (note,)
    orders, count, exhaustive = choose_orders(
        margin.values, strata, resamples, seed, species=units == "species"
    )
    if observed is None:
        observed = float(statistic(margin, orders(0, 1))[0])
    if count == 1 or margin.values.shape[1] >= margin.weights.size - 1:
        note = f"All arrangements of the {units} fit equally well: there are too few for this question."
        return _Half(observed, np.full(max(count - 1, 1), observed), 1.0, 1.0, (*notes, note))

    null = draw_null(lambda start, stop: statistic(margin, orders(start + 1, stop + 1)), count - 1, cost=cost)
    smallest_p = 1 / count
    if exhaustive:
        every = np.append(null, observed)
        smallest_p = int(np.count_nonzero(every >= every.max() * (1 - TIE_TOLERANCE))) / count
        notes += (f"The {units} can be arranged in only {count:,} ways, and each was tried once.",)
    return _Half(observed, null, upper_p_value(observed, null), smallest_p, notes)


def max_test(
    statistic: Statistic,
    design: Design,
    margins: tuple[Margin, Margin],
    resamples: int,
    seed: int,
    *,
    cost: float,
    observed: float | None = None,
    estimate: float = math.nan,
    direction: float = math.nan,
    notes: tuple[str, ...] = (),
) -> Outcome:
    """Test both margins. ``observed`` is the statistic of the survey, where the two sides share one."""
    sites = _half(statistic, margins[0], design.blocks, "sites", resamples, seed, cost, observed)
    species = _half(statistic, margins[1], None, "species", resamples, seed, cost, observed)
    decisive = sites if sites.p_value >= species.p_value else species
    return Outcome(
        statistic=decisive.observed,
        p_value=decisive.p_value,
        estimate=estimate,
        direction=direction,
        p_sites=sites.p_value,
        p_species=species.p_value,
        statistic_sites=sites.observed,
        statistic_species=species.observed,
        null_sites=sites.null,
        null_species=species.null,
        smallest_p=max(sites.smallest_p, species.smallest_p),
        notes=notes + sites.notes + species.notes,
    )
