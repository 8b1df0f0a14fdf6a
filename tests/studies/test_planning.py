import numpy as np
import pandas as pd
import pytest

from benchmarks.validation.planning import compare
from traitlab.assembly.inference import infer_assembly
from traitlab.assembly.simulate import simulate_community
from traitlab.data.examples import example_pool, example_survey
from traitlab.data.pool import Pool
from traitlab.errors import InputError
from traitlab.interaction.simulate import simulate_loglinear
from traitlab.studies.pool_plan import plan_pool
from traitlab.studies.spec import SweepSpec
from traitlab.studies.survey_plan import plan_survey
from traitlab.studies.sweep import sweep

PILOT = simulate_loglinear(b_ze=0.4, seed=1)


def test_predicted_power_agrees_with_actual_power():
    world = {"b_te": 0.3, "b_ze": 0.5, "b_tx": 0.2}
    actual, predicted, _ = compare(world, pilots=8, pilot_size=50, sizes=(15, 40), replicates=40, seed=1)
    assert np.ptp(actual) > 0.35
    assert predicted.mean(axis=0) == pytest.approx(actual, abs=0.12)


def test_the_smallest_design_is_the_smallest_table_with_enough_power():
    plan = plan_survey(PILOT, effect=0.35, sites=[40, 10, 20], species=[10, 20, 40], replicates=40)
    table = plan.to_frame().assign(cells=lambda rows: rows["n_sites"] * rows["n_species"])
    enough = table[table["power"] >= 0.8]
    sites, species = plan.smallest_design
    assert 0 < len(enough) < len(table)
    assert sites * species == enough["cells"].min()
    assert f"is {sites} sites × {species} species" in plan.verdict


def test_a_link_too_weak_to_find_gets_no_design():
    plan = plan_survey(PILOT, effect=0.01, sites=[10], species=[10, 20], replicates=20)
    assert plan.smallest_design is None
    assert plan.verdict.startswith("No design tried has 80% power")


def test_an_empty_survey_counts_against_power():
    sparse = {"b_te": 1, "n_sites": 6, "n_species": 6, "mean_abundance": 0.08}
    spec = SweepSpec(simulator="loglinear", methods=["poisson_lr"], replicates=200, level=0.5, fixed=sparse)
    found = sweep(spec).summary.set_index("measure")["value"]
    assert min(found["not_analysed"], found["power"]) > 0
    assert found["power"] == pytest.approx(found["rejection_rate"] * (1 - found["not_analysed"]))


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"effect": 0}, "must not be 0"),
        ({"variable": "Form"}, "one trait and one variable"),
        ({"sites": [1]}, "n_sites"),
    ],
)
def test_a_senseless_plan_is_refused(question, message):
    with pytest.raises(InputError, match=message):
        plan_survey(example_survey("aravo"), **{"effect": 0.3, "trait": "SLA", "variable": "Snow"} | question)


def test_a_plan_needs_the_link_to_detect():
    with pytest.raises(InputError, match="weakest link"):
        plan_survey(PILOT)


@pytest.fixture(scope="module")
def pool_plan():
    return plan_pool(example_pool("mafragh"), richness=20, strengths=[0.1, 0.5, 2, 10], replicates=40)


@pytest.mark.parametrize("model", ["filtering", "competition"])
def test_at_the_threshold_real_analyses_detect_the_process_four_times_in_five(pool_plan, model):
    pool = example_pool("mafragh")
    tau = pool_plan.threshold(model) * pool.trait.var()
    communities = (simulate_community(pool=pool, n_local=20, model=model, tau=tau, seed=k) for k in range(80))
    found = [infer_assembly(one, adequacy=False).probabilities[model] >= 0.9 for one in communities]
    assert np.mean(found) == pytest.approx(0.8, abs=0.15)
    assert f"{tau:.3g}" in pool_plan.verdict


def test_a_pools_plan_does_not_depend_on_units_or_order(pool_plan):
    other = Pool(100 * example_pool("mafragh").trait.iloc[::-1] + 7)
    plan = plan_pool(other, richness=20, strengths=[0.1, 0.5, 2, 10], replicates=40).to_frame()
    pd.testing.assert_frame_equal(plan.assign(tau=plan["tau"] / 100**2), pool_plan.to_frame())


def test_a_tiny_community_detects_nothing_and_too_large_a_one_is_refused():
    pool = example_pool("mafragh")
    assert plan_pool(pool, richness=2, strengths=[1, 50], replicates=10).threshold("competition") is None
    for richness, message in ((56, "holds all 56 species"), (57, "cannot be drawn")):
        with pytest.raises(InputError, match=message):
            plan_pool(pool, richness=richness)


def test_the_end_of_the_strengths_tried_is_not_given_as_what_is_needed():
    plan = plan_pool(example_pool("mafragh"), richness=20, strengths=[0.02, 0.01], replicates=6)
    assert "filtering suffices even at the weakest τ tried (0.02 ×" in plan.verdict


@pytest.mark.parametrize("strengths", [[1, None], [[1, 2], 3], "strong"])
def test_strengths_are_numbers(strengths):
    with pytest.raises(InputError):
        plan_pool(example_pool("mafragh"), richness=20, strengths=strengths)
