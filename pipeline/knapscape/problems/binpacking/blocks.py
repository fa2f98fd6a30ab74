"""Bin packing in blocks. A genome is a plan, as `patterns.py` describes it."""

from typing import Any

import numpy as np
from numpy.random import Generator

from knapscape.arrays import Integers
from knapscape.kernels.rng import Stream, new_stream
from knapscape.problems.binpacking import annealing, patterns
from knapscape.problems.binpacking.patterns import FIRST, JOINED, MOST_ITEMS, SIZE, TOTAL
from knapscape.problems.blocks import LASTING, OPTIMUM, Blocks, Niche
from knapscape.problems.fields.base import Span
from knapscape.problems.fields.chance import below
from knapscape.problems.problem import BestKnown, PlantedArguments
from knapscape.solvers.solver import Arguments

_MOST_BINS = 20


class PackingBlocks(Blocks):
    """Instances whose `sizes`, `capacity` and number of `items` lie in these spans."""

    compiled_solvers = annealing.SOLVERS
    largest = Niche(LASTING)

    def __init__(self, sizes: Span, capacity: Span, items: Span) -> None:
        self._limits = np.array([*sizes, *capacity, *items])

    def niches(self, most: int) -> list[Niche]:
        """A quarter of the effort goes to the ratio that lasts."""
        counts = range(2, min(1 + most, _MOST_BINS, self._limits[MOST_ITEMS] // 2) + 1)
        return [*(Niche(OPTIMUM, bins) for bins in counts), *[self.largest] * (1 + len(counts) // 3)]

    def start(self, niche: Niche, earlier: Integers | None, rng: Generator) -> Integers | None:
        limits, stream = self._limits_of(niche), _stream(rng)
        if earlier is None:
            patterns.write_start(plan := patterns.empty_plan(), niche.value, limits, stream)
        else:
            plan = earlier.copy()
            if niche.value:  # about the same proportions
                counts = plan[FIRST:, TOTAL]
                ends = np.floor(counts.cumsum() * niche.value / counts.sum() + 0.999 * rng.random())
                counts[:] = np.diff(ends, prepend=0)
        changed = patterns.empty_plan()
        is_found = plan[JOINED, TOTAL] and patterns.write_neighbour(
            plan, changed, niche.value, limits, stream
        )
        return changed if is_found else None

    def vary(self, genome: Integers, niche: Niche, rng: Generator) -> Integers:
        changed = np.empty_like(genome)
        is_found = patterns.write_neighbour(
            genome, changed, niche.value, self._limits_of(niche), _stream(rng)
        )
        return changed if is_found else genome

    def case(self, genome: Integers, niche: Niche) -> Arguments:
        return self._planted(genome, annealing.multiple_of(genome, niche.value, self._limits))[0]

    def height(self, genome: Integers, niche: Niche, case: Arguments, solution: Any) -> float | None:
        sizes, packing = case[0], np.asarray(solution)
        if packing.shape != sizes.shape:
            return None
        multiple = annealing.multiple_of(genome, niche.value, self._limits)
        return annealing.height_of(genome, niche.value, multiple, sizes, _from_zero(packing), sizes.copy())

    def enlarged(self, factor: int) -> "PackingBlocks":
        sizes, capacity, items = (Span(*pair) for pair in self._limits.reshape(3, 2).tolist())
        return PackingBlocks(sizes, capacity, items._replace(high=factor * items.high))

    def motifs(self, genome: Integers) -> tuple[Arguments, list[int]]:
        plan = genome.copy()
        plan[FIRST:, TOTAL] //= np.gcd.reduce(plan[FIRST:, TOTAL])
        return self._planted(plan, 1)

    def climb(
        self, solver: str, genome: Integers, niche: Niche, steps: int, heat: float, rng: Generator
    ) -> tuple[Integers, float]:
        plan, place, limits = genome.copy(), annealing.SOLVERS.index(solver), self._limits_of(niche)
        return plan, annealing.climb(place, plan, niche.value, limits, steps, heat, _stream(rng))

    def _limits_of(self, niche: Niche) -> Integers:
        """A few bins do not need many items, which would only take time."""
        limits = self._limits.copy()
        if niche.value:
            limits[MOST_ITEMS] = min(
                limits[MOST_ITEMS], max(5 * niche.value + 15, 2 * limits[MOST_ITEMS - 1])
            )
        return limits

    def _planted(self, plan: Integers, multiple: int) -> tuple[Arguments, list[int]]:
        """The `plan` may come from `enlarged` blocks, and so have more items than the limits allow."""
        count = multiple * sum((plan[FIRST:, TOTAL] @ plan[FIRST:, :TOTAL]).tolist())
        (sizes, bins), cuts = np.empty((2, count), np.int64), np.zeros(TOTAL, np.int64)
        used = patterns.write_planted(plan, multiple, sizes, bins, cuts)
        values, known = (sizes, int(plan[SIZE, TOTAL])), BestKnown(used, 0, bins.tolist())
        return PlantedArguments.of(values, known), sorted(set(cuts.tolist()) - {0})


def _stream(rng: Generator) -> Stream:
    return new_stream(below(2**53, rng))


def _from_zero(packing: np.ndarray) -> Integers:
    """The same bins, numbered without gaps."""
    return np.unique(packing, return_inverse=True)[1]
