"""``traitlab sweep``: run a spec into a folder."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

FIGURES = "figures.html"
_MOST_PRINTED_ROWS = 40


def command(
    spec: Annotated[Path, typer.Argument(metavar="SPEC.toml", help="The sweep to run.", dir_okay=False)],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder, or that of this sweep.")],
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on, such as tcp://host:8786."),
    ] = None,
) -> None:
    """Run a parameter sweep. If it is stopped, the same command resumes it."""
    from traitlab.studies.cluster import connect
    from traitlab.studies.folder import write_into
    from traitlab.studies.spec import SweepSpec
    from traitlab.studies.sweep import sweep
    from traitlab_dashboard.cli.terminal import print_table, progress_bar

    checked = SweepSpec.from_file(spec)
    cluster = nullcontext() if scheduler is None else connect(scheduler)
    with cluster as client, progress_bar(f"{checked.total:,} data sets"):
        result = sweep(checked, out=out, client=client)

    from traitlab_dashboard.plots.base import figures_html
    from traitlab_dashboard.plots.sweep import sweep_figures

    write_into(out, FIGURES, figures_html(sweep_figures(result), "Traitlab sweep").encode())
    name, measure = next(iter(result.measures.items()))
    rows = result.summary[result.summary["measure"] == name].drop(columns="measure")
    if len(rows) <= _MOST_PRINTED_ROWS:
        print_table(rows, measure.label)
    typer.echo(f"{result.verdict} See summary.csv, replicates.csv and {FIGURES} in {out}.")
