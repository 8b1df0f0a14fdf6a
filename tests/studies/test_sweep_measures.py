import numpy as np
import pytest

from traitlab.studies.measures import Calibration, Mean, RootMean, Share, bin_members


def estimate(kind, values, **extra):
    measure = kind("x", "x", lambda records: records["x"], **extra)
    return measure.estimate(measure.terms({"x": np.asarray(values, dtype=float)}).sum(axis=0))


def test_a_share_has_wilsons_interval():
    from scipy.stats import binomtest

    for hits in (0, 3, 40):
        found = estimate(Share, [1] * hits + [0] * (40 - hits) + [np.nan])
        assert found == pytest.approx((hits / 40, *binomtest(hits, 40).proportion_ci(method="wilson"), 40))


def test_a_mean_has_students_interval():
    from scipy.stats import ttest_1samp

    values = np.random.default_rng(1).gamma(9, size=12)
    expected = np.array([values.mean(), *ttest_1samp(values, 0).confidence_interval()])
    assert estimate(Mean, values)[:3] == pytest.approx(expected)
    assert estimate(RootMean, values)[:3] == pytest.approx(np.sqrt(expected))


@pytest.mark.parametrize("overconfidence", [0.0, 0.1])
def test_the_interval_of_calibration_error_holds_the_true_error(overconfidence):
    random = np.random.default_rng(1)
    confidence = random.uniform(0.4, 1, (2000, 100))
    correct = random.random(confidence.shape) < confidence - overconfidence
    value, lower, upper, _ = estimate(Calibration, confidence, correct=lambda _: correct)
    assert np.mean((lower <= overconfidence) & (overconfidence <= upper)) >= 0.92
    assert value.mean() == pytest.approx(overconfidence, abs=0.025)
    assert np.all(upper - lower < 0.09)


def test_a_p_value_on_an_edge_falls_in_the_bin_below():
    members = bin_members(np.append(np.arange(41) / 40, np.nan), 20)
    assert members.sum(axis=0).tolist() == [3] + [2] * 19
    assert not members[-1].any()
