"""From a configuration to its problem."""

from typing import Any

from pipeline.errors import require
from pipeline.problems import registry
from pipeline.problems.cases import Cases
from pipeline.problems.own import OwnProblem
from pipeline.problems.own_cases import OwnCases
from pipeline.problems.protocol import Problem


def find_problem(config: Any) -> Problem:
    """The built-in or the user's problem that a checked configuration names."""
    found = config.objects.find("problem", config.problem, config.plugin_dir)
    if isinstance(found, str):
        require(found in registry.BUILT_IN, f"problem {config.problem} is the text {found!r}, not an object")
        return registry.part(found, "problem").make(config)
    return OwnProblem(config.problem, found)


def find_cases(config: Any, problem: Problem) -> Cases:
    """What `worst` searches, for the `problem` of a configuration."""
    if isinstance(problem, OwnProblem):
        return OwnCases(problem)
    return registry.part(problem.name, "cases").Cases(problem, config.problem_settings)
