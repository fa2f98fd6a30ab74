"""The (10+1) EA made of DEAP's own operators, with a NumPy dot product to evaluate.

Reads {"profits", "weights", "capacity", "technique", "budget", "seed"} as JSON on standard input, and prints
{"version", "seconds_per_evaluation"}. Imports and the first population are not timed. With several
constraints, "weights" has a row and "capacity" a number for each.
"""

import json
import random
import sys
import time
from importlib.metadata import version

import numpy as np
from deap import base, creator, tools

POPULATION = 10
OBJECTIVES = {
    "LP": lambda profit, violations: (profit - sum(violations),),
    "QP": lambda profit, violations: (profit - sum(each**2 for each in violations),),
    "FR": lambda profit, violations: (-sum(violations), profit),  # DEAP compares them lexicographically
    "BO": lambda profit, violations: (profit, -sum(violations)),
}


def seconds_per_evaluation(
    profits: list[int], weights: list, capacity: int | list[int], technique: str, budget: int, seed: int
) -> float:
    """The mean time that one child takes, from selection to replacement."""
    random.seed(seed)
    items, objectives = np.vstack([profits, weights]), OBJECTIVES[technique]
    capacities = np.ravel(capacity).tolist()
    creator.create("Fitness", base.Fitness, weights=(1.0,) * len(objectives(0, [])))
    creator.create("Individual", list, fitness=creator.Fitness)
    survivors = tools.selNSGA2 if technique == "BO" else tools.selBest

    def evaluate(individual: creator.Individual) -> creator.Individual:
        profit, *loads = (items @ np.array(individual)).tolist()
        individual.fitness.values = objectives(
            profit, [max(load - limit, 0) for load, limit in zip(loads, capacities, strict=True)]
        )
        return individual

    population = [
        evaluate(creator.Individual(random.choices((0, 1), k=len(profits)))) for _ in range(POPULATION)
    ]
    start = time.perf_counter()
    for _ in range(budget - POPULATION):
        # Shallow copies: the usual toolbox.clone is a deep copy, and would take most of the time.
        child, other = map(creator.Individual, tools.selTournament(population, 2, tournsize=2))
        tools.cxOnePoint(child, other)
        tools.mutFlipBit(child, indpb=1 / len(profits))
        evaluate(child)
        if child not in population:
            population = survivors([*population, child], POPULATION)
    return (time.perf_counter() - start) / (budget - POPULATION)


if __name__ == "__main__":
    seconds = seconds_per_evaluation(**json.load(sys.stdin))
    print(json.dumps({"version": version("deap"), "seconds_per_evaluation": seconds}))
