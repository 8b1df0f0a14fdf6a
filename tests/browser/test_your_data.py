import re
import runpy

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import traitlab as tl
from tests.browser.your_data_driver import YourData
from tests.dashboard.users_files import AS_SAVED, TRICKY, as_saved, pool_files, survey_files
from traitlab.data.limits import FILE_BYTES

NUMBERS = ["estimate", "lower", "upper", "p_value", "p_adjusted"]


def test_a_survey_from_upload_to_downloads(visit, tmp_path):
    files, tab = survey_files(tmp_path), visit("page=data")
    you = YourData(tab)
    expect(tab.verdict).to_contain_text("Add the files of a survey")
    with tab.page.expect_file_chooser() as chooser:
        you.box("abundance").get_by_role("button", name="Choose").press("Enter")
    chooser.value.set_files(files["abundance"])
    expect(tab.verdict).to_have_text("Now add the traits and the environment.")
    you.add(traits=files["traits"], environment=files["environment"])
    expect(tab.verdict).to_contain_text("Read 24 sites and 20 species")
    expect(tab.page.get_by_role("table", name="Their names")).to_contain_text("stranger")
    expect(tab.page.locator("figure")).to_have_count(0)

    you.text("Transformations").click()
    you.select("height").select_option("log")
    you.select("Blocks").select_option("meadow")
    you.select("snow").select_option("log")
    expect(tab.problem).to_contain_text("That choice was not applied")
    expect(you.select("snow")).to_have_value("none")
    (tmp_path / "photo.csv").write_bytes(bytes(range(256)) * 4)
    you.offer("traits", tmp_path / "photo.csv")
    expect(tab.problem).to_contain_text("Nothing was changed")
    expect(you.box("traits")).to_contain_text("traits.csv")

    you.analyse()
    survey = tl.survey_reading(**files, transform={"height": "log"}).survey
    expected = tl.interaction_grid(survey, blocks="meadow")
    expect(tab.verdict).to_have_text(expected.verdict)
    np.testing.assert_allclose(you.results()[NUMBERS], expected.to_frame()[NUMBERS])
    script = runpy.run_path(str(you.save("script").rename(tmp_path / "script.py")))
    pd.testing.assert_frame_equal(script["table"], expected.to_frame())
    expect(tab.caption("Effect")).to_contain_text("95% interval")

    for elsewhere, back in (("Table", "Results"), ("Start", "Your data")):  # Clicks must outlive both.
        tab.open_tab(elsewhere)
        expect(tab.page.locator("figure")).to_have_count(0)
        tab.open_tab(back)
    place = tab.settle().card("Traits × variables").bounding_box()
    tab.page.mouse.click(place["x"] + 0.8 * place["width"], place["y"] + 0.5 * place["height"])
    expect(you.text(expected.results["seed", "pH"].verdict)).to_be_visible()
    you.select("Variable").press("ArrowUp")
    expect(you.text(expected.results["seed", "snow"].verdict)).to_be_visible()
    tab.open_tab("Table")
    tab.page.locator("tr[aria-current=true]").press("ArrowDown")
    tab.page.keyboard.press("Enter")
    expect(you.select("Variable")).to_have_value("pH")
    assert not re.search("meadow|height|csv", tab.page.url)

    tab.open_tab("Sweeps")
    tab.open_tab("Plan a survey")
    expect(tab.page.get_by_role("combobox").filter(has_text="Your data")).to_be_visible()


def test_limits_wrong_files_and_stopping(visit, tmp_path):
    files, tab = survey_files(tmp_path), visit("page=data&method=pit_trap&resamples=99999")
    you = YourData(tab)
    you.add(**files)
    large = tmp_path / "large.nwk"
    large.write_bytes(b"\0" * (FILE_BYTES + 1))
    you.offer("key", large)
    expect(tab.problem).to_contain_text("larger than the limit of 50 MB")

    negative = tmp_path / "negative.csv"
    negative.write_text(files["abundance"].read_text().replace("plot3,", "plot3,-1", 1))
    you.add(abundance=negative)
    expect(tab.problem).to_contain_text("negative.csv")
    you.button("Go back to what last worked").click()

    you.button("Analyse").click()
    expect(tab.verdict).to_contain_text(re.compile("Analysing|Compiling"))
    you.button("Stop").click()
    expect(tab.verdict).to_contain_text("Stopped")
    you.choose("Test", "Two-way test")
    you.button("Save CSV").wait_for()
    you.choose("Test", "PIT-trap")
    expect(tab.card("Traits × variables")).to_have_class(re.compile("outdated"))
    expect(you.button("Save CSV")).to_have_count(0)

    you.switch_to("pool")
    large.write_bytes(b"PK\x03\x04".ljust(FILE_BYTES))
    you.offer("communities", large)
    expect(tab.problem).to_contain_text(re.compile("large.nwk.*workbook"))  # So all of it arrived.
    you.button("Try an example").click()
    expect(tab.verdict).to_contain_text("Read a pool of 56 species")


def test_names_stay_text_on_the_page_and_in_the_report(visit, browser, tmp_path):
    tab = visit("page=data")
    you = YourData(tab)
    tab.page.on("dialog", lambda dialog: tab.problems.append(f"ran {dialog.message}"))
    for kind, make, heading in (
        ("survey", survey_files, "Traits × variables"),
        ("pool", pool_files, "All comm"),
    ):
        files = make(tmp_path / kind, tricky=True)
        files["traits"] = files["traits"].rename(tmp_path / kind / f"{TRICKY[0]}.csv")
        you.switch_to(kind)
        you.add(**files)
        expect(tab.page.get_by_role("checkbox", name=TRICKY[2]).first).to_be_visible()
        you.analyse()
        expect(tab.page.locator("option", has_text=TRICKY[3]).first).to_be_attached()
        place = tab.settle().card(heading).bounding_box()
        tab.page.mouse.move(place["x"] + 0.42 * place["width"], place["y"] + 0.3 * place["height"], steps=3)
        expect(tab.page.locator(".bk-tooltip-content:visible").first).to_contain_text(TRICKY[0])
        assert tab.page.locator('img[src="x"]').count() == 0
        assert tab.page.evaluate("typeof MathJax") == "undefined"
        assert "'=1+1" in you.results().iloc[:, 0].tolist()

        report = browser.new_page(offline=True)
        report.on(
            "console", lambda said: said.type in ("error", "warning") and tab.problems.append(said.text)
        )
        report.on("pageerror", lambda error: tab.problems.append(str(error)))
        report.on("dialog", lambda dialog: tab.problems.append(f"the report ran {dialog.message}"))
        report.goto(you.save("report").rename(tmp_path / f"{kind}.html").as_uri())
        expect(report.locator(".bk-Figure")).to_have_count(report.locator(".plot").count())
        expect(report.locator("svg text", has_text=re.compile(r"\$.?\$x\$.?\$")).first).to_be_attached()
        assert report.locator("img").count() == 0
        report.close()


def test_files_as_ecologists_saved_them(visit, shared_data):
    tab = visit("page=data")
    you, kind = YourData(tab), "survey"
    for name, (_, _, count) in AS_SAVED.items():
        files = as_saved(shared_data, name)
        if "tree" in files and kind == "survey":
            you.switch_to(kind := "pool")
        you.add(**files)
        if name == "orchards":
            expect(tab.problem).to_contain_text("joined by position")
            you.button("The tables are in the same order").click()
        if name == "KipComm_Matrix.csv":
            you.button("Take its logarithm").click()
            expect(you.select("height_m")).to_have_value("log")
        if name == "aravo":
            tab.page.get_by_role("group", name="unless marked as factors").get_by_label("Form").check()
        you.analyse()
        results = you.results()
        assert len(results) == count
        assert results["p_value" if kind == "survey" else "neutral"].between(0, 1).mean() > 0.9
        tab.card("Effect" if kind == "survey" else "Model probabilities").wait_for()
        if name == "aravo":
            survey = tl.example_survey("aravo")
            expected = tl.interaction_grid(survey, traits=list(results["trait"].unique())).to_frame()
            np.testing.assert_allclose(results[NUMBERS], expected[NUMBERS], rtol=1e-9)
        you.start_afresh()
