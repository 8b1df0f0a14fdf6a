import numpy as np
import pytest

import traitlab as tl
from benchmarks.features import cell
from benchmarks.features_jobs import FEATURES
from benchmarks.features_shapes import COLUMNS, COMMUNITIES, SURVEYS
from traitlab.assembly.phylogram import phylogram_notes


def test_every_feature_has_a_usual_shape_and_a_column_for_each_shape():
    assert all({"Usual"} <= set(feature.shapes) <= set(COLUMNS) for feature in FEATURES)


def test_a_refusal_is_not_reported_as_a_time():
    assert cell(lambda: tl.simulate_loglinear(n_sites=0)) == "refused"


def test_the_shapes_are_what_they_are_called():
    assert (SURVEYS["Sparse"].survey.abundance.to_numpy() > 0).mean() < 0.05
    assert SURVEYS["Factors"].survey.environment["e"].nunique() == 20
    assert phylogram_notes(COMMUNITIES["Phylogram"].community.pool.tree)
    ladder = COMMUNITIES["Ladder"].community.pool.tree
    assert np.unique(ladder.parent[: ladder.n_tips]).size == ladder.n_tips - 1


def test_the_files_hold_the_community(tmp_path):
    shape = COMMUNITIES["Usual"]
    reading = tl.pool_reading(*shape.files(tmp_path))
    (pool,) = reading.pools.values()
    assert pool.trait.to_dict() == pytest.approx(shape.community.pool.trait.to_dict())
    assert reading.communities.to_numpy().sum() == len(shape.community)
