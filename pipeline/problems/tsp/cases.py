"""Cities for `worst`. A case is the plain instance: x and y."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pipeline.kernels.rng import Random
from pipeline.problems import cases
from pipeline.problems.cases import Plain, between, divisors, fewer, lowered, step
from pipeline.problems.protocol import Arguments, Floats, Problem
from pipeline.problems.tsp.distances import workspace_of
from pipeline.problems.tsp.features import features_of
from pipeline.problems.tsp.heuristics import solve, two_opt
from pipeline.problems.tsp.optimum import FEW_CITIES, MAX_CITIES, shortest_tour
from pipeline.problems.tsp.parameters import HEURISTICS, MAX_COORDINATE, Parameters
from pipeline.problems.tsp.reshaping import CITIES, SIDE, move

_FEWEST = 3
_MAGNIFICATION = 1024  # a power of two, which changes no distance in the unit square


class Cases(cases.Cases):
    """Up to `tsp.cities` cities."""

    def __init__(self, problem: Problem, settings: Parameters) -> None:
        self.problem, self._most, self._side = problem, settings.cities, settings.side
        self.sizes = _FEWEST, settings.cities
        if settings.cities > MAX_CITIES:
            self.unserved = f"the exact solver takes at most {MAX_CITIES} cities. Lower tsp.cities"

    def random(self, random: Random) -> Plain:
        return random.numpy.integers(self._side + 1, size=(2, self._size(random))).tolist()

    def start(self, earlier: Plain | None, random: Random) -> Plain:
        return earlier or self.random(random)

    def vary(self, case: Plain, random: Random) -> Plain:
        axes, count = [case[0].copy(), case[1].copy()], len(case[0])
        city, other, kind = random.below(count), random.below(count), random.below(20)
        if kind == 0:  # one of the changes in reshaping.py
            genome, settings = np.array(axes, np.int32), np.zeros(SIDE + 1, np.int64)
            settings[[CITIES, SIDE]] = count, self._side
            random.lend(move, genome.ravel(), settings)
            return genome.tolist()
        is_exact, reach = random.below(3) == 0, self._side ** random.unit()
        for values in axes:
            near = values[other] + (0 if is_exact else step(reach, random))
            if kind == 1:
                values[city], values[other] = values[other], values[city]
            elif kind == 2 and count < self._most:
                values.insert(city, near)
            elif kind == 3 and count > _FEWEST and is_exact:
                del values[city]
            elif kind <= 4:
                values[city] = near
            elif kind == 5:
                values[city] = between(0, self._side, random)
            else:
                values[city] += round(reach * (random.unit() - random.unit()))
            changed = min(city, len(values) - 1)  # the last city may have been deleted
            values[changed] = min(max(values[changed], 0), self._side)
        return axes

    def optimum(self, case: Plain) -> tuple[float, float]:
        """Beyond a few cities, the best of the heuristics' tours, each improved by 2-opt."""
        x, y = self.arguments(case)
        if len(x) <= FEW_CITIES:
            return shortest_tour(x, y)[1:]
        workspace, lengths = workspace_of(x, y), []
        for heuristic in range(len(HEURISTICS)):
            solve(heuristic, workspace, len(x))
            two_opt(workspace, len(x), tour := workspace[-1])
            lengths.append(int(workspace[tour[: len(x)], tour[1 : len(x) + 1]].sum()))
        return min(lengths), 0

    def solution(self, case: Plain) -> tuple[float, Any]:
        best = shortest_tour(*self.arguments(case))
        return best.cost, np.roll(best.solution, -best.solution.argmin())

    def features(self, instances: Sequence[Arguments], names: Sequence[str]) -> Floats:
        return features_of(instances, names)

    def nearness(self, instance: Arguments, solution: Any) -> float:
        """Less all that rounding could add, so that the search gains nothing by crowding the cities."""
        return -len(instance[0])

    def rounding(self, instance: Plain) -> float:
        """Half a unit for each edge of each of two tours."""
        return len(instance[0])

    def magnified(self, instance: Plain) -> Plain:
        factor = _MAGNIFICATION
        while factor > 1 and factor * max(map(max, instance)) > MAX_COORDINATE:
            factor //= 2
        return [[factor * value for value in values] for values in instance]

    def smaller(self, instance: Plain) -> Iterator[Plain]:
        x, y = instance
        for kept in fewer(len(x), _FEWEST):
            yield [[values[place] for place in kept] for values in instance]
        yield [[value - min(values) for value in values] for values in instance]
        for divisor in divisors(max(*x, *y)):
            yield [[round(value / divisor) for value in values] for values in instance]
        yield from ([less, y] for less in lowered(x, 0))
        yield from ([x, less] for less in lowered(y, 0))
