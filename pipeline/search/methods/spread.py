"""`method=spread`: a MAP-Elites search (Mouret and Clune 2015) with a grid for each pair of features.

Each cell of the map holds its latest win or, until it has one, the instance that came nearest to winning.
Parents come from random cells, so a kind of instance that is rare gets as many children as a common one.
`cells.py` holds the map.
"""

from pipeline.problems.protocol import Genome
from pipeline.search.cells import NEW, Map
from pipeline.search.method import Batch, Brief, Found
from pipeline.search.solutions import SolutionSet, merit


class Spread:
    """A `Method`. `genomes` holds every instance so far, under the number by which the map knows it."""

    def __init__(self, brief: Brief) -> None:
        self.problem, self.parameters, self.random, self.describe, dimensions = brief
        self.genomes: list[Genome] = []
        self.map = Map(self.parameters.evaluations, dimensions)
        self.wins = SolutionSet(brief)

    def ask(self) -> list[Genome]:
        problem, genomes, random = self.problem, self.genomes, self.random
        return [
            problem.random(random)
            if parent == NEW
            else problem.reshape(genomes[parent], genomes[mate], random)
            for parent, mate in self.map.couples(self.parameters.population, random)
        ]

    def tell(self, batch: Batch) -> None:
        points = self.describe(batch.values)
        self.genomes += batch.genomes
        self.map.add(points, merit(batch.gaps, batch.scores, self.parameters.least_lead))
        self.wins.offer(batch, points)

    def found(self) -> Found:
        return self.wins.found()


start = Spread
