"""The N2-weighted max test (ter Braak 2019): ``WA_p_max(weighing = "N2")`` of TraitEnvMLMWA.

Sites' mean traits are regressed on the variables, and species' mean variables on the traits. Each site
and species is weighted by its Hill number N2 = 1/Σp², and keeps its weight and its mean while the
predictors are permuted. Each side's statistic is the variance that its regression explains, the response
being orthonormal under the other side's weights. For one pair that orders permutations as F does.
"""

import math

from traitlab.interaction.margins import margins
from traitlab.interaction.max_test import max_test
from traitlab.interaction.mean_regression import covariance, explained, explained_cost
from traitlab.interaction.method import Design, Method, Outcome
from traitlab.interaction.poisson_lr import poisson_estimate


def n2_weighted(design: Design, resamples: int, seed: int) -> Outcome:
    """Test both regressions. They do not estimate b_te, so the estimate is the Poisson model's."""
    sites, species, _ = margins(design, hill=True)
    estimate = direction = math.nan
    notes: tuple[str, ...] = ()
    if design.single:
        estimate, notes = poisson_estimate(design)
        by_sites, by_species = covariance(sites), covariance(species)
        direction = math.copysign(1.0, by_sites) if by_sites * by_species > 0 else 0.0
        if direction * estimate < 0:
            notes += (
                "The estimate, which abundant species dominate, has the opposite sign to the regressions.",
            )
    return max_test(
        explained,
        design,
        (sites, species),
        resamples,
        seed,
        cost=explained_cost(design),
        estimate=estimate,
        direction=direction,
        notes=notes,
    )


METHOD = Method(
    name="n2_weighted",
    label="N2-weighted max test",
    help="Regresses sites' mean trait on the variable and species' mean variable on the trait, weighting "
    "each by its diversity, and takes the larger permutation p-value.",
    citation="ter Braak (2019)",
    run=n2_weighted,
    handles_blocks=True,
)
