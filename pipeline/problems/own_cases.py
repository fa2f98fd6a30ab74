"""The cases of a user's problem, which come from its `random` and `mutate`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pipeline.errors import InputError
from pipeline.kernels.rng import Random
from pipeline.problems.cases import Cases, Plain
from pipeline.problems.own import OwnProblem
from pipeline.problems.protocol import Arguments, Floats
from pipeline.solvers.caller import Caller, Options
from pipeline.solvers.outcome import Outcome, shown

_MUTANTS = 500


class OwnCases(Cases):
    """A case is a genome. Without the member `smaller`, mutants with smaller numbers stand in for it."""

    problem: OwnProblem

    def __init__(self, problem: OwnProblem, caller: Caller) -> None:
        self.problem, self._caller = problem, caller
        if not problem.has_optimum:
            self.unserved = f"{problem.name} has no optimum(instance). Give it one"

    def random(self, random: Random) -> Arguments:
        return self.problem.random(random)

    def start(self, earlier: Plain | None, random: Random) -> Arguments:
        return self.random(random) if earlier is None else self.case_of(earlier)

    def vary(self, case: Arguments, random: Random) -> Arguments:
        return self.problem.reshape(case, case, random)

    def optimum(self, case: Arguments) -> tuple[float, float]:
        best = self._optimal(case, Options()).score
        return best, best

    def solution(self, case: Arguments) -> tuple[float, Any]:
        outcome = self._optimal(case, Options(solutions=True))
        return outcome.score, outcome.solution

    def features(self, instances: Sequence[Arguments], names: Sequence[str]) -> Floats:
        return self.problem.measurer(names, ())(instances)

    def smaller(self, instance: Plain) -> Iterator[Plain]:
        case, random = self.case_of(instance), Random(0)
        found = self.problem.smaller(case)
        mutants = (self.problem.mutate(case, random) for _ in range(_MUTANTS))
        return map(self.plain, mutants if found is None else found)

    def plain(self, case: Arguments) -> Plain:
        return [np.asarray(value).tolist() for value in case]

    def case_of(self, instance: Plain) -> Arguments:
        return self.arguments_of(instance)

    def arguments(self, case: Arguments) -> Arguments:
        return case

    def _optimal(self, case: Arguments, options: Options) -> Outcome:
        """Nothing can be judged without it, so a failure ends the run."""
        (outcome,) = self._caller.optima([case], options)
        if outcome.failure:
            limit = " (ten times solver.timeout)" if outcome.failure.kind == "timeout" else ""
            raise InputError(
                f"{self.problem.name}.optimum failed: {outcome.failure.cause}{limit}. "
                f"{shown(self.problem, case)}"
            )
        return outcome
