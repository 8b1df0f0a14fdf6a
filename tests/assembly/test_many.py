"""One table for many communities and traits."""

import numpy as np
import pandas as pd
import pytest

from traitlab.assembly.dispersion import dispersion_tests
from traitlab.assembly.inference import infer_assembly
from traitlab.assembly.many import assembly_table
from traitlab.assembly.simulate import simulate_community
from traitlab.data.pool import Community, Pool
from traitlab.errors import InputError


@pytest.fixture(scope="module")
def study():
    made = simulate_community(n_regional=60, n_local=25, model="filtering", tau=2.0, sigma2=8.0, seed=1)
    height, rng = Pool(made.pool.trait.rename("height"), made.pool.tree), np.random.default_rng(1)
    mass = Pool(pd.Series(rng.normal(size=50), height.species[10:], name="mass"))
    rows = {
        "wet": made.present * 3,
        "dry": rng.random(60) < 0.2,
        "bare": np.nan,
        "one": np.arange(60) == 59,
        "all": 1,
    }
    return height, mass, pd.DataFrame(rows, index=height.species, dtype=float).T


def test_a_row_has_the_numbers_of_the_single_calls(study):
    height, mass, sites = study
    row = assembly_table([height, mass], sites, seed=5).iloc[0]
    community = Community(height, sites.columns[sites.loc["wet"] > 0])
    fit, tests = infer_assembly(community, seed=5), dispersion_tests(community, seed=5)
    assert row[["community", "trait", "n_local", "best_model"]].tolist() == ["wet", "height", 25, "filtering"]
    assert row[fit.probabilities.index].tolist() == fit.probabilities.tolist()
    estimates = fit.to_frame().loc["filtering"].drop("probability")
    assert row[estimates.index].tolist() == pytest.approx(estimates.tolist(), rel=1e-12)
    indices = ["phylogeny_nri", "phylogeny_nti", "trait_nri", "trait_nti"]
    assert row[indices].tolist() == tests.value.tolist()
    assert row[[f"{name}_p" for name in indices]].tolist() == tests.p_value.tolist()
    assert (row.adequacy_p, row.verdict, row.reason) == (fit.adequacy.p_value, fit.verdict, "")


def test_a_row_does_not_depend_on_the_others(study):
    height, mass, sites = study
    together = assembly_table([mass, height], sites).set_index(["community", "trait"])
    alone = assembly_table(height, sites.loc[["dry"], ::-1]).set_index(["community", "trait"])
    pd.testing.assert_frame_equal(alone, together.loc[alone.index], check_exact=True)


def test_reasons_and_species_without_the_trait(study):
    _, mass, sites = study
    table = assembly_table({"seed mass": mass}, sites, adequacy=False).set_index("community")
    assert table.reason[["bare", "one"]].str.contains("at least 2").all()
    assert "all 50 species" in table.reason["all"]
    assert table.neutral.isna().tolist() == [False, False, True, True, True]
    assert table.n_dropped.tolist() == (sites.iloc[:, :10] > 0).sum(axis=1).tolist()
    assert set(table.trait) == {"seed mass"}
    assert not {"phylogeny_nri", "adequate"} & set(table.columns)
    refused = assembly_table(mass, sites.loc[["bare"]], adequacy=False).set_index("community")
    pd.testing.assert_series_equal(refused.dtypes, table.dtypes)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda sites: sites.T, "Sites go in rows"),
        (lambda sites: -sites, "0 or more"),
        (lambda sites: sites.assign(sp3="x"), "'x' for species 'sp3' at site 'wet'"),
        (lambda sites: pd.concat([sites, sites[:1]]), "site 'wet' twice"),
        (lambda sites: sites.to_numpy(), "must be a table"),
    ],
)
def test_refusals(study, spoil, cause):
    with pytest.raises(InputError, match=cause):
        assembly_table(study[0], spoil(study[2]))


def test_two_pools_of_one_name_are_refused(study):
    with pytest.raises(InputError, match="Several pools have the trait 'height'"):
        assembly_table([study[0], study[0]], study[2])
