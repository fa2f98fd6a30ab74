"""A quick search for the fewest bins of a small instance, for the millions that `worst` tries."""

import numpy as np

from knapscape.arrays import Integers
from knapscape.kernels.jit import allocating_kernel, routine


@allocating_kernel
def branch(sizes: Integers, capacity: int, steps: int, bins: Integers) -> int:
    """Write the best packing found in so many `steps` to `bins`, and return a bound on the bins.

    `sizes` must be largest first. It asks for one bin fewer again and again, until that proves impossible.
    """
    total, large, count = 0, 0, len(sizes)
    for size in sizes:
        total, large = total + size, large + (2 * size > capacity)
    bound = max(-(-total // capacity), large)
    room, trial = np.empty(count, np.int64), np.empty(count, np.int64)
    while count >= bound:
        left = _fit(sizes, capacity, count * capacity - total, steps, room[:count], trial)
        if left <= 0:
            return count + 1 if left == 0 else bound
        count, steps = 0, left
        for item in range(len(sizes)):
            bins[item], count = trial[item], max(count, trial[item])
    return bound


@routine
def _fit(sizes: Integers, capacity: int, spare: int, steps: int, room: Integers, bins: Integers) -> int:
    """Pack into the bins of `room`. Returns the steps left, 0 if that is impossible, or -1 if unknown.

    Room that is too small for any item is lost, and no more than `spare` may be.
    """
    for each in range(len(room)):
        room[each] = capacity
    item = first = 0
    while item < len(sizes):
        size, chosen = sizes[item], -1
        for each in range(first, len(room)):
            left = room[each] - size
            if left >= 0 and (left >= sizes[-1] or left <= spare):
                chosen = each
                for before in range(each):  # a bin with as much room has been tried
                    chosen = -1 if room[before] == room[each] else chosen
                if chosen >= 0:
                    break
        if chosen >= 0:
            room[chosen], bins[item] = room[chosen] - size, chosen
            spare -= room[chosen] * (room[chosen] < sizes[-1])
            item, first = item + 1, 0
        elif item == 0:
            return 0
        elif steps <= 1:
            return -1
        else:
            item, steps, chosen = item - 1, steps - 1, bins[item - 1]
            spare += room[chosen] * (room[chosen] < sizes[-1])
            room[chosen], first = room[chosen] + sizes[item], chosen + 1
    return steps
