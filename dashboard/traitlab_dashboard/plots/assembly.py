"""What to draw for a community and the inferences about its assembly."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from traitlab.assembly.fit import AssemblyFit, Posterior
from traitlab.assembly.models import MODELS
from traitlab.assembly.priors import TauPrior
from traitlab.assembly.statistics import STATISTIC_LABELS
from traitlab.data.pool import Community
from traitlab_dashboard.plots.bars import BarData
from traitlab_dashboard.plots.chart import ChartData, Series, steps, upright
from traitlab_dashboard.plots.colours import GREEN, INK, PALE, SKY, Look, look
from traitlab_dashboard.plots.null_histogram import NullData
from traitlab_dashboard.wording import p_text, percent

if TYPE_CHECKING:
    from traitlab.assembly.abc_rejection import Rejection
    from traitlab.assembly.dispersion import Dispersion
    from traitlab.assembly.forest import Forest

METHOD_LABELS = {"likelihood": "Likelihood", "forest": "Forest", "abc": "ABC"}
DISPERSION_METRICS = {"mpd": "Mean pairwise distance", "mntd": "Mean nearest-neighbour distance"}
_MOST_SIMULATIONS = 1200


def trait_distributions(
    community: Community, model: str, tau: float | None, optimum: float | None
) -> ChartData:
    """The pool's and the community's traits, under the chance that the model gives each of being let in."""
    traits, rule = community.pool.trait.to_numpy(), MODELS[model]
    local = traits[community.present]
    in_pool, edges = np.histogram(traits, min(24, max(6, len(traits) // 5)))
    top = float(in_pool.max())
    grid = np.linspace(edges[0], edges[-1], 120)
    centre = optimum if rule.centre == "optimum" else local.mean()
    chance = rule.acceptance(grid, centre or 0.0, tau or 1.0)
    return ChartData(
        x_label=str(community.pool.trait.name).capitalize()
        if community.pool.simulated
        else str(community.pool.trait.name),
        y_label="Species",
        areas=[
            steps("Pool", edges, in_pool, Look(PALE)),
            steps("Community", edges, np.histogram(local, edges)[0], Look(GREEN)),
        ],
        lines=[Series("Acceptance", grid, 1.1 * top * chance, Look(look(model).colour))],
        y_range=(0, 1.15 * top),
    )


def fitted_trait_distributions(community: Community, fit: AssemblyFit) -> ChartData:
    """`trait_distributions` under the most probable model, at its posterior medians."""
    tau, optimum = fit.tau.get(fit.best_model), fit.optimum
    return trait_distributions(
        community, fit.best_model, tau.median if tau else None, optimum.median if optimum else None
    )


def model_probabilities(by_method: Mapping[str, pd.Series | None]) -> BarData:
    """One bar for each model and method. A method that has no answer yet keeps its place."""
    rows = [
        {
            "name": f"{model.capitalize()}: {METHOD_LABELS[method]}"
            if len(by_method) > 1
            else model.capitalize(),
            "value": np.nan if shares is None else shares[model],
            "text": "…" if shares is None else percent(shares[model]),
            "colour": look(model).colour,
        }
        for model in MODELS
        for method, shares in by_method.items()
    ]
    return BarData(rows=pd.DataFrame(rows), axis_label="Probability", largest=1, margin=0.3)


def tau_model(fit: AssemblyFit) -> str:
    """The most probable of the models that have a τ."""
    return str(fit.probabilities[list(fit.tau)].idxmax())


def tau_posteriors(
    prior: TauPrior, by_method: Mapping[str, Posterior | None], truth: float | None = None
) -> ChartData:
    """τ's prior and posteriors, on the scale on which the prior is flat. One to come keeps its legend."""
    scale = np.log10 if prior.log else np.asarray

    def curve(name: str, tau: np.ndarray, density: np.ndarray, style: Look) -> Series:
        return Series(name, scale(tau), density * tau * np.log(10) if prior.log else density, style)

    ends = np.array([prior.low, prior.high])
    flat = curve("Prior", ends, prior.density(ends), Look(PALE))
    curves = {
        method: Series(METHOD_LABELS[method], [], [], look(method))
        if posterior is None
        else curve(METHOD_LABELS[method], posterior.grid, posterior.density, look(method))
        for method, posterior in by_method.items()
    }
    top = 1.08 * max(2 * np.max(flat.y), *(np.max(drawn.y, initial=0) for drawn in curves.values()))
    areas = [flat, curves.pop("abc")] if "abc" in curves else [flat]
    marks = [] if truth is None else [upright("Truth", float(scale(truth)), top, Look(INK, "dashed"))]
    return ChartData(
        x_label="τ (log₁₀)" if prior.log else "τ",
        y_label="Density",
        areas=areas,
        lines=[*curves.values(), *marks],
        y_range=(0, top),
    )


def importance(forest: "Forest", measure: str, *, most: int = 8) -> BarData:
    best = forest.importance[measure].nlargest(most)
    rows = pd.DataFrame(
        {
            "name": [STATISTIC_LABELS[name] for name in best.index],
            "statistic": best.index,
            "value": best.clip(lower=0).to_numpy(),
            "text": "",
            "colour": look("forest").colour,
        }
    )
    return BarData(
        rows=rows, axis_label="Accuracy lost" if measure == "accuracy" else "Gini decrease", margin=0.05
    )


def abc_rejection(rejection: "Rejection") -> ChartData:
    """Simulations around the observed community: an even sample of those rejected and those accepted."""
    table = rejection.simulations
    rejected, accepted = (
        part.iloc[:: max(1, -(-len(part) // _MOST_SIMULATIONS))]
        for part in (table[~table["accepted"]], table[table["accepted"]])
    )
    points = [Series("Rejected", rejected["x"], rejected["y"], Look(PALE), 3)]
    for model, part in accepted.groupby("model", sort=False, observed=True):
        points.append(Series(str(model).capitalize(), part["x"], part["y"], look(str(model)), 5))
    points.append(
        Series(
            "Observed",
            rejection.observed[:1],
            rejection.observed[1:],
            Look(look("forest").colour, marker="star"),
            18,
        )
    )
    return ChartData(x_label=rejection.axes[0], y_label=rejection.axes[1], points=points)


def dispersion_null(result: "Dispersion", distance: str, metric: str) -> NullData:
    """``distance`` is "phylogeny" or "trait"; ``metric`` is "mpd" or "mntd"."""
    return NullData(
        null=result.nulls[distance, metric],
        observed=_dispersion_row(result, distance, metric)["observed"],
        statistic=DISPERSION_METRICS[metric],
        colour=PALE if distance == "phylogeny" else SKY,
        draws="Random communities",
    )


def dispersion_caption(result: "Dispersion", distance: str, metric: str) -> str:
    row = _dispersion_row(result, distance, metric)
    pattern = "no different from chance" if row["pattern"] == "random" else row["pattern"]
    return f"{row['index']} = {row['value']:.2f}, two-sided {p_text(row['p_two_sided'])}: {pattern}."


def _dispersion_row(result: "Dispersion", distance: str, metric: str) -> dict[str, Any]:
    place = list(result.nulls).index((distance, metric))
    return {name: column[place] for name, column in result.tests.items()}
