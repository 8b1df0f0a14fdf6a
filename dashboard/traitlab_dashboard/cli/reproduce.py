"""``traitlab reproduce``: run a paper's studies again, and show our figures beside the paper's."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from traitlab_dashboard.cli.sweep import FIGURES


class Paper(StrEnum):
    TER_BRAAK = "ter-braak"
    RUFFLEY = "ruffley"


def command(
    paper: Annotated[Paper, typer.Argument(help="ter Braak et al. (2017) or Ruffley et al. (2019).")],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="A new or empty folder, or that of this run. Default: reproduced-PAPER."
        ),
    ] = None,
    replicates: Annotated[
        int, typer.Option(help="Data sets a cell. Fewer than the papers' 1,000 give a quick, rough run.")
    ] = 1000,
    seed: Annotated[int, typer.Option(help="Another seed gives other simulated data.")] = 1,
) -> None:
    """Run a paper's studies again. If it is stopped, the same command resumes it."""
    from traitlab.studies.folder import write_into
    from traitlab.studies.papers.ruffley import reproduce_ruffley
    from traitlab.studies.papers.ter_braak import reproduce_ter_braak
    from traitlab_dashboard.cli.terminal import print_table, progress_bar
    from traitlab_dashboard.plots.base import figures_html
    from traitlab_dashboard.plots.papers import ruffley_figures, ter_braak_figures

    steps: dict[Paper, tuple[Any, Any]] = {
        Paper.TER_BRAAK: (reproduce_ter_braak, ter_braak_figures),
        Paper.RUFFLEY: (reproduce_ruffley, ruffley_figures),
    }
    reproduce, draw = steps[paper]
    out = out or Path(f"reproduced-{paper}")
    with progress_bar(paper.value):
        result = reproduce(replicates=replicates, seed=seed, out=out)
    write_into(out, FIGURES, figures_html(draw(result), f"{result.paper}, by Traitlab").encode())
    for table in result.tables.values():
        print_table(table.shown(), table.title)
        typer.echo()
    typer.echo(result.verdict)
    typer.echo(
        "The paper's figures are in [brackets], or in the column 'paper'. "
        f"See {FIGURES} in {out}, and the CSV files for 95% Monte Carlo intervals."
    )
