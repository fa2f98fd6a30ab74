"""The cases of a user's problem, which come from its `random` and `mutate`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pipeline.errors import InputError
from pipeline.kernels.rng import Random
from pipeline.problems.cases import Cases, Plain
from pipeline.problems.code import Failed
from pipeline.problems.functions import answer_of, is_number, shown
from pipeline.problems.own import OwnProblem
from pipeline.problems.protocol import Arguments, Floats

_MUTANTS = 500


class OwnCases(Cases):
    """A case is a genome. Without the member `smaller`, mutants with smaller numbers stand in for it."""

    problem: OwnProblem

    def __init__(self, problem: OwnProblem) -> None:
        self.problem = problem
        if "optimum" not in problem.solvers:
            self.unserved = f"{problem.name} has no optimum(instance). Give it one"

    def random(self, random: Random) -> Arguments:
        return self.problem.random(random)

    def start(self, earlier: Plain | None, random: Random) -> Arguments:
        return self.random(random) if earlier is None else self.case_of(earlier)

    def vary(self, case: Arguments, random: Random) -> Arguments:
        return self.problem.reshape(case, case, random)

    def optimum(self, case: Arguments) -> tuple[float, float]:
        return (self.solution(case)[0],) * 2

    def solution(self, case: Arguments) -> tuple[float, Any]:
        function: Any = self.problem.solver("optimum").function
        try:
            answer = answer_of(function, self.arguments(case))
            return self.scored(answer, case)[0], None if is_number(answer) else answer
        except Failed as error:
            raise InputError(
                f"{self.problem.name}.optimum failed: {error}. {shown(self.problem, case)}"
            ) from None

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
        return self.problem.arguments([case])[0]
