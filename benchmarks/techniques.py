"""The time of one evaluation under techniques that are functions, and with several constraints."""

import dataclasses
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any

import numba
import numpy as np

from benchmarks.ea import CELLS, PEER_BUDGETS
from benchmarks.tools import ask_peer, on_cores, seconds_of
from knapscape.config.compose import configure
from knapscape.constraints.benchmark import draw, recipes
from knapscape.constraints.ea.run import run_strategy, warm_up
from knapscape.constraints.parameters import TECHNIQUE_NAMES, TECHNIQUES
from knapscape.constraints.techniques.built_in import BUILT_IN
from knapscape.constraints.techniques.loop import run_technique


def users_rules(profits: np.ndarray, violations: np.ndarray, evaluations: int, rng: Any) -> np.ndarray:
    """The feasibility rules as a user might write them, with no thought for speed."""
    order = np.argsort(-profits, kind="mergesort")
    return order[np.argsort(violations.sum(axis=1)[order], kind="mergesort")]


def _instances(constraints: int) -> list[Any]:
    found = recipes(
        configure("sweep", ["benchmark.seeds=1", f"benchmark.constraints={constraints}"]).benchmark, 0
    )
    return [draw(recipe) for recipe in found if constraints > 1 or (recipe.rho, recipe.c) in CELLS]


def _seconds(instances: list[Any], technique: Any, ea: Any, runs: int, seed: int) -> float:
    """For one evaluation, from whole runs with their landscape features."""
    run, seeds = (
        run_strategy if isinstance(technique, str) else run_technique,
        range(seed * runs, (seed + 1) * runs),
    )
    return sum(seconds_of(run, *each, technique, ea, seeds) for each in instances) / (
        len(instances) * runs * ea.budget
    )


@on_cores(1)
def beside_deap(peer_python: Path, rounds: int) -> dict[str, Any]:
    """Medians over `rounds`, on three instances of 1,000 items. DEAP runs `FR` beside the functions."""
    ea, one, five = configure("sweep").ea, _instances(1), _instances(5)
    functions = {"numba function": numba.njit(users_rules), "Python function": users_rules}
    functions |= {name: BUILT_IN[name] for name in ("SR", "EPS", "repair")}
    groups = [
        (one, "FR", functions),
        (five, "FR", {f"{name}, 5 constraints": each for name, each in functions.items()}),
    ]
    groups += [(five, name, {f"{name}, 5 constraints": name}) for name in TECHNIQUES]
    groups[-3][2]["auto, 5 constraints"] = "auto"  # beside DEAP's QP
    ours, ratios = defaultdict(list), defaultdict(list)
    for seed in range(rounds):
        for instances, peers, techniques in groups:
            job = {"technique": peers, "budget": PEER_BUDGETS["deap"], "seed": seed}
            keys = "profits", "weights", "capacity"
            jobs = [
                job | dict(zip(keys, (np.array(part).tolist() for part in each), strict=True))
                for each in instances
            ]
            deap = np.mean(
                [ask_peer(peer_python, "deap_ea", each)["seconds_per_evaluation"] for each in jobs]
            )
            for label, technique in techniques.items():
                _seconds(instances[:1], technique, dataclasses.replace(ea, budget=20), 1, 0)  # compile
                ours[label].append(
                    _seconds(instances, technique, ea, 10 if isinstance(technique, str) else 1, seed)
                )
                ratios[label].append(deap / ours[label][-1])
    return {
        label: {"nanoseconds": 1e9 * median(ours[label]), "speedup": float(median(ratios[label]))}
        for label in ours
    }


@on_cores(1)
def growth(rounds: int) -> dict[str, Any]:
    """Nanoseconds an evaluation by the number of constraints, on 1,000 items."""
    warm_up(1), warm_up(2)
    ea, sets = configure("sweep").ea, {count: _instances(count) for count in (1, 2, 5, 10, 30, 100, 300)}
    return {
        name: {
            count: 1e9 * median(_seconds(instances, name, ea, 3, seed) for seed in range(rounds))
            for count, instances in sets.items()
        }
        for name in TECHNIQUE_NAMES
    }
