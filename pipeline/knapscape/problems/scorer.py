"""Scoring a search's genomes in the process that searches."""

import time
from collections.abc import Sequence

import numpy as np

from knapscape.problems.checked import CheckedProblem
from knapscape.problems.space import Genome
from knapscape.solvers.caller import Caller
from knapscape.solvers.known import Known
from knapscape.solvers.solver import Solver

_QUICK_SECONDS = 4e-5  # a call. Looking its answer up would add over a twentieth


class Scorer:
    """Calls the `solvers` that have a function, but not again for what they have answered."""

    def __init__(self, problem: CheckedProblem, solvers: Sequence[Solver]) -> None:
        self._problem, self._caller, self._known = problem, Caller(problem, solvers), Known[float]()
        self._quick: set[int] = set()

    def scores(self, place: int, genomes: Sequence[Genome], seeds: np.ndarray) -> list[float]:
        """As `Caller.scores_here`."""
        arguments, caller = self._problem.space.arguments, self._caller
        if place in self._quick or caller.solvers[place].stochastic:
            return caller.scores_here(place, lambda: arguments(genomes), seeds)

        def solve(rows: list[int]) -> list[float]:
            began, new = time.perf_counter(), [genomes[row] for row in rows]
            scores = caller.scores_here(place, lambda: arguments(new), seeds[rows])
            if time.perf_counter() - began < _QUICK_SECONDS * len(rows):
                self._quick.add(place)
            return scores

        return self._known.answers(place, genomes, solve)
