"""The Trait × environment lab's tabs and verdict."""

import math
from collections.abc import Sequence

from traitlab_dashboard.flow import Given
from traitlab_dashboard.pages.interaction_lab.settings import SIMULATORS, InteractionSettings
from traitlab_dashboard.pages.interaction_lab.steps import STEPS
from traitlab_dashboard.pages.interaction_lab.views import VIEWS, has_link
from traitlab_dashboard.pages.lab import Lab
from traitlab_dashboard.plots.replicates import rate
from traitlab_dashboard.wording import percent

_SIMULATED = {
    "shuffling": ("table", "null_sites", "rates", "slopes", "null_species", "p_histograms"),
    "compare": ("curves", "p_values"),
    "fits": ("lasso_path", "lasso_curves", "residuals"),
}
_REAL = _SIMULATED | {
    "shuffling": ("table", "means", "null_sites", "p_values", "slopes", "null_species"),
    "compare": ("p_values",),
}
_CLEARLY_INFLATED = 0.08


class InteractionLab(Lab):
    settings_class = InteractionSettings
    steps = STEPS
    views = VIEWS

    @staticmethod
    def views_for(settings: InteractionSettings) -> Sequence[str]:
        return (_SIMULATED if settings.simulated else _REAL)[settings.tab]

    @staticmethod
    def verdict_steps(settings: InteractionSettings) -> Sequence[str]:
        return ("question", "many" if settings.simulated else "shuffled")

    @staticmethod
    def verdict(now: Given) -> str:
        if now.data not in SIMULATORS:
            return "Testing…" if now.shuffled is None else now.shuffled.verdict
        truth = "There is a real link here" if has_link(now) else "There is no link here"
        if now.many is None or math.isnan(sites := rate(now.many, now.test, "sites")):
            return f"{truth}. Simulating many surveys to see how often the tests find one…"
        maximum, two_way = (percent(rate(now.many, method)) for method in (now.test, "two_way"))
        if has_link(now):
            return (
                f"{truth}: the max test finds it in {maximum} of surveys and the two-way test in {two_way}."
            )
        joined = "yet" if sites >= _CLEARLY_INFLATED else "and"
        return (
            f"{truth}, {joined} the site test finds one in {percent(sites)} of surveys; "
            f"the max test does in {maximum} and the two-way test in {two_way}."
        )
