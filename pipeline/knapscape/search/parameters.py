"""Parameters of the search, its descriptor and its coverage. The defaults are in `conf/`."""

import math
from dataclasses import dataclass
from typing import Any

from knapscape.errors import is_interval, require, require_range

ALGORITHMS = {
    "novelty": "knapscape.search.methods.novelty:NoveltySearch",
    "spread": "knapscape.search.methods.spread:Spread",
    "dominated": "knapscape.search.methods.dominated:DominatedNovelty",
    "random": "knapscape.search.methods.random:RandomSampling",
}
OWN_METHOD = "own"
"""The algorithm of a run whose `method` is a user's class."""
MEASURES = ("bins", "published_bins", "solver_bins", "pair_cells")
DESCRIPTORS = ("network", "random", "features", "scaled", "pca", "performance")
ANY_LEAD = 1e-9
"""The least lead that counts on a user's problem whose scores are 1 or more."""
MAX_EVALUATIONS, MAX_REPEATS = 2_000_000, 1000
MAX_FEATURES = 64
MAX_LAYER_SIZE = 64

_OWN_KEYS = {
    "novelty": [
        "k",
        "phi",
        "archive_threshold",
        "archive_rate",
        "cap_gap",
        "refresh_novelty",
        "move_rate",
        "crossover_rate",
    ],
    "spread": [],
    "random": [],
    "dominated": ["k", "survivors"],
}


@dataclass
class SearchParameters:
    """The `search` keys."""

    generations: int
    repeats: int
    min_gap: float | None
    population: int
    k: int
    crossover_rate: float
    phi: float
    archive_threshold: float
    archive_rate: float
    solution_threshold: float
    solver_runs: int
    confirmation_runs: int
    store: bool
    cap_gap: bool
    refresh_novelty: bool
    move_rate: float
    clip_features: bool
    algorithm: str
    survivors: int
    timing_margin: float
    timing_runs: int
    shrink_tries: int
    keep: int | None

    def __post_init__(self) -> None:
        known = [*ALGORITHMS, OWN_METHOD]
        require(self.algorithm in known, f"search.algorithm must be one of {', '.join(known)}")
        require_range("search.population", self.population, 2, 1000)
        require_range("search.survivors", self.survivors, 2, 2000)
        require_range("search.k", self.k, 1, 999)
        require(
            self.k < self.population or self.algorithm != "novelty",
            f"search.k must be at least 1 and below search.population ({self.population}), not {self.k}",
        )
        require_range("search.generations", self.generations, 1, MAX_EVALUATIONS // self.population)
        require_range("search.repeats", self.repeats, 1, MAX_REPEATS)
        require_range("search.shrink_tries", self.shrink_tries, 1, 10**6)
        if self.keep is not None:
            require_range("search.keep", self.keep, 1, MAX_EVALUATIONS)
        require(
            self.min_gap is None or 0 < self.min_gap < math.inf,
            f"search.min_gap must be above 0, because a tie is never a win, not {self.min_gap}",
        )
        for name in ("crossover_rate", "phi", "archive_rate", "move_rate"):
            require_range(f"search.{name}", getattr(self, name), 0, 1)
        require_range("search.archive_threshold", self.archive_threshold, 0, 10**12)
        require_range("search.solution_threshold", self.solution_threshold, 0, 10**12)
        require_range("search.solver_runs", self.solver_runs, 1, 1000)
        require_range("search.confirmation_runs", self.confirmation_runs, 5, 1000)
        require_range("search.timing_margin", self.timing_margin, 0.001, 10**6)
        require_range("search.timing_runs", self.timing_runs, 2, 1000)

    @property
    def least_lead(self) -> float:
        """`min_gap`. Where that is left open, a run fills it in once it has seen some scores."""
        return self.min_gap or ANY_LEAD

    @property
    def evaluations(self) -> int:
        """How many instances one search evaluates."""
        return self.population * (self.generations + 1)

    def keys_in_use(self) -> dict[str, bool]:
        """For each key that only some algorithms read, whether this one does."""
        special = {key for keys in _OWN_KEYS.values() for key in keys}
        return {key: key in _OWN_KEYS.get(self.algorithm, special) for key in special}


@dataclass
class DescriptorParameters:
    """The `descriptor` keys."""

    kind: str
    path: str | None
    layers: list[int]
    inputs: list[str] | None
    instances: str | None
    sample: int

    def __post_init__(self) -> None:
        require(self.kind in DESCRIPTORS, f"descriptor.kind must be one of {', '.join(DESCRIPTORS)}")
        require_range("the length of descriptor.layers", len(self.layers), 1, 8)
        for size in self.layers:
            require_range("each of descriptor.layers", size, 1, MAX_LAYER_SIZE)
        require_range("descriptor.sample", self.sample, 2, 1_000_000)
        require(
            self.path is None or self.kind in ("network", "pca"),
            f"descriptor.path goes with descriptor=network or descriptor=pca, not descriptor={self.kind}",
        )
        require(
            self.instances is None or (self.kind == "pca" and self.path is None),
            "descriptor.instances goes with descriptor=pca, and without descriptor.path",
        )


@dataclass
class CoverageParameters:
    """The `coverage` keys. A range of None is left to the problem."""

    bins: int
    ranges: dict[str, Any]  # [low, high] or None; OmegaConf would refuse whole numbers in nested floats

    def __post_init__(self) -> None:
        require_range("coverage.bins", self.bins, 2, 200)
        for name, span in self.ranges.items():
            require(
                span is None or is_interval(span),
                f"coverage.ranges.{name} must be [low,high] with low below high, not {span}",
            )
