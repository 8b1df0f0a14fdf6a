"""Dispersion tests against picante (ses.mpd and ses.mntd, 9,999 runs) and against distance matrices."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given

from tests.assembly.known_communities import cami_community, kipukas
from tests.assembly.small_pools import (
    awkward_communities,
    awkward_tree,
    distances,
    in_other_units,
    ladder,
    newick,
)
from traitlab import resampling
from traitlab.assembly.dispersion import dispersion_nulls, dispersion_tests
from traitlab.assembly.simulate import simulate_community
from traitlab.data.pool import Community, Pool
from traitlab.errors import InputError

PICANTE = pd.read_csv(
    Path(__file__).parent / "picante_ses.csv", index_col=["community", "distance", "metric"]
)


def from_matrix(matrix, members):
    between = matrix[np.ix_(members, members)]
    others = between[~np.eye(len(between), dtype=bool)].reshape(len(between), -1)
    return others.mean(), others.min(axis=1).mean()


def assert_matches_picante(name, community):
    ours = dispersion_tests(community, runs=39_999).set_index(["distance", "metric"])
    theirs = PICANTE.loc[name].loc[ours.index]
    np.testing.assert_allclose(ours.observed, theirs.obs, rtol=1e-9)
    np.testing.assert_allclose((ours.null_mean - theirs.rand_mean) / theirs.rand_sd, 0, atol=0.04)
    np.testing.assert_allclose(ours.null_sd, theirs.rand_sd, rtol=0.04)
    np.testing.assert_allclose(ours.value, -theirs.z, rtol=0.04, atol=0.04)
    assert (abs(ours.p_value - theirs.p) < 4 * np.sqrt(theirs.p * (1 - theirs.p) / 8000) + 2e-4).all()


@pytest.mark.parametrize("name", ["sim1", "sim2", "sim3", "sim4", "sim5"])
def test_matches_picante(name):
    assert_matches_picante(name, cami_community(name))


def test_matches_picante_on_the_kipukas(shared_data):
    for name, community in kipukas(shared_data).items():
        assert_matches_picante(name, community)


@given(awkward_communities())
def test_observed_metrics_equal_those_of_the_distance_matrix(community):
    assume(len(community) < len(community.pool))
    trait, table = community.pool.trait.to_numpy(), dispersion_tests(community, runs=70)
    matrices = distances(community.pool.tree), abs(trait[:, None] - trait)
    expected = [value for matrix in matrices for value in from_matrix(matrix, community.present)]
    np.testing.assert_allclose(table.observed, expected, atol=1e-12)
    assert np.isfinite(table.select_dtypes("number")).all(axis=None)
    assert table.p_value.between(1 / 71, 1).all()


@pytest.mark.parametrize("richness", [3, 5])
def test_every_community_of_that_richness_is_equally_likely(richness):
    tree = awkward_tree(np.random.default_rng(4), 7, zeros=False)
    pool = Pool(pd.Series(np.arange(7.0), tree.labels), tree)
    null = dispersion_nulls(Community(pool, tree.labels[:richness]), runs=35_000).nulls["phylogeny", "mpd"]
    possible = np.array([from_matrix(distances(tree), each)[0] for each in combinations(range(7), richness)])
    counts = np.isclose(null[:, None], possible, rtol=1e-10).sum(axis=0)
    assert counts.sum() == len(null) == 35_000
    np.testing.assert_allclose(counts, len(null) / len(possible), rtol=0.13)


def test_units_the_tree_and_the_split_of_work_change_nothing(monkeypatch):
    community = simulate_community(model="filtering", tau=2.0, seed=3)
    table = dispersion_tests(community)
    converted = dispersion_tests(in_other_units(community, scale=100, shift=7, time=1e-6))
    np.testing.assert_allclose(converted[["z", "p_value"]], table[["z", "p_value"]], rtol=1e-9)
    treeless = dispersion_tests(Community(Pool(community.pool.trait), community.species))
    pd.testing.assert_frame_equal(treeless, table[2:].reset_index(drop=True))
    assert treeless.pattern[0] == "clustered"
    monkeypatch.setattr(resampling, "_OPERATIONS_PER_TASK", 1)
    pd.testing.assert_frame_equal(dispersion_tests(community), table, check_exact=True)
    assert not dispersion_tests(community, seed=2).z.equals(table.z)


def test_a_star_tree_shows_no_pattern():
    pool = Pool(pd.Series([1.0, 2, 3, 4, 5], list("abcde")), newick("(a:.1,b:.1,c:.1,d:.1,e:.1);"))
    table = dispersion_tests(Community(pool, ["a", "b", "e"]))[:2]
    assert table.z.tolist() == [0, 0]
    assert table.p_value.tolist() == pytest.approx([0.5, 0.5], abs=0.001)
    assert table.pattern.tolist() == ["random", "random"]


def test_a_deep_ladder():
    tree = ladder(10_000)
    result = dispersion_nulls(
        Community(Pool(pd.Series(np.arange(1e4), tree.labels), tree), tree.labels[:3]), runs=99
    )
    assert result.to_frame().observed.tolist() == pytest.approx([10 / 3, 8 / 3, 4 / 3, 1])
    assert "clustered by phylogeny (NRI)" in result.verdict


@pytest.mark.parametrize(
    ("species", "runs", "cause"), [("a", 9, "at least 2"), ("abc", 9, "all 3"), ("ab", 1, "runs")]
)
def test_refusals(species, runs, cause):
    with pytest.raises(InputError, match=cause):
        dispersion_tests(Community(Pool(pd.Series([1, 2, 4], list("abc"))), list(species)), runs=runs)
