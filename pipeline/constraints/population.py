"""The members: the first population, their order, duplicates, the sample and the best solution so far."""

import numpy as np

from pipeline.constraints.arithmetic import Wide, exceeds, lowest_bit, multiply, subtract
from pipeline.constraints.breeding import Child, random_word, write_bits, write_likeness, write_sums
from pipeline.constraints.state import Arrays, Run
from pipeline.kernels.jit import helper

HEAVIEST = 2**62
"""A penalty per unit of violation that outweighs any profit."""


@helper
def fitness(run: Run, profit: int, violation: int) -> Wide:
    """reward × p − (linear + quadratic × v) × v, exactly. Every technique's order is of this form."""
    penalty = multiply(run.linear + run.quadratic * violation, violation)
    return subtract(multiply(run.reward, profit), penalty)


@helper
def member_fitness(run: Run, slot: int) -> Wide:
    """The `fitness` of the member in `slot`."""
    return fitness(run, run.profit[slot], run.violation[slot])


@helper
def settle(run: Run, rank: int) -> None:
    """Move the member at `rank` up to its place in the order. Among equals the older comes first."""
    slot = run.order[rank]
    value = member_fitness(run, slot)
    while rank > 0:
        above = run.order[rank - 1]
        other = member_fitness(run, above)
        if exceeds(other, value) or (not exceeds(value, other) and run.birth[above] < run.birth[slot]):
            break
        run.order[rank] = above
        rank -= 1
    run.order[rank] = slot


@helper
def reorder(run: Run, reward: int, linear: int, quadratic: int) -> None:
    """Change the coefficients of `fitness`, and sort the members by it."""
    run.reward, run.linear, run.quadratic = reward, linear, quadratic
    for rank in range(1, run.size):
        settle(run, rank)


@helper
def beats_best(run: Run, profit: int, violation: int) -> bool:
    """Whether a solution has less violation than the best so far, or as much and more profit."""
    return exceeds((run.best_violation, profit), (violation, run.best_profit))


@helper
def _keep_best(run: Run, arrays: Arrays, slot: int) -> None:
    if beats_best(run, run.profit[slot], run.violation[slot]):
        run.best_profit, run.best_violation = run.profit[slot], run.violation[slot]
        for word in range(len(arrays.best)):
            arrays.best[word] = arrays.words[word].bits[slot]


@helper
def _describe(run: Run, slot: int, profit: int, weight: int) -> None:
    run.profit[slot], run.weight[slot] = profit, weight
    run.violation[slot] = max(weight - run.capacity, 0)
    run.birth[slot] = run.accepted


@helper
def _add_to_sample(run: Run, arrays: Arrays, slot: int) -> None:
    arrays.sample[run.accepted, 0] = run.profit[slot]
    arrays.sample[run.accepted, 1] = run.violation[slot]
    run.accepted += 1


@helper
def populate(run: Run, arrays: Arrays) -> None:
    """Draw the first population, which is still to be ordered."""
    run.accepted, run.best_profit, run.best_violation = 0, 0, HEAVIEST
    for slot in range(run.size):
        profit = weight = 0
        for index in range(len(arrays.words)):
            word, left = arrays.words[index], max(run.items - 64 * index, 0)
            bits = random_word(run) & (-1 if left >= 64 else (1 << left) - 1)
            word.bits[slot], word.profit[slot], word.weight[slot] = bits, profit, weight
            while bits:
                item = arrays.items[64 * index + lowest_bit(bits)]
                profit += item.profit
                weight += item.weight
                bits &= bits - 1
        for other in range(run.size):
            run.same_below[slot, other] = run.items if other == slot else 0
            run.same_from[slot, other] = 0 if other == slot else run.items
        run.order[slot] = slot
        _describe(run, slot, profit, weight)
        _keep_best(run, arrays, slot)
        _add_to_sample(run, arrays, slot)
    run.order[run.size] = run.size


@helper
def _is_duplicate(run: Run, arrays: Arrays, slot: int) -> bool:
    # Members with the same profit are collected without a branch. There is seldom more than one.
    alike = 0
    for rank in range(run.size):
        alike |= (run.profit[run.order[rank]] == run.profit[slot]) << rank
    while alike:
        member = run.order[lowest_bit(alike)]
        different = 0
        for index in range(len(arrays.words)):
            different |= arrays.words[index].bits[member] ^ arrays.words[index].bits[slot]
        if not different:
            return True
        alike &= alike - 1
    return False


@helper
def examine(run: Run, arrays: Arrays, child: Child) -> bool:
    """Write the child into the free slot, keep it if it is the best so far, and return whether it is new."""
    slot = np.int64(run.order[run.size])
    write_bits(run, arrays, child, slot)
    _describe(run, slot, child.profit, child.weight)
    _keep_best(run, arrays, slot)
    return not _is_duplicate(run, arrays, slot)


@helper
def adopt(run: Run, arrays: Arrays, child: Child, slot: int) -> None:
    """Finish an examined child that has won its place in the order, while its parents are still intact."""
    write_sums(run, arrays, child, slot)
    write_likeness(run, child, slot)
    _add_to_sample(run, arrays, slot)
