"""The command line of a validation script, whose parts each yield the rows of one Markdown table."""

import argparse
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from benchmarks.report import table_head, table_row

Row = dict[str, Any]


def print_parts(parts: Mapping[str, Callable[[float, int], Iterator[Row]]], description: str) -> None:
    """Run ``part(scale, seed)`` for the parts asked for, and print each under its docstring."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the numbers of data sets")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no part is called {', '.join(unknown)}")
    for name in options.parts or parts:
        print(f"\n{parts[name].__doc__}\n")
        for number, row in enumerate(parts[name](options.scale, options.seed)):
            if number == 0:
                print(table_head(list(row)))
            cells = (f"{value:.3g}" if isinstance(value, float) else str(value) for value in row.values())
            print(table_row(cells), flush=True)
