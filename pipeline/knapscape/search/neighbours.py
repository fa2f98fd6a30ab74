"""Exact nearest neighbours in a growing set of points.

The index is an R-tree. A search's points drift, which makes a k-d tree deep and lopsided; an R-tree splits
upward, so all its leaves stay at one depth. Nodes are wide, so that one vector operation measures the
distance to all of a node's boxes, and a query takes few branches. Distances are squared throughout. A
*tagged* distance has its slot's number in its last bits, so the least of them also names its slot.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from knapscape.arrays import Floats, Integers
from knapscape.kernels.jit import helper, routine
from knapscape.kernels.vectors import (
    aligned_empty,
    bits_of,
    filled,
    greatest,
    least,
    load,
    store,
    tagged,
    where,
)

SLOTS = 32
_HALF = SLOTS // 2
_MAX_LEVELS = 12
_LOW, _HIGH = 0, 1
_ROOT, _TOP_LEVEL, _NODES = range(3)
_NODE, _SLOT, _CURRENT = range(3)
_FAR, _OUT_OF_REACH = 1e150, 1e299  # a corner beyond any descriptor, and a little less than its square


class Index(NamedTuple):
    """A slot of a leaf (level 0) holds a point, and a slot of any other node the box round a child."""

    corners: Floats
    """Shape (2, nodes, dimensions, SLOTS). A point is a low corner, and an empty slot's is far away."""
    children: Integers
    sizes: Integers
    state: Integers
    path: Integers
    """The node and the slot at each level of the latest query's first descent, and the node that it is in."""
    distances: Floats
    """Scratch: the distance to each box of those nodes, and after them that of the last one opened."""


def new_index(capacity: int, dimensions: int) -> Index:
    """Room for `capacity` points, which `clear_index` makes an empty index."""
    nodes = capacity // (_HALF - 1) + _MAX_LEVELS
    return Index(
        corners=aligned_empty((2, nodes, dimensions, SLOTS), float),
        children=np.empty((nodes, SLOTS), np.int64),
        sizes=np.empty(nodes, np.int64),
        state=np.empty(3, np.int64),
        path=np.zeros((_MAX_LEVELS, 3), np.int64),
        distances=aligned_empty((_MAX_LEVELS, 2 * SLOTS), float),
    )


@helper
def clear_index(index: Index) -> None:
    """Leave only a root, which is an empty leaf."""
    index.state[_ROOT] = index.state[_TOP_LEVEL] = index.state[_NODES] = 0
    index.sizes[_new_node(index, _LOW)] = 0


@helper
def find_nearest(index: Index, points: Floats, column: int, nearest: Floats) -> None:
    """Merge the distances from points[:, column] to the index into the rising list nearest[:, column]."""
    top, node = index.state[_TOP_LEVEL], index.state[_ROOT]
    for level in range(top, 0, -1):
        slot = _tag_of(_enter(index, level, node, points, column))
        index.path[level, _NODE], index.path[level, _SLOT] = node, slot
        node = index.children[node, slot]
    index.path[0, _NODE] = node
    reach = _scan_leaf(index, node, points, column, nearest)

    # Open a level's boxes from the closest on while they are within reach, and then climb.
    level = 1
    while level <= top:
        distances = load(index.distances, (level, 0), SLOTS)
        closest = least(where(distances > index.distances[level, SLOTS], distances, np.inf))
        if _without_tag(closest) >= reach:
            level += 1
            continue
        while _without_tag(closest) < reach:
            index.distances[level, SLOTS] = closest
            node = index.children[index.path[level, _CURRENT], _tag_of(closest)]
            if level == 1:
                reach = _scan_leaf(index, node, points, column, nearest)
                break
            level -= 1
            closest = _enter(index, level, node, points, column)


@helper
def _enter(index: Index, level: int, node: int, points: Floats, column: int) -> float:
    """Make `node` the level's current one, and return the tagged distance to its closest box."""
    distances = filled(0.0, SLOTS)
    for axis in range(len(points)):
        low = load(index.corners, (_LOW, node, axis, 0), SLOTS)
        high = load(index.corners, (_HIGH, node, axis, 0), SLOTS)
        offsets = max(low, min(high, points[axis, column])) - points[axis, column]
        distances = distances + offsets * offsets
    distances = tagged(distances)
    store(index.distances, (level, 0), distances)
    index.path[level, _CURRENT] = node
    closest = index.distances[level, SLOTS] = least(distances)
    return closest


@helper
def _tag_of(distance: float) -> np.int64:
    return np.float64(distance).view(np.int64) & (SLOTS - 1)


@helper
def _without_tag(distance: float) -> float:
    """At most the true distance, so no box is passed over wrongly."""
    return np.int64(np.float64(distance).view(np.int64) & -SLOTS).view(np.float64)


@helper
def _scan_leaf(index: Index, leaf: int, points: Floats, column: int, nearest: Floats) -> float:
    """Merge a leaf's points into the nearest, and return the distance within which the query goes on."""
    distances = filled(0.0, SLOTS)
    for axis in range(len(points)):
        offsets = load(index.corners, (_LOW, leaf, axis, 0), SLOTS) - points[axis, column]
        distances = distances + offsets * offsets
    store(index.distances, (0, 0), distances)
    last = len(nearest) - 1
    closer = bits_of(distances < min(nearest[last, column], _OUT_OF_REACH))
    if len(nearest) == 3:  # the paper's k fits in registers, where an insertion need not wait for memory
        first, second, third = nearest[0, column], nearest[1, column], nearest[2, column]
        while closer:
            new = index.distances[0, trailing_zeros(closer)]
            closer &= closer - 1
            first, second, third = min(first, new), min(second, max(first, new)), min(third, max(second, new))
        nearest[0, column], nearest[1, column], nearest[2, column] = first, second, third
    while closer:
        distance = index.distances[0, trailing_zeros(closer)]
        closer &= closer - 1
        for place in range(len(nearest)):
            held = nearest[place, column]
            nearest[place, column] = held if held < distance else distance
            distance = held if held > distance else distance
    return min(nearest[last, column], _OUT_OF_REACH)


@helper
def insert(index: Index, points: Floats, column: int) -> None:
    """Add points[:, column], which was the latest query, to the first leaf that this query reached."""
    corners = index.corners
    for level in range(1, index.state[_TOP_LEVEL] + 1):
        node, slot = index.path[level, _NODE], index.path[level, _SLOT]
        for axis in range(len(points)):
            corners[_LOW, node, axis, slot] = min(corners[_LOW, node, axis, slot], points[axis, column])
            corners[_HIGH, node, axis, slot] = max(corners[_HIGH, node, axis, slot], points[axis, column])
    node = index.path[0, _NODE]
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
            index.path[level, _NODE], index.path[level, _SLOT] = root, 0
        parent = index.path[level, _NODE]
        _attach(index, parent, index.path[level, _SLOT], node, high)
        _attach(index, parent, index.sizes[parent], sibling, high)
        index.sizes[parent] += 1
        node = parent


@helper
def _new_node(index: Index, high: int) -> int:
    node = index.state[_NODES]
    index.state[_NODES] += 1
    for side in range(high + 1):
        for axis in range(index.corners.shape[2]):
            store(index.corners, (side, node, axis, 0), filled(_FAR, SLOTS))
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
            store(index.distances, (0, 0), tagged(centres - least(centres)))  # the tags break ties
    centres, ranks = load(index.distances, (0, 0), SLOTS), filled(0.0, SLOTS)
    for slot in range(SLOTS):
        ranks = ranks + where(centres > index.distances[0, slot], filled(1.0, SLOTS), 0.0)
    upper_half, kept, moved = bits_of(ranks >= _HALF), 0, 0
    for slot in range(SLOTS):
        moves = upper_half >> slot & 1
        home, place = (sibling, moved) if moves else (node, kept)
        moved, kept = moved + moves, kept + 1 - moves
        index.children[home, place] = index.children[node, slot]
        for side in range(high + 1):
            for axis in range(corners.shape[2]):
                corners[side, home, axis, place] = corners[side, node, axis, slot]
    for axis in range(corners.shape[2]):
        store(corners, (_LOW, node, axis, _HALF), filled(_FAR, _HALF))
    index.sizes[node] = index.sizes[sibling] = _HALF


@helper
def _attach(index: Index, parent: int, slot: int, child: int, high: int) -> None:
    """Point a slot at the half-full node `child`, with the tightest box round it."""
    corners = index.corners
    index.children[parent, slot] = child
    for axis in range(corners.shape[2]):
        corners[_LOW, parent, axis, slot] = least(load(corners, (_LOW, child, axis, 0), _HALF))
        corners[_HIGH, parent, axis, slot] = greatest(load(corners, (high, child, axis, 0), _HALF))
