"""`method=dominated`: dominated novelty search (Bahlous-Boldi et al. 2025), which has no grid or archive.

An instance survives if it is far from the instances that are fitter than itself. Here fitness is nearness
to a win, so all wins are equally fit, and of equals the younger counts as the fitter.
"""

import numpy as np
from scipy.spatial.distance import cdist

from pipeline.problems.protocol import Floats, Genome
from pipeline.search.method import Batch, Brief, Found
from pipeline.search.solutions import SolutionSet, merit


class DominatedNovelty:
    """A `Method`. Survivor i is `genomes[i]`, with `points[i]` and `fitness[i]`. The fittest is first."""

    def __init__(self, brief: Brief) -> None:
        self.problem, self.parameters, self.random, self.describe, dimensions = brief
        self.genomes: list[Genome] = []
        self.points, self.fitness = np.empty((0, dimensions)), np.empty(0)
        self.wins = SolutionSet(brief)

    def ask(self) -> list[Genome]:
        problem, genomes, random = self.problem, self.genomes, self.random
        children = self.parameters.population
        if not genomes:
            return [problem.random(random) for _ in range(children)]
        size = len(genomes)
        return [
            problem.reshape(genomes[random.below(size)], genomes[random.below(size)], random)
            for _ in range(children)
        ]

    def tell(self, batch: Batch) -> None:
        parameters, new_points = self.parameters, self.describe(batch.values)
        self.wins.offer(batch, new_points)

        genomes, points = [*batch.genomes, *self.genomes], np.vstack([new_points.T, self.points])
        fitness = np.concatenate([merit(batch.gaps, batch.scores, parameters.least_lead), self.fitness])
        order = np.argsort(-fitness, kind="stable")
        novelty = dominated_novelty(points[order], parameters.k)
        kept = order[np.sort(np.argsort(-novelty, kind="stable")[: parameters.survivors])]
        self.genomes = [genomes[at] for at in kept.tolist()]
        self.points, self.fitness = points[kept], fitness[kept]

    def found(self) -> Found:
        return self.wins.found()


def dominated_novelty(points: Floats, k: int) -> Floats:
    """For each of `points`, fittest first, its mean distance to the `k` nearest of those before it.

    The first has none before it, and gets infinity.
    """
    distances = np.where(np.tri(len(points), k=-1, dtype=bool), cdist(points, points), np.inf)
    nearest = np.partition(distances, min(k, len(points)) - 1)[:, :k]
    exists = np.isfinite(nearest)
    return np.concatenate([[np.inf], nearest[1:].mean(axis=1, where=exists[1:])])


start = DominatedNovelty
