"""What a worker does for `stress`: try a shift without a solver, or run solvers on a few samples."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import mode
from typing import Any, ClassVar, NamedTuple

import numpy as np

from knapscape.commands.compare.tasks import Character, CompareSetup
from knapscape.errors import require
from knapscape.execution.results import Result, to_plain
from knapscape.io.stored import identity
from knapscape.kernels.seeds import seed_for
from knapscape.problems.shifts.home import Home
from knapscape.problems.shifts.shift import Point, label_of
from knapscape.search.stress.trials import GIVEN, SURVEY
from knapscape.solvers.answers import is_number
from knapscape.solvers.caller import Options
from knapscape.solvers.outcome import Call, Outcome
from knapscape.solvers.solver import Arguments

_SCREENED, _MOST_INVALID = 8, 2


class Contestant(NamedTuple):
    """A solver, as a task is to call it."""

    name: str
    character: Character
    timeout: float | None = None


@dataclass(frozen=True, eq=False)
class StressSetup(CompareSetup):
    """What all tasks of a run share. The rest of its fields are as for `Home`."""

    instances: Sequence[Arguments]
    sets: Sequence[str]
    is_random: bool

    kept_callers: ClassVar[int] = 2

    @functools.cached_property
    def home(self) -> Home:
        return Home(self.problem, self.instances, self.sets, self.is_random)

    def sample(self, point: Point, stream: str, row: int) -> tuple[Arguments | None, int]:
        """Sample number `row` of a `stream`, or None if it is not valid. Also the seed for solvers."""
        seed = seed_for(self.config.seed, stream, "" if stream == SURVEY else label_of(point), row)
        if stream == GIVEN:
            return self.instances[row % len(self.instances)], seed % 2**31
        return self.home.sample(point, seed), seed % 2**31

    def outcome(self, contestant: Contestant, instance: Arguments, seed: int, solutions: bool) -> Outcome:
        """Of one call."""
        caller = self.caller(contestant.name, contestant.character)
        caller.names_hangs = True
        if contestant.character.is_unknown:
            caller.renew()
        return caller.outcomes([Call(0, instance, seed)], Options(solutions, timeout=contestant.timeout))[0]


def screen_task(setup: StressSetup, name: str) -> Result:
    """For each value of a shift: why it is left out, or "unchanged" if it does nothing, or else ""."""
    home, verdicts = setup.home, []
    seeds = [seed_for(setup.config.seed, "screen", row) for row in range(_SCREENED)]
    plain = {identity(own) for seed in seeds if (own := home.sample((), seed))}
    for value in home.shifts[name].values:
        samples = [home.attempt(((name, value),), seed) for seed in seeds]
        reasons = [sample for sample in samples if isinstance(sample, str)]
        changes = any(not isinstance(sample, str) and identity(sample) not in plain for sample in samples)
        verdicts.append(mode(reasons) if len(reasons) > _MOST_INVALID else "" if changes else "unchanged")
    return to_plain(verdicts)


def kind_task(setup: StressSetup, contestant: Contestant) -> Result:
    """Whether a solver that is no rule makes one decision at a time."""
    problem = setup.problem

    def solve(instance: Mapping[str, Any]) -> Outcome:
        return setup.outcome(contestant, problem.stored(instance), 0, solutions=True)

    samples = filter(None, (setup.sample((), SURVEY, row)[0] for row in range(4)))
    return to_plain(all(problem.call("is_stepwise", problem.instance(own), solve) for own in samples))


def samples_task(
    setup: StressSetup,
    contestants: Sequence[Contestant],
    point: Point,
    stream: str,
    rows: range,
    explains: bool,
) -> Result:
    """The contestants' scores and seconds on these samples, shape (rows, contestants). NaN for no call.

    Under a shift, it stops at a timeout. If it `explains`, it adds the problem's decisions.
    """
    scores, seconds = np.full((2, len(rows), len(contestants)), np.nan)
    failures, decisions = [], []
    for place, row in enumerate(rows):
        instance, seed = setup.sample(point, stream, row)
        if instance is None:
            continue
        outcomes = [setup.outcome(contestant, instance, seed, explains) for contestant in contestants]
        scores[place], seconds[place] = np.transpose([outcome[:2] for outcome in outcomes])
        failures += [(row, who, *own.failure[:2]) for who, own in enumerate(outcomes) if own.failure]
        if explains and all(
            own.solution is not None and not isinstance(own.solution, str) for own in outcomes
        ):
            decisions.append([_decisions(setup, instance, own.solution) for own in outcomes])
        if point and any(own.failure and own.failure.kind == "timeout" for own in outcomes):
            break
    return {"scores": scores, "seconds": seconds, **to_plain({"failures": failures, "decisions": decisions})}


def _decisions(setup: StressSetup, instance: Arguments, solution: Any) -> dict[str, float]:
    problem = setup.problem
    found = problem.call("decisions", problem.instance(instance), solution)
    require(
        isinstance(found, Mapping)
        and all(
            isinstance(name, str) and is_number(own) and math.isfinite(own) for name, own in found.items()
        ),
        f'{problem.name}.decisions must return shares by name, such as {{"jobs that start late": 0.2}}, '
        f"not {found!r:.80}",
    )
    return {name: float(share) for name, share in found.items()}
