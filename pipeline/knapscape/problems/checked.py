"""A `Problem` as the rest of knapscape calls it. Members get copies, and what they return is checked.

Here an instance is its `Arguments`: the tuple of its stored values.
"""

from __future__ import annotations

import functools
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.random import Generator

from knapscape.arrays import Floats
from knapscape.errors import InputError, require
from knapscape.kernels.rng import Random
from knapscape.problems import registry
from knapscape.problems.checks.members import as_problem, overridden
from knapscape.problems.checks.trying import FEATURES_FORM, examples_without_fields, try_out
from knapscape.problems.fields.graph import Graph
from knapscape.problems.fields.together import Fields, Values
from knapscape.problems.plain import noun_of
from knapscape.problems.problem import Planted, PlantedArguments, Problem
from knapscape.problems.space import PlainSpace, Space
from knapscape.problems.storage import INSTANCE_FORM, Storage, as_array
from knapscape.solvers.answers import LARGEST, finite, is_number
from knapscape.solvers.outcome import cause_of, shown
from knapscape.solvers.solver import Arguments
from knapscape.solvers.tolerance import Tolerance, tolerance_of

if TYPE_CHECKING:
    from knapscape.problems.near.space import NearSpace

_FROM_FIELDS = {"random", "mutate", "move", "features", "smaller", "shuffled"}
_TRIES_FROM_NOTHING, _TRIES_FROM_A_PARENT = 10_000, 100


class Feature(NamedTuple):
    """A number that describes an instance."""

    name: str
    function: Callable[..., Any] | None = None
    """It takes an instance's values. None for one of the problem's own."""


class CheckedProblem:
    """The problem `definition`, called `name`. A user's is tried out at once."""

    def __init__(self, name: str, definition: Problem) -> None:
        self.name, self.definition = name, definition
        self.is_trusted = registry.is_ours(definition)
        """Whether its code is ours, which needs no guard and changes no instance."""
        self._own = overridden(definition)
        self.fields = Fields(definition.fields) if definition.fields else None
        self.graphs = [key for key, field in definition.fields.items() if isinstance(field, Graph)]
        """The keys whose stored values are not what users' code gets."""
        self.maximise, self.whole_scores = bool(definition.maximise), definition.whole_scores
        self.has_bounds = self.can("bound") or self.can("possible")
        self.score_prefix = definition.glossary.score_noun
        self.answers = definition.answers or (
            "a solution, or one number"
            if self.can("score")
            else "one number, or a solution if the problem has score()"
        )
        self.solvers = (*definition.solvers, *(["optimum"] if self.can("optimum") else []))
        self.default_portfolio = tuple(definition.default_portfolio or definition.solvers)
        self.parameters = tuple(definition.fields) or self.storage.keys
        self.keys = (*self.parameters, *definition.optional_keys)
        self.features = tuple(definition.glossary.features)
        self.tolerance = definition.tolerance or Tolerance()
        self.ranges = definition.ranges
        self.near: NearSpace | None = None
        """The `space`, if a search starts from given instances."""
        self.sizes = self.fields.items[0][1:] if self.fields and self.fields.items else None
        """The fewest and the most items, if that is known."""
        if not self.is_trusted:
            try_out(self)

    def can(self, member: str) -> bool:
        """Whether the problem has this method, of its own or from its fields."""
        return member in self._own or (self.fields is not None and member in _FROM_FIELDS)

    def overrides(self, member: str) -> bool:
        """Whether it has this method of its own."""
        return member in self._own

    def start_from(self, space: NearSpace) -> None:
        """Make its instances those of that `space`, to which its own sizes and ranges do not apply."""
        self.near = self.space = space
        self.ranges, self.sizes = {}, space.sizes

    def call(self, member: str, *arguments: Any) -> Any:
        """What a member returns. Raises `InputError` if it raises."""
        try:
            return getattr(self.definition, member)(*arguments)
        except (Exception, SystemExit):
            with self.blaming(member):  # entered only now, as this runs for every evaluation
                raise

    @contextmanager
    def blaming(self, member: str) -> Iterator[None]:
        """Turn an error in a user's `member` into an `InputError` that names it."""
        try:
            yield
        except (Exception, SystemExit) as error:
            if self.is_trusted:
                raise
            raise InputError(f"{self.name}.{member} failed: {cause_of(error)}") from error

    @functools.cached_property
    def space(self) -> Space:
        """How `generate` and `evolve` hold the instances."""
        space = self.call("kernels") or PlainSpace(self)
        space.whole_scores = self.whole_scores
        return space

    @functools.cached_property
    def storage(self) -> Storage:
        """The types of the instances' values. Without fields, a few instances show them."""
        if self.fields:
            return Storage([self.fields.random(np.random.default_rng(0))])
        with self.storing("random or mutate"):
            return Storage(examples_without_fields(self))

    def summary(self) -> dict[str, Any]:
        """The keys of a run's summary from which `StoredProblem` knows it."""
        is_ours = self.is_trusted or type(self.definition) is Problem  # which stands in for any other object
        return {
            "problem": self.name,
            "maximise": self.maximise,
            "instance_columns": list(self.parameters),
            "graph_columns": self.graphs,
            "score_prefix": self.score_prefix,
            "item_noun": self.item_noun,
            "about": "" if is_ours else " ".join((type(self.definition).__doc__ or "").split())[:1000],
        }

    @property
    def item_noun(self) -> str:
        """What `items_of` counts, in the plural."""
        if self.is_trusted:
            return self.definition.glossary.item_noun
        return noun_of(self.written(self.first_random))

    # The forms of an instance.

    def keyed(self, values: Sequence[Any]) -> Values:
        """The `values` under their keys, neither copied nor checked."""
        keys = self.parameters if len(values) <= len(self.parameters) else self.keys[: len(values)]
        return dict(zip(keys, values, strict=True))

    def instance(self, arguments: Arguments) -> Values:
        """The dict that members take."""
        if not self.is_trusted:
            arguments = self.handed(self.storage.copies([arguments])[0])
        instance = self.keyed(arguments)
        return Planted(instance, arguments.solution) if type(arguments) is PlantedArguments else instance

    def handed(self, arguments: Arguments) -> Arguments:
        """The values that solvers take. Arrays are not copied."""
        if not self.graphs:
            return arguments
        return tuple(
            field.handed(value)
            for field, value in zip(self.definition.fields.values(), arguments, strict=True)
        )

    def written(self, arguments: Sequence[Any]) -> Values:
        """The dict that JSON holds, and that `typed` takes back."""
        return as_json(self.keys[: len(arguments)], arguments, self.graphs)

    def stored(self, instance: Any) -> Arguments:
        """A copy of the values of a dict. Raises `ValueError` if it is no instance."""
        if self.is_trusted:
            values = tuple(instance.values())
        elif self.fields:
            values = tuple(self.fields.stored(instance).values())
        else:
            values = self.storage.checked(instance)
        return PlantedArguments.of(values, instance.solution) if type(instance) is Planted else values

    def restored(self, values: Sequence[Any]) -> Arguments:
        """An instance from its `values` as a table or JSON held them, which has lost their types."""
        arrays = tuple([np.array(value) if type(value) is list else value for value in values])
        if self.is_trusted:  # a table has an empty array for an optional key that an instance lacks
            return arrays if np.size(arrays[-1]) else arrays[:-1]
        return self.stored(self.keyed(arrays)) if self.fields else self.storage.restored(arrays)

    def has_keys(self, instance: Any) -> bool:
        """Whether `instance` is a dict with all the `parameters`, or with an optional key in their place."""
        return isinstance(instance, Mapping) and (
            instance.keys() >= {*self.parameters} or bool(instance.keys() & self.definition.optional_keys)
        )

    def typed(self, instance: Mapping[str, Any]) -> tuple[Arguments, int]:
        """As `Problem.from_typed`, for a dict from a user or a file that `has_keys`."""
        instance = {key: instance[key] for key in self.keys if key in instance}
        if self.can("from_typed"):
            instance, scale = self.definition.from_typed(instance)
            return self.stored(instance), scale
        if self.fields:
            arguments = self.stored(instance)
        else:
            arguments = self.storage.restored(tuple(map(as_array, instance, instance.values())))
            for key, value, usual in zip(self.parameters, arguments, self.small_instance(), strict=True):
                if np.isnan(value).any() and not np.isnan(usual).any():
                    raise ValueError(f"{key} holds nan")
        if not self.is_valid(arguments):
            raise ValueError(f"{self.name}.valid refuses it")
        return arguments, 1

    def write_file(self, arguments: Arguments, stem: Path) -> Path:
        """Write the instance by the problem's `write`, or else as JSON. Returns `stem` with its suffix."""
        if not self.can("write"):
            path = stem.with_name(f"{stem.name}.json")
            path.write_text(json.dumps(self.written(arguments)), encoding="utf-8")
            return path
        path = stem.with_name(stem.name + (self.definition.suffix or ".txt"))
        self.call("write", self.instance(arguments), path)
        require(path.is_file(), f"{self.name}.write(instance, path) must write the file path, and did not")
        return path

    # Making instances.

    def made(self, member: str, rng: Generator, *parents: Arguments | None) -> Arguments:
        """A valid instance from `member(*parents, rng)`. If it makes none, the first parent stays."""
        is_new = not parents or parents[0] is None
        for _ in range(_TRIES_FROM_NOTHING if is_new else _TRIES_FROM_A_PARENT):
            if member in self._own:
                made = self.returned(member, *[parent and self.instance(parent) for parent in parents], rng)
            else:
                values = [self.keyed(parent) for parent in parents if parent]
                made = tuple(getattr(self.fields, member)(*values, rng).values())
            if self.is_valid(made := self.repaired(made)):
                return made
        require(
            not is_new,
            f"{self.name}.valid refused {_TRIES_FROM_NOTHING:,} random instances in a row. Narrow the "
            "fields, or give the problem a repair(instance) or a random(rng) that makes valid ones",
        )
        return parents[0] or ()

    def is_valid(self, arguments: Arguments) -> bool:
        """What `Problem.valid` says."""
        if "valid" not in self._own:
            return True
        answer = self.call("valid", self.instance(arguments))
        require(
            isinstance(answer, bool | np.bool_),
            f"{self.name}.valid must return True or False, not {answer!r:.60}",
        )
        return bool(answer)

    def if_valid(self, member: str, instance: Any) -> Arguments | None:
        """The `instance` that a `member` has made of a user's, or None if it is not valid.

        Our `repair` would hold it to the keys of a search, which have no bearing on such an instance.
        """
        if self.is_trusted:
            with suppress(ValueError):
                return self.typed(instance)[0]
            return None
        with self.storing(member):
            arguments = self.stored(instance)
            arguments = arguments if self.fields else self.restored(arguments)  # as lists, if they were
        return arguments if self.is_valid(arguments := self.repaired(arguments)) else None

    def shuffled(self, arguments: Arguments, rng: Generator) -> Arguments:
        """As `Problem.shuffled`."""
        if self.fields and "shuffled" not in self._own:
            return tuple(self.fields.shuffled(self.keyed(arguments), rng).values())
        return self.returned("shuffled", self.instance(arguments), rng)

    # Describing them.

    def feature_table(self, instances: Sequence[Arguments], names: Sequence[str]) -> Floats:
        """The problem's own features of these `names`, shape (instances, names)."""
        if not len(names):
            return np.empty((len(instances), 0))
        if self.can("feature_table"):
            return self.call("feature_table", instances, names)
        found = list(map(self.unchecked_features, instances))
        # A whole batch is checked at once, and one by one only if that fails.
        with suppress(TypeError, ValueError, LookupError, OverflowError):
            values = [features[name] for features in found for name in names]
            # math.hypot takes nothing but real numbers, and is NaN if any of them is.
            if {len(self.features)}.issuperset(map(len, found)) and math.hypot(*values) <= LARGEST:
                return np.array(values, float).reshape(len(instances), len(names))
        rows = list(map(self._checked_features, found, instances))
        return np.array([[row[name] for name in names] for row in rows], float)

    # The `Rules` by which a `Caller` judges answers.

    def score(self, arguments: Arguments, solution: Any) -> float:
        """The score of a solution to an instance. Raises `ValueError`, with the reason, if it is none."""
        if self.is_trusted:
            return self.call("score", self.instance(arguments), solution)
        if solution is None or not self.can("score"):
            raise ValueError(f"it returned a {type(solution).__name__}")
        try:
            score: Any = self.definition.score(self.instance(arguments), solution)
        except Exception as error:
            raise ValueError(f"{self.name}.score refuses its solution: {cause_of(error)}") from error
        # `feasible and cost` gives False, which as a 0 would beat every solution that minimises.
        if isinstance(score, bool | np.bool_) or not is_number(score) or not abs(score) <= LARGEST:
            form = "" if score is None else ", where it must give one number, or None if that is not feasible"
            raise ValueError(f"{self.name}.score gives {score!r} for its solution{form}")
        return score

    def possible(self, arguments: Arguments, claim: float) -> tuple[float, float]:
        """As `Problem.possible`, or else by its `bound`."""
        if self.can("possible"):
            return self.call("possible", self.instance(arguments), claim)
        return (-LARGEST, self.bound(arguments)) if self.maximise else (self.bound(arguments), LARGEST)

    def bound(self, arguments: Arguments) -> float:
        """As `Problem.bound`. Ours is NaN for an instance that is too large."""
        bound = self.call("bound", self.instance(arguments))
        try:
            return bound if self.is_trusted else finite(bound)
        except ValueError as error:
            raise InputError(f"{self.name}.bound must return one finite number, but {error}") from None

    def tolerance_on(self, instances: Sequence[Arguments]) -> Tolerance:
        """That of a user's problem follows from the instances, which may be unlike its random ones."""
        return (
            self.tolerance if self.is_trusted or self.definition.tolerance else tolerance_of(instances[:100])
        )

    def needs_optional_keys(self, arguments: Arguments) -> str | None:
        """As `Problem.needs_optional_keys`, for any instance."""
        has_them = len(arguments) > len(self.parameters)
        return self.call("needs_optional_keys", self.instance(arguments)) if has_them else None

    def warm_up(self) -> None:
        """As `Problem.warm_up`."""
        self.call("warm_up")

    def alone(self, name: str) -> Callable[..., Any]:
        """One of `Problem.compiled_solvers`, as a function from one instance to a solution."""
        return self.definition.solvers[name]

    @functools.cached_property
    def first_random(self) -> Arguments:
        """The random instance of the seed 0."""
        return self.made("random", Random(0).numpy)

    def small_instance(self) -> Arguments:
        """Any instance that is quick to solve."""
        if self.can("small_instance"):
            return self.returned("small_instance")
        return self.storage.copies([self.first_random])[0]

    # Checking a user's members.

    def returned(self, member: str, *arguments: Any) -> Arguments:
        """The instance that `member` returns."""
        instance = self.call(member, *arguments)
        try:
            return self.stored(instance)
        except ValueError:
            with self.storing(member):  # entered only now, as this runs for every evaluation
                raise

    def repaired(self, arguments: Arguments) -> Arguments:
        """As `Problem.repair`."""
        return self.returned("repair", self.instance(arguments)) if "repair" in self._own else arguments

    @contextmanager
    def storing(self, member: str) -> Iterator[None]:
        """Turn a `ValueError` over what `member` has returned into an `InputError` that names it."""
        try:
            yield
        except InputError:
            raise
        except ValueError as error:
            form = "It must be a dict with a value for each of the fields" if self.fields else INSTANCE_FORM
            raise InputError(
                f"{self.name}.{member} returned an instance that cannot be stored: {error}. {form}"
            ) from None

    def unchecked_features(self, arguments: Arguments) -> Any:
        """What `Problem.features` returns."""
        if self.fields and "features" not in self._own:
            return self.fields.features(self.keyed(arguments))
        return self.call("features", self.instance(arguments))

    def _checked_features(self, found: Any, arguments: Arguments) -> dict[str, float]:
        """The slow way, which says what is wrong."""
        mistake = f"returned a {type(found).__name__}"
        if isinstance(found, Mapping):
            mistake = f"returned the names {list(found)}, after {list(self.features)}"
        if isinstance(found, Mapping) and set(found) == set(self.features):
            values = {}
            for name in self.features:
                try:
                    values[name] = finite(found[name])
                except ValueError as error:
                    mistake = f"went wrong for {name}: {error}"
            if len(values) == len(found):
                return values
        raise InputError(f"{self.name}.features {mistake}. {FEATURES_FORM}. {shown(self, arguments)}")


def find_problem(config: Any) -> CheckedProblem:
    """The built-in or the user's problem that a checked configuration names."""
    return problem_named(
        config.problem, config.objects.find("problem", config.problem, config.plugin_dir), config
    )


def problem_named(name: str, found: Any, config: Any = None) -> CheckedProblem:
    """The problem `name`, for which a built-in name or a user's object was `found`, under any `config`."""
    if isinstance(found, str):
        require(
            found in registry.BUILT_IN, f"problem must be built in, an object or a dotted name, not {found!r}"
        )
        definition = registry.built_in(found, config and config.problem_settings)
    else:
        definition = as_problem(name, found)
    return CheckedProblem(name, definition.configured(config) if config else definition)


def as_json(keys: Sequence[str], values: Sequence[Any], graphs: Sequence[str]) -> Values:
    """An instance with these `keys`, of which some hold `graphs`, as JSON holds it."""
    return {
        key: Graph(1).written(value) if key in graphs else np.asarray(value).tolist()
        for key, value in zip(keys, values, strict=True)
    }
