"""What `inspect` shows: the problem, features and solvers that the user names, or else those of the runs.

What the code of a run cannot give again is taken from its table.
"""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from knapscape.arrays import Floats
from knapscape.cautions import caution
from knapscape.errors import InputError, require
from knapscape.folders.code_copy import config_with_code, file_digest
from knapscape.folders.folder import Run
from knapscape.folders.stored_problem import StoredProblem
from knapscape.io.stored import StoredInstances
from knapscape.problems import registry
from knapscape.problems.checked import CheckedProblem, Feature, problem_named
from knapscape.problems.functions import find_feature, find_solver
from knapscape.problems.programs import program_solver
from knapscape.solvers.solver import Arguments, Solver
from knapscape.usercode.objects import Objects

log = logging.getLogger(__name__)

_Found = TypeVar("_Found")


class Choice:
    """For the `runs` among the paths.

    Args:
        runs: Those runs.
        problem: The problem's name, if the caller gave one.
        portfolio: The solvers' names, if the caller gave any.
        objects: The objects that the caller handed in for those names.
    """

    def __init__(
        self, runs: Sequence[Run], problem: str | None, portfolio: Sequence[str] | None, objects: Objects
    ) -> None:
        self.name, self._objects = problem or _problem_of(runs), objects
        if self.name in registry.BUILT_IN:
            for run in runs:
                other = _problem_of([run])
                require(other == self.name, f"{run.path} is a run of the problem {other}, not of {self.name}")
        self._searches = [run for run in runs if run.summary["has_results"] and "portfolio" in run.summary]
        self._run = self._searches[0] if self._searches else None
        self._config = config_to_inspect(self._run) if self._run else {}
        self.stored = StoredProblem.of(self._run) if self._run else None
        """What the first run says of its problem."""
        is_callers = bool(problem) or not self._run
        self.problem = self._found("problem", self.name, self._find_problem, is_callers)
        """None if its code is not at hand."""
        self.may_fail = bool(self._run) and not portfolio
        """Whether a failed call only loses. The solvers of a run must not keep it from being read."""
        self.solvers = self._named_solvers(portfolio) if portfolio else self._solvers_of_runs()
        """By name. None for one whose scores are the run's."""

    def stored_column(self, file: StoredInstances, column: str, source: str) -> Floats:
        """The values that a run stored, where the code of their `source` cannot give them again."""
        lacking = source if self.problem else "its problem"
        require(
            column in file.table,
            f"these files store no column {column}, and the code of {lacking} is not at hand to compute it",
        )
        return file.numbers([column])[:, 0]

    def features(self, instances: Sequence[Arguments]) -> dict[str, Feature | None]:
        """By the name of their column. None for one whose values are the run's."""
        problem = self.problem
        if problem and (shown := problem.call("features_to_show", instances)):
            return {name: Feature(name) for name in shown}
        columns = self.stored.features if self.stored else problem.features if problem else ()
        if problem is None:
            return dict.fromkeys(columns)

        def find(name: str, folder: str | None) -> Feature:
            return find_feature(problem, name, self._objects, folder)

        names = self._config.get("features") or columns
        return {
            column: self._found("feature", name, find, is_callers=False)
            for column, name in zip(columns, names, strict=True)
        }

    def _named_solvers(self, names: Sequence[str]) -> dict[str, Solver | None]:
        return {name: self._solver(name, is_callers=True) for name in names}

    def _solvers_of_runs(self) -> dict[str, Solver | None]:
        run, usual = self._run, list(self.problem.default_portfolio if self.problem else ())
        if usual and len({tuple(search.config["portfolio"]) for search in self._searches}) > 1:
            caution(
                "These runs have different portfolios, so the heuristics are shown. Choose with --portfolio."
            )
            run = None
        solvers: dict[str, Solver | None] = {}
        if run and not (usual and _has_costs(run)):
            names, stored = run.config["portfolio"], unrepeatable(run)
            solvers = {
                name: None if name in stored else self._solver(name, is_callers=False) for name in names
            }
            if run.config.get("measure") == "seconds":  # it has stored no scores
                solvers = {name: solver for name, solver in solvers.items() if solver}
        if not solvers or (run and "against" in run.summary):  # `worst` has one solver
            solvers |= self._named_solvers([name for name in usual if name not in solvers])
        require(solvers, f"{self.name} has no solvers of its own: name some with --portfolio")
        return solvers

    def _solver(self, name: str, is_callers: bool) -> Solver | None:
        problem, commands = self.problem, {} if is_callers else self._config["solver"]["commands"]
        if problem is None:
            return None

        def find(name: str, folder: str | None) -> Solver:
            if name in commands:
                return program_solver(problem, name, commands[name], folder or ".")
            return find_solver(problem, name, self._objects, folder)

        return self._found("solver", name, find, is_callers)

    def _find_problem(self, name: str, folder: str | None) -> CheckedProblem:
        found = self._objects.find("problem", name, folder)
        if isinstance(found, str) and self.stored and self.stored.at_hand:
            return self.stored.at_hand
        return problem_named(name, found)

    def _found(
        self, noun: str, name: str, find: Callable[[str, str | None], _Found], is_callers: bool
    ) -> _Found | None:
        """What `find` gives. None if the run's own code is an object that is gone, or cannot be imported."""
        label, folder = f"{noun} {name}", self._config.get("plugin_dir")
        if label in self._config.get("objects", ()) and label not in self._objects.by_label:
            return None
        for place in [None, folder] if is_callers and folder else [folder]:
            try:
                return find(name, place)
            except InputError as error:
                failure = error
        if is_callers:
            raise failure
        log.warning("%s", failure)
        return None


def config_to_inspect(run: Run) -> dict[str, Any]:
    """The configuration of `run`, with which its code is found. Warns if that is not the code that ran."""
    config = config_with_code(run)
    for name, digest in run.summary["code"].get("files", {}).items():
        file = Path(config["plugin_dir"] or ".", name)
        if file.is_file() and file_digest(file) != digest:
            caution(f"{file} has changed since the run, so scores that are worked out again may differ.")
    return config


def unrepeatable(run: Run) -> list[str]:
    """Those of a run's solvers whose scores one call would not give again."""
    summary = run.summary
    if run.config.get("measure") == "seconds":
        return []
    if _has_costs(run):
        return summary["portfolio"]
    # Without a timeout, a solver that hung would hang here too, and one that crashed is slow to restart.
    stopped = [name for name, kinds in summary["failures"].items() if {"timeout", "crash"} & {*kinds}]
    return [*summary["stochastic"], *stopped]


def _has_costs(run: Run) -> bool:
    """Whether its solver returns a cost, and no score."""
    return run.config.get("against") == "none" and run.config.get("measure") != "seconds"


def _problem_of(runs: Sequence[Run]) -> str:
    names = sorted({run.config.get("problem", registry.DEFAULT) for run in runs}) or [registry.DEFAULT]
    require(
        len(names) == 1, f"these runs are of different problems ({', '.join(names)}): name the runs of one"
    )
    return names[0]
