"""Evaluating a batch of instances: their features, and each solver's score."""

import math
from collections.abc import Generator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from knapscape.arrays import Floats
from knapscape.kernels import heartbeat
from knapscape.problems.checked import CheckedProblem, Feature
from knapscape.problems.functions import values_of
from knapscape.problems.scorer import Scorer
from knapscape.problems.space import Genome
from knapscape.search.parameters import SearchParameters
from knapscape.solvers.answers import LARGEST
from knapscape.solvers.confirmation import RISK, Claim
from knapscape.solvers.solver import Solver

_End = TypeVar("_End")


class Calls(NamedTuple):
    """A request to run some solvers on some instances.

    The answer has the shape (genomes, solvers), with NaN where a call has failed. A row is infinite if a call
    timed out there and another one nearly did, so that luck would decide between them.
    """

    genomes: Sequence[Genome]
    seeds: np.ndarray
    """Shape (genomes, runs). A stochastic solver's score is its mean over these."""
    solvers: Sequence[int]
    """Places in the portfolio."""
    turns: np.ndarray | None = None
    """For each genome, a number that says which solver goes first when they are timed."""


Steps = Generator[list[Calls], list[Floats], _End]
"""A search that stops whenever it needs solvers. It yields requests, and is sent their answers."""


class Evaluator:
    """Computes what is built in as one batch, and users' functions call by call.

    `answer` runs the solvers in this thread. A `Dispatcher` answers the same requests on all workers.
    If `timed`, a solver's score is the seconds that it takes, which only a `Dispatcher` measures.
    If it `gives_work`, its score is its `Problem.work`.
    """

    def __init__(
        self,
        problem: CheckedProblem,
        features: Sequence[Feature],
        solvers: Sequence[Solver] = (),
        timed: bool = False,
        gives_work: bool = False,
    ) -> None:
        self.problem, self.features, self.solvers = problem, features, solvers
        self.timed, self.maximise = timed, problem.maximise and not (timed or gives_work)
        self.score_prefix = "seconds" if timed else "work" if gives_work else problem.score_prefix
        self.called = [place for place, solver in enumerate(solvers) if solver.function]
        """The solvers that are run call by call."""
        self._scorer = Scorer(problem, solvers)
        self._heartbeat = heartbeat.new_heartbeat()
        self.score_columns = [f"{self.score_prefix}_{solver.name}" for solver in solvers]
        self.columns = (*(feature.name for feature in features), *self.score_columns)
        """The name of each of an instance's values."""
        self.sign = 1.0 if self.maximise else -1.0
        """A score times this is better the higher it is."""
        self.stochastic = any(solver.stochastic for solver in solvers)
        members: list[Feature | Solver] = [*features, *solvers]
        built_in = [column for column, member in enumerate(members) if member.function is None]
        self._built_in = slice(len(built_in)) if built_in == list(range(len(built_in))) else built_in
        self._measure = problem.space.measurer(
            [feature.name for feature in features if feature.function is None],
            [solver.name for solver in solvers if solver.function is None],
        )
        self._called_columns = len(features) + np.array(self.called, int)
        self._rivals = [np.delete(np.arange(len(solvers)), target) for target in range(len(solvers))]

    def evaluate(self, genomes: Sequence[Genome], seeds: np.ndarray | None = None) -> Floats:
        """The values: (genomes, `columns`). Stochastic solvers get `seeds`, of shape (genomes, runs)."""
        seeds = np.empty((len(genomes), 0)) if seeds is None else seeds
        return self.values(genomes, *self.answer([Calls(genomes, seeds, self.called)]))

    def values(self, genomes: Sequence[Genome], scores: Floats) -> Floats:
        """As `evaluate`, given the `scores` of the solvers that are `called`."""
        values = np.empty((len(genomes), len(self.columns)))
        values[:, self._built_in] = self._measure(genomes)
        for column, feature in enumerate(self.features):
            if feature.function:
                values[:, column] = values_of(
                    feature, self.problem, lambda: self.problem.space.arguments(genomes)
                )
        values[:, self._called_columns] = scores
        return values

    def answer(self, requests: list[Calls]) -> list[Floats]:
        """The answer to each request. Raises `InputError` if a solver fails."""
        answers = []
        for genomes, seeds, solvers, _ in requests:
            scores = np.empty((len(genomes), len(solvers)))
            for start in range(0, len(genomes), heartbeat.BATCH):
                rows = slice(start, start + heartbeat.BATCH)
                self._heartbeat[0] += 1
                for column, solver in enumerate(solvers):
                    scores[rows, column] = self.solve(solver, genomes[rows], seeds[rows])
                self._heartbeat[0] += 1
            answers.append(scores)
        return answers

    def solve(self, place: int, genomes: Sequence[Genome], seeds: np.ndarray) -> list[float]:
        """The score on each genome of one of the solvers that are `called`."""
        return self._scorer.scores(place, genomes, seeds)

    def gaps(self, values: Floats, target: int, failed: float = np.inf) -> Floats:
        """For each row of `values`, how far solver number `target` is ahead of the best of the others.

        Rounding is no lead, and a solver whose call failed is behind by `failed`. Only the last columns, the
        scores, are read.
        """
        scores, best = values[:, -len(self.solvers) :], np.fmax if self.maximise else np.fmin
        own, rival = scores[:, target], best.reduce(scores.take(self._rivals[target], axis=1), axis=1)
        high, low = (own, rival) if self.maximise else (rival, own)
        gaps = high - low if self.timed else self.problem.tolerance.difference(high, low)
        if math.isnan(gaps.sum()):
            gaps[np.isnan(rival)], gaps[np.isnan(own)] = failed, -failed
        return gaps

    def leads(self, values: Floats, target: int) -> Floats:
        """What a search goes by: the gaps, kept finite, and as a share of the target's time if `timed`."""
        gaps = self.gaps(values, target, LARGEST)
        return gaps / np.fmax(values[:, target - len(self.solvers)], 1e-9) if self.timed else gaps

    def claim(self, target: int, parameters: SearchParameters) -> Claim:
        """What must be confirmed of each win of one search, if the solvers are stochastic or timed."""
        return Claim(
            target,
            varying=[self.timed or solver.stochastic for solver in self.solvers],
            maximise=self.maximise,
            least_lead=parameters.timing_margin if self.timed else parameters.least_lead,
            runs=parameters.timing_runs if self.timed else parameters.confirmation_runs,
            risk=RISK / (parameters.repeats * len(self.solvers)),
            tolerance=self.problem.tolerance,
            timed=self.timed,
        )
