"""An overview in which a click chooses one result to look into."""

from abc import abstractmethod

from traitlab_dashboard.plots.base import Data, Plot, source
from traitlab_dashboard.plots.colours import PURPLE


def shortened(name: str, most: int = 22) -> str:
    """A name that fits beside an axis. Its end is kept, since that is where similar names differ."""
    return name if len(name) <= most else f"{name[: most - 8]}…{name[-7:]}"


class Choosable(Plot[Data]):
    """Its results stand one unit apart, and the chosen one is framed."""

    def add_frame(self) -> None:
        self._frame = source("x", "y")
        for colour, width in ((PURPLE, 6), ("black", 2)):
            self.figure.rect(
                "x", "y", 1, 1, fill_color=None, line_color=colour, line_width=width, source=self._frame
            )

    def frame(self, centre: tuple[float, float] | None) -> None:
        self._frame.data = {"x": [centre[0]], "y": [centre[1]]} if centre else {"x": [], "y": []}

    @abstractmethod
    def at(self, data: Data, x: float, y: float) -> tuple[str, str] | None:
        """The two names of the result at this place."""
