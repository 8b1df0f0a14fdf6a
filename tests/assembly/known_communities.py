"""The communities for which R's packages gave reference values."""

import numpy as np
import pandas as pd

from tests.assembly.small_pools import CAMI, newick
from traitlab.data.pool import Community, Pool


def cami_community(name):
    table = pd.read_csv(CAMI / f"{name}_species.csv", index_col=0)
    pool = Pool(table.trait, newick((CAMI / f"{name}_tree.nwk").read_text()))
    return Community(pool, table.index[table.local == 1])


def kipukas(shared_data):
    """By name, on log height. "ALL" is all of them together."""
    folder = shared_data / "kipuka"
    heights = np.log(pd.read_csv(folder / "heights.csv", index_col=0).height_m)
    pool = Pool(heights, newick((folder / "regional_tree.nwk").read_text()))
    sites = pd.read_csv(folder / "communities.csv", index_col=0)
    return {name: Community(pool, here.index[here == 1]) for name, here in sites.iterrows()}
