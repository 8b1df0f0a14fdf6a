"""The kipuka plants of Ruffley et al. (2019), downloaded from their repository on first use.

``TRAITLAB_KIPUKA_URL`` names another copy of the repository, and ``TRAITLAB_CACHE`` another cache folder.
"""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from traitlab.data.tree import Tree
from traitlab.errors import InputError

COMMIT = "c589e7bdb72ae9fe861df83343c92ee6ee80e2a0"
ADDRESS = f"https://raw.githubusercontent.com/ruffleymr/CAMI/{COMMIT}/"

_TREE = "data/EmpiricalData/Kipuka_RegTree.Rdata"
_HEIGHTS = "data/EmpiricalData/Kipuka_RegTraits.Rdata"
_LOCAL = "data/EmpiricalData/Kipuka_LocalTraits.Rdata"
_MATRIX = "data/MultiCommunityAnalysis/Kipukas/KipComm_Matrix_edited.csv"
CHECKSUMS = {
    _TREE: "968088d22bc5bb8dd720a9ae0860cff52b21ca8f25070bda3010ec3967565059",
    _HEIGHTS: "5f99b8e79973e91c6e6e67a136774dd9ce94b12c0c03c05adf13d697e3b418ad",
    _LOCAL: "e44655c3575e3523a8b272a1d822968b41e0fb2b6a652556dd678adb9181c775",
    _MATRIX: "f1106d3c3ed703b9c5407f2c6ab3292682301b0c9c2c6e8b752f964f696132e8",
}

SITES = {
    "B": "Kipuka_16",
    "C": "Kipuka_11",
    "D": "Kipuka_671",
    "E": "Kipuka_425",
    "F": "Kipuka_3",
    "G": "Kipuka_620",
    "H": "Kipuka_Pratt1",
    "I": "Kipuka_18",
}
"""The paper's letter for each kipuka, and its name in the authors' matrix."""


def kipuka_traits() -> pd.DataFrame:
    """The regional species' heights in metres, and their logarithms, which the paper analyses."""
    heights = _named_vector(_HEIGHTS)
    return pd.DataFrame({"log_height": np.log(heights), "height_m": heights})


def kipuka_tree() -> Tree:
    """The regional tree, from ape's edge list: nodes count from 1, tips first, and parents come first."""
    phylo = _r_object(_TREE)
    above, below = np.asarray(phylo["edge"], dtype=np.int64).T - 1
    n_tips = len(phylo["tip.label"])
    order = np.concatenate([np.arange(n_tips), below[below >= n_tips][::-1], above[:1]])
    place = np.argsort(order)
    parent, length = np.full(len(order), -1), np.zeros(len(order))
    parent[place[below]], length[place[below]] = place[above], phylo["edge.length"]
    return Tree(tuple(map(str, phylo["tip.label"])), parent, length)


def kipuka_communities() -> pd.DataFrame:
    """Presence of the regional species on all kipukas together (``ALL``) and on kipukas ``B`` to ``I``."""
    species = pd.Index(kipuka_tree().labels)
    matrix = pd.read_csv(_download(_MATRIX), index_col=0).reindex(species).fillna(0)
    present = {"ALL": species.isin(_named_vector(_LOCAL).index)}
    present |= {letter: matrix[name].to_numpy() > 0 for letter, name in SITES.items()}
    return pd.DataFrame(present, index=species).T.astype(float)


def _named_vector(path: str) -> pd.Series:
    vector = _r_object(path)
    return pd.Series(vector.to_numpy(), index=[str(name) for name in vector.coords[vector.dims[0]].values])


def _r_object(path: str) -> Any:
    import rdata

    file = _download(path)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="rdata")  # It has no class for a phylo, which stays a dict.
        (content,) = rdata.read_rda(file, default_encoding="ascii").values()
    return content


def _download(path: str) -> Path:
    import pooch

    address = (os.environ.get("TRAITLAB_KIPUKA_URL") or ADDRESS).rstrip("/") + "/"
    cache = Path(os.environ.get("TRAITLAB_CACHE") or pooch.os_cache("traitlab")) / "kipuka"
    files = pooch.create(path=cache, base_url=address, registry=CHECKSUMS)
    try:
        return Path(files.fetch(path, downloader=pooch.HTTPDownloader(timeout=15)))
    except OSError as error:
        raise InputError(
            f"The kipuka example is downloaded on first use, and {address}{path} could not be fetched into "
            f"{cache} ({type(error).__name__}). Connect to the internet and try again, or use the mafragh "
            "example, which needs no connection."
        ) from error
    except ValueError as error:
        raise InputError(
            f"{address}{path} is not the published file: its checksum differs, so it was discarded. "
            "A proxy or a network's sign-in page may have answered instead."
        ) from error
