"""Time Traitlab beside each R peer that is installed: the same input, warm, on one thread, in CPU time."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers.race import Race
from benchmarks.peers.rscript import installed, peer_seconds
from benchmarks.report import machine, table_head, table_row
from benchmarks.timing import cpu_seconds, duration, use_one_thread


def comparison(ours: float, theirs: float | None, target: int | None) -> list[str]:
    """The cells after the job and the peer: both times, their ratio, the target and whether it is met."""
    aim = "" if target is None else f"{target:,}"
    if theirs is None:
        return ["not installed", duration(ours), "", aim, ""]
    ratio = theirs / ours
    verdict = "" if target is None else "met" if ratio >= target else "**missed**"
    return [
        duration(theirs),
        duration(ours),
        f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2f}",
        aim,
        verdict,
    ]


def run(race: Race, with_peer: bool) -> str:
    with TemporaryDirectory() as folder:
        ours = cpu_seconds(race.set_up(Path(folder))) / race.batch
        theirs = peer_seconds(race, Path(folder)) if with_peer else None
    return table_row([race.job, race.peer, *comparison(ours, theirs, race.target)])


def main(arguments: list[str]) -> None:
    use_one_thread()
    from benchmarks.peers import assembly, interaction

    races = interaction.RACES + assembly.RACES
    parser = argparse.ArgumentParser(prog="python -m benchmarks peers", description=__doc__)
    parser.add_argument(
        "--only",
        action="append",
        choices=list(dict.fromkeys(race.name for race in races)),
        help="time this job alone; may be repeated",
    )
    only = parser.parse_args(arguments).only
    races = [race for race in races if only is None or race.name in only]
    peers = list(dict.fromkeys(race.peer for race in races))
    found = installed(peers)

    print(table_head(["Job", "Peer", "Peer's time", "Our time", "Ratio", "Target", ""]))
    for race in races:
        print(run(race, race.peer in found), flush=True)
    print("\n" + machine())
    print("- " + (", ".join(f"{name} {version}" for name, version in found.items()) or "R is not installed"))
    print("- Skipped as not installed: " + (", ".join(peer for peer in peers if peer not in found) or "none"))
