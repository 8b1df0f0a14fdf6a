"""The case study of Ruffley et al. (2019): plant heights on the kipukas, with the paper's settings."""

from collections.abc import Mapping
from dataclasses import dataclass

from traitlab.assembly.abc import PAPER_EIGHT, prepare_abc
from traitlab.assembly.dispersion import dispersion_tests
from traitlab.assembly.fit import Posterior
from traitlab.assembly.forest import train_forest
from traitlab.assembly.inference import infer_assembly
from traitlab.assembly.priors import PAPER_TAU
from traitlab.assembly.reference import reference_table
from traitlab.data.examples import example_communities, example_pool
from traitlab.data.pool import Community
from traitlab.studies.papers import ruffley_published as published
from traitlab.studies.papers.comparison import Comparison, Figure
from traitlab.studies.papers.ruffley_specs import Effort, workable

_LABELS = {"forest": "The paper's forest", "abc": "The paper's ABC", "likelihood": "Likelihood"}


@dataclass(frozen=True, eq=False)
class Kipukas:
    """``tau`` holds each community's posteriors under filtering, by "abc" and by "likelihood"."""

    communities: Mapping[str, Community]
    tau: Mapping[str, Mapping[str, Posterior]]
    tables: Mapping[str, Comparison]


def kipuka_sites() -> dict[str, Community]:
    """All kipukas together, and B to I. Raises InputError if the data cannot be downloaded."""
    pool, presence = example_pool("kipuka"), example_communities("kipuka")
    return {str(name): Community(pool, row.index[row > 0]) for name, row in presence.iterrows()}


def analyse_kipukas(communities: Mapping[str, Community], effort: Effort, seed: int) -> Kipukas:
    """As in the paper, one table of simulated OU pools, at the richness of "ALL", judges every community.

    The likelihood uses the real pool and each community's own richness, with the same prior of τ.
    """
    whole, rows = communities["ALL"], effort.rows(10_000)
    table = reference_table(
        n_regional=len(whole.pool),
        n_local=len(whole),
        trait_model="OU",
        sigma2=0.77,
        alpha=0.2,
        tau=PAPER_TAU,
        rows_per_model=rows,
        extended=False,
        seed=seed,
    )
    forest = train_forest(table, statistics="paper", trees=effort.trees, seed=seed)
    abc = prepare_abc(table, statistics=PAPER_EIGHT)
    table_2, tau = [], {}
    for name, community in communities.items():
        fit = infer_assembly(community, tau_prior=PAPER_TAU, adequacy=False, seed=seed)
        tau[name] = {
            "abc": abc.tau(community, "filtering", tolerance=workable(0.01, rows)),
            "likelihood": fit.tau["filtering"],
        }
        by_method = {
            "forest": forest.votes(community),
            "abc": abc.probabilities(community, tolerance=workable(0.002, len(table))),
            "likelihood": fit.probabilities,
        }
        for method, shares in by_method.items():
            theirs = published.TABLE_2[name].get(method, ("",) * len(published.MODELS))
            table_2 += [
                (
                    {"community": name, "method": _LABELS[method], "model": model},
                    Figure(round(shares[model], 3)),
                    paper,
                )
                for model, paper in zip(published.MODELS, theirs, strict=True)
            ]
    medians = (
        (
            {"community": name, "species": len(communities[name]), "method": _LABELS[method]},
            Figure(posterior.median),
            published.KIPUKA_TAU.get(name, "") if method == "abc" else "",
        )
        for name, posteriors in tau.items()
        for method, posterior in posteriors.items()
    )
    errors = {
        "forest": forest.oob_error,
        "abc": abc.cross_validate(tolerance=workable(0.005, len(table)), seed=seed).error,
    }
    tables = {
        "table-2": Comparison.of("Table 2: the kipukas' model probabilities", table_2, across="model"),
        "figure-4": Comparison.of("Figure 4: median τ under filtering", medians, across="method"),
        "kipuka-checks": _checks(whole, errors, seed),
    }
    return Kipukas(communities, tau, tables)


def _checks(whole: Community, errors: Mapping[str, float], seed: int) -> Comparison:
    p_values = dispersion_tests(whole, seed=seed).set_index(["distance", "metric"])["p_value"]
    rows = [
        ({"figure": f"{_LABELS[method]}, % misclassified"}, Figure(100 * errors[method]), paper)
        for method, paper in published.KIPUKA_ERROR.items()
    ]
    rows += [
        ({"figure": f"{metric.upper()} on the {distance}, p"}, Figure(p_values[distance, metric]), paper)
        for (distance, metric), paper in published.KIPUKA_DISPERSION.items()
    ]
    return Comparison.of("The kipukas: error on their reference table, and dispersion tests of ALL", rows)
