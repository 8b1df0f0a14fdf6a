import numpy as np
import pandas as pd
import pytest

from tests.assembly.small_pools import in_other_units
from traitlab.assembly import reference
from traitlab.assembly.abc import infer_by_abc
from traitlab.assembly.priors import TauPrior
from traitlab.assembly.reference import ReferenceTable, reference_table
from traitlab.assembly.simulate import Assembly, simulate_community
from traitlab.assembly.statistics import statistics_of, summary_statistics
from traitlab.errors import InputError

SMALL = {"n_regional": 30, "n_local": 10}
DEPARTURES = ["Moran.I", "Cvar", "Dcdf", "Krts", "BiCoef", "Amp1", "Amp2", "BiRatio"]


@pytest.mark.parametrize("trait_model", ["BM", "OU"])
def test_simulated_quantiles_agree_with_the_authors(shared_data, trait_model):
    theirs = pd.read_csv(shared_data / "kipuka" / "authors" / "reference_quantiles.csv", index_col=[0, 1])
    settings = {"n_regional": 113, "n_local": 63, "sigma2": 0.77, "alpha": 0.2, "trait_model": trait_model}
    table = reference_table(rows_per_model=5000, extended=False, **settings)
    shares = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
    for model, name in (("neutral", "neutral"), ("filtering", "filt"), ("competition", "comp")):
        ours = table.statistics[table.model == model].drop(columns=DEPARTURES)
        # Four standard errors; and 2.5% of CAMI's BM filtering runs stop short of their size.
        allowed = 0.035 + 0.025 * (trait_model + name == "BMfilt")
        for statistic, values in ours.items():
            quantiles = theirs.loc[(trait_model + name, statistic), ["q05", "q25", "q50", "q75", "q95"]]
            gaps = values.to_numpy()[:, None] - quantiles.to_numpy()
            assert ((gaps < 0).mean(axis=0) < shares + allowed).all(), (model, statistic)
            assert ((gaps <= 0).mean(axis=0) > shares - allowed).all(), (model, statistic)


@pytest.mark.parametrize("own_pool", [False, True])
def test_a_larger_table_extends_a_smaller_one_however_the_work_is_cut(own_pool, monkeypatch):
    settings = {"pool": simulate_community(seed=1, **SMALL).pool, "n_local": 10} if own_pool else SMALL
    small = reference_table(rows_per_model=20, **settings).to_frame()
    monkeypatch.setattr(reference, "_SPECIES_PER_TASK", 7 * 30)
    large = reference_table(rows_per_model=50, **settings).to_frame()
    first = large.groupby("model").head(20).reset_index(drop=True)
    pd.testing.assert_frame_equal(first, small, check_exact=True)


def test_a_row_of_arrays_is_the_community_of_that_seed():
    settings = Assembly(model="competition", trait_model="OU", **SMALL)
    draws = settings.draw(4, range(3))
    row = statistics_of(draws.pools, draws.present).iloc[0]
    np.testing.assert_allclose(row, summary_statistics(settings.community(4), extended=True), rtol=1e-9)


def test_parameters_are_fixed_or_follow_their_priors():
    table = reference_table(
        rows_per_model=400, sigma2=3, speciation=(1, 2), tau=TauPrior(1, 100, True), **SMALL
    )
    drawn = table.parameters
    assert (drawn.sigma2 == 3).all()
    np.testing.assert_allclose(drawn.speciation.quantile([0, 0.5, 1]), [1, 1.5, 2], atol=0.05)
    assert drawn.tau.median() == pytest.approx(10, rel=0.25)
    assert drawn.tau.isna().equals(table.model == "neutral")
    assert table.classes(six_models=True).value_counts().tolist() == [200] * 6


def test_a_real_pool_is_kept_and_gets_a_prior_in_its_own_units():
    pool = in_other_units(simulate_community(seed=1, **SMALL), scale=100).pool
    table = reference_table(pool=pool, n_local=12, rows_per_model=30, models=["filtering"])
    np.testing.assert_allclose(table.statistics["VrRegTr"], pool.trait.var())
    assert (table.parameters.tau / pool.trait.var()).between(0.1, 50).all()
    with pytest.raises(InputError, match="trait_model='both'"):
        table.classes(six_models=True)


def test_a_table_that_does_not_fit_the_community_is_refused():
    community, other = (simulate_community(seed=seed, **SMALL) for seed in (1, 2))
    larger = reference_table(rows_per_model=20)
    for options, message in (
        ({"reference": reference_table(pool=other.pool, n_local=10, rows_per_model=20)}, "another pool"),
        ({"reference": larger}, "100 of 200 species, but this one has 10 of 30"),
        ({"reference": larger, "tau_prior": (1, 5)}, "uniform from 1 to 60"),
        ({"reference": larger.statistics}, "Give a reference table"),
    ):
        with pytest.raises(InputError, match=message):
            infer_by_abc(community, **options)
    assert infer_by_abc(community, reference=larger, statistics="paper").probabilities.sum() == pytest.approx(
        1
    )
    with pytest.raises(InputError, match="as many"):
        ReferenceTable(statistics=larger.statistics, parameters=larger.parameters[:5])
