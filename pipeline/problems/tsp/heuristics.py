"""Three ways to a tour. Each leaves it in the workspace's last row, with its first city again at its end."""

import numpy as np

from pipeline.kernels.jit import helper, kernel, routine
from pipeline.problems.domain import Integers
from pipeline.problems.tsp.distances import FAR, Row, Workspace, nearest, set_row, workspace_of
from pipeline.problems.tsp.parameters import HEURISTICS


def tour_of(name: str, x: np.ndarray, y: np.ndarray) -> Integers:
    """The cities in the order in which one of the `HEURISTICS` visits them."""
    workspace = workspace_of(x, y)
    solve(HEURISTICS.index(name), workspace, len(x))
    return workspace[-1, : len(x)].astype(np.int64)


@kernel
def solve(heuristic: int, workspace: Workspace, cities: int) -> int:
    """Run the heuristic of this number, and return its tour's length."""
    tour = workspace[cities + 3]
    if heuristic == 0:
        _nearest_neighbour(workspace, cities, tour)
    elif heuristic == 1:
        _greedy(workspace, cities, tour)
    else:
        for city in range(cities):
            tour[city] = city
        two_opt(workspace, cities, tour)
    tour[cities], length = tour[0], 0
    for place in range(cities):
        length += workspace[tour[place], tour[place + 1]]
    return length


@helper
def _nearest_neighbour(workspace: Workspace, cities: int, tour: Row) -> None:
    """From city 0 to the nearest unvisited city, the lowest on a tie."""
    visited, city = workspace[cities], 0
    set_row(visited, cities, 0)
    for place in range(cities):
        tour[place], visited[city] = city, FAR
        city = nearest(workspace[city], visited)[0] if place + 1 < cities else 0


@routine
def _greedy(workspace: Workspace, cities: int, tour: Row) -> None:
    """Take edges by (length, lower city, higher city), but none that gives a city a third or closes a cycle.

    No edges are sorted. Each city keeps a bound on its shortest edge that is still allowed. The city with the
    least bound looks again, and if the bound still holds, that edge is the next.
    """
    full, bounds, other_end, links = workspace[cities], workspace[cities + 1], workspace[cities + 2], tour
    set_row(full, cities, 0)
    for city in range(cities):
        full[city] = FAR
        bounds[city], full[city] = nearest(workspace[city], full)[1], 0
        other_end[city], links[city] = city, 0  # the other end of its path, and the sum of its neighbours
    edges = start = 0
    while edges < cities - 1:
        city, bound = nearest(bounds, full)
        end = other_end[city]
        full[city] = full[end] = FAR
        partner, bounds[city] = nearest(workspace[city], full)
        full[city] = full[end] = 0
        if bounds[city] == bound:
            start = other_end[partner]
            full[city], full[partner] = FAR * (end != city), FAR * (start != partner)
            links[city], links[partner] = links[city] + partner, links[partner] + city
            other_end[end], other_end[start], edges = start, end, edges + 1
    city, before = start, 0
    for place in range(cities):
        bounds[place], city, before = city, links[city] - before, city
    for place in range(cities):
        tour[place] = bounds[place]


@kernel
def two_opt(workspace: Workspace, cities: int, tour: Row) -> None:
    """Sweep all pairs of edges, and at once reverse the stretch between two if that shortens the tour."""
    edges, has_changed = workspace[cities], True  # edges[i] is the length from place i to the next
    tour[cities] = tour[0]
    for place in range(cities):
        edges[place] = workspace[tour[place], tour[place + 1]]
    one = np.uint32(1)  # unsigned places spare a test for negative ones
    while has_changed:
        has_changed = False
        for first in range(cities - 2):
            from_first, from_second = workspace[tour[first]], workspace[tour[first + 1]]
            for last in range(np.uint32(first + 2), np.uint32(cities)):
                joined, rejoined = from_first[np.uint32(tour[last])], from_second[np.uint32(tour[last + one])]
                if joined + rejoined < edges[first] + edges[last]:
                    _reverse(tour, first + 1, last)
                    _reverse(edges, first + 1, last - 1)
                    edges[first], edges[last], has_changed = joined, rejoined, True
                    from_second = workspace[tour[first + 1]]


@helper
def _reverse(row: Row, first: int, last: int) -> None:
    low, high = np.uint32(first), np.uint32(last)
    while low < high:
        row[low], row[high] = row[high], row[low]
        low, high = np.uint32(low + 1), np.uint32(high - 1)
