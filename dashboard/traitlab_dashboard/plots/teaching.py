"""What to draw when a method is taken apart for a lesson."""

from dataclasses import replace

import numpy as np
import pandas as pd

from traitlab.assembly.abc_rejection import Rejection
from traitlab.assembly.models import MODELS
from traitlab.assembly.reference import ReferenceTable
from traitlab.data.pool import Community
from traitlab.interaction.shuffles import Shuffles
from traitlab_dashboard.plots.abundance_table import TableData
from traitlab_dashboard.plots.bars import BarData
from traitlab_dashboard.plots.base import padded
from traitlab_dashboard.plots.chart import ChartData, Series, steps, upright
from traitlab_dashboard.plots.colours import BLUE, GREEN, INK, PALE, PURPLE, SKY, VERMILION, Look, look
from traitlab_dashboard.plots.interaction import ordered_table
from traitlab_dashboard.wording import percent

SCORE = "Pattern score"
_BINS = 30
_MOST_POINTS = 1000
_LATEST = Look(PURPLE, marker="star")


def shuffled_table(replay: Shuffles, shuffles: int, trait: str, variable: str) -> TableData:
    survey = replay.survey_after(shuffles)
    table = ordered_table(survey, trait, variable)
    return replace(table, site_order=f"shuffled {table.site_order}") if shuffles else table


def shuffle_scores(replay: Shuffles, shuffles: int) -> ChartData:
    """The first scores, piled in bins that stay put as more arrive. One edge lies on the observed score."""
    width = max(replay.statistics.max(initial=0), replay.observed) / _BINS or 1.0
    below = int(np.ceil(replay.observed / width))
    edges = replay.observed + width * np.arange(-below, _BINS - below + 3)
    # The test's own count decides the side, so that a tie lost in rounding is drawn as it is counted.
    scores = np.sort(replay.statistics[:shuffles])
    lower, higher = np.split(scores, [shuffles - replay.as_large_after(shuffles)])
    piles = [np.histogram(part, edges)[0] for part in (lower, np.maximum(higher, replay.observed))]
    top = 1.1 * max(5, *(pile.max() for pile in piles))
    latest = replay.statistics[:shuffles][-1:]
    return ChartData(
        x_label=SCORE,
        y_label="Shuffles",
        areas=[
            steps("Lower than the survey", edges.clip(0), piles[0], Look(SKY)),
            steps("As high or higher", edges.clip(0), piles[1], Look(VERMILION)),
        ],
        points=[Series("Latest shuffle", latest, [0.03 * top] * len(latest), _LATEST, 18)],
        lines=[
            steps("_outline", edges.clip(0), piles[0] + piles[1], Look(SKY)),
            upright("The real survey", replay.observed, top, Look(INK, "dashed")),
        ],
        x_range=(-width / 2, edges[-1]),
        y_range=(0, top),
    )


def arrivals(community: Community, trace: pd.DataFrame, tries: int) -> ChartData:
    """The first rows of `colonisation`, with the acceptance curve that the latest of them met."""
    truth, so_far = community.truth or {}, trace.head(tries)
    grid = np.linspace(*padded(community.pool.trait), 150)
    centre = trace["centre"].iloc[max(len(so_far) - 1, 0)]
    rule = MODELS[truth["model"]]
    chance = np.ones_like(grid) if np.isnan(centre) else rule.acceptance(grid, centre, truth["tau"])
    groups = (
        (
            "Failed",
            so_far[~so_far["accepted"]].tail(_MOST_POINTS),
            Look(VERMILION, marker="inverted_triangle"),
            10,
        ),
        ("Stayed", so_far[so_far["accepted"]], Look(GREEN), 11),
        ("Latest", so_far.tail(1), _LATEST, 26),
    )
    return ChartData(
        x_label="Trait",
        y_label="Chance of staying",
        points=[
            Series(name, rows["trait"], rows["acceptance"], style, size, list(rows["species"]))
            for name, rows, style, size in groups
        ],
        lines=[Series("Rule", grid, chance, Look(look(truth["model"]).colour))],
        x_range=(grid[0], grid[-1]),
        y_range=(-0.05, 1.07),
    )


def residents(community: Community, trace: pd.DataFrame) -> ChartData:
    """The traits of those accepted in ``trace``, among the pool's."""
    in_pool, edges = np.histogram(community.pool.trait, 16)
    stayed = np.histogram(trace["trait"][trace["accepted"]], edges)[0]
    return ChartData(
        x_label="Trait",
        y_label="Species",
        areas=[steps("Pool", edges, in_pool, Look(PALE)), steps("Residents", edges, stayed, Look(GREEN))],
        lines=[steps("_outline", edges, stayed, Look(GREEN))],
        x_range=padded(community.pool.trait),
        y_range=(0, 1.07 * in_pool.max()),
    )


def variance_by_tau(
    table: ReferenceTable, rejection: Rejection | None = None, observed: float = 0.0
) -> ChartData:
    """Simulations by their τ and their trait variance and, given a ``rejection``, by their fate."""
    tau, variance = table.parameters["tau"].to_numpy(), table.statistics["Var.Tr"].to_numpy()
    ends = padded(tau, 0.02)
    lines = []
    groups = [("Simulations", np.arange(len(tau)), Look(BLUE), 4)]
    if rejection is not None:
        accepted = rejection.simulations["accepted"].to_numpy()
        groups = [
            ("Rejected", np.flatnonzero(~accepted), Look(PALE), 4),
            ("Accepted", np.flatnonzero(accepted), look("abc"), 8),
        ]
        lines = [Series("Observed", ends, [observed] * 2, Look(INK, "dashed"))]
    return ChartData(
        x_label="τ of the simulation",
        y_label="Trait variance in the community",
        points=[
            Series(name, tau[rows[:_MOST_POINTS]], variance[rows[:_MOST_POINTS]], style, size)
            for name, rows, style, size in groups
        ],
        lines=lines,
        x_range=ends,
        y_range=(0, 1.05 * max(variance.max(), observed)),
    )


def labelled_examples(table: ReferenceTable) -> ChartData:
    """The first simulations of each model, by the trait variance of their pool and of their community."""
    shown = table.statistics.groupby(np.asarray(table.model), sort=False).head(150)
    models = np.asarray(table.model)[table.statistics.index.isin(shown.index)]
    ends = [0, shown["VrRegTr"].max()]
    return ChartData(
        x_label="Trait variance in the pool",
        y_label="Trait variance in the community",
        points=[
            Series(MODELS[str(model)].label, rows["VrRegTr"], rows["Var.Tr"], look(str(model)), 7)
            for model, rows in shown.groupby(models, sort=False)
        ],
        lines=[Series("_equal", ends, ends, Look(INK, "dashed"))],
    )


def patterns_found(shares: pd.DataFrame) -> BarData:
    """From `dispersion_patterns`. A pattern has the colour of the model that it is usually read as."""
    read_as = {"clustered": "filtering", "random": "neutral", "overdispersed": "competition"}
    rows = [
        {
            "name": f"{label}: {'no pattern' if pattern == 'random' else pattern}",
            "value": 100 * share,
            "text": percent(share),
            "colour": look(read_as[str(pattern)]).colour,
        }
        for distance, label in (("phylogeny", "Tree"), ("trait", "Trait"))
        for pattern, share in shares.loc[distance].items()
    ]
    return BarData(rows=pd.DataFrame(rows), axis_label="Communities (%)", largest=100, margin=0.4)
