"""Links: a page and its settings as a URL's query.

A link holds every setting, not only the changed ones, so that it keeps its meaning if a default changes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

FORMAT = 1


@dataclass(frozen=True)
class Link:
    page: str = "start"
    values: Mapping[str, Any] = field(default_factory=dict)
    problems: tuple[str, ...] = ()

    @classmethod
    def from_query(cls, query: Mapping[str, str]) -> "Link":
        values = {name: value for name, value in query.items() if name not in ("format", "page", "theme")}
        written_as = query.get("format", str(FORMAT))
        problems = (
            ()
            if written_as == str(FORMAT)
            else (f"It has format {written_as!r}, and this release reads format {FORMAT}.",)
        )
        return cls(query.get("page", "start"), values, problems)

    def to_query(self) -> str:
        values = {
            name: ",".join(value) if isinstance(value, list) else value for name, value in self.values.items()
        }
        return "?" + urlencode({"format": FORMAT, "page": self.page, **values}, safe=",")
