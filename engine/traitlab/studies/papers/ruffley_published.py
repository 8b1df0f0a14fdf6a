"""The figures of Ruffley et al. (2019, Ecology and Evolution 9:13218). Errors are percentages.

Those by size, and the errors of τ, are from the results that the authors saved in github.com/ruffleymr/CAMI.
"""

# fmt: off
ERROR_BY_SIZE = {
    "paper_forest": (
        16.66, 9.10, 6.80, 4.93, 4.08, 3.48, 2.85, 2.85, 2.37, 2.37,
        2.08, 1.88, 1.78, 1.67, 1.55, 1.90, 1.13, 1.22, 1.22, 1.48,
    ),
    "paper_abc": (
        20.87, 14.40, 13.73, 10.13, 11.27, 8.73, 8.47, 9.07, 6.33, 6.53,
        6.60, 6.40, 5.20, 7.60, 5.73, 5.60, 5.87, 5.40, 5.53, 5.87,
    ),
    "paper_forest_six": (
        45.70, 37.01, 31.76, 28.77, 26.97, 24.72, 23.70, 22.62, 21.60, 20.83,
        20.42, 18.48, 18.98, 18.72, 18.45, 18.57, 17.15, 16.57, 16.15, 16.23,
    ),
    "paper_abc_six": (
        50.80, 44.10, 39.87, 37.27, 34.67, 33.33, 30.13, 30.17, 28.63, 28.37,
        28.50, 26.37, 26.83, 26.87, 25.73, 26.30, 24.33, 24.80, 24.93, 23.47,
    ),
}
# fmt: on
PHYLOGENETIC_ERROR = {50: 63.3, 1000: 52.9}
"""The mean of MPD and MNTD on the tree, by the size of the pool."""

TABLE_1 = {
    "mpd_tree": (4.81, 72.6, 90.8, 56.1),
    "mntd_tree": (4.93, 66.0, 99.4, 56.8),
    "mpd_trait": (4.74, 7.94, 2.13, 4.94),
    "mntd_trait": (4.91, 39.9, 99.5, 48.1),
    "paper_forest": (4.85, 3.01, 2.86, 3.57),
    "paper_abc": (5.44, 13.6, 6.32, 8.47),
}
"""Under neutral assembly, filtering and competition, and their mean."""
SIX_MODELS = {"paper_forest_six": 23.2, "paper_abc_six": 30.7}

TAU_RMSE = {
    ("filtering", "BM"): {200: 10.9, 800: 8.33},
    ("filtering", "OU"): {200: 10.8, 800: 8.23},
    ("competition", "BM"): {200: 14.5, 800: 11.9},
    ("competition", "OU"): {200: 13.8, 800: 11.7},
}

TABLE_2: dict[str, dict[str, tuple[float, ...]]] = {
    "ALL": {"forest": (0.36, 0.64, 0), "abc": (0.18, 0.82, 0)},
    "B": {"forest": (0.40, 0.54, 0.06), "abc": (0.65, 0.35, 0)},
    "C": {"forest": (0.34, 0.60, 0.06), "abc": (0.50, 0.50, 0)},
    "D": {"forest": (0.32, 0.61, 0.07), "abc": (0.08, 0.92, 0)},
    "E": {"forest": (0.36, 0.58, 0.06), "abc": (0.33, 0.67, 0)},
    "F": {"forest": (0.52, 0.46, 0.02), "abc": (0.53, 0.47, 0)},
    "G": {"forest": (0.43, 0.52, 0.05), "abc": (0.40, 0.60, 0)},
    "H": {"forest": (0.44, 0.52, 0.04), "abc": (0.52, 0.47, 0.02)},
    "I": {"forest": (0.45, 0.48, 0.08), "abc": (0.43, 0.25, 0.32)},
}
"""The probabilities of neutral assembly, filtering and competition."""
KIPUKA_TAU = {"ALL": 15.4}
KIPUKA_ERROR = {"forest": 23.6, "abc": 30.4}
KIPUKA_DISPERSION = {
    ("phylogeny", "mpd"): 0.02,
    ("phylogeny", "mntd"): 0.29,
    ("trait", "mpd"): 0.03,
    ("trait", "mntd"): 0.01,
}

MODELS = ("neutral", "filtering", "competition")
"""The order of the models in these tables."""
