from html import unescape

import pytest

import traitlab as tl
from traitlab.assembly.dispersion import dispersion_nulls
from traitlab_dashboard import plot


@pytest.fixture(scope="module")
def survey():
    return tl.simulate_loglinear(b_te=0.5, seed=1)


@pytest.fixture(scope="module")
def community():
    return tl.simulate_community(n_regional=40, n_local=15, model="filtering", seed=1)


def titles(result, data=None):
    return [figure.title.text for figure in plot(result, data).figures]


def test_results_of_surveys(survey):
    result = tl.interaction_test(survey, method="poisson_lr", resamples=39)
    assert titles(result) == ["Effect", "Tests side by side", "Resampling sites", "Resampling species"]
    assert {"Sites' mean trait", "Species' slopes"} < set(titles(result, survey))
    assert titles(tl.interaction_test(survey, method="pit_trap", resamples=19))[-1] == "Resampling sites"
    assert titles(tl.interaction_grid(survey)) == ["Traits × variables"]
    assert titles(tl.dunn_smyth_residuals(survey)) == ["Residuals"]
    assert titles(tl.lasso(survey)) == ["Lasso path", "Cross-validation"]


def test_results_of_communities(community):
    fit = tl.infer_assembly(community)
    assert titles(fit) == ["Model probabilities", "Posterior of τ", "Adequacy check"]
    assert {"Tree and traits", "Who gets in"} < set(titles(fit, community))
    assert titles(community) == ["Tree and traits"]
    assert len(titles(dispersion_nulls(community, runs=99))) == 4
    table = tl.assembly_table(community.pool, community.pool.trait.to_frame("here").T * 0 + community.present)
    assert titles(table) == ["All communities"]
    forest = tl.train_forest(tl.reference_table(n_regional=30, n_local=10, rows_per_model=30), trees=10)
    assert titles(forest) == ["Forest importance", "Confusion matrix"]


def test_a_sweep():
    spec = tl.SweepSpec(
        simulator="loglinear", methods=["two_way"], replicates=5, seed=1, grid={"b_te": [0, 1]}
    )
    assert titles(tl.sweep(spec))


def test_a_result_without_figures_shows_its_table_and_other_things_are_refused(community):
    assert "<td>OU</td>" in plot(tl.fit_trait_models(community.pool)).to_html()
    with pytest.raises(tl.InputError, match="not a str"):
        plot("result")


def test_a_notebook_shows_what_is_saved(survey, tmp_path):
    shown = plot(grid := tl.interaction_grid(survey))
    shown.save(tmp_path / "grid.html")
    assert grid.verdict in unescape((tmp_path / "grid.html").read_text(encoding="utf-8"))
    assert shown._repr_html_().count("<") == 2
    assert grid.verdict in unescape(unescape(shown._repr_html_()))
