"""The typed configuration of a run, and which of its keys each command reads."""

from dataclasses import dataclass, field, make_dataclass
from typing import Any

from pipeline.constraints.benchmark import BenchmarkParameters
from pipeline.constraints.parameters import STRATEGIES, EAParameters
from pipeline.constraints.trees import TreeParameters
from pipeline.errors import require, require_range
from pipeline.meta.parameters import MetaParameters
from pipeline.problems import registry
from pipeline.problems.code import NOUNS, Objects
from pipeline.problems.parameters import SolverParameters
from pipeline.runtime.parameters import RayParameters, TrackingParameters
from pipeline.runtime.slurm.parameters import SlurmParameters
from pipeline.search.parameters import (
    MAX_FEATURES,
    CoverageParameters,
    DescriptorParameters,
    SearchParameters,
)

_RUN = ("out", "seed", "ray", "tracking", "slurm")
_PROBLEM = ("problem", "features", "plugin_dir", *registry.BUILT_IN)
_SEARCH = ("method", "portfolio", "measure", "solver", *_PROBLEM, "search", "descriptor", "coverage", "ea")
KEYS = {
    "evolve": (*_RUN, *_SEARCH, "meta"),
    "generate": (*_RUN, *_SEARCH),
    "worst": (*_RUN, "portfolio", "against", "measure", "solver", *_PROBLEM, "search", "coverage", "ea"),
    "sweep": (
        *_RUN,
        "benchmark",
        "ea",
        "strategies",
        "references",
        "plugin_dir",
        "policy",
        "files",
        "columns",
        "capacity",
    ),
    "train": (*_RUN, "source", "trees"),
    "reproduce": (*_RUN, "search", "meta", "benchmark", "ea", "trees"),
    "coverage": (*_PROBLEM, "coverage"),
}
STAGE_KEYS = {"reproduce": ("portfolio", *_PROBLEM, "descriptor", "coverage", "strategies")}
"""Keys that only a preset can set, and that a run must record because its stages read them."""

_MAX_CANDIDATES = 2_000_000
_MOST_ENTRANTS = 32


def stored_keys(command: str) -> tuple[str, ...]:
    """The top-level keys that a run of `command` may record in its config.yaml."""
    return "command", *KEYS[command], *STAGE_KEYS.get(command, ()), "objects"


@dataclass
class Config:
    """Everything that decides a run. `Schema` adds a section for each built-in problem.

    For a user's problem, `portfolio` and `features` are None until the experiment has looked at the problem.
    """

    command: str
    out: str | None
    seed: int
    method: str
    portfolio: list[str] | None
    plugin_dir: str | None
    measure: str
    solver: SolverParameters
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
    references: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    columns: str | None = None
    capacity: str | None = None
    source: str | None = None
    against: str | None = None
    problem: str = registry.DEFAULT
    features: list[str] | None = None
    names_ray: bool = False
    """Whether the user has typed a `ray` option. If not, a brief run does without Ray."""
    like: str | None = None
    """The run whose settings this one started from, so that their code can be compared."""
    objects: Any = None
    """The `Objects` that were handed in for names in the keys of `NOUNS`."""

    @property
    def problem_settings(self) -> Any:
        """The section of the built-in problem, or None for a user's."""
        return getattr(self, self.problem) if self.problem in registry.BUILT_IN else None

    def dotted_names(self) -> list[str]:
        """The names of the user's code that are to be imported."""
        keys = {key: getattr(self, key) for key in NOUNS} | {"problem": [self.problem]}
        found = [
            self.objects.by_label.get(f"{NOUNS[key]} {name}", name)
            for key in keys
            for name in keys[key] or ()
        ]
        return [name for name in found if isinstance(name, str) and "." in name]

    def __post_init__(self) -> None:
        require_range("seed", self.seed, 0, 2**63 - 1)
        require(self.out != "", "out is empty: name a folder, or leave the key out")
        self.objects = self.objects or Objects()
        require(
            self.measure in ("score", "seconds"), f"measure must be score or seconds, not {self.measure!r}"
        )
        for name in self.solver.commands:
            require(
                name in (self.portfolio or ()), f"solver.commands.{name} is not used: add {name} to portfolio"
            )
        for name in self.portfolio or ():
            require(
                "{" not in str(name) or f"solver {name}" in self.objects.by_label,
                f"give the command {name!r} a name, as in portfolio=[mine,...] 'solver.commands.mine={name}'",
            )
        self._check_problem()
        self._check_entrants()
        require(
            ("trees" in self.strategies) == (self.policy is not None),
            "strategies=[trees] and policy=RUN, the folder of a train run, go together",
        )
        require(
            self.command != "evolve" or (self.descriptor.kind == "network" and self.descriptor.path is None),
            "evolve learns a new network: descriptor= and descriptor.path are for generate",
        )
        candidates = self.meta.generations * self.meta.population * self.meta.repetitions
        require(
            candidates <= _MAX_CANDIDATES,
            f"meta.generations × meta.population × meta.repetitions is {candidates:,}; "
            f"the limit is {_MAX_CANDIDATES:,}",
        )

    def _check_entrants(self) -> None:
        """The names of what takes part in a sweep."""
        heuristics = registry.part(registry.DEFAULT, "parameters").HEURISTICS
        for name in self.strategies:
            require(
                name not in heuristics, f"{name} is a whole solver, and no strategy: use references=[{name}]"
            )
        for key, built_in, least in (("strategies", STRATEGIES, 1), ("references", heuristics, 0)):
            names = getattr(self, key)
            objects = [name for name in names if f"{NOUNS[key]} {name}" in self.objects.by_label]
            for name in objects:
                require(
                    name not in built_in,
                    f"{name} is built in. To give yours another name, use a dict: {key}={{'mine': ...}}",
                )
            dotted = [name for name in names if "." in str(name)]
            _check_names(key, names, (*built_in, *objects, *dotted), least, ", or give a dotted name")
            require(len(names) <= _MOST_ENTRANTS, f"{key} may hold at most {_MOST_ENTRANTS} names")
        for name in self.references:
            require(name not in self.strategies, f"{name} is in both strategies and references")

    def _check_problem(self) -> None:
        """What can be checked without importing the user's code."""
        is_object = f"problem {self.problem}" in self.objects.by_label
        require(
            (self.problem in registry.BUILT_IN) != (is_object or "." in self.problem),
            f"problem must be {', '.join(registry.BUILT_IN)}, or a problem of your own under another name, "
            f"such as mymodule.MyProblem, not {self.problem!r}",
        )
        if self.problem in registry.BUILT_IN:
            self.problem_settings.check_search(self.search.population * self.search.generations)
        for key, attribute, least, most in (
            ("portfolio", "SOLVERS", 1 if self.command == "worst" else 2, 32),
            ("features", "FEATURES", 1, MAX_FEATURES),
        ):
            names = getattr(self, key)
            if names is not None:
                known = names
                if self.problem in registry.BUILT_IN:
                    own = [
                        name
                        for name in names
                        if "." in str(name)
                        or f"{NOUNS[key]} {name}" in self.objects.by_label
                        or (key == "portfolio" and name in self.solver.commands)
                    ]
                    known = [*getattr(registry.part(self.problem, "parameters"), attribute), *own]
                _check_names(key, names, tuple(map(str, known)), least)
                require(len(names) <= most, f"{key} may hold at most {most} {NOUNS[key]}s")


Schema: type[Config] = make_dataclass(
    "Schema",
    [(name, registry.part(name, "parameters").Parameters | None, None) for name in registry.BUILT_IN],
    bases=(Config,),
)
Schema.__module__ = __name__  # so that it can be pickled


def _check_names(key: str, names: list[str], known: tuple[str, ...], least: int, other_way: str = "") -> None:
    require(len(names) >= least, f"{key} needs at least {least} name(s), not {names}")
    for name in names:
        require(
            name in known, f"{key} has the unknown name {name!r}; choose from {', '.join(known)}{other_way}"
        )
        require(names.count(name) == 1, f"{key} has {name} twice")
