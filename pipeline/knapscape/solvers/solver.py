"""A solver, and what a `Caller` needs to know of its problem."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from knapscape.solvers.tolerance import Tolerance

Arguments = tuple[Any, ...]
"""An instance as a solver gets it: a value for each of its problem's `parameters`."""


class Habits(NamedTuple):
    """How a user's solver has been seen to behave. `examination.examine` finds it out."""

    draws: bool = False
    """It draws from random generators that the caller seeds."""
    varies: bool = False
    """It gives different scores for one instance and one seed."""
    remembers: bool = False
    """Its answers depend on earlier calls. Unless it also `varies`, each call gets a new process."""
    claims: bool = False
    """It returns numbers in place of solutions."""
    overclaims: bool = False
    """It has claimed to beat the solver `optimum`, which therefore checks each of its claims."""
    warm_up: float = 3.0
    """The extra seconds that its first call in a process may take."""

    def flags(self) -> dict[str, bool]:
        """Those of the habits above that the solver has."""
        return {name: True for name, value in self._asdict().items() if value is True}


class Solver(NamedTuple):
    """A member of a *portfolio*, the solvers that a run compares."""

    name: str
    function: Callable[..., Any] | None = None
    """It takes `Arguments`, and then a seed if `takes_seed`. None for a heuristic of the kernels."""
    takes_seed: bool = False
    trusted: bool = False
    """Whether it is our own code, which neither hangs, crashes nor lies."""
    is_rule: bool = False
    """Whether the user's function makes one step of a solution."""
    has_form: bool = False
    """Whether our code stands between the instance and a user's function or program."""
    generators: Mapping[str, Any] = {}
    """By name, the random generators that a user's function keeps between calls."""
    habits: Habits = Habits()
    compiled: Callable[[], Any] | None = None
    """For a numba function that `has_form`: compiles it, and gives `function` in numba, or None."""

    @property
    def stochastic(self) -> bool:
        """Whether one call says too little, so that the solver is judged by its mean over several seeds."""
        return self.takes_seed or self.habits.draws or self.habits.varies

    @property
    def takes_optional_keys(self) -> bool:
        """Whether it gets an instance's values beyond the `parameters`."""
        return self.trusted or self.has_form

    @property
    def is_isolated(self) -> bool:
        """Whether each call needs a process of its own."""
        return self.habits.remembers and not self.habits.varies


class Rules(Protocol):
    """The part of a problem by which answers are judged."""

    parameters: tuple[str, ...]
    """The names of an instance's values: a solver's parameters, and the instance's columns in a table."""
    maximise: bool
    """Whether a higher score is better."""
    answers: str
    """What a solver may return, for messages."""
    whole_scores: bool
    """Whether every solution's score is a whole number."""
    has_bounds: bool
    """Whether `possible` knows anything."""
    tolerance: Tolerance
    """How far two scores may differ by rounding alone."""

    def score(self, arguments: Arguments, solution: Any) -> float:
        """The score of a solution to an instance. Raises `ValueError`, with the reason, if it is none."""

    def possible(self, arguments: Arguments, claim: float) -> tuple[float, float]:
        """Quickly, two numbers between which every solution's score lies.

        They need only be tight enough to tell whether `claim` is among those scores.
        """

    def handed(self, arguments: Arguments) -> Arguments:
        """The values that a solver takes, such as a graph for its stored matrix."""

    def written(self, arguments: Arguments) -> dict[str, Any]:
        """The instance as a user would type it."""

    def needs_optional_keys(self, arguments: Arguments) -> str | None:
        """Why the values of the `parameters` alone are of no use to a solver, if so."""

    def warm_up(self) -> None:
        """Load the kernels that stand between an instance and a user's function."""

    def alone(self, name: str) -> Callable[..., Any]:
        """A heuristic of the problem's kernels, as a function from one instance to a solution."""

    def small_instance(self) -> Arguments:
        """Any instance that is quick to solve, to compile solvers and to warm them up."""


def about_claims(names: Sequence[str]) -> str:
    """What a verdict must say of the solvers that return numbers. Nothing if there are none."""
    if not names:
        return ""
    if len(names) == 1:
        return (
            f"The score of {names[0]} is the solver's own claim: it returns a number, which cannot be "
            "verified as a solution can."
        )
    return (
        f"The score of each of {', '.join(names[:-1])} and {names[-1]} is the solver's own claim: they "
        "return numbers, which cannot be verified as solutions can."
    )
