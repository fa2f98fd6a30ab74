"""One search, for any problem and any method: ask for a batch, evaluate it, and tell the method."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from knapscape.arrays import Floats
from knapscape.errors import InputError, RunError
from knapscape.kernels.rng import Random
from knapscape.kernels.seeds import seed_for
from knapscape.problems.space import Genome
from knapscape.search.descriptor import Descriptor
from knapscape.search.evaluator import Calls, Evaluator, Steps
from knapscape.search.method import Batch, Found, Method
from knapscape.search.parameters import SearchParameters
from knapscape.search.projection import Projection, describer, new_projection
from knapscape.search.solutions import SolutionSet
from knapscape.solvers.confirmation import Confirmation
from knapscape.solvers.outcome import cause_of

_CALLS_A_REQUEST = 256


class PlainSearcher:
    """Runs searches in plain Python. `ranges` holds each feature's coverage range, shape (features, 2)."""

    def __init__(
        self, evaluator: Evaluator, method: type[Method], ranges: Floats, parameters: SearchParameters
    ) -> None:
        self._method = method
        if evaluator.timed:
            parameters = dataclasses.replace(parameters, min_gap=parameters.timing_margin)
        self._evaluator, self._ranges, self._parameters = evaluator, ranges, parameters

    def projection_of(self, descriptor: Descriptor) -> Projection:
        """`descriptor` in the form that `run` takes."""
        return new_projection(
            descriptor, self._evaluator.columns, self._ranges, self._parameters.clip_features
        )

    def run(self, projection: Projection, target: int, seed: int) -> Found:
        """Find instances that solver number `target` wins, and that the projection places far apart."""
        steps = self.steps(projection, target, seed)
        try:
            requests = next(steps)
            while True:
                requests = steps.send(self._evaluator.answer(requests))
        except StopIteration as end:
            return end.value

    def steps(self, projection: Projection, target: int, seed: int) -> Steps[Found]:
        """As `run`, but whoever takes the steps decides where the solvers are called."""
        evaluator, parameters = self._evaluator, self._parameters
        describe, dimensions = describer(projection), int(projection.sizes[-1])
        method = self._call(self._method, evaluator.problem.space, parameters, Random(seed), dimensions)
        wins = SolutionSet(parameters, dimensions)
        solver_random = Random(seed_for(seed, "solvers"))
        runs = parameters.solver_runs if evaluator.stochastic else 0  # R in the paper
        own = len(evaluator.features) + target

        for _ in range(parameters.generations + 1):
            genomes = self._call(method.ask, parameters.population)
            if not isinstance(genomes, list | tuple) or len(genomes) != parameters.population:
                raise InputError(f"{self._method.__name__}.ask(count) must return a list of count instances")
            seeds = np.array([solver_random.bits() >> 33 for _ in range(len(genomes) * runs)], np.int64)
            (scores,) = yield [Calls(genomes, seeds.reshape(len(genomes), runs), evaluator.called)]
            is_undecided = _mark_undecided(scores)
            values = evaluator.values(genomes, scores)
            leads = evaluator.leads(values, target)
            leads[is_undecided] = 0
            batch = Batch(genomes, values, describe(values), values[:, own], leads)
            wins.offer(batch, evaluator.problem.space.wanted(values))
            self._call(method.tell, batch)

        found = wins.found()
        if not len(found.values):
            return found
        features, scores = np.hsplit(found.values, [len(evaluator.features)])
        if runs or evaluator.timed:
            holds, scores = yield from self._confirm(found.genomes, scores, target, seed)
        else:
            holds = yield from self._repeat_failures(found.genomes, scores, target)
        values = np.column_stack([features, scores])
        return Found([found.genomes[row] for row in np.flatnonzero(holds).tolist()], values[holds])

    def _call(self, member: Callable[..., Any], *arguments: Any) -> Any:
        """A member of the method, which may be a user's."""
        try:
            return member(*arguments)
        except (InputError, RunError):
            raise
        except Exception as error:
            raise InputError(f"method {self._method.__name__} failed: {cause_of(error)}") from error

    def _confirm(
        self, genomes: Sequence[Genome], scores: Floats, target: int, seed: int
    ) -> Steps[tuple[np.ndarray, Floats]]:
        """Which of the wins hold in fresh runs, and their mean scores or median times there."""
        claim = self._evaluator.claim(target, self._parameters)
        varying = np.flatnonzero(claim.varying).tolist()
        test = Confirmation(len(scores), claim, seed_for(seed, "confirm"))
        for rows, seeds in test.rounds():
            # A request holds a few whole runs. Timed solvers take turns to go first, from run to run.
            step, requests = max(1, _CALLS_A_REQUEST // len(rows)), []
            for first in range(0, len(seeds), step):
                runs = np.arange(first, min(first + step, len(seeds)))
                chosen = [genomes[row] for row in rows.tolist()] * len(runs)
                turns = (runs[:, None] + rows).ravel()
                requests.append(Calls(chosen, seeds[runs].reshape(-1, 1), varying, turns))
            fresh = np.concatenate((yield requests))
            _mark_undecided(fresh)
            samples = np.repeat(scores[None, rows], len(seeds), axis=0)
            samples[:, :, varying] = fresh.reshape(len(seeds), len(rows), -1)
            test.add(rows, samples)
        return test.holds, test.middles

    def _repeat_failures(self, genomes: Sequence[Genome], scores: Floats, target: int) -> Steps[np.ndarray]:
        """Which wins hold. A rival's failure may have been the machine's fault, so it must happen again."""
        evaluator, holds = self._evaluator, np.ones(len(scores), bool)
        rows = np.flatnonzero(np.isnan(scores).any(axis=1))
        if len(rows):
            chosen = [genomes[row] for row in rows.tolist()]
            (again,) = yield [Calls(chosen, np.empty((len(rows), 0), np.int64), evaluator.called)]
            is_undecided = _mark_undecided(again)
            scores[rows[:, None], evaluator.called] = again
            is_win = evaluator.leads(scores[rows], target) >= self._parameters.least_lead
            holds[rows] = is_win & ~is_undecided
        return holds


def _mark_undecided(scores: Floats) -> np.ndarray:
    """Which rows of an answer to `Calls` are undecided. Their scores become NaN."""
    is_undecided = np.asarray(np.isinf(scores).any(axis=1))
    scores[is_undecided] = np.nan
    return is_undecided
