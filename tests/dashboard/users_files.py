"""Small files to analyse: with plain names, with names that look like code, and other people's."""

import numpy as np
import pandas as pd

import traitlab as tl

TRICKY = (
    "<img src=x onerror=alert(1)>",
    "</script><script>alert(2)</script>",
    "$$x$$",
    ":material/home:",
    "=1+1",
    '"); import os',
    "[bold]**b**{{7*7}}",
)

KIPUKA = {"tree": "regional_tree.nwk", "traits": "heights.csv"}
AS_SAVED = {
    "aravo": ("as_saved/aravo", {"abundance": "aravo.xlsx"}, 48),
    "cestes_mafragh": (
        "as_saved/cestes_mafragh",
        {"abundance": "comm.csv", "traits": "traits.csv", "environment": "envir.csv"},
        14 * 8,
    ),
    "orchards": ("as_saved/orchards", {"abundance": "fourth_corner.xlsx"}, 24 * 2),
    "watermelon_bees": (
        "as_saved/watermelon_bees",
        {
            "abundance": "abd_watermelon.csv",
            "traits": "traits_watermelon.csv",
            "environment": "envi_watermelon.csv",
        },
        6 * 8,
    ),
    "san_juan": (
        "as_saved/san_juan",
        {"tree": "Marx.tre", "traits": "FunctionalTraitData.csv", "communities": "CommunityDataMatrix.csv"},
        79 * 5,
    ),
    **{
        name: ("kipuka", KIPUKA | {"communities": f"original/{name}"}, 27)
        for name in ("KipComm_Matrix.csv", "KipComm_Matrix.xlsx", "KipComm_Matrix_edited.csv")
    },
}
"""Each set's folder, its files by role, and how many results it has."""


def as_saved(shared_data, name):
    folder, files, _ = AS_SAVED[name]
    return {role: shared_data / folder / file for role, file in files.items()}


def _write(folder, tables):
    folder.mkdir(exist_ok=True)
    for role, table in tables.items():
        table.to_csv(folder / f"{role}.csv")
    return {role: folder / f"{role}.csv" for role in tables}


def _names(stem, count, first):
    return [*first, *(f"{stem}{number}" for number in range(len(first), count))]


def survey_files(folder, *, tricky=False):
    """The first trait is linked to the first variable. The last trait and the last variable are classes."""
    survey = tl.simulate_loglinear(n_sites=24, n_species=20, b_te=0.8, seed=3)
    random, odd = np.random.default_rng(1), TRICKY if tricky else ()
    sites, species = _names("plot", 24, odd), _names("sp", 20, [f"{name} sp" for name in odd])
    traits = pd.DataFrame({"height": 5 + survey.traits["t"].to_numpy(), "seed": random.random(20)}, species)
    traits["form"] = np.resize(odd[2:5] or ["herb", "shrub"], 20)
    environment = pd.DataFrame({"snow": survey.environment["e"].to_numpy(), "pH": random.random(24)}, sites)
    environment["meadow"] = np.resize(odd[:6] or list("ABCDEFGHIJKL"), 24)
    if tricky:
        traits.columns, environment.columns = [TRICKY[0], *TRICKY[4:6]], [TRICKY[2], TRICKY[1], TRICKY[3]]
    abundance = pd.DataFrame(survey.abundance.to_numpy(int), sites, species)
    abundance["stranger" + "".join(odd[:1])] = 1
    return _write(folder, {"abundance": abundance, "traits": traits, "environment": environment})


def pool_files(folder, *, tricky=False):
    """The first site has only middling species, and the last has one species."""
    random, odd = np.random.default_rng(2), TRICKY if tricky else ()
    species = _names("sp", 40, [f"{name} sp" for name in odd])
    traits = pd.DataFrame({"height": random.normal(10, 2, 40), "seed": random.random(40)}, species)
    traits.iloc[-1, 1] = np.nan
    present = random.random((4, 40)) < 0.3
    present[0] = (traits["height"] - 10).abs().rank() <= 12
    present[3] = np.arange(40) == 0
    if tricky:
        traits.columns = [TRICKY[2], TRICKY[5]]
    sites = [TRICKY[0], TRICKY[1], TRICKY[3], TRICKY[4]] if tricky else _names("island", 4, ())
    paths = _write(
        folder, {"traits": traits, "communities": pd.DataFrame(present.astype(int), sites, species)}
    )
    clades = [f"'{name}':1" for name in random.permutation(species)]
    while len(clades) > 1:
        clades = [*clades[2:], f"({clades[0]},{clades[1]}):1"]
    (folder / "tree.nwk").write_text(clades[0] + ";")
    return paths | {"tree": folder / "tree.nwk"}
