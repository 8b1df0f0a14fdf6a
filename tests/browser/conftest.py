import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import Dashboard, chromium_path, launch, serving
from tests.conftest import unavailable


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session")
def browser():
    if chromium_path() is None:
        unavailable("needs Chromium or Chrome on PATH, or its path in $TRAITLAB_CHROMIUM")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="session")
def server(browser):
    with serving() as running:
        yield running


@pytest.fixture
def visit(browser, server):
    """Opens tabs. Afterwards: no console error, no request beyond the server, no traceback in its log."""
    tabs, logged = [], len(server.log())

    def open_tab(query="", **options):
        tabs.append(Dashboard(browser, server.url, query, **options))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.close()
    assert [problem for tab in tabs for problem in tab.problems] == []
    assert "Traceback" not in server.log()[logged:], server.log()[logged:]
