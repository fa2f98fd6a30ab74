"""knapscape's own cost for a problem in plain Python: beside pyribs' archive, and in a longer search."""

import tracemalloc
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.peers.partition import Stopwatch
from benchmarks.search import Searches
from benchmarks.tools import ask_peer, on_cores, seconds_of
from knapscape.commands.generate.instance_table import instance_table
from knapscape.commands.generate.passes import run_pass
from knapscape.search.descriptor import scaled

TARGETS = range(2)
PYRIBS = ("archive", "archive and solution set")
EVALUATIONS = len(TARGETS) * 10_010


class _Passes:
    """Whole passes in batches of ten: the searches, their coverage, and the table of their wins."""

    def __init__(self, generations: int, method: str = "improved") -> None:
        self.watch = watch = Stopwatch()
        keys = {"problem": watch.problem, "portfolio": watch.solvers, "search": {"generations": generations}}
        self.setup = Searches("ray=serial", f"method={method}", **keys).setup

    def run(self, seed: int) -> None:
        descriptor = scaled(self.setup.study.feature_names, self.setup.grid.ranges)
        instance_table(self.setup.study, 0, run_pass(self.setup, descriptor, seed, 1, True))

    def own_seconds(self, seed: int) -> float:
        """The time outside the user's code."""
        self.watch.seconds = 0.0
        return seconds_of(self.run, seed) - self.watch.seconds

    def peak_bytes(self) -> int:
        tracemalloc.start()
        self.run(0)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak


@on_cores(1)
def measure(peer_python: Path, rounds: int) -> dict[str, Any]:
    """Microseconds an evaluation, and ratios. Medians of rounds."""
    usual, long, spread = _Passes(1000), _Passes(10_009), _Passes(1000, "spread")
    seconds = {
        name: np.zeros(rounds) for name in ("knapscape", "knapscape, spread", "ten times as long", *PYRIBS)
    }
    for seed in range(rounds):
        for target in TARGETS:
            job = {"target": target, "ranges": usual.setup.grid.ranges.tolist(), "seed": seed}
            answer = ask_peer(peer_python, "pyribs_partition", job)
            for name in PYRIBS:
                seconds[name][seed] += answer[name]
            seconds["knapscape"][seed] += usual.own_seconds(seed) / len(TARGETS)
        seconds["knapscape, spread"][seed] = spread.own_seconds(seed)
        seconds["ten times as long"][seed] = long.own_seconds(seed)
    ours, longer = seconds["knapscape"], seconds.pop("ten times as long")
    return {
        "pyribs": answer["version"],
        "microseconds": {name: 1e6 * median(values) / EVALUATIONS for name, values in seconds.items()},
        "ours over pyribs'": {name: median(ours / seconds[name]) for name in PYRIBS},
        "at ten times the evaluations": {
            "time": median(longer / ours),
            "memory": long.peak_bytes() / usual.peak_bytes(),
        },
    }
