"""What the dispersion test finds in many communities that were all assembled in the same way."""

from typing import Any

import pandas as pd

from traitlab.assembly.dispersion import dispersion_nulls
from traitlab.assembly.simulate import Assembly
from traitlab.parallel import parallel_map
from traitlab.parameters import Number
from traitlab.randomness import check_seed, child_seed

PATTERNS = ("clustered", "random", "overdispersed")
_COMMUNITIES = Number(label="Communities", help="How many to simulate.", low=1, high=100_000, whole=True)


def dispersion_patterns(
    *, communities: int = 200, runs: int = 199, seed: int | None = 1, **parameters: Any
) -> pd.DataFrame:
    """The share of simulated communities in which MPD finds each pattern, at the two-sided 5% level.

    The parameters are those of `Assembly`, and each community has a pool of its own. The rows are
    "phylogeny" and "trait"; the columns are `PATTERNS`.
    """
    assembly, seed = Assembly.from_mapping(parameters), check_seed(seed)
    numbers = range(_COMMUNITIES.check("communities", communities))

    def patterns(number: int) -> dict[str, str]:
        own = child_seed(seed, "community", number)
        tests = dispersion_nulls(assembly.community(own), runs=runs, seed=own).tests
        rows = zip(tests["distance"], tests["metric"], tests["pattern"], strict=True)
        return {distance: pattern for distance, metric, pattern in rows if metric == "mpd"}

    found = pd.DataFrame(list(parallel_map(patterns, numbers, label="Testing communities")))
    shares = pd.DataFrame({pattern: found.eq(pattern).mean() for pattern in PATTERNS})
    shares.attrs = {"communities": len(found), "runs": runs, "seed": seed}
    return shares
