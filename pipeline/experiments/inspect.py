"""What instances are like: their features, each solver's score and the winner."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from pipeline.errors import InputError, require
from pipeline.experiments.inspect_own import inspect_own
from pipeline.experiments.inspect_portfolio import built_in_portfolio
from pipeline.files import expanded
from pipeline.problems import registry
from pipeline.problems.code import Objects, named
from pipeline.problems.inspection import Inspection
from pipeline.runtime.folder import Run, find_runs

# The default portfolio. It is compared by identity, to tell it from the same names typed out.
_UNCHOSEN = tuple(name for name in registry.part(registry.DEFAULT, "parameters").HEURISTICS)


def inspect(
    *paths: str | PathLike[str],
    columns: str | None = None,
    capacity: float | str | Sequence[float] | None = None,
    optimum: bool = True,
    portfolio: Sequence[Any] | Mapping[str, Any] = _UNCHOSEN,
    problem: Any = None,
) -> Inspection:
    """Inspect instances: compute their features and each solver's score, and find each one's winner.

    Args:
        paths: Files, folders of files and run folders. The files of a user's problem are Parquet tables.
        columns: As for `read_instances`.
        capacity: As for `read_instances`.
        optimum: Whether to run the exact solver.
        portfolio: A list of built-in names, dotted names and functions, or a dict that names them. By default
            the portfolio of the runs among `paths`, and otherwise the problem's heuristics, or a user's
            problem's own solvers. A stochastic solver gets one run with the seed 0. But where it is part of a
            run's portfolio, that run's confirmed mean is shown.
        problem: A built-in name, a dotted name, or a problem of your own. By default that of the runs among
            `paths`, and otherwise the default problem.

    Returns:
        An object with the DataFrame `table`, `records()` as `--json` prints them, `distinct` and `targets`.
    """
    require(paths, "name at least one file or folder of instances")
    solvers, by_label = (None, {}) if portfolio is _UNCHOSEN else _named_solvers(portfolio)
    given = None
    if problem is not None:
        (given,), problem_by_label = named("problem", problem)
        by_label |= problem_by_label
    objects, places = Objects(by_label), [expanded(path) for path in paths]
    runs = [run for place in places for run in _runs_in(place)]
    name = given or _problem_of(runs)
    for each in runs if name in registry.BUILT_IN else ():
        require(
            _problem_of([each]) == name,
            f"{each.path} is a run of the problem {_problem_of([each])}, not of {name}",
        )

    if name in registry.BUILT_IN and f"problem {name}" not in by_label:
        chosen = built_in_portfolio(name, runs, solvers, objects)
        inspection = registry.part(name, "inspection").inspect(
            paths, chosen, optimum, columns=columns, capacity=capacity
        )
        chosen.caution_of_claims()
        return inspection

    require(
        columns is None and capacity is None, f"--columns and --capacity do not apply to the problem {name}"
    )
    run = next((run for run in runs if _problem_of([run]) not in registry.BUILT_IN), None)
    return inspect_own(places, run, given, solvers, objects, optimum)


def _named_solvers(portfolio: Any) -> tuple[list[str], dict[str, Any]]:
    mistake = f"the portfolio must be a list of different solvers, or a dict of them, not {portfolio!r}"
    require(not isinstance(portfolio, str) and hasattr(portfolio, "__len__") and len(portfolio), mistake)
    if not isinstance(portfolio, Mapping):
        portfolio = list(portfolio)
        names = [each for each in portfolio if isinstance(each, str)]
        require(len(set(names)) == len(names), mistake)
    return named("portfolio", portfolio)


def _runs_in(path: Path) -> Iterator[Run]:
    """The runs in and below `path`, or the run whose table it is. The reader reports what cannot be read."""
    with suppress(OSError):
        is_table = path.name == "instances.parquet"
        for folder in find_runs(path.parent, depth=0) if is_table else find_runs(path):
            with suppress(InputError):
                yield Run.open(folder)


def _problem_of(runs: Sequence[Run]) -> str:
    names = sorted({run.summary.get("problem", registry.DEFAULT) for run in runs}) or [registry.DEFAULT]
    require(
        len(names) == 1, f"these runs are of different problems ({', '.join(names)}): name the runs of one"
    )
    return names[0]
