"""The released searches, under today's code and the release's, in turns on one core."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from statistics import median

from benchmarks.tools import PEERS, ROOT, on_cores

RELEASE = "4926b82"
CASES = {
    "paper": "generate method=paper",
    "improved": "generate method=improved",
    "spread": "generate method=spread",
    "dominated": "generate method=dominated search.generations=100",
    "bin packing": "generate problem=binpacking search.generations=300",
    "TSP": "generate problem=tsp search.generations=100",
    "worst MPW": "worst MPW search.generations=100",
    "worst FF": "worst FF problem=binpacking search.generations=300",
    "worst NN": "worst NN problem=tsp search.generations=200",
    "with a numba solver": "generate method=improved portfolio=[Def,MaP,MiW,MPW,timed_searches.compiled]",
    "with a Python solver": (
        "generate method=improved portfolio=[MPW,timed_searches.plain] search.generations=200"
    ),
}


@on_cores(1)
def measure(rounds: int) -> dict[str, float]:
    """For each kind of search, today's time over the release's. Medians of rounds."""
    return _ratios("timed_searches.py", CASES, rounds)


def _ratios(script: str, cases: dict[str, str], rounds: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as released, ExitStack() as stack:
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, stdout=subprocess.PIPE, check=True)
        subprocess.run(["tar", "-x"], input=archive.stdout, cwd=released, check=True)
        sides = [stack.enter_context(_start(script, source)) for source in (str(ROOT / "pipeline"), released)]

        def ratio(words: str, seed: int) -> float:
            order = sides if seed % 2 else sides[::-1]
            seconds = {side: _ask(side, f"{seed} {words}") for side in order}
            return seconds[sides[0]] / seconds[sides[1]]

        return {name: median(ratio(words, seed) for seed in range(rounds)) for name, words in cases.items()}


def _start(script: str, source: str) -> subprocess.Popen[str]:
    command = [sys.executable, "-P", script]
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, cwd=PEERS, env=os.environ | {"PYTHONPATH": source}, text=True, **streams)


def _ask(side: subprocess.Popen[str], line: str) -> float:
    print(line, file=side.stdin, flush=True)
    return float(side.stdout.readline())
