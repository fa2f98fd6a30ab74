"""Selection, crossover and mutation on packed bits, the same under every technique.

Most children are rejected, so a child is first only a recipe. Its profit and weight come from its parents'
running sums in a time that does not grow with the items, and its bits are written only if they are needed.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from pipeline.constraints.arithmetic import choose, lowest_bit, multiply
from pipeline.constraints.state import MOST_FLIPS, Arrays, Run
from pipeline.kernels.jit import helper

CHANCE_BITS = 53

_INCREMENT, _MASK = 0x2D358DCCAA6C78A5, 0x8BB84B93962EACC9 - 2**64


class Child(NamedTuple):
    """The bits of the slot `first` before `cut` and of `second` from there on, with some of `run.flips`."""

    first: int
    second: int
    cut: int
    chance: int  # flip k happens if this reaches run.flip_thresholds[k]
    profit: int
    weight: int
    violation: int
    clone: bool  # if true, it equals a parent. If false, it still may.


@functools.lru_cache(maxsize=1024)
def flip_thresholds(items: int) -> np.ndarray:
    """int64[MOST_FLIPS + 1]: the distribution function of Binomial(items, 1/items), in units of 2⁻⁵³."""
    thresholds = np.full(MOST_FLIPS + 1, 2**CHANCE_BITS, np.int64)
    rate, total = 1 / items, 0.0
    for flips in range(min(items, MOST_FLIPS)):
        total += math.comb(items, flips) * rate**flips * (1 - rate) ** (items - flips)
        thresholds[flips] = min(total, 1) * 2**CHANCE_BITS
    return thresholds


@helper
def random_word(run: Run) -> int:
    """64 uniform bits from wyrand, which takes half the instructions of SplitMix64."""
    run.random += _INCREMENT
    high, low = multiply(run.random, run.random ^ _MASK)
    return high ^ low


@helper
def split(word: int, bound: int) -> tuple[int, int]:
    """Read `word` as a fraction, and scale it: an integer below `bound`, and the bits left for more draws."""
    high, low = multiply(word, bound)
    return high & 0xFFFFFFFF, low


@helper
def draw_pair(run: Run, word: int) -> tuple[int, int, int]:
    """The two ranks that meet in a tournament, and what is left of `word`."""
    one, word = split(word, run.size)
    other, word = split(word, run.size)
    return one, other, word


@helper
def _cross(arrays: Arrays, first: int, second: int, cut: int) -> tuple[int, int]:
    """What the profit and weight of `second` gain by taking the items before `cut` from `first`."""
    # Take the sums at the nearest word boundary, and correct for the differences between it and the cut.
    boundary, backwards = arrays.words[(cut + 32) >> 6], -(cut >> 5 & 1)
    profit = boundary.profit[first] - boundary.profit[second]
    weight = boundary.weight[first] - boundary.weight[second]
    bits = arrays.words[cut >> 6].bits
    different = (bits[first] ^ bits[second]) & (((1 << (cut & 63)) - 1) ^ backwards)
    while different:
        bit = lowest_bit(different)
        sign, item = 2 * ((bits[first] ^ backwards) >> bit & 1) - 1, arrays.items[cut & -64 | bit]
        profit += sign * item.profit
        weight += sign * item.weight
        different &= different - 1
    return profit, weight


@helper
def _flip_sign(arrays: Arrays, first: int, second: int, cut: int, item: int) -> int:
    """1 if flipping `item` packs it, and -1 if that unpacks it."""
    bits = arrays.words[item >> 6].bits[choose(item < cut, first, second)]
    return -(bits >> (item & 63) & 1) | 1


@helper
def _draw_another_flip(run: Run, earlier: int) -> int:
    while True:
        item, _ = split(random_word(run), run.items)
        repeated = False
        for flip in range(earlier):
            repeated |= run.flips[flip] == item
        if not repeated:
            return item


@helper
def breed(run: Run, arrays: Arrays, first: int, second: int, word: int) -> Child:
    """Evaluate a child of two slots. The cut and the number of flips come from the rest of `word`."""
    cut, word = split(word, run.items - 1)
    cut += 1
    chance = word >> (64 - CHANCE_BITS) & (2**CHANCE_BITS - 1)
    profit, weight = _cross(arrays, first, second, cut)
    profit += run.profit[second]
    weight += run.weight[second]

    # 92% of children have at most two flips. Always evaluating two is cheaper than guessing how many.
    one, word = split(random_word(run), run.items)
    two, word = split(word, run.items - 1)
    for flip, item in enumerate((one, two + (two >= one))):
        run.flips[flip] = item
        sign = choose(chance >= run.flip_thresholds[flip], _flip_sign(arrays, first, second, cut, item), 0)
        profit += sign * arrays.items[item].profit
        weight += sign * arrays.items[item].weight
    flip = 2
    while chance >= run.flip_thresholds[flip]:
        item = run.flips[flip] = _draw_another_flip(run, flip)
        sign = _flip_sign(arrays, first, second, cut, item)
        profit += sign * arrays.items[item].profit
        weight += sign * arrays.items[item].weight
        flip += 1

    unmixed = (cut <= run.same_below[first, second]) | (cut >= run.same_from[first, second])
    clone = chance < choose(unmixed, run.flip_thresholds[0], 0)
    return Child(first, second, cut, chance, profit, weight, max(weight - run.capacity, 0), clone)


@helper
def write_bits(run: Run, arrays: Arrays, child: Child, slot: int) -> None:
    """Write the child's bits into `slot`."""
    words, first, second, cut = arrays.words, child.first, child.second, child.cut
    for index in range(len(words)):
        words[index].bits[slot] = words[index].bits[choose(index < cut >> 6, first, second)]
    bits = words[cut >> 6].bits
    bits[slot] ^= (bits[first] ^ bits[second]) & ((1 << (cut & 63)) - 1)
    flip = 0
    while child.chance >= run.flip_thresholds[flip]:
        words[run.flips[flip] >> 6].bits[slot] ^= 1 << (run.flips[flip] & 63)
        flip += 1


@helper
def write_sums(run: Run, arrays: Arrays, child: Child, slot: int) -> None:
    """Write the child's running sums into `slot`."""
    words, first, second, cut = arrays.words, child.first, child.second, child.cut
    profit, weight = _cross(arrays, first, second, cut)
    for index in range(len(words)):
        word, late = words[index], index > cut >> 6
        word.profit[slot] = word.profit[choose(late, second, first)] + choose(late, profit, 0)
        word.weight[slot] = word.weight[choose(late, second, first)] + choose(late, weight, 0)
    flip = 0
    while child.chance >= run.flip_thresholds[flip]:
        item = np.int64(run.flips[flip])
        sign = _flip_sign(arrays, first, second, cut, item)
        profit, weight = sign * arrays.items[item].profit, sign * arrays.items[item].weight
        for index in range((item >> 6) + 1, len(words)):
            words[index].profit[slot] += profit
            words[index].weight[slot] += weight
        flip += 1


@helper
def write_likeness(run: Run, child: Child, slot: int) -> None:
    """Derive from its parents where the child in `slot` is the same as each member.

    In a converged population one child in four is a copy of a parent. These bounds let `breed` tell without
    looking at the bits. They may be too cautious, which costs only a full comparison.
    """
    first, second, cut = child.first, child.second, child.cut
    # Where crossover changed nothing, one parent speaks for both sides of the cut.
    first = choose(cut <= run.same_below[first, second], second, first)
    second = choose(cut >= run.same_from[first, second], first, second)
    untouched_below, untouched_from, flip = np.int64(run.items), 0, 0
    while child.chance >= run.flip_thresholds[flip]:
        untouched_below = min(untouched_below, run.flips[flip])
        untouched_from = max(untouched_from, run.flips[flip] + 1)
        flip += 1
    for member in range(run.size + 1):
        below, start = run.same_below[first, member], run.same_from[second, member]
        below = choose(below < cut, below, max(cut, run.same_below[second, member]))
        start = choose(start > cut, start, min(cut, run.same_from[first, member]))
        run.same_below[slot, member] = run.same_below[member, slot] = min(below, untouched_below)
        run.same_from[slot, member] = run.same_from[member, slot] = max(start, untouched_from)
    run.same_below[slot, slot], run.same_from[slot, slot] = run.items, 0
