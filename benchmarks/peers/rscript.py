"""The R side of a race, in a process of its own."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from benchmarks.peers.race import Race

SCRIPTS = Path(__file__).parent / "r"


def _run(
    script: str, arguments: Iterable[str], folder: Path | None = None
) -> subprocess.CompletedProcess[str]:
    finished = subprocess.run(
        ["Rscript", str(SCRIPTS / script), *arguments],
        cwd=folder,
        env=os.environ | {"OPENBLAS_VERBOSE": "2"},  # makes OpenBLAS name the kernel that it chose
        capture_output=True,
        text=True,
    )
    if finished.returncode:
        raise SystemExit(f"R stopped with an error:\n{finished.stderr}")
    return finished


def installed(packages: Iterable[str]) -> dict[str, str]:
    """The versions of R, its BLAS and those of ``packages`` that it has. Empty where there is no R."""
    if shutil.which("Rscript") is None:
        return {}
    finished = _run("describe.R", packages)
    found = dict(line.split("\t") for line in finished.stdout.splitlines() if "\t" in line)
    found["BLAS"] = "/".join(Path(found["BLAS"]).parts[-2:])
    for line in finished.stderr.splitlines():
        if line.startswith("Core: "):
            found["BLAS"] += f" ({line.removeprefix('Core: ')} kernel)"
    return found


def peer_seconds(race: Race, folder: Path) -> float:
    """The peer's CPU time for the job, on the input in ``folder``. Starting R is not counted."""
    settings = [f"{name}={value}" for name, value in race.settings.items()]
    finished = _run("harness.R", [str(SCRIPTS / f"{race.name}.R"), *settings], folder)
    return float(finished.stdout.split()[-1])
