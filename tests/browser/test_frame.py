import random
import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Dashboard, serving
from traitlab_dashboard.pages.base import PAGES


def test_every_page_opens_from_the_keyboard_on_a_dark_tablet(visit):
    tab = visit("theme=dark", size=(820, 1180))
    for way_in in ("Learn", "Explore", "Analyse my data"):
        expect(tab.page.get_by_text(way_in, exact=True)).to_be_visible()
    for name, entry in PAGES.items():
        tab.page.get_by_role("tab", name=entry.title, exact=True).press("Enter")
        expect(tab.page).to_have_url(re.compile(f"page={name}"))
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= 820


def test_a_page_opens_in_a_tab_that_was_there_before_anyone_used_that_page(browser):
    with serving() as server:
        tabs = [Dashboard(browser, server.url) for _ in range(2)]
        for tab in tabs:
            tab.open_tab("Your data")
            expect(tab.page.get_by_role("button", name="Try an example")).to_be_visible()
            tab.close()
            assert tab.problems == []


def test_a_bad_value_in_a_link_is_named_and_the_others_apply(visit):
    tab = visit("page=interaction&n_sites=100000&b_te=0.35&<b>sed</b>=3&n_species=12&replicates=20&theme=x")
    expect(tab.problem).to_contain_text("n_sites must be a whole number from 3 to 300")
    expect(tab.problem).to_contain_text("<b>sed</b>")
    for label, value in (("Sites", "30"), ("True link", "0.35"), ("Species", "12")):
        expect(tab.slider(label)).to_have_value(value)


def test_visitors_never_share_a_session(visit):
    query = "page=interaction&replicates=20&bokeh-session-id=shared"
    first = visit(query)
    first.slide("True link", 0.5)
    expect(first.verdict).to_contain_text("real link")
    expect(visit(query).verdict).to_contain_text("no link")


def what_is_shown(tab):
    """Every card's words and the data behind its plot, once all work is done."""
    tab.settle()
    cards = tab.page.locator("figure")
    headings = cards.locator("h2").all_inner_texts()
    tables = [tab.save(name, "CSV") for name in headings if tab.card(name).get_by_text("CSV").is_enabled()]
    return cards.all_inner_texts(), tables


@pytest.mark.parametrize(
    "query", ["page=interaction&replicates=20", "page=assembly&n_regional=40&n_local=20&trait_model=OU"]
)
def test_extremes_and_rapid_moves_leave_plots_that_agree_with_the_controls(visit, query):
    tab, chance = visit(query), random.Random(1)
    for fold in range(2):
        tab.page.locator(".MuiAccordionSummary-root").nth(fold).click()
    expect(tab.slider("Noise" if "interaction" in query else "Relative extinction").last).to_be_attached()
    sliders = tab.page.get_by_role("slider").all()
    starts = [slider.input_value() for slider in sliders]
    moves = [(slider, key) for slider in sliders for key in ("Home", "End")]
    for slider, key in chance.sample(moves, len(moves)):
        slider.press(key)
        tab.page.wait_for_timeout(chance.choice([0, 0, 30, 250]))
    for slider, start in zip(sliders, starts, strict=True):
        slider.fill(start)
        slider.press("ArrowRight")
    after_moves = what_is_shown(tab)
    assert "fault is ours" not in str(after_moves[0])
    assert len(after_moves[1]) == 6
    assert what_is_shown(visit(urlsplit(tab.page.url).query)) == after_moves


def test_going_back_and_forth_between_tabs_redraws_them(visit):
    tab = visit("page=assembly&n_regional=40&n_local=20").settle()
    views = tab.page.get_by_role("main").get_by_role("tab").all()
    for view in [*views[1:], views[0]] * 3:
        view.click()
        tab.settle()
    expect(tab.caption("Forest importance")).not_to_be_empty()
