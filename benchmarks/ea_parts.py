"""Where an evaluation of the EA goes, from the differences between runs of the same seed."""

import dataclasses
from collections import Counter
from typing import Any

from benchmarks.ea import CELLS
from benchmarks.tools import seconds_of
from knapscape.config.compose import configure
from knapscape.constraints.benchmark import draw, recipes
from knapscape.constraints.ea.run import run_strategy, warm_up
from knapscape.constraints.solvers import technique_solver

SEEDS, LONGER = 10, 5


def measure() -> dict[str, Any]:
    """Nanoseconds per evaluation at the default budget.

    A run that goes on past that budget accepts few children, so its later evaluations show what it costs to
    breed, evaluate and reject one. A run without the landscape features shows what those cost.
    """
    config = configure("sweep", ["benchmark.seeds=1"])
    ea = config.ea
    instances = [draw(recipe) for recipe in recipes(config.benchmark, 0) if (recipe.rho, recipe.c) in CELLS]
    warm_up()
    result = {}
    for name in ("QP", "BO", "auto"):
        bare = technique_solver(name, ea)
        longer = technique_solver(name, dataclasses.replace(ea, budget=LONGER * ea.budget))
        totals = Counter[str]()
        for instance in instances:
            for seed in range(SEEDS):
                whole, plain = (
                    seconds_of(run_strategy, *instance, name, ea, [seed]),
                    seconds_of(bare, *instance, seed),
                )
                late = (seconds_of(longer, *instance, seed) - plain) / (LONGER - 1)
                parts = {"as in a converged run": late, "more accepted children": plain - late}
                totals.update(parts | {"features and Python": whole - plain, "whole": whole})
        result[name] = {
            part: 1e9 * total / (len(instances) * SEEDS * ea.budget) for part, total in totals.items()
        }
    return result
