"""Problems as users write them, and the list of all problems for the contract suites."""

import heapq

import numpy as np

from knapscape.commands.generate.preparation import checked_setup
from knapscape.config.compose import configure
from knapscape.config.keywords import from_keywords
from knapscape.problems.registry import BUILT_IN


def setup_of(*overrides, **keys):
    words, objects = from_keywords(keys)
    return checked_setup(configure("generate", [*overrides, *words], objects=objects))


class Partition:
    """The least that a problem needs."""

    maximise = False

    def random(self, rng):
        return {"numbers": rng.integers(1, 1000, 12)}

    def mutate(self, instance, rng):
        instance["numbers"][rng.integers(12)] = rng.integers(1, 1000)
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


def by_rows(gains, jobs):
    free = list(range(jobs))
    return [free.pop(int(np.argmax(row[free]))) for row in gains]


def backward(gains, jobs):
    return by_rows(gains[::-1], jobs)[::-1]


class Assignment:
    """Every optional member, with a matrix whose size changes, and scores far below 1."""

    maximise = True

    def __init__(self):
        self.ranges = {"jobs": (2, 7)}
        self.solvers = {"rows": by_rows, "backward": backward}

    def random(self, rng):
        jobs = int(rng.integers(2, 7))
        return {"gains": rng.random((jobs, jobs)) / 1000, "jobs": jobs}

    def mutate(self, instance, rng):
        instance["gains"][tuple(rng.integers(instance["jobs"], size=2))] = rng.random() / 1000
        return instance

    def move(self, instance, rng):
        jobs = int(np.clip(instance["jobs"] + rng.integers(-1, 2), 2, 7))
        return {"jobs": jobs, "gains": np.resize(instance["gains"], (jobs, jobs)) * rng.uniform(0.8, 1)}

    def crossover(self, first, second, rng):
        first["gains"][0, :2] = second["gains"][0, :2]
        return first

    def features(self, instance):
        gains = instance["gains"]
        return {
            "jobs": instance["jobs"],
            "mean": gains.mean(),
            "quantile_0.9": np.sort(gains, None)[int(0.9 * gains.size)],
        }

    def score(self, instance, solution):
        if sorted(solution) != list(range(instance["jobs"])):
            raise ValueError("each job must be done once")
        return instance["gains"][np.arange(instance["jobs"]), solution].sum()

    def optimum(self, instance):
        from scipy.optimize import linear_sum_assignment

        return linear_sum_assignment(instance["gains"], maximize=True)[1]


PROBLEMS = {
    **{name: {"problem": name} for name in BUILT_IN},
    # Small, so that the optimum is quick, and that every method finds wins in a short search.
    "binpacking": {"problem": "binpacking", "binpacking": {"items": 14}},
    "tsp": {"problem": "tsp", "tsp": {"cities": 12}},
    "least": {"problem": Partition(), "portfolio": [greedy, differencing]},
    "fullest": {"problem": Assignment},
}
