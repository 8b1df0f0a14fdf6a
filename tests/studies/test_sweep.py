import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from traitlab.errors import InputError
from traitlab.interaction.analysis import interaction_test
from traitlab.interaction.methods import METHODS
from traitlab.interaction.simulate import simulate_loglinear
from traitlab.parallel import Cancelled, Watcher, watching
from traitlab.studies import batches
from traitlab.studies.duration import duration_in_words, estimate_seconds
from traitlab.studies.spec import SweepSpec
from traitlab.studies.sweep import sweep, sweep_progressively

SPEC = SweepSpec(
    simulator="loglinear",
    methods=["poisson_lr", "two_way"],
    replicates=40,
    resamples=39,
    fixed={"n_sites": 20, "b_te": 0.1},
    grid={"b_ze": [0.0, 0.8], "n_species": [20, 25, 30]},
)


@pytest.fixture(scope="module")
def result():
    return sweep(SPEC)


def test_a_replicate_is_what_the_public_calls_give_for_its_seed(result):
    for row in result.replicates.sample(6, random_state=1).itertuples():
        survey = simulate_loglinear(**SPEC.fixed, b_ze=row.b_ze, n_species=row.n_species, seed=row.seed)
        seed = SPEC.analysis_seed(row.replicate)
        alone = interaction_test(survey, method=row.method, resamples=39, seed=seed)
        assert (row.p_value, row.estimate) == pytest.approx((alone.p_value, alone.estimate))


def test_the_summary_and_histograms_are_those_of_the_replicates(result):
    keys = ["b_ze", "n_species", "method"]
    rows = result.replicates.set_index(keys)
    by_hand = {
        "rejection_rate": rows["p_value"] <= 0.05,
        "rejection_rate_species": rows["p_species"].dropna() <= 0.05,
        "bias": rows["estimate"] - rows["true_effect"],
        "coverage": rows["true_effect"].between(rows["lower"], rows["upper"])[rows["lower"].notna()],
    }
    for measure, values in by_hand.items():
        ours = result.summary[result.summary["measure"] == measure].set_index(keys)["value"]
        assert ours.to_dict() == pytest.approx(values.groupby(keys).mean().to_dict())
    counts = result.p_value_counts.query("test == 'overall'").set_index(keys)
    assert set(counts.groupby(keys)["count"].sum()) == {40}
    rejected = by_hand["rejection_rate"].groupby(keys).sum()
    assert counts.query("bin == 0.05")["count"].to_dict() == rejected.to_dict()


def test_a_cell_does_not_depend_on_the_other_cells_methods_or_replicates(result):
    part = sweep(replace(SPEC, methods=["two_way"], replicates=9, grid={"b_ze": [0.8], "n_species": [25]}))
    same = result.replicates.query("method == 'two_way' and b_ze == 0.8 and n_species == 25").head(9)
    pd.testing.assert_frame_equal(part.replicates, same.reset_index(drop=True), check_exact=True)


def test_batching_changes_no_bit(result, monkeypatch):
    monkeypatch.setattr(batches, "_LARGEST_BATCH", 1)
    *_, last = sweep_progressively(SPEC, every=0)
    pd.testing.assert_frame_equal(last.summary, result.summary, check_exact=True)


def test_snapshots_cover_the_grid_sharpen_and_stay_as_they_were(result):
    snapshots = list(sweep_progressively(SPEC, every=0))
    first = snapshots[0]
    assert first.done < 60
    assert len(first.summary.query("measure == 'rejection_rate'")) == 12
    assert np.all(np.diff([snapshot.done for snapshot in snapshots]) > 0)
    assert [snapshot.finished for snapshot in snapshots].count(True) == 1
    pd.testing.assert_frame_equal(first.replicates, result.replicates.head(2 * first.done))


def test_cancelling_keeps_what_is_done():
    watcher = Watcher(lambda label, done, total: done > 30 and watcher.cancelled.set())
    seen = []
    with watching(watcher), pytest.raises(Cancelled):
        seen.extend(sweep_progressively(replace(SPEC, replicates=10**6), every=3600))
    assert 30 < seen[-1].done == len(seen[-1].replicates) // 2
    assert seen[-1].verdict.startswith(f"{seen[-1].done:,} of 6,000,000")


def test_the_sites_test_is_fooled_and_the_max_test_is_not():
    spec = SweepSpec(simulator="gaussian", methods=["poisson_lr"], replicates=400, resamples=39)
    rates = sweep(spec).summary.set_index("measure")
    assert rates.at["rejection_rate_sites", "lower"] > 0.3
    assert rates.at["rejection_rate", "lower"] < 0.05


def test_tables_too_empty_to_analyse_are_counted():
    spec = replace(SPEC, fixed={"n_sites": 6, "n_species": 6}, grid={"mean_abundance": [0.001, 0.15, 10]})
    result = sweep(replace(spec, methods=["poisson_lr"]))
    summary = result.summary.set_index(["measure", "mean_abundance"])
    none, some, all_ = summary.loc["not_analysed", "value"]
    assert (none, all_) == (1, 0)
    assert 0 < some < 1
    assert summary.loc["rejection_rate", "replicates"].to_dict() == {0.15: round(40 - 40 * some), 10: 40}
    failed = round(40 + 40 * some)
    assert result.replicates["failure"].value_counts()["empty table"] == failed
    assert f"{METHODS['poisson_lr'].label} {failed}" in result.verdict


def test_bias_is_not_reported_for_a_correlation():
    result = sweep(replace(SPEC, methods=["fourth_corner"], replicates=2))
    assert "bias" not in result.measures


def test_the_lasso_tuned_by_sites_finds_false_terms():
    spec = SweepSpec(
        simulator="gaussian", methods=["lasso_sites", "lasso_species"], replicates=40, fixed={"n_traits": 10}
    )
    shares = sweep(spec).summary.pivot(index="method", columns="measure", values="value")
    assert shares.at["lasso_sites", "any_term"] > 0.5 > shares.at["lasso_species", "any_term"]
    assert shares.loc["lasso_sites", ["term_above_0.3", "term_above_0.1", "any_term"]].is_monotonic_increasing


def test_a_result_can_be_pickled(result):
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).replicates, result.replicates)


def test_the_estimate_grows_with_the_work():
    small = estimate_seconds(SPEC)
    assert 0 < 100 * small < estimate_seconds(replace(SPEC, replicates=400_000))
    words = [duration_in_words(seconds) for seconds in (0.3, 13.4, 47, 200, 90_000, 3e7)]
    assert words == [
        "a second or two",
        *(f"about {length}" for length in ("13 seconds", "50 seconds", "3 minutes", "20 hours", "300 days")),
    ]


@pytest.mark.parametrize("wrong", [{"out": 3}, {"client": "a scheduler's address"}])
def test_a_folder_or_client_of_the_wrong_kind_is_refused(wrong):
    with pytest.raises(InputError, match="must be a"):
        sweep(SweepSpec(simulator="loglinear", methods=["poisson_lr"], replicates=1), **wrong)
