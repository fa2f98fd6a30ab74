"""Exact nearest neighbours in a growing set of points.

The index is an R-tree. A search's points drift, which makes a k-d tree deep and lopsided; an R-tree splits
upward, so all its leaves stay at one depth. Nodes are wide, so that one vector operation measures the
distance to all of a node's boxes, and a query takes few branches. Distances are squared throughout.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from pipeline.kernels.jit import helper, routine
from pipeline.kernels.vectors import (
    Vector,
    bits_of,
    filled,
    greatest,
    lane_numbers,
    least,
    load,
    store,
    total,
    where,
)
from pipeline.novelty.domain import Floats, Integers

SLOTS = 16
_HALF = SLOTS // 2
_MAX_LEVELS = 12
_LOW, _HIGH = 0, 1
_ROOT, _TOP_LEVEL, _NODES = range(3)


class Index(NamedTuple):
    """A slot of a leaf (level 0) holds a point, and a slot of any other node the box round a child."""

    corners: Floats
    """Shape (2, nodes, dimensions, SLOTS). A point is a low corner, and an empty slot's is infinite."""
    children: Integers
    sizes: Integers
    state: Integers
    path: Integers
    """Scratch: the node and the slot that a descent took at each level."""
    pending: Floats
    """Scratch: the distance to each box of those nodes that is yet to be opened."""


def new_index(capacity: int, dimensions: int) -> Index:
    """An empty index with room for `capacity` points."""
    nodes = capacity // (_HALF - 1) + _MAX_LEVELS
    corners = np.empty((2, nodes, dimensions, SLOTS))
    corners[_LOW, 0] = np.inf
    return Index(
        corners,
        children=np.empty((nodes, SLOTS), np.int64),
        sizes=np.zeros(nodes, np.int64),
        state=np.array([0, 0, 1]),
        path=np.zeros((_MAX_LEVELS, 2), np.int64),
        pending=np.empty((_MAX_LEVELS, SLOTS)),
    )


@helper
def find_nearest(index: Index, points: Floats, column: int, nearest: Floats) -> None:
    """Merge the distances from points[:, column] to the index into the rising list nearest[:, column]."""
    last = len(nearest) - 1
    top = level = index.state[_TOP_LEVEL]
    node = index.state[_ROOT]
    while True:
        while level > 0:
            distances = _box_distances(index, node, points, column)
            closest = least(distances)
            if closest >= nearest[last, column]:
                break
            index.path[level, 0] = node
            node = _open(index, level, node, distances, closest)
            level -= 1
        if level == 0:
            _scan_leaf(index, node, points, column, nearest)
        # Climb to the first node that still has a box within reach, and go down again from there.
        while True:
            level += 1
            if level > top:
                return
            distances = load(index.pending, (level, 0), SLOTS)
            if bits_of(distances < nearest[last, column]):
                break
        node = _open(index, level, index.path[level, 0], distances, least(distances))
        level -= 1


@helper
def _open(index: Index, level: int, node: int, distances: Vector, closest: float) -> int:
    """The closest child of `node`. The others stay pending."""
    slot = trailing_zeros(bits_of(distances == closest))
    store(index.pending, (level, 0), where(lane_numbers(np.int64, SLOTS) == slot, np.inf, distances))
    return index.children[node, slot]


@helper
def _scan_leaf(index: Index, leaf: int, points: Floats, column: int, nearest: Floats) -> None:
    distances = filled(0.0, SLOTS)
    for axis in range(len(points)):
        offsets = load(index.corners, (_LOW, leaf, axis, 0), SLOTS) - points[axis, column]
        distances = distances + offsets * offsets
    store(index.pending, (0, 0), distances)
    closer = bits_of(distances < nearest[len(nearest) - 1, column])
    while closer:
        distance = index.pending[0, trailing_zeros(closer)]
        closer &= closer - 1
        for place in range(len(nearest)):
            held = nearest[place, column]
            nearest[place, column] = held if held < distance else distance
            distance = held if held > distance else distance


@helper
def _box_distances(index: Index, node: int, points: Floats, column: int) -> Vector:
    distances = filled(0.0, SLOTS)
    for axis in range(len(points)):
        below = load(index.corners, (_LOW, node, axis, 0), SLOTS) - points[axis, column]
        above = points[axis, column] - load(index.corners, (_HIGH, node, axis, 0), SLOTS)
        outside = max(max(below, above), 0.0)
        distances = distances + outside * outside
    return distances


@helper
def insert(index: Index, points: Floats, column: int) -> None:
    """Add points[:, column] to the leaf that the closest boxes lead to."""
    corners, node = index.corners, index.state[_ROOT]
    for level in range(index.state[_TOP_LEVEL], 0, -1):
        distances = _box_distances(index, node, points, column)
        closest = least(distances)
        slot = trailing_zeros(bits_of(distances == closest))
        for axis in range(len(points)):
            corners[_LOW, node, axis, slot] = min(corners[_LOW, node, axis, slot], points[axis, column])
            corners[_HIGH, node, axis, slot] = max(corners[_HIGH, node, axis, slot], points[axis, column])
        index.path[level, 0], index.path[level, 1] = node, slot
        node = index.children[node, slot]
    for axis in range(len(points)):
        corners[_LOW, node, axis, index.sizes[node]] = points[axis, column]
    index.sizes[node] += 1
    if index.sizes[node] == SLOTS:
        _split_upward(index, node)


@routine
def _split_upward(index: Index, node: int) -> None:
    """Split the full leaf `node`, and then each ancestor that this fills."""
    level = 0
    while index.sizes[node] == SLOTS:
        high = _HIGH if level else _LOW  # a point is its own high corner
        sibling = _new_node(index, high)
        _move_upper_half(index, node, sibling, high)
        level += 1
        if level > index.state[_TOP_LEVEL]:
            root = _new_node(index, _HIGH)
            index.state[_ROOT], index.state[_TOP_LEVEL], index.sizes[root] = root, level, 1
            index.path[level, 0], index.path[level, 1] = root, 0
        parent = index.path[level, 0]
        _attach(index, parent, index.path[level, 1], node, high)
        _attach(index, parent, index.sizes[parent], sibling, high)
        index.sizes[parent] += 1
        node = parent


@helper
def _new_node(index: Index, high: int) -> int:
    node = index.state[_NODES]
    index.state[_NODES] += 1
    for side in range(high + 1):
        for axis in range(index.corners.shape[2]):
            store(index.corners, (side, node, axis, 0), filled(np.inf, SLOTS))
    return node


@helper
def _move_upper_half(index: Index, node: int, sibling: int, high: int) -> None:
    """Halve the slots by their centres along the axis on which those spread most."""
    corners = index.corners
    widest = -1.0
    for axis in range(corners.shape[2]):
        centres = load(corners, (_LOW, node, axis, 0), SLOTS) + load(corners, (high, node, axis, 0), SLOTS)
        spread = greatest(centres) - least(centres)
        if spread > widest:
            widest = spread
            store(index.pending, (0, 0), centres)
    centres, slots = load(index.pending, (0, 0), SLOTS), lane_numbers(np.int64, SLOTS)
    kept = moved = 0
    for slot in range(SLOTS):
        centre = index.pending[0, slot]
        before = (centres < centre) | ((centres == centre) & (slots < slot))
        moves = total(where(before, filled(1, SLOTS), 0)) >= _HALF
        home, place = (sibling, moved) if moves else (node, kept)
        moved, kept = moved + moves, kept + 1 - moves
        index.children[home, place] = index.children[node, slot]
        for side in range(high + 1):
            for axis in range(corners.shape[2]):
                corners[side, home, axis, place] = corners[side, node, axis, slot]
    for axis in range(corners.shape[2]):
        store(corners, (_LOW, node, axis, _HALF), filled(np.inf, _HALF))
    index.sizes[node] = index.sizes[sibling] = _HALF


@helper
def _attach(index: Index, parent: int, slot: int, child: int, high: int) -> None:
    """Point a slot at the half-full node `child`, with the tightest box round it."""
    corners = index.corners
    index.children[parent, slot] = child
    for axis in range(corners.shape[2]):
        corners[_LOW, parent, axis, slot] = least(load(corners, (_LOW, child, axis, 0), _HALF))
        corners[_HIGH, parent, axis, slot] = greatest(load(corners, (high, child, axis, 0), _HALF))
