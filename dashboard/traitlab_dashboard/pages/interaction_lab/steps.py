"""What the Trait × environment lab computes. Each step is one call of the engine."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

import traitlab as tl
from traitlab.interaction.analysis import InteractionResult
from traitlab.interaction.design import prepare
from traitlab.interaction.methods import METHODS
from traitlab.interaction.profiles import site_means, species_slopes
from traitlab.studies.result import SweepResult
from traitlab.studies.sweep import sweep_progressively
from traitlab_dashboard.flow import Given, Step, those_applying
from traitlab_dashboard.pages.interaction_lab.settings import SIMULATOR_SETTINGS, SIMULATORS, cached_example

REPLICATE_RESAMPLES = 39
"""The paper's number. With the observed table it makes 40, so that a test can reject exactly 5%."""

_UP_TO_ONE = [0.0, 0.2, 0.4, 0.6, 0.8, 1.0]
_CURVES: dict[str | None, dict[str, list[float]]] = {
    "b_ze": {"b_ze": _UP_TO_ONE},
    "both": {"b_ze": _UP_TO_ONE, "b_tx": _UP_TO_ONE},
    "b_te": {"b_te": _UP_TO_ONE},
    None: {"tolerance": [0.25, 0.5, 1.0, 1.5, 2.0, 3.0]},
}


class Question(NamedTuple):
    """A survey and what is asked of it. Several simulated ``traits`` are drawn as their sum, ``trait``."""

    survey: tl.Survey
    traits: list[str]
    trait: str
    variable: str


def _question(given: Given) -> Question:
    if given.data not in SIMULATORS:
        return Question(cached_example(given.data), [given.trait], given.trait, given.variable)
    survey = SIMULATORS[given.data](**those_applying(given, SIMULATOR_SETTINGS)).survey(given.seed)
    traits = list(survey.traits)
    prepare(survey, traits, "e")  # Refuses a table that came out empty.
    if len(traits) > 1:
        with_sum = survey.traits.assign(t=survey.traits.sum(axis=1) / np.sqrt(len(traits)))
        survey = tl.Survey(survey.abundance, with_sum, survey.environment, truth=survey.truth)
    return Question(survey, traits, "t", "e")


def _test(given: Given, method: str) -> InteractionResult:
    survey, traits, _, variable = given.question
    return tl.interaction_test(survey, trait=traits, variable=variable, method=method, seed=given.seed)


def _all_tests(given: Given) -> Iterator[list[InteractionResult]]:
    """Every test that accepts the question, each shown as soon as it is done."""
    results: dict[str, InteractionResult] = {}
    for method in sorted(METHODS, key=lambda name: METHODS[name].needs_counts):
        try:
            result = _test(given, method)
        except tl.InputError:
            continue
        results[result.method] = result
        yield list(results.values())


def _sweep(given: Given, methods: Sequence[str], grid: dict[str, Any]) -> Iterator[SweepResult]:
    if given.data not in SIMULATORS:
        raise tl.InputError("Many surveys can be tested only with simulated data.")
    if not methods:
        raise tl.InputError("Choose at least one test to compare.")
    spec = tl.SweepSpec(
        simulator=given.data,
        methods=list(methods),
        replicates=given.replicates,
        resamples=REPLICATE_RESAMPLES,
        seed=given.seed,
        fixed=those_applying(given, (name for name in SIMULATOR_SETTINGS if name not in grid)),
        grid=grid,
        together=list(grid) if len(grid) > 1 else [],
    )
    return sweep_progressively(spec, every=0.25)


def _about_pair(function: Any) -> Step:
    return Step(
        lambda given: function(given.question.survey, given.question.trait, given.question.variable),
        ("question",),
    )


def _lasso(given: Given) -> Any:
    survey, traits, _, variable = given.question
    return tl.lasso(survey, traits=traits, variables=[variable], seed=given.seed)


_SIMULATION = ("data", "seed", *SIMULATOR_SETTINGS)

STEPS = {
    "question": Step(_question, (*_SIMULATION, "trait", "variable")),
    "slopes": _about_pair(species_slopes),
    "means": _about_pair(site_means),
    "shuffled": Step(lambda given: _test(given, given.test), ("question", "test", "seed")),
    "residuals": Step(
        lambda given: tl.dunn_smyth_residuals(
            given.question.survey, given.question.variable, seed=given.seed
        ),
        ("question", "seed"),
    ),
    "all_tests": Step(_all_tests, ("question", "seed"), slow="Running every test…"),
    "lasso": Step(_lasso, ("question", "seed"), slow="Cross-validating…"),
    "many": Step(
        lambda given: _sweep(given, (given.test, "two_way"), {}),
        (*_SIMULATION, "test", "replicates"),
        slow="Simulating surveys…",
    ),
    "curves": Step(
        lambda given: _sweep(given, given.compared, _CURVES[given.along]),
        (*_SIMULATION, "compared", "along", "replicates"),
        slow="Simulating surveys…",
    ),
}
