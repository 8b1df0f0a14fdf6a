"""An analysis as text for the terminal, or as JSON."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import typer

from traitlab.version import __version__
from traitlab_dashboard.cli.reading import as_option
from traitlab_dashboard.cli.terminal import print_table
from traitlab_dashboard.report.analysis import Analysis
from traitlab_dashboard.report.exhibits import MOST_ROWS, Detail
from traitlab_dashboard.report.inputs import Reading
from traitlab_dashboard.report.skew import skew_remark, skewed_columns

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_MOST_NEAREST, _MOST_NOTES = 5, 12


def _inert(value: Any) -> Any:
    """Control characters spelt out, so that a name cannot steer the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], value) if isinstance(value, str) else value


def _say(lines: Iterable[str]) -> None:
    typer.echo("".join(f"{_inert(line)}\n" for line in lines if line))


def _print_tables(tables: Mapping[str, pd.DataFrame]) -> None:
    for title, table in tables.items():
        print_table(table.head(MOST_ROWS).map(_inert), title)
        left_out = len(table) - MOST_ROWS
        _say([f"… and {left_out:,} more rows. --csv and --json give them all." if left_out > 0 else ""])


def print_match_report(reading: Reading) -> None:
    report = reading.report
    lines = [made.text for made in report.assumptions if made.choice != "transform" or made.value != "none"]
    lines += report.remarks
    for group in report.dropped:
        nearest = list(group.nearest.items())[:_MOST_NEAREST]
        lines += [group.text, *(f"  {name!r} is nearest to {near!r}." for name, near in nearest)]
    if skewed := skewed_columns(reading):
        lines.append(f"{skew_remark(skewed)} For that, add {as_option('transform', 'log', skewed[0].about)}.")
    _say([report.summary, *(f"  {line}" for line in lines)])


def print_results(analysis: Analysis) -> None:
    _print_tables(analysis.readable)
    table = analysis.table
    notes = table["note"] + table.get("reason", "")
    said = [
        f"{' × '.join(rows.iloc[0, :2])}{f' and {len(rows) - 1:,} more' if len(rows) > 1 else ''}: {note}"
        for note, rows in table[notes != ""].groupby(notes, sort=False)
    ]
    if said:
        more = len(said) - _MOST_NOTES
        _say([*said[:_MOST_NOTES], f"… and {more:,} more notes, in --csv and --json." if more > 0 else ""])
    settings = "; ".join(f"{name}: {value}" for name, value in analysis.settings.items())
    _say([f"{settings}.", analysis.transformations, analysis.verdict])


def print_detail(detail: Detail) -> None:
    _say([detail.title, detail.verdict, *detail.notes])
    _print_tables(detail.tables)


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """JSON has no NaN or infinity, so these become null."""
    known = table.notna() & ~table.isin([np.inf, -np.inf])
    return table.astype(object).where(known, None).to_dict("records")


def json_text(analysis: Analysis, detail: Detail | None) -> str:
    match = analysis.reading.report
    content = {
        "version": __version__,
        "verdict": analysis.verdict,
        "files": {role: file.name for role, file in analysis.inputs.files.items()},
        "choices": analysis.inputs.choices,
        "options": analysis.options,
        "match_report": {
            "summary": match.summary,
            "assumptions": [
                {name: getattr(made, name) for name in ("text", "choice", "about", "value")}
                for made in match.assumptions
            ],
            "remarks": match.remarks,
            "dropped": [
                {
                    name: getattr(group, name)
                    for name in ("table", "what", "reason", "share", "names", "nearest")
                }
                for group in match.dropped
            ],
        },
        "results": _records(analysis.table),
    }
    if detail:
        tables = {title: _records(table) for title, table in detail.tables.items()}
        content["details"] = {
            "title": detail.title,
            "verdict": detail.verdict,
            "notes": detail.notes,
            **tables,
        }
    return json.dumps(content, indent=1, allow_nan=False, default=np.generic.item)
