"""One colour, dash and marker for each test and model, the same everywhere.

The colours are Okabe and Ito's, which colour-blind readers can tell apart; all show on light and dark.
"""

from typing import NamedTuple

BLUE, SKY, GREEN = "#0072B2", "#56B4E9", "#009E73"
ORANGE, VERMILION, PURPLE, OLIVE = "#E69F00", "#D55E00", "#CC79A7", "#999933"
INK = "#767C85"
PALE = "#AEB4BC"


class Look(NamedTuple):
    colour: str
    dash: str = "solid"
    marker: str = "circle"


SERIES = (
    Look(BLUE),
    Look(VERMILION, "dashed", "square"),
    Look(GREEN, "dotted", "triangle"),
    Look(PURPLE, "dashdot", "diamond"),
    Look(ORANGE, "dotdash", "inverted_triangle"),
    Look(SKY, "dashed", "hex"),
    Look(OLIVE, "dotted", "star"),
    Look(INK, "dashdot", "plus"),
)

_LOOKS = {
    "sites": SERIES[1],
    "species": SERIES[5],
    "poisson_lr": SERIES[0],
    "two_way": SERIES[2],
    "n2_weighted": SERIES[3],
    "pit_trap": SERIES[4],
    "fourth_corner": SERIES[6],
    "mixed_model": SERIES[7],
    "neutral": Look(INK, "dotted", "square"),
    "filtering": Look(BLUE),
    "competition": Look(ORANGE, "dashed", "triangle"),
    "likelihood": Look(GREEN),
    "forest": Look(VERMILION, "dashed", "square"),
    "abc": Look(PURPLE, "dotted", "triangle"),
}


def look(name: str, position: int = 0) -> Look:
    """The look of a test or model. Any other series gets one by its position in the plot."""
    return _LOOKS.get(name, SERIES[position % len(SERIES)])
