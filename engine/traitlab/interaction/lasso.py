"""Choosing trait × environment terms by the lasso, with cross-validation by sites and by species."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from traitlab.data.survey import Survey
from traitlab.errors import InputError, listing
from traitlab.interaction.design import Dropped, Names, prepare
from traitlab.interaction.lasso_validation import UNITS, LassoPath
from traitlab.interaction.method import Design
from traitlab.interaction.negative_binomial import theta_of
from traitlab.randomness import check_seed
from traitlab.results import Result

MOST_PENALTIES = 500


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LassoResult(Result):
    """A lasso path and both its cross-validations. The mappings have the keys "sites" and "species".

    ``path`` (penalty × term) and ``selected`` hold b_te for standardised columns, zeros included. ``fits``
    has each penalty's number of non-zero terms of any kind, θ and log-likelihood. In ``curves``, the score is
    the mean held-out log-likelihood: higher is better.
    """

    penalties: np.ndarray
    path: pd.DataFrame
    fits: pd.DataFrame
    curves: pd.DataFrame
    selected: Mapping[str, pd.Series]
    chosen_penalty: Mapping[str, float]
    traits: tuple[str, ...]
    variables: tuple[str, ...]
    dropped: Dropped
    notes: tuple[str, ...]
    seed: int

    @property
    def verdict(self) -> str:
        kept = {
            by: terms[terms != 0].abs().sort_values(ascending=False) for by, terms in self.selected.items()
        }
        by_sites, by_species = (listing(kept[by].index, most=3) or "no interaction" for by in UNITS)
        sentences = [f"Cross-validation by sites keeps {by_sites}; by species it keeps {by_species}."]
        if len(kept["sites"].index.difference(kept["species"].index)):
            sentences.append(
                "A term kept only by sites predicts these species at new sites, but is no evidence that the "
                "trait matters."
            )
        return " ".join([*sentences, *self.notes, str(self.dropped)]).strip()

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({f"by_{by}": terms for by, terms in self.selected.items()}).reset_index()


def _with_first_levels(
    values: np.ndarray, names: tuple[str, ...], table: pd.DataFrame
) -> tuple[np.ndarray, list[str]]:
    """Add the first level of each factor of three or more, so that no level is a baseline to shrink to."""
    columns, labels = list(values.T), list(names)
    for name, factor in table.select_dtypes("category").items():
        levels = factor.cat.remove_unused_categories().cat.categories
        if len(levels) > 2:
            member = (factor == levels[0]).to_numpy(dtype=float)
            place = labels.index(f"{name}={levels[1]}")
            columns.insert(place, (member - member.mean()) / member.std(ddof=1))
            labels.insert(place, f"{name}={levels[0]}")
    return np.column_stack(columns), labels


def _checked(penalties: Sequence[float] | None) -> np.ndarray | None:
    if penalties is None:
        return None
    values = pd.to_numeric(np.ravel(np.array(penalties, dtype=object)), errors="coerce").astype(float)
    if not (0 < values.size <= MOST_PENALTIES and (np.isfinite(values) & (values > 0)).all()):
        raise InputError(f"penalties must be from 1 to {MOST_PENALTIES} numbers above 0.")
    return np.unique(values)[::-1]


def lasso(
    survey: Survey,
    *,
    traits: Names = None,
    variables: Names = None,
    penalties: Sequence[float] | None = None,
    seed: int | None = 1,
) -> LassoResult:
    """Fit the negative-binomial lasso of Brown et al. (2014) to counts, and cross-validate it both ways.

    It maximises log-likelihood − λ·Σ|β| over standardised site and species indicators, linear and quadratic
    main effects, and trait × variable products. Each cross-validation takes the largest λ whose score is
    within one se of the best. Unless ``penalties`` are given, 25 values of λ run down from the one at which
    the first term enters. In R, the cross-validation by sites is
    ``mvabund::traitglm(method = "cv.glm1path", composition = TRUE)``.
    """
    seed = check_seed(seed)
    prepared = prepare(survey, traits, variables, keep_redundant=True)
    design = prepared.design
    trait_values, trait_names = _with_first_levels(
        design.traits, prepared.trait_columns, survey.traits.loc[prepared.species, list(prepared.traits)]
    )
    variable_values, variable_names = _with_first_levels(
        design.variables,
        prepared.variable_columns,
        survey.environment.loc[prepared.sites, list(prepared.variables)],
    )
    fit = LassoPath(Design(design.abundance, trait_values, variable_values), _checked(penalties))
    validations = {by: fit.cross_validate(by, seed) for by in UNITS}
    index = pd.Index(fit.penalties, name="penalty")
    terms = pd.Index([f"{trait} × {name}" for trait in trait_names for name in variable_names], name="term")
    path = pd.DataFrame(fit.interactions.reshape(len(index), -1), index=index, columns=terms)
    curves = [
        pd.DataFrame({"penalty": fit.penalties, "by": by, "score": found.scores, "se": found.errors})
        for by, found in validations.items()
    ]
    fits = {"terms": fit.sizes, "theta": [*map(theta_of, fit.phis)], "log_likelihood": fit.log_likelihoods}
    return LassoResult(
        penalties=fit.penalties,
        path=path,
        fits=pd.DataFrame(fits, index=index),
        curves=pd.concat(curves, ignore_index=True),
        selected={by: path.iloc[found.chosen].rename(by) for by, found in validations.items()},
        chosen_penalty={by: float(fit.penalties[found.chosen]) for by, found in validations.items()},
        traits=prepared.traits,
        variables=prepared.variables,
        dropped=prepared.dropped,
        notes=prepared.notes,
        seed=seed,
    )
