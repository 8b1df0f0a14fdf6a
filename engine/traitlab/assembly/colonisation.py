"""A replay of how a simulated community formed, one arriving species at a time."""

import numpy as np
import pandas as pd

from traitlab.assembly.models import MODELS
from traitlab.data.pool import Community
from traitlab.errors import InputError
from traitlab.parameters import Number
from traitlab.randomness import child_seed, exponential, stream, uniform

_MOST_REJECTIONS = Number(label="Rejections shown", help="Before each entry.", low=0, high=1000, whole=True)


def colonisation(community: Community, *, most_rejections: int = 10) -> pd.DataFrame:
    """The candidates that tried to enter a simulated community, in order, and their fates.

    The simulator draws only those that succeed. The failures before each success are drawn here from their
    exact distribution, so the replay ends in this very community. At most ``most_rejections`` are listed
    before each entry; the entry's ``skipped`` counts the rest.

    Columns: ``species``, ``trait``, ``residents`` (how many were there on arrival), ``centre`` (the optimum
    or the residents' mean, where one applies), ``acceptance``, ``accepted`` and ``skipped``.
    """
    if community.truth is None:
        raise InputError(
            "Only a simulated community can be replayed: a real one's order of entry is unknown."
        )
    most_rejections = _MOST_REJECTIONS.check("most_rejections", most_rejections)
    truth, species = community.truth, community.pool.species
    model, traits = MODELS[truth["model"]], community.pool.trait.to_numpy()
    entry = species.get_indexer(community.species)
    outside = np.ones(len(traits), dtype=bool)
    state = stream(child_seed(truth["seed"], "colonisation"), 0)
    rows = []
    for residents, entrant in enumerate(entry):
        centre = truth["optimum"] if model.centre == "optimum" else np.nan
        if model.centre == "local mean" and residents:
            centre = traits[entry[:residents]].mean()
        acceptance = (
            np.ones(len(traits)) if np.isnan(centre) else model.acceptance(traits, centre, truth["tau"])
        )
        success = np.clip(acceptance[outside].mean(), 1e-15, 1)
        failures = int(exponential(state) / -np.log1p(-success)) if success < 1 else 0
        failing = np.cumsum((1 - acceptance) * outside)
        shown = min(failures, most_rejections)
        for loser in np.searchsorted(failing, [uniform(state) * failing[-1] for _ in range(shown)]):
            rows.append((species[loser], traits[loser], residents, centre, acceptance[loser], False, 0))
        rows.append(
            (
                species[entrant],
                traits[entrant],
                residents,
                centre,
                acceptance[entrant],
                True,
                failures - shown,
            )
        )
        outside[entrant] = False
    columns = ["species", "trait", "residents", "centre", "acceptance", "accepted", "skipped"]
    return pd.DataFrame(rows, columns=columns)
