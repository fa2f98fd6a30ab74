"""knapscape's own cost for a problem in plain Python: beside pyribs' archive, and in a longer search."""

import tracemalloc
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.peers.partition import Stopwatch
from benchmarks.search import Searches
from benchmarks.tools import ask_peer, on_cores, seconds_of
from pipeline.experiments.instance_table import instance_table
from pipeline.experiments.passes import run_pass
from pipeline.search.descriptor import scaled

TARGETS = range(2)
EVALUATIONS = len(TARGETS) * 10_010


class _Passes:
    """Whole passes in batches of ten: the searches, their coverage, and the table of their wins."""

    def __init__(self, generations: int) -> None:
        self.watch = watch = Stopwatch()
        keys = {"problem": watch.problem, "portfolio": watch.solvers, "search": {"generations": generations}}
        self.setup = Searches("ray=serial", **keys).setup

    def run(self, seed: int) -> None:
        descriptor = scaled(self.setup.study.feature_names, self.setup.grid.ranges)
        instance_table(self.setup.study, 0, run_pass(self.setup, descriptor, seed, 1, True))

    def own_seconds(self, seed: int) -> float:
        """The time outside the user's code. The stopwatch's own calls count against us."""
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
    usual, long = _Passes(1000), _Passes(10_009)
    ours, theirs, longer = [], [], []
    for seed in range(rounds):
        jobs = [
            {"target": target, "ranges": usual.setup.grid.ranges.tolist(), "seed": seed} for target in TARGETS
        ]
        answers = [ask_peer(peer_python, "pyribs_partition", job) for job in jobs]
        theirs.append(sum(answer["seconds"] for answer in answers))
        ours.append(usual.own_seconds(seed))
        longer.append(long.own_seconds(seed) / ours[-1])
    return {
        "pyribs": answers[0]["version"],
        "microseconds": {
            "knapscape": 1e6 * median(ours) / EVALUATIONS,
            "pyribs' add": 1e6 * median(theirs) / EVALUATIONS,
        },
        "ours over pyribs'": median(mine / other for mine, other in zip(ours, theirs, strict=True)),
        "at ten times the evaluations": {
            "time": median(longer),
            "memory": long.peak_bytes() / usual.peak_bytes(),
        },
    }
