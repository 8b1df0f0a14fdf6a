"""Parameter values as a visitor types them: a number, a prior "1 to 60", or a list for an axis."""

import re
from collections.abc import Sequence
from typing import Any

from traitlab.errors import InputError
from traitlab.parameters import Number
from traitlab.studies.tally import shown

MOST_STEPS = 50
_RANGE = re.compile(r"(\S+) to (\S+) by (\S+)")


def _number(text: str, description: Number) -> float:
    try:
        return float(text.replace("∞", "inf").replace("−", "-"))
    except ValueError:
        raise InputError(f"{description.label}: {text.strip()[:40]!r} is not a number.") from None


def read_value(text: str, description: Number) -> Any:
    ends = text.split(" to ") if description.prior else [text]
    value = tuple(_number(end, description) for end in ends) if len(ends) == 2 else _number(text, description)
    return description.check(description.label, value)


def read_values(text: str, description: Number) -> list[Any]:
    """From "0, 0.4, 0.8" or "0 to 1 by 0.1"."""
    too_many = f"{description.label}: an axis takes 1 to {MOST_STEPS} values."
    if found := _RANGE.fullmatch(" ".join(text.split())):
        start, stop, step = (_number(part, description) for part in found.groups())
        steps = (stop - start) / step + 1e-9 if step else -1.0
        if not 0 <= steps < MOST_STEPS:
            raise InputError(too_many)
        return [read_value(f"{round(start + k * step, 12):.10g}", description) for k in range(int(steps) + 1)]
    if re.search(r"\d,\d", text) and re.search(r"\d,\d+(;|,? )\s*\d+,\d", text):
        raise InputError(f"{description.label}: write decimals with a point, as in 0.2, 0.4.")
    parts = [part for part in re.split("[,;]", text) if part.strip()]
    if not 0 < len(parts) <= MOST_STEPS:
        raise InputError(too_many)
    return [read_value(part, description) for part in parts]


def write_value(value: Any) -> str:
    return shown(value) if isinstance(value, tuple) else repr(value).removesuffix(".0")


def write_values(values: Sequence[Any]) -> str:
    return ", ".join(map(write_value, values))
