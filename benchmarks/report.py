"""The Markdown that every benchmark prints: its table, and the machine that it ran on."""

import os
import platform
from collections.abc import Iterable, Sequence
from importlib.metadata import version

import llvmlite.binding


def table_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def table_head(titles: Sequence[str]) -> str:
    return table_row(titles) + "\n" + table_row("---" for _ in titles)


def machine() -> str:
    """The processor, under the name that numba compiles for, and the versions on the Python side."""
    packages = ", ".join(f"{name} {version(name)}" for name in ("traitlab", "numba", "numpy", "scikit-learn"))
    return (
        f"- {platform.system()} on {platform.machine()} ({llvmlite.binding.get_host_cpu_name()}), "
        f"{os.cpu_count()} cores\n"
        f"- Python {platform.python_version()}, {packages}"
    )
