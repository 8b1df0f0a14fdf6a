"""A sweep's specification: simulator parameters crossed in a grid, replicates, and methods to compare."""

import hashlib
import io
import itertools
import json
import math
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import IO, Any, Self

import tomli_w

from traitlab.errors import InputError, check_choice, listing
from traitlab.parameters import Number
from traitlab.randomness import check_seed, child_seed
from traitlab.studies.study import Cell, Study, study_of

FORMAT = 1
MOST_CELLS = 5_000
MOST_DATA_SETS = 1_000_000_000
MOST_POOL_SPECIES = 20_000
LONGEST_SPEC = 1_000_000
"""Characters of TOML."""
_FOR_READERS = ("title", "about", "measure", "version")
"""Keys that describe a spec and do not change its result."""

REPLICATES = Number(
    label="Replicates", help="Data sets simulated at each point.", low=1, high=10_000_000, whole=True
)
RESAMPLES = Number(
    label="Resamples", help="Permutations or bootstraps in each test.", low=1, high=99_999, whole=True
)
LEVEL = Number(label="Level", help="A test rejects when p is at most this.", low=0.0001, high=0.5)
_TRAIT_VALUE = Number(label="Trait", help="A species' trait value.", low=-1e100, high=1e100)


@dataclass(frozen=True, kw_only=True)
class SweepSpec:
    """Everything that decides a sweep's result.

    ``fixed`` and ``grid`` set the simulator's parameters; the rest keep their defaults. The grid's lists
    are crossed, except that those named in ``together`` step together. ``options`` holds the settings of
    the assembly methods, and ``pool`` the trait values that the simulator "pool" assembles from.
    """

    simulator: str
    methods: Sequence[str]
    replicates: int = 1000
    seed: int = 1
    resamples: int = 199
    level: float = 0.05
    together: Sequence[str] = ()
    pool: Sequence[float] = field(default=(), repr=False)
    fixed: Mapping[str, Any] = field(default_factory=dict)
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        study = self.study
        grid = _checked_grid(self.grid, study)
        if _table(self.options, "options") and not study.options.descriptions():
            raise InputError(f"The simulator {self.simulator!r} takes no options.")
        options = study.options.from_mapping(self.options)
        checked = {
            "methods": _names(self.methods, study.methods, "method", "methods"),
            "replicates": REPLICATES.check("replicates", self.replicates),
            "seed": check_seed(self.seed),
            "resamples": RESAMPLES.check("resamples", self.resamples),
            "level": LEVEL.check("level", self.level),
            "together": _names(self.together, grid, "grid parameter", "together"),
            "pool": _checked_pool(self.pool, study),
            "fixed": {
                name: _checked(name, value, study) for name, value in _table(self.fixed, "fixed").items()
            },
            "grid": grid,
            "options": {name: getattr(options, name) for name in self.options},
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        self._check_shape()
        _ = self.cells  # Building the cells' simulators checks each combination of values.
        study.check(self)

    def _check_shape(self) -> None:
        if not self.methods:
            raise InputError(f"Name at least one method: {listing(self.study.methods, most=12)}.")
        if both := [name for name in self.grid if name in self.fixed]:
            raise InputError(f"{listing(both)} cannot be both fixed and in the grid.")
        if len({len(self.grid[name]) for name in self.together}) > 1:
            raise InputError(f"{listing(self.together)} step together, so their lists must be equally long.")
        for axis in self.axes:
            steps = self._steps(axis)
            if len(set(steps)) < len(steps):
                raise InputError(f"The grid has the same value of {listing(axis)} more than once.")
        cells = math.prod(self.shape)
        if cells > MOST_CELLS:
            raise InputError(f"The grid has {cells:,} cells, and a sweep may have {MOST_CELLS:,}.")
        if cells * self.replicates > MOST_DATA_SETS:
            raise InputError(
                f"That is {cells * self.replicates:,} data sets, and a sweep may have {MOST_DATA_SETS:,}."
            )

    def _steps(self, axis: Sequence[str]) -> list[tuple[Any, ...]]:
        return list(zip(*(self.grid[name] for name in axis), strict=True))

    @property
    def study(self) -> Study:
        return study_of(self.simulator)

    @cached_property
    def axes(self) -> tuple[tuple[str, ...], ...]:
        """The directions of the grid, each as the parameters that change along it."""
        joined = tuple(name for name in self.grid if name in self.together)
        return tuple(dict.fromkeys(joined if name in joined else (name,) for name in self.grid))

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return tuple(len(self.grid[axis[0]]) for axis in self.axes)

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        """Every point of the grid, the last axis changing fastest. An empty grid has one."""
        names = [name for axis in self.axes for name in axis]
        settings = (
            {**self.fixed, **dict(zip(names, itertools.chain(*steps), strict=True))}
            for steps in itertools.product(*map(self._steps, self.axes))
        )
        return tuple(Cell(values, self.study.parameters(**values)) for values in settings)

    @property
    def total(self) -> int:
        """How many data sets the sweep simulates."""
        return len(self.cells) * self.replicates

    @cached_property
    def _first_seeds(self) -> tuple[int, int]:
        # Short enough to stay exact in R, a spreadsheet or a link.
        return child_seed(self.seed, "replicates") >> 16, child_seed(self.seed, "analyses") >> 16

    def replicate_seed(self, number: Any) -> Any:
        """The simulator's seed for a replicate, counted from 0. Every cell uses it, so curves are smooth."""
        return self._first_seeds[0] + number

    def analysis_seed(self, number: int) -> int:
        """The seed with which every method resamples a replicate."""
        return self._first_seeds[1] + number

    def _given(self) -> dict[str, Any]:
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        return {name: value for name, value in values.items() if value not in ((), {})}

    @cached_property
    def digest(self) -> str:
        """Tells this spec from any other. The order of the grid counts, as it is the order of the rows."""
        return hashlib.sha256(
            json.dumps([self._given(), list(self.grid)], sort_keys=True).encode()
        ).hexdigest()

    def to_toml(self) -> str:
        return tomli_w.dumps({"format": FORMAT, **self._given()})

    @classmethod
    def from_toml(cls, text: str) -> Self:
        values = parse_toml(text, "spec")
        keys = [item.name for item in fields(cls)]
        parameters = study_of(values["simulator"]).parameters.descriptions() if "simulator" in values else {}
        for key, value in values.items():
            if key in parameters:
                table = "grid" if isinstance(value, list) else "fixed"
                raise InputError(f"Move the line '{key} = ...' below a line [{table}].")
            _check_place(key, value, keys)
            check_choice(key, [*keys, "format", *_FOR_READERS], "key")
        check_format(values, FORMAT, "spec")
        for key in ("simulator", "methods"):
            if key not in values:
                raise InputError(f"The spec has no line '{key} = ...'.")
        return cls(**{key: values[key] for key in keys if key in values})

    @classmethod
    def from_file(cls, path: str | PathLike[str]) -> Self:
        try:
            return cls.from_toml(toml_text(Path(path).open("rb")))
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def toml_text(file: IO[bytes]) -> str:
    """The text of a TOML file, or enough of a longer one than is allowed for `parse_toml` to refuse it."""
    with io.TextIOWrapper(file, "utf-8-sig", errors="replace") as text:
        return text.read(LONGEST_SPEC + 1)


def parse_toml(text: str, what: str) -> dict[str, Any]:
    if len(text) > LONGEST_SPEC:
        raise InputError(f"The {what} is longer than {LONGEST_SPEC:,} characters.")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The {what} is not valid TOML: {error}.") from error


def check_format(values: Mapping[str, Any], known: int, what: str) -> None:
    if "format" not in values:
        raise InputError(f"The {what} must begin with the line 'format = {known}'.")
    if values["format"] != known or values["format"] is True:
        raise InputError(
            f"The {what} has format {values['format']!r}, and this Traitlab reads format {known}. "
            "A newer release may read it."
        )


def _check_place(key: str, value: object, keys: Sequence[str]) -> None:
    """In TOML, a line added at the end of a file falls into its last table."""
    if key in ("fixed", "grid", "options") and isinstance(value, dict):
        for name in value:
            if name in keys:
                raise InputError(f"Move the line '{name} = ...' to the top of the spec, above any [table].")


def _table(values: object, key: str) -> Mapping[str, Any]:
    if not isinstance(values, Mapping):
        raise InputError(f"{key} must be a table of names and values.")
    return values


def _listed(values: object, key: str, most: int) -> tuple[Any, ...]:
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
        raise InputError(f"{key} must be a list, such as [{values!r}].")
    listed = tuple(itertools.islice(values, most + 1))
    if len(listed) > most:
        raise InputError(f"{key} may list at most {most:,} values.")
    return listed


def _names(values: object, valid: Mapping[str, Any], what: str, key: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(check_choice(name, valid, what) for name in _listed(values, key, 100)))


def _checked(name: str, value: object, study: Study) -> Any:
    descriptions = study.parameters.descriptions()
    return descriptions[check_choice(name, descriptions, "parameter")].check(name, value)


def _checked_grid(grid: object, study: Study) -> dict[str, tuple[Any, ...]]:
    checked = {}
    for name, values in _table(grid, "grid").items():
        listed = _listed(values, f"In the grid, {name}", MOST_CELLS)
        if not listed:
            raise InputError(f"The grid lists no value of {name}.")
        checked[name] = tuple(_checked(name, value, study) for value in listed)
    return checked


def _checked_pool(pool: object, study: Study) -> tuple[float, ...]:
    values = _listed(pool, "pool", MOST_POOL_SPECIES)
    if values and not study.takes_pool:
        raise InputError("Only the simulator 'pool' takes a pool.")
    return tuple(_TRAIT_VALUE.check("Each value in pool", value) for value in values)
