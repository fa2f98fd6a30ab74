"""The typed configuration of a run, and the checks of its keys."""

from dataclasses import dataclass, field, make_dataclass
from typing import Any

from knapscape.config.rules import rules_of
from knapscape.constraints.benchmark import BenchmarkParameters
from knapscape.constraints.parameters import EAParameters
from knapscape.constraints.switching.trees import TreeParameters
from knapscape.errors import require, require_range
from knapscape.execution.parameters import RayParameters, TrackingParameters
from knapscape.execution.slurm.parameters import SlurmParameters
from knapscape.problems import registry
from knapscape.problems.parameters import (
    BlockParameters,
    ComparisonParameters,
    SolverParameters,
    StressParameters,
)
from knapscape.search.learning.parameters import MetaParameters
from knapscape.search.parameters import (
    MAX_FEATURES,
    CoverageParameters,
    DescriptorParameters,
    SearchParameters,
)
from knapscape.usercode.objects import NOUNS, Objects, names_under

MAX_CANDIDATES = 2_000_000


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
    compare: ComparisonParameters
    stress: StressParameters
    blocks: BlockParameters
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
    near: str | None = None
    band: list[Any] | None = None
    problem: str = registry.DEFAULT
    fields: dict[str, Any] = field(default_factory=dict)
    features: list[str] | None = None
    names_ray: bool = False
    """Whether the user has typed a `ray` option. If not, a brief run does without Ray."""
    minutes: float | None = None
    open_sizes: list[str] = field(default_factory=list, compare=False)
    """The keys that may still be changed for the sake of the run's length. No run records this."""
    cpus: int | None = None
    """Those of a cluster or a job, for the same purpose."""
    like: str | None = None
    """The run whose settings this one started from, so that their code can be compared."""
    instances: Any = None
    """Those that were handed in as dicts, in place of `files`."""
    objects: Any = None
    """The `Objects` that were handed in for names in the keys of `NOUNS`."""

    @property
    def problem_settings(self) -> Any:
        """The section of the built-in problem, or None for a user's."""
        return getattr(self, self.problem) if self.problem in registry.BUILT_IN else None

    def dotted_names(self) -> list[str]:
        """The names of the user's code that are to be imported."""
        found = [
            self.objects.by_label.get(f"{noun} {name}", name)
            for key, noun in NOUNS.items()
            for name in names_under(key, getattr(self, key))
        ]
        return [name for name in found if isinstance(name, str) and "." in name]

    def __post_init__(self) -> None:
        require_range("seed", self.seed, 0, 2**63 - 1)
        if self.minutes is not None:
            require_range("minutes", self.minutes, 0.1, 100_000)
        require(self.out != "", "out is empty: name a folder, or leave the key out")
        self.objects = self.objects or Objects()
        require(
            self.measure in ("score", "seconds"), f"measure must be score or seconds, not {self.measure!r}"
        )
        require(
            self.near in (None, "like", "gaps", "any"), f"near must be like, gaps or any, not {self.near!r}"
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
        rules_of(self.command).check(self)
        candidates = self.meta.generations * self.meta.population * self.meta.repetitions
        require(
            candidates <= MAX_CANDIDATES,
            f"meta.generations × meta.population × meta.repetitions is {candidates:,}; "
            f"the limit is {MAX_CANDIDATES:,}",
        )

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
            require(
                not self.fields, f"fields is for a problem of your own. Here, use the {self.problem}.* keys"
            )
        glossary, rules = registry.glossary(self.problem), rules_of(self.command)
        for key, built_in, least, most in (
            ("portfolio", [*glossary.solvers, "optimum"], rules.least_solvers, rules.most_solvers),
            ("features", list(glossary.features), 1, MAX_FEATURES),
        ):
            names = getattr(self, key)
            if names is None:
                continue
            known = names
            if self.problem in registry.BUILT_IN:
                known = [*built_in, *(name for name in names if self._is_users(key, name))]
            has_module = any(str(name).endswith(".*") for name in names)  # which may hold many
            check_names(key, names, tuple(map(str, known)), 1 if has_module else least)
            require(len(names) <= most, f"{key} may hold at most {most:,} {NOUNS[key]}s")

    def _is_users(self, key: str, name: str) -> bool:
        is_program = key == "portfolio" and name in self.solver.commands
        return is_program or "." in str(name) or f"{NOUNS[key]} {name}" in self.objects.by_label


Schema: type[Config] = make_dataclass(
    "Schema",
    [(name, registry.settings_class(name) | None, None) for name in registry.BUILT_IN],
    bases=(Config,),
)
Schema.__module__ = __name__  # so that it can be pickled


def check_names(key: str, names: list[str], known: tuple[str, ...], least: int, other_way: str = "") -> None:
    """Raise `InputError` unless the list under `key` has at least so many different, `known` names."""
    require(len(names) >= least, f"{key} needs at least {least} name(s), not {names}")
    for name in names:
        require(
            name in known, f"{key} has the unknown name {name!r}; choose from {', '.join(known)}{other_way}"
        )
        require(names.count(name) == 1, f"{key} has {name} twice")
