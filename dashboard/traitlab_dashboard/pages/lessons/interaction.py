"""The Trait × environment lab, with what only lessons need."""

import math
from dataclasses import replace
from functools import partial

import traitlab as tl
from traitlab.interaction.analysis import LEVEL, InteractionResult
from traitlab.interaction.shuffles import Shuffles, shuffle_sites
from traitlab_dashboard.board import View
from traitlab_dashboard.flow import Given, Step, those_applying
from traitlab_dashboard.pages.interaction_lab.settings import (
    SIMULATOR_SETTINGS,
    SIMULATORS,
    InteractionSettings,
)
from traitlab_dashboard.pages.interaction_lab.steps import STEPS
from traitlab_dashboard.pages.interaction_lab.views import VIEWS
from traitlab_dashboard.pages.lessons.stage import NOT_YET, Counter, Figure, Stage
from traitlab_dashboard.plots import interaction, replicates, teaching
from traitlab_dashboard.plots.abundance_table import AbundanceTable, TableData
from traitlab_dashboard.plots.bars import BarData
from traitlab_dashboard.plots.chart import Chart
from traitlab_dashboard.wording import p_text, percent

MOST_SHUFFLES = 3000


class InteractionLessonSettings(InteractionSettings):
    shuffles = Counter(
        1,
        bounds=(0, MOST_SHUFFLES),
        adds={"+1": 1, "+10": 10, "+1,000": 1000},
        label="Shuffle",
        doc=f"Deal the variable's values out to the sites again, up to {MOST_SHUFFLES:,} times.",
    )

    @property
    def comparing(self) -> bool:
        """A step can show the curves whatever the lab's tab."""
        return self.simulated


def _replay(given: Given) -> Shuffles:
    survey, traits, _, variable = given.question
    return shuffle_sites(
        survey, trait=traits, variable=variable, method=given.test, resamples=MOST_SHUFFLES, seed=given.seed
    )


def _hidden_table(given: Given) -> TableData:
    if given.data not in SIMULATORS:
        raise tl.InputError("Only a simulated survey has an unmeasured trait that can be shown.")
    draw = SIMULATORS[given.data](**those_applying(given, SIMULATOR_SETTINGS)).draw(given.seed)
    survey = given.question.survey
    with_hidden = tl.Survey(survey.abundance, survey.traits.assign(z=draw.hidden_trait), survey.environment)
    return interaction.ordered_table(with_hidden, "z", given.question.variable)


def _two_way(given: Given) -> InteractionResult:
    survey, traits, _, variable = given.question
    return tl.interaction_test(survey, trait=traits, variable=variable, method="two_way", seed=given.seed)


def _done(now: Given) -> int:
    """A small survey runs out of new arrangements before the counter does."""
    return min(now.shuffles, len(now.replay))


def _latest_score(now: Given) -> str:
    return f"{now.replay.statistics[_done(now) - 1] if _done(now) else now.replay.observed:,.1f}"


def _first_rates(now: Given, tests: int) -> BarData:
    rates = replicates.rejection_rates(now.many)
    return replace(rates, rows=rates.rows.head(tests))


def _rates_view(tests: int) -> View:
    """The lab's rates, without the tests that the student has yet to meet."""
    heading = VIEWS["rates"].heading if tests > 1 else "How often the test finds a link"
    return replace(VIEWS["rates"], heading=heading, data=partial(_first_rates, tests=tests))


def _null_view(by: str) -> View:
    """The lab's histogram, in the words of the first lesson."""
    view = VIEWS[f"null_{by}"]
    return replace(
        view,
        data=lambda now: replace(view.data(now), statistic=teaching.SCORE),
        caption=lambda now: f"The {by} test on this survey: {_p('shuffled', f'p_{by}').write(now)}.",
    )


def _rate(method: str | None, half: str = "overall") -> Figure:
    def write(now: Given) -> str:
        share = replicates.rate(now.many, method or now.test, half)
        return NOT_YET if math.isnan(share) else percent(share)

    return Figure(("many",), write)


def _p(step: str, name: str) -> Figure:
    def write(now: Given) -> str:
        p = getattr(getattr(now, step), name)
        return f"{p_text(p)} ({'' if p <= LEVEL else 'not '}significant)"

    return Figure((step,), write)


STAGE = Stage(
    lab_settings=InteractionSettings,
    settings=InteractionLessonSettings,
    steps=STEPS
    | {
        "replay": Step(_replay, ("question", "test", "seed")),
        "hidden_table": Step(_hidden_table, ("question", "data", "seed", *SIMULATOR_SETTINGS)),
        "two_way": Step(_two_way, ("question", "seed")),
    },
    views=VIEWS
    | {
        "shuffled_table": View(
            heading="After the latest shuffle",
            plot=AbundanceTable,
            needs=("question", "replay"),
            settings=("shuffles",),
            data=lambda now: teaching.shuffled_table(
                now.replay, _done(now), now.question.trait, now.question.variable
            ),
            caption=lambda now: (
                f"Shuffle {_done(now):,}. Each site keeps its counts, but has a new place in the order."
                if _done(now)
                else "No shuffle yet: this is the survey as observed."
            ),
        ),
        "scores": View(
            heading="Scores of the shuffles",
            plot=partial(Chart, legend_columns=2),
            needs=("replay",),
            settings=("shuffles",),
            data=lambda now: teaching.shuffle_scores(now.replay, _done(now)),
            caption=lambda now: "Each shuffle adds its score to the pile.",
        ),
        "hidden_table": View(
            heading="Sorted by the unmeasured trait",
            plot=AbundanceTable,
            needs=("hidden_table",),
            data=lambda now: now.hidden_table,
            caption=lambda now: (
                "The same counts, with the species in order of z. No field study can see this."
            ),
        ),
        "null_sites": _null_view("sites"),
        "null_species": _null_view("species"),
        "sites_rate": _rates_view(1),
        "both_rates": _rates_view(2),
        "max_rates": _rates_view(3),
    },
    figures={
        "score": Figure(("replay",), lambda now: f"{now.replay.observed:,.1f}"),
        "latest_score": Figure(("replay",), _latest_score),
        "shuffles_done": Figure(("replay",), lambda now: f"{_done(now):,}"),
        "as_large": Figure(("replay",), lambda now: f"{now.replay.as_large_after(_done(now)):,}"),
        "p_so_far": Figure(("replay",), lambda now: f"{now.replay.p_value_after(_done(now)):.2g}"),
        "p_sites": _p("shuffled", "p_sites"),
        "p_species": _p("shuffled", "p_species"),
        "p_max": _p("shuffled", "p_value"),
        "p_two_way": _p("two_way", "p_value"),
        "surveys": Figure(("many",), lambda now: f"{now.many.done:,}"),
        "sites_rate": _rate(None, "sites"),
        "species_rate": _rate(None, "species"),
        "max_rate": _rate(None),
        "two_way_rate": _rate("two_way"),
    },
)
