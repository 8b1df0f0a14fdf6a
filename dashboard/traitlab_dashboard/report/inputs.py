"""A user's files and their choices about reading them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from traitlab.assets import asset_path
from traitlab.data.pool_files import PoolReading, pool_reading
from traitlab.data.survey_files import SurveyReading, survey_reading
from traitlab.data.upload import Upload, opened

Reading = SurveyReading | PoolReading

ROLES = {
    "survey": ("abundance", "traits", "environment", "key"),
    "pool": ("tree", "traits", "communities", "key"),
}
READERS: dict[str, Callable[..., Reading]] = {"survey": survey_reading, "pool": pool_reading}

_EXAMPLES: dict[str, tuple[str, tuple[str, ...], dict[str, Any]]] = {
    "survey": (
        "aravo",
        ("abundance.csv", "traits.csv", "environment.csv"),
        {"factors": ["Form"], "transform": {"Spread": "log"}},
    ),
    "pool": ("mafragh", ("tree.nwk", "traits.csv", "abundance.csv"), {"trait": ["Max height"]}),
}


@dataclass(frozen=True, eq=False)
class Inputs:
    """``files`` are by role, and ``choices`` are the reader's keyword arguments."""

    kind: str
    files: Mapping[str, Upload] = field(default_factory=dict)
    choices: Mapping[str, Any] = field(default_factory=dict)
    paths: Mapping[str, Path] = field(default_factory=dict)
    """Where the files are, if they were named on the command line."""
    example: str = ""

    @classmethod
    def from_paths(cls, kind: str, paths: Mapping[str, Path | None], choices: Mapping[str, Any]) -> Self:
        given = {role: path for role, path in paths.items() if path is not None}
        uploads = zip(given, opened(*given.values()), strict=True)
        return cls(kind, {role: upload for role, upload in uploads if upload}, choices, given)

    @classmethod
    def of_example(cls, kind: str) -> Self:
        example, names, choices = _EXAMPLES[kind]
        uploads = (Upload(name, asset_path("examples", example, name).read_bytes()) for name in names)
        return cls(kind, dict(zip(ROLES[kind], uploads, strict=False)), choices, example=example)

    @property
    def tables(self) -> dict[str, Upload]:
        """The files by role, with a workbook standing in for the tables that its other sheets may hold."""
        first, *others = ROLES[self.kind][:3] if self.kind == "survey" else ("traits", "communities")
        lacking = [role for role in others if role not in self.files]
        if first in self.files and len(self.files[first].sheet_names) > len(lacking):
            return {**self.files, **dict.fromkeys(lacking, self.files[first])}
        return dict(self.files)

    @property
    def lacking(self) -> list[str]:
        """The tables without which nothing can be read."""
        needed = ROLES["survey"][:3] if self.kind == "survey" else ("traits",)
        return [role for role in needed if role not in self.tables]

    @property
    def arguments(self) -> dict[str, Upload | None]:
        """The files as the reader takes them."""
        given = self.files if self.kind == "survey" else self.tables
        return {role: given.get(role) for role in ROLES[self.kind] if role in given or role == "tree"}

    def read(self) -> Reading:
        return READERS[self.kind](**self.arguments, **self.choices)
