"""The compiled steps of the EA, for the loop in loop.py. They draw the same numbers as engine.py does."""

from typing import NamedTuple

import numpy as np

from knapscape.constraints.ea.breeding import is_member
from knapscape.constraints.ea.engine import Settings, begin, observe
from knapscape.constraints.ea.penalties import next_child
from knapscape.constraints.ea.population import (
    add_up,
    admit_members,
    adopt,
    keep_best,
    list_changes,
    write_child,
)
from knapscape.constraints.ea.state import BITS, FINGERPRINT, Arrays
from knapscape.kernels.jit import helper, kernel


class Rows(NamedTuple):
    """What a technique is shown, in the instance's real units: the members in order, then the child."""

    profits: np.ndarray
    violations: np.ndarray
    unit: float
    """The integer that stands for 1."""


@kernel
def draw_population(
    record: np.ndarray,
    arrays: Arrays,
    profits: np.ndarray,
    settings: Settings,
    flips: np.ndarray,
    stream: np.ndarray,
) -> None:
    """Give the first population its bits. `stream` holds the seed, and then a zero for the fingerprints."""
    list_changes(profits, profits, arrays.changes, stream[1:])  # the weights are in `arrays.loads`
    begin(record[0], arrays, settings, flips, stream)


@kernel
def evaluate_population(record: np.ndarray, arrays: Arrays, rows: Rows) -> None:
    """Evaluate and show the first population. A copy of its last member stands in for the child."""
    run = record[0]
    admit_members(run, arrays)
    for word in range(len(arrays.best)):
        arrays.words[run.size, word, BITS] = arrays.words[run.size - 1, word, BITS]
    add_up(run, arrays, np.int64(run.size))
    _show(record, arrays, rows)


@kernel
def breed_child(record: np.ndarray, arrays: Arrays, rows: Rows) -> int:
    """Breed a child, and show it after the members. Returns its slot."""
    slot = write_child(record[0], arrays, next_child(record[0], arrays))
    _show(record, arrays, rows)
    return slot


@kernel
def evaluate_child(record: np.ndarray, arrays: Arrays, rows: Rows) -> None:
    """Evaluate and show the child again, after a repair."""
    run = record[0]
    add_up(run, arrays, np.int64(run.order[run.size]))
    _show(record, arrays, rows)


@helper
def _show(record: np.ndarray, arrays: Arrays, rows: Rows) -> None:
    run = record[0]
    for row in range(run.size + 1):
        slot = run.order[row]
        rows.profits[row] = run.profit[slot] / rows.unit
        for constraint in range(rows.violations.shape[1]):
            rows.violations[row, constraint] = max(arrays.loads.excess[slot, constraint], 0) / rows.unit


@kernel
def select(record: np.ndarray, arrays: Arrays, order: np.ndarray) -> bool:
    """Put the rows in `order`, and drop the last, or the child if it equals a member.

    Returns False, and does nothing, if `order` does not hold each row once.
    """
    run = record[0]
    rows, child = np.int64(run.size) + 1, np.int64(run.order[run.size])
    if len(order) != rows:
        return False
    for row in range(rows):
        run.unplaced[row] = run.order[row] + 1
    for place in range(rows):
        if not 0 <= order[place] < rows or not run.unplaced[order[place]]:
            return False
        run.placed[place], run.unplaced[order[place]] = run.unplaced[order[place]] - 1, 0

    keep_best(run, arrays, child)
    loser = child if is_member(run, run.sums[child, FINGERPRINT]) else np.int64(run.placed[rows - 1])
    kept = 0
    for place in range(rows):
        run.order[kept] = run.placed[place]
        kept += run.placed[place] != loser
    run.order[run.size] = loser
    if loser != child:
        adopt(run, arrays, child)
    return True


@kernel
def unpack(words: np.ndarray, slot: int, packed: np.ndarray) -> None:
    """Copy the bits in `slot` to packed[items]."""
    for word in range(words.shape[1]):
        bits, part = words[slot, word, BITS], packed[64 * word : 64 * word + 64]
        for bit in range(len(part)):
            part[bit] = bits >> bit & 1


@kernel
def pack(words: np.ndarray, slot: int, packed: np.ndarray) -> None:
    """The reverse of `unpack`."""
    for word in range(words.shape[1]):
        bits, part = np.int64(0), packed[64 * word : 64 * word + 64]
        for bit in range(len(part)):
            bits |= np.int64(part[bit]) << bit
        words[slot, word, BITS] = bits


@kernel
def record_checkpoint(
    record: np.ndarray,
    arrays: Arrays,
    known: int,
    work: np.ndarray,
    counts: np.ndarray,
    trace: np.ndarray,
    index: int,
) -> int:
    """Fill trace[index]. `known` is what the call before returned, or 0."""
    run = record[0]
    trace[index].profit, trace[index].violation = run.best_profit, run.best_violation
    observe(run, arrays, known, work, counts, trace, index)
    return int(run.accepted)
