"""Scoring a search's genomes in the process that searches."""

from collections.abc import Sequence

import numpy as np

from knapscape.problems.checked import CheckedProblem
from knapscape.problems.space import Genome
from knapscape.solvers.caller import Caller
from knapscape.solvers.known import Known
from knapscape.solvers.solver import Solver


class Scorer:
    """Calls the `solvers` that have a function, but not again for what they have answered."""

    def __init__(self, problem: CheckedProblem, solvers: Sequence[Solver]) -> None:
        self._problem, self._caller, self._known = problem, Caller(problem, solvers), Known[float]()

    def scores(self, place: int, genomes: Sequence[Genome], seeds: np.ndarray) -> list[float]:
        """As `Caller.scores_here`."""
        arguments = self._problem.space.arguments

        def solve(rows: Sequence[int]) -> list[float]:
            if len(rows) == len(genomes):
                return self._caller.scores_here(place, lambda: arguments(genomes), seeds)
            return self._caller.scores_here(
                place, lambda: arguments([genomes[row] for row in rows]), seeds[rows]
            )

        if self._caller.solvers[place].stochastic:
            return solve(range(len(genomes)))
        return self._known.answers(place, genomes, solve)
