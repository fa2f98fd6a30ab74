"""One search, for any problem and any method: ask for a batch, evaluate it, and tell the method."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from pipeline.kernels.rng import Random
from pipeline.kernels.seeds import seed_for
from pipeline.problems.protocol import Floats, Genome
from pipeline.search import method as methods
from pipeline.search.confirmation import confirm
from pipeline.search.descriptor import Descriptor
from pipeline.search.evaluator import Calls, Evaluator, Steps, carry_out
from pipeline.search.method import Batch, Brief, Found
from pipeline.search.parameters import SearchParameters
from pipeline.search.projection import Projection, describer, new_projection
from pipeline.search.timing import confirm_times


class PlainSearcher:
    """Runs searches in plain Python. `ranges` holds each feature's coverage range, shape (features, 2)."""

    def __init__(self, evaluator: Evaluator, ranges: Floats, parameters: SearchParameters) -> None:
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
        return carry_out(self.steps(projection, target, seed), self._evaluator.answer)

    def steps(self, projection: Projection, target: int, seed: int) -> Steps[Found]:
        """As `run`, but whoever takes the steps decides where the solvers are called."""
        evaluator, parameters = self._evaluator, self._parameters
        brief = Brief(
            evaluator.problem, parameters, Random(seed), describer(projection), int(projection.sizes[-1])
        )
        method = methods.start(brief)
        solver_random = Random(seed_for(seed, "solvers"))
        runs = parameters.solver_runs if evaluator.stochastic else 0  # R in the paper
        own = len(evaluator.features) + target

        for _ in range(parameters.generations + 1):
            genomes = method.ask()
            seeds = np.array([solver_random.bits() >> 33 for _ in range(len(genomes) * runs)], np.int64)
            (scores,) = yield [Calls(genomes, seeds.reshape(len(genomes), runs), evaluator.called)]
            values = evaluator.values(genomes, scores)
            method.tell(Batch(genomes, values, values[:, own], evaluator.leads(values, target)))

        found = method.found()
        if not len(found.values) or not (runs or evaluator.timed):
            return found
        features, scores = np.hsplit(found.values, [len(evaluator.features)])
        if evaluator.timed:
            holds, scores = yield from confirm_times(evaluator, found.genomes, target, parameters, seed)
        else:
            holds, scores = yield from self._confirm(found.genomes, scores, target, seed)
        values = np.column_stack([features, scores])
        return Found([found.genomes[row] for row in np.flatnonzero(holds).tolist()], values[holds])

    def _confirm(
        self, genomes: Sequence[Genome], scores: Floats, target: int, seed: int
    ) -> Steps[tuple[np.ndarray, Floats]]:
        """Which of the wins hold on fresh seeds, and their mean scores there."""
        evaluator = self._evaluator
        seeded = [solver.stochastic for solver in evaluator.solvers]
        stochastic = np.flatnonzero(seeded).tolist()

        def solve(rows: np.ndarray, seeds: np.ndarray) -> Steps[Floats]:
            chosen, samples = (
                [genomes[row] for row in rows],
                np.repeat(scores[None, rows], len(seeds), axis=0),
            )
            samples[:, :, stochastic] = yield [Calls(chosen, run[:, None], stochastic) for run in seeds]
            return evaluator.sign * samples.transpose(0, 2, 1)

        seed = seed_for(seed, "confirm")
        holds, means = yield from confirm(solve, len(scores), seeded, target, self._parameters, seed)
        return holds, evaluator.sign * means
