"""A survey: abundances of species at sites, the species' traits and the sites' environment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from traitlab.errors import InputError, listing

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")
"""What pandas calls numbers that are stored as objects, as they are once a mixed table is transposed."""


@dataclass(frozen=True, eq=False, repr=False)
class Survey:
    """Three tables, aligned by label to the order of ``abundance`` (sites × species).

    Labels become text. Numeric columns of ``traits`` and ``environment`` become floats and all others
    factors (pandas categoricals); both may have missing values. ``truth`` holds what made a simulated
    survey.
    """

    abundance: pd.DataFrame
    traits: pd.DataFrame
    environment: pd.DataFrame
    truth: Mapping[str, Any] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        abundance = _amounts(_labelled(self.abundance, "abundance"))
        traits = _rows_for(_labelled(self.traits, "traits"), abundance.columns, "traits", "species")
        environment = _rows_for(
            _labelled(self.environment, "environment"), abundance.index, "environment", "sites"
        )
        object.__setattr__(self, "abundance", abundance)
        object.__setattr__(self, "traits", traits)
        object.__setattr__(self, "environment", environment)

    def __repr__(self) -> str:
        sites, species = self.abundance.shape
        return (
            f"Survey({sites} sites × {species} species; traits {listing(self.traits)}; "
            f"variables {listing(self.environment)})"
        )


def _labelled(table: pd.DataFrame, what: str) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame) or table.empty:
        raise InputError(f"The {what} table must be a pandas DataFrame with at least one row and column.")
    table = table.set_axis(table.index.map(str), axis=0).set_axis(table.columns.map(str), axis=1)
    for labels in table.axes:
        if labels.has_duplicates:
            raise InputError(f"The {what} table has {listing(labels[labels.duplicated()])} more than once.")
    return table


def _amounts(abundance: pd.DataFrame) -> pd.DataFrame:
    try:
        values = abundance.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError):
        values = abundance.apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float)
    unusable = ~(np.isfinite(values) & (values >= 0))
    if unusable.any():
        row, column = np.argwhere(unusable)[0]
        raise InputError(
            f"The abundance of {abundance.columns[column]!r} at site {abundance.index[row]!r} is "
            f"{abundance.iat[row, column]}. Abundances must be numbers of at least 0."
        )
    return pd.DataFrame(values, index=abundance.index, columns=abundance.columns)


def _rows_for(table: pd.DataFrame, labels: pd.Index, what: str, units: str) -> pd.DataFrame:
    if not table.index.equals(labels):
        absent = labels[~labels.isin(table.index)]
        if len(absent):
            raise InputError(
                f"The {what} table has no row for the {units} {listing(absent)}. "
                f"Its rows are named {listing(table.index, most=3)}."
            )
        table = table.loc[labels]
    return pd.DataFrame({name: _numeric_or_factor(column, what) for name, column in table.items()})


def _numeric_or_factor(column: pd.Series, what: str) -> pd.Series:
    if column.dtype == object and pd.api.types.infer_dtype(column) in _NUMBERS:
        column = pd.to_numeric(column)
    if column.dtype == object or isinstance(column.dtype, pd.StringDtype):
        _refuse_numbers_as_text(column.dropna(), what)
    if pd.api.types.is_bool_dtype(column) or not pd.api.types.is_numeric_dtype(column):
        return column.astype("category").cat.remove_unused_categories()
    column = column.astype(float)
    if np.isinf(column).any():
        raise InputError(
            f"{column.name!r} in the {what} table is infinite for {listing(column.index[np.isinf(column)])}."
        )
    return column


def _refuse_numbers_as_text(column: pd.Series, what: str) -> None:
    """One cell such as ``<0.1`` makes pandas read measurements as text, which would pass for a factor."""
    levels = pd.Series(column.astype(str).unique())
    numbers = pd.to_numeric(levels, errors="coerce")
    words = levels[numbers.isna()]
    if len(levels) > 2 * len(words) and ((numbers % 1 > 0).any() or (len(words) and len(levels) > 10)):
        cause = f" beside {listing(words, most=3)}" if len(words) else " as text"
        raise InputError(
            f"{column.name!r} in the {what} table holds numbers{cause}. Convert it with pd.to_numeric, or "
            "with .astype('category') if it is a factor."
        )
