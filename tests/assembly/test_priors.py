import numpy as np
import pandas as pd
import pytest

from traitlab.assembly.priors import TauPrior, tau_prior_for
from traitlab.data.pool import Pool
from traitlab.errors import InputError

TRAIT = pd.Series([1.0, 3.0, 5.0], index=list("abc"))


@pytest.mark.parametrize("log", [False, True])
def test_density_and_quantiles_agree(log):
    prior = TauPrior(0.5, 40, log)
    grid = np.linspace(0.5, prior.quantile(0.3), 5000)
    assert np.trapezoid(prior.density(grid), grid) == pytest.approx(0.3, rel=1e-5)
    assert not prior.density([0.4, 41]).any()


def test_the_default_follows_a_real_trait_and_is_the_papers_for_a_simulated_one():
    assert tau_prior_for(Pool(TRAIT)) == TauPrior(0.4, 200, log=True)
    assert tau_prior_for(Pool(TRAIT, simulated=True)) == TauPrior(1, 60)
    assert tau_prior_for(Pool(TRAIT), (2, 3)) == TauPrior(2, 3)
    assert tau_prior_for(Pool(TRAIT), 7).quantile([0, 0.4, 1]).tolist() == [7, 7, 7]


@pytest.mark.parametrize("bad", [(0, 1), (3, 2), (1, np.inf), (1, np.nan), ("a", 2), (1, 2, 3), "wide", True])
def test_impossible_priors_are_refused(bad):
    with pytest.raises(InputError, match="prior of tau"):
        tau_prior_for(Pool(TRAIT), bad)
