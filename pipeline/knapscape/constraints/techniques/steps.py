"""The EA's loop round any technique, which it calls by address. It draws the same numbers as engine.py."""

import reprlib
from typing import Any, NamedTuple

import numpy as np

from knapscape.constraints.ea.breeding import is_member
from knapscape.constraints.ea.engine import Settings, begin, observe
from knapscape.constraints.ea.loads import are_several, violation_at
from knapscape.constraints.ea.penalties import next_child
from knapscape.constraints.ea.population import (
    add_up,
    admit_members,
    adopt,
    beats_best,
    flip,
    keep_best,
    list_changes,
    write_child,
)
from knapscape.constraints.ea.state import BITS, FINGERPRINT, Arrays, Run
from knapscape.kernels.jit import allocating_kernel, helper, kernel
from knapscape.kernels.pointers import borrowed, call_linked
from knapscape.kernels.vectors import (
    BLOCK,
    bits_of,
    count_ones,
    filled,
    load,
    lowest_bit,
    mask_of,
    store,
    where,
)

AN_ORDER = "each row's index once, best first"
_MOST_FLIPPED = 16  # by a repair. Beyond that, adding up anew is quicker


class WrongAnswer(Exception):
    """Its arguments are what was expected of a technique's function, and what that returned."""

    def __str__(self) -> str:
        expected, answer = self.args
        answer = getattr(answer, "tolist", lambda: answer)()
        length = f" ({len(answer):,} values)" if isinstance(answer, list) and len(answer) > 6 else ""
        return f"it returned {reprlib.repr(answer)}{length}, not {expected}"


class Rows(NamedTuple):
    """What a technique is shown, in the instance's real units: the members in order, then the child."""

    profits: np.ndarray
    violations: np.ndarray
    unit: float
    """The integer that stands for 1."""
    order: np.ndarray
    """Its answer."""
    packed: np.ndarray
    """int8[64 × words]: the child's items, for a repair, and then zeros."""


class Part(NamedTuple):
    """One function of a technique. The first two are a `Link`."""

    address: int
    example: Any
    arguments: tuple[Any, ...]
    """Those that stay the same through a run. A repair's first is `Rows.packed`, as booleans."""


@kernel
def draw_population(
    record: np.ndarray,
    arrays: Arrays,
    profits: np.ndarray,
    weights: np.ndarray,
    settings: Settings,
    flips: np.ndarray,
    stream: np.ndarray,
) -> None:
    """Give the first population its bits. `stream` holds the seed, and then a zero for the fingerprints."""
    list_changes(profits, weights, arrays.changes, stream[1:])
    begin(record[0], arrays, settings, flips, stream)


@kernel
def evaluate_population(record: np.ndarray, arrays: Arrays, rows: Rows) -> None:
    """Evaluate and show the first population. A copy of its last member stands in for the child."""
    run = record[0]
    admit_members(run, arrays)
    for word in range(len(arrays.best)):
        arrays.words[run.size, word, BITS] = arrays.words[run.size - 1, word, BITS]
    add_up(run, arrays, np.int64(run.size))
    _show(run, arrays, rows)


@kernel
def order_population(record: np.ndarray, rows: Rows) -> bool:
    """Put the first population into `rows.order`. False if that does not hold each row once."""
    run = record[0]
    if not _place(run, rows.order):
        return False
    _drop(run, np.int64(run.size))
    return True


@kernel
def evolve(
    record: np.ndarray, arrays: Arrays, given: Rows, rank: Part, repair: Part | None, first: int, last: int
) -> bool:
    """Make the evaluations `first` to `last`. It gives False at once if an order does not hold each row once.

    Most children are dropped, so the bits of one are written only when they are needed.
    """
    run, rows, rank_arguments = record[0], borrowed(given), borrowed(rank.arguments)
    size = np.int64(run.size)
    for evaluations in range(first, last + 1):
        child, slot = next_child(run, arrays), np.int64(run.order[size])
        run.profit[slot], run.violation[slot], is_copy = child.profit, child.violation, child.duplicate
        if repair is not None:
            _unpack(arrays, write_child(run, arrays, child), rows.packed)
            call_linked(repair.address, borrowed(repair.arguments), repair.example)
            _take_repaired(run, arrays, slot, rows.packed)
            is_copy = is_member(run, run.sums[slot, FINGERPRINT])
        _show(run, arrays, rows)
        shown = (rows.profits, rows.violations, evaluations) + rank_arguments  # noqa: RUF005  (for numba)
        _ask(rank.address, shown, rank.example, rows.order)

        loser, is_unchanged = slot, True
        for row in range(size + 1):
            is_unchanged &= rows.order[row] == row
        if not is_unchanged:
            if not _place(run, rows.order):
                return False
            loser = slot if is_copy else np.int64(run.placed[size])
        if loser != slot or beats_best(run, run.profit[slot], run.violation[slot]):
            if repair is None:
                write_child(run, arrays, child)
            keep_best(run, arrays, slot)
        if not is_unchanged:
            _drop(run, loser)
        if loser != slot:
            adopt(run, arrays, slot)
    return True


@allocating_kernel
def _ask(address: int, arguments: tuple[Any, ...], example: np.ndarray, order: np.ndarray) -> None:
    """It stands apart because it frees the answer, and so counts references."""
    answer = call_linked(address, arguments, example)
    if len(answer) != len(order):
        raise WrongAnswer(AN_ORDER, answer)
    for row in range(len(order)):
        order[row] = answer[row]


@helper
def _show(run: Run, arrays: Arrays, rows: Rows) -> None:
    for row in range(len(rows.profits)):
        slot = run.order[row]
        rows.profits[row] = run.profit[slot]
        for constraint in range(rows.violations.shape[1] if are_several(arrays.loads) else 1):
            rows.violations[row, constraint] = violation_at(run, arrays.loads, slot, constraint)
    if rows.unit != 1:
        for row in range(len(rows.profits)):
            rows.profits[row] /= rows.unit
            for constraint in range(rows.violations.shape[1]):
                rows.violations[row, constraint] /= rows.unit


@helper
def _place(run: Run, order: np.ndarray) -> bool:
    """List the slots of the rows in this `order` in `run.placed`. False unless it holds each row once."""
    for row in range(len(order)):
        run.unplaced[row] = run.order[row] + 1
    for place in range(len(order)):
        own = np.uint64(order[place])  # so a negative one is too large
        if own >= len(order) or not run.unplaced[own]:
            return False
        run.placed[place], run.unplaced[own] = run.unplaced[own] - 1, 0
    return True


@helper
def _drop(run: Run, loser: int) -> None:
    """Make `run.placed` the order, but with this slot as the free one."""
    kept = np.uint32(0)
    for place in range(run.size + 1):
        run.order[kept] = run.placed[place]
        kept = np.uint32(kept + (run.placed[place] != loser))
    run.order[run.size] = loser


@helper
def _unpack(arrays: Arrays, slot: int, packed: np.ndarray) -> None:
    for word in range(len(arrays.best)):
        store(
            packed,
            (BLOCK * word,),
            where(mask_of(arrays.words[slot, word, BITS]), filled(np.int8(1), BLOCK), 0),
        )


@helper
def _take_repaired(run: Run, arrays: Arrays, slot: int, packed: np.ndarray) -> None:
    """Make the items in `packed` those of `slot`, and evaluate them."""
    flipped = 0
    for word in range(len(arrays.best)):
        bits = ~bits_of(load(packed, (BLOCK * word,), BLOCK) == 0)
        changed = bits ^ arrays.words[slot, word, BITS]
        flipped += count_ones(changed)
        while changed and flipped <= _MOST_FLIPPED:
            flip(run, arrays, slot, BLOCK * word + lowest_bit(changed))
            changed &= changed - 1
        arrays.words[slot, word, BITS] = bits
    if flipped > _MOST_FLIPPED:
        add_up(run, arrays, slot)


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
