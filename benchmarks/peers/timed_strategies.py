"""For each line `SEED STRATEGY` on standard input, print the seconds of ten runs on each of three instances.

It uses only what today's code and the release have in common, and PYTHONPATH says which of them is timed.
"""

import sys
import time

from pipeline.config.compose import configure
from pipeline.constraints.benchmark import draw, recipes
from pipeline.constraints.ea import run_strategy, warm_up

CELLS = ((-0.7, 0.1), (0.0, 0.3), (0.7, 0.5))

config = configure("sweep", ["benchmark.seeds=1"])
instances = [draw(recipe) for recipe in recipes(config.benchmark, 0) if (recipe.rho, recipe.c) in CELLS]
warm_up()
for line in sys.stdin:
    seed, strategy = line.split()
    began = time.perf_counter()
    for instance in instances:
        run_strategy(*instance, strategy, config.ea, range(10 * int(seed), 10 * int(seed) + 10))
    print(time.perf_counter() - began, flush=True)
