"""What the Sweeps page does between its controls and the engine, without a browser."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from traitlab.errors import InputError
from traitlab.interaction.simulate import LogLinear, simulate_loglinear
from traitlab.studies.measures import Estimate
from traitlab.studies.presets import preset_spec, presets
from traitlab.studies.spec import SweepSpec
from traitlab.studies.survey_plan import survey_plan_spec
from traitlab.studies.sweep import sweep, sweep_progressively
from traitlab_dashboard.pages.base import PAGES
from traitlab_dashboard.pages.sweeps.form import SIMULATORS, to_form
from traitlab_dashboard.pages.sweeps.limits import check_limits
from traitlab_dashboard.pages.sweeps.questions import Question, lab_link
from traitlab_dashboard.pages.sweeps.settings import SweepSettings
from traitlab_dashboard.pages.sweeps.values import read_values
from traitlab_dashboard.plots.sweep import sweep_figures, sweep_panels


def spec_of(**values):
    settings = SweepSettings()
    assert settings.apply(values) == []
    return Question(settings.question()).spec()


def meaning(spec):
    return [cell.simulator for cell in spec.cells], replace(spec, fixed={}, grid={}, together=())


@pytest.mark.parametrize("name", presets())
def test_every_preset_fits_the_controls_the_limits_and_the_labs(name):
    spec = check_limits(spec_of(preset=name))
    assert meaning(spec) == meaning(preset_spec(name))
    page, values = lab_link(spec, len(spec.cells) - 1)
    assert PAGES[page].load().settings_class().apply(values) == []


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_any_parameter_can_be_put_on_an_axis(simulator):
    for name in spec_of(simulator=simulator).study.parameters.descriptions():
        assert list(spec_of(simulator=simulator, x=name).grid) == [name]


def test_a_spec_survives_the_controls_and_a_link():
    spec = SweepSpec(
        simulator="assembly",
        methods=["abc"],
        fixed={"trait_model": "BM", "sigma2": (2, 3.5), "model": "neutral"},
        grid={"tau": [(1, 30), 0.1 + 0.2], "n_regional": [50, 90], "n_local": [20, 30]},
        together=["n_regional", "n_local"],
        options={"tau_prior": (1, 60), "trees": 7},
    )
    settings = SweepSettings()
    settings.apply(to_form(spec))
    link = {k: ",".join(v) if isinstance(v, list) else str(v) for k, v in settings.to_mapping().items()}
    assert spec_of(**link) == spec


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"replicates": 100_000}, "this page takes 300,000"),
        ({"n_sites": "3000"}, "90,000 sites × species"),
        ({"x_values": "0 to 4 by 0.1", "y": "b_tx", "y_values": "0 to 4 by 0.1"}, "1,681 points"),
        ({"simulator": "assembly", "methods": "forest", "option_trees": "9000"}, "MB for forests"),
        ({"y": "b_ze"}, "same parameter is on two axes"),
        ({"theta": "lots"}, "Dispersion: 'lots' is not a number"),
        ({"tab": "survey", "survey": "yours"}, "Load a survey on the page Your data"),
        ({"tab": "pool", "pool": "yours"}, "Load a pool on the page Your data"),
    ],
)
def test_what_cannot_run_is_explained(values, message):
    with pytest.raises(InputError, match=message):
        check_limits(spec_of(**values))


def test_an_axis_is_read_as_typed():
    described = LogLinear.descriptions()["b_te"]
    assert read_values(" 0 to 0.3  by 0.1", described) == read_values("0,0.1; 0.2, 0.3,", described)
    for text in ("0,2, 0,4", "0,2; 0,4", "0 to 1 by 0", "0 to 1 by 1e-9", "1 to 0 by 0.5", "", "nan"):
        with pytest.raises(InputError, match="True link"):
            read_values(text, described)


@pytest.mark.parametrize("methods", [["poisson_lr"], ["poisson_lr", "two_way"]])
@pytest.mark.parametrize("style", ["curves", "map"])
def test_a_click_finds_the_cell_that_was_drawn_there(methods, style):
    grid = {"b_ze": [0.8, 0.0, 0.3], "response": ["counts", "presence"], "n_sites": [12, 14]}
    result = sweep(SweepSpec(simulator="loglinear", methods=methods, replicates=3, resamples=19, grid=grid))
    biases = result.on_grid("bias").value.reshape(12, -1)
    for panel in sweep_panels(result, "bias", style):
        if style == "map":
            x, y, value = 2, 1, panel.data.estimate.value[2, 1]
        else:
            x, y = panel.data.points[-1].x[0], panel.data.points[-1].y[0]
            value = y
        assert value in biases[panel.cell_at(x + 0.02, y)]


@pytest.mark.parametrize(
    "grid", [{}, {"theta": [1, float("inf")]}, {"mean_abundance": [0.001], "b_te": [0, 1]}]
)
def test_figures_are_drawn_of_any_grid_from_the_first_snapshot(grid):
    spec = SweepSpec(simulator="loglinear", methods=["two_way"], replicates=2, grid=grid)
    assert sweep_figures(next(sweep_progressively(spec, every=0)))


def test_a_visitors_own_survey_is_planned_but_never_shared_or_linked():
    settings, survey = SweepSettings(), simulate_loglinear(seed=1)
    settings.own_survey = survey = replace(survey, traits=survey.traits.set_axis(["secret"], axis=1))
    assert settings.apply({"tab": "survey", "survey": "yours"}) == []
    question = Question(settings.question(), survey)
    assert question.spec() == survey_plan_spec(survey, effect=settings.effect)
    assert question.key is None
    assert "secret" not in settings.to_mapping().values()


@pytest.fixture(scope="module")
def rough():
    """So few replicates that the intervals reach far beyond the estimates."""
    grid = {"theta": [0.3, 1, 3, 10, 30, 100, float("inf")], "response": ["counts", "presence"]}
    return sweep(SweepSpec(simulator="loglinear", methods=["two_way"], replicates=5, grid=grid))


def test_every_band_and_bar_lies_within_its_plot(rough):
    cases = sweep(replace(rough.spec, grid={"response": ["counts", "presence"]}))
    for result, measure in product((rough, cases), rough.measures):
        for panel in sweep_panels(result, measure, "curves"):
            drawn = [series.y for series in (*panel.data.areas, *panel.data.lines)]
            heights = np.concatenate([[], *drawn, *(area.base for area in panel.data.areas)])
            low, high = panel.data.y_range
            assert not ((heights < low) | (heights > high)).any(), measure


def test_a_plots_csv_has_the_values_on_its_axis_and_both_ends_of_its_bands(rough):
    (panel,) = sweep_panels(rough, "bias", "curves")
    table = panel.new_plot().tabulate(panel.data)
    band = table[table["series"].str.endswith("upper limit")].head(7)
    assert list(band[panel.data.x_label]) == ["0.3", "1", "3", "10", "30", "100", "∞"]
    np.testing.assert_allclose(band["lower limit"], rough.on_grid("bias").lower[:, 0, 0])


@pytest.mark.parametrize(
    ("columns", "values", "texts"),
    [
        (11, [-0.0431, -0.00028], ["-.043", ".000"]),
        (11, [-0.00431, 0.001], ["", ""]),
        (4, [-0.00431, 0.001], ["-.0043", ".0010"]),
        (11, [143.2, 8.0], ["143", "8"]),
    ],
)
def test_a_maps_numbers_are_short_enough_for_their_cells_or_left_out(rough, columns, values, texts):
    (panel,) = sweep_panels(rough, "bias", "map")
    value = np.tile(values, (columns, 1))
    estimate = Estimate(value, value, value, np.ones_like(value))
    plot = panel.new_plot().show(replace(panel.data, estimate=estimate, scale=(min(values), max(values))))
    assert plot.figure.renderers[0].data_source.data["text"][:2] == texts
