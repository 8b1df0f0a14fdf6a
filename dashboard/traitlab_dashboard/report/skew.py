"""Columns that a few large values dominate, and that their logarithm would even out."""

import numpy as np
import pandas as pd

from traitlab.data.pool_files import PoolReading
from traitlab.data.report import Assumption
from traitlab.errors import listing
from traitlab_dashboard.report.inputs import Reading

_SKEWED, _EVEN_ENOUGH = 2.0, 1.5


def _calls_for_log(column: pd.Series) -> bool:
    if column.dtype.kind != "f" or column.min() <= 0:
        return False
    return column.skew() > _SKEWED and abs(np.log(column).skew()) < _EVEN_ENOUGH


def skewed_columns(reading: Reading) -> list[Assumption]:
    """For each such column that is used as it is, the assumption that would transform it."""
    if isinstance(reading, PoolReading):
        tables = {"traits": {name: pool.trait for name, pool in reading.pools.items()}}
    else:
        tables = {"traits": reading.survey.traits, "environment": reading.survey.environment}
    skewed = {
        spelling
        for role, table in tables.items()
        for name, column in table.items()
        if _calls_for_log(column)
        for spelling in (name, f"{role}:{name}")
    }
    untouched = (
        made for made in reading.report.assumptions if (made.choice, made.value) == ("transform", "none")
    )
    return [made for made in untouched if made.about in skewed]


def skew_remark(columns: list[Assumption]) -> str:
    names = listing((made.about for made in columns), most=8)
    return f"A few large values dominate {names}. Sizes like these are usually logged." if columns else ""
