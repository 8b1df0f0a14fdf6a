"""``traitlab interaction``: test every trait of a survey against every variable."""

from pathlib import Path
from typing import Annotated, Any

import typer

from traitlab_dashboard.cli.outputs import Csv, Details, Json, Key, Outputs, Report, Script, Seed, Traits
from traitlab_dashboard.cli.reading import with_reading_options

_IN_WORKBOOK = "Leave it out if it is a sheet of the first file."


@with_reading_options("survey")
def command(
    abundance: Annotated[Path, typer.Argument(help="Abundances, or a workbook with all three tables.")],
    traits: Annotated[Path | None, typer.Argument(help=f"The species' traits. {_IN_WORKBOOK}")] = None,
    environment: Annotated[Path | None, typer.Argument(help=f"The sites' variables. {_IN_WORKBOOK}")] = None,
    *,
    key: Key = None,
    trait: Traits = None,
    variable: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Test only this variable. May be repeated.")
    ] = None,
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="two_way, poisson_lr, fourth_corner, n2_weighted, pit_trap or mixed_model."
        ),
    ] = "two_way",
    blocks: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column that groups sites that belong together.")
    ] = None,
    resamples: Annotated[
        int | None, typer.Option(metavar="N", help="By default 999, and more for promising pairs.")
    ] = None,
    seed: Seed = 1,
    details: Details = False,
    json: Json = False,
    report: Report = None,
    csv: Csv = None,
    script: Script = None,
    choices: dict[str, Any],
) -> None:
    """Test which traits are linked to which environmental variables."""
    options = {"method": method, "resamples": resamples, "blocks": blocks, "seed": seed}
    if trait:
        choices["trait"] = trait
    if variable:
        choices["variable"] = list(dict.fromkeys([*variable, *filter(None, [blocks])]))
    if variable and blocks in variable:
        options["variables"] = variable  # type: ignore[assignment]
    paths = {"abundance": abundance, "traits": traits, "environment": environment, "key": key}
    Outputs(details, json, report, csv, script).produce("survey", paths, choices, options)
