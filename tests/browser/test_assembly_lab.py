import io

import pandas as pd
from playwright.sync_api import expect

import traitlab as tl

SMALL = "page=assembly&n_regional=60&n_local=30"


def test_a_new_community_follows_the_slider_and_reuses_the_forest(visit):
    tab = visit(SMALL).settle()
    forest = tab.card("Forest importance")
    expect(forest).to_contain_text("9,000 simulations")
    forest.evaluate(
        "card => new MutationObserver(() => window.touched = true).observe(card, {attributes: true})"
    )

    tab.slide("Width of the filter", 4)
    settings = {"sigma2": 3, "speciation": 1, "extinction": 0.5, "n_regional": 60, "n_local": 30}
    community = tl.simulate_community(model="filtering", tau=4, seed=1, **settings)
    fit = tl.infer_assembly(community, adequacy=False)
    expect(tab.verdict).to_have_text(f"The truth is filtering with τ = 4. {fit.verdict}")
    shown = pd.read_csv(io.BytesIO(tab.settle().save("Model probabilities", "CSV")), index_col=0)[
        "Probability"
    ]
    assert abs(shown["Filtering: Likelihood"] - fit.probabilities["filtering"]) < 1e-9
    assert min(shown["Filtering: Forest"], shown["Filtering: ABC"]) > 0.5
    assert not tab.page.evaluate("window.touched")

    tab.open_tab("Dispersion tests")
    index = tl.dispersion_tests(community).set_index(["distance", "metric"]).loc[("trait", "mpd"), "value"]
    expect(tab.caption("MPD on the trait")).to_contain_text(f"NRI = {index:.2f}")
    tab.open_tab("Inside ABC")
    expect(tab.caption("Accepted simulations: model")).to_contain_text("180 of 9,000")


def test_more_local_than_regional_species_gets_a_sentence(visit):
    tab = visit(SMALL)
    tab.slide("Species in the community", 100)
    expect(tab.problem).to_contain_text("100 species cannot be drawn from a pool of 60")
    expect(tab.card("Forest importance")).to_contain_text("cannot be drawn")
    tab.slide("Species in the community", 30)
    expect(tab.verdict).to_contain_text("The truth is filtering")


def test_a_real_community_is_judged_against_its_own_pool(visit):
    tab = visit("page=assembly&data=mafragh&site=7").settle()
    present = tl.example_communities("mafragh").loc["7"] > 0
    fit = tl.infer_assembly(tl.Community(tl.example_pool("mafragh"), present.index[present]))
    expect(tab.verdict).to_have_text(fit.verdict)
    expect(tab.caption("Tree and traits")).to_contain_text(f"{present.sum()} of the pool's 56 species")
