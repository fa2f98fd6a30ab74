"""What a user's numba solver of knapsacks needs in the fused loop."""

import numpy as np

from knapscape.arrays import Integers
from knapscape.kernels.jit import allocating_kernel, kernel
from knapscape.problems.compiled.domain import Genomes
from knapscape.problems.compiled.linking import Linkage
from knapscape.problems.knapsack.compiled.genome import ITEMS, capacity_of
from knapscape.problems.knapsack.optimum.claims import most_profit
from knapscape.problems.knapsack.solutions import TOLERANCE


@allocating_kernel
def _instance(genomes: Genomes, row: int, settings: Integers) -> tuple[Integers, Integers, int]:
    items, total = settings[ITEMS], 0
    profits, weights = np.empty(items, np.int64), np.empty(items, np.int64)
    for item in range(items):
        profits[item], weights[item] = genomes[row, item], genomes[row, items + item]
        total += genomes[row, items + item]
    return profits, weights, capacity_of(genomes, row, settings, total)


@kernel
def _score(solution: np.ndarray, genomes: Genomes, row: int, settings: Integers) -> float:
    items = settings[ITEMS]
    if len(solution) != items:
        return np.nan
    profit = weight = total = 0
    for item in range(items):
        packed = solution[item] > 0.5
        if not abs(1.0 * solution[item] - packed) <= TOLERANCE:
            return np.nan
        profit, weight = profit + packed * genomes[row, item], weight + packed * genomes[row, items + item]
        total += genomes[row, items + item]
    return float(profit) if weight <= capacity_of(genomes, row, settings, total) else np.nan


@allocating_kernel
def _is_possible(claim: float, genomes: Genomes, row: int, settings: Integers) -> bool:
    profits, weights, capacity = _instance(genomes, row, settings)
    return claim == np.rint(claim) and 0 <= claim <= most_profit(profits, weights, capacity, claim)


LINKAGE = Linkage(_instance, _score, _is_possible)
