"""Users' tours: checking one, and making one with a construction rule."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pipeline.kernels.jit import kernel
from pipeline.problems.rules import first_that_works
from pipeline.problems.tsp.distances import distances_of
from pipeline.solvers.answers import is_number, whole_numbers
from pipeline.solvers.outcome import Failed

_ALWAYS_COPIED = 200  # cities


def length_of(solution: Any, x: np.ndarray, y: np.ndarray) -> int:
    """A tour's length. Raises `ValueError` unless it visits each city once. It may end with its start."""
    tour = whole_numbers(solution)
    tour = tour[:-1] if len(tour) == len(x) + 1 and tour[0] == tour[-1] else tour
    if sorted(tour.tolist()) == list(range(len(x))):
        return _length(tour, x, y)
    if len(outside := tour[(tour < 0) | (tour >= len(x))]):
        raise ValueError(f"its tour has a city {outside[0]}, but the cities are 0 to {len(x) - 1:,}")
    visits = np.bincount(tour, minlength=len(x))
    if visits.max() > 1:
        raise ValueError(f"its tour repeats city {visits.argmax()}")
    raise ValueError(f"its tour leaves out city {visits.argmin()}")


@kernel
def _length(tour: np.ndarray, x: np.ndarray, y: np.ndarray) -> int:
    length, before = 0, tour[-1]
    for city in tour:
        across, up = float(x[city] - x[before]), float(y[city] - y[before])
        length, before = length + int(math.sqrt(across * across + up * up) + 0.5), city
    return length


def on_distances(function: Callable[..., Any], x: np.ndarray, y: np.ndarray) -> Any:
    """Call a function that takes the matrix of distances."""
    return function(distances_of(x, y))


def by_next_node(select: Callable[..., Any], x: np.ndarray, y: np.ndarray) -> list[int]:
    """The tour of a construction rule, asked for each next city as the heuristic designers EoH and ReEvo do.

    Both put the cities in the unit square, and do not round their distances. EoH passes the unvisited cities
    as an array, nearest first, and ReEvo as a set. A rule gets an array unless its annotation says `set`. If
    it raises on that, it starts again with sets.
    """
    across, up = (np.subtract.outer(values, values).astype(float) for values in (x, y))
    distances = np.sqrt(across * across + up * up) / (max(np.ptp(x), np.ptp(y)) or 1)
    wants_set = "set" in str(getattr(select, "__annotations__", {}).get("unvisited_nodes")).lower()
    kinds = ("set",) if wants_set else ("array", "set")
    return first_that_works(kinds, lambda kind, tour: _build(tour, select, kind, distances))


def _build(tour: list[int], select: Callable[..., Any], kind: str, distances: np.ndarray) -> list[int]:
    """ReEvo's rules may write to their matrix. A large one is copied only for a rule that needs that."""
    is_copied, distances.flags.writeable = len(distances) <= _ALWAYS_COPIED, False
    unvisited = np.arange(1, len(distances))
    tour.append(0)

    def next_city() -> Any:
        if kind == "set":
            offered: Any = set(unvisited.tolist())
        else:
            offered = unvisited[distances[tour[-1], unvisited].argsort(kind="stable")]
        return select(tour[-1], 0, offered, distances.copy() if is_copied else distances)

    with np.errstate(all="ignore"):  # such rules often divide by a distance of 0
        while len(unvisited) > 1:
            try:
                city = next_city()
            except Exception:
                if is_copied:
                    raise
                is_copied = True
                continue
            others = unvisited[unvisited != city] if is_number(city) else unvisited
            if len(others) == len(unvisited):
                what = "has been visited" if is_number(city) and city in tour else "is no city"
                raise Failed("invalid", f"it chose {city!r:.40} to follow city {tour[-1]}, which {what}")
            tour.append(int(city))
            unvisited = others
    return tour + unvisited.tolist()
