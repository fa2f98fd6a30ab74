"""The few figures of a run's summary that become its metrics in MLflow, where each gets a chart."""

from collections.abc import Iterator, Mapping
from typing import Any

_PATHS = (
    "instances",
    "wins.*",
    "families",
    "families.*",
    "coverage.*",
    "random_instances.coverage.bins",
    "best_fitness",
    "severity",
    "random.severity",
    "solvers.*.mean_gap",
    "solvers.*.mean_rank",
    "best.single",
    "home.behind",
    "reference_gaps.*",
)
"""Dotted keys. A star stands for each solver or measure."""
_MOST_FOR_A_STAR = 12


def headlines(summary: Mapping[str, Any]) -> dict[str, float]:
    """By their dotted keys. A figure of which there is one for each of many solvers is left out."""
    figures: dict[str, float] = {}
    for path in _PATHS:
        if len(found := dict(_at(summary, path.split("."), ""))) <= _MOST_FOR_A_STAR:
            figures |= found
    if "breaks" in summary:
        figures["breaks"] = len(summary["breaks"])
    if failures := summary.get("failures"):
        figures["failed_calls"] = sum(count for kinds in failures.values() for count in kinds.values())
    return figures


def _at(value: Any, path: list[str], name: str) -> Iterator[tuple[str, float]]:
    if not path and isinstance(value, int | float):
        yield name, value
    elif path and isinstance(value, Mapping):
        for key in value if path[0] == "*" else value.keys() & {path[0]}:
            yield from _at(value[key], path[1:], f"{name}.{key}" if name else key)
