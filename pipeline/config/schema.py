"""The typed configuration of a run, and which of its keys each command reads."""

from dataclasses import dataclass, field

from pipeline.constraints.benchmark import BenchmarkParameters
from pipeline.constraints.parameters import STRATEGIES, TECHNIQUES, EAParameters
from pipeline.constraints.trees import TreeParameters
from pipeline.errors import require, require_range
from pipeline.meta.parameters import MetaParameters
from pipeline.problems.knapsack.parameters import FEATURES, HEURISTICS, KnapsackParameters
from pipeline.runtime.parameters import RayParameters, TrackingParameters
from pipeline.runtime.slurm.parameters import SlurmParameters
from pipeline.search.parameters import CoverageParameters, DescriptorParameters, SearchParameters

_RUN = ("out", "seed", "ray", "tracking", "slurm")
_SEARCH = ("method", "portfolio", "plugin_dir", "knapsack", "search", "descriptor", "coverage", "ea")
KEYS = {
    "evolve": (*_RUN, *_SEARCH, "meta"),
    "generate": (*_RUN, *_SEARCH),
    "sweep": (*_RUN, "benchmark", "ea", "strategies", "policy", "files", "columns", "capacity"),
    "train": (*_RUN, "source", "trees"),
    "reproduce": (*_RUN, "search", "meta", "benchmark", "ea", "trees"),
    "coverage": ("knapsack", "coverage"),
}
STAGE_KEYS = {"reproduce": ("portfolio", "plugin_dir", "knapsack", "descriptor", "coverage", "strategies")}
"""Keys that only a preset can set, and that a run must record because its stages read them."""

_MAX_SEARCH_GENES = 250_000_000
_MAX_CANDIDATES = 2_000_000


@dataclass
class Config:
    """Everything that decides a run. The fields with defaults come from the command's arguments."""

    command: str
    out: str | None
    seed: int
    method: str
    portfolio: list[str]
    plugin_dir: str | None
    knapsack: KnapsackParameters
    search: SearchParameters
    descriptor: DescriptorParameters
    coverage: CoverageParameters
    meta: MetaParameters
    benchmark: BenchmarkParameters
    ea: EAParameters
    strategies: list[str]
    policy: str | None
    trees: TreeParameters
    ray: RayParameters
    tracking: TrackingParameters
    slurm: SlurmParameters
    files: list[str] = field(default_factory=list)
    columns: str | None = None
    capacity: str | None = None
    source: str | None = None

    def __post_init__(self) -> None:
        require_range("seed", self.seed, 0, 2**63 - 1)
        require(self.out != "", "out is empty: name a folder, or leave the key out")
        self._check_portfolio()
        _check_names("strategies", self.strategies, STRATEGIES, least=1)
        _check_names("descriptor.inputs", self.descriptor.inputs, FEATURES, least=2)
        _check_names("coverage.ranges", list(self.coverage.ranges), FEATURES, least=0)
        require(
            ("trees" in self.strategies) == (self.policy is not None),
            "strategies=[trees] and policy=RUN, the folder of a train run, go together",
        )
        require(
            self.command != "evolve" or (self.descriptor.kind == "network" and self.descriptor.path is None),
            "evolve learns a new network: descriptor= and descriptor.path are for generate",
        )
        genes = 2 * self.knapsack.items * self.search.population * self.search.generations
        require(
            genes <= _MAX_SEARCH_GENES,
            f"2 × knapsack.items × search.population × search.generations is {genes:,}; "
            f"the limit is {_MAX_SEARCH_GENES:,}",
        )
        candidates = self.meta.generations * self.meta.population * self.meta.repetitions
        require(
            candidates <= _MAX_CANDIDATES,
            f"meta.generations × meta.population × meta.repetitions is {candidates:,}; "
            f"the limit is {_MAX_CANDIDATES:,}",
        )

    def _check_portfolio(self) -> None:
        dotted = [name for name in self.portfolio if isinstance(name, str) and "." in name]
        _check_names("portfolio", self.portfolio, (*HEURISTICS, *TECHNIQUES, *dotted), least=2)
        require(len(self.portfolio) <= 32, "portfolio may hold at most 32 solvers")


def _check_names(key: str, names: list[str], known: tuple[str, ...], least: int) -> None:
    require(len(names) >= least, f"{key} needs at least {least} of {', '.join(known)}, not {names}")
    for name in names:
        require(name in known, f"{key} has the unknown name {name!r}; choose from {', '.join(known)}")
        require(names.count(name) == 1, f"{key} has {name} twice")
