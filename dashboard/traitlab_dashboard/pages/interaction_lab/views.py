"""The plots of the Trait × environment lab."""

from functools import partial

from traitlab.interaction.analysis import LEVEL
from traitlab_dashboard.board import View
from traitlab_dashboard.flow import Given
from traitlab_dashboard.pages.interaction_lab.steps import REPLICATE_RESAMPLES
from traitlab_dashboard.plots import interaction, replicates
from traitlab_dashboard.plots.abundance_table import AbundanceTable
from traitlab_dashboard.plots.bars import Bars
from traitlab_dashboard.plots.chart import Chart
from traitlab_dashboard.plots.null_histogram import NullHistogram
from traitlab_dashboard.wording import p_text

_AXES = {
    "b_ze": "Unmeasured trait (b_ze)",
    "both": "Both unmeasured (b_ze = b_tx)",
    "b_te": "True link (b_te)",
    None: "Niche width (σ)",
}


def has_link(now: Given) -> bool:
    return now.case == "associated" if now.data == "gaussian" else bool(now.b_te)


def _pair(now: Given) -> tuple[str, str]:
    return now.question.trait, now.question.variable


def _null_view(by: str, comment: str) -> View:
    def caption(now: Given) -> str:
        result = now.shuffled
        p = getattr(result, f"p_{by}")
        return (
            f"{by.capitalize()} test: {p_text(p)}, {'' if p <= LEVEL else 'not '}significant. "
            + comment.format(p_text(result.p_value))
        )

    return View(
        heading=f"Shuffling {by}",
        plot=NullHistogram,
        needs=("shuffled",),
        data=lambda now: interaction.null_distribution(now.shuffled, by),
        caption=caption,
    )


def _rates_caption(now: Given) -> str:
    meaning = (
        "Power: higher is better." if has_link(now) else "False alarms: a valid test stays at the dashed 5%."
    )
    return f"{meaning} {now.many.done:,} surveys; whiskers are 95% Monte Carlo intervals."


def _curves_caption(now: Given) -> str:
    meaning = "Power" if has_link(now) or now.along == "b_te" else "False alarms"
    each = now.curves.done * now.replicates // now.curves.total
    return (
        f"{meaning} in the same {each:,} surveys a point, with {REPLICATE_RESAMPLES} resamples. "
        "The dashed line is 5%; bands are 95% Monte Carlo intervals."
    )


def _lasso_caption(now: Given) -> str:
    sites, species = (now.lasso.selected[by].ne(0).sum() for by in ("sites", "species"))
    terms = len(now.lasso.path.columns)
    return f"Trait terms kept, of {terms}: {sites} when sites are held out, {species} when species are."


VIEWS = {
    "table": View(
        heading="Abundance table",
        plot=AbundanceTable,
        needs=("question",),
        data=lambda now: interaction.ordered_table(now.question.survey, *_pair(now)),
        caption=lambda now: (
            f"Brighter is more (0 to {now.question.survey.abundance.to_numpy().max():,.0f}, log scale). "
            "A link shows as a bright diagonal."
        ),
    ),
    "slopes": View(
        heading="Species' slopes",
        plot=Chart,
        needs=("question", "slopes"),
        data=lambda now: interaction.slopes(now.slopes, *_pair(now)),
        caption=lambda now: "A dot is a species. When slopes scatter widely, chance alone tilts the line.",
    ),
    "means": View(
        heading="Sites' mean trait",
        plot=Chart,
        needs=("question", "means"),
        data=lambda now: interaction.site_trend(now.means, *_pair(now)),
        caption=lambda now: (
            "A dot is a site. Sites share their species, so the dots are not independent evidence."
        ),
    ),
    "null_sites": _null_view("sites", "It asks whether these species sort along the variable."),
    "null_species": _null_view("species", "The max test takes the larger of the two: {}."),
    "rates": View(
        heading="How often each test finds a link",
        plot=Bars,
        needs=("many",),
        data=lambda now: replicates.rejection_rates(now.many),
        caption=_rates_caption,
    ),
    "p_histograms": View(
        heading="p-values of many surveys",
        plot=partial(Chart, legend_columns=2),
        needs=("many",),
        data=lambda now: replicates.p_value_histograms(now.many),
        caption=lambda now: (
            "With no link, a valid test has no peak on the left: at most 5% of surveys fall in the first bar."
        ),
    ),
    "p_values": View(
        heading="Every test on this survey",
        plot=Bars,
        needs=("all_tests",),
        data=lambda now: interaction.p_values(now.all_tests),
        caption=lambda now: "Bars that pass the dashed line are significant at 5%.",
    ),
    "curves": View(
        heading="Tests compared",
        plot=Chart,
        needs=("curves",),
        data=lambda now: replicates.rate_curves(now.curves, _AXES[now.along]),
        caption=_curves_caption,
    ),
    "lasso_path": View(
        heading="Lasso path",
        plot=partial(Chart, legend_columns=2),
        needs=("lasso",),
        data=lambda now: interaction.lasso_path(now.lasso),
        caption=_lasso_caption,
    ),
    "lasso_curves": View(
        heading="Cross-validation",
        plot=partial(Chart, legend_columns=2),
        needs=("lasso",),
        data=lambda now: interaction.lasso_curves(now.lasso),
        caption=lambda now: (
            "Each upright line is the strongest penalty within one standard error of the best."
        ),
    ),
    "residuals": View(
        heading="Residuals",
        plot=Chart,
        needs=("residuals",),
        data=lambda now: interaction.residuals(now.residuals),
        caption=lambda now: (
            "An even band around zero means that the negative binomial describes the counts well."
        ),
    ),
}
