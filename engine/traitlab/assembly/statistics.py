"""Summary statistics of a community: the 30 of Ruffley et al. (2019), and an extended set."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from traitlab.assembly.community_checks import check_community
from traitlab.assembly.excluded_statistics import EXCLUDED_STATISTICS, WINDOWS, excluded_statistics
from traitlab.assembly.simulate import Pools, pool_arrays
from traitlab.assembly.trait_statistics import TRAIT_STATISTICS, trait_statistics
from traitlab.assembly.tree_statistics import TREE_STATISTICS, tree_statistics
from traitlab.data.pool import Community
from traitlab.errors import InputError, check_choice, check_choices, check_flag

STATISTIC_LABELS = {
    "Mean.BL": "Mean local branch length",
    "Var.BL": "Variance of local branch lengths",
    "Mean.Tr": "Local trait mean",
    "Var.Tr": "Local trait variance",
    "Moran.I": "Likeness of relatives (Moran's I)",
    "Age": "Age of the local tree",
    "Colless": "Tree imbalance (Colless)",
    "Sackin": "Tree imbalance (Sackin)",
    "nLTT": "Timing of splits, local vs pool",
    "Msig": "Rate of trait change",
    "Cvar": "Unevenness of trait change",
    "Svar": "Trait change vs branch length",
    "Shgt": "Trait change vs node depth",
    "Dcdf": "Non-normality of trait change",
    "Skw": "Local trait skewness",
    "Krts": "Local trait kurtosis",
    "MnRegTr": "Pool trait mean",
    "VrRegTr": "Pool trait variance",
    "MnTrDif": "Trait mean, pool − local",
    "VrTrDif": "Trait variance, pool − local",
    "MnRegBl": "Mean pool branch length",
    "VarRegBl": "Variance of pool branch lengths",
    "MnBlDif": "Mean branch, pool − local",
    "VarBlDif": "Branch variance, pool − local",
    "Amp1": "Place of the highest trait peak",
    "Amp2": "Height of the highest trait peak",
    "BiCoef": "Bimodality coefficient",
    "BiRatio": "Second peak over highest",
    "Mode1": "Commonest whole trait value",
    "Mode2": "Species with that value",
    "Ex.Shift": "Gap in means, local vs excluded",
    "Ex.VarRatio": "Variance, local over excluded",
    "Ex.Spread": "Spread, local over excluded",
    "Ex.Distance": "Distance from the local mean",
    "Ex.Curve": "Curvature of presence on trait",
    "Ex.Fit": "Presence explained by trait",
    "Ex.Optimum": "Offset of the presence curve",
    **{f"Ex.Near{k}": f"Presence within {width:g} sd of mean" for k, width in enumerate(WINDOWS, start=1)},
}
"""Every statistic in plain words. The first 30 have CAMI's names and order."""

PAPER_STATISTICS = tuple(name for name in STATISTIC_LABELS if name not in EXCLUDED_STATISTICS)
UNIT_DEPENDENT = ("Shgt", "Mode1", "Mode2")
"""Statistics that a change of unit does more to than rescale or shift (Shgt only where traits tie)."""

STATISTIC_SETS = {
    "extended": tuple(name for name in STATISTIC_LABELS if name not in UNIT_DEPENDENT),
    "paper": PAPER_STATISTICS,
    "tree": tuple(name for name in PAPER_STATISTICS if name in TREE_STATISTICS[:10]),
    "trait": tuple(name for name in TRAIT_STATISTICS + EXCLUDED_STATISTICS if name not in UNIT_DEPENDENT),
}
"""The sets that a forest or ABC can be told to use. "tree" holds those that never look at the trait."""


def is_paper_set(statistics: str | Sequence[str]) -> bool:
    """Whether this choice of statistics asks for the paper's settings."""
    return isinstance(statistics, str) and statistics == "paper"


def choose_statistics(wanted: str | Sequence[str], available: Collection[str]) -> list[str]:
    """The names in a list, or those members of one of `STATISTIC_SETS` that are available."""
    if isinstance(wanted, str):
        members = STATISTIC_SETS[check_choice(wanted, STATISTIC_SETS, "set of statistics")]
        names = [name for name in members if name in available]
    else:
        names = list(check_choices(wanted, available, "statistic"))
    if not names:
        raise InputError(f"The table has none of the statistics {wanted!r}. Those of the tree need a tree.")
    return names


def statistics_of(pools: Pools, present: np.ndarray, *, extended: bool = True) -> pd.DataFrame:
    """The statistics of many communities, one for each row of ``present`` (see `Draws.present`)."""
    names, blocks = list(TRAIT_STATISTICS), [trait_statistics(pools.traits, present)]
    if pools.tip_depth.size:
        names += TREE_STATISTICS
        blocks.append(tree_statistics(pools.traits, pools.tip_depth, pools.split_depth, present))
    if extended:
        names += EXCLUDED_STATISTICS
        blocks.append(excluded_statistics(pools.traits, present))
    columns = [name for name in STATISTIC_LABELS if name in names]
    values = np.hstack(blocks)[:, [names.index(name) for name in columns]]
    return pd.DataFrame(values, columns=columns)


def summary_statistics(community: Community, *, extended: bool = False) -> pd.Series:
    """The 30 statistics of CAMI's CalcSummaryStats, or the 14 of the trait alone if the pool has no tree.

    23 equal CAMI's. Cvar, Dcdf, Krts, BiCoef, Amp1, Amp2 and BiRatio are redefined, so that none is random
    or depends on the order of tips. ``extended`` adds statistics that compare local with excluded species.
    """
    check_community(community, whole_pool=True)
    pools, order = pool_arrays(community.pool)
    table = statistics_of(pools, community.present[order][None], extended=check_flag(extended, "extended"))
    return table.iloc[0].rename(community.name or None)
