"""What every method of inferring assembly returns, and how it is put into words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from traitlab.assembly.priors import TauPrior
from traitlab.parallel import chunks
from traitlab.parameters import Number
from traitlab.results import Result

if TYPE_CHECKING:
    from traitlab.assembly.likelihood import Evidence

DECISIVE = 0.9
"""The probability from which the verdict names one model."""

PLAUSIBLE = 0.05
"""The probability below which the verdict sets a model aside."""

PRIOR_DISTANCE = 0.15
"""A posterior whose distribution function stays this close to the prior's has learned next to nothing."""

ADEQUACY_LEVEL = 0.01
"""The adequacy check reports a misfit at or below this p-value."""

SHARE = Number(label="Level", help="The share of the posterior that an interval holds.", low=0, high=1)

_DRAWS_AT_ONCE = 5_000
_PLAIN_NAMES = {"neutral": "neutral assembly", "filtering": "environmental filtering"}


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """The distribution of one parameter: a curve to draw, and the probability below each grid point."""

    grid: np.ndarray
    density: np.ndarray
    cumulative: np.ndarray
    mean: float

    @classmethod
    def from_grid(cls, grid: np.ndarray, density: np.ndarray) -> Self:
        """From a density known up to a factor on an ascending grid. One point is a known value."""
        if grid[0] == grid[-1]:
            return cls(grid[:1], np.ones(1), np.ones(1), float(grid[0]))
        mass = np.diff(grid) * (density[1:] + density[:-1]) / 2
        cumulative = np.concatenate(([0.0], np.cumsum(mass)))
        total = cumulative[-1]
        mean = float((mass / total) @ (grid[1:] + grid[:-1]) / 2)
        return cls(grid, density / total, cumulative / total, mean)

    @classmethod
    def from_samples(cls, samples: np.ndarray, prior: TauPrior) -> Self:
        """From draws. Summaries come from the draws themselves; only the curve is smoothed."""
        values = np.sort(samples)
        if values[0] == values[-1]:
            return cls.from_grid(values, np.ones_like(values))
        below = (np.arange(len(values)) + 0.5) / len(values)
        below[[0, -1]] = 0.0, 1.0
        # Silverman's bandwidth where the prior is flat, with the draws mirrored at the prior's ends.
        draws = prior.share_below(values)
        bandwidth = max(0.9 * draws.std() * len(draws) ** -0.2, np.ptp(draws) / 200)
        reach = np.linspace(max(draws[0] - 3 * bandwidth, 0), min(draws[-1] + 3 * bandwidth, 1), 101)
        grid = np.union1d(prior.quantile(reach), np.interp(np.linspace(0, 1, 101), below, values))
        points, mirrored = prior.share_below(grid)[:, None], np.concatenate((draws, -draws, 2 - draws))
        density = np.zeros(len(grid))
        for piece in chunks(len(mirrored), _DRAWS_AT_ONCE):
            density += np.exp(-0.5 * ((points - mirrored[piece]) / bandwidth) ** 2).sum(axis=1)
        density *= prior.density(grid)
        cumulative = np.interp(grid, values, below)
        return cls(grid, density / np.trapezoid(density, grid), cumulative, float(values.mean()))

    def __repr__(self) -> str:
        lower, upper = self.interval()
        return f"Posterior(median {self.median:.3g}, 90% interval {lower:.3g} to {upper:.3g})"

    def quantile(self, probability: float) -> float:
        return float(np.interp(SHARE.check("probability", probability), self.cumulative, self.grid))

    @property
    def median(self) -> float:
        return self.quantile(0.5)

    def interval(self, level: float = 0.9) -> tuple[float, float]:
        """The central interval that holds this share of the probability."""
        level = SHARE.check("level", level)
        return self.quantile((1 - level) / 2), self.quantile((1 + level) / 2)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Adequacy(Result):
    """Whether the fitted models can produce communities like the observed one."""

    p_value: float
    """Over all the checks together."""
    checks: pd.DataFrame
    """One row a check: what it looks for, the observed and the expected value, and its own p-value."""
    replicates: int
    seed: int

    @property
    def adequate(self) -> bool:
        return self.p_value > ADEQUACY_LEVEL

    @property
    def verdict(self) -> str:
        if self.adequate:
            return f"The adequacy check finds no misfit (p = {self.p_value:.2g})."
        symptom = self.checks["symptom"].iloc[int(np.argmax(self.checks["z"]))]
        return f"None of the three models fits (p = {self.p_value:.2g}): {symptom}."

    def to_frame(self) -> pd.DataFrame:
        return self.checks


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class AssemblyFit(Result):
    """How probable each assembly model is for one community, and how strong its process would be."""

    probabilities: pd.Series
    """By model, with equal prior probabilities."""
    tau_prior: TauPrior
    method: str
    tau: Mapping[str, Posterior] = field(default_factory=dict)
    """The posterior of τ under each model that has one, where the method gives it."""
    optimum: Posterior | None = None
    """The posterior of the favoured trait value under filtering."""
    seed: int = 1
    adequacy: Adequacy | None = None
    evidence: "Evidence | None" = None
    forest: Any = None
    abc: Any = None
    notes: tuple[str, ...] = ()
    """What a reader should know about the data, such as that the tree is a phylogram."""

    @property
    def best_model(self) -> str:
        return str(self.probabilities.idxmax())

    def tau_is_prior(self, model: str) -> bool:
        """Whether the data leave τ under this model about where the prior put it."""
        posterior, shares = self.tau[model], np.linspace(0.025, 0.975, 39)
        if len(posterior.grid) == 1:
            return self.tau_prior.fixed
        below = np.interp(self.tau_prior.quantile(shares), posterior.grid, posterior.cumulative)
        return bool(np.max(np.abs(below - shares)) < PRIOR_DISTANCE)

    def tau_at_edge(self, model: str) -> str:
        """The end of its prior, "lower" or "upper", against which τ's posterior is piled; empty if neither.

        Measured in shares of the prior from that end, the posterior's median is then within 0.15, and its
        nearest twentieth within a fifth of that distance: there is no sign of a peak inside the prior.
        """
        if self.tau_prior.fixed:
            return ""
        ours = [self.tau[model].quantile(share) for share in (0.05, 0.5, 0.95)]
        low, middle, high = self.tau_prior.share_below(ours)
        for end, near, median in (("lower", low, middle), ("upper", 1 - high, 1 - middle)):
            if median < 0.15 and near <= median / 5:
                return end
        return ""

    def tau_in_words(self, model: str) -> str:
        """The estimate, with an interval unless only the prior bounds it."""
        about = f"τ is about {self.tau[model].median:.3g}"
        if end := self.tau_at_edge(model):
            return f"{about} or {'less' if end == 'lower' else 'more'}: it lies at the {end} end of its prior"
        return "{} (90% interval {:.3g} to {:.3g})".format(about, *self.tau[model].interval())

    @property
    def verdict(self) -> str:
        sentences = [self._on_models(), self._on_tau()]
        if self.adequacy is not None and not self.adequacy.adequate:
            closest = _plain(self.best_model)
            sentences = [
                self.adequacy.verdict,
                f"The closest is {closest}, but do not rely on its estimates.",
            ]
        return " ".join(filter(None, sentences))

    def _on_models(self) -> str:
        ranked = sorted(self.probabilities.items(), key=lambda item: -item[1])
        named = [f"{_plain(str(model))} ({_percent(probability)})" for model, probability in ranked]
        if len(ranked) == 1:
            return f"Only {_plain(self.best_model)} was simulated, so no models were compared."
        if ranked[0][1] >= DECISIVE:
            return f"The data point to {named[0]}."
        rivals = max(2, sum(probability >= PLAUSIBLE for _, probability in ranked))
        if ranked[0][1] >= 3 * ranked[1][1]:
            return f"The data lean towards {named[0]} but do not rule out {' or '.join(named[1:rivals])}."
        return f"The data cannot tell {named[0]} from {' or '.join(named[1:rivals])}."

    def _on_tau(self) -> str:
        model = self.best_model
        if model not in self.tau or self.tau_prior.fixed:
            return ""
        if self.tau_is_prior(model):
            return f"They say little about the strength of {model}: τ's posterior is just its prior."
        return f"Under {model}, {self.tau_in_words(model)}."

    def to_frame(self) -> pd.DataFrame:
        """One row a model: its probability, and the median and 90% interval of its parameters."""
        table = self.probabilities.rename("probability").rename_axis("model").to_frame()
        optimum = {"filtering": self.optimum} if self.optimum else {}
        for name, posteriors in (("tau", self.tau), ("optimum", optimum)):
            for suffix, probability in (("", 0.5), ("_lower", 0.05), ("_upper", 0.95)):
                values = {model: each.quantile(probability) for model, each in posteriors.items()}
                table[name + suffix] = pd.Series(values, dtype=float)
        return table


def _plain(model: str) -> str:
    return _PLAIN_NAMES.get(model, model)


def _percent(probability: float) -> str:
    if probability > 0.995:
        return "over 99%"
    return "under 1%" if probability < 0.005 else f"{probability:.0%}"
