"""The controls of the Sweeps page."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import param

from traitlab.data.examples import DEFAULT_PAIR, DEFAULT_TRAIT, SURVEYS, example_survey, example_traits
from traitlab.data.survey import Survey
from traitlab.interaction.methods import METHODS
from traitlab.parameters import Choice, Number
from traitlab.studies.presets import preset_spec, presets
from traitlab.studies.spec import LEVEL, REPLICATES, RESAMPLES, SweepSpec
from traitlab.studies.study import study_of
from traitlab_dashboard.pages.sweeps.form import (
    AXES,
    IN_TURN,
    OPTION,
    SIMULATORS,
    axis_values,
    to_form,
    usual_settings,
)
from traitlab_dashboard.plots.sweep_axes import plain_name
from traitlab_dashboard.settings import Settings, choice, seed, slider, stops

YOURS = "yours"
FIRST_PRESET = "false-positives"
_FIRST_SWEEP: dict[str, dict[str, Any]] = {
    "loglinear": {"methods": ["poisson_lr", "two_way"], "grid": {"b_ze": [0, 0.2, 0.4, 0.6, 0.8, 1]}},
    "gaussian": {"methods": ["poisson_lr", "two_way"], "grid": {"tolerance": [0.25, 0.5, 1, 2]}},
    "assembly": {"methods": ["likelihood", "mpd_trait"], "grid": {"n_local": [10, 25, 50, 100, 150]}},
}
_LIST_HELP = "Such as 0, 0.4, 0.8 or 0 to 1 by 0.1."

cached_survey = cache(example_survey)


def _described(simulator: str) -> dict[str, Number | Choice]:
    study = study_of(simulator)
    options = {OPTION + name: about for name, about in study.options.descriptions().items()}
    return study.parameters.descriptions() | options


_HELD: dict[str, Any] = {
    name: about for simulator in reversed(SIMULATORS) for name, about in _described(simulator).items()
}
_VIEWING = ("tab", "measure", "style")
_OF_TAB = {
    "survey": (
        "survey",
        "trait",
        "variable",
        "effect",
        "test",
        "sites",
        "species",
        "plan_replicates",
        "seed",
    ),
    "pool": ("pool", "pool_trait", "richness", "plan_replicates", "seed"),
}


def _parameter(label: str, doc: str) -> param.Selector:
    return param.Selector(objects={"None": ""}, label=label, doc=doc)


def _typed(description: Number, default: float, most: float) -> param.Number:
    kind = param.Integer if description.whole else param.Number
    return kind(default, bounds=(description.low, most), label=description.label, doc=description.help)


def _numeric_columns(table: Any) -> list[Any]:
    return list(table.select_dtypes("number"))


class SweepSettings(Settings):
    tab = param.Selector(objects={"Sweep": "sweep", "Plan a survey": "survey", "Plan for a pool": "pool"})
    measure = param.String("")
    style = param.Selector(objects={"Automatic": "best", "Curves": "curves", "Heat map": "map"})

    preset = param.Selector(
        objects={"Your own": "", **{preset.title: name for name, preset in presets().items()}},
        label="Preset",
        doc="Examples, and the papers' figures.",
    )
    simulator = param.Selector(
        objects={study_of(name).label: name for name in SIMULATORS},
        label="Simulator",
        doc="What makes the data.",
    )
    methods = param.ListSelector([], objects={}, label="Methods", doc="All of them see the same data sets.")
    x = _parameter("First axis", "The parameter that changes from left to right.")
    x_values = param.String("", label="Values on the first axis", doc=_LIST_HELP)
    x_levels = param.ListSelector([], objects={}, label="Cases on the first axis", doc="Those to compare.")
    y = _parameter("Second axis", "Crossed with the first, for more curves or a heat map.")
    y_values = param.String("", label="Values on the second axis", doc=_LIST_HELP)
    y_levels = param.ListSelector([], objects={}, label="Cases on the second axis", doc="Those to compare.")
    in_step = _parameter("In step", "A parameter that changes together with an axis.")
    in_step_with = param.Selector(
        objects={"The first axis": "x", "The second axis": "y"}, label="With", doc="The axis that it follows."
    )
    in_step_values = param.String("", label="Its values", doc="As many as that axis has.")
    replicates = _typed(REPLICATES, 1000, 100_000)
    resamples = _typed(RESAMPLES, 199, 999)
    level = _typed(LEVEL, 0.05, LEVEL.high)
    seed = seed()

    survey = param.Selector(
        objects={"aravo alpine plants": "aravo", "mafragh wetland plants": "mafragh", "Your data": YOURS},
        label="Pilot survey",
        doc="Its noise is estimated, and new surveys are simulated with that noise.",
    )
    trait = param.Selector(objects=[], label="Trait", doc="The trait that the new survey will test.")
    variable = param.Selector(objects=[], label="Variable", doc="The variable to test it against.")
    effect = slider(
        replace(_HELD["b_te"], label="Link to detect", help="The weakest link worth finding."),
        0.5,
        (0.05, 1),
        0.05,
    )
    test = param.Selector(
        default="two_way",
        objects={method.label: name for name, method in METHODS.items()},
        label="Test",
        doc="The test that you will use.",
    )
    sites = param.String("10, 20, 30, 50, 75, 100, 150", label="Numbers of sites", doc="The designs to try.")
    species = param.String(
        "10, 20, 30, 50, 75, 100, 150", label="Numbers of species", doc="The designs to try."
    )
    pool = param.Selector(
        objects={"mafragh wetland plants": "mafragh", "Your data": YOURS},
        label="Pool",
        doc="Communities are assembled from its species.",
    )
    pool_trait = param.Selector(
        default=DEFAULT_TRAIT["mafragh"],
        objects=[name for name, values in example_traits("mafragh").items() if values.nunique() > 5],
        label="Trait",
        doc="The trait that may decide who gets in. Heights are logged.",
    )
    richness = _typed(_HELD["n_local"], 20, 2000)
    plan_replicates = stops(replace(REPLICATES, low=20, high=2000), 200, (50, 100, 200, 500, 1000, 2000))

    groups = {  # noqa: RUF012
        "": (
            *("preset", "simulator", "methods", "x", "x_values", "x_levels", "y", "y_values", "y_levels"),
            *("replicates", *_OF_TAB["survey"][:-2], *_OF_TAB["pool"][:-1]),
        ),
        "Parameters held fixed": tuple(name for name in _HELD if not name.startswith(OPTION)),
        "More options": (
            *("in_step", "in_step_with", "in_step_values", "resamples", "level"),
            *(name for name in _HELD if name.startswith(OPTION)),
            "seed",
        ),
    }

    def __init__(self, **values: Any) -> None:
        super().__init__(**values)
        self.own_survey: Survey | None = None
        self.apply({"preset": FIRST_PRESET})
        self.param.update(self.offer_columns(self.survey))

    def applies(self, name: str) -> bool:
        if name in _VIEWING:
            return name == "tab" or self.tab == "sweep"
        if self.tab != "sweep":
            return name in _OF_TAB[self.tab] and not {
                "pool_trait": self.pool == YOURS,
                "trait": self.trait is None,
                "variable": self.variable is None,
            }.get(name)
        if name in _HELD:
            return name in _described(self.simulator) and name not in (self.x, self.y, self.in_step)
        control, _, part = name.rpartition("_")
        if control in (*AXES, "in_step"):
            chosen = _HELD.get(getattr(self, control))
            return chosen is not None and (part == "levels") == isinstance(chosen, Choice)
        return name == "seed" or not any(name in names for names in _OF_TAB.values())

    def question(self) -> dict[str, Any]:
        """The settings that decide the present tab's result."""
        values = super().to_mapping()
        return {name: value for name, value in values.items() if name not in ("preset", "measure", "style")}

    def to_mapping(self) -> dict[str, Any]:
        """A link gives away no name from the visitor's own survey."""
        private = ("trait", "variable") if self.survey == YOURS else ()
        return {name: value for name, value in super().to_mapping().items() if name not in private}

    def offer_columns(self, source: str) -> dict[str, Any]:
        """Offer the numeric traits and variables of a survey, and return the pair to start with."""
        survey = cached_survey(source) if source in SURVEYS else self.own_survey
        tables = () if survey is None else (survey.traits, survey.environment)
        offered = [_numeric_columns(table) for table in tables] or [[], []]
        self.param.trait.objects, self.param.variable.objects = (names or [None] for names in offered)
        first = DEFAULT_PAIR.get(source, (self.param.trait.objects[0], self.param.variable.objects[0]))
        return dict(zip(("trait", "variable"), first, strict=True))

    def consequences(self, values: Mapping[str, Any]) -> dict[str, Any]:
        brought: dict[str, Any] = {}
        if values.get("survey") in (*SURVEYS, YOURS):
            brought |= self.offer_columns(values["survey"])
        if (preset := values.get("preset")) in presets():
            brought |= to_form(preset_spec(preset)) | {"measure": presets()[preset].measure, "style": "best"}
        elif any(name not in (*_VIEWING, *_OF_TAB["survey"][:-1], *_OF_TAB["pool"][:-1]) for name in values):
            brought["preset"] = ""
        simulator = brought.get("simulator", self.simulator)
        if values.get("simulator") in SIMULATORS and values["simulator"] != simulator:
            simulator = values["simulator"]
            brought |= to_form(SweepSpec(simulator=simulator, replicates=300, **_FIRST_SWEEP[simulator]))
        if "simulator" in brought:
            self._offer_parameters(simulator)
        for control in (*AXES, "in_step"):
            name = brought.get(control, getattr(self, control))
            if values.get(control, name) != name and values[control] in self.param[control].objects:
                name = values[control]
                brought |= axis_values(control, simulator, name)
            if control in AXES and isinstance(described := _HELD.get(name), Choice):
                self._offer(f"{control}_levels", {plain: key for key, plain in described.options.items()})
        return brought

    def _offer(self, name: str, objects: dict[str, str]) -> None:
        if dict(self.param[name].get_range()) != objects:
            self.param[name].objects = objects

    def _offer_parameters(self, simulator: str) -> None:
        study = study_of(simulator)
        self._offer("methods", {label: name for name, label in study.methods.items()})
        for control in (*AXES, "in_step"):
            described = study.parameters.descriptions().items()
            usable = {
                plain_name(about): n for n, about in described if control in AXES or isinstance(about, Number)
            }
            self._offer(control, {"None": "", **dict(sorted(usable.items()))})


def _held_setting(name: str, description: Number | Choice) -> param.Parameter:
    if isinstance(description, Number):
        prior = " A range such as 1 to 10 is a uniform prior." if description.prior else ""
        return param.String("", label=plain_name(description), doc=description.help + prior)
    if name == "model":
        description = replace(description, options={IN_TURN: "Each in turn", **description.options})
    simulator = next(each for each in SIMULATORS if name in _described(each))
    return choice(description, usual_settings(simulator)[name])


for _name, _description in _HELD.items():
    SweepSettings.param.add_parameter(_name, _held_setting(_name, _description))
