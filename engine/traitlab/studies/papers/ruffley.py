"""The studies of Ruffley et al. (2019), run again."""

from dataclasses import dataclass
from os import PathLike

from traitlab.errors import InputError
from traitlab.randomness import check_seed
from traitlab.studies.papers import ruffley_tables
from traitlab.studies.papers.comparison import Reproduction
from traitlab.studies.papers.kipukas import Kipukas, analyse_kipukas, kipuka_sites
from traitlab.studies.papers.ruffley_specs import Effort, ruffley_specs
from traitlab.studies.papers.running import (
    PAPERS_REPLICATES,
    REPLICATES,
    claim_folder,
    run_sweeps,
    save_tables,
)

PAPER = "Ruffley et al. (2019)"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Ruffley(Reproduction):
    """``kipukas`` is None where their data could not be downloaded, and a note then says why."""

    kipukas: Kipukas | None


def reproduce_ruffley(
    *, replicates: int = PAPERS_REPLICATES, seed: int = 1, out: str | PathLike[str] | None = None
) -> Ruffley:
    """Run the paper's simulations and its case study, and judge Traitlab's own methods on the same data.

    The paper simulated 1,000 communities for each size, model and trait model; every count here scales with
    ``replicates`` in place of that. With ``out``, the sweeps and a CSV file of each table are saved there,
    and the same call resumes them.
    """
    replicates, seed = REPLICATES.check("replicates", replicates), check_seed(seed)
    folder = claim_folder(out, PAPER, replicates, seed)
    sweeps = run_sweeps(ruffley_specs(replicates=replicates, seed=seed), folder)
    kipukas, notes = None, []
    try:
        communities = kipuka_sites()
    except InputError as error:
        notes.append(f"Table 2 and Figure 4 are left out. {error}")
    else:
        kipukas = analyse_kipukas(communities, Effort.of(replicates), seed)
    result = Ruffley(
        paper=PAPER,
        tables={
            "table-1": ruffley_tables.table_1(sweeps),
            "figure-2": ruffley_tables.figure_2(sweeps),
            "six-models": ruffley_tables.six_models(sweeps),
            "figure-3": ruffley_tables.figure_3(sweeps),
            **(kipukas.tables if kipukas else {}),
            "own-methods-by-size": ruffley_tables.own_methods_by_size(sweeps),
            "own-methods": ruffley_tables.own_methods(sweeps),
        },
        sweeps=sweeps,
        replicates=replicates,
        seed=seed,
        notes=tuple(notes),
        kipukas=kipukas,
    )
    save_tables(result, folder)
    return result
