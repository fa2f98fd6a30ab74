"""The experiments as functions. Each takes the keys of its command, and returns the finished run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from knapscape.commands.common.session import start
from knapscape.config.compose import configure
from knapscape.config.idle import warn_of_slurm_keys
from knapscape.config.keywords import reading
from knapscape.config.rules import rules_of
from knapscape.folders.folder import Run

Folder = str | Path | Run


def generate(
    *overrides: str,
    files: Any = (),
    columns: str | None = None,
    capacity: float | str | Sequence[float] | None = None,
    like: Folder | None = None,
    config_dir: str | Path | None = None,
    **keys: Any,
) -> Run:
    """For each solver of a portfolio, generate diverse instances on which it beats all the others.

    Args:
        overrides: Words as on the command line, such as `"search.repeats=2"`.
        files: Instances to start from, as for `compare`. The key `near` says how near the finds stay.
        columns, capacity: As for `read_instances`.
        like: A run, whose settings stand in for the defaults. Its objects must be handed in again.
        config_dir: A folder of your own Hydra configuration.
        keys: Any key of `knapscape generate --help`, with a dict for a group of keys. They count after
            `overrides`. Four of them take objects as well as names: `problem`, a problem or its class;
            `method`, a subclass of `Method`; `portfolio` and `features`, each a list of names and functions,
            or a dict that names them.

    Example:
        run = knapscape.generate(portfolio=["MPW", my_solver], search={"repeats": 2}, seed=1)
        run.table("instances")
    """
    options = reading(files, columns, capacity)
    return _run("generate", overrides, keys, like=like, config_dir=config_dir, **options)


def evolve(
    *overrides: str, like: Folder | None = None, config_dir: str | Path | None = None, **keys: Any
) -> Run:
    """Learn a descriptor with CMA-ES, then generate instances with it on unseen seeds.

    A descriptor is a small network that places each instance in a plane, where the search looks for empty
    regions. The arguments are those of `generate`, but it takes no `files`. `meta={"generations": 50}` sizes
    the learning.
    """
    return _run("evolve", overrides, keys, like=like, config_dir=config_dir)


def worst(
    solver: Any,
    /,
    *overrides: str,
    files: Any = (),
    columns: str | None = None,
    capacity: float | str | Sequence[float] | None = None,
    like: Folder | None = None,
    config_dir: str | Path | None = None,
    **keys: Any,
) -> Run:
    """Find the instances on which one solver does worst or fails, and shrink them.

    Args:
        solver: A built-in name, a dotted name, a function, or a program's command.
        files, columns, capacity: Instances to start from, as for `generate`.
        overrides, like, config_dir, keys: As for `generate`, with the keys of `knapscape worst --help`.
            `against` is "optimum", a rival in any form that `solver` takes, or "none" if the solver returns
            a cost.

    Example:
        run = knapscape.worst(my_heuristic, knapsack={"items": 8})
        run.summary["severity"], run.summary["examples"][0]["instance"]
    """
    options = reading(files, columns, capacity)
    return _run("worst", (solver, *overrides), keys, like=like, config_dir=config_dir, **options)


def compare(
    *overrides: str,
    files: Any = (),
    columns: str | None = None,
    capacity: float | str | Sequence[float] | None = None,
    like: Folder | None = None,
    config_dir: str | Path | None = None,
    **keys: Any,
) -> Run:
    """Run a portfolio of solvers on given instances, and say who is ahead.

    Args:
        overrides, config_dir, keys: As for `generate`, with the keys of `knapscape compare --help`.
        files: Instance files, folders of them or runs. Or a list of instances as dicts, each of which may
            also have a `name`, a `set` and its `best_known` score.
        columns, capacity: As for `read_instances`.
        like: An earlier comparison. It lends its settings, and the results of solvers that have not changed.

    Example:
        run = knapscape.compare(files="instances/", problem="binpacking", portfolio=["FF", "BF", my_rule])
        run.summary["ahead"], run.table("results")
    """
    return _run(
        "compare", overrides, keys, like=like, config_dir=config_dir, **reading(files, columns, capacity)
    )


def stress(
    solver: Any,
    /,
    *overrides: str,
    files: Any = (),
    columns: str | None = None,
    capacity: float | str | Sequence[float] | None = None,
    like: Folder | None = None,
    config_dir: str | Path | None = None,
    **keys: Any,
) -> Run:
    """Find the least changes of your data under which one solver falls behind a rival, or fails.

    Args:
        solver: A built-in name, a dotted name, a function, or a program's command.
        overrides, like, config_dir, keys: As for `generate`, with the keys of `knapscape stress --help`.
            `against` is a rival in any form that `solver` takes.
        files: As for `compare`. By default the problem's random instances. An earlier run of `stress` lends
            its data and its rival, and its breaks are tried again.
        columns, capacity: As for `read_instances`.

    Example:
        run = knapscape.stress(my_rule, files="instances/", problem="binpacking", against="BF")
        run.summary["home"]["behind"], run.summary["breaks"]
    """
    options = reading(files, columns, capacity)
    return _run("stress", (solver, *overrides), keys, like=like, config_dir=config_dir, **options)


def sweep(
    *overrides: str,
    files: Folder | Sequence[Folder] = (),
    columns: str | None = None,
    capacity: float | str | Sequence[float] | None = None,
    like: Folder | None = None,
    config_dir: str | Path | None = None,
    **keys: Any,
) -> Run:
    """Rank constraint-handling strategies on the benchmark, or on your own instances.

    Args:
        overrides, like, config_dir, keys: As for `generate`, with the keys of `knapscape sweep --help`. Two
            take objects as well as names, in a list or a dict: `strategies`, techniques (see `Technique`),
            and `references`, whole solvers.
        files: Instance files, folders of them or runs, in place of the benchmark.
        columns, capacity: As for `read_instances`.

    Example:
        run = knapscape.sweep(strategies=["QP", "auto", my_technique], references=["MPW"], files="instances/")
        run.table("ranks"), run.table("best")
    """
    return _run(
        "sweep", overrides, keys, like=like, config_dir=config_dir, **reading(files, columns, capacity)
    )


def train(
    run: Folder,
    *overrides: str,
    like: Folder | None = None,
    config_dir: str | Path | None = None,
    **keys: Any,
) -> Run:
    """Induce the trees that choose a technique, from the sweep `run`. The rest is as for `generate`."""
    return _run("train", overrides, keys, like=like, config_dir=config_dir, source=Path(run))


def reproduce(
    *overrides: str, like: Folder | None = None, config_dir: str | Path | None = None, **keys: Any
) -> Run:
    """Run the experiments of both papers, and then our improvements. The arguments are as for `generate`."""
    return _run("reproduce", overrides, keys, like=like, config_dir=config_dir)


def _run(command: str, arguments: Sequence[Any], keys: Mapping[str, Any], **options: Any) -> Run:
    words, objects = rules_of(command).from_python(arguments, keys)
    config = configure(command, words, objects=objects, **options)
    warn_of_slurm_keys(words)
    return start(config)
