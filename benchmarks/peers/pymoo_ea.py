"""The (10+1) EA as pymoo's genetic algorithm, whose own constraint handling is the feasibility rules.

Reads {"profits", "weights", "capacity", "budget", "seed"} as JSON on standard input, and prints
{"version", "seconds_per_evaluation"}. Imports and the first population are not timed.
"""

import json
import sys
import time
from importlib.metadata import version
from typing import Any

import numpy as np
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.problem import Problem
from pymoo.operators.crossover.pntx import SinglePointCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling

POPULATION = 10


class Knapsack(Problem):
    """The knapsack problem, as a minimisation with one inequality."""

    def __init__(self, profits: list[int], weights: list[int], capacity: int) -> None:
        super().__init__(n_var=len(profits), n_obj=1, n_ieq_constr=1, xl=0, xu=1, vtype=bool)
        self.profits, self.weights, self.capacity = np.array(profits), np.array(weights), capacity

    def _evaluate(self, solutions: np.ndarray, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        out["F"], out["G"] = -(solutions @ self.profits), solutions @ self.weights - self.capacity


def seconds_per_evaluation(
    profits: list[int], weights: list[int], capacity: int, budget: int, seed: int
) -> float:
    """The mean time that one child takes, from selection to replacement."""
    algorithm = GA(
        pop_size=POPULATION,
        n_offsprings=1,
        sampling=BinaryRandomSampling(),
        crossover=SinglePointCrossover(prob=1.0),
        mutation=BitflipMutation(prob=1.0, prob_var=1 / len(profits)),
        # pymoo would breed again after a duplicate without counting it, which would overstate its time.
        eliminate_duplicates=False,
    )
    algorithm.setup(Knapsack(profits, weights, capacity), termination=("n_eval", budget), seed=seed)
    algorithm.next()
    start = time.perf_counter()
    while algorithm.has_next():
        algorithm.next()
    return (time.perf_counter() - start) / (algorithm.evaluator.n_eval - POPULATION)


if __name__ == "__main__":
    seconds = seconds_per_evaluation(**json.load(sys.stdin))
    print(json.dumps({"version": version("pymoo"), "seconds_per_evaluation": seconds}))
