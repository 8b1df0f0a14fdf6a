"""The ``traitlab`` command. Each command imports the engine only once it runs, so ``--help`` is quick."""

import gc
import os

import typer

from traitlab.errors import InputError
from traitlab_dashboard.cli import assembly, interaction, reproduce, serve, sweep

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback(invoke_without_command=True)(serve.command)
app.command("interaction")(interaction.command)
app.command("assembly")(assembly.command)
app.command("sweep")(sweep.command)
app.command("reproduce")(reproduce.command)


def main() -> None:
    # Traitlab has its own thread pool. Threads inside each small matrix product would only fight with it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # Or much of the time to import libraries and build pages goes on collecting.
    try:
        app()
    except (InputError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise SystemExit(1) from None
