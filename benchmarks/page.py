"""``python -m benchmarks page``: how long a visitor waits, measured in Chromium."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from typing import NamedTuple

from playwright.sync_api import Browser, sync_playwright

from benchmarks.report import machine, table_head, table_row
from benchmarks.timing import duration
from tests.browser.driver import Dashboard, launch, serving


class Move(NamedTuple):
    name: str
    query: str
    slider: str
    values: Sequence[float]
    card: str
    """The last plot to be redrawn."""


_TRAITS = ("Unmeasured trait", [0.2, 0.5, 0.9, 0.35, 0.7])
_TAU = ("Width of the filter", [5, 30, 12, 45, 22])
_MOVES = (
    Move("Trait × environment, 30 × 30", "page=interaction", *_TRAITS, "Shuffling species"),
    Move(
        "Trait × environment, 100 × 90",
        "page=interaction&n_sites=100&n_species=90",
        *_TRAITS,
        "Shuffling species",
    ),
    Move(
        "Gaussian niches",
        "page=interaction&data=gaussian",
        "Niche width",
        [0.3, 1, 0.6, 2, 1.4],
        "Shuffling species",
    ),
    Move("Residuals", "page=interaction&tab=fits", *_TRAITS, "Residuals"),
    Move("Assembly, 200/100", "page=assembly", *_TAU, "Posterior of τ"),
    Move(
        "Assembly, new tree",
        "page=assembly",
        "Species in the pool",
        [180, 220, 190, 210, 230],
        "Posterior of τ",
    ),
    Move("Assembly, 1,000/500", "page=assembly&n_regional=1000&n_local=500", *_TAU, "Posterior of τ"),
    Move("Dispersion tests", "page=assembly&tab=dispersion", *_TAU, "MNTD on the trait"),
)

# From the slider's input event to the frame after the card's canvas was last drawn on.
_TIME_REPAINT = """async ([slider, card, value]) => {
  const layout = card.getRootNode().host.getRootNode()
  const inside = (node) => node && (node === layout || inside(node.parentNode ?? node.host))
  const fill = CanvasRenderingContext2D.prototype.clearRect
  const painted = new Promise((resolve) => {
    CanvasRenderingContext2D.prototype.clearRect = function (...area) {
      if (inside(this.canvas)) requestAnimationFrame(() => resolve(performance.now()))
      return fill.apply(this, area)
    }
  })
  const start = performance.now()
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(slider, value)
  slider.dispatchEvent(new Event("input", { bubbles: true }))
  const end = await painted
  CanvasRenderingContext2D.prototype.clearRect = fill
  return (end - start) / 1000
}"""


def _repaints(tab: Dashboard, move: Move, count: int) -> list[float]:
    """Each move follows the last after a second, while its background work may still be going on."""
    slider, card = tab.slider(move.slider).element_handle(), tab.card(move.card).element_handle()
    times = []
    for turn in range(count):
        times.append(tab.page.evaluate(_TIME_REPAINT, [slider, card, move.values[turn % len(move.values)]]))
        tab.page.wait_for_timeout(1000)
    return times


def _first_importance(tab: Dashboard) -> list[float]:
    times, card = [], tab.card("Forest importance").element_handle()
    slider = tab.slider("Rate of trait evolution").element_handle()
    for value in (1, 2, 4, 5, 6):
        times.append(tab.page.evaluate(_TIME_REPAINT, [slider, card, value]))
        tab.settle()
    return times


def _start_to_lab(browser: Browser, page: str, card: str, cache: str) -> float:
    start = time.perf_counter()
    with serving(environment={"NUMBA_CACHE_DIR": cache}) as server:
        tab = Dashboard(browser, server.url, f"page={page}")
        tab.page.wait_for_function("caption => caption.textContent", arg=tab.caption(card).element_handle())
        seconds = time.perf_counter() - start
        tab.close()
    return seconds


def _help_seconds() -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "traitlab_dashboard", "--help"], capture_output=True, check=True)
    return time.perf_counter() - start


def _print_times(name: str, times: list[float]) -> None:
    slow = statistics.quantiles(times, n=20, method="inclusive")[-1]
    print(table_row([name, duration(statistics.median(times)), duration(slow)]), flush=True)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks page", description=__doc__)
    parser.add_argument("--moves", type=int, default=15, help="slider moves for each view")
    parser.add_argument("--only", choices=("sliders", "start"))
    parser.add_argument("--view", default="", help="only the views whose name contains this")
    options = parser.parse_args(arguments)
    print(machine(), end="\n\n")
    with sync_playwright() as playwright:
        browser = launch(playwright)
        if options.only != "start":
            print(table_head(["Slider to repaint", "Median", "95th percentile"]))
            with serving() as server:
                for move in (move for move in _MOVES if options.view in move.name):
                    tab = Dashboard(browser, server.url, move.query).settle()
                    _print_times(move.name, _repaints(tab, move, options.moves))
                    if move.name == "Assembly, 200/100":
                        _print_times("First forest importance", _first_importance(tab.settle()))
                    tab.close()
        if options.only != "sliders":
            print(
                "\n"
                + table_head(["Start to a usable lab", "First time", "Median of the next five", "Slowest"])
            )
            for page, card in (("interaction", "Shuffling species"), ("assembly", "Posterior of τ")):
                with tempfile.TemporaryDirectory() as cache:
                    first, *later = (_start_to_lab(browser, page, card, cache) for _ in range(6))
                times = first, statistics.median(later), max(later)
                print(table_row([page, *map(duration, times)]), flush=True)
    print(f"\n`traitlab --help`: {duration(statistics.median(_help_seconds() for _ in range(5)))}")
