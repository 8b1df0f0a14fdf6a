"""The two scatter plots behind a test: species' slopes, and sites' mean traits."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from traitlab.data.survey import Survey
from traitlab.errors import InputError
from traitlab.interaction.design import prepare


def _pair(survey: Survey, trait: str, variable: str) -> tuple[np.ndarray, pd.Series, pd.Series]:
    """The table as shares of its total, the trait and the variable, for the species and sites tested."""
    prepared = prepare(survey, trait, variable)
    if len(prepared.traits) > 1 or len(prepared.variables) > 1:
        raise InputError("Name one trait and one variable to plot.")
    table = prepared.design.abundance
    return (
        np.where(table > 0, np.maximum(table / table.sum(), 1e-100), 0.0),
        survey.traits[prepared.traits[0]].loc[prepared.species],
        survey.environment[prepared.variables[0]].loc[prepared.sites],
    )


def _by_level(column: pd.Series, profile: Callable[[np.ndarray], pd.DataFrame]) -> pd.DataFrame:
    """The profile of a number, or those of a factor's levels, stacked. Of two levels, the second says all."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return profile(column.to_numpy())
    levels = column.cat.remove_unused_categories().cat.categories
    shown = levels[1:] if len(levels) == 2 else levels
    return pd.concat(profile((column == level).to_numpy(float)).assign(level=str(level)) for level in shown)


def species_slopes(survey: Survey, trait: str, variable: str) -> pd.DataFrame:
    """Each species' ``trait``, its ``slope`` along the variable, and its share of all abundance (``weight``).

    The slope is the change in log abundance for one sd of the variable, relative to the community. It is
    the species' mean position less the community's, over the pooled variance within species. That is exact
    for Gaussian niches of equal width and, unlike a fitted slope, finite for a species found only once.
    For a factor variable there is a row for each species and ``level``.
    """
    shares, traits, variables = _pair(survey, trait, variable)
    weight = shares.sum(axis=0)

    def slopes(values: np.ndarray) -> pd.DataFrame:
        scores = values / np.abs(values).max()
        scores = (scores - scores.mean()) / scores.std(ddof=1)
        scores -= shares.sum(axis=1) @ scores
        position = scores @ shares / weight
        variance = shares.sum(axis=1) @ scores**2
        within = max(variance - weight @ position**2, 0.01 * variance)
        return pd.DataFrame({"trait": traits, "slope": position / within, "weight": weight})

    return _by_level(variables, slopes).rename_axis("species")


def site_means(survey: Survey, trait: str, variable: str) -> pd.DataFrame:
    """Each site's ``variable``, abundance-weighted ``mean_trait``, and share of all abundance (``weight``).

    For a factor trait there is a row for each site and ``level``, and the mean is that level's share.
    """
    shares, traits, variables = _pair(survey, trait, variable)
    weight = shares.sum(axis=1)

    def means(values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({"variable": variables, "mean_trait": shares @ values / weight, "weight": weight})

    return _by_level(traits, means).rename_axis("site")
