"""The Assembly lab's tabs and verdict."""

from collections.abc import Sequence

from traitlab_dashboard.flow import Given
from traitlab_dashboard.pages.assembly_lab.settings import AssemblySettings
from traitlab_dashboard.pages.assembly_lab.steps import STEPS
from traitlab_dashboard.pages.assembly_lab.views import VIEWS
from traitlab_dashboard.pages.lab import Lab

_TABS = {
    "process": ("tree", "traits", "probabilities", "tau", "importance", "confusion"),
    "abc": ("abc_models", "probabilities", "abc_tau", "tau"),
    "dispersion": ("tree", "mpd_phylogeny", "mntd_phylogeny", "traits", "mpd_trait", "mntd_trait"),
}


class AssemblyLab(Lab):
    settings_class = AssemblySettings
    steps = STEPS
    views = VIEWS

    @staticmethod
    def views_for(settings: AssemblySettings) -> Sequence[str]:
        return _TABS[settings.tab]

    @staticmethod
    def verdict_steps(settings: AssemblySettings) -> Sequence[str]:
        return ("fit",)

    @staticmethod
    def verdict(now: Given) -> str:
        if now.model is None:
            return now.fit.verdict
        truth = "neutral assembly" if now.tau is None else f"{now.model} with τ = {now.tau:g}"
        return f"The truth is {truth}. {now.fit.verdict}"
