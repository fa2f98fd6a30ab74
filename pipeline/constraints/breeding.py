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
USUAL_FLIPS = 3
"""98% of children have no more flips than this. So many are always evaluated, to save guessing a branch."""

_INCREMENT, _MASK = 0x2D358DCCAA6C78A5, 0x8BB84B93962EACC9 - 2**64


class Child(NamedTuple):
    """The items of the slot `first` before `cut`, those of `second` from there on, and some of `run.flips`."""

    first: int
    second: int
    cut: int
    chance: int  # flip k happens if this reaches run.flip_thresholds[k]
    profit: int
    weight: int
    violation: int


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
def _cross(run: Run, arrays: Arrays, first: int, second: int, cut: int) -> tuple[int, int]:
    """What the child's profit and weight gain by taking the items before `cut` from `first`."""
    head, tail = arrays.genomes[first, cut >> 6], arrays.genomes[second, cut >> 6]
    profit, weight = head.profit - tail.profit, head.weight - tail.weight
    different = (head.bits ^ tail.bits) & ((1 << (cut & 63)) - 1)
    while different:
        bit = lowest_bit(different)
        sign = 2 * (head.bits >> bit & 1) - 1
        profit += sign * arrays.profits[cut & -64 | bit]
        weight += sign * arrays.weights[cut & -64 | bit]
        different &= different - 1
    return profit, weight


@helper
def _flip_sign(arrays: Arrays, first: int, second: int, cut: int, item: int) -> int:
    """1 if flipping `item` packs it, and -1 if that unpacks it."""
    bits = arrays.genomes[choose(item < cut, first, second), item >> 6].bits
    return 1 - 2 * (bits >> (item & 63) & 1)


@helper
def _draw_distinct_flips(run: Run, chance: int) -> int:
    """Draw all the flips afresh, one word each, and return their number."""
    count = 0
    while chance >= run.flip_thresholds[count]:
        item, _ = split(random_word(run), run.items)
        repeated = False
        for earlier in range(count):
            repeated |= run.flips[earlier] == item
        run.flips[count] = item
        count += not repeated
    return count


@helper
def breed(run: Run, arrays: Arrays, first: int, second: int, word: int) -> Child:
    """Evaluate a child of two slots. The cut and the number of flips come from the rest of `word`."""
    cut, word = split(word, run.items - 1)
    cut += 1
    chance = word >> (64 - CHANCE_BITS) & (2**CHANCE_BITS - 1)
    profit, weight = _cross(run, arrays, first, second, cut)
    profit += run.profit[second]
    weight += run.weight[second]

    one, word = split(random_word(run), run.items)
    two, word = split(word, run.items)
    three, word = split(word, run.items)
    if chance >= run.flip_thresholds[USUAL_FLIPS] or one == two or one == three or two == three:
        for flip in range(_draw_distinct_flips(run, chance)):
            item = np.int64(run.flips[flip])
            sign = _flip_sign(arrays, first, second, cut, item)
            profit += sign * arrays.profits[item]
            weight += sign * arrays.weights[item]
    else:
        for flip, item in enumerate((one, two, three)):
            run.flips[flip] = item
            sign = choose(
                chance >= run.flip_thresholds[flip], _flip_sign(arrays, first, second, cut, item), 0
            )
            profit += sign * arrays.profits[item]
            weight += sign * arrays.weights[item]
    return Child(first, second, cut, chance, profit, weight, max(weight - run.capacity, 0))


@helper
def write_bits(run: Run, arrays: Arrays, child: Child, slot: int) -> None:
    """Write the child's bits into `slot`."""
    genomes, cut_word = arrays.genomes, child.cut >> 6
    for word in range(genomes.shape[1]):
        genomes[slot, word].bits = genomes[choose(word < cut_word, child.first, child.second), word].bits
    different = genomes[child.first, cut_word].bits ^ genomes[child.second, cut_word].bits
    genomes[slot, cut_word].bits ^= different & ((1 << (child.cut & 63)) - 1)
    flip = 0
    while child.chance >= run.flip_thresholds[flip]:
        genomes[slot, run.flips[flip] >> 6].bits ^= 1 << (run.flips[flip] & 63)
        flip += 1


@helper
def write_sums(run: Run, arrays: Arrays, child: Child, slot: int) -> None:
    """Write the child's running sums into `slot`."""
    genomes, first, second, cut = arrays.genomes, child.first, child.second, child.cut
    profit, weight = _cross(run, arrays, first, second, cut)
    for word in range(genomes.shape[1]):
        late = word > cut >> 6
        parent = genomes[choose(late, second, first), word]
        genomes[slot, word].profit = parent.profit + choose(late, profit, 0)
        genomes[slot, word].weight = parent.weight + choose(late, weight, 0)
    flip = 0
    while child.chance >= run.flip_thresholds[flip]:
        item = np.int64(run.flips[flip])
        sign = _flip_sign(arrays, first, second, cut, item)
        profit, weight = sign * arrays.profits[item], sign * arrays.weights[item]
        for word in range((item >> 6) + 1, genomes.shape[1]):
            genomes[slot, word].profit += profit
            genomes[slot, word].weight += weight
        flip += 1
