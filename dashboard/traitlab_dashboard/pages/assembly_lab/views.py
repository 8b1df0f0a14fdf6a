"""The plots of the Assembly lab."""

from functools import partial

from traitlab.assembly.models import MODELS
from traitlab_dashboard.board import View
from traitlab_dashboard.flow import Given
from traitlab_dashboard.plots import assembly
from traitlab_dashboard.plots.bars import BarData, Bars
from traitlab_dashboard.plots.chart import Chart, ChartData
from traitlab_dashboard.plots.community_tree import CommunityTree
from traitlab_dashboard.plots.confusion import Confusion
from traitlab_dashboard.plots.null_histogram import NullHistogram
from traitlab_dashboard.wording import percent


def _traits(now: Given) -> ChartData:
    if truth := now.community.truth:
        return assembly.trait_distributions(now.community, truth["model"], truth["tau"], truth["optimum"])
    return assembly.fitted_trait_distributions(now.community, now.fit)


def _traits_caption(now: Given) -> str:
    which = "true" if now.community.truth else "best-fitting"
    return f"The curve is an arrival's chance of staying (0 to 1) under the {which} model."


def _probabilities(now: Given) -> BarData:
    judged = now.judged
    return assembly.model_probabilities(
        {
            "likelihood": now.fit.probabilities,
            "forest": judged and judged.forest,
            "abc": judged and judged.abc,
        }
    )


def _tau(now: Given) -> ChartData:
    model = assembly.tau_model(now.fit)
    posteriors = {"likelihood": now.fit.tau[model], "abc": now.judged and now.judged.tau}
    return assembly.tau_posteriors(now.fit.tau_prior, posteriors, now.tau if now.model == model else None)


def _tau_caption(now: Given) -> str:
    model = assembly.tau_model(now.fit)
    stronger = "Smaller" if MODELS[model].centre == "optimum" else "Larger"
    return f"If it is {model}, {now.fit.tau_in_words(model)}. {stronger} is stronger."


def _dispersion_view(distance: str, metric: str) -> View:
    return View(
        heading=f"{metric.upper()} on the {'tree' if distance == 'phylogeny' else distance}",
        plot=NullHistogram,
        needs=("dispersion",),
        data=lambda now: assembly.dispersion_null(now.dispersion, distance, metric),
        caption=lambda now: assembly.dispersion_caption(now.dispersion, distance, metric),
    )


VIEWS = {
    "tree": View(
        heading="Tree and traits",
        plot=CommunityTree,
        needs=("community",),
        data=lambda now: now.community,
        caption=lambda now: (
            f"{len(now.community)} of the pool's {len(now.community.pool)} species live here. "
            "A bar is a species' trait."
        ),
    ),
    "traits": View(
        heading="Who gets in", plot=Chart, needs=("community", "fit"), data=_traits, caption=_traits_caption
    ),
    "probabilities": View(
        heading="Model probabilities",
        plot=Bars,
        needs=("fit",),
        extras=("judged",),
        data=_probabilities,
        caption=lambda now: (
            "The likelihood uses every trait value; the forest and ABC compare statistics with simulations."
        ),
    ),
    "tau": View(
        heading="Posterior of τ",
        plot=partial(Chart, legend_columns=4),
        needs=("fit",),
        extras=("judged",),
        data=_tau,
        caption=_tau_caption,
    ),
    "importance": View(
        heading="Forest importance",
        plot=Bars,
        needs=("learned",),
        settings=("importance",),
        data=lambda now: assembly.importance(now.learned.forest, now.importance),
        caption=lambda now: (
            "The statistics that the forest leans on most: "
            f"{now.learned.forest.trees} trees, {now.learned.simulations:,} simulations."
        ),
    ),
    "confusion": View(
        heading="Confusion matrix",
        plot=Confusion,
        needs=("learned",),
        data=lambda now: now.learned.forest.confusion.rename(index=str.capitalize, columns=str.capitalize),
        caption=lambda now: (
            f"The forest errs on {percent(now.learned.forest.oob_error)} of simulations "
            "that its trees never saw (out of bag)."
        ),
    ),
    "abc_models": View(
        heading="Accepted simulations: model",
        plot=Chart,
        needs=("judged",),
        data=lambda now: assembly.abc_rejection(now.judged.rejection),
        caption=lambda now: f"{now.judged.rejection.verdict} Their models' shares are ABC's probabilities.",
    ),
    "abc_tau": View(
        heading="Accepted simulations: τ",
        plot=Chart,
        needs=("judged",),
        data=lambda now: assembly.abc_rejection(now.judged.tau_rejection),
        caption=lambda now: f"{now.judged.tau_rejection.verdict} Their values of τ are ABC's posterior.",
    ),
    **{
        f"{metric}_{distance}": _dispersion_view(distance, metric)
        for distance in ("phylogeny", "trait")
        for metric in assembly.DISPERSION_METRICS
    },
}
