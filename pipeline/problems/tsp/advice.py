"""What to change when a search for TSP instances finds no win."""

from collections.abc import Mapping
from typing import Any


def without_wins(config: Mapping[str, Any]) -> str:
    """The cause, where the settings show it, and what to try. `config` is a run's, as plain data."""
    if config["tsp"]["cities"] < 7:
        return "With so few cities, most solvers find the same tour. Raise tsp.cities."
    if config["tsp"]["side"] < 4:
        return "On so small a square, most tours are equally long. Raise tsp.side."
    return f"Try more search.generations{' or a smaller search.min_gap' * (config['search']['min_gap'] > 1)}."
