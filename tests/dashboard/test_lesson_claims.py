"""Each step draws and speaks at the ends of its controls, and its right answer holds beyond its own seed."""

import re
from collections.abc import Iterator

import numpy as np
import param
import pytest

from traitlab.assembly.statistics import STATISTIC_SETS
from traitlab.errors import InputError
from traitlab_dashboard.flow import Given
from traitlab_dashboard.pages.assembly_lab import steps as assembly_steps
from traitlab_dashboard.pages.lessons.lesson import STAGES, settings_from
from traitlab_dashboard.pages.lessons.shelf import read_shelf
from traitlab_dashboard.pages.lessons.stage import NOT_YET
from traitlab_dashboard.pages.lessons.styles import larger
from traitlab_dashboard.plots.replicates import rate
from traitlab_dashboard.settings import Stops

LESSONS = list(read_shelf().lessons.values())[:6]
SEEDS = range(100, 130)
_forests = {}


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    monkeypatch.setattr(assembly_steps, "_REFINEMENTS", ((400, 30),))


class Live:
    """What a lesson's step computes, without a page: each result is worked out when first asked for."""

    def __init__(self, lesson, number, **changes):
        self.stage, self.step = STAGES[LESSONS[lesson - 1].lab], LESSONS[lesson - 1].steps[number - 1]
        self.settings = settings_from(self.stage, {**self.step.values, **changes})

    def __getattr__(self, name):
        if name not in self.stage.steps:
            return getattr(self.settings, name) if self.settings.applies(name) else None
        given = Given(**{used: getattr(self, used) for used in self.stage.steps[name].uses})
        if name != "learned" or (result := _forests.get(repr(given))) is None:
            result = self.stage.steps[name].run(given)
            result = list(result)[-1] if isinstance(result, Iterator) else result
        if name == "learned":
            _forests[repr(given)] = result
        setattr(self, name, result)
        return result

    def rate(self, half="overall", method="poisson_lr"):
        return rate(self.many, method, half)


def ends(setting):
    if isinstance(setting, param.Selector):
        return list(setting.objects)[:4]
    if isinstance(setting, Stops):
        return [setting.stops[0], setting.stops[-1]]
    return setting.softbounds or setting.bounds


@pytest.mark.parametrize(
    ("lesson", "number"), [(at + 1, n + 1) for at, each in enumerate(LESSONS) for n in range(len(each.steps))]
)
def test_a_step_draws_and_speaks_at_its_start_and_at_the_ends_of_its_controls(lesson, number):
    start = Live(lesson, number)
    quick = {"replicates": 20} if "replicates" in start.settings.names() else {}
    moves = [{name: end} for name in start.step.controls for end in ends(start.settings.param[name])]
    views = [start.stage.views[name] for name in start.step.plots + start.step.reveal]
    plots = [view.plot() for view in views]
    for move in [{}, *moves]:
        now = Live(lesson, number, **quick, **move)
        said = [now.stage.fill(now.step.result, now), *(view.caption(now) for view in views)]
        assert not re.search(rf"[{{}}{NOT_YET}]|\b(nan|None|inf|not used)\b", " ".join(said)), (move, said)
        for view, plot in zip(views, plots, strict=True):
            assert len(plot.show(view.data(now)).tabulate(plot.data))


@pytest.mark.parametrize(
    ("lesson", "number", "changes"),
    [(2, 2, {"replicates": 20, "tab": "compare"}), (6, 2, {})],
    ids=list(STAGES),
)
def test_every_plot_and_figure_that_a_teacher_can_name_works(lesson, number, changes):
    now = Live(lesson, number, **changes)
    for name in now.stage.placeholders:
        assert not re.search(rf"^$|[{{}}{NOT_YET}]|\bnan\b", now.stage.fill(f"{{{name}}}", now)), name
    for name, view in now.stage.views.items():
        plot = larger(view.plot).show(view.data(now))
        assert len(plot.tabulate(plot.data)), name
        assert view.caption(now), name


def share(lesson, number, holds, seeds=SEEDS, **changes):
    return np.mean([holds(Live(lesson, number, seed=seed, **changes)) for seed in seeds])


def test_shuffles_fall_far_below_a_real_link_and_anywhere_around_none():
    assert share(1, 3, lambda now: np.median(now.replay.statistics[:10]) < now.replay.observed / 3) == 1
    p_values = [Live(1, 5, seed=seed).shuffled.p_sites for seed in range(100, 200)]
    assert np.quantile(p_values, [0.25, 0.5, 0.75]) == pytest.approx([0.25, 0.5, 0.75], abs=0.15)
    assert Live(1, 6, seed=100).rate("sites") == pytest.approx(0.05, abs=0.021)


def test_an_unmeasured_trait_fools_the_sites_test_the_more_with_more_sites_but_not_the_species_test():
    usual = Live(2, 2, seed=100)
    assert usual.rate("sites") == pytest.approx(0.5, abs=0.07)
    assert Live(2, 4, seed=100, replicates=300).rate("sites") > usual.rate("sites") + 0.05
    assert usual.rate("species") == pytest.approx(0.05, abs=0.021)


def test_the_max_test_mends_one_blind_spot_and_leaks_with_two():
    one, two = Live(3, 1, seed=100, replicates=500), Live(3, 2, seed=100, replicates=2000)
    assert one.rate("species") > 0.4
    assert one.rate() < 0.08
    assert 0.06 < two.rate() < 0.095
    assert two.rate(method="two_way") < 0.06


def test_validity_costs_power_and_species_buy_it_back():
    now = Live(3, 3, seed=100, replicates=300)
    assert now.rate("sites") > now.rate(method="two_way") > now.rate() == pytest.approx(0.5, abs=0.1)
    sites, species = (
        Live(3, 4, seed=100, replicates=100, **{name: 100}) for name in ("n_sites", "n_species")
    )
    assert species.rate() > sites.rate() + 0.15


def test_aravo_spread_passes_only_the_sites_test_and_leaf_area_both():
    assert Live(3, 5).question.survey.abundance.shape == (75, 82)
    assert share(3, 5, lambda now: now.shuffled.p_sites < 0.01 < 0.2 < now.shuffled.p_species, range(5)) == 1
    assert share(3, 5, lambda now: now.shuffled.p_value < 0.01, range(5), trait="SLA") == 1


def spread(now):
    trait = now.community.pool.trait
    return trait[now.community.present].std() / trait.std()


def test_each_process_leaves_its_mark_and_a_weak_one_is_hard_to_see():
    assert share(4, 1, spread) == pytest.approx(1, abs=0.07)
    assert share(4, 2, lambda now: spread(now) < 0.8) > 0.9
    assert share(4, 3, spread, tau=3) < share(4, 3, spread) < share(4, 3, spread, tau=60)
    assert share(4, 4, spread) > share(4, 4, spread, tau=2) > 1
    assert share(4, 5, lambda now: now.fit.probabilities["filtering"] > 0.9) < 0.25
    assert share(4, 5, lambda now: now.fit.best_model == "competition") < 0.25


def gap(now):
    """The largest difference between the distribution functions of ABC's and the exact posterior."""
    abc, exact = now.accepted.tau, now.fit.tau["filtering"]
    return np.abs(np.interp(exact.grid, abc.grid, abc.cumulative) - exact.cumulative).max()


def test_abc_returns_the_prior_when_it_accepts_all_and_nears_the_exact_posterior_with_more_statistics():
    table = Live(5, 1, seed=100).filtered
    assert 0.5 < table.parameters["tau"].corr(table.statistics["Var.Tr"]) < 0.95
    prior = Live(5, 3, seed=100, tolerance=1).accepted.tau
    assert prior.interval() == pytest.approx((1 + 0.05 * 59, 1 + 0.95 * 59), abs=1)
    closer = [gap(Live(5, 4, seed=seed, summary="all")) < gap(Live(5, 4, seed=seed)) for seed in SEEDS[:12]]
    assert np.mean(closer) > 0.5


def test_the_forest_needs_the_trait_and_seldom_mixes_up_opposites():
    forest = Live(6, 2).learned.forest
    pairs = forest.confusion + forest.confusion.T
    assert 5 * pairs.loc["filtering", "competition"] < pairs.loc["filtering", "neutral"]
    assert forest.oob_error == pytest.approx(0.05, abs=0.03)
    assert Live(6, 2, sigma2=0.5).learned.forest.oob_error > 2 * forest.oob_error
    assert set(forest.top(5)) <= set(STATISTIC_SETS["trait"])
    assert 0.5 < Live(6, 4).learned.forest.oob_error < 2 / 3


def test_the_tree_misses_competition_and_loses_a_filter_when_relatives_differ():
    competition = Live(6, 5, seed=100).patterns
    assert competition.loc["phylogeny", "random"] > 0.7
    assert competition.loc["phylogeny", "clustered"] > 0
    assert competition.loc["trait", "overdispersed"] > 0.9
    free, pulled = (Live(6, 6, seed=100, alpha=alpha).patterns["clustered"] for alpha in (0.01, 1))
    assert free["phylogeny"] > 0.3 > 0.12 > pulled["phylogeny"]
    assert pulled["trait"] > 0.8


def test_the_curves_need_no_tab_and_many_surveys_say_that_they_need_a_simulator():
    assert Live(2, 1, tab="shuffling", replicates=20).curves.finished
    with pytest.raises(InputError, match="only with simulated data"):
        Live(2, 1, data="aravo").rate()
