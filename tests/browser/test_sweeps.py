import re
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.your_data_driver import YourData
from tests.dashboard.users_files import TRICKY, survey_files
from traitlab import survey_reading
from traitlab.studies.saved import load_sweep
from traitlab.studies.spec import SweepSpec
from traitlab.studies.survey_plan import survey_plan_spec


def press(tab, name):
    tab.page.get_by_role("button", name=name, exact=True).click()


def download(tab, name):
    with tab.page.expect_download() as started:
        tab.page.get_by_role("button", name=name).click()
    return Path(started.value.path()).read_bytes()


def upload(tab, name, contents):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": contents}
    tab.page.locator('input[type="file"]').set_input_files(file)


def test_a_cancelled_sweep_is_kept_saved_and_loaded_again(visit):
    tab = visit("page=sweeps&x_values=0,0.5,1&y=b_tx&y_values=0 to 1 by 0.2&replicates=8000&resamples=999")
    expect(tab.page.get_by_text(re.compile(r"144,000 data sets: about \d+"))).to_be_visible()
    press(tab, "Run")
    expect(tab.verdict).to_contain_text("of 144,000 data sets are done")
    press(tab, "Cancel")
    expect(tab.page.get_by_role("button", name="Run", exact=True)).to_be_visible()
    said = tab.settle().verdict.inner_text()
    assert len(tab.save("Two-way test", "CSV").splitlines()) == 1 + 18
    results = download(tab, "Download the results")
    assert said.startswith(f"{load_sweep(results).done:,} of 144,000")
    assert SweepSpec.from_toml(download(tab, "Download the spec").decode()) == load_sweep(results).spec

    tab.choose("Preset", "Ruffley et al., Figure 3")
    expect(tab.verdict).to_contain_text("earlier settings")
    upload(tab, "sweep.toml", b'format = 1\nsimulator = "loglinear"\nmethod = ["two_way"]')
    expect(tab.problem).to_contain_text("Did you mean 'methods'")
    upload(tab, "sweep.zip", results)
    expect(tab.verdict).to_have_text(said)
    expect(tab.page.get_by_label("Values on the first axis")).to_have_value("0, 0.5, 1")


def test_clicking_a_point_opens_the_lab_there(visit):
    tab = visit("page=sweeps&x_values=0,0.35,0.7&n_sites=21&replicates=20")
    press(tab, "Run")
    expect(tab.verdict).to_contain_text("All 60 data sets are done")
    for across, value in ((0.55, "0.35"), (0.95, "0.7")):
        expect(tab.card("Rejection rate")).to_be_visible()
        box = tab.settle().card("Rejection rate").bounding_box()
        tab.page.mouse.click(box["x"] + across * box["width"], box["y"] + 0.6 * box["height"])
        expect(tab.slider("Unmeasured trait")).to_have_value(value)
        expect(tab.slider("Sites")).to_have_value("21")
        tab.open_tab("Sweeps")
    tab.choose("Point", "b_ze = 0.35")
    press(tab, "Open in the lab")
    expect(tab.slider("Unmeasured trait")).to_have_value("0.35")


def test_a_link_cannot_pass_the_limits_and_the_controls_make_any_spec(visit):
    tab = visit("page=sweeps&n_sites=9000")
    press(tab, "Run")
    expect(tab.problem).to_contain_text("this page takes 50,000")
    expect(tab.page.get_by_role("button", name="Download the results")).to_be_disabled()
    assert b"n_sites = 9000" in download(tab, "Download the spec")

    tab.choose("Simulator", "Community assembly")
    expect(tab.page.get_by_text("1,500 data sets:")).to_be_visible()
    tab.choose("Second axis", "Assembly model")
    expect(tab.page.get_by_text("4,500 data sets:")).to_be_visible()
    tab.page.get_by_role("button", name="Parameters held fixed").press("Enter")
    for label, text in (
        ("Rate of trait evolution", "2 to 4"),
        ("Values on the first axis", "10 to 40 by 10"),
    ):
        tab.page.get_by_role("textbox", name=label).fill(text)
        tab.page.keyboard.press("Enter")
    expect(tab.page.get_by_text("3,600 data sets:")).to_be_visible()
    spec = SweepSpec.from_toml(download(tab, "Download the spec").decode())
    assert (spec.methods, spec.fixed) == (("likelihood", "mpd_trait"), {"sigma2": (2, 4)})
    assert spec.grid == {"n_local": (10, 20, 30, 40), "model": ("neutral", "filtering", "competition")}


def test_planning_for_a_survey_and_for_a_pool(visit):
    tab = visit("page=sweeps&tab=survey&effect=1&sites=20,60&species=20,60&plan_replicates=20")
    press(tab, "Run")
    expect(tab.verdict).to_have_text(re.compile(r"^The smallest design with 80% power .* × 60 species"))
    tab.open_tab("Plan for a pool")
    expect(tab.verdict).to_contain_text("How strong must")
    press(tab, "Run")
    expect(tab.verdict).to_have_text(re.compile(r"^To be detected .* filtering needs τ below"))
    assert b"Likelihood" in tab.settle().save("Competition", "CSV")
    tab.choose("Pool", "Your data")
    expect(tab.problem).to_contain_text("Load a pool on the page Your data")


def test_a_visitors_names_stay_text_and_can_be_chosen(visit, tmp_path):
    files, tab = survey_files(tmp_path), visit("page=data")
    files["environment"].write_text(files["environment"].read_text().replace("pH", TRICKY[3]))
    YourData(tab).add(**files)
    tab.open_tab("Sweeps")
    expect(tab.verdict).to_contain_text("How do error and power")
    expect(tab.page.locator('input[type="file"]')).to_have_count(1)
    upload(tab, "a.toml", b"format = 1")
    expect(tab.problem).to_be_visible()
    expect(tab.page.get_by_text("Uploaded a.toml")).to_have_count(0)
    tab.open_tab("Plan a survey")
    tab.choose("Variable", "material/home:")
    expect(tab.page.get_by_role("combobox", name="Variable")).to_contain_text("material/home:")
    tab.page.get_by_label("Numbers of sites").fill("10, 20")
    tab.page.keyboard.press("Enter")
    expect(tab.page.get_by_text("2,800 data sets:")).to_be_visible()
    expected = survey_plan_spec(
        survey_reading(**files).survey, variable=TRICKY[3], trait="height", effect=0.5
    )
    assert SweepSpec.from_toml(download(tab, "Download the spec").decode()).fixed == expected.fixed


def test_the_page_fits_the_width_of_a_tablet(visit):
    tab = visit("page=sweeps&x_values=0,1&y=b_tx&y_values=0,1&replicates=5", size=(768, 1024))
    press(tab, "Run")
    expect(tab.verdict).to_contain_text("All 20 data sets are done")
    cost = tab.page.get_by_text("20 data sets:")
    for part in (tab.verdict, cost, tab.page.get_by_role("combobox", name="Draw as"), tab.card("= 0")):
        box = part.bounding_box()
        assert box["x"] + box["width"] <= 768
    assert cost.bounding_box()["height"] < 40
