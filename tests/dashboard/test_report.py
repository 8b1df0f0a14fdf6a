import json
import re
import runpy
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import traitlab as tl
from tests.dashboard.users_files import TRICKY, pool_files, survey_files
from traitlab.data.upload import Upload
from traitlab.interaction.methods import METHODS
from traitlab_dashboard.pages.your_data.settings import YourDataSettings
from traitlab_dashboard.plots import communities, grid_map
from traitlab_dashboard.report import pool_exhibits, survey, survey_exhibits
from traitlab_dashboard.report.analysis import analyse
from traitlab_dashboard.report.html import report_html
from traitlab_dashboard.report.inputs import Inputs
from traitlab_dashboard.report.script import script_text


def analysed(inputs, **options):
    return analyse(inputs, inputs.read(), YourDataSettings(kind=inputs.kind).options(None) | options)


def uploaded(files, **choices):
    uploads = {role: Upload(path.name, path.read_bytes()) for role, path in files.items()}
    return Inputs("survey" if "abundance" in files else "pool", uploads, choices)


def by_heading(detail):
    return {exhibit.heading: exhibit for exhibit in detail.exhibits}


def run_script(analysis, folder, chosen=None):
    (folder / "script.py").write_text(script_text(analysis, chosen), encoding="utf-8")
    names = runpy.run_path(str(folder / "script.py"))
    pd.testing.assert_frame_equal(names["table"], analysis.table, check_exact=True)
    assert "os" not in names
    return names


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.figures = [], "", []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        tag, attributes = self.tags[-1] if self.tags else ("", {})
        if attributes.get("type") == "application/json" and data.strip():
            self.figures.append(json.loads(data))
        elif tag not in ("script", "style"):
            self.text += data


def test_the_script_of_a_survey_gives_the_same_numbers(tmp_path):
    inputs = uploaded(survey_files(tmp_path, tricky=True), transform={TRICKY[0]: "log"}, ignore=[TRICKY[4]])
    analysis = analysed(inputs, method="poisson_lr", blocks=TRICKY[3], seed=7)
    cell = (TRICKY[5], TRICKY[2])
    tests = run_script(analysis, tmp_path, cell)["tests"]
    shown = analysis.detail(cell).tables["Tests side by side"].set_index("Test")["p"].dropna()
    assert {METHODS[name].label: result.p_value for name, result in tests.items()} == shown.to_dict()
    assert tests["poisson_lr"].p_value == analysis.grid.results[cell].p_value


def test_the_script_of_a_pool_and_its_details_give_the_tables_numbers(tmp_path):
    analysis = analysed(uploaded(pool_files(tmp_path, tricky=True)), seed=5)
    cell = analysis.cells[3]
    names, row, tables = (
        run_script(analysis, tmp_path, cell),
        analysis.table.iloc[3],
        analysis.detail(cell).tables,
    )
    assert names["fit"].probabilities["filtering"] == row["filtering"] == tables["Models"]["Probability"][1]
    assert names["dispersion"]["value"][0] == row["phylogeny_nri"] == tables["Dispersion tests"]["Value"][0]


def test_scripts_find_examples_paths_and_files_that_share_a_name(tmp_path):
    run_script(analysed(Inputs.of_example("survey")), tmp_path)
    files = survey_files(tmp_path / "elsewhere")
    run_script(analysed(Inputs.from_paths("survey", files, {})), tmp_path)
    for role, path in files.items():
        (tmp_path / role).mkdir()
        files[role] = path.rename(tmp_path / role / "data.csv")
    run_script(analysed(uploaded(files)), tmp_path)


@pytest.mark.parametrize(
    ("make", "figures", "cited"),
    [(survey_files, 15, "Benjamini, Y."), (pool_files, 29, "Ruffley, M.")],
)
def test_the_report_is_whole_offline_and_keeps_names_as_text(tmp_path, make, figures, cited):
    analysis = analysed(uploaded(make(tmp_path, tricky=True)), seed=123)
    page = Parsed(report_html(analysis))
    assert len(page.figures) >= figures
    assert not [tag for tag, attributes in page.tags if tag == "img" or {"src", "href"} & set(attributes)]
    assert sum(tag == "script" and not attributes for tag, attributes in page.tags) == 3
    for words in (*TRICKY[:6], analysis.verdict, analysis.reading.report.summary, cited, tl.__version__):
        assert words in page.text
    assert re.search(r"Seed\s*123", page.text)


@pytest.mark.parametrize("method", METHODS)
def test_every_test_can_be_drawn_and_all_that_it_cites_is_listed(tmp_path, method):
    analysis = analysed(uploaded(survey_files(tmp_path), variable=["snow"]), method=method, resamples=39)
    paragraph, references = analysis.methods()
    assert METHODS[method].label in paragraph
    assert len(references) == len(set(re.findall(r"[A-Zt][\w ,&.-]+? (?:19|20)\d\d(?=[;)])", paragraph)))
    for exhibit in analysis.detail(("height", "snow")).exhibits:
        assert exhibit.plot().show(exhibit.data).tabulate(exhibit.data).size


def test_a_pair_that_only_passes_before_adjustment_is_not_called_a_link(tmp_path):
    analysis, cell = analysed(uploaded(survey_files(tmp_path))), ("height", "snow")
    assert "It holds after allowing for 9 pairs" in next(analysis.details(cell)).verdict
    doubtful = replace(analysis, grid=replace(analysis.grid, p_adjusted={cell: 0.2}))
    assert "could be chance (adjusted p = 0.2)" in next(doubtful.details(cell)).verdict


def test_the_answer_comes_before_any_other_test_and_large_tables_skip_the_slow_ones(tmp_path, monkeypatch):
    analysis, ran = analysed(uploaded(survey_files(tmp_path), transform={"height": "log"})), []
    monkeypatch.setattr(survey, "MOST_CELLS_FOR_FITS", 100)
    monkeypatch.setattr(survey_exhibits, "MOST_POINTS", 10)
    monkeypatch.setattr(
        survey, "interaction_test", lambda *a, **k: ran.append(k["method"]) or tl.interaction_test(*a, **k)
    )
    stages = analysis.details(("height", "snow"))
    first = by_heading(next(stages))
    assert not ran
    assert "95% interval" in first["Effect"].caption
    slopes = first["Species' slopes"]
    assert (len(slopes.data.points[0].x), slopes.data.x_label) == (10, "Trait log(height)")
    assert "One dot in 2" in slopes.caption
    *_, last = stages
    assert not any(METHODS[name].needs_counts for name in ran)
    assert "more than" in by_heading(last)["Residuals"].message
    assert last.tables["Tests side by side"].set_index("Test")["Note"]["Mixed model"].startswith("Not run")


def test_a_large_grid_shows_the_strongest_pairs_and_the_chosen_one(tmp_path, monkeypatch):
    monkeypatch.setattr(grid_map, "MOST_TRAITS", 2)
    monkeypatch.setattr(grid_map, "MOST_VARIABLES", 2)
    analysis = analysed(uploaded(survey_files(tmp_path)))
    for cell in analysis.cells:
        exhibit = analysis.overview(cell)
        plot = exhibit.plot().show(exhibit.data)
        shown = {plot.at(exhibit.data, x, y) for x in (0.2, 0.9) for y in (-0.3, 1.4)}
        assert {cell, ("height", "snow")} <= shown
    assert plot.at(exhibit.data, 2, 0) is None
    assert "2 of 3 traits" in exhibit.caption
    marks = dict(
        zip(*(plot.figure.renderers[0].data_source.data[name] for name in ("pair", "text")), strict=True)
    )
    assert marks["height × snow"].startswith("▲")


def test_large_pools_and_many_communities_are_sampled_and_say_so(tmp_path, monkeypatch):
    monkeypatch.setattr(pool_exhibits, "MOST_TIPS", 10)
    monkeypatch.setattr(communities, "MOST_COMMUNITIES", 1)
    analysis, cell = analysed(uploaded(pool_files(tmp_path))), ("island2", "height")
    tree = by_heading(analysis.detail(cell))["Tree and traits"]
    assert 10 <= tree.data.pool.tree.n_tips <= 12
    assert np.ptp(tree.data.pool.trait) == np.ptp(analysis.reading.pools["height"].trait)
    assert "sample" in tree.caption
    overview = analysis.overview(cell)
    assert list(overview.data.shown["community"]) == ["island0", "island2"]
    assert "2 of 4" in overview.caption


def test_a_community_that_cannot_be_analysed_says_why(tmp_path):
    files = pool_files(tmp_path)
    analysis = analysed(uploaded({role: files[role] for role in ("traits", "communities")}))
    assert "could not be analysed" in analysis.detail(("island3", "seed")).verdict
    assert "MPD on the tree" not in by_heading(analysis.detail(analysis.ranked[0]))
    assert "could not be analysed" in report_html(analysis, ("island3", "seed"))


def test_an_axis_names_its_transformation_however_the_column_was_spelt():
    example = Inputs.of_example("survey")
    inputs = replace(example, choices={"trait": "Spread", "variable": "Snow", "transform": {"spread": "log"}})
    assert analysed(inputs, method="fourth_corner").on_its_scale("Spread", "traits") == "log(Spread)"
