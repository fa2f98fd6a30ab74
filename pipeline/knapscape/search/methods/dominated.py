"""`method=dominated`: dominated novelty search (Bahlous-Boldi et al. 2025), which has no grid or archive.

An instance survives if it is far from the instances that are fitter than itself. Here fitness is nearness
to a win, so all wins are equally fit, and of equals the younger counts as the fitter.
"""

import numpy as np
from scipy.spatial.distance import cdist

from knapscape.arrays import Floats
from knapscape.problems.space import Genome
from knapscape.search.method import Batch, Method
from knapscape.search.solutions import merit


class DominatedNovelty(Method):
    """Survivor i is `genomes[i]`, with `points[i]` and `fitness[i]`. The fittest is first."""

    def start(self) -> None:
        self.genomes: list[Genome] = []
        self.points, self.fitness = np.empty((0, self.dimensions)), np.empty(0)

    def ask(self, count: int) -> list[Genome]:
        genomes, random, size = self.genomes, self.random, len(self.genomes)
        if not genomes:
            return [self.new() for _ in range(count)]
        return [self.varied(genomes[random.below(size)], genomes[random.below(size)]) for _ in range(count)]

    def tell(self, batch: Batch) -> None:
        parameters = self.parameters
        genomes, points = [*batch.genomes, *self.genomes], np.vstack([batch.points.T, self.points])
        fitness = np.concatenate([merit(batch.gaps, batch.scores, parameters.least_lead), self.fitness])
        order = np.argsort(-fitness, kind="stable")
        novelty = dominated_novelty(points[order], parameters.k)
        kept = order[np.sort(np.argsort(-novelty, kind="stable")[: parameters.survivors])]
        self.genomes = [genomes[at] for at in kept.tolist()]
        self.points, self.fitness = points[kept], fitness[kept]


def dominated_novelty(points: Floats, k: int) -> Floats:
    """For each of `points`, fittest first, its mean distance to the `k` nearest of those before it.

    The first has none before it, and gets infinity.
    """
    distances = np.where(np.tri(len(points), k=-1, dtype=bool), cdist(points, points), np.inf)
    nearest = np.partition(distances, min(k, len(points)) - 1)[:, :k]
    exists = np.isfinite(nearest)
    return np.concatenate([[np.inf], nearest[1:].mean(axis=1, where=exists[1:])])
