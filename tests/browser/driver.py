"""Starts the real server, and drives it in Chromium as a visitor would."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from playwright.sync_api import TimeoutError, expect

PATIENCE_MS = int(
    os.environ.get("TRAITLAB_PATIENCE_MS", 120_000)
)  # On a first run, kernels compile while the page waits.
expect.set_options(timeout=PATIENCE_MS)


def chromium_path():
    names = (os.environ.get("TRAITLAB_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def launch(playwright):
    return playwright.chromium.launch(
        executable_path=chromium_path(), args=["--disable-gpu", "--disable-quic"]
    )


@contextmanager
def serving(*arguments, environment=None):
    """Run ``traitlab`` on a free port until the block ends."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "server.log")
        command = [sys.executable, "-m", "traitlab_dashboard", "--no-browser", "--port", "0", *arguments]
        with log.open("w") as output:
            process = subprocess.Popen(
                command, stdout=output, stderr=output, cwd=folder, env=os.environ | (environment or {})
            )
        try:
            deadline = time.monotonic() + PATIENCE_MS / 1000
            while not (found := re.search(r"http://127\.0\.0\.1:\d+/", log.read_text())):
                assert process.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.02)
            yield SimpleNamespace(url=found[0], log=log.read_text, pid=process.pid)
        finally:
            process.kill()
            process.wait()


class Dashboard:
    """One tab. ``problems`` collects console errors and warnings, and requests to anywhere else."""

    def __init__(self, browser, url, query="", *, size=(1366, 768), **options):
        self.problems = []
        self._context = browser.new_context(viewport={"width": size[0], "height": size[1]}, **options)
        self._context.set_default_timeout(PATIENCE_MS)
        self._context.route(re.compile(rf"^https?://(?!{re.escape(url.split('//')[1])})"), self._refuse)
        self.page = self._context.new_page()
        self.page.on(
            "console", lambda said: said.type in ("error", "warning") and self.problems.append(said.text)
        )
        self.page.on("pageerror", lambda error: self.problems.append(error.stack or str(error)))
        response = self.page.goto(f"{url}?{query}")
        assert response.ok, response.status
        assert '"roots":{}' not in response.text(), "the server built no page; see its log"
        try:
            self.page.get_by_role("tab", name="Start", exact=True).wait_for(timeout=30_000)
        except TimeoutError:
            raise AssertionError(f"the page never appeared: {self.problems}") from None

    def _refuse(self, route):
        self.problems.append(f"asked for {route.request.url}")
        route.abort()

    def close(self):
        self._context.close()

    @property
    def verdict(self):
        return self.page.locator("p.verdict")

    @property
    def problem(self):
        return self.page.locator("p.problem:visible")

    def card(self, heading):
        return self.page.get_by_role("figure", name=heading)

    def caption(self, heading):
        return self.card(heading).locator("figcaption")

    def slider(self, label):
        return self.page.get_by_role("slider", name=label)

    def slide(self, label, value):
        self.slider(label).fill(f"{value:g}")

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).click()
        entries = self.page.locator(".MuiMenuItem-root")
        entries.filter(has_text=option).first.click()
        expect(entries).to_have_count(0)

    def open_tab(self, name):
        self.page.get_by_role("tab", name=name, exact=True).click()

    def settle(self):
        """Wait until there are plots and none has been busy for longer than a slider's pause."""
        self.page.locator("figure").first.wait_for()
        busy = self.page.locator('figure[aria-busy="true"], figure.outdated')
        while True:
            expect(busy).to_have_count(0)
            self.page.wait_for_timeout(500)
            if busy.count() == 0:
                return self

    def save(self, heading, kind):
        with self.page.expect_download() as download:
            self.card(heading).get_by_role("button", name=kind).click()
        return Path(download.value.path()).read_bytes()
