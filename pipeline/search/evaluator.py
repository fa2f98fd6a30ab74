"""Evaluating a batch of instances: their features, and each solver's score."""

from collections.abc import Sequence

import numpy as np

from pipeline.problems.functions import scores_of, values_of
from pipeline.problems.protocol import Feature, Floats, Genome, Problem, Solver


class Evaluator:
    """Evaluates in this thread: what is built in as one batch, and users' functions call by call.

    Methods never see where that happens. To run solvers elsewhere, override `solve`.
    """

    def __init__(self, problem: Problem, features: Sequence[Feature], solvers: Sequence[Solver]) -> None:
        self.problem, self.features, self.solvers = problem, features, solvers
        self.columns = (
            *(feature.name for feature in features),
            *(f"{problem.score_prefix}_{solver.name}" for solver in solvers),
        )
        """The name of each of an instance's values."""
        self.sign = 1.0 if problem.maximise else -1.0
        """A score times this is better the higher it is."""
        self.stochastic = any(solver.stochastic for solver in solvers)
        members: list[Feature | Solver] = [*features, *solvers]
        built_in = [column for column, member in enumerate(members) if member.function is None]
        self._built_in = slice(len(built_in)) if built_in == list(range(len(built_in))) else built_in
        self._measure = problem.measurer(
            [feature.name for feature in features if feature.function is None],
            [solver.name for solver in solvers if solver.function is None],
        )
        scores = np.arange(len(features), len(members))
        self._rivals = [np.delete(scores, target) for target in range(len(solvers))]

    def evaluate(self, genomes: Sequence[Genome], seeds: np.ndarray) -> Floats:
        """The values: (genomes, `columns`). Stochastic solvers get `seeds`, of shape (genomes, runs)."""
        values = np.empty((len(genomes), len(self.columns)))
        values[:, self._built_in] = self._measure(genomes)
        for column, feature in enumerate(self.features):
            if feature.function:
                values[:, column] = values_of(feature, self.problem, lambda: self.problem.arguments(genomes))
        for column, solver in enumerate(self.solvers, len(self.features)):
            if solver.function:
                values[:, column] = self.solve(solver, genomes, seeds)
        return values

    def solve(self, solver: Solver, genomes: Sequence[Genome], seeds: np.ndarray) -> list[float]:
        """The score on each genome of a solver that has a function."""
        return scores_of(solver, self.problem, lambda: self.problem.arguments(genomes), seeds)

    def solve_again(self, genomes: Sequence[Genome], seeds: np.ndarray, scores: Floats) -> Floats:
        """`scores`, of shape (genomes, solvers), with those of the stochastic solvers on other `seeds`."""
        scores = scores.copy()
        for column, solver in enumerate(self.solvers):
            if solver.stochastic:
                scores[:, column] = self.solve(solver, genomes, seeds)
        return scores

    def gaps(self, values: Floats, target: int) -> Floats:
        """For each row of `values`, how far solver number `target` is ahead of the best of the others."""
        own, rivals = values[:, len(self.features) + target], values.take(self._rivals[target], axis=1)
        return own - rivals.max(axis=1) if self.problem.maximise else rivals.min(axis=1) - own
