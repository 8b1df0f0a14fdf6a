"""The axes of a sweep's grid, as a reader sees them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from traitlab.parameters import Choice, Number
from traitlab.studies.spec import SweepSpec
from traitlab.studies.tally import shown


def plain_name(description: Number | Choice) -> str:
    return f"{description.label} ({description.symbol})" if description.symbol else description.label


def _in_words(description: Number | Choice, value: Any) -> str:
    if isinstance(description, Choice):
        return description.options[value]
    return shown(value) if isinstance(value, tuple) else "∞" if math.isinf(value) else f"{value:g}"


class Axis(NamedTuple):
    label: str
    names: Sequence[str]
    """Of the steps, along the axis."""
    steps: Sequence[str]
    """Of the steps, in a legend or a list: "b_ze = 0.4"."""
    titles: Sequence[str]
    """Of the steps, above a plot: "Unmeasured trait (b_ze) = 0.4"."""
    ordered: bool = False
    numbers: np.ndarray | None = None
    """Where the steps lie, unless they are better drawn evenly spaced."""


NO_AXIS = Axis("", [""], ["The one setting"], [""])


def _axis(spec: SweepSpec, parameters: Sequence[str]) -> Axis:
    described = [spec.study.parameters.descriptions()[name] for name in parameters]
    short = [each.symbol or each.label for each in described]
    rows = [
        [_in_words(each, value) for each, value in zip(described, step, strict=True)]
        for step in zip(*(spec.grid[name] for name in parameters), strict=True)
    ]

    def steps_under(names: Sequence[str]) -> list[str]:
        named = zip(described, names, strict=True)
        prefixes = ["" if isinstance(each, Choice) else f"{name} = " for each, name in named]
        return [", ".join(map(str.__add__, prefixes, row)) for row in rows]

    values = spec.grid[parameters[0]]
    distinct = len(set(values)) == len(values)
    ordered = distinct and len(values) > 1 and all(isinstance(value, int | float) for value in values)
    return Axis(
        label=plain_name(described[0]) + (f", with {' and '.join(short[1:])} in step" if short[1:] else ""),
        names=[row[0] if distinct else " / ".join(row) for row in rows],
        steps=steps_under(short),
        titles=steps_under([plain_name(described[0]), *short[1:]]),
        ordered=ordered,
        numbers=_numbers(np.array(values, dtype=float)) if ordered else None,
    )


def _numbers(values: np.ndarray) -> np.ndarray | None:
    gaps = np.diff(np.sort(values))
    crowded = not np.isfinite(values).all() or (len(values) <= 12 and gaps.max() > 10 * gaps.min())
    return None if crowded else values


def axes_of(spec: SweepSpec) -> list[Axis]:
    return [_axis(spec, parameters) for parameters in spec.axes]
