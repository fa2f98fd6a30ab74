"""Users' tours: checking one, and making one with a construction rule."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from pipeline.kernels.jit import kernel
from pipeline.problems.code import Failed
from pipeline.problems.functions import whole_numbers
from pipeline.problems.tsp.distances import distances_of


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

    EoH's rules take the unvisited cities as an array, and ReEvo's as a set. A rule gets an array unless its
    annotation says `set`. If it raises on that, it starts again with sets.
    """
    wants_set = "set" in str(getattr(select, "__annotations__", {}).get("unvisited_nodes")).lower()
    failures = []
    for kind in (set,) if wants_set else (np.array, set):
        tour = [0]
        try:
            return _extend(tour, select, kind, distances_of(x, y).astype(float))
        except Failed:
            raise
        except Exception as error:
            # The attempt that came further was probably the one with the right kind.
            failures.append(((len(tour), _line_of(error)), error))
    raise max(failures, key=operator.itemgetter(0))[1]


def _extend(tour: list[int], select: Callable[..., Any], kind: Any, distances: np.ndarray) -> list[int]:
    unvisited = list(range(1, len(distances)))
    with np.errstate(all="ignore"):  # such rules often divide by a distance of 0
        while len(unvisited) > 1:
            city = select(tour[-1], 0, kind(unvisited), distances)
            if np.ndim(city) or city not in unvisited:
                what = "has been visited" if not np.ndim(city) and city in tour else "is no city"
                raise Failed("invalid", f"it chose {city!r:.40} to follow city {tour[-1]}, which {what}")
            tour.append(unvisited.pop(unvisited.index(city)))
    return tour + unvisited


def _line_of(error: Exception) -> int:
    """The line of the rule at which it raised: the first frame below this module's."""
    trace: Any = error.__traceback__
    while trace.tb_next and trace.tb_frame.f_globals.get("__name__", "").startswith("pipeline."):
        trace = trace.tb_next
    return trace.tb_lineno
