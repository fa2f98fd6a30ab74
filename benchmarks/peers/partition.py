"""Number partitioning as a user would write it, and a stopwatch for the time spent in the user's code."""

import heapq
import time
from collections.abc import Callable
from typing import Any


class Partition:
    maximise = False

    def random(self, rng):
        return {"numbers": rng.integers(1, 1000, 20)}

    def mutate(self, instance, rng):
        instance["numbers"][rng.integers(20)] = rng.integers(1, 1000)
        return instance

    def features(self, instance):
        return {"mean": instance["numbers"].mean(), "spread": instance["numbers"].std()}


def greedy(numbers):
    difference = 0
    for number in sorted(numbers.tolist(), reverse=True):
        difference = abs(difference - number)
    return difference


def differencing(numbers):
    heap = sorted((-numbers).tolist())
    while len(heap) > 1:
        heapq.heappush(heap, heapq.heappop(heap) - heapq.heappop(heap))
    return -heap[0]


class Stopwatch:
    """The problem and its solvers, with the time inside them and in the stopwatch added up in `seconds`."""

    def __init__(self) -> None:
        self.seconds = self.own_cost = 0.0
        idle = self._timed(lambda _: None)
        began = time.perf_counter()
        for _ in range(100_000):
            idle(0)
        self.own_cost, self.seconds = (time.perf_counter() - began - self.seconds) / 100_000, 0.0
        self.problem = Partition()
        for member in ("random", "mutate", "features"):
            setattr(self.problem, member, self._timed(getattr(self.problem, member)))
        self.solvers = {solver.__name__: self._timed(solver) for solver in (greedy, differencing)}

    def _timed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            began = time.perf_counter()
            answer = function(*arguments)
            self.seconds += time.perf_counter() - began + self.own_cost
            return answer

        return call
