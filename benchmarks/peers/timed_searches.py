"""For each line of a seed and a command, print the seconds of its tasks, under any release."""

import logging
import sys
import tempfile

import numba

import pipeline
from pipeline.reports import build


def plain(profits, weights, capacity):
    return weights < 0


compiled = numba.njit(plain)

if __name__ == "__main__":
    logging.disable()
    build.report = lambda run: None
    for line in sys.stdin:
        seed, command, *words = line.split()
        with tempfile.TemporaryDirectory() as folder:
            common = (f"seed={seed}", "search.repeats=5", "ray=serial", "tracking=none", f"out={folder}")
            run = getattr(pipeline, command)(*words, *common)
            print(run.summary["timing"]["task_seconds"], flush=True)
