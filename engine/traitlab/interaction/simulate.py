"""The two simulation models of ter Braak, Peres-Neto & Dray (2017).

The paper's appendix with the exact settings is not available, so the defaults are a reconstruction.
Sites have a measured variable e and unmeasured ones x and x′; species have a measured trait t and
unmeasured ones z and z′. All are independent, with mean 0 and variance 1.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from traitlab.data.survey import Survey
from traitlab.errors import InputError
from traitlab.interaction.design import make_design
from traitlab.interaction.method import Design
from traitlab.interaction.simulate_cells import draw_survey
from traitlab.parameters import Choice, Number, Parameters, parameter
from traitlab.randomness import check_seed

MOST_CELLS = 10_000_000


@dataclass(frozen=True, eq=False)
class Draw:
    """One simulated survey as plain arrays, empty sites and absent species included."""

    abundance: np.ndarray
    traits: np.ndarray
    variable: np.ndarray
    combined_trait: np.ndarray
    """t: the sum of the q traits, divided by √q."""
    hidden_variable: np.ndarray
    """x."""
    hidden_trait: np.ndarray
    """z."""
    true_effect: float
    """b_te for t and e as `design` standardises them; NaN where no single coefficient is the truth."""

    def design(self, *, keep_redundant: bool = False) -> Design:
        """The joint question about all traits. See `make_design` for ``keep_redundant``."""
        variables = self.variable.reshape(-1, 1)
        return make_design(self.abundance, self.traits, variables, keep_redundant=keep_redundant)


def _coefficient(symbol: str, label: str, meaning: str) -> Any:
    return parameter(0.0, Number(symbol=symbol, label=label, help=meaning, low=-5, high=5))


def _deviation(default: float, label: str, meaning: str) -> Any:
    return parameter(default, Number(label=label, help=f"{meaning} (sd on the log scale).", low=0, high=3))


def _abundance(default: float, label: str, meaning: str) -> Any:
    return parameter(default, Number(symbol="μ", label=label, help=meaning, low=0.001, high=1e9))


def _noise(default: float) -> Any:
    return _deviation(default, "Noise", "Chance variation in the expected count of each cell")


@dataclass(frozen=True, kw_only=True)
class SurveyModel(Parameters, ABC):
    """What the two models share. Counts are negative binomial, with variance μ + μ²/θ."""

    name: ClassVar[str]

    n_sites: int = parameter(
        30,
        Number(
            symbol="n", label="Sites", help="How many sites are surveyed.", low=3, high=10_000, whole=True
        ),
    )
    n_species: int = parameter(
        30,
        Number(
            symbol="m", label="Species", help="How many species there are.", low=3, high=5_000, whole=True
        ),
    )
    n_traits: int = parameter(
        1,
        Number(
            symbol="q",
            label="Traits",
            help="How many traits are measured. Species respond to their sum, and they are tested jointly.",
            low=1,
            high=100,
            whole=True,
        ),
    )
    theta: float = parameter(
        1.0,
        Number(
            symbol="θ",
            label="Dispersion",
            help="Small values make counts clumped (variance μ + μ²/θ); infinity gives Poisson counts.",
            low=0.01,
            high=math.inf,
        ),
    )
    species_sd: float = _deviation(0.5, "Differences among species", "How much commoner some species are")
    skew: float = parameter(
        0.0,
        Number(
            label="Skew",
            help="Gives the measured trait and variable a long right tail: 0 is normal, 1 is log-normal.",
            low=0,
            high=2,
        ),
    )
    response: str = parameter(
        "counts",
        Choice(
            label="Recorded as",
            help="Whether the survey counts individuals or only notes which species are present.",
            options={"counts": "Counts", "presence": "Presence/absence"},
        ),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n_sites * self.n_species > MOST_CELLS:
            raise InputError(
                f"{self.n_sites:,} sites × {self.n_species:,} species is more than the {MOST_CELLS:,} cells "
                "that can be simulated. Lower n_sites or n_species."
            )

    @property
    @abstractmethod
    def has_link(self) -> bool:
        """Whether the measured trait and the measured variable truly interact."""

    @abstractmethod
    def draw(self, seed: int) -> Draw:
        """One survey as arrays. A seed fixes the latent values, whatever the parameters."""

    def survey(self, seed: int | None = None) -> Survey:
        """One survey as labelled tables, with the trait "t" (or "t1", "t2", ...) and the variable "e"."""
        seed = check_seed(seed)
        draw = self.draw(seed)
        sites = pd.Index([f"site{i + 1}" for i in range(self.n_sites)], name="site")
        species = pd.Index([f"sp{j + 1}" for j in range(self.n_species)], name="species")
        names = ["t"] if self.n_traits == 1 else [f"t{k + 1}" for k in range(self.n_traits)]
        truth = {"simulator": self.name, "seed": seed, "has_link": self.has_link}
        return Survey(
            pd.DataFrame(draw.abundance, index=sites, columns=species),
            pd.DataFrame(draw.traits, index=species, columns=names),
            pd.DataFrame({"e": draw.variable}, index=sites),
            truth=truth | asdict(self) | {"true_effect": draw.true_effect},
        )

    def _draw(
        self,
        seed: int,
        *,
        mean_abundance: float,
        noise: float,
        b_te: float,
        linear: tuple[float, ...] = (0.0,) * 7,
        niche: tuple[float, float, bool, bool] = (math.inf, 0.0, False, False),
    ) -> Draw:
        presence = self.response == "presence"
        shape = (self.n_sites, self.n_species, self.n_traits)
        shared = (mean_abundance, self.species_sd, self.theta, noise, self.skew)
        abundance, traits, e, t, x, z, scale = draw_survey(
            check_seed(seed), shape, shared, linear, niche, presence
        )
        defined = self.n_traits == 1 and not (presence and self.has_link)
        return Draw(abundance, traits, e, t, x, z, b_te * scale if defined else math.nan)


@dataclass(frozen=True, kw_only=True)
class LogLinear(SurveyModel):
    """log μ = log(mean) + R + C + b_te·t·e + b_ze·z·e + b_tx·t·x + structured_noise·z′·x′ + ε (Eq. 5).

    R is normal with sd ``site_sd``, plus b_e·e; C is normal with sd ``species_sd``, plus b_t·t.
    """

    name: ClassVar[str] = "loglinear"

    b_te: float = _coefficient(
        "b_te",
        "True link",
        "How strongly the measured trait sets a species' response to the measured variable.",
    )
    b_ze: float = _coefficient(
        "b_ze",
        "Unmeasured trait",
        "How much species differ in their response to the variable, for other reasons.",
    )
    b_tx: float = _coefficient(
        "b_tx", "Unmeasured gradient", "How strongly the trait responds to a gradient that nobody measured."
    )
    b_e: float = _coefficient("b_e", "Variable's main effect", "How all species increase along the variable.")
    b_t: float = _coefficient(
        "b_t", "Trait's main effect", "How abundance at all sites rises with the trait."
    )
    mean_abundance: float = _abundance(
        10.0, "Typical count", "The expected count of an average species at an average site."
    )
    site_sd: float = _deviation(0.5, "Differences among sites", "How much more crowded some sites are")
    structured_noise: float = _deviation(
        0.2, "Structured noise", "A link between a further unmeasured trait and unmeasured gradient"
    )
    noise: float = _noise(0.2)

    @property
    def has_link(self) -> bool:
        return self.b_te != 0

    def draw(self, seed: int) -> Draw:
        linear = (self.b_te, self.b_ze, self.b_tx, self.b_e, self.b_t, self.site_sd, self.structured_noise)
        return self._draw(
            seed, mean_abundance=self.mean_abundance, noise=self.noise, b_te=self.b_te, linear=linear
        )


@dataclass(frozen=True, kw_only=True)
class Gaussian(SurveyModel):
    """μ = h·exp(−(gradient − optimum)²/(2σ²)), with log-normal peaks h and niche widths σ (Eq. 3).

    ``case`` says whether the gradient is e or x, and whether the optimum is t or z.
    """

    name: ClassVar[str] = "gaussian"

    case: str = parameter(
        "trait_random",
        Choice(
            label="What sorts the species",
            help="Whether the gradient and the species' optima on it are the ones that were measured.",
            options={
                "trait_random": "Measured variable, unmeasured trait",
                "environment_random": "Unmeasured gradient, measured trait",
                "both_random": "Both unmeasured",
                "associated": "Both measured (a true link)",
            },
        ),
    )
    tolerance: float = parameter(
        0.5,
        Number(
            symbol="σ",
            label="Niche width",
            help="How far from its optimum a typical species still thrives, in sd of the gradient.",
            low=0.01,
            high=100,
        ),
    )
    tolerance_sd: float = _deviation(0.3, "Differences in niche width", "How much wider some niches are")
    mean_abundance: float = _abundance(
        30.0, "Peak count", "The expected count of an average species at its optimum."
    )
    noise: float = _noise(0.0)

    @property
    def has_link(self) -> bool:
        return self.case == "associated"

    def draw(self, seed: int) -> Draw:
        follows_e = self.case in ("trait_random", "associated")
        follows_t = self.case in ("environment_random", "associated")
        return self._draw(
            seed,
            mean_abundance=self.mean_abundance,
            noise=self.noise,
            b_te=math.nan if self.has_link else 0.0,
            niche=(self.tolerance, self.tolerance_sd, follows_e, follows_t),
        )


def simulate_loglinear(*, seed: int | None = None, **parameters: Any) -> Survey:
    """A survey from the `LogLinear` model. ``truth`` records the parameters and the seed."""
    return LogLinear.from_mapping(parameters).survey(seed)


def simulate_gaussian(*, seed: int | None = None, **parameters: Any) -> Survey:
    """A survey from the `Gaussian` response model. ``truth`` records the parameters and the seed."""
    return Gaussian.from_mapping(parameters).survey(seed)
