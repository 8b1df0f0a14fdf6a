import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from traitlab.errors import InputError
from traitlab.studies.spec import SweepSpec

HEAD = 'format = 1\nsimulator = "loglinear"\nmethods = ["poisson_lr"]\n'


def test_a_spec_of_format_1_keeps_its_meaning():
    spec = SweepSpec.from_toml((Path(__file__).parent / "fixtures" / "spec-format-1.toml").read_text())
    assert spec.methods == ("poisson_lr", "two_way")
    assert (spec.replicates, spec.seed, spec.resamples, spec.level, spec.total) == (1000, 1, 199, 0.05, 6000)
    settings = [(cell.simulator.b_ze, cell.simulator.b_tx) for cell in spec.cells]
    assert settings == [(0, 0), (0, 0.4), (0.4, 0), (0.4, 0.4), (0.8, 0), (0.8, 0.4)]


def test_lists_that_step_together_make_one_axis():
    grid = {"b_ze": [0, 0.4], "n_sites": np.array([10, 20, 30]), "b_tx": [0, 0.5]}
    spec = SweepSpec(simulator="loglinear", methods=["poisson_lr"], grid=grid, together=["b_tx", "b_ze"])
    assert spec.axes == (("b_ze", "b_tx"), ("n_sites",))
    assert {(cell.simulator.b_ze, cell.simulator.b_tx) for cell in spec.cells} == {(0, 0), (0.4, 0.5)}
    assert len(spec.cells) == 6


@given(
    links=st.lists(st.floats(-5, 5), min_size=1, max_size=4, unique=True),
    theta=st.sampled_from([0.3, 1, math.inf]),
    seed=st.integers(0, 2**63 - 1),
)
def test_toml_loses_nothing(links, theta, seed):
    spec = SweepSpec(
        simulator="loglinear", methods=["poisson_lr"], seed=seed, fixed={"theta": theta}, grid={"b_te": links}
    )
    again = SweepSpec.from_toml(spec.to_toml())
    assert (again, again.digest) == (spec, spec.digest)


def test_the_way_a_spec_is_written_does_not_make_it_another():
    one = SweepSpec.from_toml(HEAD + "[fixed]\nn_sites = 20\nb_te = 1")
    other = SweepSpec.from_toml(HEAD + 'title = "Mine"\nseed = 1\n[fixed]\nb_te = 1.0\nn_sites = 20.0')
    assert one.digest == other.digest != SweepSpec.from_toml(HEAD + "[fixed]\nn_sites = 21\nb_te = 1").digest


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "replicats = 5", "Did you mean 'replicates'"),
        (HEAD + "[grid]\nb_zee = [0.1]", "Did you mean 'b_ze'"),
        (HEAD + "[fixed]\nnsites = 10", "Did you mean 'n_sites'"),
        (HEAD + "[fixed]\nn_sites = 10\nreplicates = 5", "Move the line 'replicates = ...' to the top"),
        (HEAD + "n_sites = 10", r"Move the line 'n_sites = ...' below a line \[fixed\]"),
        (HEAD + "b_ze = [0, 1]", r"below a line \[grid\]"),
        (HEAD.replace("poisson_lr", "poison"), "Did you mean 'poisson_lr'"),
        (HEAD.replace("loglinear", "log-linear"), "Did you mean 'loglinear'"),
        (HEAD.replace('["poisson_lr"]', '"poisson_lr"'), "methods must be a list"),
        (HEAD.replace('["poisson_lr"]', "[]"), "at least one method"),
        (HEAD.replace("format = 1", "format = 2"), "has format 2"),
        (HEAD.replace("format = 1", ""), "must begin with the line 'format = 1'"),
        ("format = 1", "no line 'simulator"),
        (HEAD + "[grid]\nb_ze = 0.4", r"b_ze must be a list, such as \[0.4\]"),
        (HEAD + "[grid]\nb_ze = []", "no value of b_ze"),
        (HEAD + "[grid]\nb_ze = [0.4, 0.4]", "more than once"),
        (HEAD + "[grid]\nb_ze = [0.4, nan]", "b_ze must be a number"),
        (HEAD + "[fixed]\nb_ze = 0\n[grid]\nb_ze = [0.4]", "both fixed and in the grid"),
        (HEAD + 'together = ["b_ze", "b_tx"]\n[grid]\nb_ze = [0, 1]\nb_tx = [0]', "equally long"),
        (HEAD + "resamples = 9", "Use at least 19"),
        (HEAD + "replicates = 0", "replicates must be a whole number"),
        (HEAD + "pool = [1.0, 2.0]", "Only the simulator 'pool'"),
        (HEAD + "[options]\ntrees = 10", "takes no options"),
        (HEAD + "[grid]\nn_sites = [10, 10000]\nn_species = [10, 5000]", "cells that can be simulated"),
        (HEAD + "[grid]\nb_ze = [0, 4", "not valid TOML"),
        (HEAD + "x = " + "[" * 5000, "not valid TOML"),
        (HEAD + "#" * 1_000_001, "longer than"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_spec_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        SweepSpec.from_toml(text)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"grid": dict.fromkeys(["b_te", "b_ze", "b_tx", "b_e"], np.linspace(0, 1, 1000))}, "cells"),
        ({"grid": {"n_sites": range(3, 10**15)}}, "at most 5,000 values"),
        ({"grid": {"b_te": np.linspace(0, 1, 1000)}, "replicates": 10**7}, "data sets"),
    ],
)
def test_an_absurd_spec_is_refused_before_it_is_built(settings, message):
    with pytest.raises(InputError, match=message):
        SweepSpec(simulator="loglinear", methods=["poisson_lr"], **settings)


_ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["b_te", "n_sites", "x"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["b_te", "x"]), inner),
    max_leaves=4,
)


@pytest.mark.parametrize(
    "key", ["simulator", "methods", "replicates", "seed", "level", "together", "fixed", "grid", "options"]
)
@given(value=_ANYTHING)
def test_any_value_gives_a_spec_or_a_refusal(key, value):
    try:
        spec = SweepSpec(**{"simulator": "loglinear", "methods": ["poisson_lr"], key: value})
    except InputError:
        return
    assert SweepSpec.from_toml(spec.to_toml()) == spec
