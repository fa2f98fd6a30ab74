"""What a worker does for `compare`: examine a solver, call it on some instances, or measure instances."""

import functools
import time
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, ClassVar, NamedTuple

import numpy as np

from knapscape.config.schema import Config
from knapscape.execution.results import Result, to_plain
from knapscape.execution.shared import SharedArgument
from knapscape.problems.checked import CheckedProblem, Feature, find_problem
from knapscape.problems.functions import find_feature
from knapscape.problems.problem import Effort
from knapscape.problems.programs import solver_named
from knapscape.solvers.answers import plain_solution
from knapscape.solvers.caller import Caller, Options
from knapscape.solvers.examination import Patience, Probe, examine
from knapscape.solvers.outcome import Call, Outcome
from knapscape.solvers.solver import Arguments, Habits
from knapscape.solvers.tolerance import Tolerance

LONGEST_TASK = 6.0
"""A usual task makes no further call after so many seconds. Its other calls are handed out again."""

_LONGEST_TRIED = 3.0
_MOST_SENT = 256  # calls to the guard at a time


class Character(NamedTuple):
    """What the examination of a solver has shown."""

    habits: Habits = Habits()
    seconds: float = 1e-4
    """About how long a call takes on a small instance."""
    starts_slowly: bool = False
    """Whether its first call in a process takes longer, and so is repeated for the sake of its time."""
    is_unknown: bool = False
    """Whether it was too slow to be examined. Each of its calls then gets a new process."""

    @classmethod
    def from_plain(cls, values: Sequence[Any]) -> "Character":
        """From what JSON has made of one."""
        return cls(Habits(*values[0]), *values[1:])


@dataclass(frozen=True, eq=False)
class CompareSetup(SharedArgument):
    """What all tasks of a run share."""

    config: Config
    tolerance: Tolerance
    run_token: str
    """Tells runs in one worker apart, since a user may edit and reload a solver between them."""

    kept_callers: ClassVar[int] = 1
    """How many solvers keep their processes from one task to the next."""

    @functools.cached_property
    def problem(self) -> CheckedProblem:
        problem = find_problem(self.config)
        problem.tolerance = self.tolerance
        return problem

    @functools.cached_property
    def _callers(self) -> dict[tuple[str, Character], Caller]:
        return {}

    def caller(self, name: str, character: Character) -> Caller:
        """One for this solver alone, so that no other can leave anything in its process."""
        if (name, character) not in self._callers:
            if len(self._callers) == self.kept_callers:
                self._callers.pop(next(iter(self._callers))).close()
            solver = solver_named(self.problem, name, self.config)._replace(habits=character.habits)
            caller = Caller(self.problem, [solver], self.config.solver.timeout, character.starts_slowly)
            if solver.trusted:  # so that no call is timed while its kernel loads
                caller.outcomes([Call(0, self.problem.small_instance())])
            self._callers[name, character] = caller
        return self._callers[name, character]

    def close(self) -> None:
        """End the processes of the latest solvers."""
        while self._callers:
            self._callers.popitem()[1].close()


class Batch(NamedTuple):
    """Calls of one solver."""

    instances: Sequence[Arguments]
    identities: list[int]
    places: np.ndarray
    """For each call, the place of its instance among the `instances`."""
    orders: np.ndarray | None
    """For each call, the number of its random order. None for the given one."""
    seeds: np.ndarray


def in_order(problem: CheckedProblem, instance: Arguments, root: int, identity: int, order: int) -> Arguments:
    """`instance` with its items in the random order of that number. All solvers get the same."""
    return problem.shuffled(instance, np.random.default_rng([root, identity, order]))


def examine_task(setup: CompareSetup, name: str, instances: Sequence[Arguments]) -> Result:
    """The `Character` of a solver, from these `instances`, or from a tiny one if it is too slow on them."""
    caller = setup.caller(name, Character())
    limit = min(caller.timeout or _LONGEST_TRIED, _LONGEST_TRIED)
    patience = Patience(limit + Habits().warm_up, limit, in_all=0.5)
    seen = examine(caller, 0, [Probe(instance, seed) for seed, instance in enumerate(instances)], patience)
    seconds = median(seen.seconds)
    if seen.is_cut_short:
        seen = examine(caller, 0, [Probe(setup.problem.small_instance(), 0)], patience)
    setup.close()
    warming = seen.outcomes[0].seconds - seen.seconds[0]
    starts_slowly = not seen.is_cut_short and warming > 0.005 + 0.2 * seconds
    habits = (
        seen.habits._replace(warm_up=0.1) if seen.is_cut_short and caller.timeout == limit else seen.habits
    )
    return to_plain(Character(habits, seconds, starts_slowly, seen.is_cut_short))


def calls_task(setup: CompareSetup, name: str, character: Character, batch: Batch, seconds: float) -> Result:
    """The outcomes of the first calls of the `batch`: of all, if they take about so many `seconds`."""
    caller, began = setup.caller(name, character), time.monotonic()
    deadline = began + LONGEST_TASK * max(seconds / 3, 1)

    @functools.lru_cache(maxsize=1)
    def instance_of(place: int, order: int | None) -> Arguments:
        instance, seed = batch.instances[place], setup.config.seed
        return (
            instance
            if order is None
            else in_order(setup.problem, instance, seed, batch.identities[place], order)
        )

    orders = [None] * len(batch.places) if batch.orders is None else batch.orders.tolist()
    wanted = list(zip(batch.places.tolist(), orders, batch.seeds.tolist(), strict=True))
    found, count = list[Outcome](), 1
    while len(found) < len(wanted) and (not found or time.monotonic() < deadline):
        if character.is_unknown:
            caller.renew()
        next_ones = wanted[len(found) : len(found) + count]
        calls = [Call(0, instance_of(place, order), seed) for place, order, seed in next_ones]
        found += caller.first_outcomes(calls, Options(seconds=deadline - time.monotonic()))
        # After a failure the rest must be sent again, so few are sent while calls fail.
        is_alone = found[-1].failure or character.is_unknown or caller.solvers[0].is_isolated
        count = 1 if is_alone else min(4 * count, _MOST_SENT)
    failed = [place for place, outcome in enumerate(found) if outcome.failure]
    return {
        "scores": np.array([outcome.score for outcome in found], float),
        "seconds": np.array([outcome.seconds for outcome in found], float),
        "claims": np.array([outcome.is_claim for outcome in found], bool),
        "failed": np.array(failed, int),
        "elapsed": np.array(time.monotonic() - began),
        **to_plain([outcome.failure[:2] for outcome in found if outcome.failure]),
    }


def answer_task(
    setup: CompareSetup,
    name: str,
    character: Character,
    instance: Arguments,
    seed: int,
    timeout: float | None = None,
) -> Result:
    """The score and the solution of one call, or None if it fails."""
    caller = setup.caller(name, character)
    if character.is_unknown:
        caller.renew()
    (outcome,) = caller.outcomes([Call(0, instance, seed)], Options(solutions=True, timeout=timeout))
    answer = {"score": outcome.score, "solution": plain_solution(outcome.solution)}
    return to_plain(None if outcome.failure else answer)


def measures_task(
    setup: CompareSetup,
    names: Sequence[str],
    instances: Sequence[Arguments],
    scales: np.ndarray,
    effort: Effort | None,
    to_solve: np.ndarray,
) -> Result:
    """The `Measures` of some instances. The features have these `names`, if the keys name none."""
    from knapscape.commands.compare.yardsticks import measures_of  # it needs pandas, and calls do not

    config, problem = setup.config, setup.problem
    features = [
        find_feature(problem, name, config.objects, config.plugin_dir) for name in config.features or ()
    ]
    return measures_of(
        problem, features or list(map(Feature, names)), instances, scales, effort, to_solve
    )._asdict()
