"""The shifts of a graph, and how one is drawn anew. They work on its adjacency matrix."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from knapscape.problems.fields.graph import Graph
from knapscape.problems.fields.together import Values
from knapscape.problems.shifts.shift import Shift

_FACTORS = (0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.25, 1.5, 2, 3, 4)
_SHARES = (0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1.0)
_REWIRED, _MOST_SWAPS = 0.2, 5000


def graph_shifts(key: str, field: Graph, prefix: str = "") -> dict[str, Shift]:
    """Those of the graph under `key`. Their names start with `prefix`."""

    def change(rewire: Callable[..., np.ndarray], instance: Values, value: float, rng: Generator) -> Values:
        matrix = field.stored(instance[key])
        ends = np.triu_indices(len(matrix), 1)
        changed = np.zeros_like(matrix)
        changed[ends] = rewire(matrix[ends], ends, value, rng) if len(matrix) > 1 else []
        return instance | {key: field.handed(changed | changed.T)}

    def by(rewire: Callable[..., np.ndarray]) -> Callable[..., Values]:
        return functools.partial(change, rewire)

    shifts = {
        "density": Shift(by(_denser), _FACTORS, 1, "at {:g} times the edges"),
        "hubs": Shift(by(_to_hubs), _SHARES, 0, "with edges moved to a few hubs by {:.0%}"),
        "communities": Shift(
            by(_into_communities), _SHARES, 0, "with edges moved into communities by {:.0%}"
        ),
        "sides": Shift(by(_between_sides), _SHARES, 0, "with edges moved between two sides by {:.0%}"),
    }
    return {prefix + name: shift for name, shift in shifts.items()}


def rewired(matrix: np.ndarray, rng: Generator) -> np.ndarray:
    """A graph with the same degrees, in which up to a fifth of the edges have swapped their ends."""
    matrix, edges = matrix.copy(), rng.permuted(np.argwhere(np.triu(matrix)), axis=1)
    swaps = min(round(_REWIRED * len(edges) / 2), _MOST_SWAPS)
    for (a, b), (c, d) in rng.permutation(edges)[: 2 * swaps].reshape(swaps, 2, 2).tolist():
        if len({a, b, c, d}) == 4 and not (matrix[a, d] or matrix[c, b]):
            matrix[[a, b, c, d], [b, a, d, c]], matrix[[a, d, c, b], [d, a, b, c]] = False, True
    return matrix


# These get a flag for each pair of nodes, and the two `ends` of each pair.

_Ends = tuple[np.ndarray, np.ndarray]


def _denser(edges: np.ndarray, ends: _Ends, factor: float, rng: Generator) -> np.ndarray:
    order = np.lexsort((rng.random(len(edges)), ~edges))
    return order.argsort() < round(factor * edges.sum())


def _moved_to(is_wanted: np.ndarray, edges: np.ndarray, share: float, rng: Generator) -> np.ndarray:
    """That `share` of the other edges goes to wanted pairs, as far as there is room."""
    leaving, free = (rng.permutation(np.flatnonzero(own)) for own in (edges & ~is_wanted, ~edges & is_wanted))
    count, moved = round(share * min(len(leaving), len(free))), edges.copy()
    moved[leaving[:count]], moved[free[:count]] = False, True
    return moved


def _same_group(ends: _Ends, groups: int, rng: Generator) -> np.ndarray:
    labels = rng.permutation(ends[1].max() + 1) % groups
    return labels[ends[0]] == labels[ends[1]]


def _to_hubs(edges: np.ndarray, ends: _Ends, share: float, rng: Generator) -> np.ndarray:
    is_hub = rng.permutation(ends[1].max() + 1) % 10 == 0
    return _moved_to(is_hub[ends[0]] | is_hub[ends[1]], edges, share, rng)


def _into_communities(edges: np.ndarray, ends: _Ends, share: float, rng: Generator) -> np.ndarray:
    return _moved_to(_same_group(ends, 3, rng), edges, share, rng)


def _between_sides(edges: np.ndarray, ends: _Ends, share: float, rng: Generator) -> np.ndarray:
    return _moved_to(~_same_group(ends, 2, rng), edges, share, rng)
