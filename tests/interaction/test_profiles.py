import numpy as np
import pandas as pd
import pytest

from traitlab.data.survey import Survey
from traitlab.interaction.profiles import site_means, species_slopes

SMALL = Survey(
    pd.DataFrame([[3, 1, 0, 0], [0, 2, 2, 0], [0, 0, 2, 0], [0, 0, 0, 0]], list("wxyz"), list("abcd")),
    pd.DataFrame({"height": [1, 5, 9, 2], "form": ["herb", "tree", "herb", "fern"]}, list("abcd")),
    pd.DataFrame({"snow": [10, 20, 40, 0], "soil": ["clay", "clay", "sand", "peat"]}, list("wxyz")),
)


def test_site_means_are_weighted_by_abundance():
    means = site_means(SMALL, "height", "snow")
    assert list(means) == ["variable", "mean_trait", "weight"]
    assert means.to_numpy() == pytest.approx(np.array([[10, 2, 0.4], [20, 7, 0.4], [40, 9, 0.2]]))
    assert means.index.tolist() == list("wxy")


def test_slopes_recover_gaussian_niches_of_equal_width():
    gradient, optima = np.linspace(-8, 8, 200), np.array([-1.0, 0.0, 0.3, 0.7])
    table = np.exp(-((gradient[:, None] - optima) ** 2) / (2 * 0.8**2))
    survey = Survey(pd.DataFrame(table), pd.DataFrame({"t": optima}), pd.DataFrame({"e": gradient}))
    slopes = species_slopes(survey, "t", "e")
    assert slopes.slope.to_numpy() == pytest.approx(optima / 0.8**2 * gradient.std(ddof=1), abs=1e-6)


def test_factors_give_shares_and_contrasts():
    means = site_means(SMALL, "form", "soil")
    assert means.mean_trait.tolist() == pytest.approx([0.25, 0.5, 0])
    assert (set(means.level), means.variable.tolist()) == ({"tree"}, ["clay", "clay", "sand"])
    slopes = species_slopes(SMALL, "form", "soil")
    assert (set(slopes.level), np.sign(slopes.slope).tolist()) == ({"sand"}, [-1, -1, 1])


def test_a_factor_of_three_levels_has_a_row_for_each():
    shares = site_means(Survey(SMALL.abundance + 1, SMALL.traits, SMALL.environment), "form", "snow")
    assert len(shares) == 12
    assert shares.groupby("site").mean_trait.sum().tolist() == pytest.approx([1] * 4)
