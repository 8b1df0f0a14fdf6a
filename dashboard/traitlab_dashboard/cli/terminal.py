"""Tables and progress bars in the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from traitlab.parallel import Watcher, watching

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def progress_bar(description: str) -> Iterator[None]:
    """Show the engine's progress on standard error while the block runs."""
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(description, total=None)

        def advance(label: str, done: int, total: int) -> None:
            bar.update(task, description=f"{description}: {label}", completed=done, total=total)

        with watching(Watcher(advance)):
            yield


def print_table(frame: "pd.DataFrame", title: str = "") -> None:
    """Print a table with three significant digits. No name is cut short or read as markup."""
    table = Table(title=Text(title), title_justify="left", box=None, header_style="bold")
    for name, column in frame.items():
        table.add_column(
            Text(str(name)), justify="right" if column.dtype.kind in "fiu" else "left", overflow="fold"
        )
    for row in frame.astype(object).where(frame.notna(), "").itertuples(index=False):
        table.add_row(*(Text(f"{cell:.3g}" if isinstance(cell, float) else str(cell)) for cell in row))
    console = Console()
    (console if console.is_terminal else Console(width=240)).print(table)
