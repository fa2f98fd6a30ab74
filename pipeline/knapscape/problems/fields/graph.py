"""The field of a graph. It is stored as its adjacency matrix, and users' code gets a `networkx.Graph`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from knapscape.problems.fields.base import Count, Field
from knapscape.problems.fields.chance import below

_MOST_NODES = 10_000
_FORMS = 'a networkx.Graph, or a dict such as {"nodes": 3, "edges": [[0, 1], [1, 2]]}'


@dataclass(frozen=True)
class Graph(Field):
    """An undirected `networkx.Graph` without weights or loops. Its nodes are numbered from 0.

    Args:
        nodes: How many: a number, `(least, most)`, or the name of a field of the same length.
    """

    nodes: Count

    form = "Graph(nodes), such as Graph((4, 20))"
    axes = 2

    def __post_init__(self) -> None:
        self.check_count(self.nodes, _MOST_NODES)

    @property
    def length(self) -> Count:
        return self.nodes

    def random(self, length: int, rng: Generator) -> np.ndarray:
        """Each edge has the same chance, which is itself uniform."""
        return _undirected(rng.random((length, length)) < rng.random())

    def mutated(self, value: np.ndarray, others: Sequence[Any], rng: Generator) -> np.ndarray:
        matrix = value.copy()
        node, other = below(len(value), rng), below(len(value), rng)
        row, neighbours = matrix[node].copy(), np.flatnonzero(value[node])
        match below(10, rng):
            case 0:  # a twin of another node
                row = value[other].copy()
                row[other] = below(2, rng)
            case 1:  # a leaf
                row = np.arange(len(value)) == other
            case 2:  # a hub
                row |= rng.random(len(value)) < rng.random()
            case 3 | 4 | 5 if len(neighbours):  # an edge goes, and mostly another comes
                row[neighbours[below(len(neighbours), rng)]] = False
                row[other] |= below(3, rng) > 0
            case _:
                row[other] = not row[other]
        row[node] = False
        matrix[node] = matrix[:, node] = row
        return matrix

    def moved(self, value: np.ndarray, others: Sequence[Any], rng: Generator) -> np.ndarray:
        nodes = len(value)
        chosen = rng.random(nodes) < rng.random()
        together = chosen[:, None] == chosen
        match below(7, rng):
            case 0:  # a clique
                return _undirected(value | (together & chosen))
            case 1:  # two sides, with no edge within either
                return value & ~together
            case 2:  # two communities
                return value & together
            case 3:  # a tree
                tree = np.zeros_like(value)
                tree[(rng.random(nodes) * np.arange(nodes)).astype(int), np.arange(nodes)] = True
                return _undirected(tree)
            case 4:
                return _undirected(~value)
            case 5:
                return value & self.random(nodes, rng)
        return value | (self.random(nodes, rng) & self.random(nodes, rng))

    def features(self, name: str, value: np.ndarray) -> dict[str, float]:
        degrees, matrix = value.sum(axis=1), value.astype(np.float32)
        paths = (degrees * (degrees - 1)).sum()
        return {
            f"{name}_density": degrees.mean() / max(len(value) - 1, 1),
            f"{name}_degree_cv": degrees.std() / (degrees.mean() or 1),
            f"{name}_clustering": float((matrix @ matrix)[value].sum(dtype=float) / paths) if paths else 0.0,
        }

    def stored(self, value: Any) -> np.ndarray:
        if hasattr(value, "is_directed"):
            return _matrix_of(*_numbered(value))
        if isinstance(value, Mapping) and set(value) == {"nodes", "edges"}:
            return _matrix_of(value["nodes"], value["edges"])
        matrix = np.asarray(value if isinstance(value, np.ndarray) else None)  # from a table
        if matrix.ndim != 2:
            raise ValueError(f"must be {_FORMS}, not {value!r:.60}")
        if not np.array_equal(matrix, matrix.T) or not np.isin(matrix, (0, 1)).all():
            raise ValueError("is an adjacency matrix, so it must be symmetric and hold only 0 and 1")
        return _matrix_of(len(matrix), np.argwhere(matrix))

    def handed(self, value: np.ndarray) -> Any:
        import networkx

        graph = networkx.empty_graph(len(value))
        graph.add_edges_from(_edges_of(value))
        return graph

    def written(self, value: Any) -> dict[str, Any]:
        return {"nodes": len(value), "edges": _edges_of(np.asarray(value))}

    def taken(self, value: np.ndarray, places: Sequence[int]) -> np.ndarray:
        return value[np.ix_(places, places)]

    def redrawn(self, value: np.ndarray, place: int, rng: Generator) -> np.ndarray:
        matrix = value.copy()
        matrix[place] = matrix[:, place] = rng.random(len(value)) < rng.random() ** 2
        matrix[place, place] = False
        return matrix

    def simpler(self, value: np.ndarray) -> Iterator[np.ndarray]:
        for one, other in _edges_of(value):
            matrix = value.copy()
            matrix[one, other] = matrix[other, one] = False
            yield matrix


def _undirected(matrix: np.ndarray) -> np.ndarray:
    """The graph of the entries above the diagonal."""
    upper = np.triu(matrix, 1)
    return upper | upper.T


def _edges_of(matrix: np.ndarray) -> list[list[int]]:
    return [edge for edge in np.argwhere(matrix).tolist() if edge[0] < edge[1]]


def _numbered(graph: Any) -> tuple[int, list[tuple[int, int]]]:
    """The number of nodes and the edges.

    Whole numbers as labels keep their order, and others are as added.
    """
    if graph.is_directed() or graph.is_multigraph():
        raise ValueError(f"is a {type(graph).__name__}, but must be an undirected networkx.Graph")
    attributes = [
        *(data for _, data in graph.nodes(data=True)),
        *(data for *_, data in graph.edges(data=True)),
    ]
    if found := next(filter(None, attributes), None):
        raise ValueError(
            f"has the attribute {next(iter(found))!r}, which would be lost. Give it a field of its own"
        )
    labels = sorted(graph) if all(isinstance(node, int | np.integer) for node in graph) else list(graph)
    numbers = {label: number for number, label in enumerate(labels)}
    return len(labels), [(numbers[one], numbers[other]) for one, other in graph.edges]


def _matrix_of(nodes: Any, edges: Any) -> np.ndarray:
    if not isinstance(nodes, int) or not 1 <= nodes <= _MOST_NODES:
        raise ValueError(f"must have 1 to {_MOST_NODES:,} nodes, not {nodes!r:.40}")
    ends = np.array(edges) if np.size(edges) else np.empty((0, 2), int)
    if ends.dtype.kind not in "iu" or ends.shape[1:] != (2,) or not ((ends >= 0) & (ends < nodes)).all():
        raise ValueError(f"must have edges that are pairs of its nodes, 0 to {nodes - 1:,}")
    if (ends[:, 0] == ends[:, 1]).any():
        raise ValueError("has an edge from a node to itself")
    matrix = np.zeros((nodes, nodes), bool)
    matrix[ends[:, 0], ends[:, 1]] = matrix[ends[:, 1], ends[:, 0]] = True
    return matrix
