"""A user's own problem, with every optional member: split numbers into two sets of nearly equal sums."""

import numpy as np


def greedy(numbers):
    difference = 0
    for number in sorted(numbers, reverse=True):
        difference = abs(difference - number)
    return difference


def alternating(numbers):
    """It returns its solution: whether each number is in the first set."""
    return np.argsort(np.argsort(numbers, kind="stable")) % 4 % 3 == 0


class Minimal:
    """Only the required members."""

    maximise = False

    def random(self, rng):
        return {"numbers": rng.integers(1, 100, 8)}

    def mutate(self, instance, rng):
        instance["numbers"][rng.integers(len(instance["numbers"]))] = rng.integers(1, 100)
        return instance

    def features(self, instance):
        return {"mean": instance["numbers"].mean(), "spread": instance["numbers"].std()}


class Partition(Minimal):
    def __init__(self):
        self.ranges = {"mean": (1, 100)}
        self.solvers = {"greedy": greedy, "alternating": alternating}

    def move(self, instance, rng):
        return {"numbers": 100 - instance["numbers"]}

    def crossover(self, first, second, rng):
        return {"numbers": np.concatenate([first["numbers"][:4], second["numbers"][4:]])}

    def score(self, instance, solution):
        return abs(2 * instance["numbers"][np.asarray(solution, bool)].sum() - instance["numbers"].sum())

    def optimum(self, instance):
        differences = {0}
        for number in instance["numbers"].tolist():
            differences = {abs(gap + sign * number) for gap in differences for sign in (1, -1)}
        return min(differences)

    def smaller(self, instance):
        if len(instance["numbers"]) > 2:
            for place in range(len(instance["numbers"])):
                yield {"numbers": np.delete(instance["numbers"], place)}
