"""The engine calls behind the lessons, and the plots that build up from them."""

import numpy as np
import pytest

import traitlab as tl
from traitlab.assembly.colonisation import colonisation
from traitlab.assembly.dispersion_patterns import dispersion_patterns
from traitlab.interaction.shuffles import shuffle_sites
from traitlab_dashboard.plots import teaching


@pytest.mark.parametrize("method", ["poisson_lr", "fourth_corner", "n2_weighted"])
@pytest.mark.parametrize(
    "sizes", [{"n_sites": 20, "mean_abundance": 0.1}, {"n_sites": 4}], ids=["gaps", "tiny"]
)
def test_each_shuffled_survey_scores_what_the_test_recorded_for_it(method, sizes):
    survey = tl.simulate_loglinear(n_species=15, b_te=0.3, seed=2, **sizes)
    replay = shuffle_sites(survey, method=method, resamples=99, seed=5)
    assert len(replay) == 23 or len(replay.survey.abundance) < len(survey.abundance)
    for shuffle, score in enumerate([replay.observed, *replay.statistics[:8]]):
        alone = tl.interaction_test(replay.survey_after(shuffle), method=method, resamples=1)
        assert alone.statistic_sites == pytest.approx(score, rel=1e-5)
    test = tl.interaction_test(survey, method=method, resamples=99, seed=5)
    assert replay.p_value_after(len(replay)) == test.p_sites


def test_what_cannot_be_replayed_is_refused():
    survey = tl.simulate_loglinear(seed=1)
    with pytest.raises(tl.InputError, match="permutation test"):
        shuffle_sites(survey, method="two_way")
    with pytest.raises(tl.InputError, match="0 to 9"):
        shuffle_sites(survey, resamples=9).survey_after(10)


@pytest.mark.parametrize("b_te", [0, 0.8])
def test_the_pile_holds_every_shuffle_on_its_own_side_and_its_axis_stays_put(b_te):
    replay = shuffle_sites(tl.simulate_loglinear(b_te=b_te, seed=1), resamples=1000)
    charts = {count: teaching.shuffle_scores(replay, count) for count in (0, 1, 10, 1000)}
    for count, chart in charts.items():
        higher = np.count_nonzero(replay.statistics[:count] >= replay.observed)
        assert [np.sum(area.y) / 2 for area in chart.areas] == [count - higher, higher]
    assert len({chart.x_range for chart in charts.values()}) == 1


@pytest.mark.parametrize("model", ["neutral", "filtering", "competition"])
def test_the_latest_arrival_lies_on_the_curve_and_the_last_completes_the_community(model):
    community = tl.simulate_community(n_regional=60, n_local=20, model=model, tau=20, sigma2=2, seed=3)
    trace = colonisation(community)
    for tries in range(1, len(trace) + 1):
        chart = teaching.arrivals(community, trace, tries)
        (curve,), latest = chart.lines, chart.points[-1]
        assert np.interp(latest.x, curve.x, curve.y) == pytest.approx(np.asarray(latest.y), abs=0.01)
    assert np.sum(teaching.residents(community, trace).areas[1].y) / 2 == 20


def test_dispersion_patterns_are_rare_in_neutral_communities():
    shares = dispersion_patterns(communities=400, n_regional=40, n_local=15, model="neutral")
    assert shares.sum(axis=1).tolist() == pytest.approx([1, 1])
    assert shares["random"].tolist() == pytest.approx([0.95, 0.95], abs=0.035)
