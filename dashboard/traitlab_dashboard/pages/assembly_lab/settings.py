"""The controls of the Assembly lab."""

from dataclasses import replace
from functools import cache
from typing import Any

import param

from traitlab.assembly.simulate import Assembly
from traitlab.data.examples import DEFAULT_TRAIT, example_communities, example_pool, example_traits
from traitlab_dashboard.settings import Settings, Stops, choice, seed, slider

_ABOUT: dict[str, Any] = Assembly.descriptions()
SIMULATOR_SETTINGS = tuple(_ABOUT)
_POOL_SETTINGS = ("trait_model", "sigma2", "alpha", "speciation", "extinction")
_TRAIT_MODELS = replace(
    _ABOUT["trait_model"], options={name: _ABOUT["trait_model"].options[name] for name in ("BM", "OU")}
)

cached_pool = cache(example_pool)
MAFRAGH_SITES = example_communities("mafragh") > 0
_RICHNESS = MAFRAGH_SITES.sum(axis=1).sort_values(ascending=False, kind="stable")


class AssemblySettings(Settings):
    data = param.Selector(
        objects={"Simulated": "simulated", "Real: mafragh wetland plants": "mafragh"},
        label="Data",
        doc="With simulated data, the truth is known.",
    )
    site = param.Selector(
        objects={f"Site {site} ({richness} species)": site for site, richness in _RICHNESS.items()},
        label="Community",
        doc="One plot of the plain. The pool is all species of all plots.",
    )
    trait = param.Selector(
        default=DEFAULT_TRAIT["mafragh"],
        objects=[name for name, values in example_traits("mafragh").items() if values.nunique() > 5],
        label="Trait",
        doc="The trait that may decide who gets in. Heights are logged.",
    )
    model = choice(_ABOUT["model"], "filtering")
    tau = slider(_ABOUT["tau"], 20.0, (1, 60), 1)
    sigma2 = slider(_ABOUT["sigma2"], 3.0, (0.5, 10), 0.5)
    n_regional = slider(_ABOUT["n_regional"], 200, (10, 1000), 10, most=1000)
    n_local = slider(_ABOUT["n_local"], 100, (5, 500), 5, most=1000)
    trait_model = choice(_TRAIT_MODELS, "BM")
    alpha = slider(_ABOUT["alpha"], 0.1, (0.01, 1), 0.01)
    speciation = slider(_ABOUT["speciation"], 1.0, (0.05, 2), 0.05)
    extinction = slider(_ABOUT["extinction"], 0.5, (0, 0.95), 0.05)
    seed = seed()
    statistics = param.Selector(
        objects={
            "Extended (Traitlab's)": "extended",
            "The paper's 30": "paper",
            "Of the tree alone": "tree",
            "Of the trait alone": "trait",
        },
        label="Statistics",
        doc="What the forest and ABC are told about a community.",
    )
    reference = param.Selector(
        objects={"These settings": "settings", "The paper's priors": "priors"},
        label="Simulate references from",
        doc="The pools that the forest and ABC learn from. τ always comes from its prior.",
    )
    tolerance = Stops(
        0.02,
        stops=(0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1),
        bounds=(0.001, 1),
        label="ABC tolerance",
        doc="The share of simulations that ABC accepts as similar enough.",
    )
    importance = param.Selector(
        objects={"Decrease in accuracy": "accuracy", "Decrease in Gini impurity": "gini"},
        label="Importance",
        doc="How the worth of a statistic to the forest is measured.",
    )
    tab = param.Selector(
        objects={"Which process?": "process", "Inside ABC": "abc", "Dispersion tests": "dispersion"}
    )

    groups = {  # noqa: RUF012
        "": ("data", "site", "trait", "model", "tau", "sigma2", "n_regional", "n_local", "tolerance"),
        "Tree and trait evolution": ("trait_model", "alpha", "speciation", "extinction"),
        "Forest, ABC and seed": ("statistics", "reference", "importance", "seed"),
    }

    @property
    def richness(self) -> int:
        return self.n_local if self.data == "simulated" else int(_RICHNESS[self.site])

    @property
    def reference_pools(self) -> tuple[tuple[str, Any], ...]:
        """The settings that the reference simulations share with the community; the rest have priors."""
        shared = _POOL_SETTINGS if self.reference == "settings" else ()
        return tuple((name, getattr(self, name)) for name in shared if self.applies(name))

    def applies(self, name: str) -> bool:
        simulated = self.data == "simulated"
        if name in ("site", "trait"):
            return not simulated
        if name in (*SIMULATOR_SETTINGS, "reference"):
            return simulated and {"alpha": self.trait_model == "OU", "tau": self.model != "neutral"}.get(
                name, True
            )
        return name != "tolerance" or self.tab != "dispersion"
