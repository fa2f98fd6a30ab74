"""Packing by a user's online rule. All but the rule itself is compiled, and a numba rule runs inside that."""

import functools
import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np

from knapscape.arrays import Integers
from knapscape.kernels.jit import Compiled, allocating_kernel, helper, kernel
from knapscape.kernels.pointers import Link, borrowed, call_linked, link_to
from knapscape.problems.functions import first_that_works
from knapscape.solvers.outcome import Failed

# The rows of a *state*, which have a place for each item, and a few spare ones.
_SIZES, _BINS, _ROOM, _FITTING, _COUNTS = range(5)
_PLACED, _OFFERED, _ANSWERED = range(3)  # the counts. One more row is scratch space
_SPARE, _OFFERS = 3, 2**13
_USUAL_TYPES = frozenset(map(np.dtype, (np.int64, np.float64)))


def by_priority(priority: Callable[..., Any], sizes: Integers, capacity: int) -> Integers:
    """Each item's bin under an online rule, called as the heuristic designers FunSearch, EoH and ReEvo do.

    As many bins as items are open from the start. `priority(item, bins)` gets the room in each bin that
    fits, empty ones included, and the first with the highest priority takes the item.

    The item is an integer for the first two, and a float for ReEvo, whose rules call the second parameter
    `bins_remain_cap`. Any other rule that raises on integers starts again with floats.
    """

    def pack(kind: type, steps: list[int]) -> Integers:
        state = _new_state(np.ascontiguousarray(sizes, np.int64), capacity)
        try:
            if link := _link(priority, kind):
                _pack_linked(state, kind(0), *link)
                if state[_COUNTS, _PLACED] < len(sizes):
                    raise _wrong(
                        state[_COUNTS, _OFFERED], np.empty(state[_COUNTS, _ANSWERED], link.example.dtype)
                    )
            else:
                _pack_in_python(state, priority, map(kind, sizes.tolist()))
        except Exception:
            steps += range(state[_COUNTS, _PLACED])
            raise
        return state[_BINS, : len(sizes)].copy()

    return first_that_works(_kinds(priority), pack)


def compiled_by_priority(priority: Compiled) -> Compiled | None:
    """`by_priority` as a numba function of an instance, if numba can. A wrong answer leaves bins of -1."""
    kind = _kinds(priority)[0]
    if not (link := _link(priority, kind)):
        return None
    (address, example), item = link, kind(0)

    def pack(sizes: Integers, capacity: int) -> Integers:
        state = _new_state(sizes, capacity)
        _pack_linked(state, item, address, example)
        return state[_BINS, : len(sizes)]

    return numba.njit(pack)


def warm_up() -> None:
    """Load the kernels round a rule in Python."""
    by_priority(lambda item, bins: bins, np.ones(1, np.int64), 1)


def _kinds(priority: Callable[..., Any]) -> tuple[type, ...]:
    function = inspect.unwrap(getattr(priority, "py_func", priority))
    with suppress(TypeError, ValueError):
        # A signature takes as long as twenty steps of a numba rule.
        is_plain = inspect.isfunction(function)
        if "bins_remain_cap" in (
            function.__code__.co_varnames[:2] if is_plain else inspect.signature(function).parameters
        ):
            return np.float64, int
    return int, np.float64


def _link(priority: Callable[..., Any], kind: type) -> Link | None:
    link = link_to(priority, numba.int64 if kind is int else numba.float64, numba.int64[::1])
    return link if link and np.ndim(link.example) else None


def _pack_in_python(state: Integers, priority: Callable[..., Any], items: Any) -> None:
    """The rule may keep an offer, so none is overwritten. Many share an array, which is quicker."""
    advance, best, end, width = _entry(), -1, _OFFERS, state.shape[1]
    with np.errstate(all="ignore"):  # such rules often divide by a remainder of 0
        for item in items:
            if end >= _OFFERS:
                offers, end = np.empty(_OFFERS + width, np.int64), 0
            start, end = end, advance(state, best, offers, end)
            answer, shape = priority(item, offers[start:end]), (end - start,)
            if type(answer) is not np.ndarray or answer.dtype not in _USUAL_TYPES or answer.shape != shape:
                answer = np.asarray(answer)
                if answer.shape != shape or answer.dtype.kind not in "biuf":
                    raise _wrong(end - start, answer)
            best = answer.argmax()
    advance(state, best, np.empty(width, np.int64), 0)


@functools.cache
def _entry() -> Callable[..., int]:
    """`_advance`, without numba's typing of its arguments."""
    return _advance.compile((numba.int64[:, ::1], numba.int64, numba.int64[::1], numba.int64))


def _wrong(count: int, answer: np.ndarray) -> Failed:
    return Failed(
        "invalid",
        f"it must return a priority for each of the {count:,} bins that it is given, not {answer.dtype} of "
        f"shape {answer.shape}",
    )


@allocating_kernel
def _new_state(sizes: Integers, capacity: int) -> Integers:
    state = np.zeros((_COUNTS + 2, len(sizes) + _SPARE), np.int64)
    for item, size in enumerate(sizes):
        state[_SIZES, item], state[_BINS, item], state[_ROOM, item] = size, -1, capacity
    return state


@kernel
def _advance(state: Integers, best: int, offers: Integers, start: int) -> int:
    """Put an item into the `best` bin on offer, unless that is -1. Returns where the next offer ends."""
    if best >= 0:
        _place(state, best)
    return start + _offer(state, offers[start:])


@allocating_kernel
def _pack_linked(owned: Integers, kind: Any, address: int, example: np.ndarray) -> None:
    """It stops at an answer of the wrong length. The item has the type of `kind`, which is 0."""
    state, offer = borrowed(owned), borrowed(owned[_COUNTS + 1])
    for item in range(owned.shape[1] - _SPARE):
        count = _offer(state, offer)
        priorities = call_linked(address, (kind + state[_SIZES, item], offer[:count]), example)
        if len(priorities) != count:
            state[_COUNTS, _OFFERED], state[_COUNTS, _ANSWERED] = count, len(priorities)
            return
        _place(state, _first_highest(priorities))


@helper
def _offer(state: Integers, offer: Integers) -> int:
    """List the bins that the next item fits, and their room. Returns how many there are."""
    size, count = state[_SIZES, state[_COUNTS, _PLACED]], np.uint64(0)
    for place in range(state.shape[1] - _SPARE):  # without a branch, which the processor could not foresee
        left = state[_ROOM, place]
        state[_FITTING, count], offer[count] = place, left
        count += np.uint64(left >= size)
    return np.int64(count)  # type: ignore[return-value]


@helper
def _first_highest(priorities: np.ndarray) -> int:
    """As NumPy's `argmax`, to which NaN is the highest."""
    best, highest = 0, priorities[0]
    for place in range(len(priorities)):
        if not priorities[place] <= highest:
            best, highest = place, priorities[place]
            if highest != highest:
                break
    return best


@helper
def _place(state: Integers, best: int) -> None:
    item, chosen = state[_COUNTS, _PLACED], state[_FITTING, best]
    state[_BINS, item], state[_COUNTS, _PLACED] = chosen, item + 1
    state[_ROOM, chosen] -= state[_SIZES, item]
