"""How long whole commands take under `minutes=2`, with a quick solver and with a slow one."""

import time

import numpy as np

from benchmarks.tools import ROOT, run_command

_PACKING = "problem=binpacking"
CASES = {
    "generate": {
        "built in": ("generate",),
        "quick": ("generate", _PACKING, "portfolio=[BF,benchmarks.rules.formula]"),
        "slow": ("generate", "portfolio=[MPW,benchmarks.minutes.slow_greedy]"),
    },
    "worst": {
        "quick": ("worst", "benchmarks.minutes.greedy"),
        "slow": ("worst", "benchmarks.minutes.slow_greedy"),
    },
    "stress": {
        "quick": ("stress", "benchmarks.rules.compiled_cases", _PACKING),
        "slow": ("stress", "benchmarks.minutes.slow_greedy", "against=MaP"),
    },
    "sweep": {
        "quick": ("sweep",),
        "slow": ("sweep", "strategies=[QP,benchmarks.techniques.users_rules]"),
    },
}


def greedy(profits, weights, capacity):
    """By profit per weight, until an item does not fit."""
    order = np.argsort(weights / np.maximum(profits, 1e-9), kind="stable")
    packed = np.zeros(len(order), bool)
    packed[order[weights[order].cumsum() <= capacity]] = True
    return packed


def slow_greedy(profits, weights, capacity):
    time.sleep(0.25)
    return greedy(profits, weights, capacity)


def measure(command: str) -> dict[str, float]:
    """Minutes from start to exit, on two CPUs, through Ray and MLflow."""
    return {
        name: run_command(*words, "minutes=2", "ray.cpus=2", "seed=4000", PYTHONPATH=str(ROOT)).seconds / 60
        for name, words in CASES[command].items()
    }
