"""Simulator parameters, described once for the API's checks, the sliders, the links and the sweeps."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, Self

import numpy as np

from traitlab.errors import InputError, check_choice


@dataclass(frozen=True, kw_only=True)
class Number:
    """A numeric parameter: what it is called, and which values it may take."""

    label: str
    help: str
    low: float
    high: float
    symbol: str = ""
    whole: bool = False
    prior: bool = False
    """Whether a ``(low, high)`` pair may stand for a uniform prior."""

    def check(self, name: str, value: Any) -> Any:
        if self.prior and isinstance(value, tuple | list) and len(value) == 2:
            low, high = (self._check_one(name, end) for end in value)
            if low > high:
                raise InputError(f"The prior of {name} runs from {low:g} down to {high:g}; swap its ends.")
            return low, high
        return self._check_one(name, value)

    def _check_one(self, name: str, value: Any) -> float:
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        if is_number and self.low <= value <= self.high:
            if not self.whole:
                return float(value)
            if math.isfinite(value) and value == math.floor(value):
                return math.floor(value)
        kind = "a whole number" if self.whole else "a number"
        shown = value.item() if isinstance(value, np.generic) else value
        raise InputError(f"{name} must be {kind} from {self.low:,.10g} to {self.high:,.10g}, not {shown!r}.")


@dataclass(frozen=True, kw_only=True)
class Choice:
    """A parameter with a few named values. ``options`` maps each to its plain name."""

    label: str
    help: str
    options: Mapping[str, str]
    symbol: str = ""

    def check(self, name: str, value: Any) -> str:
        return check_choice(value, self.options, name)


def parameter(default: Any, description: Number | Choice) -> Any:
    """Declare a field of a `Parameters` dataclass."""
    return field(default=default, metadata={"description": description})


@dataclass(frozen=True, kw_only=True)
class Parameters:
    """Base of the frozen dataclasses that hold a simulator's settings. Checks every field."""

    def __post_init__(self) -> None:
        for name, description in self.descriptions().items():
            object.__setattr__(self, name, description.check(name, getattr(self, name)))

    @classmethod
    def descriptions(cls) -> dict[str, Number | Choice]:
        return {item.name: item.metadata["description"] for item in fields(cls)}

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        """Build from names that a user typed; a misspelt one is refused with the nearest valid name."""
        for name in values:
            check_choice(name, cls.descriptions(), "parameter")
        return cls(**values)
