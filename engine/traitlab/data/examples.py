"""Real data to try: aravo and mafragh are bundled, and kipuka is downloaded on first use."""

import numpy as np
import pandas as pd

from traitlab.assets import asset_path
from traitlab.data.kipuka import kipuka_communities, kipuka_traits, kipuka_tree
from traitlab.data.newick import TreeFile
from traitlab.data.pool import Pool
from traitlab.data.survey import Survey
from traitlab.errors import check_choice

SURVEYS = ("aravo", "mafragh")
POOLS = ("mafragh", "kipuka")
DEFAULT_PAIR = {"aravo": ("log_Spread", "Snow"), "mafragh": ("Max height", "Conductivity")}
DEFAULT_TRAIT = {"mafragh": "Max height", "kipuka": "log_height"}
CREDITS = {
    "aravo": "Alpine plants of Aravo, France: Choler (2005), from the R package ade4 (GPL 2 or later).",
    "mafragh": (
        "Plants of the Mafragh plain, Algeria: de Bélair & Bencheikh-Lehocine (1987) and Pavoine et al. "
        "(2011), from the R package ade4 (GPL 2 or later)."
    ),
    "kipuka": (
        "Plants of the kipukas of Craters of the Moon, Idaho: Ruffley et al. (2019), on the tree of "
        "Smith & Brown, downloaded from github.com/ruffleymr/CAMI."
    ),
}


def example_survey(name: str = "aravo") -> Survey:
    """The survey ``"aravo"`` or ``"mafragh"``.

    aravo gains ``log_Spread``, the trait that ter Braak et al. (2017) test against ``Snow``.
    """
    check_choice(name, SURVEYS, "example survey")
    traits, environment = _table(name, "traits"), _table(name, "environment")
    if name == "aravo":
        traits["log_Spread"] = np.log(traits["Spread"])
        environment["Form"] = environment["Form"].astype(str)
    return Survey(_table(name, "abundance"), traits, environment)


def example_traits(name: str = "mafragh") -> pd.DataFrame:
    """Species × traits of an example pool. Any column can be the ``trait`` of :func:`example_pool`."""
    check_choice(name, POOLS, "example pool")
    return kipuka_traits() if name == "kipuka" else _table(name, "traits")


def example_pool(name: str = "mafragh", trait: str | None = None) -> Pool:
    """The pool ``"mafragh"`` or ``"kipuka"``. The default trait of both is the logarithm of height."""
    traits = example_traits(name)
    trait = check_choice(DEFAULT_TRAIT[name] if trait is None else trait, list(traits), f"{name} trait")
    if name == "kipuka":
        return Pool(traits[trait], kipuka_tree())
    newick = asset_path("examples", name, "tree.nwk").read_text(encoding="utf-8")
    return Pool(traits[trait], TreeFile(newick, "tree.nwk").tree())


def example_communities(name: str = "mafragh") -> pd.DataFrame:
    """Sites × species of an example pool. kipuka's sites are the paper's: ``ALL``, and ``B`` to ``I``."""
    check_choice(name, POOLS, "example pool")
    return kipuka_communities() if name == "kipuka" else _table(name, "abundance").astype(float)


def _table(example: str, table: str) -> pd.DataFrame:
    path = asset_path("examples", example, f"{table}.csv")
    return pd.read_csv(path, index_col=0).rename(index=str).rename_axis(None)
