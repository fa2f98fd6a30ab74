"""The built-in problems. Each is a folder beside this file, and is imported only when it is used.

Its `settings.py` has its `Settings` and its `GLOSSARY`, and loads quickly, since the command line needs them.
Its defaults are in `conf/problem/`.
"""

import functools
import pkgutil
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import yaml

from knapscape.files import CONF
from knapscape.problems.glossary import Glossary
from knapscape.problems.parameters import ProblemSettings

if TYPE_CHECKING:
    from knapscape.problems.problem import Problem

BUILT_IN = {"knapsack": "Knapsack", "binpacking": "BinPacking", "tsp": "TSP"}
"""The name of each, and of its class."""
DEFAULT = "knapsack"
"""The problem of a command that names none."""


def settings_class(name: str) -> type[ProblemSettings]:
    """The keys of a built-in problem."""
    return pkgutil.resolve_name(f"{__package__}.{name}.settings:Settings")


def glossary(name: str) -> Glossary:
    """What is said of the problem `name`. Of a user's, nothing."""
    return pkgutil.resolve_name(f"{__package__}.{name}.settings:GLOSSARY") if name in BUILT_IN else Glossary()


def built_in(name: str, settings: ProblemSettings | Mapping[str, Any] | None = None) -> "Problem":
    """A built-in problem under its `settings`, which may be those of a run's config.yaml, or its defaults."""
    if not isinstance(settings, ProblemSettings):
        settings = settings_class(name)(**{**_defaults(name), **(settings or {})})
    return pkgutil.resolve_name(f"{__package__}.{name}.problem:{BUILT_IN[name]}")(settings)


def is_ours(problem: "Problem") -> bool:
    """Whether `problem` is a built-in one."""
    return type(problem).__module__ in [f"{__package__}.{name}.problem" for name in BUILT_IN]


@functools.cache
def _defaults(name: str) -> dict[str, Any]:
    return yaml.safe_load((CONF / "problem" / f"{name}.yaml").read_bytes())[name]
