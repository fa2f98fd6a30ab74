"""Novelty search: the procedure NS of Algorithm 1 in Marrero et al. (2024), with its line numbers.

An instance's *novelty* is its mean distance to the k nearest instances seen, as the descriptor places them.
Its fitness mixes that with its gap. `method=paper` and `method=improved` are two settings of this search.
The loop keeps the solution set (lines 25 and 27).
"""

import math

from knapscape.problems.space import Genome
from knapscape.search.archive import Archive, Neighbours
from knapscape.search.method import Batch, Method


class NoveltySearch(Method):
    """Member i of its population is `genomes[i]`, with `gaps[i]` and `fitness[i]`."""

    def start(self) -> None:
        self.genomes: list[Genome] = []
        self.gaps: list[float] = []
        self.fitness: list[float] = []
        self.neighbours: Neighbours
        self.archive = Archive(self.parameters.evaluations, self.dimensions)  # line 19

    def ask(self, count: int) -> list[Genome]:
        if not self.genomes:  # line 18
            return [self.new() for _ in range(count)]
        return [self._breed() for _ in self.genomes]  # line 21

    def tell(self, batch: Batch) -> None:
        parameters = self.parameters
        points = batch.points  # line 35
        neighbours = self.archive.neighbours(points, parameters.k)  # line 36
        gaps, novelty = batch.gaps.tolist(), neighbours.novelty.tolist()
        self._update_members(list(batch.genomes), gaps, self._fitness(gaps, novelty), neighbours)  # line 23

        # Line 24: the novel children join the archive, and by chance a few of the others.
        threshold, rate = parameters.archive_threshold, parameters.archive_rate
        self.archive.add(points, [value > threshold or self.random.unit() < rate for value in novelty])

    def _breed(self) -> Genome:
        random, parameters, fitness, size = self.random, self.parameters, self.fitness, len(self.genomes)
        # Two tournaments, each between two members drawn at random.
        a, b, c, d = random.below(size), random.below(size), random.below(size), random.below(size)
        parent, mate = b if fitness[b] > fitness[a] else a, d if fitness[d] > fitness[c] else c
        mate = mate if random.unit() < parameters.crossover_rate else parent
        child = self.space.crossover(self.genomes[parent], self.genomes[mate], random)
        # Only a winner's children get a move. Scaling a losing instance down narrows its gap without ever
        # closing it, and selection would reward that.
        if random.unit() < parameters.move_rate and self.gaps[parent] >= parameters.least_lead:
            return self.space.move(child, random)
        return self.space.mutate(child, random)

    def _fitness(self, gaps: list[float], novelty: list[float]) -> list[float]:
        """The gap with the weight `phi`, plus the novelty with the rest (lines 37 and 38)."""
        phi, cap = self.parameters.phi, self.parameters.least_lead if self.parameters.cap_gap else math.inf
        # With fractional scores the cap may be tiny. This unit keeps a capped win at least 1 ahead of a tie.
        unit = 1 if self.space.whole_scores else min(cap, 1)
        pairs = zip(gaps, novelty, strict=True)
        return [phi * ((gap if gap < cap else cap) / unit) + (1 - phi) * novel for gap, novel in pairs]

    def _update_members(
        self, genomes: list[Genome], gaps: list[float], fitness: list[float], neighbours: Neighbours
    ) -> None:
        """Child i takes the place of member i, unless it is less fit."""
        if not self.genomes:
            self.genomes, self.gaps, self.fitness, self.neighbours = genomes, gaps, fitness, neighbours
            return
        if self.parameters.refresh_novelty:
            self.neighbours.meet(neighbours.points)
            self.fitness = self._fitness(self.gaps, self.neighbours.novelty.tolist())
        replaced = [new >= old for new, old in zip(fitness, self.fitness, strict=True)]
        self.neighbours.take_over(neighbours, replaced)
        for at, is_replaced in enumerate(replaced):
            if is_replaced:
                self.genomes[at], self.gaps[at], self.fitness[at] = genomes[at], gaps[at], fitness[at]
