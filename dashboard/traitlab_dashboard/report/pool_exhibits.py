"""The figures of a pool's results."""

from dataclasses import replace

import numpy as np
import pandas as pd

from traitlab.assembly.dispersion import Dispersion
from traitlab.assembly.fit import Adequacy, AssemblyFit
from traitlab.data.pool import Community, Pool
from traitlab_dashboard.plots import assembly
from traitlab_dashboard.plots.bars import BarData, Bars
from traitlab_dashboard.plots.chart import Chart
from traitlab_dashboard.plots.colours import PURPLE
from traitlab_dashboard.plots.communities import Communities, CommunitiesData
from traitlab_dashboard.plots.community_tree import CommunityTree
from traitlab_dashboard.plots.null_histogram import NullHistogram
from traitlab_dashboard.report.exhibits import Exhibit
from traitlab_dashboard.wording import p_text

MOST_TIPS = 1000


def communities_exhibit(table: pd.DataFrame, trait: str, chosen: str | None = None) -> Exhibit:
    data = CommunitiesData(table, trait, chosen)
    caption = "A bar is a community: filtering at the bottom, neutral in the middle, competition on top."
    if len(data.shown) < (count := (table["trait"] == trait).sum()):
        why = "evenly sampled" if len(data.shown) < len(data.analysed) else "the rest could not be analysed"
        caption += f" {len(data.shown):,} of {count:,} are drawn ({why})."
    return Exhibit("All communities", Communities, data, caption, height=400)


def _sample(community: Community) -> Community:
    """Species evenly spaced along the tree, with the two extremes of the trait."""
    pool = community.pool
    kept = np.arange(len(pool)) % -(-len(pool) // MOST_TIPS) == 0
    kept[[pool.trait.argmin(), pool.trait.argmax()]] = True
    return Community(Pool(pool.trait[kept], pool.tree), pool.species[kept & community.present])


def tree_exhibit(community: Community) -> Exhibit:
    shown = community if len(community.pool) <= MOST_TIPS else _sample(community)
    caption = f"{len(community):,} of the pool's {len(community.pool):,} species live here."
    if shown is not community:
        caption += f" An even sample of {len(shown.pool):,} is drawn."
    if community.pool.tree is None:
        caption += " With no tree, they stand in order of the trait."
    return Exhibit("Tree and traits", CommunityTree, shown, caption)


def probability_exhibit(method: str, probabilities: pd.Series) -> Exhibit:
    bars = assembly.model_probabilities({method: probabilities})
    return Exhibit("Model probabilities", Bars, bars, "Before the data, all models were equally probable.")


def _tau_exhibit(fit: AssemblyFit | None) -> Exhibit:
    exhibit = Exhibit("Posterior of τ", Chart)
    if fit is None:
        return exhibit
    if fit.tau_prior.fixed or not fit.tau:
        return replace(exhibit, message=f"τ was not estimated. Its prior is {fit.tau_prior}.")
    model = assembly.tau_model(fit)
    posterior = fit.tau[model]
    caption = f"Under {model}, {fit.tau_in_words(model)}."
    if fit.tau_is_prior(model):
        caption += " That is little more than the prior."
    return replace(
        exhibit, data=assembly.tau_posteriors(fit.tau_prior, {fit.method: posterior}), caption=caption
    )


def adequacy_exhibit(adequacy: Adequacy | None) -> Exhibit:
    if adequacy is None:
        return Exhibit("Adequacy check", Bars)
    p = adequacy.checks["p_value"]
    rows = pd.DataFrame(
        {
            "name": p.index.str.capitalize(),
            "value": -np.log10(p.to_numpy()),
            "p_value": p.to_numpy(),
            "text": list(map(p_text, p)),
            "colour": PURPLE,
        }
    )
    bars = BarData(
        rows=rows, axis_label="Misfit, −log₁₀ p", largest=np.log10(adequacy.replicates + 1), margin=0.5
    )
    return Exhibit("Adequacy check", Bars, bars, adequacy.verdict)


def fit_exhibits(fit: AssemblyFit | None, community: Community | None) -> list[Exhibit]:
    """Those that need the fit, which is None while it is computed."""
    exhibits = [_tau_exhibit(fit)]
    if community is not None:
        caption = "The curve is an arrival's chance of staying, from 0 to 1, under the most probable model."
        chart = fit and assembly.fitted_trait_distributions(community, fit)
        exhibits.insert(0, Exhibit("Who gets in", Chart, chart, caption))
    return [*exhibits, adequacy_exhibit(fit.adequacy if fit else None)]


def dispersion_exhibits(dispersion: Dispersion | None, *, with_tree: bool = True) -> list[Exhibit]:
    exhibits = []
    for distance, where in (("phylogeny", "tree"), ("trait", "trait"))[not with_tree :]:
        for metric in assembly.DISPERSION_METRICS:
            exhibit = Exhibit(f"{metric.upper()} on the {where}", NullHistogram)
            if dispersion is None:
                exhibits.append(exhibit)
            elif (distance, metric) in dispersion.nulls:
                null = assembly.dispersion_null(dispersion, distance, metric)
                caption = assembly.dispersion_caption(dispersion, distance, metric)
                exhibits.append(replace(exhibit, data=null, caption=caption))
    return exhibits


def _headed(table: pd.DataFrame, headings: dict[str, str]) -> pd.DataFrame:
    return table[list(headings)].rename(columns=headings)


def fit_tables(fit: AssemblyFit) -> dict[str, pd.DataFrame]:
    headings = {"model": "Model", "probability": "Probability"}
    for name, heading in (("tau", "τ"), ("optimum", "Optimum")):
        headings |= {name: heading, f"{name}_lower": f"{heading}, 5%", f"{name}_upper": f"{heading}, 95%"}
    tables = {"Models": _headed(fit.to_frame().reset_index(), headings)}
    if fit.adequacy is not None:
        headings = {"check": "Check", "z": "z", "p_value": "p", "symptom": "A small p would mean that"}
        tables["Adequacy check"] = _headed(fit.adequacy.checks.reset_index(), headings)
    return tables


def dispersion_tables(dispersion: Dispersion) -> dict[str, pd.DataFrame]:
    headings = {
        "distance": "Distance",
        "index": "Index",
        "value": "Value",
        "observed": "Observed distance",
        "null_mean": "Expected",
        "p_two_sided": "Two-sided p",
        "pattern": "Pattern",
    }
    return {"Dispersion tests": _headed(dispersion.to_frame(), headings)}
