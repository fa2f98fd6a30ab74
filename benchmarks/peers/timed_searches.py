"""For each line of a seed and overrides, print the seconds of `generate`'s tasks, under any release."""

import logging
import sys
import tempfile

import numba

import pipeline
from pipeline.reports import build


def plain(profits, weights, capacity):
    return 0.0


def seeded(profits, weights, capacity, seed):
    return 20_000 + seed % 1000


compiled = numba.njit(plain)

if __name__ == "__main__":
    logging.disable()
    build.report = lambda run: None
    for line in sys.stdin:
        seed, *words = line.split()
        with tempfile.TemporaryDirectory() as folder:
            common = (f"seed={seed}", "search.repeats=5", "ray=serial", "tracking=none", f"out={folder}")
            print(pipeline.generate(*common, *words).summary["timing"]["task_seconds"], flush=True)
