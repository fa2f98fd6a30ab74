"""Novelty search: the procedure NS of Algorithm 1 in Marrero et al. (2024), with its line numbers.

An instance's *novelty* is its mean distance to the k nearest instances seen, as the descriptor places them.
Its fitness mixes that with its gap. `method=paper` and `method=improved` are two settings of this search.
"""

from typing import NamedTuple

import numpy as np

from pipeline.problems.protocol import Floats, Genome
from pipeline.search.archive import Archive, SpacedPoints, merge_nearest
from pipeline.search.method import Batch, Brief, Found


class Population(NamedTuple):
    """The members, or one generation's children. The last axis of each array runs over individuals."""

    genomes: list[Genome]
    gaps: Floats
    points: Floats
    nearest: Floats
    """The squared distances to the k nearest neighbours."""
    fitness: Floats


class NoveltySearch:
    """A `Method`."""

    def __init__(self, brief: Brief) -> None:
        self.problem, self.parameters, self.random, self.describe, dimensions = brief
        most = self.parameters.population * (self.parameters.generations + 1)
        self.members: Population | None = None
        self.archive = Archive(most, dimensions)  # line 19
        self.kept = SpacedPoints(most, dimensions, self.parameters.solution_threshold)
        self.genomes: list[Genome] = []
        self.values: list[Floats] = []

    def ask(self) -> list[Genome]:
        size = self.parameters.population
        if self.members is None:  # line 18
            return [self.problem.random(self.random) for _ in range(size)]
        fitness = self.members.fitness.tolist()
        return [self._breed(self.members, fitness) for _ in range(size)]  # line 21

    def tell(self, batch: Batch) -> None:
        parameters = self.parameters
        points = self.describe(batch.values)  # line 35
        nearest = self.archive.nearest(points, parameters.k)  # among the archive and the other children
        novelty = _novelty(nearest)  # line 36
        children = Population(
            list(batch.genomes), batch.gaps, points, nearest, self._fitness(batch.gaps, novelty)
        )
        self.members = (
            children if self.members is None else self._survivors(self.members, children)
        )  # line 23

        # Line 24: the novel children join the archive, and by chance a few of the others.
        novel = (novelty > parameters.archive_threshold).tolist()
        self.archive.add(points, [each or self.random.unit() < parameters.archive_rate for each in novel])

        # Line 25: a win is kept unless one that was kept lies at almost the same point.
        new = self.kept.admit(points, batch.gaps >= parameters.min_gap)
        self.genomes += [batch.genomes[child] for child in new.tolist()]
        self.values.append(batch.values[new])

    def found(self) -> Found:
        return Found(self.genomes, np.concatenate(self.values))  # line 27

    def _breed(self, members: Population, fitness: list[float]) -> Genome:
        random, parameters = self.random, self.parameters
        parent, mate = self._tournament(fitness), self._tournament(fitness)
        mate = mate if random.unit() < parameters.crossover_rate else parent
        child = self.problem.crossover(members.genomes[parent], members.genomes[mate], random)
        # Only a winner's children get a move. Scaling a losing instance down narrows its gap without ever
        # closing it, and selection would reward that.
        if random.unit() < parameters.move_rate and members.gaps[parent] >= parameters.min_gap:
            return self.problem.move(child, random)
        return self.problem.mutate(child, random)

    def _tournament(self, fitness: list[float]) -> int:
        first, second = self.random.below(len(fitness)), self.random.below(len(fitness))
        return second if fitness[second] > fitness[first] else first

    def _fitness(self, gaps: Floats, novelty: Floats) -> Floats:
        """Lines 37 and 38."""
        parameters = self.parameters
        if parameters.cap_gap:
            gaps = np.minimum(gaps, parameters.min_gap)
            if not self.problem.whole_scores:  # in any unit of score, a win must count for more than a tie
                gaps = gaps / min(parameters.min_gap, 1)
        return parameters.phi * gaps + (1 - parameters.phi) * novelty

    def _survivors(self, members: Population, children: Population) -> Population:
        """Child i takes the place of member i, unless it is less fit."""
        if self.parameters.refresh_novelty:
            merge_nearest(members.nearest, members.points, children.points)
            members.fitness[:] = self._fitness(members.gaps, _novelty(members.nearest))
        fitter = children.fitness >= members.fitness
        pairs = zip(fitter.tolist(), children.genomes, members.genomes, strict=True)
        arrays = (np.where(fitter, new, old) for new, old in zip(children[1:], members[1:], strict=True))
        return Population([child if replaces else member for replaces, child, member in pairs], *arrays)


def _novelty(nearest: Floats) -> Floats:
    return np.sqrt(nearest).sum(axis=0) / len(nearest)


start = NoveltySearch
