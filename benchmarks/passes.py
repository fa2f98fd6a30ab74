"""Whole passes of `generate`, as the CPU time that more of them add to a whole command.

That takes in the searches, the families, the random baseline, the checkpoint, the table and the report.
"""

import tempfile
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.rules import RULES
from benchmarks.search import Searches
from benchmarks.tools import ROOT, SERIAL, ask_peer, cpu_seconds_of, on_cores
from knapscape.search.descriptor import to_dict

_MORE_PASSES = {"knapsack": 100, "binpacking": 30, "tsp": 8}
_RULE_GENERATIONS = 300


def _digneapy(peer_python: Path, problem: str, searches: Searches, seed: int) -> tuple[float, str]:
    """Its seconds for the searches of one pass, and its version. It keeps no table and counts no families.

    For bin packing and the TSP it runs ten generations only. Its archive is then small, which favours it.
    """
    setup, answers = searches.setup, []
    for target in range(len(setup.portfolio)):
        job = {"problem": problem, "target": target, "seed": seed, "generations": 10}
        if problem == "knapsack":
            job["descriptor"] = to_dict(searches.networks[target])
        answers.append(
            ask_peer(peer_python, f"digneapy_{'search' if 'descriptor' in job else 'problems'}", job)
        )
    each = 1 if problem == "knapsack" else setup.config.search.evaluations
    return each * sum(answer["seconds"] for answer in answers), answers[0]["version"]


@on_cores(1)
def beside_digneapy(peer_python: Path, rounds: int) -> dict[str, Any]:
    """Milliseconds for a default pass of `spread`, and digneapy's time over ours. Medians of rounds."""
    result: dict[str, Any] = {}
    for problem, more in _MORE_PASSES.items():
        words, searches = (
            ("generate", f"problem={problem}", *SERIAL),
            Searches(f"problem={problem}", "method=paper"),
        )
        cpu_seconds_of(*words, "search.repeats=1")  # it compiles
        ours, theirs = [], []
        for seed in range(rounds):
            short = cpu_seconds_of(*words, f"seed={seed}", "search.repeats=2")
            peer, result["digneapy"] = _digneapy(peer_python, problem, searches, seed)
            ours.append((cpu_seconds_of(*words, f"seed={seed}", f"search.repeats={2 + more}") - short) / more)
            theirs.append(peer)
        ratios = np.divide(theirs, ours).tolist()
        result[problem] = {"ms": 1e3 * median(ours), "digneapy, s": median(theirs), "speedup": median(ratios)}
        result[problem]["by round"] = list(map(round, ratios))
    return result


def _further_pass(rule: str, passes: int, seed: int) -> tuple[float, float]:
    """The CPU seconds of one, and the share of them inside the rule, if that has a stopwatch."""
    words = ("generate", "problem=binpacking", f"portfolio=[BF,benchmarks.rules.{rule}]", *SERIAL)
    spent = []
    for repeats in (1, 1 + passes):
        with tempfile.NamedTemporaryFile() as file:
            np.zeros(1).tofile(file.name)
            keys = f"seed={seed}", f"search.generations={_RULE_GENERATIONS}", f"search.repeats={repeats}"
            whole = cpu_seconds_of(*words, *keys, PYTHONPATH=str(ROOT), SECONDS_INSIDE=file.name)
            spent.append((whole, np.fromfile(file.name).item()))
    whole, inside = np.subtract(*spent[::-1]).tolist()
    return whole / passes, inside / whole


@on_cores(1)
def own_rules(rounds: int) -> dict[str, Any]:
    """Best fit against a user's packing rule: in Python, and under `numba.njit`. Medians of rounds."""
    result, evaluations = {}, 2 * 10 * (_RULE_GENERATIONS + 1)
    for rule in RULES:
        figures = [
            (*_further_pass(f"timed_{rule}", 2, seed), _further_pass(f"compiled_{rule}", 30, seed)[0])
            for seed in range(rounds)
        ]
        python, inside, compiled = np.transpose(figures)
        result[rule] = {
            "microseconds an evaluation in Python": float(1e6 * np.median(python) / evaluations),
            "share inside the rule": float(np.median(inside)),
            "microseconds an evaluation in numba": float(1e6 * np.median(compiled) / evaluations),
            "speedup": float(np.median(python / compiled)),
        }
    return result
