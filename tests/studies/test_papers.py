import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from tests.data.test_examples import closed_address  # noqa: F401
from traitlab.data import kipuka
from traitlab.errors import InputError
from traitlab.parallel import Cancellation, Cancelled, Watcher, watching
from traitlab.studies.papers import ruffley_published
from traitlab.studies.papers.comparison import Comparison, Figure, figure_of, mean_of
from traitlab.studies.papers.kipukas import analyse_kipukas, kipuka_sites
from traitlab.studies.papers.ruffley import reproduce_ruffley
from traitlab.studies.papers.ruffley_specs import Effort, ruffley_specs
from traitlab.studies.papers.ruffley_tables import rmse_reduction
from traitlab.studies.papers.running import run_sweeps
from traitlab.studies.papers.ter_braak import reproduce_ter_braak, ter_braak_specs
from traitlab.studies.presets import preset_spec
from traitlab.studies.spec import SweepSpec
from traitlab.studies.sweep import sweep
from traitlab_dashboard.cli import app
from traitlab_dashboard.plots.papers import ruffley_figures

# No test here may reach the real host of the kipuka data.
pytestmark = pytest.mark.usefixtures("closed_address")


def reproduce(paper, out, *options):
    return CliRunner().invoke(app, ["reproduce", paper, "--replicates", "10", "--out", str(out), *options])


def test_ter_braak_prints_and_saves_its_tables_and_the_case_study_is_the_papers(tmp_path):
    out = tmp_path / "out"
    run = reproduce("ter-braak", out)
    assert run.exit_code == 0, run.exception
    assert "[> 0.40]" in run.output
    assert "[851]" in run.output
    assert "Figure 2" in (out / "figures.html").read_text(encoding="utf-8")
    aravo = pd.read_csv(out / "aravo.csv", index_col="figure")
    p_values = aravo[~aravo.index.str.startswith("Lasso")]
    assert np.allclose(p_values["ours"], p_values["paper"], atol=0.05)
    assert list(p_values["ours"] < 0.01) == list(p_values["paper"] < 0.01)
    assert aravo.loc["Lasso coefficient, by species", "ours"] == 0

    by_sweep = pd.read_csv(out / "sweeps" / "figure-1" / "summary.csv").query(
        "method == 'poisson_lr' and measure == 'rejection_rate_sites'"
    )
    in_table = pd.read_csv(out / "figure-1.csv").query("b_tx == '0' and test == 'by sites'")
    assert list(in_table["ours"]) == list(by_sweep["value"])

    (out / "my notes.txt").write_text("keep")
    (out / "lasso.csv").unlink()
    assert reproduce("ter-braak", out).output == run.output
    assert (out / "lasso.csv").exists()
    assert (out / "my notes.txt").read_text() == "keep"
    for other in (reproduce("ter-braak", out, "--seed", "2"), reproduce("ruffley", out)):
        assert "another paper, seed or number" in str(other.exception)


def test_ruffley_goes_on_without_the_kipuka_data_and_takes_them_up_later(tmp_path, request):
    out = tmp_path / "out"
    run = reproduce("ruffley", out)
    assert run.exit_code == 0, run.exception
    assert "Table 2 and Figure 4 are left out" in run.output
    assert not (out / "table-2.csv").exists()
    table_1 = pd.read_csv(out / "table-1.csv").query("`true model` == 'mean'").dropna(subset="paper")
    dispersion = table_1[table_1["traits"] == "OU"]
    assert len(dispersion) == 4
    assert np.allclose(dispersion["ours"], dispersion["paper"], atol=10)
    error = (
        pd.read_csv(out / "own-methods.csv").query("figure == '% misclassified'").set_index("method")["ours"]
    )
    assert error["Likelihood"] < 3.5
    assert (
        error["Likelihood"]
        < error["Random forest"]
        < table_1.set_index("method")["ours"]["The paper's forest"]
    )

    fill_cache(request.getfixturevalue("shared_data"), tmp_path)
    result = reproduce_ruffley(replicates=10, out=out)
    assert not result.notes
    assert (out / "table-2.csv").exists()
    assert sum(drawn.title.text.startswith("Figure 4") for drawn in ruffley_figures(result)) == 10
    assert np.isfinite(result.to_frame()["ours"]).all()


def fill_cache(shared_data, cache):
    for path in kipuka.CHECKSUMS:
        target = cache / "kipuka" / path
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(shared_data / "kipuka" / "original" / target.name, target)


def test_the_kipukas_are_filtered_as_in_the_paper(shared_data, tmp_path):
    fill_cache(shared_data, tmp_path)
    communities = {name: community for name, community in kipuka_sites().items() if name in ("ALL", "D")}
    tables = analyse_kipukas(communities, Effort(replicates=200, trees=60), seed=1).tables
    forest = tables["table-2"].rows.query("method == \"The paper's forest\" and community == 'ALL'")
    assert np.allclose(forest["ours"], forest["paper"].astype(float), atol=0.2)
    checks = tables["kipuka-checks"].rows
    assert np.allclose(checks["ours"], checks["paper"].astype(float), rtol=0.2, atol=0.03)
    tau = tables["figure-4"].rows.groupby("community")["ours"].mean()
    assert tau["D"] < tau["ALL"]


def test_resampling_sites_finds_links_that_are_not_there():
    specs = ter_braak_specs(replicates=100)
    rates = sweep(replace(specs["many-traits-20"], grid={"n_traits": [10]}))
    assert figure_of(rates, "pit_trap", "rejection_rate").ours > 0.85
    assert figure_of(rates, "poisson_lr", "rejection_rate").ours < 0.1
    terms = sweep(replace(specs["lasso"], replicates=50, grid={"n_species": [30]}))
    assert figure_of(terms, "lasso_sites", "any_term").ours > 0.6
    assert figure_of(terms, "lasso_species", "any_term").ours < 0.06


def test_the_papers_classifiers_err_about_as_often_as_published():
    spec = ruffley_specs()["classifiers-100"]
    methods = ["paper_forest", "paper_abc", "paper_forest_six", "paper_abc_six"]
    result = sweep(replace(spec, methods=methods, replicates=1500, options={**spec.options, "trees": 40}))
    for method in methods:
        measure = "misclassification_six" if method.endswith("six") else "misclassification"
        published = ruffley_published.ERROR_BY_SIZE[method][1]
        assert 100 * figure_of(result, method, measure).ours == pytest.approx(published, abs=4)


def test_the_figures_are_the_presets_and_the_sizes_are_independent():
    for name in ("figure-1", "figure-1-both", "figure-2", "figure-2-both"):
        assert ter_braak_specs()[name] == preset_spec(f"ter-braak-{name}")
    assert len({spec.seed for name, spec in ruffley_specs().items() if name.startswith("classifiers")}) == 20


def test_pooled_intervals_hold_the_truth_nineteen_times_in_twenty():
    rng = np.random.default_rng(1)
    means = rng.normal(5, [1, 2, 3], (400, 3))
    pooled = np.array(
        [mean_of(Figure(m, m - 1.96 * sd, m + 1.96 * sd) for sd, m in enumerate(row, 1)) for row in means]
    )
    worse = rng.normal(size=(400, 2, 200))
    better = 0.6 * worse + 0.3 * rng.normal(size=worse.shape)
    reductions = np.array(
        [
            rmse_reduction(list(map(pd.Series, one)), list(map(pd.Series, other)))
            for one, other in zip(better**2, worse**2, strict=True)
        ]
    )
    for figures, truth in ((pooled, 5), (reductions, 100 * (1 - np.hypot(0.6, 0.3)))):
        assert 0.92 < np.mean((figures[:, 1] < truth) & (truth < figures[:, 2])) < 0.98


def test_a_table_keeps_its_order_and_puts_the_paper_in_brackets():
    rows = [
        ({"case": case, "test": test}, Figure(value), paper)
        for case, test, value, paper in [
            ("z", "b", 0.4321, "> 0.4"),
            ("z", "a", 1000.0, ""),
            ("y", "b", np.nan, 2),
        ]
    ]
    shown = Comparison.of("", rows, across="test").shown()
    assert shown.to_dict("list") == {"case": ["z", "y"], "b": ["0.432 [> 0.4]", " [2]"], "a": ["1000", ""]}
    assert list(shown) == ["case", "b", "a"]


@pytest.mark.parametrize("name", ["table-1.csv", "reproduction.toml", "sweeps"])
def test_a_folder_with_other_files_is_refused_untouched(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="new or empty folder"):
        reproduce_ter_braak(replicates=10, out=tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


def test_bad_settings_are_refused_before_a_folder_is_made(tmp_path):
    for settings in ({"replicates": 1}, {"replicates": 10.5}, {"seed": -1}):
        with pytest.raises(InputError):
            reproduce_ruffley(out=tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()


def test_several_sweeps_show_one_progress_and_can_be_stopped_and_resumed(tmp_path):
    spec = SweepSpec(simulator="loglinear", methods=["fourth_corner"], replicates=200, resamples=39)
    specs = {"first": spec, "second": replace(spec, seed=2)}
    heard, cancelled = [], Cancellation()

    def progress(label, done, total):
        heard.append((done, total))
        if done > 200:
            cancelled.set()

    with watching(Watcher(progress, cancelled)), pytest.raises(Cancelled):
        run_sweeps(specs, tmp_path)
    assert heard == sorted(heard)
    assert {total for _, total in heard} == {400}
    assert run_sweeps(specs, tmp_path)["second"].summary_csv() == sweep(specs["second"]).summary_csv()
