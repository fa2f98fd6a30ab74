"""The time of one evaluation of the EA, beside DEAP and pymoo on the same instances."""

import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median
from typing import Any

from benchmarks.tools import ask_peer, on_cores
from knapscape.config.compose import configure
from knapscape.constraints.benchmark import draw, recipes
from knapscape.constraints.ea.run import run_strategy, warm_up
from knapscape.constraints.parameters import TECHNIQUE_NAMES, TECHNIQUES

PEER_BUDGETS = {"deap": 1000, "pymoo": 300}
CELLS = ((-0.7, 0.1), (0.0, 0.3), (0.7, 0.5))
"""The (ρ, c) of the instances: a diagonal through the benchmark."""


@on_cores(1)
def measure(peer_python: Path, rounds: int) -> dict[str, Any]:
    """Nanoseconds per evaluation and speed ratios, each the median over `rounds`.

    `peer_python` is an interpreter that has deap, pymoo and numpy. Our time is that of whole `run_strategy`
    calls at the default budget, with the landscape features. Each is followed at once by the peer's run, so
    that both meet the same load. pymoo runs FR only.
    """
    config = configure("sweep", ["benchmark.seeds=1"])
    ea = config.ea
    instances = [draw(recipe) for recipe in recipes(config.benchmark, 0) if (recipe.rho, recipe.c) in CELLS]
    peers = {technique: {"deap": {"technique": technique}} for technique in TECHNIQUES}
    peers["FR"]["pymoo"] = {}
    warm_up()

    versions: dict[str, str] = {}
    means: dict[tuple[str, str], list[float]] = defaultdict(list)
    for round_ in range(rounds):
        seeds = range(round_ * ea.runs, (round_ + 1) * ea.runs)
        seconds = defaultdict(list)
        for profits, weights, capacity in instances:
            job = {
                "profits": profits.tolist(),
                "weights": weights.tolist(),
                "capacity": capacity,
                "seed": round_,
            }
            for technique in TECHNIQUE_NAMES:
                start = time.perf_counter()
                run_strategy(profits, weights, capacity, technique, ea, seeds)
                seconds["knapscape", technique].append((time.perf_counter() - start) / (ea.runs * ea.budget))
                for peer, options in peers.get(technique, {}).items():
                    answer = ask_peer(
                        peer_python, f"{peer}_ea", job | options | {"budget": PEER_BUDGETS[peer]}
                    )
                    versions[peer] = answer["version"]
                    seconds[peer, technique].append(answer["seconds_per_evaluation"])
        for key, values in seconds.items():
            means[key].append(fmean(values))

    def ratio(slow: tuple[str, str], fast: tuple[str, str]) -> float:
        return median(one / other for one, other in zip(means[slow], means[fast], strict=True))

    nanoseconds: dict[str, dict[str, float]] = defaultdict(dict)
    speedup: dict[str, dict[str, float]] = defaultdict(dict)
    for (program, technique), values in means.items():
        nanoseconds[program][technique] = 1e9 * median(values)
        if program != "knapscape":
            speedup[program][technique] = ratio((program, technique), ("knapscape", technique))
    return {
        "versions": versions,
        "budgets": {"knapscape": ea.budget, **PEER_BUDGETS},
        "nanoseconds": dict(nanoseconds),
        "speedup": dict(speedup),
        "auto_over_qp": ratio(("knapscape", "auto"), ("knapscape", "QP")),
    }
