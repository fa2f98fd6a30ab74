"""The trail that a search can leave, from which its best solution is traced back.

A *merge* makes a new list of states from two copies of the old one, of which one has an item flipped. Each
state that it looks at leaves a mark of two bits: which copy it came from, and whether it was kept. Counting
marks then leads from a state to its parent in the list before. So a trail grows with the search's work,
which is limited, and not with states × items.

The kernels take None for a trail, and are then compiled to nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knapscape.arrays import Integers
from knapscape.kernels.jit import helper, kernel

FLIPPED, KEPT = 1, 2
NO_ITEM = -1


class Trail(NamedTuple):
    """What one search did."""

    marks: NDArray[np.uint8]
    """Four marks a byte."""
    merges: Integers
    """Shape (items, 2): the item of each merge, and the place of its first mark."""
    best: Integers
    """Where the best solution came from: the arguments of `note_best`."""


def new_trail(items: int, marks: int) -> Trail:
    """Room for the trail of a search over `items` that leaves at most so many `marks`."""
    return Trail(np.empty(marks // 4 + 1, np.uint8), np.empty((items, 2), np.int64), np.empty(4, np.int64))


@helper
def note_merge(trail: Trail | None, merge: int, item: int, place: int) -> None:
    """Note that the merge with this number flips `item`, and that its marks start at `place`."""
    if trail is not None:
        trail.merges[merge, 0], trail.merges[merge, 1] = item, place


@helper
def note_state(trail: Trail | None, place: int, mark: int) -> None:
    """Set the mark at `place`."""
    if trail is not None:
        byte, shift = place >> 2, 2 * (place & 3)
        trail.marks[byte] = trail.marks[byte] & ~(3 << shift) | mark << shift


@helper
def note_best(trail: Trail | None, merges: int, state: int, item: int, fill_from: int) -> None:
    """Note a new best solution.

    It is the state with the index `state` after so many `merges`, with `item` flipped unless that is
    `NO_ITEM`, and then with each item from `fill_from` on that still fits.
    """
    if trail is not None:
        trail.best[0], trail.best[1], trail.best[2], trail.best[3] = merges, state, item, fill_from


@kernel
def trace_back(trail: Trail, weights: Integers, capacity: int, packed: NDArray[np.bool_]) -> None:
    """Set packed[items] to the best solution of the search that left `trail`."""
    room = capacity
    for item in range(len(weights)):  # the break solution, from which every state descends
        room -= weights[item]
        packed[item] = room >= 0

    merges, state, last_item, fill_from = trail.best[0], trail.best[1], trail.best[2], trail.best[3]
    if last_item != NO_ITEM:
        packed[last_item] = not packed[last_item]
    for merge in range(merges - 1, -1, -1):
        item, first = trail.merges[merge, 0], trail.merges[merge, 1]
        state, is_flipped = _parent(trail.marks, first, state)
        packed[item] ^= is_flipped

    room = capacity
    for item in range(len(weights)):
        room -= weights[item] * packed[item]
    for item in range(fill_from, len(weights)):
        if weights[item] <= room:
            room -= weights[item]
            packed[item] = True


@helper
def _parent(marks: NDArray[np.uint8], place: int, state: int) -> tuple[int, bool]:
    """The index that `state` had before the merge whose marks start at `place`, and whether it flipped."""
    same = flipped = kept = 0
    while True:
        mark = marks[place >> 2] >> 2 * (place & 3)
        is_flipped, is_kept = mark & FLIPPED != 0, mark & KEPT != 0
        if is_kept and kept == state:
            return flipped if is_flipped else same, is_flipped
        kept += is_kept
        flipped += is_flipped
        same += not is_flipped
        place += 1
