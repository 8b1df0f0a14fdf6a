"""The controls of the Trait × environment lab."""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any

import param

from traitlab.data.examples import DEFAULT_PAIR, SURVEYS, example_survey
from traitlab.interaction.methods import METHODS
from traitlab.interaction.simulate import Gaussian, LogLinear, SurveyModel
from traitlab_dashboard.settings import Settings, choice, seed, slider, stops

SIMULATORS: dict[str, type[SurveyModel]] = {"loglinear": LogLinear, "gaussian": Gaussian}
_ABOUT: dict[str, Any] = Gaussian.descriptions() | LogLinear.descriptions()
SIMULATOR_SETTINGS = tuple(_ABOUT)

cached_example = cache(example_survey)


def _tests(*names: str) -> dict[str, str]:
    return {METHODS[name].label: name for name in names}


class InteractionSettings(Settings):
    data = param.Selector(
        objects={
            "Simulated: log-linear": "loglinear",
            "Simulated: Gaussian niches": "gaussian",
            "Real: aravo alpine plants": "aravo",
            "Real: mafragh wetland plants": "mafragh",
        },
        label="Data",
        doc="With simulated data, the truth is known.",
    )
    trait = param.Selector(objects=["t"], check_on_set=False, label="Trait", doc="The trait to test.")
    variable = param.Selector(
        objects=["e"],
        check_on_set=False,
        label="Variable",
        doc="The environmental variable to test it against.",
    )
    b_te = slider(_ABOUT["b_te"], 0.0, (0, 1), 0.05)
    b_ze = slider(_ABOUT["b_ze"], 0.8, (0, 1.2), 0.05)
    b_tx = slider(_ABOUT["b_tx"], 0.0, (0, 1.2), 0.05)
    case = choice(_ABOUT["case"], "trait_random")
    tolerance = slider(_ABOUT["tolerance"], 0.5, (0.1, 3), 0.05)
    n_sites = slider(_ABOUT["n_sites"], 30, (4, 120), most=300)
    n_species = slider(_ABOUT["n_species"], 30, (4, 120), most=300)
    n_traits = slider(_ABOUT["n_traits"], 1, (1, 10), most=30)
    response = choice(_ABOUT["response"], "counts")
    mean_abundance = stops(_ABOUT["mean_abundance"], 10, (0.01, 0.1, 0.3, 0.7, 1, 3, 10, 30, 100, 1000))
    theta = stops(_ABOUT["theta"], 1, (0.1, 0.2, 0.3, 0.5, 1, 2, 5, 10, math.inf))
    b_e = slider(_ABOUT["b_e"], 0.0, (0, 1.5), 0.05)
    b_t = slider(_ABOUT["b_t"], 0.0, (0, 1.5), 0.05)
    site_sd = slider(_ABOUT["site_sd"], 0.5, (0, 2), 0.05)
    species_sd = slider(_ABOUT["species_sd"], 0.5, (0, 2), 0.05)
    tolerance_sd = slider(_ABOUT["tolerance_sd"], 0.3, (0, 1), 0.05)
    structured_noise = slider(_ABOUT["structured_noise"], 0.2, (0, 1), 0.05)
    noise = slider(_ABOUT["noise"], 0.2, (0, 1), 0.05)
    skew = slider(_ABOUT["skew"], 0.0, (0, 1.5), 0.05)
    seed = seed()
    test = param.Selector(
        objects=_tests("poisson_lr", "fourth_corner", "n2_weighted"),
        label="Permutation test",
        doc="The statistic that is recomputed after each shuffle.",
    )
    replicates = param.Integer(
        1000,
        bounds=(20, 5000),
        softbounds=(100, 5000),
        step=100,
        label="Surveys to simulate",
        doc="More surveys give sharper rates, and take longer.",
    )
    compared = param.ListSelector(
        ["poisson_lr", "n2_weighted", "two_way"],
        objects=_tests(*METHODS),
        label="Tests to compare",
        doc="All of them see the same surveys.",
    )
    along = param.Selector(
        objects={
            "Unmeasured trait (b_ze)": "b_ze",
            "Both unmeasured (b_ze = b_tx)": "both",
            "True link (b_te)": "b_te",
        },
        label="Compare along",
        doc="Along the true link you see power; otherwise, false alarms.",
    )
    tab = param.Selector(
        objects={"Shuffling": "shuffling", "Compare tests": "compare", "Lasso and residuals": "fits"}
    )

    groups = {  # noqa: RUF012
        "": (
            "data",
            "compared",
            "along",
            "trait",
            "variable",
            "b_te",
            "b_ze",
            "b_tx",
            "case",
            "tolerance",
            "n_sites",
            "n_species",
        ),
        "Counts and traits": ("n_traits", "response", "mean_abundance", "theta", "skew"),
        "Main effects and noise": (
            "b_e",
            "b_t",
            "site_sd",
            "species_sd",
            "tolerance_sd",
            "structured_noise",
            "noise",
        ),
        "Test and seed": ("test", "replicates", "seed"),
    }

    @property
    def simulated(self) -> bool:
        return self.data in SIMULATORS

    @property
    def comparing(self) -> bool:
        return self.simulated and self.tab == "compare"

    def applies(self, name: str) -> bool:
        if name in SIMULATOR_SETTINGS:
            return self.simulated and name in SIMULATORS[self.data].descriptions()
        return {
            "trait": not self.simulated,
            "variable": not self.simulated,
            "replicates": self.simulated,
            "compared": self.comparing,
            "along": self.comparing and self.data == "loglinear",
        }.get(name, True)

    def consequences(self, values: Mapping[str, Any]) -> dict[str, Any]:
        data = values.get("data")
        if data == self.data or data not in (*SIMULATORS, *SURVEYS):
            return {}
        if data in SIMULATORS:
            return {name: getattr(SIMULATORS[data], name) for name in ("mean_abundance", "noise")}
        survey = cached_example(data)
        self.param.trait.objects, self.param.variable.objects = list(survey.traits), list(survey.environment)
        return dict(zip(("trait", "variable"), DEFAULT_PAIR[data], strict=True))
