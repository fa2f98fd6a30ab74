"""How often a run tells apart two solvers that are really the same, and two that differ by 1%."""

import logging
import random
import tempfile
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import numpy as np

import knapscape
from benchmarks.diversity import SEED
from benchmarks.tools import SERIAL

RUNS, RUNS_WITH_A_LEAD = 100, 40  # confirming real leads takes far longer
_SIZES = ("search.generations=20", "search.repeats=1")
_NOISE = 0.03


def _packed(order: Any, weights: np.ndarray, capacity: int) -> np.ndarray:
    packed = np.zeros(len(weights), bool)
    packed[order] = weights[order].cumsum() <= capacity
    return packed


def _seeded(stream: int) -> Callable[..., np.ndarray]:
    def solve(profits: np.ndarray, weights: np.ndarray, capacity: int, seed: int) -> np.ndarray:
        return _packed(np.random.default_rng([seed, stream]).permutation(len(weights)), weights, capacity)

    return solve


def _by_python(profits: np.ndarray, weights: np.ndarray, capacity: int) -> np.ndarray:
    return _packed(random.sample(range(len(weights)), len(weights)), weights, capacity)


def _by_numpy(profits: np.ndarray, weights: np.ndarray, capacity: int) -> np.ndarray:
    return _packed(np.random.permutation(len(weights)), weights, capacity)


class Fractions:
    """Thirty fractions, whose score is some sum of them."""

    maximise = False

    def random(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        return {"values": 1000 * rng.random(30)}

    def mutate(self, instance: dict[str, np.ndarray], rng: np.random.Generator) -> dict[str, np.ndarray]:
        instance["values"][rng.integers(30)] = 1000 * rng.random()
        return instance

    def features(self, instance: dict[str, np.ndarray]) -> dict[str, float]:
        return {"mean": instance["values"].mean(), "spread": instance["values"].std()}


def _noisy(stream: int, gain: float) -> Callable[..., float]:
    """Better by the share `gain` on the three instances in ten whose first value is high."""

    def solve(values: np.ndarray, seed: int) -> float:
        mean = 1 - gain * (values[0] > 700)
        return values.sum() * np.random.default_rng([seed, stream]).normal(mean, _NOISE)

    return solve


def _rising(values: np.ndarray) -> float:
    return sum(sorted(values.tolist()))


def _falling(values: np.ndarray) -> float:
    return sum(sorted(values.tolist(), reverse=True))


PAIRS: dict[str, tuple[Any, Any, dict[str, Any]]] = {
    "the same, seeded": (_seeded(1), _seeded(2), {}),
    "the same, unseeded": (_by_python, _by_numpy, {}),
    "the same, summed in another order": (_rising, _falling, {"problem": Fractions}),
    "the same, on seconds": (_rising, _rising, {"problem": Fractions, "measure": "seconds"}),
    "1% better": (_noisy(1, 0), _noisy(2, 0.01), {"problem": Fractions}),
}


def measure() -> dict[str, dict[str, int]]:
    """For each pair and command, how many runs report a difference."""
    logging.disable()
    try:
        with patch("knapscape.commands.common.reports.report"):
            return {
                name: _differences(*pair, RUNS if name.startswith("the same") else RUNS_WITH_A_LEAD)
                for name, pair in PAIRS.items()
            }
    finally:
        logging.disable(logging.NOTSET)


def _differences(first: Any, second: Any, keys: dict[str, Any], runs: int) -> dict[str, int]:
    counts = {"runs": runs, "generate": 0, "worst": 0}
    for seed in range(SEED, SEED + runs):
        with tempfile.TemporaryDirectory() as folder:
            words, portfolio = (*SERIAL, *_SIZES, f"seed={seed}"), {"first": first, "second": second}
            run = knapscape.generate(
                *words, "method=spread", portfolio=portfolio, out=f"{folder}/wins", **keys
            )
            counts["generate"] += run.summary["instances"] > 0
            run = knapscape.worst(
                {"first": first}, *words, against={"second": second}, out=f"{folder}/worst", **keys
            )
            counts["worst"] += run.summary["severity"] is not None or bool(run.summary["examples"])
    return counts
