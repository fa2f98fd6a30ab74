"""One search, for any problem and any method: ask for a batch, evaluate it, and tell the method."""

import numpy as np

from pipeline.kernels.rng import Random
from pipeline.kernels.seeds import seed_for
from pipeline.problems.protocol import Floats
from pipeline.search import method as methods
from pipeline.search.confirmation import confirm
from pipeline.search.descriptor import Descriptor
from pipeline.search.evaluator import Evaluator
from pipeline.search.method import Batch, Brief, Found
from pipeline.search.parameters import SearchParameters
from pipeline.search.projection import Projection, describer, new_projection


class PlainSearcher:
    """Runs searches in plain Python. `ranges` holds each feature's coverage range, shape (features, 2)."""

    def __init__(self, evaluator: Evaluator, ranges: Floats, parameters: SearchParameters) -> None:
        self._evaluator, self._ranges, self._parameters = evaluator, ranges, parameters

    def projection_of(self, descriptor: Descriptor) -> Projection:
        """`descriptor` in the form that `run` takes."""
        return new_projection(
            descriptor, self._evaluator.columns, self._ranges, self._parameters.clip_features
        )

    def run(self, projection: Projection, target: int, seed: int) -> Found:
        """Find instances that solver number `target` wins, and that the projection places far apart."""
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
            values = evaluator.evaluate(genomes, seeds.reshape(len(genomes), runs))
            method.tell(Batch(genomes, values, values[:, own], evaluator.gaps(values, target)))

        found = method.found()
        return self._confirmed(found, target, seed) if runs and len(found.values) else found

    def _confirmed(self, found: Found, target: int, seed: int) -> Found:
        """Those of the wins that hold on fresh seeds, with their mean scores there."""
        evaluator = self._evaluator
        features, scores = np.hsplit(found.values, [len(evaluator.features)])

        def solve(rows: np.ndarray, seeds: np.ndarray) -> Floats:
            genomes = [found.genomes[row] for row in rows]
            samples = [evaluator.solve_again(genomes, run[:, None], scores[rows]).T for run in seeds]
            return evaluator.sign * np.array(samples)

        seeded = [solver.stochastic for solver in evaluator.solvers]
        holds, means = confirm(
            solve, len(scores), seeded, target, self._parameters, seed_for(seed, "confirm")
        )
        values = np.column_stack([features, evaluator.sign * means])
        return Found([found.genomes[row] for row in np.flatnonzero(holds).tolist()], values[holds])
