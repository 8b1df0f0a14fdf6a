"""What ``interaction`` and ``assembly`` do with their arguments: read, analyse, print and save."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from traitlab.errors import InputError

if TYPE_CHECKING:
    from traitlab_dashboard.report.analysis import Analysis

Key = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table that translates codes or tip labels.")
]
Traits = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="Use only this trait. May be repeated.")
]
Seed = Annotated[int, typer.Option(metavar="N", help="The same seed always gives the same numbers.")]
Details = Annotated[bool, typer.Option("--details", help="Also give every test of the most telling result.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")]
Report = Annotated[Path | None, typer.Option(metavar="FILE.html", help="Save a report with figures.")]
Csv = Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Save the table of results.")]
Script = Annotated[Path | None, typer.Option(metavar="FILE.py", help="Save a script that repeats this.")]


def _same_file(one: Path, other: Path) -> bool:
    one, other = one.expanduser(), other.expanduser()
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()


@dataclass(frozen=True)
class Outputs:
    details: bool
    json: bool
    report: Path | None
    csv: Path | None
    script: Path | None

    def produce(
        self,
        kind: str,
        paths: Mapping[str, Path | None],
        choices: Mapping[str, Any],
        options: Mapping[str, Any],
    ) -> None:
        self._check_targets([path for path in paths.values() if path])

        from traitlab_dashboard.cli import printing
        from traitlab_dashboard.cli.terminal import progress_bar
        from traitlab_dashboard.report.analysis import analyse
        from traitlab_dashboard.report.inputs import Inputs

        with progress_bar("Reading"):
            inputs = Inputs.from_paths(kind, paths, choices)
            reading = inputs.read()
        if not self.json:
            printing.print_match_report(reading)
        with progress_bar("Analysing"):
            analysis = analyse(inputs, reading, options)
        if not self.json:
            printing.print_results(analysis)
        with progress_bar("Looking closer"):
            detail = analysis.detail(analysis.ranked[0]) if self.details else None
        if detail and not self.json:
            printing.print_detail(detail)
        with progress_bar("Saving"):
            self._save(analysis)
        if self.json:
            typer.echo(printing.json_text(analysis, detail))
        for path in filter(None, (self.report, self.csv, self.script)):
            typer.echo(f"Saved {path}", err=True)

    def _check_targets(self, inputs: list[Path]) -> None:
        """Refuse before the work what could not be saved after it, or would destroy something."""
        taken = list(inputs)
        for path in filter(None, (self.report, self.csv, self.script)):
            if any(_same_file(path, other) for other in taken):
                raise InputError(f"{path} is already an input or an output. Save under another name.")
            if path.is_dir() or not path.parent.is_dir():
                raise InputError(f"Cannot save as {path}: name a file in a folder that exists.")
            if not os.access(path if path.exists() else path.parent, os.W_OK):
                raise InputError(f"Cannot save as {path}: you may not write there.")
            taken.append(path)

    def _save(self, analysis: "Analysis") -> None:
        if self.csv:
            from traitlab.data.export import to_csv

            to_csv(analysis.table, self.csv)
        if self.script:
            from traitlab_dashboard.report.script import script_text

            self.script.write_text(script_text(analysis), encoding="utf-8")
        if self.report:
            from traitlab_dashboard.report.html import report_html

            self.report.write_text(report_html(analysis), encoding="utf-8")
