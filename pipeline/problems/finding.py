"""From a configuration to its problem."""

from collections.abc import Sequence
from typing import Any

from pipeline.errors import require
from pipeline.problems import registry
from pipeline.problems.cases import Cases
from pipeline.problems.own import OwnProblem
from pipeline.problems.own_cases import OwnCases
from pipeline.problems.protocol import Problem
from pipeline.solvers.caller import Caller
from pipeline.solvers.solver import Solver


def find_problem(config: Any) -> Problem:
    """The built-in or the user's problem that a checked configuration names."""
    found = config.objects.find("problem", config.problem, config.plugin_dir)
    if isinstance(found, str):
        require(found in registry.BUILT_IN, f"problem {config.problem} is the text {found!r}, not an object")
        return registry.part(found, "problem").make(config)
    return OwnProblem(config.problem, found)


def find_cases(config: Any, problem: Problem, caller: Caller) -> Cases:
    """What `worst` searches, for the `problem` of a configuration. The `caller` runs a user's optimum."""
    if isinstance(problem, OwnProblem):
        return OwnCases(problem, caller)
    return registry.part(problem.name, "cases").Cases(problem, config.problem_settings)


def optimum_of(problem: Problem, solvers: Sequence[Solver]) -> Solver | None:
    """The exact solver by which claims are checked: that of a user's problem, or ours if it takes part.

    Ours may take a minute, and `Problem.possible` knows most of what it would say.
    """
    takes_part = any(solver.name == "optimum" and solver.trusted for solver in solvers)
    if takes_part or (isinstance(problem, OwnProblem) and problem.has_optimum):
        return problem.solver("optimum")
    return None
