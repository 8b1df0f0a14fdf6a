"""The settings of the Your data page. They go into links, so none holds a user's words."""

from typing import Any

import param

from traitlab.assembly.dispersion import RUNS
from traitlab.interaction.methods import METHODS
from traitlab_dashboard.settings import Settings, seed


class YourDataSettings(Settings):
    kind = param.Selector(
        objects={"A survey": "survey", "A species pool": "pool"},
        label="What you have",
        doc="A survey links traits to environment. A pool tells how communities assembled.",
    )
    method = param.Selector(
        objects={method.label: name for name, method in METHODS.items()},
        label="Test",
        doc="The two-way test allows for traits and variables that you did not measure.",
    )
    resamples = param.Selector(
        objects={"As many as needed": "auto", "999": 999, "9,999": 9999, "99,999": 99999},
        label="Resamples",
        doc="For tests that shuffle. More give finer p-values.",
    )
    prior = param.Selector(
        objects={"Scaled to the trait": "scaled", "Uniform": "uniform"},
        label="Prior of τ",
        doc="The scaled prior gives the same answer in any unit.",
    )
    tau_low = param.Number(1.0, bounds=(1e-12, 1e12), label="Lowest τ", doc="In the trait's unit, squared.")
    tau_high = param.Number(
        60.0, bounds=(1e-12, 1e12), label="Highest τ", doc="In the trait's unit, squared."
    )
    runs = param.Selector(
        default=999, objects={"99": 99, "999": 999, "9,999": 9999}, label=RUNS.label, doc=RUNS.help
    )
    seed = seed()

    def applies(self, name: str) -> bool:
        if name in ("tau_low", "tau_high"):
            return self.kind == "pool" and self.prior == "uniform"
        only = {"method": "survey", "resamples": "survey", "prior": "pool", "runs": "pool"}
        return only.get(name, self.kind) == self.kind

    def options(self, blocks: str | None) -> dict[str, Any]:
        """The engine's keyword arguments."""
        if self.kind == "survey":
            resamples = None if self.resamples == "auto" else self.resamples
            return {"method": self.method, "resamples": resamples, "blocks": blocks, "seed": self.seed}
        tau_prior = (self.tau_low, self.tau_high) if self.prior == "uniform" else None
        return {"method": "likelihood", "tau_prior": tau_prior, "runs": self.runs, "seed": self.seed}
