"""The four greedy heuristics, for instances of any size and values up to 2⁶³."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knapscape.arrays import Floats, Integers
from knapscape.kernels.jit import allocating_kernel, helper, kernel
from knapscape.problems.knapsack.settings import HEURISTICS

DEF, MAP, MIW, MPW = range(len(HEURISTICS))
_EXACT_PRODUCTS = 2**31


def heuristic_profits(
    profits: Integers,
    weights: Integers,
    offsets: Integers,
    capacities: Integers,
    names: Sequence[str] = HEURISTICS,
) -> Integers:
    """The heuristics' profits, shape (instances, names). Instance i has items offsets[i]:offsets[i + 1]."""
    arrays = [np.require(array, np.int64, ["C", "W"]) for array in (profits, weights, offsets, capacities)]
    result = np.empty((len(capacities), len(names)), np.int64)
    fill_heuristic_profits(*arrays, np.array(list(map(HEURISTICS.index, names))), result)
    return result


def greedy_solution(name: str, profits: Integers, weights: Integers, capacity: Any) -> NDArray[np.bool_]:
    """Whether the heuristic `name` packs each item. With several constraints, sizes stand for weights."""
    profits, weights = np.array(profits, np.int64), np.array(weights, np.int64)  # writable, for numba
    packed = np.zeros(len(profits), bool)
    if weights.ndim == 1:
        _pack(
            HEURISTICS.index(name), profits, weights, capacity, np.empty((2, len(profits)), np.int64), packed
        )
        return packed
    sizes, room = sizes_of(weights, capacity), capacity.copy()
    keys = {"Def": 0 * profits, "MaP": -profits, "MiW": sizes, "MPW": sizes / np.maximum(profits, 1e-9)}
    for item in np.argsort(keys[name], kind="stable"):
        if (weights[:, item] <= room).all():
            room -= weights[:, item]
            packed[item] = True
    return packed


def sizes_of(weights: Integers, capacities: Integers) -> Floats:
    """Each item's *size*: the shares of the capacities that its column of `weights` takes, added up."""
    return (weights / np.maximum(capacities, 1)[:, None]).sum(axis=0)


def order_of(name: str, profits: Integers, weights: Integers) -> Integers:
    """The items as that heuristic takes them. Efficiencies are compared exactly, and equals go by index."""
    orders = np.empty((2, len(profits)), np.int64)
    sort_items(HEURISTICS.index(name), np.array(profits, np.int64), np.array(weights, np.int64), orders)
    return orders[0]


@allocating_kernel
def fill_heuristic_profits(
    profits: Integers,
    weights: Integers,
    offsets: Integers,
    capacities: Integers,
    heuristics: Integers,
    result: Integers,
) -> None:
    """The kernel of `heuristic_profits`."""
    for instance in range(len(capacities)):
        items = slice(offsets[instance], offsets[instance + 1])
        own_profits, own_weights = profits[items], weights[items]
        orders = np.empty((2, len(own_profits)), np.int64)
        for column, heuristic in enumerate(heuristics):
            result[instance, column] = _pack(
                heuristic, own_profits, own_weights, capacities[instance], orders, None
            )


@kernel
def _pack(
    heuristic: int,
    profits: Integers,
    weights: Integers,
    room: int,
    orders: Integers,
    packed: NDArray[np.bool_] | None,
) -> int:
    """The profit of taking each item that still fits, in the heuristic's order. `packed` marks them."""
    sort_items(heuristic, profits, weights, orders)
    total = 0
    for item in orders[0]:
        if weights[item] <= room:
            room -= weights[item]
            total += profits[item]
            if packed is not None:
                packed[item] = True
    return total


@kernel
def sort_items(heuristic: int, profits: Integers, weights: Integers, orders: Integers) -> None:
    """Leave the heuristic's order in orders[0]. A merge sort is stable, so ties go to the lower index."""
    count = len(profits)
    for item in range(count):
        orders[0, item] = item
    width = count if heuristic == DEF else 1
    while width < count:
        for start in range(0, count, 2 * width):
            middle, end = min(start + width, count), min(start + 2 * width, count)
            left, right = start, middle
            for place in range(start, end):
                take_right = left == middle or (
                    right < end and _precedes(heuristic, profits, weights, orders[0, right], orders[0, left])
                )
                orders[1, place] = orders[0, right if take_right else left]
                right += take_right
                left += not take_right
        for place in range(count):
            orders[0, place] = orders[1, place]
        width *= 2


@helper
def _precedes(heuristic: int, profits: Integers, weights: Integers, first: int, second: int) -> bool:
    if heuristic == MAP:
        return profits[first] > profits[second]
    if heuristic == MIW:
        return weights[first] < weights[second]
    return _exceeds(profits[first], weights[first], profits[second], weights[second])


@helper
def _exceeds(a: int, b: int, c: int, d: int) -> bool:
    """Whether a / b > c / d. Euclid's steps shrink the terms until their products fit in 64 bits."""
    while (a | b | c | d) >= _EXACT_PRODUCTS:
        if a // b != c // d:
            return a // b > c // d
        a, c = a % b, c % d
        if a == 0 or c == 0:
            return a > c
        a, b, c, d = d, c, b, a
    return a * d > c * b
