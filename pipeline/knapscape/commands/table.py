"""The table of commands. Each entry names its modules as text, so that looking one up imports nothing heavy.

Another package adds a command with an entry point in the group `knapscape.commands`, which names a `Command`.
"""

import functools
import pkgutil
from dataclasses import dataclass
from typing import Any

from knapscape.errors import require
from knapscape.problems import registry

RUN_KEYS = ("out", "seed", "minutes", "ray", "tracking", "slurm")
"""Those of every experiment."""
PROBLEM_KEYS = ("problem", "fields", "features", "plugin_dir", *registry.BUILT_IN)
_SEARCH_KEYS = (
    *RUN_KEYS,
    "method",
    "portfolio",
    "measure",
    "solver",
    *PROBLEM_KEYS,
    "search",
    "descriptor",
    "coverage",
    "ea",
)
_FILE_KEYS = ("files", "columns", "capacity")
_HERE = "knapscape.commands"


@dataclass(frozen=True)
class Experiment:
    """A command that makes a run folder. It gets Ray, MLflow, `resume`, `--like` and a report."""

    run: str
    """The module whose `prepare(config)` gives its `Plan`."""
    page: str
    """The module whose `write(page, run)` fills its report, and returns the finding."""
    text: str
    """The module with `closing_parts(run)`, for the terminal, and `headline(run)`, for lists of runs."""
    title: str
    """Of the report."""
    has_instances: bool = True
    """Whether its runs have an instances.parquet."""
    may_be_brief: bool = False
    """Whether it often does without Ray, which is then not started ahead of need."""
    is_for_clusters: bool = True

    def function(self, module: str, name: str) -> Any:
        """The function `name` of the `module` "run", "page" or "text"."""
        return pkgutil.resolve_name(f"{getattr(self, module)}:{name}")


@dataclass(frozen=True)
class Command:
    """One word after `knapscape`."""

    job: str
    """A sentence for the help."""
    example: str = ""
    cli: str = f"{_HERE}.common.command_line"
    """The module with `add_arguments(parser)` and `main(args)`. The default serves any experiment."""
    keys: tuple[str, ...] = ()
    """The top-level keys of the configuration that it reads. Its own defaults are in `conf/command/`."""
    key_rules: str = "knapscape.config.rules:KeyRules"
    """The class that says how it differs in taking arguments and keys."""
    experiment: Experiment | None = None


def _in(folder: str, title: str, report: str = "", **more: bool) -> Experiment:
    report = f"{_HERE}.{report or folder}"
    return Experiment(f"{_HERE}.{folder}.run", f"{report}.page", f"{report}.text", title, **more)


_BUILT_IN = {
    "evolve": Command(
        "Learn a small network that decides which instances differ, then generate with it.",
        "knapscape evolve method=paper meta.generations=50 seed=1 out=results/runs/first",
        keys=(*_SEARCH_KEYS, "meta"),
        key_rules=f"{_HERE}.evolve.keys:EvolveKeys",
        experiment=_in("evolve", "A learned descriptor and its instances", "generate.report"),
    ),
    "generate": Command(
        "Generate diverse instances that each solver of a portfolio wins.",
        "knapscape generate descriptor.path=results/runs/first search.min_gap=100",
        keys=(*_SEARCH_KEYS, *_FILE_KEYS, "near"),
        key_rules=f"{_HERE}.generate.keys:GenerateKeys",
        experiment=_in("generate", "Generated instances", "generate.report", may_be_brief=True),
    ),
    "worst": Command(
        "Find the instances on which SOLVER does worst or fails, and shrink them.",
        "knapscape worst mysolvers.greedy knapsack.items=8",
        keys=(
            *RUN_KEYS,
            *_FILE_KEYS,
            "near",
            "portfolio",
            "against",
            "measure",
            "band",
            "solver",
            *PROBLEM_KEYS,
            "search",
            "blocks",
            "coverage",
            "ea",
        ),
        key_rules=f"{_HERE}.worst.keys:WorstKeys",
        experiment=_in("worst", "Where a solver does worst"),
    ),
    "compare": Command(
        "Run a portfolio of solvers on given instances, and say who is ahead.",
        "knapscape compare binpack1.txt problem=binpacking 'portfolio=[FF,BF,rules.*]' compare.shuffles=5",
        keys=(
            *RUN_KEYS,
            *_FILE_KEYS,
            "portfolio",
            "solver",
            "compare",
            *PROBLEM_KEYS,
            "ea",
        ),
        key_rules=f"{_HERE}.compare.keys:CompareKeys",
        experiment=_in("compare", "Solvers compared", may_be_brief=True),
    ),
    "stress": Command(
        "Find the least changes of your data under which SOLVER falls behind a rival.",
        "knapscape stress rules.mine instances/ problem=binpacking against=BF",
        keys=(
            *RUN_KEYS,
            *_FILE_KEYS,
            "portfolio",
            "against",
            "solver",
            "stress",
            *(key for key in PROBLEM_KEYS if key != "features"),
            "ea",
        ),
        key_rules=f"{_HERE}.stress.keys:StressKeys",
        experiment=_in("stress", "What breaks a solver", may_be_brief=True),
    ),
    "sweep": Command(
        "Run constraint-handling strategies over the benchmark, or over given instances.",
        "knapscape sweep benchmark=test 'strategies=[LP,QP,FR,BO,RS,auto]' ea.budget=10000",
        keys=(
            *RUN_KEYS,
            "benchmark",
            "ea",
            "strategies",
            "references",
            "plugin_dir",
            "policy",
            *_FILE_KEYS,
        ),
        key_rules=f"{_HERE}.sweep.keys:SweepKeys",
        experiment=_in("sweep", "Constraint-handling strategies compared"),
    ),
    "train": Command(
        "Learn from a sweep when to switch between techniques.",
        "knapscape train results/runs/my-sweep out=results/runs/my-trees",
        keys=(*RUN_KEYS, "source", "trees"),
        key_rules=f"{_HERE}.train.keys:TrainKeys",
        experiment=_in(
            "train",
            "Trees that choose a technique",
            has_instances=False,
            may_be_brief=True,
            is_for_clusters=False,
        ),
    ),
    "reproduce": Command(
        "Make every table and figure of both papers, beside the published values.",
        "knapscape reproduce preset=quick",
        keys=(*RUN_KEYS, "search", "meta", "benchmark", "ea", "trees"),
        key_rules=f"{_HERE}.reproduce.keys:ReproduceKeys",
        experiment=_in("reproduce", "Two papers, run again", has_instances=False),
    ),
    "coverage": Command(
        "Measure the coverage and overlap of instance sets.",
        "knapscape coverage results/runs/first mine.csv",
        f"{_HERE}.coverage.cli",
        keys=(*PROBLEM_KEYS, "coverage"),
    ),
    "inspect": Command(
        "Show the features, scores, winner and optimum of instances, and the solutions.",
        cli=f"{_HERE}.inspect.cli",
    ),
    "check": Command("Try every member of a problem of your own on many instances.", cli=f"{_HERE}.check"),
    "export": Command("Write a run's results for other tools.", cli=f"{_HERE}.export.cli"),
    "runs": Command(
        "List runs with their results, and the settings in which they differ.", cli=f"{_HERE}.runs"
    ),
    "report": Command("Rebuild a run's report.html and figures.", cli=f"{_HERE}.report"),
    "resume": Command("Continue an interrupted run.", cli=f"{_HERE}.resume"),
    "replay": Command("Call a solver again on an instance where it failed.", cli=f"{_HERE}.replay"),
    "submit": Command("Run an experiment as a SLURM job.", cli=f"{_HERE}.submit.cli"),
    "ui": Command("Open the runs in the MLflow UI.", cli=f"{_HERE}.ui"),
}


@functools.cache
def all_commands() -> dict[str, Command]:
    """Ours, and then those of other packages."""
    from importlib.metadata import entry_points

    added = {entry.name: entry.load() for entry in entry_points(group="knapscape.commands")}
    return _BUILT_IN | {name: command for name, command in added.items() if name not in _BUILT_IN}


def cluster_commands() -> list[str]:
    """The experiments that `submit` takes."""
    commands = all_commands().items()
    return [name for name, command in commands if command.experiment and command.experiment.is_for_clusters]


def command_named(name: str) -> Command:
    """Raises `InputError` if there is none."""
    command = _BUILT_IN.get(name) or all_commands().get(name)
    require(command, f"there is no command {name!r}: install the package that adds it")
    assert command is not None
    return command


def experiment_named(name: str) -> Experiment:
    """Raises `InputError` if the command `name` makes no runs."""
    experiment = command_named(name).experiment
    require(experiment, f"{name} is no experiment")
    assert experiment is not None
    return experiment
