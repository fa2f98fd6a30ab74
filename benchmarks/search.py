"""The time of one search: beside its peers, at larger sizes, and with a user's solver."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numba
import numpy as np

from benchmarks.tools import ask_peer, on_cores, seconds_of
from knapscape.commands.generate.descriptors import given_descriptor, random_networks
from knapscape.commands.generate.preparation import checked_setup
from knapscape.config.compose import configure
from knapscape.config.keywords import from_keywords
from knapscape.problems.knapsack.settings import HEURISTICS
from knapscape.search.descriptor import to_dict

METHODS = ("paper", "improved", "spread", "dominated")
TARGETS = range(len(HEURISTICS))
NETWORKS = 8


class Searches:
    """Searches that keep their instances. Novelty search runs under random networks, as in `evolve`."""

    def __init__(self, *overrides: str, **keys: Any) -> None:
        words, objects = from_keywords(keys)
        config = configure("generate", [f"search.repeats={NETWORKS}", *overrides, *words], objects=objects)
        self.setup = checked_setup(config)
        is_novelty = config.search.algorithm == "novelty"
        self.networks = (
            random_networks(self.setup) if is_novelty else [given_descriptor(self.setup)] * NETWORKS
        )

    def seconds(self, target: int, round_: int) -> float:
        """The mean over the networks, each with a seed of its own."""
        return fmean(
            seconds_of(self.setup.search, network, target, round_ * NETWORKS + number)
            for number, network in enumerate(self.networks)
        )


@on_cores(1)
def beside_peers(peer_python: Path, rounds: int) -> dict[str, Any]:
    """Milliseconds a search, mean over the four targets, and the peers' time over ours. Medians of rounds."""
    ours = {method: Searches(f"method={method}") for method in METHODS}
    seconds, versions = defaultdict(lambda: np.zeros(rounds)), {}
    for round_ in range(rounds):
        for target in TARGETS:
            network = ours["paper"].networks[(4 * round_ + target) % NETWORKS]
            job = {"target": target, "seed": round_, "descriptor": to_dict(network)}
            for peer, methods in (("digneapy", METHODS[::2]), ("pyribs", METHODS[1::2])):
                answer = ask_peer(peer_python, f"{peer}_search", job)
                versions[peer] = answer["version"]
                seconds[peer][round_] += answer["seconds"] / len(TARGETS)
                for method in methods:
                    seconds[method][round_] += ours[method].seconds(target, round_) / len(TARGETS)
    return {
        "versions": versions,
        "milliseconds": {name: 1e3 * median(values) for name, values in seconds.items()},
        "speedup": {
            peer: {name: median(seconds[peer] / seconds[name]) for name in METHODS} for peer in versions
        },
    }


def _ratio(slow: Searches, fast: Searches, rounds: int) -> float:
    times = [
        [(slow.seconds(at, round_), fast.seconds(at, round_)) for at in TARGETS] for round_ in range(rounds)
    ]
    return median(np.divide(*np.sum(times, axis=1).T))


def growth(rounds: int) -> dict[str, Any]:
    """How many times as long a search takes at ten times the generations, and at ten times the items."""
    return {
        size: {
            name: _ratio(Searches(f"method={name}", size), Searches(f"method={name}"), rounds)
            for name in METHODS[:3]
        }
        for size in ("search.generations=10000", "knapsack.items=500")
    }


@numba.njit
def _idle(profits: np.ndarray, weights: np.ndarray, capacity: int) -> float:
    return 0.0


def plugin_cost(rounds: int) -> dict[str, float]:
    """How many times as long a search takes with an added solver that takes no time and changes no gap."""
    ratios = {}
    for kind, function in (("numba", _idle), ("python", _idle.py_func)):
        with_it = Searches("method=improved", portfolio=[*HEURISTICS, function])
        ratios[kind] = _ratio(with_it, Searches("method=improved"), rounds)
    return ratios
