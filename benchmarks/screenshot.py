"""``python -m benchmarks screenshot``: retake the README's picture."""

import argparse

from playwright.sync_api import sync_playwright

from tests.browser.driver import Dashboard, launch, serving
from traitlab.assets import asset_path


def main(arguments: list[str]) -> None:
    argparse.ArgumentParser(prog="python -m benchmarks screenshot", description=__doc__).parse_args(arguments)
    with serving() as server, sync_playwright() as playwright:
        tab = Dashboard(launch(playwright), server.url, "page=interaction").settle()
        tab.page.screenshot(path=asset_path("screenshot.png"))
