"""What real surveys need from `interaction_test`, whichever method answers."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from traitlab import resampling
from traitlab.data.survey import Survey
from traitlab.errors import InputError
from traitlab.interaction.analysis import interaction_test
from traitlab.interaction.design import prepare
from traitlab.interaction.methods import METHODS
from traitlab.interaction.simulate import simulate_loglinear
from traitlab.parallel import run_task

MAX_TESTS = ["poisson_lr", "fourth_corner", "n2_weighted"]


@pytest.fixture(scope="module")
def survey():
    drawn = simulate_loglinear(n_sites=24, n_species=18, b_te=0.6, b_ze=0.3, seed=4)
    t, e = drawn.traits["t"], drawn.environment["e"]
    traits = drawn.traits.assign(
        form=pd.qcut(t, 3, labels=["herb", "shrub", "tree"]),
        tall=np.where(t > 0, "yes", "no"),
        twice=2 * t + 1,
        same=0.1,
        name=t.index,
    )
    environment = drawn.environment.assign(meadow=np.arange(24) // 2, soil=["clay", "peat", "sand"] * 8)
    return Survey(
        drawn.abundance, traits, environment.assign(height=e.groupby(environment["meadow"]).transform("mean"))
    )


def ask(survey, **options):
    return interaction_test(survey, **{"trait": "t", "variable": "e", "method": "poisson_lr"} | options)


def test_a_result_records_its_question_and_says_what_it_found(survey):
    result = ask(survey, resamples=199, seed=5)
    assert (
        result.verdict
        == "There is evidence of a positive link between t and e (Poisson max test, p = 0.005)."
    )
    assert (result.resamples, result.seed, result.smallest_p, result.notes) == (199, 5, 0.005, ())
    row = result.to_frame().iloc[0]
    assert (row.trait, row.variable, row.method, row.n_sites, row.n_species) == (
        "t",
        "e",
        "poisson_lr",
        24,
        18,
    )
    assert "negative link" in ask(replace(survey, environment=-survey.environment[["e"]])).verdict


def test_a_test_that_hands_over_says_which_answered(survey, monkeypatch):
    def hand_over(*arguments):
        return replace(METHODS["n2_weighted"].run(*arguments), used="n2_weighted")

    monkeypatch.setitem(
        METHODS, "shy", replace(METHODS["poisson_lr"], name="shy", label="Shy", run=hand_over)
    )
    result = ask(survey, method="shy")
    assert (result.method, result.requested_method) == ("n2_weighted", "shy")
    assert "N2-weighted max test in place of the Shy" in result.verdict


@pytest.mark.parametrize("method", MAX_TESTS)
def test_a_factor_is_tested_whole_whatever_its_levels_are_called(survey, method):
    result = ask(survey, trait="form", variable="soil", method=method)
    dummies = Survey(
        survey.abundance,
        pd.get_dummies(survey.traits["form"], dtype=float).iloc[:, ::-1],
        pd.get_dummies(survey.environment["soil"], dtype=float).iloc[:, ::-1],
    )
    joint = interaction_test(dummies, method=method)
    assert (result.statistic, result.p_value) == pytest.approx((joint.statistic, joint.p_value), rel=1e-7)
    assert math.isnan(result.estimate)


def test_a_factor_of_two_levels_has_an_estimate_with_a_stated_sign(survey):
    result = ask(survey, trait="tall")
    assert result.estimate > 0
    assert "tall=yes as high" in result.notes[0]


def test_columns_that_add_nothing_are_named_and_change_nothing(survey):
    joint = ask(survey, trait=["t", "twice", "same"])
    assert joint.p_species == ask(survey).p_species
    assert "'twice', 'same'" in joint.notes[0]
    assert prepare(survey, ["t", "twice", "same"], "e", keep_redundant=True).trait_columns == ("t", "twice")


def test_a_missing_value_drops_its_row_for_that_pair_only(survey):
    abundance, traits, environment = survey.abundance.copy(), survey.traits.copy(), survey.environment.copy()
    traits.loc["sp2", "t"] = environment.loc["site3", "e"] = np.nan
    abundance.loc["site5"] = abundance["sp7"] = 0.0
    abundance.loc["site5", "sp2"] = abundance.loc["site3", "sp7"] = 4.0
    holed = Survey(abundance, traits, environment)
    result = ask(holed)
    assert vars(result.dropped) == {
        "sites_missing_value": ("site3",),
        "species_missing_value": ("sp2",),
        "empty_sites": ("site5",),
        "absent_species": ("sp7",),
    }
    assert result.notes[0].startswith("Left out: 1 site with a missing value ('site3'); 1 species")
    clean = ask(replace(survey, abundance=abundance.drop(index=["site3", "site5"], columns=["sp2", "sp7"])))
    assert (result.n_sites, result.n_species, result.statistic) == (22, 16, clean.statistic)
    assert not ask(holed, trait="form", variable="soil").dropped


def test_blocks_come_from_a_column_or_a_series_aligned_by_label(survey):
    named = ask(survey, variable="height", blocks="meadow")
    shuffled = survey.environment["meadow"].map("meadow {}".format).sample(frac=1, random_state=1)
    assert np.array_equal(ask(survey, variable="height", blocks=shuffled).null_sites, named.null_sites)
    assert named.notes == ("Sites were permuted as 12 whole blocks.",)
    assert ask(survey, blocks="meadow").notes == ("Sites were permuted within 12 blocks.",)
    assert "meadow" not in ask(survey, variable=None, blocks="meadow", resamples=9).variables
    assert ask(survey, blocks=shuffled.mask(shuffled.index == "site1")).dropped.sites_missing_value == (
        "site1",
    )


@pytest.mark.parametrize("method", MAX_TESTS)
def test_few_sites_or_species_put_a_stated_floor_under_p(survey, method):
    few = replace(survey, abundance=survey.abundance.iloc[:, :4])
    result = ask(few, method=method)
    assert result.smallest_p == pytest.approx(1 / 24)
    assert result.null_species.size == 23
    assert "The smallest attainable p-value is 0.0417." in result.notes

    # Three against three can be dealt in 20 ways, but swapping the two groups changes nothing.
    six = survey.abundance.iloc[:6]
    groups = pd.DataFrame({"e": list("aaabbb")}, index=six.index)
    result = ask(Survey(six, survey.traits, groups), method=method)
    assert result.smallest_p == pytest.approx(0.1)
    assert result.verdict.startswith("This test cannot show a link")
    assert ask(survey, method=method, resamples=9).smallest_p == 0.1


@pytest.mark.parametrize("method", MAX_TESTS)
def test_as_many_traits_as_species_leave_nothing_to_permute(method):
    result = interaction_test(
        simulate_loglinear(n_species=6, n_traits=10, seed=1), method=method, resamples=19
    )
    assert (result.p_species, result.smallest_p) == (1, 1)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"trait": "from"}, "Did you mean 'form'"),
        ({"trait": []}, "at least one trait"),
        ({"variable": 3}, "no environmental variable '3'"),
        ({"trait": "same"}, "same value of 'same'"),
        ({"trait": "name"}, "names them rather than groups them"),
        ({"method": "poisson"}, "Did you mean 'poisson_lr'"),
        ({"resamples": 0}, "resamples must be"),
        ({"resamples": 10**9}, "resamples must be"),
        ({"blocks": "field"}, "no block column"),
        ({"blocks": [1, 2]}, "Series indexed by site"),
        ({"blocks": pd.Series(range(24))}, "no entry for the sites"),
    ],
)
def test_bad_questions_are_refused_with_the_cause(survey, options, words):
    with pytest.raises(InputError, match=words):
        ask(survey, **options)


@pytest.mark.parametrize("method", METHODS)
def test_a_method_takes_biomass_and_blocks_or_says_that_it_cannot(survey, method):
    kilograms = replace(survey, abundance=survey.abundance / 1000)
    if METHODS[method].needs_counts:
        with pytest.raises(InputError, match="needs counts"):
            ask(kilograms, method=method)
    else:
        in_grams, in_kilograms = (
            ask(s, trait="form", variable="soil", method=method) for s in (survey, kilograms)
        )
        assert in_kilograms.p_value == pytest.approx(in_grams.p_value, rel=1e-4)
    if not METHODS[method].handles_blocks:
        with pytest.raises(InputError, match="With blocks, use"):
            ask(survey, method=method, blocks="meadow")


@pytest.mark.parametrize("method", METHODS)
def test_order_and_units_do_not_matter(survey, method):
    other = Survey(
        survey.abundance.iloc[::-1].sample(frac=1, axis=1, random_state=1),
        survey.traits[["t"]] * 1e200,
        survey.environment[["e"]] * 1e-3 + 273.15,
    )
    first, second = (ask(each, method=method, resamples=19) for each in (survey, other))
    assert second.estimate == pytest.approx(first.estimate, rel=1e-4)
    assert second.p_value == pytest.approx(first.p_value, rel=1e-3)


@pytest.mark.parametrize("method", MAX_TESTS)
def test_one_thread_and_many_give_the_same_null(survey, method, monkeypatch):
    whole = ask(survey, method=method)
    monkeypatch.setattr(resampling, "_OPERATIONS_PER_TASK", 1e5)
    pooled, serial = ask(survey, method=method), run_task(lambda _: ask(survey, method=method), None)
    assert np.array_equal(pooled.null_sites, serial.null_sites)
    assert np.array_equal(pooled.null_species, serial.null_species)
    assert pooled.null_sites == pytest.approx(whole.null_sites, rel=1e-8)
    assert not np.array_equal(ask(survey, method=method, seed=2).null_sites, whole.null_sites)


@st.composite
def awkward_surveys(draw):
    n, m = draw(st.integers(2, 9)), draw(st.integers(2, 9))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    counts = rng.poisson(draw(st.sampled_from([0.3, 2, 30])), (n, m)).astype(float)
    shape = draw(st.sampled_from(["plain", "separated", "dominant", "dominant cell", "huge", "even"]))
    if shape == "separated":
        counts = np.eye(n, m) * (1 + counts)
    elif shape == "even":
        counts[:] = 3
    elif shape != "plain":
        counts[{"dominant": np.s_[:, 0], "dominant cell": np.s_[0, 0], "huge": np.s_[:]}[shape]] *= 1e12

    def columns(size):
        kinds = {
            "sorted": np.arange(size),
            "normal": rng.normal(size=size),
            "outlier": np.r_[1e9, rng.normal(size=size - 1)],
            "factor": rng.choice(["a", "b", "c"], size),
            "holed": np.r_[np.nan, rng.normal(size=size - 1)],
        }
        return pd.DataFrame(kinds)[
            draw(st.lists(st.sampled_from(list(kinds)), min_size=1, max_size=2, unique=True))
        ]

    blocks = pd.Series(rng.integers(0, 4, n)) if draw(st.integers(0, 3)) == 3 else None
    return Survey(pd.DataFrame(counts), columns(m), columns(n)), blocks


@pytest.mark.parametrize("method", METHODS)
@given(case=awkward_surveys())
def test_every_method_gives_sensible_numbers_or_refuses(method, case):
    survey, blocks = case
    try:
        result = interaction_test(survey, method=method, resamples=9, blocks=blocks)
    except InputError:
        return
    assert math.isfinite(result.statistic)
    assert 0 <= result.smallest_p <= result.p_value <= 1
    assert np.isfinite(np.r_[result.null_sites, result.null_species]).all()
    assert not math.isinf(result.estimate)
    if prepare(survey, None, None, blocks).design.single:
        assert math.isfinite(result.estimate)
    assert "nan" not in result.verdict
