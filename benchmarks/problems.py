"""Bin packing and the TSP: the time of an evaluation, its growth, and the wins of each method."""

import tempfile
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.diversity import SEED
from benchmarks.search import METHODS, Searches
from benchmarks.tools import SERIAL, ask_peer, on_cores, run_command, seconds_of
from knapscape import generate

TEN_TIMES = {"binpacking": "binpacking.items=1200", "tsp": "tsp.cities=500"}


def _microseconds(searches: Searches, target: int, seed: int) -> float:
    seconds = seconds_of(searches.setup.search, searches.networks[0], target, seed)
    return 1e6 * seconds / searches.setup.config.search.evaluations


@on_cores(1)
def beside_digneapy(peer_python: Path, rounds: int) -> dict[str, Any]:
    """Microseconds an evaluation under `spread`, mean over the targets, and the peer's time over ours.

    The peer runs ten generations only. Its archive is then small, which favours it.
    """
    result = {}
    for problem in TEN_TIMES:
        ours = Searches(f"problem={problem}")
        times = np.zeros((rounds, len(ours.setup.portfolio), 2))
        for round_, target in np.ndindex(times.shape[:2]):
            job = {"problem": problem, "target": target, "seed": round_, "generations": 10}
            peer = 1e6 * ask_peer(peer_python, "digneapy_problems", job)["seconds"]
            times[round_, target] = _microseconds(ours, target, SEED + round_), peer
        own, peer = times.mean(axis=1).T.tolist()
        ratios = np.divide(peer, own).tolist()
        result[problem] = {"microseconds": median(own), "digneapy": median(peer), "speedup": median(ratios)}
    return result


def growth() -> dict[str, Any]:
    """At the default size and at ten times it: an evaluation, and the peak memory of one pass."""
    result = {}
    for problem, larger in TEN_TIMES.items():
        sizes = [(f"problem={problem}",), (f"problem={problem}", larger)]
        result[problem] = {
            "microseconds": [round(_microseconds(Searches(*words), 0, SEED), 1) for words in sizes],
            "peak MB": [
                round(run_command("generate", *words, "search.repeats=1", *SERIAL, watch=True).driver_mb)
                for words in sizes
            ],
        }
    return result


def wins() -> dict[str, Any]:
    """Each solver's wins and families in a pass: the least of ten passes, or in one pass of 128 × 1,000."""
    rows = {method: [f"method={method}"] for method in ("spread", *METHODS[:2])}
    rows["spread, 128 × 1,000"] = ["search.population=128", "search.generations=999", "search.repeats=1"]
    result: dict[str, Any] = {problem: {} for problem in TEN_TIMES}
    for problem, table in result.items():
        for name, words in rows.items():
            with tempfile.TemporaryDirectory() as folder:
                run = generate(f"problem={problem}", *words, *SERIAL, seed=SEED, out=folder)
                least, solvers = run.table("passes").min(), run.summary["portfolio"]
            table[name] = {
                solver: f"{least[f'wins_{solver}']} in {least[f'families_{solver}']} families"
                for solver in solvers
            }
    return result
