"""The features to time. Each is given a shape and an empty folder, and returns the work to be timed."""

import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import traitlab as tl
from benchmarks.features_shapes import COMMUNITIES, SURVEYS, CommunityShape, SurveyShape
from traitlab.interaction.methods import METHODS

Work = Callable[[], object]


@dataclass(frozen=True)
class Feature:
    name: str
    shapes: Mapping[str, Any]
    set_up: Callable[[Any, Path], Work]


def _without(shapes: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: shape for name, shape in shapes.items() if name not in names}


def _on_survey(call: Callable[..., object], *columns: str, **options: Any) -> Callable[[Any, Path], Work]:
    return lambda shape, _: partial(call, shape.survey, *columns, **options)


def _on_community(call: Callable[..., object], **options: Any) -> Callable[[Any, Path], Work]:
    return lambda shape, _: partial(call, shape.community, **options)


def _simulation(call: Callable[..., object]) -> Callable[[Any, Path], Work]:
    return lambda shape, _: partial(call, **shape.parameters, seed=1)


def _test(method: str, **options: Any) -> Feature:
    def set_up(shape: SurveyShape, _: Path) -> Work:
        return partial(tl.interaction_test, shape.survey, **shape.question, method=method, **options)

    return Feature(method, SURVEYS if METHODS[method].handles_blocks else UNBLOCKED, set_up)


def _spec(shape: SurveyShape | CommunityShape) -> tl.SweepSpec:
    method = "two_way" if isinstance(shape, SurveyShape) else "likelihood"
    return tl.SweepSpec(simulator=shape.simulator, methods=[method], replicates=10, fixed=shape.parameters)


def _traitlab(*arguments: object) -> None:
    command = [sys.executable, "-m", "traitlab_dashboard", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def _interaction_command(shape: SurveyShape, folder: Path) -> Work:
    options = [f"--{name}={column}" for name, column in shape.question.items()]
    return partial(_traitlab, "interaction", *shape.files(folder), *options)


def _assembly_command(shape: CommunityShape, folder: Path) -> Work:
    return partial(_traitlab, "assembly", "--tree", *shape.files(folder))


def _sweep_command(shape: SurveyShape, folder: Path) -> Work:
    spec = folder / "spec.toml"
    spec.write_text(_spec(shape).to_toml())
    return lambda: _traitlab("sweep", spec, "--out", mkdtemp(dir=folder))


def _survey_plan(shape: SurveyShape, _: Path) -> Work:
    return partial(tl.plan_survey, shape.survey, effect=0.3, sites=[30], species=[30], replicates=10)


def _pool_plan(shape: CommunityShape, _: Path) -> Work:
    community = shape.community
    return partial(tl.plan_pool, community.pool, richness=len(community), strengths=[1], replicates=10)


UNBLOCKED = _without(SURVEYS, "Blocks")
SIMULATED_SURVEYS = _without(UNBLOCKED, "Factors")
SIMULATED_COMMUNITIES = _without(COMMUNITIES, "Ladder", "Phylogram")
POOLS = _without(COMMUNITIES, "Sparse", "Long", "Extreme", "Tiny τ")

FEATURES = (
    Feature("simulate_loglinear", SIMULATED_SURVEYS, _simulation(tl.simulate_loglinear)),
    Feature("read_survey", SURVEYS, lambda shape, folder: partial(tl.read_survey, *shape.files(folder))),
    *(_test(method, resamples=99 if method == "pit_trap" else 999) for method in METHODS),
    Feature("fit_negative_binomial", UNBLOCKED, _on_survey(tl.fit_negative_binomial, "t", "e")),
    Feature("dunn_smyth_residuals", UNBLOCKED, _on_survey(tl.dunn_smyth_residuals, "e")),
    Feature("lasso", UNBLOCKED, _on_survey(tl.lasso)),
    Feature("plan_survey", SIMULATED_SURVEYS, _survey_plan),
    Feature("sweep of surveys", SIMULATED_SURVEYS, lambda shape, _: partial(tl.sweep, _spec(shape))),
    Feature("simulate_community", SIMULATED_COMMUNITIES, _simulation(tl.simulate_community)),
    Feature("pool_reading", POOLS, lambda shape, folder: partial(tl.pool_reading, *shape.files(folder))),
    Feature("summary_statistics", COMMUNITIES, _on_community(tl.summary_statistics, extended=True)),
    Feature("dispersion_tests", COMMUNITIES, _on_community(tl.dispersion_tests)),
    Feature("fit_trait_models", POOLS, lambda shape, _: partial(tl.fit_trait_models, shape.community.pool)),
    Feature("likelihood", COMMUNITIES, _on_community(tl.infer_assembly)),
    Feature("abc", COMMUNITIES, _on_community(tl.infer_assembly, method="abc", rows_per_model=500)),
    Feature(
        "forest", COMMUNITIES, _on_community(tl.infer_assembly, method="forest", rows_per_model=200, trees=30)
    ),
    Feature("plan_pool", _without(SIMULATED_COMMUNITIES, "Extreme", "Tiny τ"), _pool_plan),
    Feature("sweep of communities", SIMULATED_COMMUNITIES, lambda shape, _: partial(tl.sweep, _spec(shape))),
    Feature("traitlab interaction", SURVEYS, _interaction_command),
    Feature("traitlab assembly", COMMUNITIES, _assembly_command),
    Feature("traitlab sweep", {name: SURVEYS[name] for name in ("Usual", "Tenfold")}, _sweep_command),
)
