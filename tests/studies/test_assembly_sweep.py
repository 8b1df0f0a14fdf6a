from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from traitlab.assembly.dispersion import dispersion_tests
from traitlab.assembly.inference import infer_assembly
from traitlab.assembly.simulate import simulate_community
from traitlab.errors import InputError
from traitlab.studies import assembly_judges, batches, schedule
from traitlab.studies.assembly_study import AssemblyStudy
from traitlab.studies.duration import estimate_seconds
from traitlab.studies.saved import load_sweep
from traitlab.studies.spec import SweepSpec
from traitlab.studies.sweep import sweep

SPEC = SweepSpec(
    simulator="assembly",
    methods=["likelihood", "forest", "paper_abc", "abc", "paper_forest_six", "mpd_trait", "mntd_tree"],
    replicates=60,
    resamples=63,
    grid={"n_regional": [30, 120], "n_local": [15, 60]},
    together=["n_regional", "n_local"],
    options={"rows_per_model": 300, "trees": 15},
)


@pytest.fixture(scope="module")
def result():
    return sweep(SPEC)


def test_a_replicate_is_what_the_public_calls_give_for_its_seed(result):
    rows = result.replicates.query("n_regional == 120").set_index(["replicate", "method"])
    for number in range(9):
        row, seed = rows.loc[number, "likelihood"], SPEC.analysis_seed(number)
        truth = {"model": row["true_model"], "trait_model": row["true_trait_model"], "seed": row["seed"]}
        community = simulate_community(n_regional=120, n_local=60, **truth)
        fit = infer_assembly(community, seed=seed, adequacy=False)
        assert (row["chosen_model"], row["confidence"]) == (fit.best_model, fit.probabilities.max())
        if row["true_model"] != "neutral":
            assert row["true_tau"] == community.truth["tau"]
            assert row["tau_estimate"] == fit.tau[row["true_model"]].median
        p = dispersion_tests(community, runs=63, seed=seed).set_index(["distance", "metric"])["p_value"]
        for method, key in (("mpd_trait", ("trait", "mpd")), ("mntd_tree", ("phylogeny", "mntd"))):
            rule = "filtering" if p[key] < 0.025 else "competition" if p[key] > 0.975 else "neutral"
            assert rows.at[(number, method), "chosen_model"] == rule


def test_models_take_turns_and_good_methods_beat_the_tree(result):
    assert set(result.replicates["true_model"].value_counts()) == {20 * 2 * 7}
    assert set(result.replicates["true_trait_model"]) == {"BM", "OU"}
    large = result.summary.query("n_regional == 120").pivot(index="method", columns="measure", values="value")
    errors = large["misclassification"]
    assert errors[["likelihood", "forest", "abc"]].max() < 0.2 < 0.45 < errors["mntd_tree"]
    by_model = large[[f"misclassification_{model}" for model in ("neutral", "filtering", "competition")]]
    assert by_model.mean(axis=1).to_dict() == pytest.approx(errors.to_dict())
    assert large["misclassification_six"].dropna().to_dict().keys() == {"paper_forest_six"}
    assert large.at["paper_forest_six", "misclassification_six"] > errors["paper_forest_six"]
    assert large.loc[["likelihood", "abc"], "tau_coverage"].min() > 0.75
    assert large.at["likelihood", "tau_rmse"] < 59 / 12**0.5


def test_quartiles_are_those_of_the_replicates(result):
    rows = result.replicates.query("n_regional == 30 and method == 'abc'")["tau_estimate"].dropna()
    found = result.quartiles("tau_estimate").query("n_regional == 30 and method == 'abc'").iloc[0]
    assert found.iloc[-4:].tolist() == pytest.approx([*np.quantile(rows, [0.25, 0.5, 0.75]), 40])


def test_stages_batches_and_other_methods_change_nothing(result, monkeypatch, tmp_path):
    monkeypatch.setattr(schedule, "TRAINING_BYTES_HELD", 1)
    monkeypatch.setattr(batches, "_LARGEST_BATCH", 2)
    sweep(replace(SPEC, methods=["abc", "forest"], replicates=6), out=tmp_path)
    staged = load_sweep(tmp_path).replicates
    assert staged["n_regional"].is_monotonic_increasing
    keys = ["n_regional", "replicate", "method"]
    staged = staged.set_index(keys)
    pd.testing.assert_frame_equal(
        staged, result.replicates.set_index(keys).loc[staged.index], check_exact=True
    )


def test_training_is_done_once_a_size_and_never_knows_the_true_tau(monkeypatch):
    trainings, train = [], AssemblyStudy.train
    monkeypatch.setattr(AssemblyStudy, "train", lambda *given: trainings.append(given[2]) or train(*given))
    grid = {"tau": [2, 50], "model": ["filtering", "competition"], "n_regional": [40, 50]}
    spec = replace(SPEC, methods=["paper_abc"], replicates=3, fixed={"n_local": 20}, grid=grid, together=[])
    assert "calibration_error" not in sweep(spec).measures
    assert [(each.n_regional, each.tau) for each in trainings] == [(40, (1, 60)), (50, (1, 60))]


def test_one_refused_community_does_not_spoil_its_batch(monkeypatch):
    evidence, spec = (
        assembly_judges.Evidence,
        replace(SPEC, methods=["likelihood", "mpd_trait"], replicates=12),
    )

    def fussy(*arguments, seed):
        if seed == spec.analysis_seed(10):
            raise InputError("Not this one.")
        return evidence(*arguments, seed=seed)

    monkeypatch.setattr(assembly_judges, "Evidence", fussy)
    refused = sweep(spec).replicates.query("failure != 'none'")
    assert refused[["replicate", "method"]].to_numpy().tolist() == [[10, "likelihood"]] * 2


def test_training_counts_in_the_estimate():
    spec = replace(SPEC, methods=["forest"], replicates=1)
    assert estimate_seconds(replace(spec, options={"rows_per_model": 50_000})) > 20 * estimate_seconds(spec)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fixed": {"trait_model": "BM"}}, "tells BM from OU"),
        ({"resamples": 39}, "Use at least 40"),
        ({"options": {"tree": 5}}, "Did you mean 'trees'"),
        ({"options": {"trees": 10_000, "rows_per_model": 100_000}}, "GB of memory"),
        ({"grid": {"n_regional": [30], "n_local": [30]}}, "holds all 30 species"),
    ],
)
def test_a_senseless_spec_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        replace(SPEC, **changes)
