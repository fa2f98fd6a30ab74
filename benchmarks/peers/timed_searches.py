"""For each line of a seed and a command, print the seconds of its tasks, under any release."""

import importlib
import logging
import os
import sys
import tempfile

import numba

import knapscape


def plain(profits, weights, capacity):
    return weights < 0


compiled = numba.njit(plain)

if __name__ == "__main__":
    logging.disable()
    is_release = os.path.isdir(f"{os.environ['PYTHONPATH']}/pipeline")  # noqa: PTH112
    reports = "pipeline.reports.build" if is_release else "knapscape.commands.common.reports"
    importlib.import_module(reports).report = lambda *_: None
    for line in sys.stdin:
        seed, command, *words = line.split()
        with tempfile.TemporaryDirectory() as folder:
            common = (f"seed={seed}", "search.repeats=5", "ray=serial", "tracking=none", f"out={folder}")
            if command == "worst" and not is_release:  # which has no blocks
                words.append("blocks.evaluations=0")
            run = getattr(knapscape, command)(*words, *common)
            print(run.summary["timing"]["task_seconds"], flush=True)
