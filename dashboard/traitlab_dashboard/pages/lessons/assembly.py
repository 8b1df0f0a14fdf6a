"""The Assembly lab, with what only lessons need."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import param

import traitlab as tl
from traitlab.assembly.abc import Abc, prepare_abc
from traitlab.assembly.abc_rejection import Rejection
from traitlab.assembly.colonisation import colonisation
from traitlab.assembly.dispersion_patterns import dispersion_patterns
from traitlab.assembly.fit import Posterior
from traitlab.assembly.models import MODELS
from traitlab.assembly.reference import ReferenceTable
from traitlab.assembly.statistics import STATISTIC_LABELS
from traitlab_dashboard.board import View
from traitlab_dashboard.flow import Given, Step, those_applying
from traitlab_dashboard.pages.assembly_lab.settings import SIMULATOR_SETTINGS, AssemblySettings
from traitlab_dashboard.pages.assembly_lab.steps import STEPS
from traitlab_dashboard.pages.assembly_lab.views import VIEWS
from traitlab_dashboard.pages.lessons.stage import Counter, Figure, Stage
from traitlab_dashboard.plots import assembly, teaching
from traitlab_dashboard.plots.bars import Bars
from traitlab_dashboard.plots.chart import Chart, ChartData
from traitlab_dashboard.wording import percent

ALL_ARRIVALS = 100_000
ABC_SIMULATIONS = 4000
_FAILURES_DRAWN = 10
_POOL_SETTINGS = tuple(name for name in STEPS["community"].uses if name not in ("model", "tau"))


class AssemblyLessonSettings(AssemblySettings):
    arrivals = Counter(
        1,
        bounds=(0, ALL_ARRIVALS),
        adds={"+1": 1, "+10": 10, "Fill": ALL_ARRIVALS},
        label="Send",
        doc="Send species, each picked at random from those not yet here.",
    )
    summary = param.Selector(
        objects={"Trait variance alone": "variance", "All trait statistics": "all"},
        label="Compare by",
        doc="What ABC looks at to decide which simulations are similar.",
    )


class Accepted(NamedTuple):
    """ABC for τ under filtering. ``variance`` is that of the observed community's trait."""

    rejection: Rejection
    tau: Posterior
    variance: float


def _filtered(given: Given) -> ReferenceTable:
    """Communities filtered from the observed community's own pool, as the exact posterior assumes."""
    community = STEPS["community"].run(Given(**vars(given), model=None, tau=None))
    return tl.reference_table(
        pool=replace(community.pool, tree=None),
        n_local=len(community),
        models=("filtering",),
        rows_per_model=ABC_SIMULATIONS,
    )


def _prepared(given: Given) -> Abc:
    return prepare_abc(given.filtered, statistics=["Var.Tr"] if given.summary == "variance" else "trait")


def _accepted(given: Given) -> Accepted:
    observed = tl.summary_statistics(given.community, extended=True)
    return Accepted(
        given.prepared.rejection(observed, "filtering", tolerance=given.tolerance),
        given.prepared.tau(observed, "filtering", tolerance=given.tolerance),
        observed["Var.Tr"],
    )


def _patterns(given: Given) -> pd.DataFrame:
    if given.data != "simulated":
        raise tl.InputError("Many communities can be tested only with simulated data.")
    return dispersion_patterns(seed=given.seed, **those_applying(given, SIMULATOR_SETTINGS))


def _so_far(now: Given) -> pd.DataFrame:
    return now.colonisation.head(now.arrivals)


def _latest_arrival(now: Given) -> str:
    if not now.arrivals:
        return "No species has arrived yet."
    latest = _so_far(now).iloc[-1]
    fate = "stayed" if latest["accepted"] else "failed"
    full = " The community is now full." if now.arrivals >= len(now.colonisation) else ""
    chance = percent(latest["acceptance"])
    return f"The latest had trait {latest['trait']:.1f} and a chance of {chance}, and it {fate}.{full}"


def _abc_posterior(now: Given, *, exact: bool) -> ChartData:
    posteriors = {"abc": now.accepted.tau, "likelihood": now.fit.tau["filtering"] if exact else None}
    chart = assembly.tau_posteriors(
        now.fit.tau_prior, posteriors, now.tau if now.model == "filtering" else None
    )
    return replace(chart, lines=[line for line in chart.lines if np.size(line.x)])


def _abc_models(now: Given) -> ChartData:
    """Only the models are listed, so that the legend keeps to one row and the plot to one size."""
    chart = VIEWS["abc_models"].data(now)
    points = [
        group if group.name.lower() in MODELS else replace(group, name=f"_{group.name}")
        for group in chart.points
    ]
    return replace(chart, points=points)


def _tries(now: Given) -> str:
    tries = len(_so_far(now)) + _so_far(now)["skipped"].sum()
    return f"{tries:,}" if tries <= 1e9 else "over a billion"


def _abc_posterior_view(heading: str, caption: str, *, exact: bool) -> View:
    return View(
        heading=heading,
        plot=partial(Chart, legend_columns=4),
        needs=("accepted", "fit"),
        data=partial(_abc_posterior, exact=exact),
        caption=lambda now: caption,
    )


def _estimate(posterior: Posterior) -> str:
    lower, upper = posterior.interval()
    return f"{posterior.median:.3g} (90% interval {lower:.3g} to {upper:.3g})"


def _probability(model: str) -> Figure:
    return Figure(("fit",), lambda now: percent(now.fit.probabilities[model]))


def _share(distance: str, pattern: str) -> Figure:
    return Figure(("patterns",), lambda now: percent(now.patterns.loc[distance, pattern]))


def _mistakes(now: Given, model: str, others: list[str]) -> str:
    confusion = now.learned.forest.confusion
    return f"{confusion.loc[model, others].sum() + confusion.loc[others, model].sum():,}"


def _pattern(distance: str) -> Figure:
    def write(now: Given) -> str:
        return now.dispersion.to_frame().set_index(["distance", "metric"]).loc[(distance, "mpd"), "pattern"]

    return Figure(("dispersion",), write)


STAGE = Stage(
    lab_settings=AssemblySettings,
    settings=AssemblyLessonSettings,
    steps=STEPS
    | {
        "colonisation": Step(
            lambda given: colonisation(given.community, most_rejections=_FAILURES_DRAWN), ("community",)
        ),
        "filtered": Step(_filtered, _POOL_SETTINGS),
        "prepared": Step(_prepared, ("filtered", "summary")),
        "accepted": Step(_accepted, ("community", "prepared", "tolerance")),
        "patterns": Step(_patterns, ("data", "seed", *SIMULATOR_SETTINGS), slow="Testing many communities…"),
    },
    views=VIEWS
    | {
        "arrivals": View(
            heading="Arrivals and their chances",
            plot=partial(Chart, legend_columns=4),
            needs=("community", "colonisation"),
            settings=("arrivals",),
            data=lambda now: teaching.arrivals(now.community, now.colonisation, now.arrivals),
            caption=lambda now: (
                "A mark is one try, at the chance that it had then. "
                f"Of a long run of failures, only {_FAILURES_DRAWN} are drawn."
            ),
        ),
        "residents": View(
            heading="The community and its pool",
            plot=Chart,
            needs=("community", "colonisation"),
            settings=("arrivals",),
            data=lambda now: teaching.residents(now.community, _so_far(now)),
            caption=lambda now: "The traits of the species that have stayed, among those of the whole pool.",
        ),
        "likelihood": View(
            heading="Model probabilities",
            plot=Bars,
            needs=("fit",),
            data=lambda now: assembly.model_probabilities({"likelihood": now.fit.probabilities}),
            caption=lambda now: (
                "Judged from the traits of the pool and the community, without knowing the truth."
            ),
        ),
        "abc_simulations": View(
            heading="Simulated communities",
            plot=Chart,
            needs=("filtered",),
            data=lambda now: teaching.variance_by_tau(now.filtered),
            caption=lambda now: (
                "A dot is one community, filtered from the same pool with its own τ and optimum."
            ),
        ),
        "abc_accepted": View(
            heading="Accepted and rejected",
            plot=Chart,
            needs=("filtered", "accepted"),
            data=lambda now: teaching.variance_by_tau(
                now.filtered, now.accepted.rejection, now.accepted.variance
            ),
            caption=lambda now: now.accepted.rejection.verdict,
        ),
        "abc_posterior": _abc_posterior_view(
            "ABC's posterior of τ", "The accepted values of τ, smoothed.", exact=False
        ),
        "abc_and_exact": _abc_posterior_view(
            "ABC beside the exact posterior", "The likelihood's curve is the exact posterior.", exact=True
        ),
        "abc_models": replace(
            VIEWS["abc_models"],
            heading="Accepted simulations",
            data=_abc_models,
            caption=lambda now: (
                f"The star is the observed community. {now.judged.rejection.verdict} Pale dots are not."
            ),
        ),
        "abc_probabilities": View(
            heading="Model probabilities",
            plot=Bars,
            needs=("judged",),
            data=lambda now: assembly.model_probabilities({"abc": now.judged.abc}),
            caption=lambda now: "Each model's share of the accepted simulations.",
        ),
        "examples": View(
            heading="What the forest learns from",
            plot=Chart,
            needs=("learned",),
            data=lambda now: teaching.labelled_examples(now.learned.abc.table),
            caption=lambda now: (
                "A mark is one simulated community. On the line, it varies as much as its pool."
            ),
        ),
        "patterns": View(
            heading="MPD in many communities",
            plot=Bars,
            needs=("patterns",),
            data=lambda now: teaching.patterns_found(now.patterns),
            caption=lambda now: (
                f"{now.patterns.attrs['communities']} communities with these settings, each from a new pool."
            ),
        ),
    },
    figures={
        "tries": Figure(("colonisation",), _tries),
        "residents": Figure(("colonisation",), lambda now: f"{_so_far(now)['accepted'].sum():,}"),
        "latest_arrival": Figure(("colonisation",), _latest_arrival),
        "local_sd": Figure(
            ("community",), lambda now: f"{now.community.pool.trait[now.community.present].std():.1f}"
        ),
        "pool_sd": Figure(("community",), lambda now: f"{now.community.pool.trait.std():.1f}"),
        **{f"{model}_probability": _probability(model) for model in MODELS},
        "abc_simulations": Figure(("filtered",), lambda now: f"{len(now.filtered):,}"),
        "abc_accepted": Figure(
            ("accepted",), lambda now: f"{now.accepted.rejection.simulations['accepted'].sum():,}"
        ),
        "abc_tau": Figure(("accepted",), lambda now: _estimate(now.accepted.tau)),
        "exact_tau": Figure(("fit",), lambda now: _estimate(now.fit.tau["filtering"])),
        "abc_model": Figure(
            ("judged",), lambda now: f"{now.judged.abc.idxmax()} ({percent(now.judged.abc.max())})"
        ),
        "examples": Figure(("learned",), lambda now: f"{now.learned.simulations:,}"),
        "trees": Figure(("learned",), lambda now: f"{now.learned.forest.trees:,}"),
        "forest_error": Figure(("learned",), lambda now: percent(now.learned.forest.oob_error)),
        "neutral_mistakes": Figure(
            ("learned",),
            lambda now: _mistakes(now, "neutral", ["filtering", "competition"]),
        ),
        "opposite_mistakes": Figure(("learned",), lambda now: _mistakes(now, "filtering", ["competition"])),
        "top_statistic": Figure(
            ("learned",), lambda now: STATISTIC_LABELS[now.learned.forest.importance[now.importance].idxmax()]
        ),
        "tree_pattern": _pattern("phylogeny"),
        "trait_pattern": _pattern("trait"),
        **{
            f"{name}_{pattern}": _share(distance, pattern)
            for name, distance in (("tree", "phylogeny"), ("trait", "trait"))
            for pattern in ("clustered", "overdispersed")
        },
    },
)
