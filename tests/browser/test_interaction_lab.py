import io
import re

import pandas as pd
from playwright.sync_api import expect

import traitlab as tl
from traitlab_dashboard.wording import p_text


def saved_table(tab, heading):
    return pd.read_csv(io.BytesIO(tab.save(heading, "CSV")), index_col=0)


def test_a_slider_moves_the_plots_the_verdict_and_the_link(visit):
    tab = visit("page=interaction&replicates=400").settle()
    false_alarms = re.search(r"no link here, yet the site test finds one in (\d+)%", tab.verdict.inner_text())
    assert int(false_alarms[1]) > 40

    tab.slide("True link", 0.6)
    expect(tab.verdict).to_contain_text("There is a real link here")
    expect(tab.page).to_have_url(re.compile(r"b_te=0\.6&"))
    tab.settle()
    survey = tl.simulate_loglinear(b_te=0.6, b_ze=0.8, seed=1)
    result = tl.interaction_test(survey, method="poisson_lr")
    expect(tab.caption("Shuffling species")).to_contain_text(p_text(result.p_species))
    drawn = saved_table(tab, "Abundance table")
    assert drawn.equals(survey.abundance.loc[drawn.index, drawn.columns])
    assert survey.environment["e"][drawn.index].is_monotonic_increasing

    picture = tab.save("Shuffling sites", "SVG").decode()
    assert "Likelihood ratio" in picture
    assert "<image" not in picture
    assert tab.save("Abundance table", "PNG").startswith(b"\x89PNG")

    tab.page.get_by_role("button", name="Draw again").click()
    expect(tab.page).not_to_have_url(re.compile("seed=1&"))
    assert not saved_table(tab.settle(), "Abundance table").equals(drawn)


def test_real_data_give_the_papers_answer(visit):
    tab = visit("page=interaction&replicates=20")
    tab.choose("Data", "aravo")
    expect(tab.verdict).to_contain_text("no evidence of a link between log_Spread and Snow")
    expect(tab.caption("Shuffling sites")).to_contain_text("p = 0.001")
    tab.choose("Variable", "Form")
    expect(tab.verdict).to_contain_text("log_Spread and Form")
    tab.settle().choose("Data", "mafragh")
    expect(tab.verdict).to_contain_text("Max height and Conductivity")


def test_tests_are_compared_and_fitted_on_the_other_tabs(visit):
    tab = visit(
        "page=interaction&replicates=40&tab=compare&along=b_te&compared=poisson_lr,n2_weighted"
    ).settle()
    curves = saved_table(tab, "Tests compared")
    power = curves.loc["N2-weighted max test", "Surveys with p ≤ 0.05 (%)"]
    assert power.iloc[0] < 20 < 80 < power.iloc[-1]
    tab.open_tab("Lasso and residuals")
    expect(tab.caption("Lasso path")).to_contain_text("Trait terms kept")
    assert len(saved_table(tab.settle(), "Residuals")) > 800


def test_an_empty_table_gets_a_sentence_and_the_lab_recovers(visit):
    tab = visit("page=interaction&n_sites=4&n_species=4&mean_abundance=0.001&replicates=20")
    expect(tab.problem).to_be_visible()
    expect(tab.card("Abundance table").locator(".message")).to_have_text(tab.problem.inner_text())
    tab.choose("Data", "Gaussian")
    tab.slide("Sites", 20)
    tab.slide("Species", 20)
    expect(tab.verdict).to_contain_text("of surveys")


def test_an_outdated_plot_looks_outdated(visit):
    tab = visit("page=interaction&replicates=20").settle()
    rates = tab.card("How often each test finds a link")
    rates.evaluate(
        "card => new MutationObserver(() => window.faded ||= card.matches('.outdated'))"
        ".observe(card, {attributes: true})"
    )
    tab.slider("Unmeasured trait").press("ArrowLeft")
    tab.page.wait_for_function("window.faded")
    expect(rates).not_to_have_class("outdated")
