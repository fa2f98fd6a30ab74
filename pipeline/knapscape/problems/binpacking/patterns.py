"""A *plan* of an instance in blocks: a few sizes in their order of arrival, and a few patterns of a bin.

Each pattern says how many items of each size a bin holds, and has a count. So the patterns are a good packing
of the instance. A plan is one small table, with a column for each size and a last one for its totals.
"""

import math

import numpy as np

from knapscape.arrays import Integers
from knapscape.kernels.jit import helper, kernel, routine
from knapscape.kernels.rng import Stream, random_below, random_unit

MOST_KINDS, _MOST_PATTERNS = 8, 4
SIZE, JOINED, FIRST, END = 0, 1, 2, 2 + _MOST_PATTERNS
"""The rows: the sizes, whether each arrives in turns with the one before, and then the patterns."""
TOTAL = MOST_KINDS
"""The last column has the capacity, the number of sizes, and each pattern's count."""
LEAST_SIZE, MOST_SIZE, LEAST_CAPACITY, MOST_CAPACITY, LEAST_ITEMS, MOST_ITEMS = range(6)
"""The places in the `limits` of a search."""

_MOST_COUNT = 24  # of a pattern, where only the proportions matter


def empty_plan() -> Integers:
    """One without sizes."""
    return np.zeros((END, TOTAL + 1), np.int64)


@routine
def load_of(plan: Integers, row: int) -> int:
    """That of the pattern in this `row`."""
    load = 0
    for kind in range(plan[JOINED, TOTAL]):
        load += plan[row, kind] * plan[SIZE, kind]
    return load


@routine
def copies_of(plan: Integers, kind: int) -> int:
    """How many items have the size in this column."""
    copies = 0
    for row in range(FIRST, END):
        copies += plan[row, kind] * plan[row, TOTAL]
    return copies


@helper
def copy_plan(source: Integers, target: Integers) -> None:
    """Without allocating."""
    for row in range(END):
        for column in range(TOTAL + 1):
            target[row, column] = source[row, column]


@kernel
def write_kinds(plan: Integers, multiple: int, kinds: Integers, cuts: Integers) -> int:
    """Write the column of each item, when every count is so many times as high. Returns the items' number.

    Joined sizes take turns as evenly as they can, and that motif repeats. `cuts` gets where each motif ends.
    """
    item = first = 0
    while first < plan[JOINED, TOTAL]:
        end, start, turns = first + 1, item, copies_of(plan, first)
        while end < plan[JOINED, TOTAL] and plan[JOINED, end]:
            end += 1
        for kind in range(first, end):
            cuts[kind] = copies_of(plan, kind)
        for turn in range(turns):
            for kind in range(first, end):
                for _ in range((turn + 1) * cuts[kind] // turns - turn * cuts[kind] // turns):
                    kinds[item], item = kind, item + 1
        for place in range(start, start + (multiple - 1) * (item - start)):
            kinds[item], item = kinds[place], item + 1
        for kind in range(first, end):
            cuts[kind] = item
        first = end
    return item


@kernel
def write_planted(plan: Integers, multiple: int, sizes: Integers, bins: Integers, cuts: Integers) -> int:
    """As `write_kinds`, with each item's size and planted bin. Returns the number of bins.

    Copies of a pattern share a bin where they fit together.
    """
    count, used = write_kinds(plan, multiple, sizes, cuts), 0
    for kind in range(plan[JOINED, TOTAL]):
        item = used = 0
        for row in range(FIRST, END):
            if plan[row, TOTAL]:
                together = plan[SIZE, TOTAL] // load_of(plan, row)
                for copy in range(multiple * plan[row, TOTAL] * plan[row, kind]):
                    while sizes[item] != kind:
                        item += 1
                    bins[item], item = used + copy // plan[row, kind] // together, item + 1
                used -= -multiple * plan[row, TOTAL] // together
    for item in range(count):
        sizes[item] = plan[SIZE, sizes[item]]
    return used


@kernel
def write_start(plan: Integers, bins: int, limits: Integers, stream: Stream) -> None:
    """Fill an empty `plan` with one bin that is cut at random, so many times over."""
    least, most = limits[LEAST_CAPACITY], limits[MOST_CAPACITY]
    least = max(least, min(30, most))
    left = plan[SIZE, TOTAL] = min(int(least * ((most + 1) / least) ** random_unit(stream)), most)
    for kind in range(2 + random_below(stream, 3)):
        top = min(left, limits[MOST_SIZE])
        if top >= limits[LEAST_SIZE]:
            size = limits[LEAST_SIZE] + random_below(stream, top - limits[LEAST_SIZE] + 1)
            plan[SIZE, kind], plan[FIRST, kind], plan[JOINED, TOTAL], left = size, 1, kind + 1, left - size
    plan[FIRST, TOTAL] = max(bins, 1)


@kernel
def write_neighbour(plan: Integers, changed: Integers, bins: int, limits: Integers, stream: Stream) -> bool:
    """Write `plan` with a change or two, and say whether one was found that keeps to the `limits`.

    The counts add up to `bins`. If that is 0, only their proportions matter.
    """
    for _ in range(100):
        copy_plan(plan, changed)
        is_sound = True
        while is_sound:
            kind = random_below(stream, changed[JOINED, TOTAL])
            if random_below(stream, 2):
                _change_sizes(changed, kind, limits, stream)
            else:
                _change_patterns(changed, kind, bins, stream)
            is_sound = _mend(changed, kind, bins, limits, stream)
            if is_sound and random_below(stream, 3) and _differ(plan, changed):
                return True
    return False


@helper
def _differ(plan: Integers, other: Integers) -> bool:
    differences = 0
    for row in range(END):
        for column in range(TOTAL + 1):
            differences |= plan[row, column] ^ other[row, column]
    return differences != 0


@routine
def _any_row(plan: Integers, kind: int, stream: Stream) -> int:
    """A pattern that is in use, and that has this `kind` unless that is negative."""
    chosen, seen = FIRST, 0
    for row in range(FIRST, END):
        if plan[row, TOTAL] and (kind < 0 or plan[row, kind]):
            seen += 1
            chosen = row if random_below(stream, seen) == 0 else chosen
    return chosen


@routine
def _any_kind(plan: Integers, row: int, avoided: int, stream: Stream) -> int:
    """A kind in this pattern. It is the `avoided` one only if there is no other."""
    chosen, seen = avoided, 0
    for kind in range(plan[JOINED, TOTAL]):
        if plan[row, kind] and kind != avoided:
            seen += 1
            chosen = kind if random_below(stream, seen) == 0 else chosen
    return chosen


@routine
def _step(reach: int, stream: Stream) -> int:
    """Up or down, of any order of magnitude."""
    return int(math.exp(math.log(reach + 1) * random_unit(stream))) * (2 * random_below(stream, 2) - 1)


@routine
def _change_sizes(plan: Integers, kind: int, limits: Integers, stream: Stream) -> None:
    capacity, size, row = plan[SIZE, TOTAL], plan[SIZE, kind], _any_row(plan, kind, stream)
    other, choice = random_below(stream, plan[JOINED, TOTAL]), random_below(stream, 16)
    if choice < 4:
        plan[SIZE, kind] += _step(size, stream)
    elif choice < 7:  # size passes between two kinds of one bin
        mate, amount = _any_kind(plan, row, kind, stream), _step(size // 2, stream)
        plan[SIZE, kind] += amount * plan[row, mate]
        plan[SIZE, mate] -= amount * plan[row, kind]
    elif choice < 9:  # one fewer fits in a bin than would at a unit less
        plan[SIZE, kind] = capacity // max(capacity // size + random_below(stream, 3), 2) + 1
    elif choice < 11:  # the same in the room that some items of another kind leave
        most = capacity // plan[SIZE, other]
        room = capacity - plan[SIZE, other] * (most if random_below(stream, 2) else 1)
        plan[SIZE, kind] = room // max(room // size + random_below(stream, 2), 1) + 1
    elif choice < 13:  # a bin becomes exactly full
        plan[SIZE, kind] += (capacity - load_of(plan, row)) // max(plan[row, kind], 1)
    elif choice == 13:
        plan[SIZE, kind] = plan[SIZE, other] + random_below(stream, 3) - 1
    elif limits[LEAST_CAPACITY] < limits[MOST_CAPACITY]:
        if choice == 14:
            plan[SIZE, TOTAL] = load_of(plan, row)
        else:  # another unit
            factor = 2.0 if random_below(stream, 3) == 0 else 4.0 ** (random_unit(stream) - 0.6)
            for column in range(TOTAL + 1):
                plan[SIZE, column] = int(plan[SIZE, column] * factor + 0.5)


@routine
def _change_patterns(plan: Integers, kind: int, bins: int, stream: Stream) -> None:
    kinds, row = plan[JOINED, TOTAL], _any_row(plan, kind, stream)
    other, choice = random_below(stream, kinds), random_below(stream, 16)
    if choice < 2:  # the kind arrives at another time
        _move_column(plan, kind, other)
    elif choice == 2:
        plan[JOINED, kind] ^= 1
    elif choice < 5:
        amount = 1 + random_below(stream, 2) * random_below(stream, plan[row, TOTAL])
        if bins:
            plan[_any_row(plan, -1, stream), TOTAL] += amount
        plan[row, TOTAL] += amount if not bins and random_below(stream, 2) else -amount
    elif choice == 5:  # two kinds become one
        for own in range(FIRST, END if other != kind else FIRST):
            plan[own, other], plan[own, kind] = plan[own, other] + plan[own, kind], 0
    elif choice == 6 and kinds < MOST_KINDS:  # each item of the kind is cut in two
        plan[SIZE, kinds], plan[JOINED, TOTAL] = abs(_step(plan[SIZE, kind], stream)), kinds + 1
        plan[SIZE, kind] -= plan[SIZE, kinds]
        for own in range(FIRST, END):
            plan[own, kinds] = plan[own, kind]
        _move_column(plan, kinds, random_below(stream, kinds + 1))
    else:
        if random_below(stream, 3) == 0:
            row = _parted(plan, row, bins, stream)
        _change_pattern(plan, row, kind, other, stream)


@routine
def _change_pattern(plan: Integers, row: int, kind: int, other: int, stream: Stream) -> None:
    kinds, choice = plan[JOINED, TOTAL], random_below(stream, 8)
    if choice == 0:
        plan[row, other] += 1
    elif choice == 1:
        plan[row, kind] -= 1
    elif choice == 2:
        plan[row, kind] -= 1
        plan[row, other] += 1
    elif choice < 5:  # some items go, and others fill their room
        for column in range(kinds):
            plan[row, column] *= random_below(stream, 2) * (choice == 3)
        for _ in range(1 + random_below(stream, 4)):
            added = random_below(stream, kinds)
            most = (plan[SIZE, TOTAL] - load_of(plan, row)) // plan[SIZE, added]
            plan[row, added] += most if random_below(stream, 2) else min(most, 1)
    elif kinds < MOST_KINDS:  # a new kind fills the bin's room, perhaps that of an item which goes
        plan[row, kind] -= 0 if choice == 5 else 1 if random_below(stream, 2) else plan[row, kind]
        plan[row, kinds] = 1 + random_below(stream, 3) // 2
        room = plan[SIZE, TOTAL] - load_of(plan, row)
        plan[SIZE, kinds], plan[JOINED, TOTAL] = max(room // plan[row, kinds], 1), kinds + 1
        _move_column(plan, kinds, random_below(stream, kinds + 1))


@routine
def _parted(plan: Integers, row: int, bins: int, stream: Stream) -> int:
    """The row of a new pattern, which takes some bins of this one. It is `row` if there is no room."""
    for free in range(FIRST, END):
        if not plan[free, TOTAL]:
            for column in range(TOTAL):
                plan[free, column] = plan[row, column]
            plan[free, TOTAL] = 1 + random_below(stream, plan[row, TOTAL])
            if bins:
                plan[row, TOTAL] -= plan[free, TOTAL]
            else:
                for own in range(FIRST, END):
                    plan[own, TOTAL] *= 1 + (own != free) * (plan[row, TOTAL] < 4 and plan[free, TOTAL] % 2)
            return free
    return row


@routine
def _move_column(plan: Integers, kind: int, place: int) -> None:
    direction = 1 if place > kind else -1
    for column in range(kind, place, direction):
        for row in range(END):
            plan[row, column], plan[row, column + direction] = (
                plan[row, column + direction],
                plan[row, column],
            )


@routine
def _mend(plan: Integers, changed: int, bins: int, limits: Integers, stream: Stream) -> bool:
    """Make each pattern fit its bin, at the cost of another kind than the one that has `changed`.

    Unused kinds go. It says whether the plan then keeps to the `limits`.
    """
    items = planted = 0
    for row in range(FIRST, END):
        planted += plan[row, TOTAL]
        if not plan[row, TOTAL]:
            continue
        load = load_of(plan, row)
        if plan[row, TOTAL] < 0 or plan[row, TOTAL] > max(bins, _MOST_COUNT) or load <= 0:
            return False
        if load > plan[SIZE, TOTAL]:
            if limits[LEAST_CAPACITY] < limits[MOST_CAPACITY] and random_below(stream, 4) == 0:
                plan[SIZE, TOTAL] = load
            else:
                kind = _any_kind(plan, row, changed, stream)
                plan[SIZE, kind] += (plan[SIZE, TOTAL] - load) // max(plan[row, kind], 1)
    for kind in range(plan[JOINED, TOTAL] - 1, -1, -1):
        copies = copies_of(plan, kind)
        items += copies
        for row in range(FIRST, END):
            if plan[row, kind] < 0:
                return False
        if not copies:
            plan[JOINED, TOTAL] -= 1
            _move_column(plan, kind, plan[JOINED, TOTAL])
            for row in range(END):
                plan[row, plan[JOINED, TOTAL]] = 0
        elif not limits[LEAST_SIZE] <= plan[SIZE, kind] <= limits[MOST_SIZE]:
            return False
    if not planted or items > limits[MOST_ITEMS] or (bins > 0 and items < limits[LEAST_ITEMS]):
        return False
    return limits[LEAST_CAPACITY] <= plan[SIZE, TOTAL] <= limits[MOST_CAPACITY]
