import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from traitlab.interaction.permutations import block_scheme, choose_orders, sharing_permutations


def orders_for(values, strata, resamples, seed=1, species=False):
    values = np.array(values, dtype=float).reshape(-1, 1)
    return choose_orders(values, np.array(strata), resamples, seed, species=species)


def test_random_orders_are_uniform_within_strata_and_start_with_the_observed_one():
    orders, count, exhaustive = orders_for(range(14), [0, 4, 14], 12_000)
    table = orders(0, count)
    assert (count, exhaustive) == (12_001, False)
    assert table[0].tolist() == list(range(14))
    assert (np.sort(table[:, 4:]) == np.arange(4, 14)).all()
    seen = Counter(map(tuple, table[1:, :4].tolist()))
    assert set(seen) == set(itertools.permutations(range(4)))
    assert stats.chisquare(list(seen.values())).pvalue > 0.001


def test_an_order_depends_only_on_its_number_its_side_and_the_seed():
    def table(start, stop, **options):
        return orders_for(range(20), [0, 20], 99, **options)[0](start, stop)

    whole = table(0, 100)
    assert np.array_equal(table(40, 60), whole[40:60])
    assert not np.array_equal(table(0, 100, seed=2), whole)
    assert not np.array_equal(table(0, 100, species=True), whole)
    with sharing_permutations():
        assert np.array_equal(table(40, 60), whole[40:60])
        assert not np.array_equal(table(0, 100, species=True), whole)


@pytest.mark.parametrize(
    ("values", "strata"),
    [([3, 1, 2, 5, 4], [0, 5]), ([1, 0, 1, 2, 0, 1], [0, 6]), ([2, 1, 2, 7, 5, 5, 3, 1, 2], [0, 3, 4, 6, 9])],
)
def test_few_arrangements_are_each_taken_once(values, strata):
    parts = [set(itertools.permutations(values[low:high])) for low, high in itertools.pairwise(strata)]
    expected = sorted(sum(choice, ()) for choice in itertools.product(*parts))
    orders, count, exhaustive = orders_for(values, strata, len(expected) - 1)
    table = np.vstack([orders(0, 3), orders(3, count)])
    assert exhaustive
    assert (np.sort(table) == np.arange(len(values))).all()
    assert sorted(map(tuple, np.array(values)[table].tolist())) == expected
    assert not orders_for(values, strata, len(expected) - 2)[2]


def test_blocks_move_whole_only_if_the_variable_is_constant_in_each():
    blocks = np.array([0, 1, 0, 2, 1, 0])
    units, strata, note = block_scheme(blocks, blocks[:, None] * 1.5)
    assert (units.tolist(), strata.tolist()) == (blocks.tolist(), [0, 3])
    assert "3 whole blocks" in note
    units, strata, note = block_scheme(blocks, np.column_stack([blocks, np.arange(6.0)]))
    assert (units.tolist(), strata.tolist()) == ([0, 3, 1, 5, 4, 2], [0, 3, 5, 6])
    assert "held fixed" in note
