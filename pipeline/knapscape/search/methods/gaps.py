"""`method=spread` under `near=gaps`: it aims at the cells that the given set leaves empty, nearest first.

Each child has an empty cell as its goal, and its parent is the instance that lies nearest to that. A cell
counts as further away with each try, so those that no instance can reach do not hold up the search.
"""

import numpy as np

from knapscape.problems.near.roaming import RoamingSpace
from knapscape.problems.space import Genome
from knapscape.search.method import Batch, Method

_GOALS = 128  # random cells, of which the nearest open one is the next goal
_OUTSIDE = 1.5  # times as far counts a cell beyond the given range
_NEW_SHARE = 0.05
_PER_TRY = 0.5  # bins


class GapFilling(Method):
    """`places` says where each of the `genomes` lies, and `lacks` how many bins further off it counts."""

    space: RoamingSpace

    def start(self) -> None:
        vacancy = self.vacancy = self.space.vacancy
        self.genomes: list[Genome] = []
        self.places = np.empty((len(vacancy.ranges), self.parameters.evaluations))
        self.lacks = np.empty(self.parameters.evaluations)
        distances = vacancy.distances * np.where(vacancy.is_within, 1 / _OUTSIDE, _OUTSIDE)
        self.remoteness = np.where(vacancy.is_taken, np.inf, distances)
        if len(vacancy.ranges) == 1:
            self.remoteness[~np.eye(vacancy.side, dtype=bool).ravel()] = np.inf

    def ask(self, count: int) -> list[Genome]:
        return [
            self.new() if not self.genomes or self.rng.random() < _NEW_SHARE else self._child()
            for _ in range(count)
        ]

    def tell(self, batch: Batch) -> None:
        rows = slice(len(self.genomes), len(self.genomes) + len(batch.genomes))
        self.genomes += batch.genomes
        is_win = batch.gaps >= self.parameters.least_lead
        is_inside = self.vacancy.fills(batch.values)
        self.places[:, rows] = self.vacancy.places(batch.values).T
        self.lacks[rows] = 1.0 * ~is_win + 1.0 * (batch.gaps < 0) + 4.0 * ~is_inside
        self.remoteness[self.vacancy.cells(batch.values[is_win & is_inside])] = np.inf

    def _child(self) -> Genome:
        cells = self.rng.integers(len(self.remoteness), size=_GOALS)
        goal = cells[self.remoteness[cells].argmin()]
        self.remoteness[goal] += _PER_TRY
        pair, *bins = np.unravel_index(goal, (len(self.vacancy.pairs), self.vacancy.side, self.vacancy.side))
        count, centre = len(self.genomes), np.array(bins)[:, None] + self.rng.random((2, 1))
        offsets = self.places[self.vacancy.pairs[pair], :count] - centre
        parent = (np.hypot(*offsets) + self.lacks[:count] + self.rng.random(count)).argmin()
        # The mate lies on the far side of the goal, so that a mixture of the two may reach it.
        mate = np.hypot(*(offsets + offsets[:, parent, None])).argmin()
        return self.varied(self.genomes[parent], self.genomes[mate])
