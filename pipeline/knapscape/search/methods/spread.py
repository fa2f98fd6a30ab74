"""`method=spread`: a MAP-Elites search (Mouret and Clune 2015) with a grid for each pair of features.

Each cell of the map holds its latest win or, until it has one, the instance that came nearest to winning.
Parents come from random cells, so a kind of instance that is rare gets as many children as a common one.
`cells.py` holds the map.
"""

from knapscape.problems.space import Genome
from knapscape.search.cells import NEW, Map
from knapscape.search.method import Batch, Method
from knapscape.search.solutions import merit


class Spread(Method):
    """`genomes` holds every instance so far, under the number by which the map knows it."""

    def start(self) -> None:
        self.genomes: list[Genome] = []
        self.map = Map(self.parameters.evaluations, self.dimensions)

    def ask(self, count: int) -> list[Genome]:
        genomes = self.genomes
        return [
            self.new() if parent == NEW else self.varied(genomes[parent], genomes[mate])
            for parent, mate in self.map.couples(count, self.random)
        ]

    def tell(self, batch: Batch) -> None:
        self.genomes += batch.genomes
        self.map.add(batch.points, merit(batch.gaps, batch.scores, self.parameters.least_lead))
