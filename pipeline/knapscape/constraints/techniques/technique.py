"""What a technique for handling constraints is, and the parameters that its functions take."""

import copy
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from knapscape.errors import InputError, require

RANK = ("profits", "violations", "evaluations", "rng")
REPAIR = ("packed", "profits", "weights", "capacities", "rng")
START = ("profits", "weights", "capacities")
STATE_NUMBERS = 100
"""Without `start`, a run's `state` has so many zeros for each constraint."""


@dataclass(frozen=True)
class Technique:
    """A way of handling constraints that also repairs, or that prepares a state. Otherwise `rank` is enough.

    `rank` and `repair` may take a further parameter, `state`, which lasts through one run. If both are numba
    functions, the whole run is compiled.

    Args:
        rank: `rank(profits, violations, evaluations, rng)` returns the rows' indices, best first. The rows
            are the members and then the child: `profits` is float[rows], `violations` float[rows,
            constraints].
        repair: `repair(packed, profits, weights, capacities, rng)` changes `packed`, a bool[items], or
            returns another, before the solution is evaluated. The instance is int[items],
            int[constraints, items] and int[constraints].
        start: `start(profits, weights, capacities)` returns the `state` that each run on this instance starts
            with. By default that is a float array of 100 zeros for each constraint.

    Example:
        knapscape.sweep(strategies={"QP": "QP", "mine": knapscape.Technique(by_profit, repair=drop_items)})
    """

    rank: Callable[..., Any]
    repair: Callable[..., Any] | None = None
    start: Callable[..., Any] | None = None

    @property
    def is_black_box(self) -> bool:
        """Whether it sees only the profits and violations of evaluated solutions, and never the items."""
        return self.repair is None and self.start is None

    @property
    def is_compiled(self) -> bool:
        """Whether all that runs at each evaluation is numba's."""
        return all(hasattr(function, "py_func") for function in (self.rank, self.repair or self.rank))


def fresh(given: Any) -> Technique:
    """`given` as a `Technique` that remembers no earlier run: a class is called, and an object is copied."""
    made: Any = given() if inspect.isclass(given) else copy.deepcopy(given)
    if isinstance(made, Technique):
        return made
    start = getattr(made, "start", None)  # an attribute of this name may well be a number
    return Technique(made, getattr(made, "repair", None), start if callable(start) else None)


def check(name: str, technique: Technique) -> None:
    """Raise `InputError` unless each function of `technique` takes the right parameters."""
    takes_state(technique.rank, RANK, f"technique {name}")
    if technique.repair is not None:
        takes_state(technique.repair, REPAIR, f"the repair of technique {name}")
    if technique.start is not None:
        require(callable(technique.start), f"the start of technique {name} must take ({', '.join(START)})")


def takes_state(function: Any, parameters: Sequence[str], what: str = "a technique") -> bool:
    """Whether `function` takes `state` after these `parameters`. Raises `InputError` if it takes neither."""
    form = f"{what} must take ({', '.join(parameters)}), and perhaps state"
    require(callable(function), f"{form}, but it is a {type(function).__name__} and no function")
    signature = inspect.signature(getattr(function, "py_func", function))
    names = list(signature.parameters)
    has_state, first = names[len(parameters) :][:1] == ["state"], names[: len(parameters)]
    mistake = f"{form}, but it takes ({', '.join(names)})"
    require(names[:2] != ["profits", "weights"], f"{mistake}. A whole solver goes into references=[...]")
    try:
        signature.bind(*parameters, *(["state"] if has_state else []))
    except TypeError:
        raise InputError(mistake) from None
    require(first == list(parameters) or set(first) != set(parameters), f"{mistake}: mind the order")
    return has_state
