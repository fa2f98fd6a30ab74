"""Bin packing and the TSP: the time of an evaluation, its growth, and the wins of each method."""

import tempfile
from typing import Any

from benchmarks.diversity import SEED
from benchmarks.search import METHODS, Searches
from benchmarks.tools import SERIAL, run_command, seconds_of
from knapscape import generate

TEN_TIMES = {"binpacking": "binpacking.items=1200", "tsp": "tsp.cities=500"}


def _microseconds(searches: Searches, target: int, seed: int) -> float:
    seconds = seconds_of(searches.setup.search, searches.networks[0], target, seed)
    return 1e6 * seconds / searches.setup.config.search.evaluations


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
