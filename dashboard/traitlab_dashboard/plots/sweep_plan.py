"""The plots of study planning."""

from dataclasses import replace
from typing import TYPE_CHECKING, cast

from traitlab_dashboard.plots.sweep import Panel, curve_panels, map_panels
from traitlab_dashboard.plots.sweep_map import MapData

if TYPE_CHECKING:
    from traitlab.studies.pool_plan import PoolPlan
    from traitlab.studies.survey_plan import SurveyPlan


def survey_plan_panels(plan: "SurveyPlan") -> list[Panel]:
    """The power of each design, with the smallest that is enough in a frame; and power against sites."""
    grid, design = plan.sweep.spec.grid, plan.smallest_design
    marked = (
        [] if design is None else [(grid["n_sites"].index(design[0]), grid["n_species"].index(design[1]))]
    )
    heat = next(map_panels(plan.sweep, "power"))
    caption = "The frame marks the smallest design that reaches 80%." if marked else ""
    framed = Panel(
        "Power of each design", replace(cast(MapData, heat.data), marked=marked), heat.marks, caption
    )
    curves = list(curve_panels(plan.sweep, "power"))
    return [framed, replace(curves[0], title="Power against sites")] if len(curves) == 1 else [framed]


def pool_plan_panels(plan: "PoolPlan") -> list[Panel]:
    """How often filtering, and competition, is detected along τ."""
    senses = ("Filtering is stronger to the left.", "Competition is stronger to the right.")
    panels = zip(curve_panels(plan.sweep, "detection_rate"), senses, strict=True)
    return [replace(panel, caption=f"{sense} {panel.caption}") for panel, sense in panels]
