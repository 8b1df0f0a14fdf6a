"""The analysis of a pool: every community by every trait, and then any one of them in depth."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from traitlab.assembly.adequacy import REPLICATES
from traitlab.assembly.dispersion import dispersion_nulls
from traitlab.assembly.fit import ADEQUACY_LEVEL, DECISIVE
from traitlab.assembly.inference import METHODS, infer_assembly
from traitlab.assembly.many import assembly_table
from traitlab.assembly.models import MODELS
from traitlab.assembly.priors import RELATIVE_TAU, as_tau_prior
from traitlab.data.pool import Community
from traitlab.errors import InputError
from traitlab.version import __version__
from traitlab_dashboard.report.analysis import Analysis, Cell
from traitlab_dashboard.report.exhibits import Detail, Exhibit
from traitlab_dashboard.report.inputs import Inputs
from traitlab_dashboard.report.references import cited_in

_UNDECIDED, _MISFIT, _NOT_ANALYSED = "undecided", "no model fits", "not analysed"
_MOST_OVERVIEWS = 12
_HOW = {
    "likelihood": "by their marginal likelihoods (Traitlab's own method; not peer-reviewed)",
    "forest": "by a random forest trained on communities simulated from the pool",
    "abc": "by approximate Bayesian computation on communities simulated from the pool",
}


@dataclass(frozen=True, eq=False)
class PoolAnalysis(Analysis):
    title = "Community assembly"

    @cached_property
    def findings(self) -> pd.Series:
        """For each row, the model that the data point to, or why there is none."""
        table = self.table
        found = table["best_model"].where(table[list(MODELS)].max(axis=1) >= DECISIVE, _UNDECIDED)
        return found.where(table["adequate"].fillna(True), _MISFIT).where(
            table["reason"] == "", _NOT_ANALYSED
        )

    @property
    def verdict(self) -> str:
        if len(self.table) == 1:
            return self.table["verdict"].iloc[0]
        count, traits = Counter(self.findings), len(self.reading.pools)
        whole = f"{len(self.reading.communities):,} communities"
        if traits > 1:
            whole = f"{len(self.table):,} combinations of community and trait"
        pointed = ", ".join(f"{model} in {count[model]:,}" for model in MODELS if count[model])
        rest = {
            _UNDECIDED: "Undecided: {:,}.",
            _MISFIT: "No model fits: {:,}.",
            _NOT_ANALYSED: "Not analysed: {:,}.",
        }
        found = f"the data point to {pointed}" if pointed else "none has a model that stands out"
        first = f"Of {whole}, {found} (at least {DECISIVE:.0%} probable)."
        return " ".join([first, *(text.format(count[name]) for name, text in rest.items() if count[name])])

    @property
    def readable(self) -> dict[str, pd.DataFrame]:
        table = self.table
        names = {"Community": table["community"], "Trait": table["trait"]}
        models = {model.capitalize(): table[model].round(3) for model in MODELS}
        # As in each community's verdict, τ is not quoted where it is only the prior or the model misfits.
        telling = ~table["tau_is_prior"].fillna(True) & (self.findings != _MISFIT)
        bound = table["tau_at_edge"].map({"lower": "or less", "upper": "or more"}).where(telling)
        tau = {"τ": table["tau"].where(telling)}
        if bound.notna().any():
            tau["Bound"] = bound.fillna("")
        dispersion: dict[str, pd.Series] = {}
        for name in table.columns[table.columns.str.endswith(("_nri", "_nti"))]:
            heading = f"{'Trait' if name.startswith('trait') else 'Tree'} {name[-3:].upper()}"
            dispersion |= {heading: table[name].round(2), f"{heading} p": table[f"{name}_p"].round(3)}
        return {
            "Every community": pd.DataFrame(
                {**names, "Species": table["n_local"], **models, **tau, "Finding": self.findings}
            ),
            "Dispersion (p near 0 is clustered, near 1 overdispersed)": pd.DataFrame(names | dispersion),
        }

    @property
    def ranked(self) -> list[Cell]:
        """Decided communities first, and among them the richest."""
        order = pd.DataFrame({"decided": self.findings.isin(MODELS), "species": self.table["n_local"]})
        order = order[self.findings != _NOT_ANALYSED].sort_values(["decided", "species"], ascending=False)
        cells = self.cells
        return [cells[row] for row in order.index]

    @property
    def settings(self) -> dict[str, str]:
        return {
            "Method": METHODS[self.options["method"]].label,
            "Prior of τ": self._prior,
            "Random communities": f"{self.options['runs']:,}",
            "Seed": str(self.options["seed"]),
        }

    @property
    def _prior(self) -> str:
        if self.options["tau_prior"] is not None:
            return str(as_tau_prior(self.options["tau_prior"]))
        return "log-uniform from {:g} to {:g} times the trait's variance in the pool".format(*RELATIVE_TAU)

    def overview(self, chosen: Cell) -> Exhibit:
        from traitlab_dashboard.report.pool_exhibits import communities_exhibit

        return communities_exhibit(self.table, chosen[1], chosen[0])

    def overviews(self, chosen: Cell) -> list[Exhibit]:
        traits = list(dict.fromkeys([chosen[1], *self.reading.pools]))
        return [self.overview((chosen[0], trait)) for trait in traits[:_MOST_OVERVIEWS]]

    def community(self, cell: Cell) -> Community:
        pool, amounts = self.reading.pools[cell[1]], self.reading.communities.loc[cell[0]]
        labelled = replace(pool, trait=pool.trait.rename(self.on_its_scale(cell[1], "traits")))
        return Community(labelled, pool.species[amounts[pool.species].to_numpy() > 0], name=cell[0])

    def details(self, cell: Cell) -> Iterator[Detail]:
        from traitlab_dashboard.report import pool_exhibits as draw

        row, title = self.table.iloc[self.cells.index(cell)], f"{cell[0]}, by {cell[1]}"
        if row["reason"]:
            yield Detail(title=title, verdict=f"{title}, could not be analysed. {row['reason']}")
            return
        community, options = self.community(cell), dict(self.options)
        runs = options.pop("runs")
        dropped = f"Left out for want of this trait: {row['n_dropped']} of the community's species."
        notes = [row["note"], dropped if row["n_dropped"] else "", self.transformations]
        detail = Detail(title=title, verdict=row["verdict"], notes=list(filter(None, notes)))
        chances = draw.probability_exhibit(options["method"], row[list(MODELS)].astype(float))
        tree = draw.tree_exhibit(community)
        waiting = draw.dispersion_exhibits(None, with_tree=community.pool.tree is not None)
        yield replace(detail, exhibits=[chances, tree, *draw.fit_exhibits(None, community), *waiting])
        fit = infer_assembly(community, **options)
        fitted = draw.fit_exhibits(fit, community)
        yield replace(detail, exhibits=[chances, tree, *fitted, *waiting])
        dispersion = dispersion_nulls(community, runs=runs, seed=options["seed"])
        yield replace(
            detail,
            notes=[*detail.notes, dispersion.verdict],
            exhibits=[chances, tree, *fitted, *draw.dispersion_exhibits(dispersion)],
            tables=draw.fit_tables(fit) | draw.dispersion_tables(dispersion),
        )

    def methods(self) -> tuple[str, list[str]]:
        options, pools = self.options, self.reading.pools
        with_tree = next(iter(pools.values())).tree is not None
        sizes = ", ".join(f"{trait} ({len(pool):,} species)" for trait, pool in pools.items())
        how = _HOW.get(options["method"], f"by the method {METHODS[options['method']].label}")
        sentences = [
            "We compared neutral assembly, environmental filtering and competitive exclusion, as modelled by "
            f"Ruffley et al. 2019, in {len(self.reading.communities):,} local communities with Traitlab "
            f"{__version__} (seed {options['seed']}). Each trait was analysed alone, on presence and "
            f"absence, against the pool of species that have a value for it: {sizes}.",
            self.transformations,
            f"The models had equal prior probabilities and were weighed {how}.",
            f"The prior of the strength τ was {self._prior}.",
            f"Adequacy was checked against {REPLICATES} posterior predictive communities, and a misfit was "
            f"reported at p ≤ {ADEQUACY_LEVEL:g}.",
            "The net relatedness and nearest taxon indices (NRI and NTI; Webb et al. 2002) were computed on "
            f"{'phylogenetic and on ' if with_tree else ''}trait distances against {options['runs']:,} "
            "random communities of equal richness, without adjustment for the number of communities.",
        ]
        paragraph = " ".join(filter(None, sentences))
        return paragraph, cited_in(paragraph)


def analyse_pool(inputs: Inputs, reading: Any, options: Mapping[str, Any]) -> PoolAnalysis:
    if reading.communities is None:
        raise InputError("Add a table of communities, which says which species live at each site.")
    table = assembly_table(reading.pools, reading.communities, **options)
    if (table["reason"] != "").all():
        raise InputError(f"No community could be analysed. {table['reason'].iloc[0]}")
    return PoolAnalysis(inputs, reading, options, table)
