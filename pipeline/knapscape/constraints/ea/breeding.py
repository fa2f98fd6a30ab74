"""Selection, crossover and mutation on packed bits, the same under every technique.

Most children are rejected, so a `Child` only says how to make its bits, which are written if they are needed.
Its profit and weight come from its parents' running sums, in a time that does not grow with the items.
state.py explains slots and sums.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from knapscape.constraints.ea.arithmetic import choose, multiply
from knapscape.constraints.ea.state import BITS, FINGERPRINT, LANES, MOST_FLIPS, PROFIT, WEIGHT, Arrays, Run
from knapscape.kernels.jit import helper
from knapscape.kernels.vectors import Vector, bits_of, lane, lane_numbers, load, lowest_bit, store, where

CHANCE_BITS = 53

_USUAL_SLOTS = 3 * LANES  # enough for the paper's population, and a loop of fixed length is unrolled
_INCREMENT, _MASK = 0x2D358DCCAA6C78A5, 0x8BB84B93962EACC9 - 2**64


class Child(NamedTuple):
    """The bits of the slot `first` before `cut` and of `second` from there on, with some of `run.flips`."""

    first: int
    second: int
    cut: int
    chance: int  # flip k happens if this reaches run.flip_thresholds[k]
    sums: Vector
    profit: int
    violation: int
    duplicate: bool  # of a member
    cost: float  # see loads.py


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
    """64 uniform bits from the generator wyrand, which takes half the instructions of SplitMix64."""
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
def cross(
    words: np.ndarray,
    sums: np.ndarray,
    changes: np.ndarray,
    pair: tuple[int, int],
    cut: int,
    at: int,
    lanes: int,
) -> Vector:
    """What the second slot of `pair` gains by taking the items before `cut` from the first.

    The gain is in the `lanes` columns from `at` on of the running `sums`, which add up these `changes`.
    """
    (first, second), word, before = pair, cut >> 6, (1 << (cut & 63)) - 1
    different = words[first, word, BITS] ^ words[second, word, BITS]
    if not different & before:
        return load(sums, (first, word, at), lanes) - load(sums, (second, word, at), lanes)

    # Take the sums at the nearest word boundary, and correct for the differences between it and the cut.
    boundary, backwards = (cut + 32) >> 6, -(cut >> 5 & 1)
    gain = load(sums, (first, boundary, at), lanes) - load(sums, (second, boundary, at), lanes)
    different, packed = different & (before ^ backwards), words[second, word, BITS] ^ backwards
    while different:
        bit = lowest_bit(different)
        gain = gain + load(changes, (2 * (cut & -64 | bit) + (packed >> bit & 1), at), lanes)
        different &= different - 1
    return gain


@helper
def _cross(arrays: Arrays, first: int, second: int, cut: int) -> Vector:
    return cross(arrays.words, arrays.words, arrays.changes, (first, second), cut, 0, LANES)


@helper
def change_for(arrays: Arrays, first: int, second: int, cut: int, item: int) -> int:
    """The row of `arrays.changes` for flipping `item`."""
    bits = choose(item < cut, arrays.words[first, item >> 6, BITS], arrays.words[second, item >> 6, BITS])
    return 2 * item + (bits >> (item & 63) & 1)


@helper
def is_member(run: Run, fingerprint: int) -> bool:
    """Whether a member has this fingerprint."""
    matches = 0
    for start in range(0, _USUAL_SLOTS, LANES):
        matches |= bits_of(load(run.fingerprints, (start,), LANES) == fingerprint)
    if run.size >= _USUAL_SLOTS:
        for slot in range(_USUAL_SLOTS, run.size + 1):
            matches |= run.fingerprints[slot] == fingerprint
    return matches != 0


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
    sums = _cross(arrays, first, second, cut) + load(run.sums, (second, 0), LANES)

    # 92% of children have at most two flips. Always evaluating two is cheaper than guessing how many.
    one, word = split(random_word(run), run.items)
    two, word = split(word, run.items - 1)
    for flip, item in enumerate((one, two + (two >= one))):
        run.flips[flip], change = item, change_for(arrays, first, second, cut, item)
        change = choose(chance >= run.flip_thresholds[flip], change, 2 * run.items)
        sums = sums + load(arrays.changes, (change, 0), LANES)
    flip = 2
    while chance >= run.flip_thresholds[flip]:
        item = run.flips[flip] = _draw_another_flip(run, flip)
        sums = sums + load(arrays.changes, (change_for(arrays, first, second, cut, item), 0), LANES)
        flip += 1

    violation, duplicate = max(lane(sums, WEIGHT) - run.capacity, 0), is_member(run, lane(sums, FINGERPRINT))
    return Child(first, second, cut, chance, sums, lane(sums, PROFIT), violation, duplicate, 0.0)


@helper
def write_words(run: Run, arrays: Arrays, child: Child, slot: int) -> None:
    """Write the child's bits and running sums into `slot`."""
    words, first, second, cut = arrays.words, child.first, child.second, child.cut
    gain = where(lane_numbers(np.int64, LANES) < BITS, _cross(arrays, first, second, cut), 0)
    for word in range((cut >> 6) + 1):
        store(words, (slot, word, 0), load(words, (first, word, 0), LANES))
    for word in range((cut >> 6) + 1, words.shape[1]):
        store(words, (slot, word, 0), load(words, (second, word, 0), LANES) + gain)
    word = cut >> 6
    words[slot, word, BITS] ^= (words[first, word, BITS] ^ words[second, word, BITS]) & (-1 << (cut & 63))
    flip = 0
    while child.chance >= run.flip_thresholds[flip]:
        item = np.int64(run.flips[flip])
        gain = load(arrays.changes, (change_for(arrays, first, second, cut, item), 0), LANES)
        for word in range((item >> 6) + 1, words.shape[1]):
            store(words, (slot, word, 0), load(words, (slot, word, 0), LANES) + gain)
        words[slot, item >> 6, BITS] ^= 1 << (item & 63)
        flip += 1
