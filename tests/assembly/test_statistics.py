"""Summary statistics against CAMI's values and against slow, obvious twins."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy import optimize, signal, special, stats

from tests.assembly.small_pools import (
    CAMI,
    awkward_communities,
    awkward_tree,
    cami_statistics,
    distances,
    in_other_units,
    ladder,
    newick,
    reordered,
)
from traitlab.assembly.simulate import simulate_community
from traitlab.assembly.statistics import PAPER_STATISTICS, STATISTIC_LABELS, summary_statistics
from traitlab.data.pool import Community, Pool
from traitlab.data.tree import Tree
from traitlab.errors import InputError

REDEFINED = ["Cvar", "Dcdf", "Krts", "BiCoef", "Amp1", "Amp2", "BiRatio"]


def cami_community(name):
    table = pd.read_csv(CAMI / f"{name}_species.csv", index_col=0)
    pool = Pool(table.trait, newick((CAMI / f"{name}_tree.nwk").read_text()))
    return Community(pool, table.index[table.local == 1])


def whole(text, **trait):
    return summary_statistics(Community(Pool(pd.Series(trait), newick(text)), list(trait)))


@pytest.mark.parametrize("name", ["sim1", "sim2", "sim3", "sim4", "sim5"])
def test_23_statistics_equal_camis(name):
    ours, theirs = summary_statistics(cami_community(name)), cami_statistics().loc[name]
    assert list(ours.index) == list(theirs.index) == list(PAPER_STATISTICS)
    np.testing.assert_allclose(ours.drop(REDEFINED), theirs.drop(REDEFINED), rtol=1e-9)


def test_23_statistics_equal_camis_on_the_kipukas(shared_data):
    folder = shared_data / "kipuka"
    heights = np.log(pd.read_csv(folder / "heights.csv", index_col=0).height_m)
    pool = Pool(heights, newick((folder / "regional_tree.nwk").read_text()))
    sites, expected = pd.read_csv(folder / "communities.csv", index_col=0), cami_statistics()
    assert len(sites) == 9
    for name, here in sites.iterrows():
        ours, theirs = summary_statistics(Community(pool, here.index[here == 1])), expected.loc[name]
        rounded = ["nLTT", "Moran.I"]  # the tree is ultrametric only to seven digits
        np.testing.assert_allclose(ours[rounded], theirs[rounded], atol=2e-7, rtol=0)
        np.testing.assert_allclose(
            ours.drop(REDEFINED + rounded), theirs.drop(REDEFINED + rounded), rtol=1e-9
        )


def contrasts(tree, trait):
    """Felsenstein's algorithm on a binary tree."""
    carried, found = {tip: (trait[label], tree.length[tip]) for tip, label in enumerate(tree.labels)}, []
    for node in range(tree.n_tips, len(tree.parent)):
        (a, u), (b, w) = (carried[child] for child in np.flatnonzero(tree.parent == node))
        found.append((a - b) / np.sqrt(u + w))
        carried[node] = (a * w + b * u) / (u + w), tree.length[node] + u * w / (u + w)
    return np.array(found)


@pytest.mark.parametrize("name", ["sim1", "sim2", "sim3", "sim4", "sim5"])
def test_the_redefined_statistics_match_their_definitions(name):
    community = cami_community(name)
    ours, x = summary_statistics(community), community.pool.trait[community.present].to_numpy()
    size, n = np.abs(contrasts(community.pool.tree.prune(community.species), community.pool.trait)), len(x)
    kurtosis = stats.kurtosis(x, bias=False)
    expected = [
        size.std(ddof=1) / size.mean(),
        stats.kstest(size, stats.halfnorm(scale=np.sqrt(np.mean(size**2))).cdf).statistic,
        kurtosis,
        (stats.skew(x, bias=False) ** 2 + 1) / (kurtosis + 3 * (n - 1) ** 2 / ((n - 2) * (n - 3))),
    ]
    np.testing.assert_allclose(ours[REDEFINED[:4]], expected, rtol=1e-9)
    bandwidth = 0.9 * min(x.std(ddof=1), stats.iqr(x) / 1.34) * n**-0.2
    grid = np.linspace(x.min() - bandwidth, x.max() + bandwidth, 10_000)
    density = stats.norm.pdf(grid[:, None], x, bandwidth).mean(axis=1)
    heights = np.sort(np.r_[0, density[signal.find_peaks(density)[0]]])
    assert ours["Amp1"] == pytest.approx(grid[density.argmax()], abs=0.02 * bandwidth)
    assert ours["Amp2"] == pytest.approx(heights[-1], rel=1e-3)
    assert ours["BiRatio"] == pytest.approx(heights[-2] / heights[-1], abs=1e-3)


def test_a_far_outlier_leaves_the_density_peak_in_place():
    x = np.r_[np.random.default_rng(1).normal(size=50), 30.0]
    near, far = (Pool(pd.Series(values)) for values in (x, np.r_[x[:-1], 1e12]))
    peaks = [summary_statistics(Community(pool, pool.species))[["Amp1", "Amp2"]] for pool in (near, far)]
    np.testing.assert_allclose(*peaks)


def test_the_extended_statistics_match_their_definitions():
    community = cami_community("sim3")
    ours, here = summary_statistics(community, extended=True), community.present
    assert list(ours.index) == list(STATISTIC_LABELS)
    z = stats.zscore(community.pool.trait.to_numpy(), ddof=1)
    away, root = z - z[here].mean(), np.sqrt(len(z) - 1)
    assert ours["Ex.Shift"] == pytest.approx(abs(away[~here].mean()))
    assert ours["Ex.VarRatio"] == pytest.approx(np.log(z[here].var(ddof=1) / z[~here].var(ddof=1)), abs=1e-3)
    assert ours["Ex.Distance"] == pytest.approx(np.corrcoef(abs(away), here)[0, 1] * root)
    assert ours["Ex.Near2"] == pytest.approx(np.corrcoef((1 + (away / 0.3) ** 2) ** -2, here)[0, 1] * root)

    def deviance(b):
        return -2 * special.log_expit((2 * here - 1) * np.polyval(b, z)).sum()

    fit = optimize.minimize(deviance, np.zeros(3))
    assert ours["Ex.Curve"] == pytest.approx(np.arcsinh(10 * fit.x[0]), abs=0.02)
    assert ours["Ex.Fit"] == pytest.approx(np.sqrt(deviance([0]) - fit.fun), abs=0.02)


@pytest.mark.parametrize("seed", range(6))
def test_moran_and_the_rate_match_their_matrix_forms_on_any_tree(seed):
    rng = np.random.default_rng(seed)
    tree = awkward_tree(rng, 25, zeros=False)
    if seed % 2:  # stretch the tips until the tree is ultrametric
        stretch = np.where(np.arange(len(tree.parent)) < 25, tree.depth.max() - tree.depth, 0)
        tree = Tree(tree.labels, tree.parent, tree.length + stretch)
    community = Community(Pool(pd.Series(rng.normal(size=25), tree.labels), tree), tree.labels[3:20])
    local = tree.prune(community.species)
    x, apart = community.pool.trait[list(local.labels)].to_numpy(), distances(local)
    weights, e = 1 / (apart + np.diag(np.full(17, np.inf))), x - x.mean()
    precision = np.linalg.inv((local.depth[:17, None] + local.depth[:17] - apart) / 2)
    residual = x - precision.sum(axis=0) @ x / precision.sum()
    ours = summary_statistics(community)
    assert ours["Moran.I"] == pytest.approx(e @ (weights / weights.sum(axis=1, keepdims=True)) @ e / (e @ e))
    assert ours["Msig"] == pytest.approx(residual @ precision @ residual / 16)
    assert ours["Age"] == pytest.approx(local.depth.max())


@given(awkward_communities())
def test_every_statistic_is_finite_and_ignores_the_order_of_tips_and_children(community):
    ours, rng = summary_statistics(community, extended=True), np.random.default_rng(1)
    assert np.isfinite(ours).all()
    pool = Pool(community.pool.trait[::-1], reordered(community.pool.tree, rng))
    other = summary_statistics(Community(pool, community.species[::-1]), extended=True)
    pd.testing.assert_series_equal(ours, other, rtol=1e-6, atol=1e-7)


@given(awkward_communities())
def test_the_extended_statistics_have_no_unit(community):
    converted = in_other_units(community, scale=100, shift=4.6, time=1e-3)
    ours, other = (
        summary_statistics(each, extended=True).filter(like="Ex.") for each in (community, converted)
    )
    pd.testing.assert_series_equal(ours, other, rtol=1e-6, atol=1e-6)


def test_ways_of_writing_one_tree_give_one_answer():
    trait = {"a": 1.0, "b": 2.5, "c": 0.2, "d": 4.0}
    plain = whole("((a:1,b:1,c:1):2,d:3);", **trait)
    for text in (
        "(((a:1,b:1):0,c:1):2,d:3);",
        "((a:1,(b:1,c:1):0):2,d:3):7;",
        "((((a:1,b:1,c:1):0.5):1.5,(d:1):2):4);",
    ):
        pd.testing.assert_series_equal(whole(text, **trait), plain)
    pd.testing.assert_series_equal(
        whole("((a:0,b:0):3,(c:1,d:2):2);", **trait), whole("((a:1,b:1):3,(c:1,d:2):2);", **trait)
    )


def test_branches_that_differ_only_by_rounding_have_no_variance():
    assert whole("(a:0.3333333,b:0.3333334);", a=1.0, b=2.0)["Var.BL"] == 0


def test_a_ladder_of_10000_species():
    tree = ladder(10_000)
    pool = Pool(pd.Series(np.random.default_rng(1).normal(size=10_000), tree.labels), tree)
    ours = summary_statistics(simulate_community(pool=pool, n_local=5000, model="competition", seed=1))
    assert (ours["Colless"], ours["Sackin"]) == (1, 5000 * 5001 / 2 - 1)
    assert np.isfinite(ours).all()


def test_without_a_tree_the_traits_statistics_remain():
    community = cami_community("sim1")
    alone = summary_statistics(Community(Pool(community.pool.trait), community.species))
    assert len(alone) == 14
    pd.testing.assert_series_equal(alone, summary_statistics(community)[alone.index])
    with pytest.raises(InputError, match="at least 2"):
        summary_statistics(Community(community.pool, community.species[:1]))
