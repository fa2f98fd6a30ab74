"""A user's problem: any object with a few plain members, checked and made a `Problem`."""

import copy
import hashlib
import inspect
import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from pipeline.errors import InputError, require
from pipeline.kernels.rng import Random
from pipeline.problems.fields import FORM, Fields, as_array
from pipeline.problems.functions import solver_from
from pipeline.problems.protocol import LARGEST, Arguments, Floats, Problem, Solver
from pipeline.solvers.answers import finite, is_number
from pipeline.solvers.outcome import cause_of, shown
from pipeline.solvers.tolerance import tolerance_of

if TYPE_CHECKING:
    import pyarrow as pa

_REQUIRED = {"random": "rng", "mutate": "instance, rng", "features": "instance"}
_OPTIONAL = {
    "crossover": "first, second, rng",
    "move": "instance, rng",
    "score": "instance, solution",
    "optimum": "instance",
    "smaller": "instance",
}
_FORM = "A problem has maximise (True or False), random(rng), mutate(instance, rng) and features(instance)"
_FEATURES_FORM = 'It must return the same names each time, each with one finite number, such as {"mean": 4.5}'
_WITHOUT_SCORE = "one number, or a solution if the problem has score()"
_TRIALS = 20
_CROSSOVER_SHARE, _MOST_CHANGES = 0.2, 16


class OwnProblem(Problem):
    """The user's object `own`, or the one that a class makes, called `name`. A genome is its `Arguments`.

    Its instances and features are tried on a few instances at once, so that mistakes show early.
    """

    def __init__(self, name: str, own: Any) -> None:
        self.name = name
        self._own = own = self._instantiated(own) if inspect.isclass(own) else own
        self._check_members()
        self._move = "move" if self._has("move") else "mutate"
        self._crosses = self._has("crossover")
        self.maximise = bool(own.maximise)
        self.answers = "a solution, or one number" if self._has("score") else _WITHOUT_SCORE

        # Instances may be large, so each is dropped once it has been looked at.
        with self._storing("random or mutate"):
            self.fields = Fields(self._examples())
        self.parameters = self.fields.keys
        require(
            "seed" not in self.parameters,
            f"{name} has the key seed, which marks stochastic solvers: rename it",
        )
        require(
            list(map(self._digest, self._tried())) == list(map(self._digest, self._tried())),
            f"{name} gave other instances for the same seed. Draw all random numbers from rng, and keep no "
            "state between calls, or runs could be neither repeated nor resumed",
        )
        self._first = next(self._tried())
        self.features = self.default_features = self._feature_names(self._first)
        for genome in self._tried():
            self._features_of([genome])
        self.tolerance = tolerance_of(list(itertools.islice(self._tried(), 4)))
        self.ranges = self._checked_ranges()
        self._solvers = self._checked_solvers()
        self.solvers = tuple(self._solvers)
        self.has_optimum = self._has("optimum")

    def random(self, random: Random) -> Arguments:
        return self._made("random", random.numpy)

    def mutate(self, genome: Arguments, random: Random) -> Arguments:
        return self._made("mutate", self.fields.as_dict(genome), random.numpy)

    def move(self, genome: Arguments, random: Random) -> Arguments:
        return self._made(self._move, self.fields.as_dict(genome), random.numpy)

    def reshape(self, genome: Arguments, mate: Arguments, random: Random) -> Arguments:
        """Sometimes a crossover, and then mutations or moves: mostly one, but now and then many."""
        if self._crosses and random.unit() < _CROSSOVER_SHARE:
            genome = self.crossover(genome, mate, random)
        change = self.move if random.below(2) else self.mutate
        for _ in range(min(int(1 / (1 - random.unit())), _MOST_CHANGES)):  # k or more, with chance 1 / k
            genome = change(genome, random)
        return genome

    def crossover(self, first: Arguments, second: Arguments, random: Random) -> Arguments:
        if first is second or not self._crosses:
            return first
        return self._made("crossover", self.fields.as_dict(first), self.fields.as_dict(second), random.numpy)

    def smaller(self, genome: Arguments) -> list[Arguments] | None:
        """Simpler versions of `genome`, or None if the problem has no `smaller`."""
        if not self._has("smaller"):
            return None
        try:
            # Copied at once, since a generator may go on to change what it has yielded.
            found = list(map(copy.deepcopy, self._own.smaller(self.fields.as_dict(genome))))
        except (Exception, SystemExit) as error:
            raise self._failure("smaller", error) from error
        with self._storing("smaller"):
            return list(map(self.fields.checked, found))

    def arguments(self, genomes: Sequence[Arguments]) -> list[Arguments]:
        return self.fields.copies(genomes)

    def restored(self, values: Arguments) -> Arguments:
        return self.fields.restored(values)

    def given(self, values: Sequence[Any]) -> tuple[Arguments, int]:
        instance = self.fields.restored(tuple(map(as_array, self.parameters, values)))
        for key, value, usual in zip(self.parameters, instance, self._first, strict=True):
            if np.isnan(value).any() and not np.isnan(usual).any():
                raise ValueError(f"{key} holds nan")
        return instance, 1

    def small_instance(self) -> Arguments:
        return self.arguments([self._first])[0]

    def measurer(self, features: Sequence[str], solvers: Sequence[str]) -> Callable[[Sequence[Any]], Floats]:
        places = np.array([self.features.index(name) for name in features])
        if not features:
            return lambda genomes: np.empty((len(genomes), 0))
        if tuple(features) == self.features:
            return self._features_of
        return lambda genomes: self._features_of(genomes).take(places, axis=1)

    def solver(self, name: str) -> Solver:
        return solver_from(name, self._solvers[name], self.parameters)

    def score(self, arguments: Arguments, solution: Any) -> float:
        if solution is None or not self._has("score"):
            raise ValueError(f"it returned a {type(solution).__name__}")
        try:
            score = self._own.score(dict(zip(self.parameters, arguments, strict=True)), solution)
        except Exception as error:
            raise ValueError(f"{self.name}.score refuses its solution: {cause_of(error)}") from error
        # `feasible and cost` gives False, which as a 0 would beat every solution that minimises.
        if isinstance(score, bool | np.bool_) or not is_number(score) or not abs(score) <= LARGEST:
            raise ValueError(f"{self.name}.score gives {score!r} for its solution")
        return score

    def pack(self, genomes: Sequence[Arguments]) -> dict[str, np.ndarray]:
        return self.fields.pack(genomes)

    def columns(self, packed: Mapping[str, np.ndarray]) -> dict[str, "pa.Array"]:
        return self.fields.columns(packed)

    # Calling the user's members.

    def _has(self, member: str) -> bool:
        return self._member(member) is not None

    def _member(self, member: str) -> Any:
        """The member, or None if there is none. It may be a property that raises."""
        try:
            return getattr(self._own, member)
        except Exception as error:
            if isinstance(error, AttributeError) and not hasattr(type(self._own), member):
                return None
            raise self._failure(member, error) from error

    def _call(self, member: str, *arguments: Any) -> Any:
        try:
            return getattr(self._own, member)(*arguments)
        except (Exception, SystemExit) as error:
            raise self._failure(member, error) from error

    def _failure(self, member: str, error: BaseException) -> InputError:
        return InputError(f"{self.name}.{member} failed: {cause_of(error)}")

    def _made(self, member: str, *arguments: Any) -> Arguments:
        """The genome of the instance that `member` returns."""
        try:
            instance = getattr(self._own, member)(*arguments)
        except (Exception, SystemExit) as error:
            raise self._failure(member, error) from error
        try:
            return self.fields.checked(instance)
        except ValueError:
            with self._storing(member):  # entered only now, as this runs for every evaluation
                raise

    @contextmanager
    def _storing(self, member: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except ValueError as error:
            raise InputError(
                f"{self.name}.{member} returned an instance that cannot be stored: {error}. {FORM}"
            ) from None

    def _features_of(self, genomes: Sequence[Arguments]) -> Floats:
        """Shape (genomes, features). A whole batch is checked at once, and one by one only if that fails."""
        try:
            found = list(map(self._own.features, self.fields.as_dicts(genomes)))
        except (Exception, SystemExit) as error:
            raise self._failure("features", error) from error
        with suppress(TypeError, ValueError, LookupError, OverflowError):
            values = [each[name] for each in found for name in self.features]
            # math.hypot takes nothing but real numbers, and is NaN if any of them is.
            if len(values) == sum(map(len, found)) and math.hypot(*values) <= LARGEST:
                return np.array(values, float).reshape(len(genomes), -1)
        return np.array(list(map(self._checked_features, found, genomes)), float).reshape(
            len(genomes), len(self.features)
        )

    # Checking them.

    def _checked_features(self, found: Any, genome: Arguments) -> list[float]:
        """The slow way, which says what is wrong."""
        mistake = f"returned a {type(found).__name__}"
        if isinstance(found, Mapping):
            mistake = f"returned the names {list(found)}, after {list(self.features)}"
        if isinstance(found, Mapping) and set(found) == set(self.features):
            values = []
            for name in self.features:
                try:
                    values.append(finite(found[name]))
                except ValueError as error:
                    mistake = f"went wrong for {name}: {error}"
            if len(values) == len(found):
                return values
        raise InputError(f"{self.name}.features {mistake}. {_FEATURES_FORM}. {shown(self, genome)}")

    def _instantiated(self, kind: type) -> Any:
        try:
            return kind()
        except Exception as error:
            raise InputError(
                f"problem {self.name} must be an object, or a class that takes no arguments: "
                f"{cause_of(error)}"
            ) from error

    def _check_members(self) -> None:
        lacking = [member for member in ("maximise", *_REQUIRED) if not self._has(member)]
        spelling = " (mind the spelling)" if self._has("maximize") else ""
        require(not lacking, f"problem {self.name} lacks {' and '.join(lacking)}{spelling}. {_FORM}")
        require(
            isinstance(self._own.maximise, bool | np.bool_),
            f"{self.name}.maximise must be True or False, not {self._own.maximise!r}",
        )
        for member, parameters in (_REQUIRED | _OPTIONAL).items():
            try:
                if self._has(member):
                    inspect.signature(getattr(self._own, member)).bind(*parameters.split(","))
            except TypeError:
                raise InputError(f"{self.name}.{member} must be a method that takes ({parameters})") from None

    def _examples(self) -> Iterator[Any]:
        """Random instances, each followed by its mutant."""
        rng = np.random.default_rng(0)
        for _ in range(_TRIALS):
            instance = self._call("random", rng)
            with self._storing("random"):
                Fields([instance])
            instance = copy.deepcopy(instance)
            mutant = copy.deepcopy(self._call("mutate", copy.deepcopy(instance), rng))
            with self._storing("mutate"):
                Fields([instance, mutant])
            yield from (instance, mutant)

    def _tried(self) -> Iterator[Arguments]:
        """The genomes of the `_examples`, each followed by what the other members make of it."""
        random, earlier = Random(0), None
        for instance in self._examples():
            with self._storing("random or mutate"):
                genome = self.fields.checked(instance)
            yield genome
            yield self.move(genome, random)
            if earlier is not None and self._crosses:
                yield self.crossover(earlier, genome, random)
            earlier = genome

    def _digest(self, genome: Arguments) -> bytes:
        return hashlib.sha256(b"".join(array.tobytes() for array in self.pack([genome]).values())).digest()

    def _feature_names(self, genome: Arguments) -> tuple[str, ...]:
        found = self._call("features", self.fields.as_dict(genome))
        require(
            isinstance(found, Mapping) and all(isinstance(name, str) and name for name in found),
            f"{self.name}.features returned {type(found).__name__} {found!r:.80}. {_FEATURES_FORM}",
        )
        return tuple(found)

    def _checked_ranges(self) -> dict[str, Sequence[float]]:
        ranges = self._member("ranges") or {}
        form = f"{self.name}.ranges must be a dict from features to (low, high), with low below high"
        require(isinstance(ranges, Mapping), form)
        for name, span in ranges.items():
            is_pair = (
                isinstance(span, list | tuple | np.ndarray) and len(span) == 2 and all(map(is_number, span))
            )
            require(is_pair and -LARGEST <= span[0] < span[1] <= LARGEST, f"{form}, but {name} has {span!r}")
            require(name in self.features, f"{form}, but {name!r} is none of {', '.join(self.features)}")
        return dict(ranges)

    def _checked_solvers(self) -> dict[str, Any]:
        solvers = self._member("solvers") or {}
        require(
            isinstance(solvers, Mapping) and all(isinstance(name, str) for name in solvers),
            f"{self.name}.solvers must be a dict from names to functions",
        )
        if not self._has("optimum"):
            return dict(solvers)
        return {
            **solvers,
            "optimum": lambda *values: self._own.optimum(dict(zip(self.parameters, values, strict=True))),
        }
