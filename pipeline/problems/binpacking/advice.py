"""What to change when a search for bin-packing instances finds no win."""

from collections.abc import Mapping
from typing import Any

from pipeline.problems.binpacking.parameters import Parameters


def without_wins(config: Mapping[str, Any]) -> str:
    """The cause, where the settings show it, and what to try. `config` is a run's, as plain data."""
    settings = Parameters(**config["binpacking"])
    if 2 * settings.min_size > settings.capacity:
        return "No two items fit in a bin, so all solvers tie. Lower binpacking.min_size."
    if settings.items * settings.max_size <= settings.capacity:
        return "All items fit in one bin, so all solvers tie. Lower binpacking.capacity."
    if settings.score == "bins":
        return (
            "Solvers often tie on the number of bins, and NF never needs fewer than FF. "
            "Try binpacking.score=fill, or more search.generations."
        )
    if config["search"]["min_gap"] >= 1:
        return "A fill lies between 0 and 1, so no solver can lead by more. Lower search.min_gap."
    return f"Try more search.generations{' or method=spread' * (config['search']['algorithm'] != 'spread')}."
