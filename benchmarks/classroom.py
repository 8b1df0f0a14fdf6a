"""``python -m benchmarks classroom``: thirty visitors on one server, all on loopback."""

import argparse
import asyncio
import itertools
import random
import statistics
import time
from typing import Any

import psutil

from benchmarks.report import machine, table_head, table_row
from benchmarks.timing import duration
from tests.browser.driver import serving
from tests.browser.socket_visitor import SocketVisitor

# The link, the slider, its positions (all but the default), and the last card that follows it.
_LABS = (
    ("page=interaction", "Unmeasured trait", [step / 20 for step in range(16)], "Shuffling species"),
    ("page=assembly", "Width of the filter", list(range(1, 61, 2)), "Posterior of τ"),
    ("page=interaction", "Species", list(range(15, 46, 2)), "Shuffling species"),
    ("page=assembly", "Rate of trait evolution", [step / 2 for step in range(1, 21, 2)], "Posterior of τ"),
)
_SWEEP = "page=sweeps&replicates=10000"


async def _enter(url: str, number: int) -> SocketVisitor:
    """Each visitor has a seed of their own, so that they share no more than a real class would."""
    query, _, _, card = _LABS[number % len(_LABS)]
    visitor = await SocketVisitor().join(url, f"{query}&seed={number}")
    await visitor.card(card, lambda state: state["caption"])
    return visitor


async def _move_sliders(visitor: SocketVisitor, number: int, seconds: int) -> list[float]:
    _, slider, positions, _ = _LABS[number % len(_LABS)]
    chance, waits = random.Random(number), []
    await asyncio.sleep(2 * chance.random())
    tour = itertools.cycle(chance.sample(positions, len(positions)))
    for _ in range(seconds // 2):
        start = time.perf_counter()
        visitor.slide(slider, next(tour))
        await visitor.redrawn()
        waits.append(time.perf_counter() - start)
        await asyncio.sleep(max(0, 2 - waits[-1]))
    return waits


async def _watch_memory(process: psutil.Process, sizes: list[int]) -> None:
    while True:
        sizes.append(process.memory_info().rss)
        await asyncio.sleep(0.25)


def _row(name: str, measured: str, target: str = "") -> None:
    print(table_row([name, measured, target]), flush=True)


async def _lesson(server: Any, visitors: int, seconds: int) -> None:
    start = time.perf_counter()
    arrivals = await asyncio.gather(
        *(SocketVisitor().join(server.url, "", scripts=True) for _ in range(visitors))
    )
    _row(
        f"{visitors} visitors join at once, by the printed link",
        duration(time.perf_counter() - start),
        "10 s",
    )
    for visitor in arrivals:
        visitor.leave()
    start = time.perf_counter()
    students = await asyncio.gather(*(_enter(server.url, number) for number in range(visitors)))
    _row("All open a link to a lab at once, until the last sees plots", duration(time.perf_counter() - start))
    sweeper = await SocketVisitor().join(server.url, _SWEEP)
    sweeper.click("Run")
    await sweeper.card("", lambda state: state["status"] and state["fraction"] > 0)
    moves = (_move_sliders(student, number, seconds) for number, student in enumerate(students))
    waits = [wait for own in await asyncio.gather(*moves) for wait in own]
    _row(f"Median of {len(waits)} updates, during a sweep", duration(statistics.median(waits)))
    _row("95th percentile", duration(statistics.quantiles(waits, n=20)[-1]), "1 s")
    errors = sum(len(visitor.errors) for visitor in (*students, sweeper)) + server.log().count("Traceback")
    _row("Errors", str(errors), "0")
    for visitor in (*students, sweeper):
        visitor.leave()


async def _come_and_go(server: Any, visits: int) -> None:
    """The same thirty links again and again, so that the shared cache is full after the first round."""
    sizes = []
    for _ in range(visits // 30):
        for visitor in await asyncio.gather(*(_enter(server.url, number) for number in range(30))):
            visitor.leave()
        await asyncio.sleep(18)
        sizes.append(f"{psutil.Process(server.pid).memory_info().rss / 1e6:.0f}")
    _row("Memory in MB after each 30 more visits", ", ".join(sizes), "flat")


async def _run(server: Any, options: argparse.Namespace) -> None:
    while "Ready for the class" not in server.log():
        await asyncio.sleep(0.2)
    for number, last in ((0, "How often"), (1, "Model probabilities")):  # The teacher tries both labs first.
        teacher = await _enter(server.url, number)
        await teacher.card(last, lambda state: not state["status"])
        teacher.leave()
    sizes: list[int] = []
    watching = asyncio.create_task(_watch_memory(psutil.Process(server.pid), sizes))
    await _lesson(server, options.visitors, options.seconds)
    if options.visits:
        await _come_and_go(server, options.visits)
    watching.cancel()
    _row("Most memory", f"{max(sizes) / 1e6:.0f} MB", "1,500 MB")


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks classroom", description=__doc__)
    parser.add_argument("--visitors", type=int, default=30)
    parser.add_argument("--seconds", type=int, default=30, help="how long they move sliders")
    parser.add_argument("--visits", type=int, default=300, help="further visits, to see whether memory grows")
    options = parser.parse_args(arguments)
    print(machine() + "\n\n" + table_head(["Classroom", "Measured", "Target"]))
    with serving("--classroom") as server:
        asyncio.run(asyncio.wait_for(_run(server, options), 900))
