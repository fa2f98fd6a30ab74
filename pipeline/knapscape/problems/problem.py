"""`Problem`, which says all that knapscape knows of one optimisation problem. Ours subclass it as users' do.

An *instance* is a dict of numbers, arrays and graphs. The rest of knapscape calls a problem only through
`checked.CheckedProblem`, which checks what comes back.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from knapscape.arrays import Floats
from knapscape.problems.fields.base import Field
from knapscape.problems.fields.shrinking import simpler_instances
from knapscape.problems.fields.together import Fields, Values, with_keys
from knapscape.problems.glossary import Glossary
from knapscape.problems.shifts.of_fields import field_shifts
from knapscape.problems.shifts.shift import Shift
from knapscape.solvers.outcome import Outcome
from knapscape.solvers.solver import Arguments
from knapscape.solvers.tolerance import Tolerance

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from knapscape.io.reading import Reader
    from knapscape.problems.blocks import Blocks
    from knapscape.problems.space import Space

Effort = Literal["quick", "bounds", "full", "solution"]
"""How long an exact solver may take: as a search's step, on each of thousands of instances, or on one.

The last is as "full", but must give the solution too, where that takes longer than the score alone.
"""


class Form(NamedTuple):
    """Another way to write a solver or a feature than as a function of an instance's values.

    Args:
        parameters: A function has this form if its first parameter has the first of these names.
        call: `call(function, *values)` does with such a function what a usual one would.
        is_rule: Whether the function makes one step of a solution, and so cannot be a feature.
        compiled: For a problem with kernels: from a numba function of this form to a usual one, or to None.
    """

    parameters: tuple[str, ...]
    call: Callable[..., Any]
    is_rule: bool = False
    compiled: Callable[[Any], Any] | None = None


class BestKnown(NamedTuple):
    """What an exact solver knows when it stops: its best score, and one that no solution beats."""

    score: float
    bound: float
    solution: Any = None

    @property
    def proved(self) -> bool:
        """Whether the score is the optimum."""
        return self.score == self.bound


class SizeAxis(NamedTuple):
    """A whole number that says how large an instance is, and its range on the map of worst cases."""

    of: Callable[[Sequence[Any]], int]
    """Takes the instance's values."""
    least: int
    most: int


class Planted(dict[str, Any]):
    """An instance that was built round a good `solution`, which `vary` keeps and `best_known` may use."""

    __slots__ = ("solution",)

    def __init__(self, instance: Values, solution: Any) -> None:
        self.update(instance)
        self.solution = solution


class PlantedArguments(tuple[Any, ...]):
    """The stored values of a `Planted` instance."""

    solution: Any

    @classmethod
    def of(cls, values: Iterable[Any], solution: BestKnown) -> PlantedArguments:
        planted = cls(values)
        planted.solution = solution
        return planted


class Mistake(NamedTuple):
    """The first decision of a solver after which no way of going on reaches the optimum."""

    step: int
    """Counted from 1."""
    text: str
    """What it did, such as "it puts an item of 6 into bin 2"."""
    point: tuple[float, float] | None = None
    """Where that is in the problem's drawing."""


class Problem:
    """Subclass this, set `maximise` and `fields`, and override whatever else your problem can tell.

    Without `fields`, write `random`, `mutate` and `features` yourself. Every member gets a copy of the
    instance, which it may change. `rng` must be its only source of chance.

    Example:
        class Makespan(knapscape.Problem):
            maximise = False
            fields = {"times": knapscape.Numbers(1, 100, count=(2, 30)), "machines": knapscape.Number(2, 5)}
    """

    maximise: bool
    """Whether a higher score is better."""
    fields: Mapping[str, Field] = {}
    """What an instance is made of. Solvers get the values in this order."""
    solvers: Mapping[str, Callable[..., Any]] = {}
    """The problem's own, by name."""
    forms: Sequence[Form] = ()
    """Other ways in which a solver may be written."""
    ranges: Mapping[str, Sequence[float]] = {}
    """The least and the greatest value worth covering, for the features where that is known."""
    suffix: str | None = None
    """That of the files which `read` takes and `write` makes, such as ".col"."""

    # Instances. The fields supply the first five.

    def random(self, rng: Generator) -> Values:
        """A new instance."""
        fields = Fields(self.fields)
        return fields.handed(fields.random(rng))

    def mutate(self, instance: Values, rng: Generator) -> Values:
        """`instance` with a small change."""
        fields = Fields(self.fields)
        return fields.handed(fields.mutate(fields.stored(instance), rng))

    def move(self, instance: Values, rng: Generator) -> Values:
        """`instance` with a large change."""
        fields = Fields(self.fields)
        return fields.handed(fields.move(fields.stored(instance), rng))

    def features(self, instance: Values) -> Mapping[str, float]:
        """Finite numbers that describe `instance`, under the same names each time."""
        fields = Fields(self.fields)
        return fields.features(fields.stored(instance))

    def smaller(self, instance: Values) -> Iterable[Values]:
        """Simpler versions of `instance`, the largest steps first."""
        fields = Fields(self.fields)
        return map(fields.handed, simpler_instances(fields, fields.stored(instance)))

    def crossover(self, first: Values, second: Values, rng: Generator) -> Values:
        """A mixture of two instances. Without it, a child has one parent."""
        return first

    def repair(self, instance: Values) -> Values:
        """A proper instance near `instance`. It is applied to each one that is made, before `valid`."""
        return instance

    def valid(self, instance: Values) -> bool:
        """Whether `instance` is one of this problem.

        A search drops the others, and a file with one is refused.
        """
        return True

    def shuffled(self, instance: Values, rng: Generator) -> Values:
        """The same instance, with its items in a random order. The fields supply this too."""
        fields = Fields(self.fields)
        return fields.handed(fields.shuffled(fields.stored(instance), rng))

    # Solutions. A problem has only those of these members that it overrides.

    def score(self, instance: Values, solution: Any) -> float | None:
        """The score of a `solution`. If that is not feasible, return None or raise."""
        raise NotImplementedError

    def optimum(self, instance: Values) -> Any:
        """The best score, or a solution that has it."""
        raise NotImplementedError

    def bound(self, instance: Values) -> float:
        """Quickly, a score that no solution beats."""
        raise NotImplementedError

    # Files and drawings. The same holds for these.

    def read(self, path: Path) -> Values | Sequence[Values]:
        """The instance in the file `path`, or a list of them."""
        raise NotImplementedError

    def write(self, instance: Values, path: Path) -> None:
        """Write `instance` to the new file `path`."""
        raise NotImplementedError

    def draw(self, axes: Axes, instance: Values, solution: Any) -> None:
        """Draw `instance` on Matplotlib's `axes`, with a `solution` unless that is None."""
        raise NotImplementedError

    # For `stress`.

    def shifts(self, instances: Sequence[Values]) -> dict[str, Shift]:
        """By name, the ways in which data may differ from these `instances`. The fields supply some.

        Example:
            return super().shifts(instances) | {"late": knapscape.Shift(delayed, [1, 2, 5], home=0)}
        """
        return field_shifts(self.fields, instances)

    def with_items(self, instance: Values, items: Values) -> Values:
        """`instance` with freshly drawn `items`. Override it if another value must follow theirs."""
        return instance | items

    def decisions(self, instance: Values, solution: Any) -> Mapping[str, float]:
        """What a solver did, as shares from 0 to 1, each under a name such as "jobs that start late"."""
        raise NotImplementedError

    # The rest serves speed and finer reports. Few problems need any of it.

    glossary = Glossary()
    answers = ""
    """What a solver may return, for messages."""
    whole_scores = False
    """Whether every solution's score is a whole number."""
    tolerance: Tolerance | None = None
    """How far two scores may differ by rounding alone. By default, that follows from the instances."""
    default_portfolio: Sequence[str] = ()
    """By default all `solvers`."""
    default_features: Sequence[str] = ()
    """By default all that `features` gives."""
    compiled_solvers: Sequence[str] = ()
    """Those of `solvers` that the `kernels` run themselves."""
    stepwise_solvers: Sequence[str] = ()
    """Those of `solvers` that make one decision at a time, although they are not written as rules."""
    no_optimum_reason: str | None = None
    """Why the optimum cannot be the yardstick of `worst` under the present keys, if it cannot."""
    optimum_total: str | None = None
    """Which of `totals` is counted by `best_known`, if that need not be the score."""
    features_with_unit: Sequence[str] = ()
    """Those that grow with an instance whose decimals were made whole."""
    optional_keys: Sequence[str] = ()
    """Those that only some instances from files have, after the others. A solver gets them only by a form."""

    def configured(self, config: Any) -> Self:
        """This problem under the keys of a run's `config`."""
        if not config.fields:
            return self
        problem = copy.copy(self)
        problem.fields = with_keys(self.fields, config.fields)
        return problem

    def kernels(self) -> Space | None:
        """The instances as compiled code holds and varies them, for `generate` and `evolve`."""
        return None

    def reader(self) -> Reader | None:
        """What reads and writes its files, if `read`, `write` and the usual tables are not enough."""
        return None

    def small_instance(self) -> Values:
        """Any instance that is quick to solve, to compile solvers and to warm them up."""
        raise NotImplementedError

    def warm_up(self) -> None:
        """Load the kernels that the `forms` use, so that no solver's process has to."""

    def needs_optional_keys(self, instance: Values) -> str | None:
        """For an `instance` with `optional_keys`: why its other values are of no use to a solver, if so."""
        return None

    def from_typed(self, instance: Values) -> tuple[Values, int]:
        """An instance as a user types it, checked. Raises `ValueError` if it is none.

        Decimals may have to become whole numbers. The second result is the factor by which scores then grow.
        """
        raise NotImplementedError

    def feature_table(self, instances: Sequence[Arguments], names: Sequence[str]) -> Floats:
        """The `features` of these `names` for many instances at once, shape (instances, names)."""
        raise NotImplementedError

    def features_to_show(self, instances: Sequence[Arguments]) -> Sequence[str]:
        """Those that `inspect` shows of these `instances`. By default, those of their run."""
        return tuple(self.glossary.features)

    def heuristic_scores(self, instances: Sequence[Arguments], name: str) -> Sequence[Any]:
        """The score of one of `compiled_solvers` on each of many instances."""
        solve = self.solvers[name]
        return [
            self.score(dict(zip(self.fields, values, strict=True)), solve(*values)) for values in instances
        ]

    def possible(self, instance: Values, claim: float) -> tuple[float, float]:
        """Two numbers between which every solution's score lies, tight enough to judge a `claim` by."""
        raise NotImplementedError

    def best_known(self, instance: Values, effort: Effort) -> BestKnown:
        """What an exact solver that may give up finds. It stands in for `optimum` as a yardstick."""
        raise NotImplementedError

    def details(self, instances: Sequence[Arguments]) -> dict[str, Sequence[Any]]:
        """For `inspect`: further amounts, by name, with one for each of the `instances`."""
        return {}

    def totals(self, instance: Values, solution: Any) -> dict[str, float]:
        """For `inspect`: what a `solution` adds up to, besides its score."""
        return {}

    def listed(self, solution: Any) -> Any:
        """For `inspect`: a `solution` as JSON should hold it."""
        return (solution + 0).tolist() if isinstance(solution, np.ndarray) else solution

    def advice_without_wins(self, config: Mapping[str, Any]) -> str | None:
        """What to change when a search finds no win, if the run's `config` shows the cause."""
        return None

    def resampling_model(self, instance: Values) -> Values:
        """What stands for `instance` when fresh ones are drawn, if it has values that cannot be drawn."""
        raise NotImplementedError

    def is_stepwise(self, instance: Values, solve: Callable[[Values], Outcome]) -> bool:
        """Whether a solver that is no rule acts as one, judged by its answers on instances like this."""
        raise NotImplementedError

    # For `worst`.

    def start(self, earlier: Values | None, rng: Generator) -> Values:
        """Where a climb begins: anywhere, or at or near an `earlier` find."""
        raise NotImplementedError

    def vary(self, instance: Values, rng: Generator) -> Values:
        """One step of a climb. By default, one or more of `mutate` and `move`."""
        raise NotImplementedError

    def in_blocks(self, items: int) -> Blocks:
        """Its instances in blocks, of up to so many `items`, if it knows more of them than its fields do."""
        raise NotImplementedError

    def in_words(self, instance: Values, solution: Any) -> str:
        """A `solution` as a phrase, from which a reader can work out its score."""
        raise NotImplementedError

    def contrast(self, instance: Values, solution: Any, other: Any) -> str:
        """What sets `solution` apart from an `other`, as a phrase that shows why one is better."""
        raise NotImplementedError

    def first_mistake(
        self, instance: Values, solution: Any, best: float, solver: str | None
    ) -> Mistake | None:
        """That of a solver which goes step by step, where the optimum is `best`. None if it cannot be told.

        `solver` is the name of a built-in one, or None for a user's.
        """
        raise NotImplementedError

    def work(self, instance: Values) -> float:
        """How much `optimum` has to do, as a count. It is that solver's cost under `against=none`."""
        raise NotImplementedError

    def size_axes(self) -> dict[str, SizeAxis]:
        """Further measures of size by which the map of worst cases is split, besides the number of items."""
        return {}

    def nearness(self, instance: Values, solution: Any) -> float:
        """What a climb adds to the solver's score. It gives a slope where scores are coarse."""
        return 0.0

    def rounding(self, instance: Values) -> float:
        """How far the problem's own rounding, as of distances, may move the difference of two scores."""
        return 0.0

    def magnified(self, instance: Values) -> Values:
        """`instance` on a scale so large that its `rounding` does not matter."""
        return instance
