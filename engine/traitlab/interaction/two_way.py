"""The two-way test: Traitlab's own test of trait-environment interaction, and its default.

Species differ in their response to a variable for reasons that nobody measured, and so do sites in their
response to a trait. A permutation of sites sees only the second and a permutation of species only the
first. This test estimates b_te in a model with both, and gives it the variance of both:
by species + by sites − by cells. docs/methods/two-way-test.md derives it.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, stdtrit

from traitlab.compilation import kernel
from traitlab.interaction import n2_weighted
from traitlab.interaction.method import Design, Method, Outcome
from traitlab.interaction.permutations import constant_within
from traitlab.interaction.two_way_fit import fit_working_model
from traitlab.interaction.two_way_variance import Evidence, Side, weigh_evidence
from traitlab.parallel import checkpoint, stop_flag

FEWEST_SPARE = 6
"""How many more species, and sites or blocks, the test needs than it has coefficients for them."""

_MOST_STORED = 3e7
_MOST_PER_ROUND = 2e9


class _Reference(NamedTuple):
    """An F distribution for the estimates' sum of squares over ``variance``."""

    variance: float
    df: float
    products: float
    """The effective number of products: fewer than there are, where some vary more than others."""

    def p_value(self, squares: float) -> float:
        return max(float(fdtrc(self.products, self.df, squares / self.variance)), 1e-300)

    def margin_of_error(self) -> float:
        return float(stdtrit(self.df, 0.975)) * math.sqrt(self.variance)


class _Fit(NamedTuple):
    evidence: Evidence
    settled: bool
    presence: bool


@kernel
def _fit_and_weigh(
    abundance: np.ndarray, traits: np.ndarray, variables: np.ndarray, blocks: np.ndarray, stop: np.ndarray
) -> _Fit:
    model, settled = fit_working_model(abundance, traits, variables, stop)
    return _Fit(weigh_evidence(model, blocks, stop), settled, model.presence)


def _fit(design: Design, blocks: np.ndarray | None) -> _Fit:
    blocks = np.arange(len(design.abundance)) if blocks is None else blocks
    fit = _fit_and_weigh(design.abundance, design.traits, design.variables, blocks, stop_flag())
    checkpoint()
    return fit


def _effective_products(sides: tuple[Side, ...], counted_twice: float) -> float:
    """Box's (1954) (tr V)²/tr V², less what sampling error adds to the square of a sandwich V."""
    count = len(sides[0].errors)
    if count == 1:
        return 1.0
    sandwich = sum(side.errors @ side.errors.T for side in sides)
    counted_twice = min(counted_twice, *(float(np.vdot(side.errors, side.errors)) for side in sides))
    sandwich = sandwich - np.eye(count) * counted_twice / count
    chance = sum(
        np.sum(np.sum(side.errors**2, axis=0) ** 2) * (side.slopes + 1) / (side.slopes + 2) for side in sides
    )
    total = np.trace(sandwich) ** 2
    return max(float(total / max(np.sum(sandwich**2) - chance, total / count, 1e-300)), 1.0)


def _reference(evidence: Evidence, *sides: Side) -> _Reference:
    """The reference that allows for one side, or for both."""
    cells, twice = evidence.cell_variance, len(sides) > 1
    variance = sides[0].variance
    if twice:
        variance = cells + sum(max(side.variance - cells, 0.0) for side in sides)
    df = sum(side.variance for side in sides) ** 2 / sum(side.variance**2 / side.df for side in sides)
    products = _effective_products(sides, cells if twice else 0.0)
    return _Reference(variance, max(df * products / len(sides[0].errors), 1.0), products)


def _too_small(design: Design) -> str:
    (n, p), (m, q) = design.variables.shape, design.traits.shape
    units, count = ("sites", n) if design.blocks is None else ("blocks", int(design.blocks.max()) + 1)
    for name, have, need in (("species", m, q + 1 + FEWEST_SPARE), (units, count, p + 1 + FEWEST_SPARE)):
        if have < need:
            return f"it needs {need} {name} for this question and has {have}"
    return ""


def _too_large(design: Design) -> str:
    (n, p), (m, q) = design.variables.shape, design.traits.shape
    responses, pairs = p * q * (n * q + m * p), ((1 + p) ** 2 + (1 + q) ** 2) * (n + m)
    fits = responses + pairs <= _MOST_STORED and n * m * (p * p + q * q) <= _MOST_PER_ROUND
    return "" if fits else f"{p * q:,} products are too many for it on a table of this size"


def _too_uneven(evidence: Evidence, design: Design) -> str:
    if not evidence.bounded:
        return "the table puts no bound on the effect, as when some species never occur at some kind of site"
    places = "sites" if design.blocks is None else "blocks"
    for side, units, column in ((evidence.species, "species", "trait"), (evidence.sites, places, "variable")):
        if side.lopsided:
            return f"one or two {units} carry a level or an extreme value of the {column} on their own"
    return ""


def _p_beyond_ceiling(design: Design) -> float:
    """A rough p-value that a ceiling cannot make small; 0 if there is no ceiling or nothing to go by."""
    (n, p), (m, q) = design.variables.shape, design.traits.shape
    if min(n - p, m - q) < 3 or _too_large(design):
        return 0.0
    evidence, settled, _ = _fit(design, None)
    if not (settled and evidence.may_have_ceiling and evidence.bounded):
        return 0.0
    return _reference(evidence, evidence.sites, evidence.species).p_value(evidence.squares)


def _within_blocks(design: Design) -> Design:
    """Centre each block, if sites will be permuted within blocks: that cannot test what lies between them."""
    if design.blocks is None or (between := constant_within(design.blocks, design.variables)).all():
        return design
    sizes = np.bincount(design.blocks)
    means = np.column_stack([np.bincount(design.blocks, column) / sizes for column in design.variables.T])
    means[:, between] = 0.0
    return replace(design, variables=design.variables - means[design.blocks])


def _hand_over(design: Design, resamples: int, seed: int, reason: str) -> Outcome:
    """The N2 test's answer, which stands unless it may have taken a ceiling for a link."""
    other = n2_weighted.METHOD
    tested = _within_blocks(design)
    outcome = other.run(tested, resamples, seed)
    notes = [f"The two-way test cannot be trusted here: {reason}. The {other.label} answered instead."]
    if tested is not design:
        notes.append("It used only the differences within blocks, for the estimate too.")
    p_value = max(outcome.p_value, _p_beyond_ceiling(design))
    if p_value > outcome.p_value:
        notes.append(f"Its p-value of {outcome.p_value:.3g} was raised to allow for a ceiling on abundance.")
    return replace(outcome, p_value=p_value, used=other.name, notes=(*notes, *outcome.notes))


def two_way(design: Design, resamples: int, seed: int) -> Outcome:
    """Test all products jointly. ``resamples`` and ``seed`` matter only if another test has to answer."""
    if reason := _too_small(design) or _too_large(design):
        return _hand_over(design, resamples, seed, reason)
    evidence, settled, presence = _fit(design, design.blocks)
    if not settled:
        return _hand_over(design, resamples, seed, "its model does not settle on this table")
    if reason := _too_uneven(evidence, design):
        return _hand_over(design, resamples, seed, reason)

    both = _reference(evidence, evidence.sites, evidence.species)
    references = (both, _reference(evidence, evidence.sites), _reference(evidence, evidence.species))
    p_both, p_sites, p_species = (reference.p_value(evidence.squares) for reference in references)
    notes = []
    if evidence.bend_shift**2 > both.variance / 4:
        notes.append("The result allows for a bend in the scale of abundance, such as a ceiling.")
    estimate = margin = math.nan
    if design.single:
        n, m = design.abundance.shape
        unit = evidence.unit * math.sqrt(n / (n - 1) * m / (m - 1))
        estimate = evidence.first * unit
        margin = max(reference.margin_of_error() for reference in references) * abs(unit)
        if presence:
            notes.append("The table holds presences, so the estimate is on the logit scale.")
    return Outcome(
        statistic=evidence.squares / both.variance,
        p_value=max(p_both, p_sites, p_species),
        estimate=estimate,
        interval=(estimate - margin, estimate + margin),
        p_sites=p_sites,
        p_species=p_species,
        notes=tuple(notes),
    )


METHOD = Method(
    name="two_way",
    label="Two-way test",
    help="Estimates the link while every species and every site keeps a slope of its own, and adds the "
    "uncertainty from both. Gives an interval, and needs no permutations.",
    citation="Traitlab's own method; not peer-reviewed",
    run=two_way,
    handles_blocks=True,
)
