"""The other forms of a user's solver: a function of the distances, and a rule that chooses each next city.

All but the user's function is compiled, and a numba function runs inside that.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from knapscape.arrays import Floats, Integers
from knapscape.kernels.jit import Compiled, allocating_kernel
from knapscape.kernels.pointers import Link, call_linked, link_to
from knapscape.problems.functions import first_that_works
from knapscape.problems.tsp.solvers import Given, distances_of, write_distances
from knapscape.solvers.answers import is_number
from knapscape.solvers.outcome import Failed

_ALWAYS_COPIED, _MOST_COUNTED = 200, 500  # cities


def on_distances(function: Callable[..., Any], x: np.ndarray, y: np.ndarray, given: Given = None) -> Any:
    """Call a function that takes the matrix of distances."""
    return function(distances_of(x, y, given))


def compiled_on_distances(function: Compiled) -> Compiled:
    """`on_distances` as a numba function of an instance and of any seed."""
    return numba.njit(lambda x, y, *seed: function(*((_whole_distances(x, y),) + seed)))  # noqa: RUF005


def by_next_node(select: Callable[..., Any], x: np.ndarray, y: np.ndarray, given: Given = None) -> list[int]:
    """The tour of a construction rule, asked for each next city as the heuristic designers EoH and ReEvo do.

    Both put the cities in the unit square, and do not round their distances. EoH passes the unvisited cities
    as an array, nearest first, and ReEvo as a set. A rule gets an array unless its annotation says `set`. If
    it raises on that, it starts again with sets. A `given` matrix is divided by its largest distance.
    """
    distances = (
        _scaled_distances(x.astype(float), y.astype(float)) if given is None else given / (given.max() or 1)
    )
    distances = np.ascontiguousarray(distances)

    def build(kind: str, tour: list[int]) -> list[int]:
        link, may_write = _link(select) if kind == "array" else (None, True)
        if link is None:
            return _build_in_python(tour, select, kind, distances)
        cities = np.empty(len(distances), np.int64)
        count = _build_linked(cities, distances, may_write, *link)
        tour += cities[:count].tolist()
        if count < len(distances):
            raise _wrong(int(cities[count]), tour)
        return tour

    return first_that_works(("set",) if _wants_set(select) else ("array", "set"), build)


def compiled_by_next_node(select: Compiled) -> Compiled | None:
    """`by_next_node` as a numba function of an instance, if numba can. A wrong answer cuts the tour short."""
    link, may_write = _link(select)
    if link is None or _wants_set(select):
        return None
    address, example = link

    def build(x: Integers, y: Integers) -> Integers:
        tour = np.empty(len(x), np.int64)
        return tour[: _build_linked(tour, _scaled_distances(x, y), may_write, address, example)]

    return numba.njit(build)


def warm_up() -> None:
    """Load the kernels round a rule in Python."""
    by_next_node(lambda city, end, unvisited, distances: unvisited[0], np.arange(3), np.arange(3))


def _wants_set(select: Callable[..., Any]) -> bool:
    return "set" in str(getattr(select, "__annotations__", {}).get("unvisited_nodes")).lower()


def _link(select: Callable[..., Any]) -> tuple[Link | None, bool]:
    """And whether the rule may write to its matrix. It does not if it compiles for a read-only one."""
    for may_write in (False, True):
        matrix = numba.types.Array(numba.float64, 2, "C", readonly=not may_write)
        if link := link_to(select, numba.int64, numba.int64, numba.int64[::1], matrix):
            return link if isinstance(link.example, np.integer) else None, may_write
    return None, True


def _build_in_python(tour: list[int], select: Callable[..., Any], kind: str, distances: Floats) -> list[int]:
    """ReEvo's rules may write to their matrix. A large one is copied only for a rule that needs that."""
    is_copied, shown = len(distances) <= _ALWAYS_COPIED, distances.view()
    shown.flags.writeable, is_open = False, np.ones(len(distances), bool)
    tour.append(0)
    is_open[0] = False

    def next_city() -> Any:
        if kind == "set":
            offered: Any = set(is_open.nonzero()[0].tolist())
        elif len(is_open) - len(tour) > _MOST_COUNTED:
            offered = is_open.nonzero()[0][distances[tour[-1], is_open].argsort(kind="stable")]
        else:
            offered = _nearest_first(distances, tour[-1], is_open)
        return select(tour[-1], 0, offered, distances.copy() if is_copied else shown)

    with np.errstate(all="ignore"):  # such rules often divide by a distance of 0
        while len(tour) < len(distances) - 1:
            try:
                city = next_city()
            except Exception:
                if is_copied:
                    raise
                is_copied = True
                continue
            if not (
                is_number(city) and 0 <= city < len(is_open) and int(city) == city and is_open[int(city)]
            ):
                raise _wrong(city, tour)
            tour.append(int(city))
            is_open[tour[-1]] = False
    return tour + is_open.nonzero()[0].tolist()


def _wrong(city: Any, tour: list[int]) -> Failed:
    what = "has been visited" if is_number(city) and city in tour else "is no city"
    return Failed("invalid", f"it chose {city!r:.40} to follow city {tour[-1]}, which {what}")


@allocating_kernel
def _build_linked(tour: Integers, distances: Floats, may_write: bool, address: int, example: Any) -> int:
    """Returns how many cities the `tour` has. A wrong choice ends it, and is left after those."""
    is_open, tour[0] = np.ones(len(tour), np.bool_), 0
    for count in range(1, len(tour)):
        is_open[tour[count - 1]] = False
        offered = _nearest_first(distances, tour[count - 1], is_open)
        if len(offered) == 1:
            tour[count] = offered[0]
        else:
            arguments = tour[count - 1], np.int64(0), offered, distances.copy() if may_write else distances
            tour[count] = call_linked(address, arguments, example)
        if not (0 <= tour[count] < len(tour) and is_open[tour[count]]):
            return count
    return len(tour)


@allocating_kernel
def _nearest_first(distances: Floats, city: int, is_open: np.ndarray) -> Integers:
    """The open cities, and of equally near ones the lowest first."""
    others, lengths, count = np.empty(len(is_open), np.int64), np.empty(len(is_open)), 0
    for other in range(len(is_open)):
        others[count], lengths[count] = other, distances[city, other]
        count += is_open[other]
    ordered = np.empty(count, np.int64)
    for place in range(count):  # counting has no branch to mispredict
        rank = 0
        for other in range(count):
            rank += (lengths[other] < lengths[place]) | ((lengths[other] == lengths[place]) & (other < place))
        ordered[rank] = others[place]
    return ordered


@allocating_kernel
def _scaled_distances(x: np.ndarray, y: np.ndarray) -> Floats:
    distances, side = np.empty((len(x), len(x))), 0.0
    for city in range(len(x)):
        for other in range(len(x)):
            side = max(side, float(x[city] - x[other]), float(y[city] - y[other]))
    for city in range(len(x)):
        for other in range(len(x)):
            across, up = float(x[city] - x[other]), float(y[city] - y[other])
            distances[city, other] = math.sqrt(across * across + up * up) / (side or 1.0)
    return distances


@allocating_kernel
def _whole_distances(x: Integers, y: Integers) -> Integers:
    distances = np.empty((len(x), len(x)), np.int64)
    write_distances(x, y, distances)
    return distances
