"""The fourth-corner test by sites, by species and max: ade4's ``fourthcorner``, models 2, 4 and 6.

r is the correlation of trait and variable over all individuals. The statistic is total × r², the score
statistic of the Poisson model; with several columns, r² is the sum of the squared canonical correlations.
ade4 measures r from the mean of its null rather than from 0, which can move a p-value by a few hundredths.
"""

import math

from traitlab.interaction.margins import margins
from traitlab.interaction.max_test import max_test
from traitlab.interaction.mean_regression import covariance, explained, explained_cost
from traitlab.interaction.method import Design, Method, Outcome


def fourth_corner(design: Design, resamples: int, seed: int) -> Outcome:
    """Permute the variables among sites, and the traits among species. The estimate is r."""
    sites, species, total = margins(design)
    return max_test(
        lambda margin, orders: total * explained(margin, orders),
        design,
        (sites, species),
        resamples,
        seed,
        cost=explained_cost(design),
        estimate=min(max(covariance(sites), -1.0), 1.0) if design.single else math.nan,
    )


METHOD = Method(
    name="fourth_corner",
    label="Fourth-corner max test",
    help="Correlates trait and variable over all individuals, permutes sites and then species, and takes "
    "the larger p-value.",
    citation="Dray & Legendre (2008); ter Braak, Cormont & Dray (2012)",
    run=fourth_corner,
    handles_blocks=True,
    estimates="r",
)
