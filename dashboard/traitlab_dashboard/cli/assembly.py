"""``traitlab assembly``: weigh neutral assembly, filtering and competition in every community."""

from pathlib import Path
from typing import Annotated, Any

import typer

from traitlab_dashboard.cli.outputs import Csv, Details, Json, Key, Outputs, Report, Script, Seed, Traits
from traitlab_dashboard.cli.reading import with_reading_options


@with_reading_options("pool")
def command(
    traits: Annotated[Path, typer.Argument(help="The traits of the pool's species.")],
    communities: Annotated[
        Path | None,
        typer.Argument(help="The species at each site. Leave it out if it is a sheet of the first file."),
    ] = None,
    *,
    tree: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The pool's tree: Newick or NEXUS.")
    ] = None,
    key: Key = None,
    trait: Traits = None,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="likelihood, or the far slower forest or abc.")
    ] = "likelihood",
    tau_prior: Annotated[
        tuple[float, float] | None,
        typer.Option(
            metavar="LOW HIGH", help="A uniform prior of tau. By default it follows the trait's variance."
        ),
    ] = None,
    runs: Annotated[
        int, typer.Option(metavar="N", help="Random communities for the dispersion tests.")
    ] = 999,
    seed: Seed = 1,
    details: Details = False,
    json: Json = False,
    report: Report = None,
    csv: Csv = None,
    script: Script = None,
    choices: dict[str, Any],
) -> None:
    """Infer how each community was assembled from its species pool."""
    options = {"method": method, "tau_prior": tau_prior, "runs": runs, "seed": seed}
    paths = {"tree": tree, "traits": traits, "communities": communities, "key": key}
    chosen = choices | {"trait": trait} if trait else choices
    Outputs(details, json, report, csv, script).produce("pool", paths, chosen, options)
