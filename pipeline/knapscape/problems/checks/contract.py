"""What every problem must do, built in or a user's.

Each check raises `InputError` with the instance that fails.
"""

import functools
import itertools
import json
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa

from knapscape.errors import InputError, require
from knapscape.kernels.rng import Random
from knapscape.problems import steps
from knapscape.problems.checked import CheckedProblem
from knapscape.problems.files import reader_of
from knapscape.problems.functions import own_solver
from knapscape.problems.plain import size_of
from knapscape.problems.space import PlainSpace
from knapscape.solvers.caller import Caller, attended
from knapscape.solvers.outcome import Call, Failed, Outcome, shown
from knapscape.solvers.solver import Arguments

_SECONDS = 10.0
_SHRUNK = 50


class Contract:
    """The checks of one `problem`, on about `count` instances from `seed`."""

    def __init__(self, problem: CheckedProblem, count: int, seed: int) -> None:
        self._problem, self._count, self._seed = problem, count, seed
        self._instances = self._made(seed)

    def checks(self) -> dict[str, Callable[[], None]]:
        """Those that apply to the problem, by what they show."""
        problem = self._problem
        checks = {
            "the seed decides the instances": self._seeds,
            "mutate and move change an instance": self._changes,
            "features are finite, and depend on the instance alone": self._features,
            "instances survive a table and JSON": self._storage,
        }
        if problem.can("smaller"):
            checks["smaller gives smaller instances"] = self._smaller
        if problem.solvers:
            checks["its solvers answer, and none beats its optimum or its bound"] = self._solvers
        if problem.can("score"):
            checks["score refuses nonsense"] = self._nonsense
        if problem.can("write") and (problem.can("read") or problem.can("reader")):
            checks["read gives back what write wrote"] = self._files
        if problem.can("draw"):
            checks["draw takes an instance with a solution and without"] = self._drawing
        return checks

    def _made(self, seed: int) -> list[Arguments]:
        """Random instances, and their descendants under the changes of `generate` and of `worst`."""
        problem, space, random = self._problem, PlainSpace(self._problem), Random(seed)
        instances: list[Arguments] = []
        while len(instances) < self._count:
            instances.append(first := space.random(random))
            instances.append(space.mutate(first, random))
            instances.append(space.move(instances[-1], random))
            instances.append(space.reshape(instances[-1], first, random))
            instances.append(steps.vary(problem, steps.start(problem, None, random), random))
        return instances

    def _require(self, holds: object, cause: str, instance: Arguments) -> None:
        if not holds:
            raise InputError(f"{cause}. {shown(self._problem, instance)}")

    def _seeds(self) -> None:
        for instance, again in zip(self._instances, self._made(self._seed), strict=True):
            self._require(_are_equal(instance, again), "the same seed gave another instance", instance)
        require(
            not all(map(_are_equal, self._instances, self._made(self._seed + 1))),
            "another seed gave the same instances",
        )

    def _changes(self) -> None:
        space, random = PlainSpace(self._problem), Random(self._seed)
        for change in (space.mutate, space.move):
            changed = sum(not _are_equal(instance, change(instance, random)) for instance in self._instances)
            require(
                4 * changed > len(self._instances),
                f"{change.__name__} changed only {changed} of {len(self._instances)} instances",
            )

    def _features(self) -> None:
        problem = self._problem
        together = problem.feature_table(self._instances, problem.features)
        for instance, values in zip(self._instances[::-1], together[::-1], strict=True):
            alone = problem.feature_table([instance], problem.features)[0]
            self._require(np.isfinite(alone).all(), "a feature is not finite", instance)
            self._require(
                np.allclose(alone, values, rtol=1e-9, atol=0),
                "its features differed the second time",
                instance,
            )

    def _storage(self) -> None:
        problem = self._problem
        rows = pa.table(problem.storage.columns(problem.storage.pack(self._instances))).to_pylist()
        for instance, row in zip(self._instances, rows, strict=True):
            self._require(
                _are_equal(instance, problem.restored(list(row.values()))), "a table changes it", instance
            )
            typed = problem.typed(json.loads(json.dumps(problem.written(instance))))[0]
            self._require(_are_equal(instance, typed), "JSON changes it", instance)

    def _smaller(self) -> None:
        def is_smaller(one: Arguments, other: Arguments) -> bool:
            return size_of(one) < size_of(other)

        shrinks = [
            any(
                is_smaller(simpler, instance)
                for simpler in itertools.islice(steps.smaller(self._problem, instance), _SHRUNK)
            )
            for instance in self._instances
        ]
        require(any(shrinks), "it gave no valid instance with fewer or smaller numbers")

    @functools.cached_property
    def _outcomes(self) -> dict[str, list[Outcome]]:
        problem, outcomes = self._problem, {}
        # A stochastic built-in solver is a whole evolutionary algorithm, which has tests of its own.
        for name in problem.solvers:
            solver = own_solver(problem, name)
            if solver.trusted and solver.takes_seed:
                continue
            with attended(Caller(problem, [solver], _SECONDS)) as caller:
                outcomes[name] = caller.scored([Call(0, instance) for instance in self._instances])
        return outcomes

    def _solvers(self) -> None:
        problem, sign = self._problem, 1 if self._problem.maximise else -1
        for row, instance in enumerate(self._instances):
            limits = {"optimum": self._outcomes["optimum"][row].score} if "optimum" in self._outcomes else {}
            if problem.can("bound"):
                limits["bound"] = problem.bound(instance)
            for (limit, value), (name, outcomes) in itertools.product(limits.items(), self._outcomes.items()):
                score = outcomes[row].score
                cause = f"{name} scores {score:.15g}, which beats the {limit} of {value:.15g}"
                self._require(sign * problem.tolerance.difference(score, value) <= 0, cause, instance)

    def _nonsense(self) -> None:
        instance = max(self._instances, key=size_of)
        for nonsense in ("text", [-7.5], [[10**9, 2], [3]]):
            try:
                score = self._problem.score(instance, nonsense)
            except (ValueError, Failed):
                continue
            self._require(
                False, f"it gives {score} for the solution {nonsense!r}, and must check feasibility", instance
            )

    def _files(self) -> None:
        problem, reader = self._problem, reader_of(self._problem)
        with tempfile.TemporaryDirectory() as folder:
            for number, instance in enumerate(self._instances):
                (file,) = reader.read([problem.write_file(instance, Path(folder, f"instance_{number}"))])
                (read,) = file.instances or ()
                self._require(_are_equal(instance, read), "it came back as another instance", instance)

    def _drawing(self) -> None:
        from matplotlib.figure import Figure

        problem, instance = self._problem, self._instances[0]
        for solution in (None, *(outcomes[0].solution for outcomes in self._outcomes.values())):
            if not isinstance(solution, str):
                problem.call("draw", Figure().subplots(), problem.instance(instance), solution)


def _are_equal(one: Arguments, other: Arguments) -> bool:
    return all(np.array_equal(*pair, equal_nan=True) for pair in zip(one, other, strict=True))
