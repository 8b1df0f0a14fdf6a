"""The page's three tabs. Each turns its settings into a sweep, and the result into words and plots."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from traitlab.data.examples import example_pool
from traitlab.data.pool import Pool
from traitlab.data.survey import Survey
from traitlab.errors import InputError
from traitlab.interaction.simulate import LogLinear
from traitlab.studies.pool_plan import PoolPlan, pool_plan_spec
from traitlab.studies.presets import presets
from traitlab.studies.result import SweepResult
from traitlab.studies.spec import SweepSpec
from traitlab.studies.survey_plan import SurveyPlan, survey_plan_spec
from traitlab.studies.sweep import sweep_progressively
from traitlab_dashboard.pages.sweeps.form import to_spec
from traitlab_dashboard.pages.sweeps.limits import check_forests, check_limits
from traitlab_dashboard.pages.sweeps.settings import YOURS, SweepSettings, cached_survey
from traitlab_dashboard.pages.sweeps.values import read_values
from traitlab_dashboard.plots.sweep import Panel, sweep_panels
from traitlab_dashboard.plots.sweep_plan import pool_plan_panels, survey_plan_panels
from traitlab_dashboard.wording import percent

MOST_PANELS = 6
_CLICK = "Click a point to open it in the lab."


class Question(NamedTuple):
    """A tab's settings, and the visitor's own survey or pool if they ask for it."""

    settings: Mapping[str, Any]
    own: Any = None

    @property
    def key(self) -> tuple[Any, ...] | None:
        """Under which the answer may be shared between visitors."""
        return None if self.own is not None else ("sweep", repr(self.settings))

    def spec(self) -> SweepSpec:
        return _SPECS[self.settings["tab"]](self.settings, self.own)

    def run(self) -> Iterator[SweepResult]:
        return sweep_progressively(check_forests(check_limits(self.spec())), every=0.25)


def _survey_spec(settings: Mapping[str, Any], own: Survey | None) -> SweepSpec:
    survey = own if settings["survey"] == YOURS else cached_survey(settings["survey"])
    if survey is None:
        raise InputError("Load a survey on the page Your data first, or choose an example.")
    if "trait" not in settings or "variable" not in settings:
        raise InputError("Planning needs a numeric trait and a numeric variable, and this survey lacks one.")
    described: Any = LogLinear.descriptions()
    return survey_plan_spec(
        survey,
        **{name: settings[name] for name in ("trait", "variable", "effect", "seed")},
        sites=read_values(settings["sites"], described["n_sites"]),
        species=read_values(settings["species"], described["n_species"]),
        method=settings["test"],
        replicates=settings["plan_replicates"],
    )


def _pool_spec(settings: Mapping[str, Any], own: Pool | None) -> SweepSpec:
    pool = own if settings["pool"] == YOURS else example_pool(settings["pool"], settings["pool_trait"])
    if pool is None:
        raise InputError("Load a pool on the page Your data first, or choose the example.")
    return pool_plan_spec(
        pool, richness=settings["richness"], replicates=settings["plan_replicates"], seed=settings["seed"]
    )


_SPECS: dict[str, Callable[[Mapping[str, Any], Any], SweepSpec]] = {
    "sweep": lambda settings, _: to_spec(settings),
    "survey": _survey_spec,
    "pool": _pool_spec,
}


class Display(NamedTuple):
    verdict: str
    note: str
    panels: Sequence[Panel] = ()
    caption: str = ""


def invitation(settings: SweepSettings) -> Display:
    """What a tab says before anything has been run."""
    preset = presets().get(settings.preset)
    return {
        "sweep": Display("How do error and power change across parameters?", preset.about if preset else ""),
        "survey": Display(
            "How many sites and species does my survey need?",
            "New surveys are simulated with the noise of the pilot survey, and each is tested.",
        ),
        "pool": Display(
            "How strong must filtering or competition be before a community shows it?",
            "Communities are assembled from the pool's own species, and each is analysed.",
        ),
    }[settings.tab]


def shown_measure(result: SweepResult, wanted: str) -> str:
    return wanted if wanted in result.measures else next(iter(result.measures))


def _ranges(result: SweepResult, name: str) -> str:
    """The lowest and highest value of a measure, for a few methods."""
    measure, ranges = result.measures[name], []
    write = percent if measure.is_share else "{:.3g}".format
    for method, values in zip(
        result.spec.methods, np.moveaxis(result.on_grid(name).value, -1, 0), strict=True
    ):
        if (known := np.extract(~np.isnan(values), values)).size:
            ends = dict.fromkeys((write(known.min()), write(known.max())))
            ranges.append(f"{result.spec.study.methods[method]} {' to '.join(ends)}")
    return f" {measure.label}: {'; '.join(ranges)}." if len(ranges) <= 3 else ""


def display(settings: SweepSettings, result: SweepResult) -> Display:
    so_far = "" if result.finished else f"So far, from {result.done:,} of {result.total:,} data sets: "
    if settings.tab == "survey":
        survey = SurveyPlan(sweep=result)
        return Display(so_far + survey.verdict, survey.assumptions, survey_plan_panels(survey), _CLICK)
    if settings.tab == "pool":
        pool = PoolPlan(sweep=result)
        return Display(so_far + pool.verdict, PoolPlan.DETECTED, pool_plan_panels(pool))
    measure = shown_measure(result, settings.measure)
    panels = list(itertools.islice(sweep_panels(result, measure, settings.style), MOST_PANELS + 1))
    more = f" Only {MOST_PANELS} plots are shown; the download has all results." * (len(panels) > MOST_PANELS)
    shown = Display(result.verdict + _ranges(result, measure), invitation(settings).note + more)
    return shown._replace(
        panels=panels[:MOST_PANELS], caption=_CLICK if result.spec.simulator != "pool" else ""
    )


def lab_link(spec: SweepSpec, cell: int) -> tuple[str, dict[str, Any]] | None:
    """The lab and its settings for one point of a sweep. A prior gives way to its middle."""
    settings, simulator = spec.cells[cell]
    values = {"seed": spec.replicate_seed(0), **vars(simulator)}
    if spec.simulator == "pool":
        return None
    if spec.simulator != "assembly":
        return "interaction", {"data": spec.simulator, **values}
    values |= {name: sum(value) / 2 for name, value in values.items() if isinstance(value, tuple)}
    values["model"] = settings.get("model", "filtering")
    values["trait_model"] = "OU" if settings.get("trait_model") == "OU" else "BM"
    return "assembly", {"data": "simulated", **values}
