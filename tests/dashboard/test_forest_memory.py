"""No link makes a visitor's forests larger than docs/classroom.md says."""

import gc
import weakref

import pytest

from tests.dashboard.page_thread import PageThread
from tests.dashboard.test_sweeps_page import spec_of
from traitlab.errors import InputError
from traitlab.studies.presets import preset_spec, presets
from traitlab_dashboard.board import Board, View
from traitlab_dashboard.flow import Given, Step
from traitlab_dashboard.memory import size_of
from traitlab_dashboard.pages.assembly_lab.settings import AssemblySettings
from traitlab_dashboard.pages.assembly_lab.steps import STEPS
from traitlab_dashboard.pages.sweeps.limits import check_forests, check_limits
from traitlab_dashboard.pages.sweeps.questions import Question
from traitlab_dashboard.pages.sweeps.settings import SweepSettings
from traitlab_dashboard.plots.chart import Chart, ChartData


@pytest.mark.parametrize(("statistics", "all_trees"), [("tree", False), ("extended", True)])
def test_the_labs_forest_has_fewer_trees_only_where_they_are_large(statistics, all_trees):
    given = Given(
        data="simulated", trait=None, n_regional=100, richness=50, reference_pools=(), statistics=statistics
    )
    refinements = list(STEPS["learned"].run(given))
    assert max(map(size_of, refinements)) < 25_000_000
    assert (refinements[-1].forest.trees == 200) == all_trees


def test_a_hidden_card_keeps_no_earlier_result():
    class Forest:
        pass

    page, settings, alive = PageThread(), AssemblySettings(), weakref.WeakSet()

    def grow(_):
        alive.add(forest := Forest())
        return forest

    view = View(
        heading="",
        plot=Chart,
        needs=("forest",),
        data=lambda now: ChartData(x_label="", y_label=""),
        caption=lambda now: "",
    )
    views = dict.fromkeys("abc", view)
    board = Board(page, settings, {"forest": Step(grow, ("seed",))}, views, lambda: None)
    for seed, name in enumerate(views):
        settings.seed = seed
        board.show([name])
        page.run_until(lambda: board.flow.answer("forest"))
    gc.collect()
    assert len(alive) == 1


@pytest.mark.parametrize(
    "link",
    [
        {"x": "tau", "option_trees": "4000"},
        {"x": "sigma2", "x_values": "1e-6 to 8e-6 by 1e-6"},
    ],
    ids=["one large forest", "eight at once"],
)
def test_a_sweep_whose_trees_would_be_unusually_large_is_refused(link):
    settings = SweepSettings()
    settings.apply({"simulator": "assembly", "methods": "forest"})
    assert settings.apply({"n_regional": "10", "n_local": "5", "sigma2": "1e-6"} | link) == []
    question = Question(settings.question())
    check_limits(question.spec())
    with pytest.raises(InputError, match="MB of forests at once"):
        question.run()


@pytest.mark.parametrize("name", presets())
def test_the_presets_forests_fit(name):
    check_forests(preset_spec(name))


@pytest.mark.parametrize("method", ["forest", "paper_forest", "forest_six"])
def test_the_usual_forests_fit(method):
    check_forests(spec_of(simulator="assembly", methods=method))
