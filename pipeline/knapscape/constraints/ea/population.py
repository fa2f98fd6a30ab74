"""The members: the first population, their order, the sample and the best solution so far."""

import numpy as np

from knapscape.constraints.ea.arithmetic import Wide, choose, exceeds, multiply, ordinal, subtract
from knapscape.constraints.ea.breeding import Child, random_word, write_words
from knapscape.constraints.ea.loads import add_up_loads, are_several, flip_loads, price_members, write_loads
from knapscape.constraints.ea.state import BITS, FINGERPRINT, LANES, PROFIT, WEIGHT, Arrays, Run
from knapscape.kernels.jit import helper
from knapscape.kernels.rng import Stream, random_bits
from knapscape.kernels.vectors import Vector, filled, lane, lane_numbers, load, lowest_bit, store, where

HEAVIEST = 2**62
"""A penalty per unit of violation that outweighs any profit."""


@helper
def fitness(run: Run, arrays: Arrays, profit: int, violation: int, cost: float) -> Wide:
    """reward × p − (linear + quadratic × v) × v, exactly. The order of LP, QP, FR and auto is of this form.

    With several constraints it is reward × p − `cost`, as a double. Without a reward, p then breaks ties.
    """
    if are_several(arrays.loads):
        return ordinal(run.reward * float(profit) - cost), choose(run.reward == 0, profit, 0)
    penalty = multiply(run.linear + run.quadratic * violation, violation)
    return subtract(multiply(run.reward, profit), penalty)


@helper
def member_fitness(run: Run, arrays: Arrays, slot: int) -> Wide:
    """The `fitness` of the member in `slot`."""
    return fitness(run, arrays, run.profit[slot], run.violation[slot], run.cost[slot])


@helper
def settle(run: Run, arrays: Arrays, rank: int) -> None:
    """Move the member at `rank` up to its place in the order. Among equals the older comes first."""
    slot = run.order[rank]
    value = member_fitness(run, arrays, slot)
    while rank > 0:
        above = run.order[rank - 1]
        other = member_fitness(run, arrays, above)
        if exceeds(other, value) or (not exceeds(value, other) and run.birth[above] < run.birth[slot]):
            break
        run.order[rank] = above
        rank -= 1
    run.order[rank] = slot


@helper
def reorder(run: Run, arrays: Arrays, reward: int, linear: int, quadratic: int) -> None:
    """Change the coefficients of `fitness`, and sort the members by it."""
    run.reward, run.linear, run.quadratic = reward, linear, quadratic
    price_members(run, arrays.loads)
    for rank in range(1, run.size):
        settle(run, arrays, rank)


@helper
def order_by_feasibility(run: Run, arrays: Arrays) -> None:
    """`reorder` as the feasibility rules do: by violation, and then by profit."""
    reward, linear = (0, 1) if are_several(arrays.loads) else (1, HEAVIEST)
    reorder(run, arrays, reward, linear, 0)


@helper
def beats_best(run: Run, profit: int, violation: int) -> bool:
    """Whether a solution has less violation than the best so far, or as much and more profit."""
    return exceeds((run.best_violation, profit), (violation, run.best_profit))


@helper
def keep_best(run: Run, arrays: Arrays, slot: int) -> None:
    """Remember the solution in `slot` if it is the best so far."""
    if beats_best(run, run.profit[slot], run.violation[slot]):
        run.best_profit, run.best_violation = run.profit[slot], run.violation[slot]
        for word in range(len(arrays.best)):
            arrays.best[word] = arrays.words[slot, word, BITS]


@helper
def _describe(run: Run, slot: int, sums: Vector, violation: int, cost: float) -> None:
    store(run.sums, (slot, 0), sums)
    run.profit[slot], run.violation[slot], run.cost[slot] = lane(sums, PROFIT), violation, cost
    run.birth[slot] = run.accepted


@helper
def adopt(run: Run, arrays: Arrays, slot: int) -> None:
    """Make the solution in `slot`, which has won its place in the order, a member and part of the sample."""
    run.fingerprints[slot], run.fingerprints[run.order[run.size]] = run.sums[slot, FINGERPRINT], 0
    arrays.sample[run.accepted, 0] = run.profit[slot]
    arrays.sample[run.accepted, 1] = run.violation[slot]
    run.accepted += 1


@helper
def list_changes(profits: np.ndarray, weights: np.ndarray, changes: np.ndarray, stream: Stream) -> None:
    """Fill `Arrays.changes`, which holds zeros. `stream` gives the items' fingerprints."""
    for item in range(len(profits)):
        for place, value in enumerate((profits[item], weights[item], np.int64(random_bits(stream)))):
            changes[2 * item, place], changes[2 * item + 1, place] = value, -value


@helper
def add_up(run: Run, arrays: Arrays, slot: int) -> None:
    """Evaluate the bits in `slot` from scratch."""
    # The empty knapsack's fingerprint is 1, because 0 marks a free slot.
    sums = where(lane_numbers(np.int64, LANES) == FINGERPRINT, filled(1, LANES), 0)
    for word in range(len(arrays.best)):
        bits = arrays.words[slot, word, BITS]
        store(arrays.words, (slot, word, 0), sums)
        arrays.words[slot, word, BITS] = bits
        while bits:
            sums = sums + load(arrays.changes, (2 * (64 * word + lowest_bit(bits)), 0), LANES)
            bits &= bits - 1
    violation = add_up_loads(arrays, arrays.loads, slot, max(lane(sums, WEIGHT) - run.capacity, 0))
    _describe(run, slot, sums, violation, 0.0)


@helper
def flip(run: Run, arrays: Arrays, slot: int, item: int) -> None:
    """Pack or unpack one item of the solution in `slot`, and evaluate that."""
    change = 2 * item + (arrays.words[slot, item >> 6, BITS] >> (item & 63) & 1)
    gain = load(arrays.changes, (change, 0), LANES)
    for word in range((item >> 6) + 1, len(arrays.best)):
        store(arrays.words, (slot, word, 0), load(arrays.words, (slot, word, 0), LANES) + gain)
    arrays.words[slot, item >> 6, BITS] ^= 1 << (item & 63)
    sums = load(run.sums, (slot, 0), LANES) + gain
    violation = flip_loads(arrays.loads, slot, item, change, max(lane(sums, WEIGHT) - run.capacity, 0))
    _describe(run, slot, sums, violation, 0.0)


@helper
def draw_members(run: Run, arrays: Arrays) -> None:
    """Give the first population its bits."""
    for slot in range(run.size):
        for word in range(len(arrays.best)):
            left = max(run.items - 64 * word, 0)
            arrays.words[slot, word, BITS] = random_word(run) & (-1 if left >= 64 else (1 << left) - 1)


@helper
def admit_members(run: Run, arrays: Arrays) -> None:
    """Evaluate the first population, which is still to be ordered."""
    run.accepted, run.best_profit, run.best_violation = 0, 0, HEAVIEST
    for slot in range(len(run.fingerprints)):
        run.fingerprints[slot] = 0
    for slot in range(run.size + 1):
        run.order[slot] = slot
    for slot in range(run.size):
        add_up(run, arrays, slot)
        keep_best(run, arrays, slot)
        adopt(run, arrays, slot)


@helper
def write_child(run: Run, arrays: Arrays, child: Child) -> np.int64:
    """Write the child into the free slot, which is returned."""
    slot = np.int64(run.order[run.size])
    write_words(run, arrays, child, slot)
    write_loads(run, arrays, arrays.loads, child, slot)
    _describe(run, slot, child.sums, child.violation, child.cost)
    return slot
