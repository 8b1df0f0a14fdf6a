"""``traitlab`` with no command: start the dashboard."""

from typing import Annotated

import typer


def command(
    context: typer.Context,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="The port. By default 5006, or any free one if that is taken."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the dashboard in a browser.")] = True,
    classroom: Annotated[
        bool, typer.Option("--classroom", help="Let others on the local network in.")
    ] = False,
) -> None:
    """Trait-environment tests and community assembly inference. With no command, opens the dashboard."""
    if context.invoked_subcommand is None:
        from traitlab_dashboard.server import serve

        serve(port=port, browser=browser, classroom=classroom)
