"""One job, done by Traitlab and by an R package on the same input."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Race:
    """``set_up(folder)`` writes the peer's input there and returns our side of the job, ready to time.

    The peer's side is the script ``r/<name>.R``, which sees ``settings`` as variables. Where the job is one
    resample or one community, our side does ``batch`` of them in a call. ``target`` is the ratio aimed at.
    """

    name: str
    job: str
    peer: str
    target: int | None
    set_up: Callable[[Path], Callable[[], object]]
    settings: Mapping[str, float] = field(default_factory=dict)
    batch: int = 1
