"""The lessons, as a student meets them."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Dashboard, serving
from traitlab_dashboard.pages.lessons.shelf import FOLDER_VARIABLE, read_shelf

LESSONS = dict(list(read_shelf().lessons.items())[:6])
SCROLLING = """() => {
  const found = []
  const walk = (root) => root.querySelectorAll("*").forEach((part) => {
    const scrolls = /auto|scroll/.test(getComputedStyle(part).overflowY) || part === document.documentElement
    if (scrolls && part.scrollHeight > part.clientHeight + 1) found.push(part.className)
    if (part.shadowRoot) walk(part.shadowRoot)
  })
  walk(document)
  return found
}"""


def button(tab, name):
    return tab.page.get_by_role("button", name=name, exact=True)


def result(tab):
    return tab.page.locator(".result p")


def tab_to(tab, target):
    for _ in range(40):
        tab.page.keyboard.press("Tab")
        if target.evaluate("part => part.matches(':focus')"):
            return
    pytest.fail(f"Tab never reached {target}")


def press(tab, name):
    button(tab, name).wait_for()
    tab_to(tab, button(tab, name))
    tab.page.keyboard.press("Enter")


def test_a_student_predicts_and_shuffles_with_the_keyboard_alone(visit):
    tab = visit("page=lessons")
    press(tab, "1. What a permutation test is")
    tab.page.get_by_text("step 1 of").wait_for()
    expect(tab.card("Abundance table")).to_be_hidden()
    expect(tab.slider("True link")).to_be_hidden()
    expect(result(tab)).to_have_text("")

    press(tab, re.compile("In the top rows"))
    expect(tab.page.locator(".feedback p")).to_contain_text("Not quite.")
    expect(tab.card("Abundance table")).to_be_visible()
    expect(result(tab)).to_contain_text(re.compile(r"scores \d"))
    before = result(tab).inner_text()
    tab_to(tab, tab.slider("True link"))
    tab.page.keyboard.press("Home")
    expect(result(tab)).not_to_have_text(before)

    press(tab, "Next")
    tab.page.get_by_text("step 2 of").wait_for()
    tab.page.keyboard.press("Enter")
    tab.page.get_by_text("step 3 of").wait_for()
    expect(tab.card("Scores of the shuffles")).to_be_hidden()
    press(tab, "Skip the question")
    expect(result(tab)).to_contain_text("Shuffles so far: 10.")
    places = [part.bounding_box() for part in (tab.card("Scores of the shuffles"), button(tab, "+1,000"))]
    press(tab, "+1,000")
    expect(result(tab)).to_contain_text("Shuffles so far: 1,010.")
    assert [
        part.bounding_box() for part in (tab.card("Scores of the shuffles"), button(tab, "+1,000"))
    ] == places
    expect(tab.page).to_have_url(re.compile("step=3&prediction=skipped&shuffles=1010&seed=1"))


def test_a_link_names_its_bad_value_applies_the_rest_and_leads_on_to_the_lab(visit):
    tab = visit("page=lessons&lesson=4-assembly&step=4&prediction=3&arrivals=5&tau=-2&seed=8")
    expect(tab.problem).to_contain_text("tau must be")
    expect(tab.page.locator(".feedback p")).to_contain_text("Right.")
    expect(result(tab)).to_contain_text("Tries: 5.")
    button(tab, "Fill").click()
    expect(result(tab)).to_contain_text("Residents: 30.")
    button(tab, "Open in the lab").click()
    expect(tab.verdict).to_contain_text("The truth is competition with τ = 30.")
    expect(tab.page).to_have_url(re.compile("page=assembly.*seed=8"))
    tab.open_tab("Lessons")
    expect(result(tab)).to_contain_text("Residents: 30.")


@pytest.mark.parametrize("size", [(1366, 768), (768, 1024)], ids=["projector", "tablet"])
def test_every_step_fits_the_screen_with_its_longest_feedback(visit, size):
    tab = visit("page=lessons", size=size)
    for number, lesson in enumerate(LESSONS.values(), start=1):
        button(tab, f"{number}. {lesson.title}").click()
        for count, step in enumerate(lesson.steps, start=1):
            tab.page.get_by_text(f"step {count} of").wait_for()
            longest = max(step.choices, key=lambda choice: len(choice.feedback))
            button(tab, re.compile(f"{re.escape(longest.text)}$")).click()
            feedback = tab.page.get_by_text(longest.feedback)
            expect(feedback).to_be_in_viewport(ratio=1)
            expect(tab.page.get_by_role("figure")).to_have_count(len(step.plots + step.reveal))
            assert tab.page.evaluate(SCROLLING) == [], (lesson.title, count)
            if count < len(lesson.steps):
                button(tab, "Next").click()
        expect(tab.page).to_have_url(re.compile(f"step={len(lesson.steps)}&prediction=[1-4]"))
        button(tab, "Finish").click()
        expect(tab.page).to_have_url(re.compile("page=lessons$"))  # The server then has no more to send.


def test_a_teachers_lesson_is_shown_as_text_beside_a_faulty_one(browser, tmp_path):
    lesson = 'title = "<b>Mine</b> :material/home:"\nlab = "assembly"\n'
    lesson += '[[step]]\ntitle = "One"\ntext = "<i>Look</i>"\n'
    step = 'plots = ["tree"]\nresult = "{n_local} live here."\nquestion = "Well?"\nchoice = [%s, %s]'
    yes, no = (
        '{ text = ":material/check:", feedback = "Yes", right = true }',
        '{ text = "No", feedback = "No" }',
    )
    (tmp_path / "mine.toml").write_text(lesson + step % (yes, no))
    (tmp_path / "faulty.toml").write_text(lesson + 'plots = ["trees"]')
    with serving(environment={FOLDER_VARIABLE: str(tmp_path)}) as server:
        tab = Dashboard(browser, server.url, "page=lessons")
        expect(tab.problem).to_contain_text(re.compile("faulty.toml.*Step 1.*Did you mean 'tree'"))
        expect(tab.page.get_by_role("button", name="7. <b>Mine</b>")).to_contain_text("material/home:")
        tab.page.get_by_role("button", name="7. <b>Mine</b>").click()
        tab.page.get_by_text("material/check:").click()
        expect(tab.page.get_by_text("<i>Look</i>")).to_be_visible()
        expect(result(tab)).to_have_text("100 live here.")
        tab.close()
    assert tab.problems == []
