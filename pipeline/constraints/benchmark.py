"""The paper's benchmark instances."""

from dataclasses import dataclass


@dataclass
class BenchmarkParameters:
    """The `benchmark` keys."""

    name: str
    seeds: int
    items: int
    correlations: list[float]
    capacity_ratios: list[float]
