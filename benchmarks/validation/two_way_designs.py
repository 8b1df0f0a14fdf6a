"""Surveys with no link that the simulators cannot make: blocks, factors, bounded scales, real tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from traitlab.data.examples import example_survey
from traitlab.interaction.design import make_design, prepare
from traitlab.interaction.method import Design
from traitlab.interaction.simulate import LogLinear

Maker = Callable[[int], Design]


def _columns(random: np.random.Generator, count: int, levels: Sequence[int]) -> np.ndarray:
    if not levels:
        return random.normal(size=(count, 1))
    indicators = np.repeat(np.arange(len(levels)), levels)[:, None] == np.arange(1, len(levels))
    return indicators / indicators.std(axis=0)


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Log-linear counts (θ = 1) of 30 species, with b_ze and b_tx. Call it with a seed.

    Levels are given by their sizes. The sites of a block share the unmeasured gradient, and each species
    has its own luck in each block. ``within`` is the share of the variable's variance inside blocks.
    ``fanning`` is how fast the log sd of species' slopes rises with the trait.
    """

    trait_levels: Sequence[int] = ()
    variable_levels: Sequence[int] = ()
    block_sizes: Sequence[int] = ()
    within: float = 0.0
    fanning: float = 0.0
    b_ze: float = 0.6
    b_tx: float = 0.6
    b_te: float = 0.0

    def __call__(self, seed: int) -> Design:
        random = np.random.default_rng(seed)
        n, m = sum(self.block_sizes) or 30, 30
        traits, variables = _columns(random, m, self.trait_levels), _columns(random, n, self.variable_levels)
        log_mean = np.log(10) + random.normal(0, 0.5, (n, 1)) + random.normal(0, 0.5, m)
        site_slopes = random.normal(0, self.b_tx / traits.shape[1] ** 0.5, (n, traits.shape[1]))
        blocks = np.repeat(np.arange(len(self.block_sizes)), np.array(self.block_sizes, dtype=int))
        if self.block_sizes:
            between = random.normal(size=(n, 1))[blocks]
            variables = between * (1 - self.within) ** 0.5 + variables * self.within**0.5
            log_mean += (random.normal(0, 0.5, (n, 1)) + random.normal(0, 0.5, (n, m)))[blocks]
            site_slopes = site_slopes[blocks]
        slopes = random.normal(0, self.b_ze / variables.shape[1] ** 0.5, (variables.shape[1], m))
        slopes *= np.exp(self.fanning * (traits[:, 0] - traits[:, 0].mean()) - self.fanning**2)
        slopes[0] += self.b_te * traits[:, 0]
        log_mean += variables @ slopes + site_slopes @ traits.T
        counts = random.poisson(np.exp(log_mean.clip(max=20)) * random.exponential(size=(n, m)))
        design = make_design(counts.astype(float), traits, variables)
        if not self.block_sizes:
            return design
        return replace(design, blocks=np.unique(blocks[counts.any(axis=1)], return_inverse=True)[1])


def cover_classes(counts: np.ndarray) -> np.ndarray:
    """Classes 0 to 5, each twice as wide as the one before."""
    return np.minimum(np.ceil(np.log2(1 + counts)), 5)


def recorded_as(scale: Callable[[np.ndarray], np.ndarray], model: LogLinear) -> Maker:
    def make(seed: int) -> Design:
        design = model.draw(seed).design()
        return replace(design, abundance=scale(design.abundance))

    return make


def shuffled(example: str, trait: str, variable: str, what: str) -> Maker:
    """A real survey whose ``what`` ("traits" or "variables") are dealt out at random."""
    design = prepare(example_survey(example), trait, variable).design
    values = getattr(design, what)
    return lambda seed: replace(design, **{what: np.random.default_rng(seed).permutation(values)})
