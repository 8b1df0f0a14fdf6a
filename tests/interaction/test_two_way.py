"""The two-way test: level, power, interval, invariance and hand-over."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import binom

from benchmarks.validation.two_way_designs import Layout, cover_classes, recorded_as, shuffled
from traitlab.data.examples import example_survey
from traitlab.data.survey import Survey
from traitlab.errors import InputError
from traitlab.interaction.analysis import interaction_test
from traitlab.interaction.design import make_design
from traitlab.interaction.methods import METHODS
from traitlab.interaction.simulate import Gaussian, LogLinear
from traitlab.interaction.two_way_fit import fit_working_model
from traitlab.parallel import Cancelled, Watcher, stop_flag, watching

LOW = {"mean_abundance": 0.7, "b_e": 0.7, "b_t": 0.7}
BOTH = {"b_ze": 0.6, "b_tx": 0.6}


def run(design, method="two_way"):
    return METHODS[method].run(design, 199, 1)


def drawn(model):
    return lambda seed: model.draw(seed).design()


def rejections(make, replicates, method="two_way"):
    return sum(run(make(seed), method).p_value <= 0.05 for seed in range(replicates))


NULLS = {
    "both sources": (drawn(LogLinear(**BOTH)), 1000),
    "trait random": (drawn(Gaussian(case="trait_random")), 300),
    "environment random": (drawn(Gaussian(case="environment_random")), 300),
    "low counts": (drawn(LogLinear(**LOW, **BOTH)), 300),
    "skewed": (drawn(LogLinear(skew=1, **BOTH)), 300),
    "presence, link not logit": (
        drawn(LogLinear(n_sites=80, n_species=80, theta=math.inf, response="presence", **LOW)),
        60,
    ),
    "cover classes": (recorded_as(cover_classes, LogLinear(mean_abundance=3, b_e=0.7, b_t=0.7)), 100),
    "presence at few sites": (drawn(LogLinear(n_sites=7, n_species=100, response="presence", **LOW)), 100),
    "many traits": (drawn(LogLinear(n_traits=6, **BOTH)), 300),
    "factors": (Layout(trait_levels=[15, 10, 5], variable_levels=[10, 10, 10]), 300),
    "between blocks": (Layout(block_sizes=[5] * 12), 300),
    "within blocks": (Layout(block_sizes=[5] * 12, within=1), 300),
    "few blocks": (Layout(block_sizes=[20] * 2, within=0.5), 2000),
}


@pytest.mark.parametrize("name", NULLS)
def test_level(name):
    make, replicates = NULLS[name]
    assert rejections(make, replicates) <= binom.ppf(0.995, replicates, 0.05)


def test_level_on_a_real_table():
    assert rejections(shuffled("aravo", "Spread", "Form", "traits"), 150) <= binom.ppf(0.995, 150, 0.05)


def test_ignoring_blocks_would_lose_the_level():
    layout = Layout(block_sizes=[5] * 12, b_ze=0.2)
    assert rejections(lambda seed: replace(layout(seed), blocks=None), 100) > 20


@pytest.mark.parametrize(("b_tx", "rival"), [(0.0, "poisson_lr"), (0.8, "n2_weighted")])
def test_more_powerful_than_the_max_tests(b_tx, rival):
    make = drawn(LogLinear(b_te=0.4, b_ze=0.8, b_tx=b_tx))
    assert rejections(make, 300) > 1.1 * rejections(make, 300, rival)


@pytest.mark.parametrize(
    "layout",
    [
        Layout(b_te=0.8, trait_levels=[10, 10, 10]),
        Layout(b_te=0.8, block_sizes=[3] * 20),
        Layout(b_te=0.8, block_sizes=[5] * 12, within=1),
    ],
)
def test_finds_links_with_factors_and_blocks(layout):
    assert rejections(layout, 40) >= 30


def test_interval_covers_and_agrees_with_the_p_value():
    draws = [LogLinear(b_te=0.3, **BOTH).draw(seed) for seed in range(600)]
    found = [(draw.true_effect, run(draw.design())) for draw in draws]
    truth, estimate, lower, upper, p = np.array(
        [(truth, one.estimate, *one.interval, one.p_value) for truth, one in found if not one.used]
    ).T
    assert len(truth) > 590
    assert 0.93 <= np.mean((lower <= truth) & (truth <= upper)) <= 0.98
    assert abs(np.mean(estimate - truth)) < 0.02
    assert np.array_equal(p <= 0.05, lower * upper >= 0)


@pytest.mark.parametrize("response", ["counts", "presence"])
@pytest.mark.parametrize("unit", [1e-3, 0.37, 1e9])
def test_units_change_nothing(response, unit):
    design = LogLinear(b_te=0.3, mean_abundance=2, response=response, **BOTH).draw(1).design()
    whole, scaled = run(design), run(replace(design, abundance=design.abundance * unit))
    assert (scaled.p_value, scaled.interval) == (whole.p_value, whole.interval)


def test_order_and_transposition_change_nothing():
    design = LogLinear(b_te=0.3, n_sites=20, **BOTH).draw(2).design()
    expected = run(design)
    y, traits, variables = design.abundance, design.traits, design.variables
    backwards = run(make_design(y[::-1, ::-1].copy(), traits[::-1].copy(), -variables[::-1]))
    transposed = run(make_design(y.T.copy(), variables, traits))
    assert (backwards.p_value, -backwards.estimate) == pytest.approx((expected.p_value, expected.estimate))
    assert (transposed.p_value, transposed.p_sites) == pytest.approx(
        (expected.p_value, expected.p_species), rel=0.02
    )


def test_joint_test_does_not_depend_on_how_factors_are_coded():
    design = Layout(trait_levels=[15, 10, 5], variable_levels=[10, 10, 10], b_te=0.3)(1)
    mixing = np.array([[1.0, 2.0], [-1.0, 0.5]])
    recoded = make_design(design.abundance, design.traits @ mixing, design.variables @ mixing.T)
    assert run(recoded).p_value == pytest.approx(run(design).p_value, rel=0.01)
    assert math.isnan(run(design).estimate)


def separated():
    design = LogLinear(response="presence").draw(1).design()
    signs = np.sign(design.traits), np.sign(design.variables)
    return make_design((signs[1] * signs[0].T > 0).astype(float), *signs)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: LogLinear(n_species=6).draw(1).design(), "needs 8 species for this question and has 6"),
        (lambda: LogLinear(n_sites=7).draw(1).design(), "needs 8 sites"),
        (lambda: LogLinear(n_species=20, n_traits=15).draw(1).design(), "needs 22 species"),
        (lambda: Layout(block_sizes=[6] * 6)(1), "needs 8 blocks"),
        (lambda: Layout(trait_levels=[28, 2])(1), "one or two species"),
        (lambda: Layout(variable_levels=[15, 14, 1])(1), "one or two sites"),
        (lambda: LogLinear(n_sites=600, n_species=500, n_traits=90).draw(1).design(), "too many"),
        (separated, "no bound"),
    ],
)
def test_hands_over_and_says_why(make, reason):
    found = run(make())
    assert found.used == "n2_weighted"
    assert reason in found.notes[0]
    assert found.p_value >= run(make(), "n2_weighted").p_value
    assert math.isnan(found.interval[0])


def test_with_few_blocks_only_differences_within_them_count():
    design = Layout(block_sizes=[10] * 4, within=0.5, b_te=0.3)(1)
    shifted = replace(design, variables=design.variables + np.array([[0], [3], [-1], [1]])[design.blocks])
    found, moved = run(design), run(shifted)
    assert (moved.p_value, moved.estimate) == pytest.approx((found.p_value, found.estimate))
    assert "only the differences within blocks" in found.notes[1]


def test_a_perfect_association_is_significant():
    assert run(separated()).p_value == 1 / 200


def test_aravo_agrees_with_the_paper():
    aravo = example_survey("aravo")
    spread = interaction_test(aravo, trait="log_Spread", variable="Snow")
    assert spread.method == "two_way"
    assert spread.p_value > 0.2
    leaves = interaction_test(aravo, trait="SLA", variable="Snow")
    assert leaves.p_value < 0.05 / 48 / 100
    assert leaves.interval[0] > 0


def test_dune_moisture_indicator_follows_moisture(shared_data):
    tables = (
        pd.read_csv(shared_data / "dune" / f"{name}.csv", index_col=0)
        for name in ("abundance", "traits", "env")
    )
    found = interaction_test(Survey(*tables), trait="F", variable="Moist")
    assert found.method == "two_way"
    assert found.p_value < 0.01
    assert found.interval[0] > 0


@given(
    seed=st.integers(0, 10**6),
    size=st.tuples(st.integers(3, 16), st.integers(3, 16), st.integers(1, 2)),
    b_te=st.sampled_from([0, 3]),
    mean=st.sampled_from([0.1, 3, 1e8]),
    distort=st.sampled_from(
        [np.copy, np.sign, np.ones_like, lambda y: y * np.logspace(0, 12, y.shape[1]), lambda y: y**3 / 7]
    ),
)
def test_any_table_gets_a_sensible_answer(seed, size, b_te, mean, distort):
    model = LogLinear(n_sites=size[0], n_species=size[1], n_traits=size[2], b_te=b_te, mean_abundance=mean)
    try:
        design = model.draw(seed).design()
    except InputError:
        assume(False)
    found = run(replace(design, abundance=distort(design.abundance)))
    assert 0 < max(found.p_sites, found.p_species) <= found.p_value <= 1
    if design.single and not found.used:
        assert -math.inf < found.interval[0] < found.estimate < found.interval[1] < math.inf


def test_a_cancelled_test_stops_fitting_and_gives_no_answer():
    design = LogLinear().draw(1).design()
    with watching(Watcher()) as watcher:
        watcher.cancelled.set()
        assert not fit_working_model(design.abundance, design.traits, design.variables, stop_flag())[1]
        with pytest.raises(Cancelled):
            run(design)
