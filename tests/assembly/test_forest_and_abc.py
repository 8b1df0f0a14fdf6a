"""The two methods that learn from simulations: against R, against twins, and on fresh communities."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from sklearn.tree import DecisionTreeClassifier

from tests.assembly.small_pools import awkward_communities, cami_statistics, in_other_units
from traitlab import parallel
from traitlab.assembly import abc_summaries
from traitlab.assembly.abc import PAPER_EIGHT, infer_by_abc, prepare_abc
from traitlab.assembly.classification import Classification
from traitlab.assembly.forest import _grow, infer_by_forest, train_forest
from traitlab.assembly.forest_kernels import accuracy_lost, add_votes
from traitlab.assembly.reference import ReferenceTable, reference_table
from traitlab.assembly.simulate import simulate_community
from traitlab.assembly.statistics import STATISTIC_SETS
from traitlab.data.pool import Community, Pool
from traitlab.errors import InputError
from traitlab.randomness import shuffle, stream

QUICK = [(infer_by_forest, {"rows_per_model": 150, "trees": 20}), (infer_by_abc, {"rows_per_model": 150})]


@pytest.fixture(scope="module")
def table():
    """The paper's design at 200/100."""
    return reference_table(rows_per_model=2000, seed=1)


@pytest.fixture(scope="module")
def fresh():
    return reference_table(rows_per_model=1500, seed=2)


@pytest.fixture(scope="module")
def small():
    return reference_table(rows_per_model=200, seed=3)


def judged(method, communities, **options):
    truth = np.asarray(communities.classes(**options))
    return Classification(probabilities=method.probabilities(communities.statistics), truth=truth)


def test_the_papers_forest_has_the_papers_error_and_ours_about_half(table, fresh):
    paper, ours = (train_forest(table, statistics=name, trees=100) for name in ("paper", "extended"))
    assert paper.oob_error == pytest.approx(0.049, abs=0.01)
    assert paper.top(1) == ["VrTrDif"]
    assert paper.confusion.sum(axis=1).tolist() == [2000] * 3
    on_fresh = judged(ours, fresh)
    assert on_fresh.error < 0.7 * judged(paper, fresh).error
    assert on_fresh.error == pytest.approx(ours.oob_error, abs=0.01)
    assert on_fresh.calibration_error < 0.015


def test_the_papers_abc_has_the_papers_error_and_ours_less_than_half(table, fresh):
    paper, ours = (prepare_abc(table, statistics=name) for name in ("paper", "extended"))
    assert paper.cross_validate(rows_per_model=2000).error == pytest.approx(0.101, abs=0.02)
    on_fresh = judged(ours, fresh)
    assert on_fresh.error < 0.042
    assert on_fresh.error == pytest.approx(ours.cross_validate(rows_per_model=2000).error, abs=0.012)
    assert on_fresh.calibration_error < 0.015


@pytest.mark.parametrize("model", ["filtering", "competition"])
def test_learned_summaries_estimate_tau_better_and_cover_it(table, fresh, model):
    own = fresh.rows(fresh.model == model)
    truth, abc = own.parameters.tau, prepare_abc(table)
    ours = abc.tau_estimates(own.statistics, model)
    paper = prepare_abc(table, statistics="paper").tau_estimates(own.statistics, model)
    assert np.linalg.norm(ours["median"] - truth) < 0.8 * np.linalg.norm(paper["median"] - truth)
    assert 0.87 <= truth.between(ours.lower, ours.upper).mean() <= 0.93
    posterior = abc.tau(own.statistics.iloc[0], model)
    assert (posterior.mean, posterior.median, *posterior.interval()) == pytest.approx(tuple(ours.iloc[0]))


def test_abc_on_the_authors_tables_gives_table_2(shared_data):
    folder = shared_data / "kipuka" / "authors"
    names = {"neutral": "neutral", "filtering": "filt", "competition": "comp"}
    theirs = pd.concat(
        pd.read_csv(folder / f"reference_OU{short}.csv.gz").assign(model=model)
        for model, short in names.items()
    )
    table = ReferenceTable(statistics=theirs[list(PAPER_EIGHT)], parameters=theirs[["model", "tau"]])
    abc = prepare_abc(table, statistics=PAPER_EIGHT)
    in_r = pd.read_csv(folder / "abc_rerun_on_authors_tables.csv", index_col=0)
    observed = cami_statistics().loc[in_r.index]
    ours = abc.probabilities(observed, tolerance=0.002)[["competition", "filtering", "neutral"]]
    np.testing.assert_allclose(ours, in_r[["comp", "filt", "neut"]], atol=1e-12)
    assert ours.drop("ALL").round(2).to_numpy().T.tolist() == [
        [0, 0, 0, 0, 0, 0, 0, 0.02, 0.32],
        [0.82, 0.35, 0.5, 0.92, 0.67, 0.47, 0.6, 0.47, 0.25],
        [0.18, 0.65, 0.5, 0.08, 0.33, 0.53, 0.4, 0.52, 0.43],
    ]
    tau = abc.tau_estimates(observed, "filtering", tolerance=0.01)
    np.testing.assert_allclose(tau["median"], in_r.tau_median, rtol=1e-12)


def test_votes_and_accuracy_lost_match_scikit_learn_on_shuffled_columns():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(400, 4)).astype(np.float32)
    truth = (values[:, 0] + values[:, 1] ** 2 + rng.normal(size=400) > 1).astype(np.int64)
    learner = DecisionTreeClassifier(random_state=1).fit(values[:200], truth[:200])
    nodes, unseen, votes = learner.tree_, values[200:], np.zeros((200, 2))
    branches = np.column_stack((nodes.feature, nodes.children_left, nodes.children_right))
    tree = branches, nodes.threshold.copy(), nodes.value[:, 0].copy()
    add_votes(*tree, unseen, votes)
    np.testing.assert_array_equal(votes, learner.predict_proba(unseen))
    donor, expected = np.arange(200), []
    shuffle(stream(7, 200), donor)
    for column in range(4):
        shuffled = unseen.copy()
        shuffled[:, column] = unseen[donor, column]
        expected.append(learner.score(unseen, truth[200:]) - learner.score(shuffled, truth[200:]))
    np.testing.assert_allclose(accuracy_lost(*tree, unseen, truth[200:], 7), expected, atol=1e-12)


def test_gini_importance_is_scikit_learns():
    rng = np.random.default_rng(1)
    values, counts = rng.normal(size=(200, 4)).astype(np.float32), rng.poisson(1, 200).astype(float)
    truth = (values[:, 0] + rng.normal(size=200) > 0).astype(np.int64)
    gini = _grow(values, truth, counts, 1, 7)[1]
    learner = DecisionTreeClassifier(max_features="sqrt", random_state=7).fit(values, truth, counts)
    np.testing.assert_allclose(gini / gini.sum(), learner.feature_importances_)


def test_importance_finds_the_signal_and_the_tree_alone_misleads(small):
    noise = np.random.default_rng(1).normal(size=len(small))
    table = replace(small, statistics=small.statistics.assign(noise=noise))
    importance = train_forest(table, statistics=["noise", "VrTrDif"], trees=60).importance
    assert importance.accuracy["VrTrDif"] > 0.3
    assert abs(importance.accuracy["noise"]) < 0.03
    assert importance.gini.sum() == pytest.approx(len(small) * 2 / 3, rel=0.03)  # all the root's impurity
    assert train_forest(small, statistics="tree", trees=40).oob_error > 0.4


def test_six_models(small, fresh):
    for method in (train_forest(small, trees=60, six_models=True), prepare_abc(small, six_models=True)):
        result = judged(method, fresh, six_models=True)
        assert list(result.confusion.index[[0, 5]]) == ["BM neutral", "OU competition"]
        assert 0.15 < result.error < 0.4


def test_a_forest_is_the_same_on_one_thread_and_after_pickling(table, small):
    pooled = train_forest(table, trees=6)
    alone = pickle.loads(pickle.dumps(parallel.run_task(lambda _: train_forest(table, trees=6), None)))
    pd.testing.assert_frame_equal(pooled.importance, alone.importance, check_exact=True)
    votes = alone.votes(small.statistics)
    pd.testing.assert_frame_equal(pooled.votes(small.statistics), votes, check_exact=True)
    assert pooled.votes(small.statistics.iloc[5]).tolist() == votes.iloc[5].tolist()


def test_growing_a_forest_can_be_cancelled(table):
    watcher = parallel.Watcher(progress=lambda *_: watcher.cancelled.set())
    with parallel.watching(watcher), pytest.raises(parallel.Cancelled):
        train_forest(table, trees=10_000)


def test_the_accepted_simulations_are_those_in_the_circle(small):
    community, abc = simulate_community(model="filtering", tau=30, seed=4), prepare_abc(small)
    step = abc.rejection(community, tolerance=0.1)
    points = step.simulations
    inside = np.hypot(points.x - step.observed[0], points.y - step.observed[1]) <= step.radius + 1e-9
    assert inside.sum() == 60
    assert inside.equals(points.accepted)
    shares = abc.probabilities(community, tolerance=0.1)
    assert shares["filtering"] == pytest.approx((points.model[inside] == "filtering").mean())
    np.testing.assert_allclose(abc.probabilities(community, tolerance=1), 1 / 3)


def test_summaries_learned_from_a_sample_of_a_large_table_serve_all_its_rows(table, monkeypatch):
    monkeypatch.setattr(abc_summaries, "_MOST_ROWS", 1000)
    assert prepare_abc(table).cross_validate().error < 0.06


@pytest.mark.parametrize(("infer", "options"), QUICK)
@pytest.mark.parametrize("with_tree", [True, False])
def test_real_data_give_one_answer_in_any_unit(infer, options, with_tree):
    simulated = simulate_community(n_regional=60, n_local=15, model="filtering", sigma2=2, tau=40, seed=6)
    pool = Pool(simulated.pool.trait.round(), simulated.pool.tree if with_tree else None)
    community = Community(pool, simulated.species)
    metres = infer(community, **options)
    assert metres.probabilities.max() < 0.98
    for scale, shift, time in ((100, 0, 1), (1, np.log(100), 1e6), (1e-7, 0, 1e-3)):
        other = infer(in_other_units(community, scale=scale, shift=shift, time=time), **options)
        np.testing.assert_allclose(other.probabilities, metres.probabilities, atol=1e-9)
        assert other.tau["filtering"].median == pytest.approx(metres.tau["filtering"].median * scale**2)


@pytest.mark.parametrize(("infer", "options"), QUICK)
def test_a_community_as_large_as_its_pool_favours_no_model(infer, options):
    community = simulate_community(n_regional=20, n_local=20, seed=1)
    np.testing.assert_allclose(infer(community, **options).probabilities, 1 / 3, atol=0.01)


def test_in_a_tiny_pool_abc_accepts_every_simulation_of_the_same_community():
    community = simulate_community(n_regional=5, n_local=2, seed=1)
    steps = infer_by_abc(community, rows_per_model=1000, tolerance=0.001).abc
    same = np.isclose(
        steps.prepared.table.statistics["Mean.Tr"], community.pool.trait[community.present].mean()
    )
    assert same.sum() > 20
    np.testing.assert_array_equal(steps.model.simulations.accepted, same)


@settings(max_examples=12)
@given(awkward_communities())
def test_any_community_gets_probabilities(community):
    for statistics in ("extended", "paper"):
        for fit in (
            infer_by_forest(community, rows_per_model=10, trees=2, statistics=statistics),
            infer_by_abc(community, rows_per_model=10, statistics=statistics),
        ):
            assert fit.probabilities.sum() == pytest.approx(1)
            assert all(fit.tau_prior.low <= tau.median <= fit.tau_prior.high for tau in fit.tau.values())


def test_refusals(small):
    simulated = simulate_community(seed=1)
    no_tree, abc = Community(Pool(simulated.pool.trait), simulated.species), prepare_abc(small)
    huge = ReferenceTable(
        statistics=pd.DataFrame({"Age": np.ones(30_000)}), parameters=pd.DataFrame({"model": ["a"] * 30_000})
    )
    for call, message in (
        (lambda: train_forest(small, statistics=["VrTrDiff"]), "Did you mean 'VrTrDif'"),
        (lambda: train_forest(small, trees=0), "trees must be"),
        (lambda: train_forest(huge, trees=10_000), "at most 6,666"),
        (lambda: abc.probabilities(no_tree), "need a tree"),
        (lambda: abc.probabilities(simulated, tolerance=0), "tolerance must be"),
        (lambda: abc.probabilities(small.statistics.assign(Krts=np.nan)), "'Krts' have missing values"),
        (lambda: abc.tau(simulated, "neutral"), "no model with a tau"),
        (lambda: infer_by_abc(no_tree, statistics="tree", rows_per_model=10), "need a tree"),
    ):
        with pytest.raises(InputError, match=message):
            call()
    assert not set(STATISTIC_SETS["tree"]) & set(STATISTIC_SETS["trait"])
