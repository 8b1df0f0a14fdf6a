"""The dashboard, the plots and the command line of Traitlab."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from traitlab_dashboard.report.notebook import Figures


def plot(result: object, data: object = None) -> "Figures":
    """The figures that a report gives for this result. A result that has none shows its table.

    With the survey or the community as ``data``, the figures that show the data themselves are added.
    """
    from traitlab_dashboard.report.notebook import figures_of

    return figures_of(result, data)
