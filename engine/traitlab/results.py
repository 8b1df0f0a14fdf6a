"""What all results have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from html import escape

import pandas as pd

from traitlab.version import __version__


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(ABC):
    """A frozen result that records the release that made it and shows itself as a table."""

    version: str = __version__

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The result as one tidy table."""

    @property
    def verdict(self) -> str:
        """What the result means, in plain words; empty where the table speaks for itself."""
        return ""

    def _sentences(self) -> str:
        notes = (note for note in getattr(self, "notes", ()) if note not in self.verdict)
        return " ".join((self.verdict, *notes)).strip()

    def __repr__(self) -> str:
        return f"{self._sentences()}\n{self.to_frame()}".strip()

    def _repr_html_(self) -> str:
        return f"<p>{escape(self._sentences())}</p>{self.to_frame().to_html(max_rows=60)}"
