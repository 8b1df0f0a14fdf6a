"""What holds for every public call: sensible numbers or an InputError, whatever the order and the units."""

import inspect
from contextlib import suppress
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import traitlab as tl
from tests.assembly.small_pools import awkward_communities
from tests.interaction.count_twins import awkward_surveys
from traitlab.assembly.priors import TauPrior
from traitlab.assets import asset_path
from traitlab.data.tree import Tree
from traitlab.interaction.methods import METHODS

WRONG = [None, "x", -1, np.nan, [], [1, 2, 3], [[1, 2], [3, 4]], np.ones((3, 3)), {"a": 1}, {1}, object()]
WRONG += [pd.Series([1.0, 2.0]), pd.DataFrame({"a": [1.0, 2.0]})]


@cache
def working_calls():
    survey = tl.simulate_loglinear(n_sites=10, n_species=9, seed=1)
    community = tl.simulate_community(n_regional=12, n_local=5, seed=1)
    pool = community.pool
    sizes = {"n_regional": 8, "n_local": 4, "tau": 3}
    on_survey = ("interaction_test", "interaction_grid", "lasso", "fit_mixed_model", "fit_negative_binomial")
    on_community = ("summary_statistics", "dispersion_tests", "infer_assembly")
    return {
        "Survey": {name: getattr(survey, name) for name in ("abundance", "traits", "environment")},
        "Pool": {"trait": pool.trait},
        "Community": {"pool": pool, "species": community.species},
        "simulate_loglinear": {"theta": 1, "n_sites": 5},
        "simulate_gaussian": {"case": "both_random"},
        "simulate_community": sizes,
        "reference_table": sizes | {"rows_per_model": 10},
        "train_forest": {"table": tl.reference_table(rows_per_model=10, **sizes), "trees": 2},
        "fit_trait_models": {"pool": pool},
        "assembly_table": {
            "pools": pool,
            "communities": pd.DataFrame([community.present], None, pool.species),
        },
        "read_communities": {
            "communities": asset_path("examples", "mafragh", "abundance.csv"),
            "pool": tl.example_pool("mafragh"),
        },
        **{name: {"survey": survey} for name in (*on_survey, "dunn_smyth_residuals")},
        **{name: {"community": community} for name in on_community},
    }


def test_an_argument_of_the_wrong_kind_is_refused():
    for name, working in working_calls().items():
        call = getattr(tl, name)
        call(**working)
        named = [
            each.name
            for each in inspect.signature(call).parameters.values()
            if each.kind is not each.VAR_KEYWORD
        ]
        for argument in dict.fromkeys([*named, *working]):
            for value in WRONG:
                with suppress(tl.InputError):
                    assert repr(call(**working | {argument: value})), (name, argument)


def test_a_flag_is_true_or_false():
    for name, working in working_calls().items():
        call = getattr(tl, name)
        for flag, each in inspect.signature(call).parameters.items():
            if isinstance(each.default, bool):
                call(**working | {flag: np.bool_(each.default)})
                for value in (np.ones(3), "no", ["height"]):
                    with pytest.raises(tl.InputError, match=f"{flag} must be True or False"):
                        call(**working | {flag: value})


@pytest.mark.parametrize("odd", ["<0.1", "0.1"])
def test_measurements_that_pandas_read_as_text_are_not_taken_for_a_factor(odd):
    survey = tl.simulate_loglinear(seed=1)
    traits = survey.traits.astype(str)
    traits.iloc[0, 0] = odd
    with pytest.raises(tl.InputError, match="'t' in the traits table holds numbers"):
        tl.Survey(survey.abundance, traits, survey.environment)
    assert tl.Survey(survey.abundance, traits.astype("category"), survey.environment)


def test_a_table_of_abundances_is_not_taken_for_a_list_of_species():
    pool = tl.Pool(pd.Series({"a": 1.0, "b": 2.0, "c": 4.0, "d": 8.0}))
    for species in ({"a": 1, "b": 0, "c": 2}, pd.DataFrame({"a": [1], "b": [0], "c": [2]}), "abc"):
        with pytest.raises(tl.InputError, match="list of the names"):
            tl.Community(pool, species)
    numbered = tl.Pool(pool.trait.set_axis([1, 2, 3, 4]))
    with pytest.raises(tl.InputError, match="row of abundances"):
        tl.Community(numbered, pd.Series({3: 1, 4: 2}))


def test_numbers_in_a_transposed_table_are_not_taken_for_a_factor():
    survey = tl.simulate_loglinear(b_te=0.3, seed=1)
    traits = survey.traits.round().assign(form=["herb", "tree"] * 15)
    traits.iloc[0, 0] = np.nan
    plain, turned = (tl.Survey(survey.abundance, each, survey.environment) for each in (traits, traits.T.T))
    pd.testing.assert_frame_equal(turned.traits[["t"]], plain.traits[["t"]])
    assert turned.traits["form"].dtype == "category"


@given(awkward_surveys())
def test_a_grid_gives_each_pair_numbers_or_a_reason(survey):
    table = tl.interaction_grid(survey, resamples=19).to_frame()
    tested = table[table.method != ""]
    assert np.isfinite(tested.estimate).all()
    assert ((tested.p_value > 0) & (tested.p_value <= tested.p_adjusted) & (tested.p_adjusted <= 1)).all()
    assert (table.note.drop(tested.index) != "").all()


@pytest.mark.parametrize("method", METHODS)
def test_a_trait_far_from_zero_in_another_row_and_column_order_gives_the_same_estimate(method):
    survey = tl.simulate_loglinear(n_sites=14, n_species=12, b_te=0.3, b_ze=0.3, seed=1)
    other = tl.Survey(survey.abundance.iloc[::-1, ::-1], 1e6 - survey.traits, survey.environment * 1e-9)
    first, second = (tl.interaction_test(each, method=method, resamples=9) for each in (survey, other))
    assert -second.estimate == pytest.approx(first.estimate, rel=1e-4)


@pytest.mark.parametrize("method", ["likelihood", "forest", "abc"])
@settings(max_examples=15)
@given(
    community=awkward_communities(),
    ends=st.lists(st.sampled_from([1e-300, 1e-30, 1e-6, 1.0, 1e30, 1e300]), min_size=2, max_size=2).map(
        sorted
    ),
    log=st.booleans(),
)
def test_any_prior_of_tau_gives_probabilities_and_a_tau_within_it(method, community, ends, log):
    options = {"forest": {"rows_per_model": 20, "trees": 5}, "abc": {"rows_per_model": 20}}.get(method, {})
    try:
        fit = tl.infer_assembly(community, method=method, tau_prior=TauPrior(*ends, log), **options)
    except tl.InputError:
        return
    assert fit.probabilities.min() >= 0
    assert fit.probabilities.sum(skipna=False) == pytest.approx(1)
    for posterior in fit.tau.values():
        assert ends[0] <= posterior.median <= ends[1]
        assert np.isfinite([posterior.mean, *posterior.density]).all()
    assert 0 < fit.adequacy.p_value <= 1
    assert "nan" not in fit.verdict


def test_the_likelihood_ignores_where_the_traits_zero_is_and_which_way_it_runs():
    community = tl.simulate_community(n_regional=40, n_local=15, model="filtering", tau=5, seed=1)
    first, second = (
        tl.infer_assembly(tl.Community(tl.Pool(trait), community.species), particles=4000)
        for trait in (community.pool.trait, 1e6 - community.pool.trait)
    )
    np.testing.assert_allclose(second.probabilities, first.probabilities, atol=0.01)
    assert second.tau["filtering"].median == pytest.approx(first.tau["filtering"].median, rel=0.01)
    assert 1e6 - second.optimum.median == pytest.approx(first.optimum.median, abs=0.01)


def test_a_stem_above_the_pool_does_not_count_against_brownian_motion():
    pool = tl.example_pool("mafragh")
    tree = pool.tree
    stemmed = Tree(tree.labels, np.r_[tree.parent[:-1], len(tree.parent), -1], np.r_[tree.length[:-1], 50, 0])
    first, second = (tl.fit_trait_models(each).to_frame() for each in (pool, tl.Pool(pool.trait, stemmed)))
    pd.testing.assert_frame_equal(second, first)
