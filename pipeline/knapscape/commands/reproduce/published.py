"""The published numbers, and the sizes of the experiments behind them."""

NOVELTY_PAPER = (
    "Alejandro Marrero, Eduardo Segredo, Coromoto León and Emma Hart. Learning Descriptors for "
    "Novelty-Search Based Instance Generation via Meta-evolution. GECCO 2024. doi:10.1145/3638529.3654028."
)

# Section 5: the best fitness of each of ten repetitions.
BEST_FITNESS = {"mean": 103.9, "median": 104.5, "minimum": 96, "maximum": 113, "standard deviation": 4.721}

# Table 3: bins filled and instances found in ten passes.
COVERAGE = {
    "NS_NN": {"bins": 115, "Def": 3312, "MPW": 8288, "MaP": 6456, "MiW": 3311, "all": 21367},
    "NS_f8D": {"bins": 125, "Def": 131, "MPW": 31, "MaP": 774, "MiW": 687, "all": 1623},
    "NS_PCA8D": {"bins": 87, "Def": 140, "MPW": 21, "MaP": 900, "MiW": 740, "all": 1801},
    "NS_PCA6D": {"bins": 94, "Def": 39, "MPW": 20, "MaP": 960, "MiW": 900, "all": 1919},
    "NS_PCA4D": {"bins": 72, "Def": 270, "MPW": 10, "MaP": 640, "MiW": 680, "all": 1600},
    "NS_PCAc": {"bins": 109, "Def": 449, "MPW": 51, "MaP": 2500, "MiW": 2320, "all": 5320},
}

# Table 4: bins that two methods both fill, for capacity, max_p, max_w, min_p, min_w, avg_eff, mean and std.
OVERLAPS = {
    ("NS_NN", "NS_PCAc"): (7, 15, 14, 10, 7, 10, 13, 17),
    ("NS_NN", "NS_f8D"): (7, 18, 13, 10, 10, 12, 14, 17),
    ("NS_f8D", "NS_PCAc"): (18, 16, 13, 9, 7, 12, 13, 17),
}

# Counted in the authors' data: the GitHub repositories PAL-ULL/ns_nn_gecco_24 and PAL-ULL/ns_pca_gecco23.
MOST_PER_SEARCH = 961  # instances for one solver, in any of the ten passes of NS_NN
DISTINCT = {"NS_PCA8D": 199, "NS_PCA6D": 227, "NS_PCA4D": 160}
FEATURE_SET_WINS = 191  # rows of NS_f8D that their target wins, with the heuristics run again
FEATURE_SET_CAPACITIES = (9, 91)  # percent of the total weight

# Table 2 and Section 5.
NOVELTY_SIZES = {
    "meta.repetitions": 10,
    "meta.generations": 250,
    "meta.population": 16,
    "search.generations": 1000,
    "search.population": 10,
    "search.repeats": 10,
    "knapsack.items": 50,
}

CONSTRAINTS_PAPER = (
    "Arnaud Liefooghe and Katherine M. Malan. Adaptive Landscape-aware Constraint Handling with "
    "Application to Binary Knapsack Problems. GECCO 2023 Companion. doi:10.1145/3583133.3596405."
)

# Tables 2 and 4: mean rank, best (%) and worst (%), by budget and strategy.
TRAINING_RANKS = {
    1_000: {
        "LP": (3.50, 1.4, 81.5),
        "QP": (1.64, 64.4, 13.4),
        "FR": (1.68, 64.9, 17.9),
        "BO": (2.33, 32.7, 0.0),
    },
    100_000: {
        "LP": (2.55, 48.4, 51.6),
        "QP": (1.61, 47.4, 0.0),
        "FR": (2.36, 4.2, 0.0),
        "BO": (3.48, 0.0, 48.4),
    },
}
TEST_RANKS = {
    1_000: {
        "LP": (5.45, 1.4, 82.9),
        "QP": (3.07, 7.4, 13.9),
        "FR": (3.14, 6.9, 19.4),
        "BO": (3.75, 24.1, 0.0),
        "RS": (2.99, 6.0, 0.0),
        "LA": (1.64, 65.7, 0.0),
    },
    100_000: {
        "LP": (3.56, 47.2, 50.9),
        "QP": (2.73, 38.9, 0.0),
        "FR": (3.48, 1.9, 0.0),
        "BO": (5.21, 0.0, 49.1),
        "RS": (3.18, 9.7, 0.0),
        "LA": (2.84, 2.3, 0.0),
    },
}

# Table 3: at each budget of one run, fsr, rfbx, fvc, piz25 and piz04, and the candidates.
SWITCHING_RUN = {
    10: ((0.000, 0.000, 0.636, 0.300, 0.000), "BO"),
    18: ((0.000, 0.000, 0.709, 0.176, 0.000), "BO"),
    32: ((0.000, 0.000, 0.744, 0.192, 0.000), "BO"),
    57: ((0.000, 0.000, 0.836, 0.119, 0.000), "BO"),
    100: ((0.000, 0.000, 0.845, 0.081, 0.000), "BO"),
    178: ((0.000, 0.000, 0.849, 0.090, 0.000), "none"),
    317: ((0.000, 0.000, 0.892, 0.078, 0.000), "none"),
    563: ((0.000, 0.000, 0.887, 0.060, 0.000), "none"),
    1_000: ((0.000, 0.000, 0.545, 0.228, 0.000), "none"),
    1_779: ((0.000, 0.000, 0.892, 0.061, 0.000), "QP"),
    3_163: ((0.000, 0.000, 0.974, 0.004, 0.000), "QP, FR"),
    5_624: ((0.173, 0.004, 0.976, 0.001, 0.000), "QP"),
    10_000: ((0.356, 0.022, 0.962, 0.106, 0.000), "LP, QP"),
    17_783: ((0.498, 0.041, 0.892, 0.230, 0.086), "LP, QP, BO"),
    31_623: ((0.592, 0.052, 0.765, 0.320, 0.172), "LP, BO"),
    56_235: ((0.345, 0.031, -0.057, 0.197, 0.000), "LP"),
}

# Section 5.1: each tree's root and training accuracy (%).
TREES = {"LP": ("rfbx", 98.8), "QP": ("fvc", 94.7), "FR": ("piz25", 95.3), "BO": ("budget", 98.4)}

# Sections 3.1 and 3.3, for the training instances.
CONSTRAINTS_SIZES = {
    "benchmark.seeds": 10,
    "benchmark.items": 1000,
    "ea.population": 10,
    "ea.runs": 10,
    "ea.budget": 100_000,
}
